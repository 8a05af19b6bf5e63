//! Result folders on disk. The `pqsim` command and embedding programs write them alike.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use pqsim_core::metrics::{Results, result_columns};
use pqsim_core::table::{Cell, Table};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The version of a run folder's layout.
pub const FORMAT: u32 = 1;

const MANIFEST: &str = "manifest.json";

/// Written last, so a folder that has one is whole.
#[derive(Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    pub pqsim: String,
    pub simulator: String,
    /// Whether the folder has the files of `--trace`.
    pub trace: bool,
    pub host_seconds: f64,
    /// Where the costs and the energy came from, and the hashes of input files.
    pub sources: Value,
    /// The run's cells of `runs.csv`.
    pub results: Map<String, Value>,
}

impl Manifest {
    pub fn new(simulator: String, trace: bool, host_seconds: f64, sources: Value) -> Self {
        let pqsim = env!("CARGO_PKG_VERSION").to_owned();
        Self { format: FORMAT, pqsim, simulator, trace, host_seconds, sources, results: Map::new() }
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

/// Replaces `path` in one step, so that no reader meets half a file.
pub fn write_file(path: &Path, text: &str) -> Result<()> {
    let draft = path.with_extension(format!("{}.partial", std::process::id()));
    fs::write(&draft, text)
        .and_then(|()| fs::rename(&draft, path))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Writes a run's tables, then its manifest, which it returns with the results in it.
pub fn write_run(folder: &Path, results: Results, mut manifest: Manifest) -> Result<Manifest> {
    for (name, table) in &results.tables {
        write_file(&folder.join(name), &table.to_csv())?;
    }
    for (column, cell) in results.row {
        manifest.results.insert(column, serde_json::to_value(cell)?);
    }
    write_file(&folder.join(MANIFEST), &(serde_json::to_string_pretty(&manifest)? + "\n"))?;
    Ok(manifest)
}

/// One row of `runs.csv`.
#[derive(Debug)]
pub struct RunRow {
    pub run: String,
    pub case: String,
    pub repetition: u32,
    pub seed: u64,
    /// A value for each swept key.
    pub point: Vec<Cell>,
    /// `None` if the run failed.
    pub manifest: Option<Manifest>,
}

pub fn runs_table(swept_keys: &[String], runs: &[RunRow]) -> Table {
    let results = result_columns();
    let labels = ["run", "case", "repetition", "seed", "status"].map(String::from);
    let mut table = Table::new(labels.iter().chain(swept_keys).chain(&results));
    for run in runs {
        let status = if run.manifest.is_some() { "ok" } else { "failed" };
        let mut row = pqsim_core::row![&run.run, &run.case, run.repetition, run.seed, status];
        row.extend(run.point.iter().cloned());
        row.extend(
            results.iter().map(|column| run.manifest.as_ref().map_or(Cell::Empty, |m| m.cell(column))),
        );
        table.push(row);
    }
    table
}
