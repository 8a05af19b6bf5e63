//! The table that `pqsim run` prints: the summary's headline figures, rounded for reading.

use pqsim_core::table::{Cell, Table};
use pqsim_report::rounded;

use super::campaign::Campaign;
use super::metric::DELIVERY_ENERGY;

/// Each heading with the summary's column, and the factor to the heading's unit.
const FIGURES: &[(&str, &str, f64)] = &[
    ("\njoined", "nodes_joined", 1.0),
    ("handshakes\ndone", "handshakes_completed", 1.0),
    ("handshake\np50 s", "handshake_p50_ms", 1e-3),
    ("\np95 s", "handshake_p95_ms", 1e-3),
    ("delivered\n%", "delivery_ratio", 100.0),
    ("latency\np50 ms", "latency_p50_ms", 1.0),
    ("\np95 ms", "latency_p95_ms", 1.0),
    ("on air\nkB", "bytes_on_air", 1e-3),
    ("handshake\nkB", "tls_handshake_bytes", 1e-3),
    ("mesh\np50 ms", "mesh_latency_p50_ms", 1.0),
    ("backhaul\np50 ms", "backhaul_latency_p50_ms", 1.0),
    ("join\np50 s", "join_p50_ms", 1e-3),
    ("repair\np50 s", "repair_p50_ms", 1e-3),
    ("routing\nkB", "control_bytes", 1e-3),
    ("all rekeyed\ns", "rekey_fleet_ms", 1e-3),
    ("lost in\nrekeying", "rekey_messages_lost", 1.0),
    ("without\na suite", "nodes_without_suite", 1.0),
    ("busy\n%", "channel_busy_ratio", 100.0),
    ("collided\n%", "collision_ratio", 100.0),
    ("trust\np95 ms", "trust_p95_ms", 1.0),
    ("mJ per\nhandshake", "energy_per_handshake_j", 1e3),
    ("mJ per\ndelivery", "energy_per_delivery_j", 1e3),
];

pub const ENERGY_NOTE: &str = "Energy is above idle listening, and rests on datasheet currents.";
pub const SYMMETRIC_NOTE: &str = "Symmetric cryptography is free unless a profile gives its cost.";
pub const MODELLED_NOTE: &str =
    "The cryptography was modelled: sizes and costs are kept, and the computation is skipped.";

pub fn table(campaign: &Campaign) -> Table {
    let has_budget = campaign.central().any(|variant| !variant.budget.is_empty());
    let labels = campaign.label_columns().into_iter().map(|label| format!("\n{label}"));
    let figures: Vec<_> = FIGURES.iter().filter(|(_, column, _)| campaign.leads_with(column)).collect();
    let headings = figures
        .iter()
        .map(|(heading, ..)| *heading)
        .chain(["\ntiming"])
        .chain(has_budget.then_some("\nbudget"));
    let mut table = Table::new(labels.chain(headings.map(String::from)));
    for variant in campaign.central() {
        let mut row = campaign.labels(variant);
        row.extend(figures.iter().map(|(_, column, factor)| {
            Cell::from(variant.mean(column).and_then(|mean| rounded(mean.value * factor).parse::<f64>().ok()))
        }));
        row.push(variant.text("timing_basis").into());
        row.extend(has_budget.then(|| variant.verdict().map(|verdict| verdict.name()).into()));
        table.push(row);
    }
    table
}

/// What the table cannot be read without.
pub fn notes(campaign: &Campaign) -> String {
    let energy = if campaign.leads_with(DELIVERY_ENERGY.column) { ENERGY_NOTE } else { "" };
    let mut notes =
        vec![format!("Means over repetitions. {energy}").trim_end().to_owned(), SYMMETRIC_NOTE.to_owned()];
    if campaign.any_run_has("timing_basis", "estimated") {
        notes.push(
            "estimated: some costs have no measurement on the device; `pqsim devices NAME` shows which."
                .into(),
        );
    }
    notes.extend(campaign.any_run_has("crypto", "modelled").then(|| MODELLED_NOTE.to_owned()));
    notes.extend(campaign.index.caveats.iter().cloned());
    notes.extend(campaign.sensitivity_finding());
    format!("\n{}\n", notes.join("\n"))
}
