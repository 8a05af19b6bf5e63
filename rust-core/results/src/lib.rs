//! Result folders on disk. The `pqsim` command and embedding programs write them alike.

mod capture;
pub mod devices;
pub mod files;
mod job;
mod manifest;
mod older;
mod runs_table;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result, ensure};
pub use capture::Capture;
pub use job::{JOB_VARIABLE, Job};
pub use manifest::{CostSource, Manifest, TRACE_FILES, write_run, write_traces};
use pqsim_device::Profile;
use pqsim_sim::accounts::Results;
pub use runs_table::{DEFINITIONS, Figures, RunsTable, columns_of, definitions};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::files::{create_folder, write_file};

/// Lists the runs of `pqsim run`.
pub const CAMPAIGN: &str = "campaign.json";
/// In a run's folder: a scenario that makes that run, and what its simulator printed.
pub const SCENARIO: &str = "scenario.yaml";
pub const LOG: &str = "log.txt";
/// Only a run that failed has this script, which tells it from one that is still to be made.
pub const REPEAT: &str = "repeat.sh";

/// Which run of a campaign this is.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Labels {
    pub case: String,
    pub repetition: u64,
    pub seed: u64,
}

impl Labels {
    /// The run's folder. `identity` holds everything that decides its results, so no other run can take the name.
    pub fn run_name(&self, identity: &str) -> String {
        let hash = Sha256::digest(json!([self.case, identity]).to_string());
        format!("{}-{}-{}", slug(&self.case), self.repetition, hex::encode(&hash[..5]))
    }
}

/// A user's name for something, in any script, made safe as a file name. Different names can have the same.
pub fn slug(name: &str) -> String {
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    // At four bytes a letter, this leaves room for a suffix within a file name's 255.
    let slug: String = words.collect::<Vec<_>>().join("-").chars().take(48).collect();
    if slug.is_empty() { "unnamed".to_owned() } else { slug }
}

/// The folders in `out/runs`, sorted.
pub fn run_names(out: &Path) -> Result<Vec<String>> {
    let runs = out.join("runs");
    let name = |entry: std::io::Result<fs::DirEntry>| Ok(entry?.file_name().to_string_lossy().into_owned());
    let names = fs::read_dir(&runs).and_then(|entries| entries.map(name).collect::<Result<BTreeSet<_>, _>>());
    Ok(Vec::from_iter(names.with_context(|| format!("cannot read {}", runs.display()))?))
}

/// Whether `pqsim run` wrote to `out`. Only its runs have a scenario.
pub fn holds_campaign(out: &Path) -> Result<bool> {
    let has_scenario = |name: &String| out.join("runs").join(name).join(SCENARIO).exists();
    Ok(out.join(CAMPAIGN).exists() || out.join("runs").exists() && run_names(out)?.iter().any(has_scenario))
}

/// Adds a run to `out`, whose `runs.csv` then lists it beside those that earlier programs wrote there. The files in
/// `captures` move into its folder.
pub fn add_embedded_run(
    out: &Path,
    results: Results,
    devices: &[&Profile],
    (manifest, captures): (Manifest, Option<&Path>),
) -> Result<()> {
    ensure!(
        !holds_campaign(out)?,
        "{} holds the results of `pqsim run`; choose another folder",
        out.display()
    );
    // The program's settings are unknown, so its results stand in for them.
    let row = Vec::from_iter(results.row.iter().map(|(_, figure)| figure.cell()));
    let name = manifest.labels.run_name(&json!([manifest.labels.seed, row, results.tables[..2]]).to_string());
    let runs = out.join("runs");
    create_folder(&runs.join(&name))?;
    // Programs may run side by side. A file system without locks is no reason to refuse.
    let lock = File::open(out)?;
    _ = lock.lock();
    captures.map(|captures| files::move_files(captures, &runs.join(&name))).transpose()?;
    write_run(&runs.join(name), results, devices, manifest)?;

    list_embedded_runs(out)
}

fn list_embedded_runs(out: &Path) -> Result<()> {
    let mut runs = Vec::new();
    for run in run_names(out)? {
        let folder = out.join("runs").join(&run);
        match Manifest::read(&folder) {
            Ok(manifest) => {
                runs.push((Figures::of(&manifest), [definitions(manifest.is_older())], manifest.labels, run))
            }
            Err(error) if Manifest::exists(&folder) => {
                eprintln!("warning: runs.csv leaves out a run: {error:#}")
            }
            Err(_) => {}
        }
    }
    runs.sort_by(|a, b| a.2.cmp(&b.2));
    let has_older = runs.iter().any(|(_, point, ..)| point[0] == definitions(true));
    let keys = Vec::from_iter(has_older.then(|| DEFINITIONS.to_owned()));
    let mut table = RunsTable::new(&keys, runs.iter().map(|(figures, ..)| figures));
    for (figures, point, labels, run) in &runs {
        table.push(run, labels, &point[..keys.len()], Some(figures));
    }
    write_file(&out.join("runs.csv"), &table.table.to_csv())
}
