//! Handing runs to Slurm. Each job array has a file that lists its runs, and a script that makes one job's.

mod commands;

use std::collections::BTreeSet;
use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, ensure};
use commands::{Job, Slurm};
use pqsim_results::files::{create_folder, write_file};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use signal_hook::consts::SIGTERM;

use super::pool::{self, Progress};
use super::task::Task;
use crate::drivers;

const FOLDER: &str = "slurm";

#[derive(Debug, Serialize, Deserialize)]
struct Array {
    /// The runs' names hold this, so another build must not make them.
    build: String,
    tasks: Vec<Task>,
    /// By default one.
    runs_per_job: Option<NonZeroUsize>,
}

impl Array {
    fn read(path: &Path) -> Result<Self> {
        let read = || anyhow::Ok(serde_json::from_str(&fs::read_to_string(path)?)?);
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    /// The runs of each job.
    fn jobs(&self) -> std::slice::Chunks<'_, Task> {
        self.tasks.chunks(self.runs_per_job.map_or(1, NonZeroUsize::get))
    }
}

/// Shows that this machine can submit jobs.
#[derive(Debug)]
pub struct Cluster {
    array_limit: usize,
}

impl Cluster {
    pub fn find() -> Result<Self> {
        Ok(Self { array_limit: commands::array_limit(None)? })
    }

    /// Submits those of the tasks that are not in the queue already.
    pub fn submit(
        &self,
        out: &Path,
        mut tasks: Vec<Task>,
        at_once: Option<NonZeroUsize>,
        options: &[String],
    ) -> Result<()> {
        let folder = std::path::absolute(out.join(FOLDER))?;
        create_folder(&folder)?;
        let slurm = Slurm::new(options);
        let (queued, missing) = (queued(&slurm, &folder)?, tasks.len());
        tasks.retain(|task| !queued.contains(&task.name));
        if tasks.len() < missing {
            eprintln!("{} runs are in Slurm's queue already", missing - tasks.len());
        }
        if tasks.is_empty() {
            return Ok(());
        }
        let array_limit = slurm.array_limit()?.unwrap_or(self.array_limit);
        ensure!(array_limit > 0, "this cluster has turned job arrays off");
        let (accepted, outcome) =
            Submission { slurm, folder, array_limit, at_once }.fit_into_queue(&tasks)?;
        for (job, array) in &accepted {
            array.tasks.iter().for_each(|task| task.forget_failure(out));
            eprintln!("Submitted {} runs as job array {}", array.tasks.len(), job.id);
        }
        if let Some(runs) =
            accepted.first().and_then(|(_, array)| array.runs_per_job).filter(|runs| runs.get() > 1)
        {
            eprintln!(
                "The cluster limits the jobs in your queue, so each makes up to {runs} runs in turn. If one meets \
                 its time limit, the same command submits what is left."
            );
        }
        let left = tasks.len() - accepted.iter().map(|(_, array)| array.tasks.len()).sum::<usize>();
        outcome.with_context(|| format!("{left} runs were not submitted; the same command submits them"))
    }
}

/// The arrays that Slurm took, and why it did not take the next.
type Outcome = (Vec<(Job, Array)>, Result<()>);

struct Submission<'a> {
    slurm: Slurm<'a>,
    folder: PathBuf,
    array_limit: usize,
    at_once: Option<NonZeroUsize>,
}

impl Submission<'_> {
    /// Gives each run a job of its own if the queue has room, and otherwise shares the runs among fewer jobs. Limits
    /// such as `MaxSubmitJobs` depend on the account, the QOS and the user's other jobs, so only trying finds the room.
    /// A refusal with another cause is the same for one job, and is reported then.
    fn fit_into_queue(&self, tasks: &[Task]) -> Result<Outcome> {
        let mut room = tasks.len();
        loop {
            let (accepted, outcome) = self.submit_arrays(tasks, tasks.len().div_ceil(room));
            if room == 1 || outcome.is_ok() {
                return Ok((accepted, outcome));
            }
            room = match accepted.iter().map(|(_, array)| array.jobs().len()).sum() {
                0 => room.min(self.array_limit).div_ceil(2),
                jobs => jobs,
            };
            // They may fill the queue, and would then leave no job for the other runs.
            accepted.iter().try_for_each(|(job, _)| job.cancel())?;
        }
    }

    fn submit_arrays(&self, tasks: &[Task], runs_per_job: usize) -> Outcome {
        let mut accepted: Vec<(Job, Array)> = Vec::new();
        let outcome = tasks.chunks(self.array_limit * runs_per_job).try_for_each(|tasks| {
            let array = Array {
                build: env!("PQSIM_SOURCE_HASH").into(),
                tasks: tasks.to_vec(),
                runs_per_job: NonZeroUsize::new(runs_per_job),
            };
            let name = write_files(&self.folder, &array)?;
            let at_once = self.at_once.map_or(String::new(), |jobs| format!("%{jobs}"));
            let indices = format!("0-{}{at_once}", array.jobs().len() - 1);
            // Slurm's limit is for each array, so the arrays must take turns to keep to it.
            let after = accepted.last().filter(|_| self.at_once.is_some()).map(|(job, _)| job);
            let job = self.slurm.submit(&self.folder, &name, &indices, after)?;
            accepted.push((job, array));
            Ok(())
        });
        (accepted, outcome)
    }
}

/// Returns the array's name, which is that of its job and of its files.
fn write_files(folder: &Path, array: &Array) -> Result<String> {
    let list = serde_json::to_string(array)?;
    let hash = Sha256::new_with_prefix(folder.as_os_str().as_encoded_bytes()).chain_update(&list).finalize();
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
fn queued(slurm: &Slurm, folder: &Path) -> Result<BTreeSet<String>> {
    let mut jobs = slurm.queue()?;
    jobs.sort_unstable();
    let mut names = BTreeSet::new();
    for jobs in jobs.chunk_by(|a, b| a.0 == b.0) {
        let path = folder.join(format!("{}.json", jobs[0].0));
        if jobs[0].0.starts_with("pqsim-") && path.exists() {
            let array = Array::read(&path)?;
            let tasks = jobs.iter().filter_map(|(_, index)| array.jobs().nth(*index)).flatten();
            names.extend(tasks.map(|task| task.name.clone()));
        }
    }
    Ok(names)
}

/// Makes the runs of one job of the array in the file `path`.
pub fn make_task(path: &Path, index: usize) -> Result<()> {
    let array = Array::read(path)?;
    ensure!(
        array.build == env!("PQSIM_SOURCE_HASH"),
        "pqsim was rebuilt after this job was submitted; submit the campaign again"
    );
    let tasks = array.jobs().nth(index).context("the array has no such job")?;
    for driver in BTreeSet::from_iter(tasks.iter().filter_map(Task::driver)) {
        ensure!(
            drivers::is_whole(driver),
            "{} is damaged, or this node cannot see it; submitting the campaign again builds it",
            driver.display()
        );
    }
    // At the time limit Slurm signals the run too. Outliving it lets this process record the failure.
    let ending = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(SIGTERM, Arc::clone(&ending))?;
    let out = path.ancestors().nth(2).context("the array's file is not in a folder of results")?;
    let progress = Progress::new(tasks.len())?;
    let begun = tasks.iter().take_while(|_| !ending.load(Ordering::Relaxed));
    let made = progress.show_during(|| begun.filter(|task| pool::make(task, out, &progress)).count());
    ensure!(made == tasks.len(), "{} of this job's {} runs were not made", tasks.len() - made, tasks.len());
    Ok(())
}
