//! A mesh's commands, requests and firmware update.

use std::rc::Rc;

use anyhow::{Result, ensure};
use pqsim_sim::settings::Settings;

use crate::Resolved;

/// Each keeps a record in memory until the run ends.
const MAX_EXCHANGES: f64 = 5e6;

/// The nodes must have been counted.
pub fn resolve(resolved: &mut Resolved) -> Result<()> {
    let Settings { duration, traffic, firmware, .. } = &resolved.spec.settings;
    let sensors = f64::from(resolved.spec.nodes() - 1);
    for (name, keys) in [("commands", &traffic.commands), ("requests", &traffic.requests)] {
        let count = keys.as_ref().map_or(0.0, |keys| sensors * duration.0 / keys.interval.0);
        ensure!(
            count <= MAX_EXCHANGES,
            "traffic.{name}.interval: a run would make {count:.0} {name}; the limit is {MAX_EXCHANGES}"
        );
    }
    let Some(firmware) = firmware.clone() else { return Ok(()) };
    ensure!(firmware.time < *duration, "firmware.time: at {} the run of {duration} is over", firmware.time);
    resolved.add_uses(&Rc::clone(&resolved.spec.node_device), firmware.signature.0.parts());
    Ok(())
}
