//! Running a user's program to its end, or to its limit.

use std::collections::VecDeque;
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use pqsim_sim::settings::quantity::Span;
use rustix::process::{
    Pid, Signal, WaitOptions, getpid, kill_process, set_child_subreaper, set_parent_process_death_signal,
    waitpid,
};

const POLL: Duration = Duration::from_millis(10);
/// So many of a program's last words go into the cause of its failure.
const QUOTED_LINES: usize = 3;

/// Its standard error goes on to ours, and each line to `hear`. Returns its last words, for a failure that is found later.
pub fn run(mut command: Command, limit: Span, hear: impl Fn(&str) + Send) -> Result<String> {
    // Whatever it starts and leaves behind then becomes a child of this process.
    set_child_subreaper(Some(getpid()))?;
    // SAFETY: the closure makes one system call, and neither allocates nor takes a lock.
    unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
    let mut child =
        command.stdin(Stdio::null()).stderr(Stdio::piped()).spawn().context("cannot start the program")?;
    let (errors, started) = (child.stderr.take().context("the program has no pipe")?, Instant::now());
    std::thread::scope(|scope| {
        let last_words = scope.spawn(move || {
            let mut last = VecDeque::new();
            for line in BufReader::new(errors).split(b'\n').map_while(Result::ok) {
                let line = String::from_utf8_lossy(&line).into_owned();
                // Indented, it cannot pass for this process's own error.
                eprintln!("  {line}");
                hear(&line);
                last.extend(
                    (!line.trim().is_empty()).then(|| line.trim().chars().take(400).collect::<String>()),
                );
                last.drain(..last.len().saturating_sub(QUOTED_LINES));
            }
            if last.is_empty() {
                String::new()
            } else {
                format!("; it last said: {}", Vec::from(last).join(" "))
            }
        });
        let status = loop {
            match child.try_wait() {
                Ok(None) if started.elapsed() < limit.duration() => std::thread::sleep(POLL),
                outcome => break outcome,
            }
        };
        end_descendants();
        let last_words = last_words.join().expect("copying to the log does not panic");
        match status? {
            Some(status) if status.success() => Ok(last_words),
            Some(status) => bail!("the program ended with {status}{last_words}"),
            None => bail!("the program ran past program.timeout, which is {limit}"),
        }
    })
}

/// Each one's own children come to this process when it ends.
fn end_descendants() {
    let first = || {
        let children =
            fs::read_to_string(format!("/proc/self/task/{}/children", getpid().as_raw_pid())).ok()?;
        Pid::from_raw(children.split_whitespace().next()?.parse().ok()?)
    };
    while let Some(child) = first() {
        if kill_process(child, Signal::KILL).is_err() || waitpid(Some(child), WaitOptions::empty()).is_err() {
            break;
        }
    }
}
