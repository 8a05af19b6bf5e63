//! Vehicles on 802.11p.

/// The columns of `runs.csv` that only vehicles fill.
pub const COLUMNS: &[&str] = &[];
