//! Result folders on disk. The `pqsim` command and embedding programs write them alike.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use pqsim_core::crypto::Scheme;
use pqsim_core::device::Profile;
use pqsim_core::metrics::{Results, result_columns};
use pqsim_core::table::{Cell, Table};
use pqsim_core::time::milliseconds;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use crate::files::{create_folder, write_file};

/// The version of a run folder's layout.
pub const FORMAT: u32 = 1;

const MANIFEST: &str = "manifest.json";

/// Which run of a campaign this is.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Labels {
    pub case: String,
    pub repetition: u64,
    pub seed: u64,
}

impl Labels {
    /// The run's folder. `identity` holds everything that decides its results, so no other run can take the name.
    pub fn run_name(&self, identity: &str) -> String {
        let hash = Sha256::digest(format!("{:?}", (&self.case, identity)));
        format!("{}-{}-{}", slug(&self.case), self.repetition, hex::encode(&hash[..5]))
    }
}

/// A user's name for something, made safe as a file name.
pub fn slug(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let slug: String = words.collect::<Vec<_>>().join("-").chars().take(48).collect();
    if slug.is_empty() { "unnamed".to_owned() } else { slug }
}

/// Written last, so a folder that has one is whole.
#[derive(Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    pub pqsim: String,
    pub simulator: String,
    #[serde(flatten)]
    pub labels: Labels,
    /// Whether the folder has the files of `--trace`.
    pub trace: bool,
    pub host_seconds: f64,
    /// Where the costs and the energy came from.
    pub sources: Map<String, Value>,
    /// The run's cells of `runs.csv`.
    pub results: Map<String, Value>,
}

impl Manifest {
    pub fn new(simulator: String, labels: Labels, trace: bool, host_seconds: f64) -> Self {
        let (pqsim, sources, results) = (env!("CARGO_PKG_VERSION").to_owned(), Map::new(), Map::new());
        Self { format: FORMAT, pqsim, simulator, labels, trace, host_seconds, sources, results }
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(MANIFEST);
        let read = || -> Result<Self> {
            let manifest: Self = serde_json::from_str(&fs::read_to_string(&path)?)?;
            ensure!(manifest.format <= FORMAT, "it has format {}, of a later pqsim", manifest.format);
            Ok(manifest)
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn cell(&self, column: &str) -> Cell {
        self.results.get(column).and_then(|value| Cell::deserialize(value).ok()).unwrap_or(Cell::Empty)
    }
}

/// The profile's entry for each cost that was charged.
fn cost_sources(charged: &BTreeSet<(String, &str, &str)>, devices: &[&Profile]) -> Value {
    let entry = |(device, algorithm, operation): &(String, &str, &str)| {
        let scheme = Scheme::find(algorithm).ok()?;
        let known = scheme.kind.operations().iter().find(|known| known.to_string() == *operation)?;
        let cost = devices.iter().find(|profile| profile.name() == device)?.cost(scheme, *known)?;
        Some(json!({
            "device": device,
            "algorithm": algorithm,
            "operation": operation,
            "time_ms": milliseconds(cost.time),
            "power_w": cost.power_w,
            "basis": cost.basis.to_string(),
            "source": cost.source,
        }))
    };
    charged.iter().filter_map(entry).collect()
}

/// Writes a run's tables, then its manifest.
pub fn write_run(
    folder: &Path,
    results: Results,
    devices: &[&Profile],
    mut manifest: Manifest,
) -> Result<()> {
    for (name, table) in &results.tables {
        write_file(&folder.join(name), &table.to_csv())?;
    }
    manifest.sources.insert("costs".to_owned(), cost_sources(&results.charged, devices));
    for (column, cell) in results.row {
        manifest.results.insert(column, serde_json::to_value(cell)?);
    }
    write_file(&folder.join(MANIFEST), &(serde_json::to_string_pretty(&manifest)? + "\n"))
}

/// Adds a run to `out`, whose `runs.csv` then lists it beside those that earlier programs wrote there.
pub fn add_embedded_run(
    out: &Path,
    results: Results,
    devices: &[&Profile],
    manifest: Manifest,
) -> Result<()> {
    ensure!(
        !out.join("summary.csv").exists(),
        "{} holds the results of `pqsim run`; choose another folder",
        out.display()
    );
    // The program's settings are unknown, so its results stand in for them.
    let name = manifest
        .labels
        .run_name(&format!("{:?}", (manifest.labels.seed, &results.row, &results.tables[..2])));
    let runs = out.join("runs");
    create_folder(&runs.join(&name))?;
    // Programs may run side by side. A file system without locks is no reason to refuse.
    let lock = File::open(out)?;
    _ = lock.lock();
    write_run(&runs.join(name), results, devices, manifest)?;

    let mut rows = Vec::new();
    for folder in fs::read_dir(runs)? {
        let folder = folder?;
        if folder.path().join(MANIFEST).exists() {
            let (run, manifest) =
                (folder.file_name().to_string_lossy().into_owned(), Manifest::read(&folder.path())?);
            rows.push(RunRow {
                run,
                labels: manifest.labels.clone(),
                point: Vec::new(),
                manifest: Some(manifest),
            });
        }
    }
    rows.sort_by(|a, b| (&a.labels, &a.run).cmp(&(&b.labels, &b.run)));
    write_file(&out.join("runs.csv"), &runs_table(&[], &rows).to_csv())
}

/// One row of `runs.csv`.
#[derive(Debug)]
pub struct RunRow {
    pub run: String,
    pub labels: Labels,
    /// A value for each swept key.
    pub point: Vec<Cell>,
    /// `None` if the run failed.
    pub manifest: Option<Manifest>,
}

pub fn runs_table(swept_keys: &[String], runs: &[RunRow]) -> Table {
    let results = result_columns();
    let labels = ["run", "case", "repetition", "seed", "status"].map(String::from);
    let mut table = Table::new(labels.iter().chain(swept_keys).chain(&results));
    for RunRow { run, labels, point, manifest } in runs {
        let status = if manifest.is_some() { "ok" } else { "failed" };
        let mut row = pqsim_core::row![run, &labels.case, labels.repetition, labels.seed, status];
        row.extend(point.iter().cloned());
        row.extend(results.iter().map(|column| manifest.as_ref().map_or(Cell::Empty, |m| m.cell(column))));
        table.push(row);
    }
    table
}
