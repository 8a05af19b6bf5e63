//! `network.kind: v2x`, on the real ns-3, Veins and SUMO.

mod bad_input;
mod highway;
mod roads;

use std::io::Write;
use std::sync::LazyLock;

use crate::support::{Sandbox, parse_csv};

/// The harness would capture `eprintln!`.
fn skip(reason: &str) {
    writeln!(std::io::stderr(), "SKIP: {reason}").unwrap();
}

fn is_installed(component: &str) -> bool {
    let rows = parse_csv(&Sandbox::new().pqsim(&["doctor", "--format", "csv"]).stdout);
    rows.iter().find(|row| row.text("component") == component).unwrap().text("status") == "found"
}

static HAS_VEINS: LazyLock<bool> = LazyLock::new(|| is_installed("OMNeT++") && is_installed("Veins"));

/// A setting for each simulator that is installed.
pub fn simulators() -> &'static [&'static str] {
    if !*HAS_VEINS {
        skip("OMNeT++ and Veins are not installed, so this runs on ns-3 alone");
    }
    &["simulator=ns3", "simulator=veins"][..1 + usize::from(*HAS_VEINS)]
}
