//! `manifest.json`: a run's results, where they came from, and what shows that its files are whole.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use pqsim_base::table::Cell;
use pqsim_base::time::milliseconds;
use pqsim_crypto::Scheme;
use pqsim_device::Profile;
use pqsim_sim::accounts::{Absence, Figure, Results, Trace};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use super::Labels;
use crate::files::write_file;
use crate::{capture, older};

/// The version of a run folder's layout, and of its columns' definitions.
const FORMAT: u32 = 2;

const MANIFEST: &str = "manifest.json";
/// What `--trace` adds. These are large, and a run stays whole if they are deleted.
pub const TRACE_FILES: [&str; 8] = [
    "operations.csv",
    "messages.csv",
    "datagrams.csv",
    "frames.csv",
    "tiers.csv",
    "backhaul_operations.csv",
    "backhaul.pcap",
    "air.pcap",
];

/// Written last, so a folder that has one is whole.
#[derive(Debug, Default, Serialize, Deserialize)]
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
    /// Why some of those are empty. Any other that is empty or missing is unknown. Format 1 does not say.
    #[serde(default)]
    absent: BTreeMap<String, Absence>,
    /// The bytes in each of the run's files, which show up a copy that was cut short.
    files: BTreeMap<String, u64>,
    /// The SHA-256 of each. Format 1 has none.
    #[serde(default)]
    checksums: BTreeMap<String, String>,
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
        Self { format: FORMAT, pqsim, simulator, labels, trace, host_seconds, ..Self::default() }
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

    pub fn write(&self, folder: &Path) -> Result<()> {
        write_file(&folder.join(MANIFEST), &(serde_json::to_string_pretty(self)? + "\n"))
    }

    /// Reads it, and leaves the folder without one.
    pub fn take(folder: &Path) -> Result<Self> {
        let manifest = Self::read(folder)?;
        fs::remove_file(folder.join(MANIFEST))?;
        Ok(manifest)
    }

    /// Also checks that the run's tables are as it left them.
    pub fn read_whole(folder: &Path) -> Result<Self> {
        let manifest = Self::read(folder)?;
        for name in manifest.files.keys().filter(|name| !is_trace(name)) {
            ensure!(
                manifest.is_intact(folder, name),
                "{} is missing or has changed",
                folder.join(name).display()
            );
        }
        Ok(manifest)
    }

    /// Whether the run has its trace as it left it. This reads all of the trace, which a report has no need to.
    pub fn has_trace(&self, folder: &Path) -> bool {
        self.trace && self.files.keys().filter(|name| is_trace(name)).all(|name| self.is_intact(folder, name))
    }

    fn is_intact(&self, folder: &Path, name: &str) -> bool {
        let path = folder.join(name);
        let is_unchanged = || match self.checksums.get(name) {
            Some(stored) => checksum(&path).is_ok_and(|found| found == *stored),
            // A crash leaves zeros where a write was lost, and no table has any.
            None => fs::read(&path).is_ok_and(|bytes| !bytes.contains(&0)),
        };
        path.metadata().is_ok_and(|file| file.len() == self.files[name]) && is_unchanged()
    }

    /// Whether its columns have other definitions than today's, so that no figure can be compared with a new one.
    pub fn is_older(&self) -> bool {
        self.format < FORMAT
    }

    pub fn cell(&self, column: &str) -> Cell {
        self.results.get(column).and_then(|value| Cell::deserialize(value).ok()).unwrap_or(Cell::Empty)
    }

    pub fn figure(&self, column: &str) -> Figure {
        let number = |other: &str| self.cell(other).number();
        match self.cell(column) {
            Cell::Empty if self.is_older() => {
                Figure::Absent(older::absence(column, number, self.costs().next().is_some()))
            }
            Cell::Empty => Figure::Absent(self.absent.get(column).copied().unwrap_or(Absence::Unknown)),
            cell => Figure::Value(cell),
        }
    }

    pub fn costs(&self) -> impl Iterator<Item = CostSource> {
        let costs = self.sources.get("costs").and_then(Value::as_array).into_iter().flatten();
        costs.filter_map(|cost| CostSource::deserialize(cost).ok())
    }
}

fn is_trace(name: &str) -> bool {
    TRACE_FILES.contains(&name)
}

fn checksum(path: &Path) -> Result<String> {
    let (mut file, mut hash) = (BufReader::new(File::open(path)?), Sha256::new());
    while let block @ [_, ..] = file.fill_buf()? {
        hash.update(block);
        let bytes = block.len();
        file.consume(bytes);
    }
    Ok(hex::encode(hash.finalize()))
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

pub fn write_traces(folder: &Path, traces: &[(&str, Trace)]) -> Result<()> {
    traces.iter().try_for_each(|(name, write)| {
        let path = folder.join(name);
        File::create(&path)
            .and_then(|mut file| write(&mut file))
            .with_context(|| format!("cannot write {}", path.display()))
    })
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
    write_traces(folder, &results.traces)?;
    let tables =
        results.tables.iter().map(|(name, _)| *name).chain(results.traces.iter().map(|(name, _)| *name));
    let traces = TRACE_FILES.into_iter().filter(|name| manifest.trace && folder.join(name).exists());
    for name in BTreeSet::from_iter(tables.chain(traces)) {
        let path = folder.join(name);
        let measure = || {
            name.ends_with(".pcap").then(|| capture::check(&path)).transpose()?;
            let file = File::open(&path)?;
            file.sync_data()?;
            anyhow::Ok((file.metadata()?.len(), checksum(&path)?))
        };
        let (bytes, checksum) =
            measure().with_context(|| format!("cannot write all of {}", path.display()))?;
        manifest.files.insert(name.to_owned(), bytes);
        manifest.checksums.insert(name.to_owned(), checksum);
    }
    manifest
        .sources
        .insert("costs".to_owned(), serde_json::to_value(cost_sources(&results.charged, devices))?);
    for (column, figure) in results.row {
        manifest.results.insert(column.to_owned(), serde_json::to_value(figure.cell())?);
        if let Figure::Absent(why @ (Absence::Unbounded | Absence::NotApplicable)) = figure {
            manifest.absent.insert(column.to_owned(), why);
        }
    }
    manifest.write(folder)
}
