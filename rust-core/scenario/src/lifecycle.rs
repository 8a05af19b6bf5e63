//! A mesh's commands, requests and firmware update.

use std::rc::Rc;

use anyhow::{Result, ensure};
use pqsim_crypto::Operation;
use pqsim_sim::settings::Settings;

use crate::Resolved;

/// Each keeps a record in memory until the run ends.
const MAX_EXCHANGES: f64 = 5e6;

/// The nodes must have been counted.
pub fn resolve(resolved: &Resolved) -> Result<()> {
    let Settings { duration, traffic, firmware, .. } = &resolved.spec.settings;
    let sensors = f64::from(resolved.spec.nodes() - 1);
    for (name, keys) in [("commands", &traffic.commands), ("requests", &traffic.requests)] {
        let count = keys.as_ref().map_or(0.0, |keys| sensors * duration.0 / keys.interval.0);
        ensure!(
            count <= MAX_EXCHANGES,
            "traffic.{name}.interval: a run would make {count:.0} {name}; the limit is {MAX_EXCHANGES}"
        );
    }
    if let Some(time) = firmware.as_ref().map(|keys| keys.time) {
        ensure!(time < *duration, "firmware.time: at {time} the run of {duration} is over");
    }
    Ok(())
}

/// Notes that the sensors run the vendor's schemes. They only verify, so only that must fit their RAM. Returns the warnings
/// where it does not.
pub fn add_vendors_schemes(resolved: &mut Resolved) -> Vec<String> {
    let Some(firmware) = resolved.spec.settings.firmware.clone() else { return Vec::new() };
    let (device, schemes) = (Rc::clone(&resolved.spec.node_device), firmware.signature.0.verifier().parts());
    resolved.add_uses(&device, schemes);
    schemes.iter().filter_map(|scheme| device.memory_warning_for(scheme, &[Operation::Verify])).collect()
}
