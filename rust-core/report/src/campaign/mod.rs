//! The tables and the page that every campaign ends in.

mod breaking_point;
mod budget;
mod comparison;
mod details;
mod discover;
mod figure;
mod headline;
pub mod index;
mod loading;
mod metric;
mod overhead;
mod page;
mod range;
mod sensitivity;
mod statistics;
mod summary;
mod sweep;
mod variant;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
pub use comparison::text;
pub use discover::index as discover;
use index::Index;
pub use loading::Campaign;
use pqsim_base::table::Table;
use pqsim_results::files::{create_folder, write_file};

use crate::Page;

/// The plots that the last report saved, so that the next can remove them and no file of the user's.
const PLOT_LIST: &str = ".written";
const PLOTS: &str = "plots";
pub const PAGE: &str = "report.html";
const TABLES: [&str; 5] = ["runs.csv", "summary.csv", "overhead.csv", "budget.csv", "sensitivity.csv"];

/// Writes the tables and the page, and returns the summary. `failed` has runs that may have left no sign of it.
pub fn write(out: &Path, index: Index, failed: &BTreeSet<String>) -> Result<(Campaign, Table)> {
    // Of two reports at once, the one that reads later must write later.
    let lock = File::open(out.join("runs"))?;
    _ = lock.lock();
    let campaign = Campaign::load(out, index, failed)?;
    let summary = summary::means(&campaign);
    let [runs, means, overhead, budget, extremes] = TABLES.map(|name| out.join(name));
    write_file(&runs, &summary::runs(&campaign).to_csv())?;
    write_file(&means, &summary.to_csv())?;
    write_unless_empty(&overhead, &overhead::table(&campaign))?;
    write_unless_empty(&budget, &budget::table(&campaign))?;
    write_unless_empty(&extremes, &summary::extremes(&campaign))?;
    write_page(out, &page::build(&campaign)?)?;
    Ok((campaign, summary))
}

/// The files that a report has left in `out`, by their paths from there.
pub fn written_files(out: &Path) -> Vec<PathBuf> {
    let plots = fs::read_to_string(out.join(PLOTS).join(PLOT_LIST)).unwrap_or_default();
    let plots = plots.lines().filter(|name| !name.contains('/')).map(|name| Path::new(PLOTS).join(name));
    let files = TABLES.into_iter().chain([PAGE]).map(PathBuf::from).chain(plots);
    files.filter(|file| out.join(file).is_file()).collect()
}

/// An earlier command's table must not pass for this one's.
fn write_unless_empty(path: &Path, table: &Table) -> Result<()> {
    if !table.rows().is_empty() {
        write_file(path, &table.to_csv())
    } else if path.exists() {
        fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))
    } else {
        Ok(())
    }
}

fn write_page(out: &Path, page: &Page) -> Result<()> {
    let plots = out.join(PLOTS);
    create_folder(&plots)?;
    let names: Vec<&str> = page.files().iter().map(|(name, _)| name.as_str()).collect();
    let earlier = fs::read_to_string(plots.join(PLOT_LIST)).unwrap_or_default();
    for stale in earlier.lines().filter(|name| !names.contains(name) && !name.contains('/')) {
        _ = fs::remove_file(plots.join(stale));
    }
    write_file(&plots.join(PLOT_LIST), &names.join("\n"))?;
    for (name, text) in page.files() {
        write_file(&plots.join(name), text)?;
    }
    write_file(&out.join(PAGE), &page.html())
}
