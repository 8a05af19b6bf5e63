//! Making runs side by side on this machine, and showing the progress.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use anyhow::Result;
use indicatif::{HumanDuration, ProgressBar, ProgressState, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::task::Task;

const STEPS_PER_RUN: u64 = 100;

/// A run that fails is reported, and the others go on. Returns the names of those that failed.
pub fn run_all(out: &Path, tasks: &[Task], jobs: usize) -> Result<BTreeSet<String>> {
    let total = tasks.len() as u64 * STEPS_PER_RUN;
    let started = Instant::now();
    // Runs differ in length, so the recent pace, which indicatif would use, predicts badly.
    let left = move |steps: u64| {
        (steps > 0).then(|| HumanDuration(started.elapsed().mul_f64((total - steps) as f64 / steps as f64)))
    };
    let style = ProgressStyle::with_template("{bar:40} {percent:>3}%  {elapsed} gone{left}  {wide_msg}")?;
    let style = style.with_key("left", move |state: &ProgressState, text: &mut dyn std::fmt::Write| {
        _ = left(state.pos()).map(|left| write!(text, ", {left:#} left"));
    });
    let bar = ProgressBar::new(total).with_style(style);
    explain_interruption(bar.clone())?;

    let (next, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let work = || {
        let mut failed = Vec::new();
        while let Some(task) = tasks.get(next.fetch_add(1, Ordering::Relaxed)) {
            let started = Instant::now();
            let verdict = match make(task, out, &bar) {
                Ok(()) => format!("done in {:.1} s", started.elapsed().as_secs_f64()),
                Err(error) => {
                    failed.push(task.name.clone());
                    format!("failed: {error:#}")
                }
            };
            let count = done.fetch_add(1, Ordering::Relaxed) + 1;
            let left = left(bar.position()).filter(|_| bar.is_hidden() && count < tasks.len());
            let left = left.map_or(String::new(), |left| format!("; about {left} left"));
            bar.suspend(|| eprintln!("[{count}/{}] {} {verdict}{left}", tasks.len(), task.name));
        }
        failed
    };
    let failed = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs.min(tasks.len())).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("a worker panicked")).collect()
    });
    bar.finish_and_clear();
    Ok(failed)
}

fn make(task: &Task, out: &Path, bar: &ProgressBar) -> Result<()> {
    let mut steps = 0;
    let outcome = task.make(out, |line| match line.parse::<f64>() {
        Ok(share) => {
            let reached = ((share * STEPS_PER_RUN as f64) as u64).clamp(steps, STEPS_PER_RUN);
            bar.inc(reached - std::mem::replace(&mut steps, reached));
            bar.set_message("");
        }
        Err(_) if bar.is_hidden() && line.ends_with(" 100%") => eprintln!("{}: {line}", task.name),
        Err(_) => bar.set_message(format!("{}: {line}", task.name)),
    });
    bar.inc(STEPS_PER_RUN - steps);
    outcome
}

/// Nothing needs tidying: the runs die with this process, and only a whole one has a manifest.
fn explain_interruption(bar: ProgressBar) -> Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            bar.suspend(|| {
                // Ctrl-C may have ended the reader of a pipe too, and `eprintln!` would panic.
                let text = b"\nStopped. The finished runs are kept, and the same command makes the rest.\n";
                _ = std::io::Write::write_all(&mut std::io::stderr(), text);
                _ = signal_hook::low_level::emulate_default_handler(signal);
            });
        }
    });
    Ok(())
}
