//! `pqsim run`.

mod comparison;
mod pool;
pub mod simulate;
mod summary;

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use pqsim_bridge::results::{Manifest, RunRow, runs_table, write_file};
use sha2::{Digest, Sha256};

use crate::failure::Failure;
use crate::ns3::Ns3;
use crate::scenario::{Plan, Run, Selection};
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

/// A user's name for something, made safe as a file name.
fn slug(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let slug: String = words.collect::<Vec<_>>().join("-").chars().take(48).collect();
    if slug.is_empty() { "unnamed".to_owned() } else { slug }
}

/// Names a run by everything that decides its results, so that other settings can never take its folder.
fn run_name(run: &Run, scenario: &str, simulator: &str) -> String {
    let identity = (env!("PQSIM_SOURCE_HASH"), simulator, scenario, &run.variant.case, &run.variant.point);
    let hash = Sha256::digest(format!("{identity:?}"));
    format!("{}-{}-{}", slug(&run.variant.case), run.repetition, hex::encode(&hash[..5]))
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
        let ns3 = Ns3::find()?;
        let (driver, simulator) = (ns3.driver()?, format!("ns-{}", ns3.version));
        let create = |folder: &Path| {
            fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))
        };
        create(out)?;
        let lock = File::open(out)?;
        // Some cluster file systems have no locks, which is no reason to refuse.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            bail!("another pqsim is writing to {}", out.display());
        }
        for (path, text) in &plan.inputs.files {
            let path = out.join(path);
            create(path.parent().unwrap_or(out))?;
            write_file(&path, text)?;
        }

        let (mut rows, mut tasks) = (Vec::new(), Vec::new());
        let finished =
            |folder: &Path| Manifest::read(folder).ok().filter(|manifest| manifest.trace || !self.trace);
        for run in plan.runs() {
            let scenario = run.scenario_yaml()?;
            let name = run_name(&run, &scenario, &simulator);
            let folder = out.join("runs").join(&name);
            if finished(&folder).is_none() {
                tasks.push(Task { name: name.clone(), folder, scenario });
            }
            let (case, point) = (run.variant.case.clone(), run.variant.point.clone());
            rows.push(RunRow {
                run: name,
                case,
                repetition: run.repetition,
                seed: run.seed,
                point,
                manifest: None,
            });
        }
        if tasks.len() < rows.len() {
            eprintln!("{} of {} runs are in {} already", rows.len() - tasks.len(), rows.len(), out.display());
        }
        let jobs = self.jobs.map_or_else(std::thread::available_parallelism, Ok)?;
        pool::run_all(&tasks, jobs.get(), &simulate::Options { driver, simulator, trace: self.trace });
        for row in &mut rows {
            row.manifest = finished(&out.join("runs").join(&row.run));
        }
        Ok(rows)
    }
}
