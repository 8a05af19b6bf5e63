//! `pqsim run`.

mod comparison;
mod pool;

mod summary;

use std::collections::BTreeSet;
use std::fs::{File, TryLockError};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use pqsim_bridge::files::{create_folder, write_file};
use pqsim_bridge::results::{Labels, Manifest, RunRow, runs_table, slug};

use crate::drivers::Drivers;
use crate::failure::Failure;
use crate::scenario::{Plan, Selection};
use crate::table::{Format, FormatArg};
use pool::Task;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// The folder for the results [default: results/NAME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// How many runs to make at once [default: one per core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Also record every operation, message, datagram and frame
    #[arg(long)]
    trace: bool,
    #[command(flatten)]
    format: FormatArg,
}

impl Args {
    pub fn execute(self) -> Result<(), Failure> {
        let plan = self.selection.plan()?;
        let out = self.out.clone().unwrap_or_else(|| Path::new("results").join(slug(&plan.name)));
        if out.exists() && !out.is_dir() {
            return Err(Failure::BadInput(anyhow!("--out: {} is a file, not a folder", out.display())));
        }
        plan.print_warnings();
        let rows = self.make_runs(&plan, &out)?;

        let summary = summary::table(&plan.swept_keys, &rows);
        write_file(&out.join("runs.csv"), &runs_table(&plan.swept_keys, &rows).to_csv())?;
        write_file(&out.join("summary.csv"), &summary.to_csv())?;
        if self.format.format == Format::Table {
            self.format.print(&comparison::table(&plan.swept_keys, &summary))?;
            let caveats: BTreeSet<_> =
                plan.variants.iter().flat_map(|variant| variant.resolved.caveats()).collect();
            crate::table::print_text(&comparison::notes(&summary, caveats))?;
        } else {
            self.format.print(&summary)?;
        }
        eprintln!("Results are in {}", out.display());
        match rows.iter().filter(|row| row.manifest.is_none()).count() {
            0 => Ok(()),
            failed => {
                Err(anyhow!("{failed} of {} runs failed; each has a log.txt in its folder", rows.len())
                    .into())
            }
        }
    }

    /// Makes the runs that `out` lacks.
    fn make_runs(&self, plan: &Plan, out: &Path) -> Result<Vec<RunRow>> {
        let mut drivers = Drivers::default();
        for variant in &plan.variants {
            drivers.options(&variant.resolved.scenario, self.trace)?;
        }
        create_folder(out)?;
        let lock = File::open(out)?;
        // Some cluster file systems have no locks, which is no reason to refuse.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            bail!("another pqsim is writing to {}", out.display());
        }
        for (path, text) in &plan.inputs.files {
            let path = out.join(path);
            create_folder(path.parent().unwrap_or(out))?;
            write_file(&path, text)?;
        }

        let (mut rows, mut tasks) = (Vec::new(), Vec::new());
        let finished =
            |folder: &Path| Manifest::read(folder).ok().filter(|manifest| manifest.trace || !self.trace);
        for run in plan.runs() {
            let scenario = run.scenario_yaml()?;
            let options = drivers.options(&run.variant.resolved.scenario, self.trace)?;
            let labels =
                Labels { case: run.variant.case.clone(), repetition: run.repetition.into(), seed: run.seed };
            let point = run.variant.point.clone();
            let name = labels.run_name(&format!(
                "{:?}",
                (env!("PQSIM_SOURCE_HASH"), &options.simulator, &scenario, &point)
            ));
            let folder = out.join("runs").join(&name);
            if finished(&folder).is_none() {
                tasks.push(Task { name: name.clone(), labels: labels.clone(), folder, scenario, options });
            }

            rows.push(RunRow { run: name, labels, point, manifest: None });
        }
        if tasks.len() < rows.len() {
            eprintln!("{} of {} runs are in {} already", rows.len() - tasks.len(), rows.len(), out.display());
        }
        let jobs = self.jobs.map_or_else(std::thread::available_parallelism, Ok)?;
        pool::run_all(&tasks, jobs.get());
        for row in &mut rows {
            row.manifest = finished(&out.join("runs").join(&row.run));
        }
        Ok(rows)
    }
}
