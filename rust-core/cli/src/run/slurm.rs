//! Handing runs to Slurm. Each job array has a file that lists its runs, and a script that makes one of them.

use std::collections::BTreeSet;
use std::fs;
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use pqsim_bridge::files::{create_folder, write_file};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use signal_hook::consts::SIGTERM;

use super::task::Task;

const FOLDER: &str = "slurm";
/// Each job reads its array's whole file, so an array stays small even where the cluster allows more.
const LARGEST_ARRAY: usize = 1000;

#[derive(Debug, Serialize, Deserialize)]
struct Array {
    /// The runs' names hold this, so another build must not make them.
    build: String,
    tasks: Vec<Task>,
}

impl Array {
    fn read(path: &Path) -> Result<Self> {
        let read = || anyhow::Ok(serde_json::from_str(&fs::read_to_string(path)?)?);
        read().with_context(|| format!("cannot read {}", path.display()))
    }
}

#[derive(Debug)]
pub struct Cluster {
    array_limit: usize,
}

fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().to_string_lossy().into_owned();
    let output = command.stdin(Stdio::null()).output();
    let output =
        output.with_context(|| format!("cannot run {name}; --slurm needs a machine that can submit jobs"))?;
    ensure!(output.status.success(), "{name} failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The most tasks in one array, from the output of `scontrol show config`.
fn array_limit(config: &str) -> Result<usize> {
    let number_after = |key: &str| {
        let rest = config.split_once(key)?.1.trim_start_matches([' ', '=']);
        rest.split(|letter: char| !letter.is_ascii_digit()).next()?.parse::<usize>().ok()
    };
    let limit = number_after("MaxArraySize").context("scontrol does not show MaxArraySize")?;
    let limit = limit.min(number_after("max_array_tasks").unwrap_or(limit));
    ensure!(limit > 0, "this cluster has turned job arrays off");
    Ok(limit.min(LARGEST_ARRAY))
}

impl Cluster {
    pub fn find() -> Result<Self> {
        Ok(Self { array_limit: array_limit(&output(Command::new("scontrol").args(["show", "config"]))?)? })
    }

    /// Submits those of the tasks that are not in the queue already.
    pub fn submit(
        &self,
        out: &Path,
        mut tasks: Vec<Task>,
        jobs: Option<NonZeroUsize>,
        options: &[String],
    ) -> Result<()> {
        let folder = std::path::absolute(out.join(FOLDER))?;
        create_folder(&folder)?;
        let (queued, missing) = (queued(&folder)?, tasks.len());
        tasks.retain(|task| !queued.contains(&task.name));
        if tasks.len() < missing {
            eprintln!("{} runs are in Slurm's queue already", missing - tasks.len());
        }
        let mut previous = None;
        while !tasks.is_empty() {
            let (left, size) = (tasks.len(), self.array_limit.min(tasks.len()));
            let array =
                Array { build: env!("PQSIM_SOURCE_HASH").into(), tasks: tasks.drain(..size).collect() };
            let mut sbatch = Command::new("sbatch");
            sbatch.current_dir(&folder).args(["--output=%A_%a.out", "--ntasks=1"]);
            // Slurm's limit is for each array, so the arrays must take turns to keep to it.
            sbatch
                .args(previous.filter(|_| jobs.is_some()).map(|job| format!("--dependency=afterany:{job}")));
            let name = write_files(&folder, &array)?;
            let at_once = jobs.map_or(String::new(), |jobs| format!("%{jobs}"));
            sbatch.args(options).args(["--parsable", &format!("--array=0-{}{at_once}", size - 1)]);
            let job = output(sbatch.arg(format!("--job-name={name}")).arg(format!("{name}.sh")))
                .with_context(|| format!("{left} runs were not submitted; the same command submits them"))?;
            // A cluster's name may follow the number.
            let job = job.trim().split(';').next().unwrap_or_default().to_owned();
            array.tasks.iter().for_each(|task| task.forget_failure(out));
            eprintln!("Submitted {size} runs as job array {job}");
            previous = Some(job);
        }
        Ok(())
    }
}

/// Returns the array's name, which is that of its job and of its files.
fn write_files(folder: &Path, array: &Array) -> Result<String> {
    let list = serde_json::to_string(array)?;
    let hash = Sha256::digest(format!("{:?}", (folder, &list)));
    let name = format!("pqsim-{}", hex::encode(&hash[..6]));
    let path = folder.join(format!("{name}.json"));
    write_file(&path, &list)?;
    let quoted = |path: &Path| {
        let text = path.to_str().with_context(|| format!("{} is not UTF-8", path.display()))?;
        anyhow::Ok(shlex::try_quote(text)?.into_owned())
    };
    let (program, list) = (quoted(&std::env::current_exe()?)?, quoted(&path)?);
    let script = format!("#!/bin/sh\nexec {program} task {list} \"$SLURM_ARRAY_TASK_ID\"\n");
    write_file(&path.with_extension("sh"), &script)?;
    Ok(name)
}

/// The runs of this folder that are waiting or running.
fn queued(folder: &Path) -> Result<BTreeSet<String>> {
    let mut squeue = Command::new("squeue");
    let user = format!("--user={}", rustix::process::getuid().as_raw());
    let queue = output(squeue.args([&user, "--all", "--noheader", "--array", "--format=%j %K"]))?;
    let mut jobs: Vec<(&str, usize)> = queue
        .lines()
        .filter_map(|line| line.rsplit_once(' ').and_then(|(name, at)| Some((name, at.parse().ok()?))))
        .collect();
    jobs.sort_unstable();
    let mut names = BTreeSet::new();
    for jobs in jobs.chunk_by(|a, b| a.0 == b.0) {
        let path = folder.join(format!("{}.json", jobs[0].0));
        if jobs[0].0.starts_with("pqsim-") && path.exists() {
            let tasks = Array::read(&path)?.tasks;
            names.extend(jobs.iter().filter_map(|(_, index)| Some(tasks.get(*index)?.name.clone())));
        }
    }
    Ok(names)
}

/// Makes one run of the array in the file `path`, as a job does.
pub fn make_task(path: &Path, index: usize) -> Result<()> {
    let array = Array::read(path)?;
    ensure!(
        array.build == env!("PQSIM_SOURCE_HASH"),
        "pqsim was rebuilt after this job was submitted; submit the campaign again"
    );
    // At the time limit Slurm signals the run too. Outliving it lets this process record the failure.
    signal_hook::flag::register(SIGTERM, std::sync::Arc::default())?;
    let out = path.ancestors().nth(2).context("the array's file is not in a folder of results")?;
    array.tasks.get(index).context("the array has no such task")?.make(out, |_| ())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tighter_of_slurms_two_array_limits_holds() {
        let config =
            "MaxArraySize            = 501\nSchedulerParameters     = bf_continue,max_array_tasks=50,defer\n";
        assert_eq!(array_limit(config).unwrap(), 50);
        assert_eq!(array_limit("MaxArraySize = 501\n").unwrap(), 501);
        assert!(array_limit("MaxArraySize = 0\n").unwrap_err().to_string().contains("turned job arrays off"));
    }
}
