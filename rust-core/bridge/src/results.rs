//! Result folders on disk. The `pqsim` command and embedding programs write them alike.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use pqsim_core::crypto::Scheme;
use pqsim_core::device::Profile;
use pqsim_core::metrics::{Results, result_columns};
use pqsim_core::table::{Cell, Table};
use pqsim_core::time::milliseconds;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use crate::files::{create_folder, write_file};

/// The version of a run folder's layout.
pub const FORMAT: u32 = 1;

const MANIFEST: &str = "manifest.json";
/// Lists the runs of `pqsim run`.
pub const CAMPAIGN: &str = "campaign.json";
const CAPTURE: &str = "air.pcap";
/// These are large, and a run stays whole if they are deleted.
const TRACE_FILES: [&str; 4] = ["operations.csv", "messages.csv", "datagrams.csv", CAPTURE];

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
    /// The bytes in each of the run's files, which show up a copy that was cut short.
    #[serde(default)]
    pub files: BTreeMap<String, u64>,
}

/// The profile's entry for a cost that was charged.
#[derive(Debug, Serialize, Deserialize)]
pub struct CostSource {
    pub device: String,
    pub algorithm: String,
    pub operation: String,
    pub time_ms: f64,
    /// The error range of an estimate.
    pub range_ms: Option<[f64; 2]>,
    pub power_w: Option<f64>,
    pub basis: String,
    pub source: String,
    pub energy_source: Option<String>,
}

impl Manifest {
    pub fn new(simulator: String, labels: Labels, trace: bool, host_seconds: f64) -> Self {
        let pqsim = env!("CARGO_PKG_VERSION").to_owned();
        let (sources, results, files) = Default::default();
        Self { format: FORMAT, pqsim, simulator, labels, trace, host_seconds, sources, results, files }
    }

    pub fn exists(folder: &Path) -> bool {
        folder.join(MANIFEST).exists()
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

    /// Also checks that the run's files are as it left them.
    pub fn read_whole(folder: &Path) -> Result<Self> {
        let mut manifest = Self::read(folder)?;
        for (name, bytes) in &manifest.files {
            let path = folder.join(name);
            if !path.metadata().is_ok_and(|file| file.len() == *bytes) {
                ensure!(TRACE_FILES.contains(&name.as_str()), "{} is missing or has changed", path.display());
                manifest.trace = false;
            }
        }
        Ok(manifest)
    }

    pub fn costs(&self) -> impl Iterator<Item = CostSource> {
        let costs = self.sources.get("costs").and_then(Value::as_array).into_iter().flatten();
        costs.filter_map(|cost| CostSource::deserialize(cost).ok())
    }

    pub fn cells(&self, columns: &[String]) -> Vec<Cell> {
        columns.iter().map(|column| self.cell(column)).collect()
    }

    pub fn cell(&self, column: &str) -> Cell {
        self.results.get(column).and_then(|value| Cell::deserialize(value).ok()).unwrap_or(Cell::Empty)
    }
}

fn cost_sources(charged: &BTreeSet<(String, &str, &str)>, devices: &[&Profile]) -> Vec<CostSource> {
    let entry = |(device, algorithm, operation): &(String, &str, &str)| {
        let scheme = Scheme::find(algorithm).ok()?;
        let known = scheme.kind.operations().iter().find(|known| known.to_string() == *operation)?;
        let cost = devices.iter().find(|profile| profile.name() == device)?.cost(scheme, *known)?;
        Some(CostSource {
            device: device.clone(),
            algorithm: algorithm.to_string(),
            operation: operation.to_string(),
            time_ms: milliseconds(cost.time),
            range_ms: cost.range.map(|(low, high)| [low, high].map(milliseconds)),
            power_w: cost.power_w,
            basis: cost.basis.to_string(),
            source: cost.source.clone(),
            energy_source: cost.energy_source.clone(),
        })
    };
    charged.iter().filter_map(entry).collect()
}

/// ns-3 does not report a full disk. It just stops writing, as a rule in the middle of a frame.
fn check_capture(path: &Path) -> Result<()> {
    const FILE_HEADER: usize = 24;
    let mut reader = BufReader::new(File::open(path)?);
    reader.read_exact(&mut [0; FILE_HEADER])?;
    let (mut header, mut frame) = ([0; 16], Vec::new());
    while !reader.fill_buf()?.is_empty() {
        reader.read_exact(&mut header)?;
        frame.resize(u32::from_le_bytes(header[8..12].try_into()?) as usize, 0);
        reader.read_exact(&mut frame)?;
    }
    Ok(())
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
    for trace in &results.traces {
        let path = folder.join(trace.name);
        let written = File::create(&path).and_then(|file| trace.write_csv(file));
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    let traces = TRACE_FILES.into_iter().filter(|name| manifest.trace && folder.join(name).exists());
    for name in BTreeSet::from_iter(results.tables.iter().map(|(name, _)| *name).chain(traces)) {
        let path = folder.join(name);
        let measure = || {
            (name == CAPTURE).then(|| check_capture(&path)).transpose()?;
            let file = File::open(&path)?;
            file.sync_data()?;
            anyhow::Ok(file.metadata()?.len())
        };
        let bytes = measure().with_context(|| format!("cannot write all of {}", path.display()))?;
        manifest.files.insert(name.to_owned(), bytes);
    }
    manifest
        .sources
        .insert("costs".to_owned(), serde_json::to_value(cost_sources(&results.charged, devices))?);
    for (column, cell) in results.row {
        manifest.results.insert(column, serde_json::to_value(cell)?);
    }
    write_file(&folder.join(MANIFEST), &(serde_json::to_string_pretty(&manifest)? + "\n"))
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
    let has_scenario = |name: &String| out.join("runs").join(name).join("scenario.yaml").exists();
    Ok(out.join(CAMPAIGN).exists() || out.join("runs").exists() && run_names(out)?.iter().any(has_scenario))
}

/// Adds a run to `out`, whose `runs.csv` then lists it beside those that earlier programs wrote there.
pub fn add_embedded_run(
    out: &Path,
    results: Results,
    devices: &[&Profile],
    manifest: Manifest,
) -> Result<()> {
    ensure!(
        !holds_campaign(out)?,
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
    for run in run_names(out)?.into_iter().filter(|run| Manifest::exists(&runs.join(run))) {
        let manifest = Manifest::read(&runs.join(&run))?;
        rows.push(RunRow {
            run,
            labels: manifest.labels.clone(),
            point: Vec::new(),
            manifest: Some(manifest),
        });
    }
    rows.sort_by(|a, b| a.labels.cmp(&b.labels));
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
    let columns = result_columns();
    let results: Vec<_> = runs.iter().map(|row| Some(row.manifest.as_ref()?.cells(&columns))).collect();
    let rows = runs.iter().zip(&results).map(|(RunRow { run, labels, point, .. }, results)| RunCells {
        run,
        case: &labels.case,
        repetition: labels.repetition,
        seed: labels.seed,
        point,
        results: results.as_deref(),
    });
    runs_table_of_cells(swept_keys, rows)
}

/// A [`RunRow`] without its manifest, of which a large campaign could not hold all.
#[derive(Debug)]
pub struct RunCells<'a> {
    pub run: &'a str,
    pub case: &'a str,
    pub repetition: u64,
    pub seed: u64,
    /// A value for each swept key.
    pub point: &'a [Cell],
    /// A cell for each of [`result_columns`], or `None` if the run failed.
    pub results: Option<&'a [Cell]>,
}

pub fn runs_table_of_cells<'a>(swept_keys: &[String], runs: impl Iterator<Item = RunCells<'a>>) -> Table {
    let labels = ["run", "case", "repetition", "seed", "status"].map(String::from);
    let mut table = Table::new(labels.iter().chain(swept_keys).chain(&result_columns()));
    for RunCells { run, case, repetition, seed, point, results } in runs {
        let status = if results.is_some() { "ok" } else { "failed" };
        let mut row = pqsim_core::row![run, case, repetition, seed, status];
        row.extend(point.iter().chain(results.unwrap_or_default()).cloned());
        row.resize(table.columns().len(), Cell::Empty);
        table.push(row);
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_capture_that_ends_inside_a_frame_is_not_whole() {
        let path = std::env::temp_dir().join(format!("pqsim-{}.pcap", std::process::id()));
        let capture = [&[0; 24][..], &[0; 8], &[3, 0, 0, 0, 3, 0, 0, 0], b"abc"].concat();
        let whole = (0..=capture.len()).filter(|&bytes| {
            fs::write(&path, &capture[..bytes]).unwrap();
            check_capture(&path).is_ok()
        });
        assert_eq!(Vec::from_iter(whole), [24, 43]);
        fs::remove_file(path).unwrap();
    }
}
