//! Making runs side by side, each in a process of its own, so that a crashed simulator costs one run.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use pqsim_bridge::files::{create_folder, write_file};
use pqsim_bridge::results::Labels;

use crate::simulate::{self, Options};

const STEPS_PER_RUN: u64 = 100;

#[derive(Debug)]
pub struct Task {
    pub name: String,
    pub labels: Labels,
    pub folder: PathBuf,
    pub scenario: String,
    pub options: Options,
}

/// A run that fails is reported, and the others go on.
pub fn run_all(tasks: &[Task], jobs: usize) {
    let style =
        ProgressStyle::with_template("{bar:40} {percent:>3}%  {elapsed} gone, {eta} left  {wide_msg}");
    let bar = ProgressBar::new(tasks.len() as u64 * STEPS_PER_RUN)
        .with_style(style.unwrap_or(ProgressStyle::default_bar()));
    let (next, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let work = || {
        while let Some(task) = tasks.get(next.fetch_add(1, Ordering::Relaxed)) {
            let (started, mut steps) = (Instant::now(), 0);
            let outcome = run_one(task, |line| match line.parse::<f64>() {
                Ok(share) => {
                    let reached = ((share * STEPS_PER_RUN as f64) as u64).clamp(steps, STEPS_PER_RUN);
                    bar.inc(reached - std::mem::replace(&mut steps, reached));
                    bar.set_message("");
                }
                Err(_) if bar.is_hidden() && line.ends_with(" 100%") => eprintln!("{}: {line}", task.name),
                Err(_) => bar.set_message(format!("{}: {line}", task.name)),
            });
            bar.inc(STEPS_PER_RUN - steps);
            let verdict = match outcome {
                Ok(()) => format!("done in {:.1} s", started.elapsed().as_secs_f64()),
                Err(error) => format!("failed: {error:#}"),
            };
            let count = done.fetch_add(1, Ordering::Relaxed) + 1;
            bar.suspend(|| eprintln!("[{count}/{}] {} {verdict}", tasks.len(), task.name));
        }
    };
    std::thread::scope(|scope| (0..jobs.min(tasks.len())).for_each(|_| _ = scope.spawn(work)));
    bar.finish_and_clear();
}

/// `progress` gets each line that the run prints.
fn run_one(task: &Task, mut progress: impl FnMut(&str)) -> Result<()> {
    create_folder(&task.folder)?;
    write_file(&task.folder.join(simulate::SCENARIO), &task.scenario)?;
    let log = task.folder.join("log.txt");
    let mut child = Command::new(std::env::current_exe()?)
        .args(task.options.arguments(&task.folder, &task.labels))
        // These would change ns-3's results behind the scenario's back.
        .env_remove("NS_ATTRIBUTE_DEFAULT")
        .env_remove("NS_GLOBAL_VALUE")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(File::create(&log)?)
        .spawn()?;
    if let Some(output) = child.stdout.take() {
        BufReader::new(output).lines().map_while(Result::ok).for_each(|line| progress(&line));
    }
    let status = child.wait()?;
    ensure!(status.success(), "{status}; see {}", log.display());
    if log.metadata()?.len() == 0 {
        fs::remove_file(log)?;
    }
    Ok(())
}
