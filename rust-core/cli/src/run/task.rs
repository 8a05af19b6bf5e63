//! Making one run, in a process of its own, so that a crashed simulator costs one run.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use anyhow::{Context, Result, bail};
use pqsim_results::files::{create_folder, remove_drafts, write_file};
use pqsim_results::{LOG, Labels, Manifest, REPEAT, SCENARIO, TRACE_FILES};
use rustix::process::{Signal, set_parent_process_death_signal};
use serde::{Deserialize, Serialize};

use crate::drivers::{Options, cache_folder};

/// How many of a run's last messages are also held in memory, in case its log is on a full disk.
const KEPT_LINES: usize = 100;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Task {
    pub name: String,
    pub labels: Labels,
    scenario: String,
    driver: PathBuf,
    simulator: String,
    trace: bool,
}

impl Task {
    pub fn new(name: String, labels: Labels, scenario: String, options: &Options) -> Self {
        let Options { driver, simulator, trace } = options.clone();
        Self { name, labels, scenario, driver, simulator, trace }
    }

    /// `None` if it runs a user's own ns-3 program, which lies outside the cache.
    pub fn driver(&self) -> Option<&Path> {
        Some(self.driver.as_path())
            .filter(|driver| cache_folder().is_ok_and(|cache| driver.starts_with(cache)))
    }

    fn folder(&self, out: &Path) -> PathBuf {
        out.join("runs").join(&self.name)
    }

    pub fn is_finished(&self, out: &Path) -> bool {
        let folder = self.folder(out);
        Manifest::read_whole(&folder).is_ok_and(|manifest| !self.trace || manifest.has_trace(&folder))
    }

    /// The names of a finished run's concerns, with spaces between them.
    pub fn concerns(&self, out: &Path) -> Result<String> {
        Ok(Manifest::read(&self.folder(out))?.cell("concerns").to_string())
    }

    /// Makes a run that failed one that is still to be made.
    pub fn forget_failure(&self, out: &Path) {
        _ = fs::remove_file(self.folder(out).join(REPEAT));
    }

    /// `progress` gets each line that the run prints.
    pub fn make(&self, out: &Path, progress: impl FnMut(&str)) -> Result<()> {
        let folder = self.folder(out);
        create_folder(&folder)?;
        let path = folder.join(LOG);
        let log = File::options().create(true).append(true).open(&path);
        let log = log.with_context(|| format!("cannot write {}", path.display()))?;
        // A Slurm job may be making the same run. The child inherits the lock, so it lasts while anyone writes.
        _ = log.lock();
        if !self.is_finished(out) {
            self.forget_failure(out);
            remove_drafts(&folder);
            log.set_len(0)?;
            write_file(&folder.join(SCENARIO), &self.scenario)?;
            let (status, messages) = self.simulate(&folder, &log, progress)?;
            if status.signal() == Some(Signal::INT.as_raw()) {
                bail!("interrupted");
            }
            if !(status.success() && self.is_finished(out)) {
                let cause = messages.cause().unwrap_or_else(|| status.to_string());
                if let Err(error) = self.record_failure(&folder, &log, status, &messages) {
                    bail!("{cause}; and its log could not be written: {error:#}");
                }
                bail!("{cause}; see {}, or repeat it with {REPEAT} there", path.display());
            }
        }
        if log.metadata()?.len() == 0 {
            _ = fs::remove_file(path);
        }
        Ok(())
    }

    fn record_failure(
        &self,
        folder: &Path,
        mut log: &File,
        status: ExitStatus,
        messages: &Messages,
    ) -> Result<()> {
        let ending = format!("The run ended with {status}.\n");
        let write_script = || write_file(&folder.join(REPEAT), &self.repeat_script());
        if messages.are_logged && log.write_all(ending.as_bytes()).is_ok() && write_script().is_ok() {
            return Ok(());
        }
        // The disk is full, and the unfinished trace makes room for the reason.
        TRACE_FILES.iter().for_each(|name| _ = fs::remove_file(folder.join(name)));
        log.set_len(0)?;
        messages.last.iter().try_for_each(|line| writeln!(log, "{line}"))?;
        log.write_all(ending.as_bytes())?;
        write_script()
    }

    fn simulate(
        &self,
        folder: &Path,
        log: &File,
        mut progress: impl FnMut(&str),
    ) -> Result<(ExitStatus, Messages)> {
        let options =
            Options { driver: self.driver.clone(), simulator: self.simulator.clone(), trace: self.trace };
        // If the program's file is replaced meanwhile, the campaign must go on with this build.
        let program = std::env::current_exe().ok().filter(|path| path.exists());
        let mut command = Command::new(program.unwrap_or("/proc/self/exe".into()));
        command
            .args(options.arguments(folder, &self.labels))
            // These would change ns-3's results behind the scenario's back.
            .env_remove("NS_ATTRIBUTE_DEFAULT")
            .env_remove("NS_GLOBAL_VALUE")
            // The run reads nothing. It only holds the log, and with it the lock.
            .stdin(log.try_clone()?)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        // SAFETY: the closure makes one system call, and neither allocates nor takes a lock.
        unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
        let mut child = command.spawn().context("cannot start the run")?;
        let (output, errors) =
            child.stdout.take().zip(child.stderr.take()).context("the run has no pipes")?;
        let messages = std::thread::scope(|scope| {
            let messages = scope.spawn(|| Messages::copy(errors, log));
            lines(output).for_each(|line| progress(&line));
            messages.join().expect("copying to the log does not panic")
        });
        Ok((child.wait()?, messages))
    }

    fn repeat_script(&self) -> String {
        let program = std::env::current_exe().unwrap_or("pqsim".into());
        let program = program.to_str().and_then(|path| shlex::try_quote(path).ok()).unwrap_or("pqsim".into());
        let trace = if self.trace { " --trace" } else { "" };
        format!(
            "#!/bin/sh\n# Makes this run again, by itself.\ncd \"$(dirname \"$0\")\" || exit\n\
             exec {program} run {SCENARIO} --no-ranges --out repeat{trace}\n"
        )
    }
}

fn lines(pipe: impl Read) -> impl Iterator<Item = String> {
    let lines = BufReader::new(pipe).split(b'\n').map_while(Result::ok);
    lines.map(|line| String::from_utf8_lossy(&line).into_owned())
}

/// What a run wrote to its standard error.
struct Messages {
    last: VecDeque<String>,
    are_logged: bool,
}

impl Messages {
    fn copy(errors: impl Read, mut log: &File) -> Self {
        let mut messages = Self { last: VecDeque::new(), are_logged: true };
        for line in lines(errors) {
            messages.are_logged &= writeln!(log, "{line}").is_ok();
            if messages.last.len() == KEPT_LINES {
                messages.last.pop_front();
            }
            messages.last.push_back(line);
        }
        messages
    }

    /// The first error, since later ones follow from it.
    fn cause(&self) -> Option<String> {
        self.last.iter().find_map(|line| line.strip_prefix("error: ")).map(str::to_owned)
    }
}
