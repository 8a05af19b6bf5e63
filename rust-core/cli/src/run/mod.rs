//! `pqsim run`.

mod pool;
mod slurm;
mod task;

use std::collections::BTreeSet;
use std::fs::{File, TryLockError};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use pqsim_bridge::files::{create_folder, write_file};
use pqsim_bridge::results::{Labels, slug};

use crate::drivers::Drivers;
use crate::failure::Failure;
use crate::report::index::{Group, Index, Run};
use crate::report::{self, BaselineArg};
use crate::scenario::schema::Estimates;
use crate::scenario::{Plan, Selection};
use crate::table::FormatArg;
pub use slurm::make_task;
use task::Task;
pub use task::{LOG, REPEAT};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// The folder for the results [default: results/NAME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// How many runs to make at once [default: one per core, or with --slurm no limit]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Also record every operation, message, datagram and frame
    #[arg(long)]
    trace: bool,
    /// Repeat the runs with the estimated costs at both ends of their error ranges
    #[arg(long)]
    sensitivity: bool,
    /// Submit the runs to Slurm as job arrays; `pqsim report DIR` collects them
    #[arg(long)]
    slurm: bool,
    /// Pass an option to sbatch, such as --sbatch=--time=2:00:00
    #[arg(long, value_name = "OPTION", requires = "slurm", allow_hyphen_values = true)]
    sbatch: Vec<String>,
    #[command(flatten)]
    baseline: BaselineArg,
    #[command(flatten)]
    format: FormatArg,
}

impl Args {
    pub fn execute(self) -> Result<(), Failure> {
        let mut plan = self.selection.plan()?;
        if self.sensitivity {
            plan.add_extremes().map_err(|error| Failure::BadInput(error.context("--sensitivity")))?;
        }
        let cases: Vec<&str> = plan.variants.iter().map(|variant| variant.case.as_str()).collect();
        plan.baseline = self.baseline.among(&cases)?.or(plan.baseline);
        let out = self.out.clone().unwrap_or_else(|| Path::new("results").join(slug(&plan.name)));
        if out.exists() && !out.is_dir() {
            return Err(Failure::BadInput(anyhow!("--out: {} is a file, not a folder", out.display())));
        }
        plan.print_warnings();
        let cluster = self.slurm.then(slurm::Cluster::find).transpose()?;
        let (index, mut tasks) = self.identify(&plan)?;

        let _lock = prepare(&out, &plan)?;
        index.write(&out)?;
        let wanted = tasks.len();
        tasks.retain(|task| !task.is_finished(&out));
        if tasks.len() < wanted {
            eprintln!("{} of {wanted} runs are in {} already", wanted - tasks.len(), out.display());
        }
        if let Some(cluster) = cluster.filter(|_| !tasks.is_empty()) {
            cluster.submit(&out, tasks, self.jobs, &self.sbatch)?;
            eprintln!("Collect the results with: pqsim report {}", out.display());
            return Ok(());
        }
        let jobs = self.jobs.map_or_else(std::thread::available_parallelism, Ok)?;
        let failed = pool::run_all(&out, &tasks, jobs.get())?;
        report::publish(&out, index, &failed, &self.format)?;
        // A run that failed to add a trace keeps its earlier results, so the report does not count it.
        if failed.is_empty() {
            Ok(())
        } else {
            Err(anyhow!("{} runs could not be traced", failed.len()).into())
        }
    }

    /// Names each run by its content.
    fn identify(&self, plan: &Plan) -> Result<(Index, Vec<Task>)> {
        let (mut drivers, mut groups, mut tasks) = (Drivers::default(), Vec::new(), Vec::new());
        let central = plan.variants.iter().map(|variant| (Estimates::Central, variant));
        for (estimates, variant) in central.chain(plan.extremes.iter().map(|(end, variant)| (*end, variant)))
        {
            let scenario = &variant.resolved.scenario;
            let options = drivers.options(scenario, self.trace)?;
            let mut runs = Vec::new();
            for run in variant.runs() {
                let labels =
                    Labels { case: variant.case.clone(), repetition: run.repetition.into(), seed: run.seed };
                let identity = (env!("PQSIM_SOURCE_HASH"), &options.simulator, run.settings()?);
                let name = labels.run_name(&format!("{identity:?}"));
                runs.push(Run { name: name.clone(), repetition: labels.repetition, seed: run.seed });
                tasks.push(Task::new(name, labels, run.scenario_yaml()?, &options));
            }
            groups.push(Group {
                case: variant.case.clone(),
                point: variant.point.clone(),
                estimates,
                budget: variant.budget.clone(),
                runs,
            });
        }
        // Two groups may have the same settings: with no estimated cost, say, at both ends of the estimates.
        let mut seen = BTreeSet::new();
        tasks.retain(|task| seen.insert(task.name.clone()));
        // Then a stopped campaign has some of every case, and the runs so far predict the time left.
        tasks.sort_by_key(|task| task.labels.repetition);

        let caveats = plan.variants.iter().flat_map(|variant| variant.resolved.caveats());
        let mut arguments = plan.arguments.clone();
        arguments.extend(self.sensitivity.then(|| "--sensitivity".to_owned()));
        let index = Index {
            name: plan.name.clone(),
            scenario: Some(plan.source.clone()),
            arguments,
            inputs: plan.inputs.files.keys().cloned().collect(),
            baseline: plan.baseline.clone(),
            swept_keys: plan.swept_keys.clone(),
            caveats: caveats.map(String::from).collect(),
            warnings: plan.warnings.clone(),
            groups,
            ..Index::default()
        };
        Ok((index, tasks))
    }
}

/// Makes the folder, waits until no other command runs in it, and copies the input files there.
fn prepare(out: &Path, plan: &Plan) -> Result<File> {
    create_folder(&out.join("runs"))?;
    let lock = File::open(out)?;
    // Some cluster file systems have no locks, which is no reason to refuse.
    if let Err(TryLockError::WouldBlock) = lock.try_lock() {
        eprintln!("Waiting for another pqsim, which is writing to {}", out.display());
        lock.lock()?;
    }
    for (path, text) in &plan.inputs.files {
        let path = out.join(path);
        create_folder(path.parent().unwrap_or(out))?;
        write_file(&path, text)?;
    }
    Ok(lock)
}
