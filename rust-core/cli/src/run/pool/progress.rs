//! Showing how far each run has got: as lines that a terminal redraws, or as lines added to a log.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use crate::simulate::{RUNNING_PROGRAM, WARNING};

const STEPS: u64 = 1000;
const TICK: Duration = Duration::from_millis(250);
/// A log first hears of a run after this time, then whenever its age has doubled, but at least every five minutes.
const FIRST_LINE: Duration = Duration::from_secs(5);
const LONGEST_SILENCE: Duration = Duration::from_secs(300);
/// A terminal shows the oldest runs, since those are the ones in trouble.
const MOST_LINES: usize = 8;

/// A run under way. Its ages are in the host's time.
#[derive(Debug, Default)]
struct Running {
    share: f64,
    /// What it is doing, while that is not simulating.
    note: Option<String>,
    /// Its age and its share at the last two checkpoints, the earlier first.
    checkpoints: [(Duration, f64); 2],
}

impl Running {
    /// Takes in a line that the run printed.
    fn hear(&mut self, line: &str) {
        match line.parse::<f64>() {
            Ok(share) => (self.share, self.note) = (share.clamp(self.share, 1.0), None),
            Err(_) => self.note = Some(line.to_owned()),
        }
    }

    /// Returns whether a checkpoint was due, which is when a log gets a line.
    fn pass_checkpoint(&mut self, age: Duration) -> bool {
        let last = self.checkpoints[1];
        let is_due = age >= last.0 + last.0.clamp(FIRST_LINE, LONGEST_SILENCE);
        if is_due {
            self.checkpoints = [last, (age, self.share)];
        }
        is_due
    }

    /// The time left goes by the recent pace, because a network that collapses gets ever slower to simulate.
    fn describe(&self, age: Duration) -> String {
        let (then, share_then) = self.checkpoints[0];
        let left = (age - then).as_secs_f64() * (1.0 - self.share) / (self.share - share_then);
        let outlook = match (&self.note, Duration::try_from_secs_f64(left)) {
            (Some(note), _) if note == RUNNING_PROGRAM => {
                return format!("running for {}", HumanDuration(age));
            }
            (Some(note), _) => format!("; {note}"),
            _ if self.share == 1.0 => "; writing the results".to_owned(),
            _ if age < FIRST_LINE => String::new(),
            (None, Ok(left)) => format!("; about {} more at this pace", HumanDuration(left)),
            (None, Err(_)) => format!("; no advance in the last {}", HumanDuration(age - then)),
        };
        format!("{:.2} % simulated in {}{outlook}", 100.0 * self.share, HumanDuration(age))
    }
}

#[derive(Default)]
struct Runs {
    ended: usize,
    /// By name, each with its start.
    running: BTreeMap<String, (Instant, Running)>,
}

pub struct Progress {
    total: usize,
    started: Instant,
    runs: Mutex<Runs>,
    pub bar: ProgressBar,
}

impl Progress {
    pub fn new(total: usize) -> Result<Self> {
        let style = ProgressStyle::with_template("{bar:40} {percent:>3}%  {elapsed} gone{msg}")?;
        let bar = ProgressBar::new(STEPS).with_style(style);
        Ok(Self { total, started: Instant::now(), runs: Mutex::default(), bar })
    }

    /// Keeps the display up to date during `work`. It goes by the clock, so it also shows a run that says nothing.
    pub fn show_during<T>(&self, work: impl FnOnce() -> T) -> T {
        let outcome = std::thread::scope(|scope| {
            let (_working, ended) = mpsc::channel::<()>();
            scope.spawn(move || {
                while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    self.show();
                }
            });
            work()
        });
        self.bar.finish_and_clear();
        outcome
    }

    pub fn begin(&self, name: &str) {
        self.runs().running.insert(name.to_owned(), (Instant::now(), Running::default()));
    }

    /// Takes in a line that a run printed.
    pub fn hear(&self, name: &str, line: &str) {
        if let Some(warning) = line.strip_prefix(WARNING) {
            self.print(&format!("{WARNING}{name}: {warning}"));
        } else if let Some((_, run)) = self.runs().running.get_mut(name) {
            run.hear(line);
        }
    }

    pub fn end(&self, name: &str, verdict: &str) {
        let mut runs = self.runs();
        runs.running.remove(name);
        runs.ended += 1;
        let left = self.left(&runs).filter(|_| self.bar.is_hidden() && runs.ended < self.total);
        let left = left.map_or(String::new(), |left| format!("; about {left} left"));
        self.print(&format!("[{}/{}] {name} {verdict}{left}", runs.ended, self.total));
    }

    fn show(&self) {
        let mut runs = self.runs();
        let mut lines = Vec::new();
        for (name, (started, run)) in &mut runs.running {
            let age = started.elapsed();
            let is_due = run.pass_checkpoint(age);
            let line = format!("  {name}: {}", run.describe(age));
            if is_due && self.bar.is_hidden() {
                self.print(&line);
            }
            lines.push((*started, line));
        }
        lines.sort();
        let left = self.left(&runs).map_or(String::new(), |left| format!(", {left:#} left"));
        let lines = lines.into_iter().take(MOST_LINES).map(|(_, line)| line);
        self.bar.set_position((self.share(&runs) * STEPS as f64) as u64);
        self.bar.set_message(std::iter::once(left).chain(lines).collect::<Vec<_>>().join("\n"));
    }

    fn share(&self, runs: &Runs) -> f64 {
        (runs.ended as f64 + runs.running.values().map(|(_, run)| run.share).sum::<f64>()) / self.total as f64
    }

    /// Runs differ in length, so for a whole campaign the mean pace predicts better than the recent one.
    fn left(&self, runs: &Runs) -> Option<HumanDuration> {
        let seconds = self.started.elapsed().as_secs_f64() * (1.0 / self.share(runs) - 1.0);
        Duration::try_from_secs_f64(seconds).ok().map(HumanDuration)
    }

    /// The log may be on a full disk, where `eprintln!` would panic.
    fn print(&self, line: &str) {
        self.bar.suspend(|| _ = writeln!(std::io::stderr(), "{line}"));
    }

    fn runs(&self) -> MutexGuard<'_, Runs> {
        self.runs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_hears_of_a_run_soon_and_then_ever_less_often() {
        let mut run = Running::default();
        let lines: Vec<_> = (0..1000).filter(|&age| run.pass_checkpoint(Duration::from_secs(age))).collect();
        assert_eq!(lines, [5, 10, 20, 40, 80, 160, 320, 620, 920]);
    }

    #[test]
    fn the_time_left_follows_a_run_that_slows_down_or_stands_still() {
        let mut run = Running::default();
        let mut at = |age, line| {
            run.hear(line);
            assert!(run.pass_checkpoint(Duration::from_secs(age)));
            run.describe(Duration::from_secs(age))
        };
        assert_eq!(at(5, "0.1"), "10.00 % simulated in 5 seconds; about 45 seconds more at this pace");
        assert_eq!(at(10, "0.1005"), "10.05 % simulated in 10 seconds; about 2 hours more at this pace");
        assert_eq!(at(20, "0.1005"), "10.05 % simulated in 20 seconds; no advance in the last 10 seconds");
        assert_eq!(at(40, "signing 7%"), "10.05 % simulated in 40 seconds; signing 7%");
    }
}
