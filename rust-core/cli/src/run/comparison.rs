//! The table that `pqsim run` prints: the summary's headline figures, rounded for reading.

use std::collections::BTreeSet;

use pqsim_core::table::{Cell, Table};

/// Each heading with the summary's column, and the factor to the heading's unit.
const FIGURES: [(&str, &str, f64); 11] = [
    ("\njoined", "nodes_joined", 1.0),
    ("handshakes\ndone", "handshakes_completed", 1.0),
    ("handshake\np50 s", "handshake_p50_ms", 1e-3),
    ("\np95 s", "handshake_p95_ms", 1e-3),
    ("delivered\n%", "delivery_ratio", 100.0),
    ("latency\np50 ms", "latency_p50_ms", 1.0),
    ("\np95 ms", "latency_p95_ms", 1.0),
    ("on air\nkB", "bytes_on_air", 1e-3),
    ("mJ per\nhandshake", "energy_per_handshake_j", 1e3),
    ("mJ per\ndelivery", "energy_per_delivery_j", 1e3),
    ("\ntiming", "timing_basis", 1.0),
];

/// Three significant digits, or all the digits before the point.
fn rounded(number: f64) -> Cell {
    let decimals = (2.0 - number.abs().log10().floor()).clamp(0.0, 9.0) as usize;
    format!("{number:.decimals$}").parse::<f64>().ok().into()
}

fn cell<'a>(summary: &Table, row: &'a [Cell], column: &str) -> &'a Cell {
    summary.columns().iter().position(|name| name == column).map_or(&Cell::Empty, |index| &row[index])
}

pub fn table(swept_keys: &[String], summary: &Table) -> Table {
    let labels = &summary.columns()[..=swept_keys.len()];
    let headings = labels
        .iter()
        .map(|label| format!("\n{label}"))
        .chain(FIGURES.map(|(heading, ..)| heading.to_owned()));
    let mut table = Table::new(headings);
    for row in summary.rows() {
        let figures = FIGURES.map(|(_, column, factor)| {
            let cell = cell(summary, row, column);
            cell.number().map_or_else(|| cell.clone(), |number| rounded(number * factor))
        });
        table.push(row[..labels.len()].iter().cloned().chain(figures).collect());
    }
    table
}

/// What the table cannot be read without.
pub fn notes(summary: &Table, caveats: BTreeSet<&str>) -> String {
    let any =
        |column, text: &str| summary.rows().iter().any(|row| *cell(summary, row, column) == text.into());
    let mut notes = vec![
        "Means over repetitions. Energy is above idle listening, and rests on datasheet currents.",
        "Symmetric cryptography is free unless a profile gives its cost.",
    ];
    if any("timing_basis", "estimated") {
        notes.push(
            "estimated: some costs have no measurement on the device; `pqsim devices NAME` shows which.",
        );
    }
    if any("crypto", "modelled") {
        notes
            .push("The cryptography was modelled: sizes and costs are kept, and the computation is skipped.");
    }
    notes.extend(caveats);
    format!("\n{}\n", notes.join("\n"))
}
