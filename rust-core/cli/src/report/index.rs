//! `campaign.json`: the runs that the latest command asked for. It is written before the first of them starts.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use pqsim_bridge::files::write_file;
use pqsim_bridge::results::CAMPAIGN;
use pqsim_core::table::Cell;
use serde::{Deserialize, Serialize};

use crate::scenario::budget::Limit;
use crate::scenario::schema::Estimates;

const FORMAT: u32 = 1;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Index {
    pub name: String,
    /// The scenario, and the flags that chose among its runs. A folder without this file has neither.
    pub scenario: Option<String>,
    pub arguments: Vec<String>,
    /// Where the copies of its input files are.
    pub inputs: Vec<String>,
    pub baseline: Option<String>,
    pub swept_keys: Vec<String>,
    /// What a reader should know about the devices' costs.
    pub caveats: BTreeSet<String>,
    pub warnings: BTreeSet<String>,
    pub groups: Vec<Group>,
    /// Runs that only an old `runs.csv` knows to have failed.
    #[serde(skip)]
    pub failed: BTreeSet<String>,
}

/// The repetitions of one case at one sweep point.
#[derive(Debug, Serialize, Deserialize)]
pub struct Group {
    pub case: String,
    pub point: Vec<Cell>,
    /// `Central`, unless `--sensitivity` added the group.
    pub estimates: Estimates,
    pub budget: Vec<Limit>,
    pub runs: Vec<Run>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Run {
    pub name: String,
    pub repetition: u64,
    pub seed: u64,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    content: T,
}

impl Index {
    pub fn write(&self, out: &Path) -> Result<()> {
        write_file(
            &out.join(CAMPAIGN),
            &(serde_json::to_string_pretty(&Versioned { format: FORMAT, content: self })? + "\n"),
        )
    }

    pub fn read(out: &Path) -> Result<Self> {
        let read = || {
            let text = fs::read_to_string(out.join(CAMPAIGN))?;
            let Versioned::<()> { format, .. } = serde_json::from_str(&text)?;
            ensure!(format <= FORMAT, "it has format {format}, of a later pqsim");
            let index: Self = serde_json::from_str(&text)?;
            let fits = |group: &Group| group.point.len() == index.swept_keys.len();
            ensure!(
                !index.groups.is_empty() && index.groups.iter().all(fits),
                "its groups do not fit its sweep"
            );
            Ok(index)
        };
        read().with_context(|| format!("cannot read {CAMPAIGN}; --all does without it"))
    }
}
