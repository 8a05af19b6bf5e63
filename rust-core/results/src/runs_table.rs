//! `runs.csv`.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use pqsim_base::row;
use pqsim_base::table::{Cell, Table};
use pqsim_sim::accounts::{Absence, Figure, columns};

use super::{Labels, Manifest};

/// Stands among the swept keys of a folder that holds [older](Manifest::is_older) runs, and keeps those apart.
pub const DEFINITIONS: &str = "definitions";

/// A run's cell in the column [`DEFINITIONS`].
pub fn definitions(is_older: bool) -> Cell {
    if is_older { "older" } else { "current" }.into()
}

static PLACES: LazyLock<HashMap<&str, usize>> =
    LazyLock::new(|| columns().map(|column| column.name).zip(0..).collect());

/// A run's results without its manifest, of which a large campaign could not hold all.
#[derive(Debug, PartialEq)]
pub struct Figures {
    /// One for each of today's columns.
    figures: Vec<Figure>,
    /// The cells of columns that only an older format has, and a program's own figures.
    others: Vec<(String, Cell)>,
}

impl Figures {
    pub fn of(manifest: &Manifest) -> Self {
        let others = manifest.results.keys().filter(|column| !PLACES.contains_key(column.as_str()));
        Self {
            figures: columns().map(|column| manifest.figure(column.name)).collect(),
            others: others.map(|column| (column.clone(), manifest.cell(column))).collect(),
        }
    }

    pub fn cell(&self, column: &str) -> &Cell {
        match PLACES.get(column) {
            Some(place) => self.figures[*place].cell(),
            None => {
                self.others.iter().find(|(name, _)| name == column).map_or(&Cell::Empty, |(_, cell)| cell)
            }
        }
    }

    pub fn lacks(&self, column: &str, why: Absence) -> bool {
        PLACES.get(column).is_some_and(|place| self.figures[*place] == Figure::Absent(why))
    }
}

/// Today's columns, then those that only some of these runs have.
pub fn columns_of<'a>(runs: impl Iterator<Item = &'a Figures>) -> Vec<String> {
    let others = BTreeSet::from_iter(runs.flat_map(|figures| &figures.others).map(|(column, _)| column));
    columns().map(|column| column.name.to_owned()).chain(others.into_iter().cloned()).collect()
}

pub struct RunsTable {
    pub table: Table,
    columns: Vec<String>,
}

impl RunsTable {
    pub fn new<'a>(swept_keys: &[String], runs: impl Iterator<Item = &'a Figures>) -> Self {
        let (labels, columns) =
            (["run", "case", "repetition", "seed", "status"].map(String::from), columns_of(runs));
        Self { table: Table::new(labels.iter().chain(swept_keys).chain(&columns)), columns }
    }

    /// `point` has a value for each swept key. A run that failed has no figures.
    pub fn push(&mut self, run: &str, labels: &Labels, point: &[Cell], figures: Option<&Figures>) {
        let mut row = row![
            run,
            &labels.case,
            labels.repetition,
            labels.seed,
            if figures.is_some() { "ok" } else { "failed" }
        ];
        row.extend_from_slice(point);
        row.extend(
            self.columns
                .iter()
                .map(|column| figures.map_or(Cell::Empty, |figures| figures.cell(column).clone())),
        );
        self.table.push(row);
    }
}
