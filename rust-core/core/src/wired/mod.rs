//! Gateways and a server on wired links.

/// The columns of `runs.csv` that only some networks fill.
pub const COLUMNS: &[&str] = &[];
