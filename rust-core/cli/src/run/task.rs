//! Making one run, in a process of its own, so that a crashed simulator costs one run.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use anyhow::{Context, Result, bail};
use pqsim_bridge::files::{create_folder, remove_drafts, write_file};
use pqsim_bridge::results::{Labels, Manifest};
use rustix::process::{Signal, set_parent_process_death_signal};
use serde::{Deserialize, Serialize};

use crate::simulate::{Options, SCENARIO};

pub const LOG: &str = "log.txt";
/// Only a run that failed has this script, which tells it from one that is still to be made.
pub const REPEAT: &str = "repeat.sh";

#[derive(Debug, Serialize, Deserialize)]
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

    fn folder(&self, out: &Path) -> PathBuf {
        out.join("runs").join(&self.name)
    }

    pub fn is_finished(&self, out: &Path) -> bool {
        Manifest::read_whole(&self.folder(out)).is_ok_and(|manifest| manifest.trace || !self.trace)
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
        let mut log = log.with_context(|| format!("cannot write {}", path.display()))?;
        // A Slurm job may be making the same run. The child inherits the lock, so it lasts while anyone writes.
        _ = log.lock();
        if !self.is_finished(out) {
            self.forget_failure(out);
            remove_drafts(&folder);
            log.set_len(0)?;
            write_file(&folder.join(SCENARIO), &self.scenario)?;
            let status = self.simulate(&folder, log.try_clone()?, progress)?;
            if status.signal() == Some(Signal::INT.as_raw()) {
                bail!("interrupted");
            }
            if !(status.success() && self.is_finished(out)) {
                // The disk may be full, and the cause that matters is the run's.
                _ = writeln!(log, "The run ended with {status}.");
                _ = write_file(&folder.join(REPEAT), &self.repeat_script());
                bail!("{status}; see {}, or repeat it with {REPEAT} there", path.display());
            }
        }
        if log.metadata()?.len() == 0 {
            _ = fs::remove_file(path);
        }
        Ok(())
    }

    fn simulate(&self, folder: &Path, log: File, mut progress: impl FnMut(&str)) -> Result<ExitStatus> {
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
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(log);
        // SAFETY: the closure makes one system call, and neither allocates nor takes a lock.
        unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
        let mut child = command.spawn().context("cannot start the run")?;
        if let Some(output) = child.stdout.take() {
            for line in BufReader::new(output).split(b'\n').map_while(Result::ok) {
                progress(&String::from_utf8_lossy(&line));
            }
        }
        Ok(child.wait()?)
    }

    fn repeat_script(&self) -> String {
        let program = std::env::current_exe().unwrap_or("pqsim".into());
        let program = program.to_str().and_then(|path| shlex::try_quote(path).ok()).unwrap_or("pqsim".into());
        let trace = if self.trace { " --trace" } else { "" };
        format!(
            "#!/bin/sh\n# Makes this run again, by itself.\ncd \"$(dirname \"$0\")\" || exit\n\
             exec {program} run {SCENARIO} --out repeat{trace}\n"
        )
    }
}
