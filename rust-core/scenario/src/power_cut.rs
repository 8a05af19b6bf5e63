//! `faults.power_cut`.

use anyhow::{Result, ensure};
use pqsim_base::ids::ROOT;
use pqsim_sim::session::DTLS13;
use pqsim_sim::settings::Settings;

use crate::Resolved;
use crate::range::within;

/// The nodes must have been counted, and the size of a block checked.
pub fn resolve(Resolved { spec, warnings, .. }: &mut Resolved) -> Result<()> {
    let Settings { faults, duration, security, traffic, backhaul, .. } = &spec.settings;
    let Some(cut) = &faults.power_cut else { return Ok(()) };
    for node in cut.nodes.numbers() {
        within("faults.power_cut.nodes", node, 0, spec.nodes() - 1)?;
    }
    let [_, restored] = cut.times();
    if restored.0 >= duration.duration() {
        warnings.push(format!(
            "faults.power_cut: the power fails at {} for {}, so it is not back when the run ends at {duration}",
            cut.time, cut.outage
        ));
    }
    ensure!(
        backhaul.is_none() || !cut.cuts(ROOT),
        "faults.power_cut.nodes: the root cannot reboot with a backhaul, whose TCP connection is not restarted; cut \
         only `sensors`, or leave backhaul out"
    );
    ensure!(
        !security.forged_dio.is_some_and(|forgery| cut.cuts(forgery.node)),
        "faults.power_cut.nodes: the forger of security.forged_dio uses its victim's radio, so leave that node out"
    );
    let is_one_block = security.block().is_some_and(|block| traffic.payload.0 as usize <= block.bytes());
    let hears_nothing = !traffic.confirmable && is_one_block && traffic.requests.is_none();
    if spec.protocol.name == DTLS13.name
        && cut.cuts(ROOT)
        && !(1..spec.nodes()).all(|node| cut.cuts(node))
        && hears_nothing
        && security.rekey_interval.is_none()
    {
        warnings.push(
            "faults.power_cut: the root will discard old DTLS records in silence, so a sensor that keeps its power \
             never learns of it; set traffic.confirmable or security.rekey_interval"
                .to_owned(),
        );
    }
    Ok(())
}
