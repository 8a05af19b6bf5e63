//! `backhaul`.

use anyhow::{Context, Result, bail};
use pqsim_core::crypto::{Kem, Signer};
use pqsim_core::mesh::BackhaulConfig;
use pqsim_core::security::agility::Algorithms;

use super::uplinks;
use crate::scenario::inputs::Inputs;
use crate::scenario::resolve::Common;
use crate::scenario::schema::{Crypto, Protocol, Scenario};

pub fn resolve(
    scenario: &mut Scenario,
    common: &mut Common,
    inputs: &mut Inputs,
) -> Result<Option<BackhaulConfig>> {
    let Some(keys) = &mut scenario.backhaul else { return Ok(None) };
    let secured = match keys.protocol {
        Protocol::None => false,
        Protocol::Tls13 => true,
        _ => bail!("backhaul.protocol: a backhaul runs `tls13` or `none`"),
    };
    let device = inputs.profile(&mut keys.device, scenario.devices.estimates).context("backhaul.device")?;
    common.warnings.extend(device.notes().iter().map(|note| format!("{}: {note}", device.name())));
    let algorithms = Algorithms {
        kem: Kem::from_name(&keys.kem).context("backhaul.kem")?,
        signer: Signer::from_name(&keys.signature).context("backhaul.signature")?,
    };
    (keys.kem, keys.signature) = (algorithms.kem.to_string(), algorithms.signer.to_string());
    let (modelled, router) = (scenario.engine.crypto == Crypto::Modelled, common.root_device.clone());
    let uplink = uplinks::Keys {
        link: ("backhaul.link", &keys.link),
        section: "backhaul",
        tls: &mut keys.tls,
        handshake_timeout: &mut keys.handshake_timeout,
        secured,
        modelled,
        queue_limit: ("backhaul.message_queue", keys.message_queue),
    }
    .resolve(std::slice::from_ref(&algorithms), [&router, &device], 1, common)?;
    let algorithms = if modelled { algorithms.modelled() } else { algorithms };
    Ok(Some(BackhaulConfig { device, algorithms, uplink }))
}
