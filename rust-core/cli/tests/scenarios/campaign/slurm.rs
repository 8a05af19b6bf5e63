use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};

use tempfile::TempDir;

use super::wait_until;
use crate::machine::{can_unshare, skip};
use crate::support::{Sandbox, read_csv};

/// A real Slurm, whose arrays hold at most three tasks.
struct Cluster {
    process: Child,
    folder: TempDir,
}

impl Cluster {
    fn start() -> Option<Self> {
        if !Path::new("/usr/sbin/slurmctld").exists() || !rustix::process::geteuid().is_root() {
            skip("the Slurm test needs slurmctld, slurmd and munge, and root");
            return None;
        }
        can_unshare("-npuf").then_some(())?;
        let folder = TempDir::new().unwrap();
        let mut process = Command::new("unshare")
            .args([
                "--net",
                "--uts",
                "--pid",
                "--mount-proc",
                "--kill-child",
                "sh",
                "-c",
                include_str!("cluster.sh"),
            ])
            .current_dir(&folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let first = BufReader::new(process.stdout.take().unwrap()).lines().next();
        let cluster = Self { process, folder };
        assert_eq!(first.unwrap().unwrap(), "started");
        wait_until("Slurm's node is idle", || {
            cluster.call(&["sinfo", "--noheader", "--format=%t"]).stdout == b"idle\n"
        });
        Some(cluster)
    }

    fn command(&self, words: &[&str]) -> Command {
        let mut command = Command::new("nsenter");
        command.args(["--net", "--uts", &format!("--target={}", self.process.id())]).args(words);
        command.env("SLURM_CONF", self.folder.path().join("slurm.conf"));
        command
    }

    fn call(&self, words: &[&str]) -> Output {
        self.command(words).output().unwrap()
    }

    fn queue(&self) -> Vec<String> {
        let output = self.call(&["squeue", "--noheader", "--array", "--format=%i"]);
        assert!(output.status.success());
        String::from_utf8(output.stdout).unwrap().lines().map(String::from).collect()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        // This closes its standard input.
        _ = self.process.wait();
    }
}

#[test]
fn slurm_gives_the_same_tables_as_one_machine() {
    let Some(cluster) = Cluster::start() else { return };
    let (sandbox, out) = (Sandbox::with_study(""), "it's $HOME; \"out\"");
    let submit = |status: i32, options: &[&str]| {
        let mut command =
            cluster.command(&[env!("CARGO_BIN_EXE_pqsim"), "run", "study.yaml", "--slurm", "--out", out]);
        let output = command.args(options).current_dir(sandbox.path("")).output().unwrap();
        let errors = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "{errors}");
        errors
    };
    assert!(submit(1, &["--sbatch", "--partition=absent"]).contains("8 runs were not submitted"));

    assert_eq!(submit(0, &["--sbatch=--hold"]).matches("as job array").count(), 3);
    let held = cluster.queue();
    assert_eq!(held.len(), 8);
    assert!(submit(0, &[]).contains("8 runs are in Slurm's queue already") && cluster.queue() == held);
    assert!(sandbox.exits_with(1, &["report", out]).contains("8 of 8 runs are not finished yet"));

    // One job is lost, and one fails, since it cannot write a table where a folder stands.
    sandbox.succeed(&["run", "study.yaml", "--out=local"]);
    let first = read_csv(sandbox.path("local/runs.csv"))[0].text("run").to_owned();
    let obstacle = sandbox.path(out).join("runs").join(first).join("nodes.csv");
    fs::create_dir_all(&obstacle).unwrap();
    let (lost, others): (Vec<_>, Vec<_>) =
        held.iter().map(String::as_str).partition(|job| *job == held.iter().max().unwrap());
    assert!(cluster.call(&["scancel", lost[0]]).status.success());
    assert!(cluster.call(&["scontrol", "release", &others.join(",")]).status.success());
    wait_until("the queue is empty", || cluster.queue().is_empty());
    let errors = sandbox.exits_with(1, &["report", out]);
    assert!(
        errors.contains("1 of 8 runs failed") && errors.contains("1 of 8 runs are not finished"),
        "{errors}"
    );

    fs::remove_dir(obstacle).unwrap();
    assert!(submit(0, &["--jobs=2"]).contains("Submitted 2 runs"));
    wait_until("the queue is empty", || cluster.queue().is_empty());
    sandbox.succeed(&["report", out]);
    sandbox.assert_same_tables("local", out);
}

#[test]
fn without_slurm_nothing_is_written() {
    let sandbox = Sandbox::with_study("");
    let output = sandbox.command(&["run", "study.yaml", "--slurm"]).env("PATH", "/nowhere").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot run scontrol"));
    assert!(output.status.code() == Some(1) && !sandbox.path("results").exists());
}
