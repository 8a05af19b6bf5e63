//! `network.kind: mesh`.

use anyhow::{Context, Result, ensure};
use pqsim_protocols::edhoc::negotiation;
use pqsim_protocols::frag::lowpan::{Hop, Lowpan};
use pqsim_protocols::{coap, rpl};
use pqsim_sim::link::{Framing, Link, Path};
use pqsim_sim::session::EDHOC;
use pqsim_sim::settings::{Routing, Rpl, Settings};
use pqsim_sim::timeouts;

use crate::inputs::Inputs;
use crate::range::{longest, span, within};
use crate::{Resolved, fixed, lifecycle, mesh_radio, placement, power_cut, wired};

pub fn resolve(resolved: &mut Resolved, inputs: &mut Inputs) -> Result<()> {
    placement::resolve(resolved, inputs)?;
    let Resolved { spec, warnings, .. } = resolved;
    let (power, source) =
        mesh_radio::resolve(&mut spec.settings.network.radio, &spec.node_device, warnings)?.unzip();
    let Settings { network, traffic, security, .. } = &spec.settings;
    check_trickle(&network.rpl)?;
    if let Some(forgery) = security.forged_dio {
        within("security.forged_dio.node", forgery.node, 1, spec.nodes() - 1)?;
        span("security.forged_dio.time", forgery.time, 0.0)?;
        span("security.forged_dio.interval", forgery.interval, 1.0)?;
    }
    let (lowpan, signs_routing) =
        (Lowpan { addressing: network.addressing, ..Lowpan::ROUTED }, security.routing == Routing::Signed);
    spec.link = Link { per_frame: traffic.pacing.duration(), power, ..Link::new(Framing::Lowpan(lowpan)) };
    resolved.radio_source = source;
    fixed::resolve(resolved, inputs)?;
    lifecycle::resolve(resolved)?;
    wired::resolve_backhaul(resolved, inputs)?;
    if signs_routing {
        resolved.add_uses_of_both(resolved.spec.settings.algorithms().signer.parts());
    }

    let spec = &mut resolved.spec;
    let Settings { network, traffic, security, .. } = &spec.settings;
    let size = security.block_size.map(|size| size.to_string()).unwrap_or_default();
    let block = security.block().with_context(|| {
        format!("security.block_size: {size} is no CoAP block size (a power of two from 16B to 1024B)")
    })?;
    let plain = spec
        .replay
        .as_ref()
        .and_then(|replay| replay.largest_payload())
        .unwrap_or(traffic.payload.0 as usize);
    let exchanges = traffic.commands.iter().chain(&traffic.requests);
    let plain = exchanges
        .flat_map(|keys| [keys.payload.0, keys.response.0])
        .fold(plain, |most, size| most.max(size as usize));
    let largest = if spec.protocol.protects() || signs_routing || spec.settings.firmware.is_some() {
        block.bytes()
    } else {
        plain.min(block.bytes())
    };
    let (frames, queue) =
        (lowpan.frames(largest + coap::MAX_OVERHEAD, Hop::MIDDLE).len(), network.limits.mac_queue);
    ensure!(
        frames <= queue as usize,
        "security.block_size: a block of {size} takes up to {frames} frames, which ns-3 queues at once, but \
         network.limits.mac_queue holds {queue}"
    );
    let (suites, path) = (spec.suites(), Path::over(spec.link, Some(block)));
    ensure!(
        spec.protocol.name != EDHOC.name || negotiation::suite_ids(&suites).is_some(),
        "security.suites: EDHOC has {} numbers for private suites, and more are in use",
        negotiation::PRIVATE_SUITES.len()
    );
    let timeout = |suite| {
        timeouts::over_coap(
            &path,
            (security, suite),
            (&spec.node_device, &spec.root_device),
            spec.nodes() - 1,
        )
    };
    spec.settings.security.handshake_timeout =
        security.handshake_timeout.or_else(|| Some(longest(suites.iter().map(timeout))));
    power_cut::resolve(resolved)
}

fn check_trickle(keys: &Rpl) -> Result<()> {
    let exponent = keys.config().dio_interval_min;
    ensure!(
        keys.dio_interval_min.0 == 1e6 * 2_f64.powi(exponent.into()),
        "network.rpl.dio_interval_min: a DIO can only state a power of two milliseconds; the nearest is {}ms",
        1_u64 << exponent
    );
    within("network.rpl.dio_doublings", keys.dio_doublings, 0, rpl::Config::MAX_INTERVAL_EXPONENT - exponent)
        .map(drop)
}
