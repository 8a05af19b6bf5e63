//! A CSV file of positions in metres: columns `x` and `y`, and optionally `z` and `node`.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use pqsim_core::mesh::layout::Position;
use pqsim_core::sheet::Sheet;

use super::placement::{MAX_METRES, MAX_NODES};

/// Without a `node` column the first row is the root.
pub fn read(text: &str) -> Result<Vec<Position>> {
    // A run's own nodes.csv has the second spelling.
    let names = ["x", "y", "z"].map(|axis| ["", "_m", " (m)", " [m]"].map(|unit| format!("{axis}{unit}")));
    let required: Vec<Vec<&str>> =
        names[..2].iter().map(|names| names.iter().map(String::as_str).collect()).collect();
    let sheet = Sheet::read_any(text, &required)?;
    let [x, y, z] =
        names.each_ref().map(|names| names.iter().find(|name| sheet.has_column(name)).unwrap_or(&names[0]));
    let id = ["node", "id", "node_id"].into_iter().find(|id| sheet.rows().any(|row| row.text(id).is_some()));
    let mut nodes = BTreeMap::new();
    for (index, row) in sheet.rows().enumerate() {
        ensure!(index < MAX_NODES as usize, "more than the limit of {MAX_NODES} nodes");
        let line = row.line();
        let height = if row.text(z).is_some() { row.number(z)? } else { 0.0 };
        let position = [row.number(x)?, row.number(y)?, height];
        ensure!(
            position.iter().all(|metres| metres.abs() <= MAX_METRES),
            "line {line}: the position is out of range"
        );
        let node = id.map_or(Ok(index as f64), |id| row.number(id))?;
        ensure!(node >= 0.0 && node.fract() == 0.0, "line {line}: `{node}` is no node number");
        if nodes.insert(node as u64, position).is_some() {
            bail!("line {line}: node {node} has a position already");
        }
    }
    if let Some(missing) = (0..nodes.len() as u64).find(|node| !nodes.contains_key(node)) {
        bail!("node {missing} has no position; nodes are numbered from 0, the root, without gaps");
    }
    Ok(nodes.into_values().collect())
}
