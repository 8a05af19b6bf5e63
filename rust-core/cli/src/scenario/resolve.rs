//! Checks one case's settings, fills in what depends on other keys, and turns them into the core's configuration.

use anyhow::{Context, Result, ensure};
use pqsim_core::coap::{self, BlockSize};
use pqsim_core::crypto::{Kem, Scheme, Signer};
use pqsim_core::device::Profile;
use pqsim_core::endpoint::{self, Protocol, Tamper};
use pqsim_core::frag::lowpan::{Hop, Lowpan};
use pqsim_core::mesh;
use pqsim_core::radio::Chip;
use pqsim_core::rpl;
use pqsim_core::time::Time;

use super::inputs::Inputs;
use super::placement::Placement;
use super::quantity::{Attenuation, Power, Size, Span};
use super::range::{MAX_TIME, share, span, within};
use super::schema::{Crypto, Device, Kill, Network, Scenario, VERSION};

/// Each reading keeps a record in memory until the run ends.
const MAX_READINGS: f64 = 50e6;

/// Settings that are known to be valid.
#[derive(Debug)]
pub struct Resolved {
    /// With every default written out.
    pub scenario: Scenario,
    pub warnings: Vec<String>,
    placement: Placement,
    /// Lacks what depends on the seed.
    config: mesh::Config,
}

impl Resolved {
    pub fn new(mut scenario: Scenario, inputs: &mut Inputs) -> Result<Self> {
        ensure!(
            scenario.version == VERSION,
            "version: this pqsim reads version {VERSION}, not {}",
            scenario.version
        );
        ensure!(scenario.network.kind.is_some(), "network.kind is missing; it has no default (valid: mesh)");
        let placement = Placement::resolve(&mut scenario.network, inputs)?;
        let nodes = placement.nodes;
        let node_device = inputs.profile(&mut scenario.devices.node).context("devices.node")?;
        let root_device = inputs.profile(&mut scenario.devices.root).context("devices.root")?;
        let network = network(&mut scenario, nodes)?;

        let Scenario {
            ref mut security, ref traffic, ref faults, network: Network { ref limits, .. }, ..
        } = scenario;
        let kem = Kem::from_name(&security.kem).context("security.kem")?;
        let signer = Signer::from_name(&security.signature).context("security.signature")?;
        (security.kem, security.signature) = (kem.to_string(), signer.to_string());

        let payload = within(
            "traffic.payload",
            traffic.payload,
            Size::new(1.0),
            Size::new(endpoint::MAX_PAYLOAD as f64),
        )?;
        ensure!(payload.0.fract() == 0.0, "traffic.payload: {payload} is not a whole number of bytes");
        let block_size = BlockSize::all()
            .find(|size| size.bytes() as f64 == security.block_size.0)
            .with_context(|| {
                format!(
                    "security.block_size: {} is no CoAP block size (a power of two from 16B to 1024B)",
                    security.block_size
                )
            })?;
        let largest = if security.protocol == Protocol::None { payload.0 as usize } else { usize::MAX };
        let frames =
            network.link.frames(largest.min(block_size.bytes()) + coap::MAX_OVERHEAD, Hop::MIDDLE).len();
        ensure!(
            frames <= limits.mac_queue as usize,
            "security.block_size: a block of {} takes up to {frames} frames, which ns-3 queues at once, but \
             network.limits.mac_queue holds {}",
            security.block_size,
            limits.mac_queue
        );
        let timeout = *security.handshake_timeout.get_or_insert_with(|| {
            let timeout = endpoint::default_handshake_timeout(
                (&kem, &signer),
                (&node_device, &root_device),
                nodes - 1,
                block_size,
            );
            timeout.min(MAX_TIME.duration()).into()
        });

        let config = mesh::Config {
            seed: 0,
            duration: span("duration", scenario.duration, 1e-3)?,
            network,
            node_device,
            root_device,
            kem,
            signer,
            credentials: security.credentials,
            handshake_timeout: span("security.handshake_timeout", timeout, 1e-3)?,
            modelled: scenario.engine.crypto == Crypto::Modelled,
            endpoint: endpoint::Settings {
                protocol: security.protocol,
                certificate_every: within(
                    "security.certificate_every",
                    security.certificate_every,
                    1,
                    u32::MAX,
                )?
                .into(),
                handshake_attempts: None,
                rekey: None,
                queue_limit: within("network.limits.message_queue", limits.message_queue, 1, 100_000)?
                    as usize,
                backlog_limit: within("network.limits.cpu_queue", limits.cpu_queue, 1, 100_000)? as usize,
                tamper: Tamper {
                    seed: 0,
                    messages: share("faults.tamper", faults.tamper)?,
                    handshakes: share("faults.tamper_handshakes", faults.tamper_handshakes)?,
                },
            },
            block_size,
            traffic: mesh::Traffic {
                payload_bytes: payload.0 as usize,
                interval: span("traffic.interval", traffic.interval, 1e-3)?,
                start_window: span("traffic.start_window", traffic.start_window, 0.0)?,
                pacing: within("traffic.pacing", traffic.pacing, Span::new(0.0), Span::seconds(60.0))?
                    .duration(),
            },
        };
        let readings = f64::from(nodes - 1) * scenario.duration.0 / scenario.traffic.interval.0;
        ensure!(
            readings <= MAX_READINGS,
            "traffic.interval: a run would make {readings:.0} readings; the limit is {MAX_READINGS}"
        );
        Ok(Self { warnings: warnings(&scenario, &config), scenario, placement, config })
    }

    pub fn config(&self, seed: u64) -> mesh::Config {
        let mut config = self.config.clone();
        (config.seed, config.endpoint.tamper.seed) = (seed, seed);
        config.network.positions = self.placement.positions(seed);
        config
    }

    /// What a reader of the comparison should know about these devices' costs.
    pub fn caveats(&self) -> impl Iterator<Item = &str> {
        uses(&self.config).filter_map(|(device, scheme)| device.caveat(scheme))
    }
}

/// Each device with each scheme that it runs.
fn uses(config: &mesh::Config) -> impl Iterator<Item = (&Profile, &'static Scheme)> {
    let (kems, signers) = match config.endpoint.protocol {
        Protocol::None => (&[][..], &[][..]),
        Protocol::Signed => (&[][..], config.signer.parts()),
        Protocol::Edhoc => (config.kem.parts(), config.signer.parts()),
    };
    let devices = [&*config.node_device, &*config.root_device].into_iter();
    devices.flat_map(move |device| kems.iter().chain(signers).map(move |scheme| (device, *scheme)))
}

fn network(scenario: &mut Scenario, nodes: u32) -> Result<mesh::Network> {
    let board = match &scenario.devices.node {
        Device::Named(name) => name,
        Device::Measured(file) => file.extends.as_deref().unwrap_or_default(),
    };
    let Network { radio, rpl, limits, addressing, .. } = &mut scenario.network;
    let interval_ms = span("network.rpl.dio_interval_min", rpl.dio_interval_min, 1e-3)?.as_secs_f64() * 1e3;
    let exponent = interval_ms.log2().round() as u8;
    ensure!(
        rpl.dio_interval_min.0 == 1e6 * 2_f64.powi(exponent.into()),
        "network.rpl.dio_interval_min: a DIO can only state a power of two milliseconds; the nearest is {}ms",
        1_u64 << exponent
    );
    let most_doublings = rpl::Config::MAX_INTERVAL_EXPONENT.checked_sub(exponent);
    let most_doublings = most_doublings.context("network.rpl.dio_interval_min: it is out of range")?;
    let output_dbm = within("network.radio.power", radio.power, Power::new(-32.0), Power::new(31.0))?.0;
    let kill = |kill: &Kill| {
        Ok((
            within("faults.kill.node", kill.node, 0, nodes - 1)?,
            Time(span("faults.kill.time", kill.time, 0.0)?),
        ))
    };
    let (no_loss, most_loss) = (Attenuation::new(0.0), Attenuation::new(200.0));
    Ok(mesh::Network {
        positions: Vec::new(),
        link: Lowpan { addressing: *addressing, ..Lowpan::default() },
        rpl: rpl::Config {
            objective: rpl.objective,
            dio_interval_min: exponent,
            dio_doublings: within("network.rpl.dio_doublings", rpl.dio_doublings, 0, most_doublings)?,
            dio_redundancy: rpl.dio_redundancy,
        },
        output_dbm,
        sensitivity_dbm: within(
            "network.radio.sensitivity",
            radio.sensitivity,
            Power::new(-106.58),
            Power::new(-60.0),
        )?
        .0,
        path_loss_exponent: within("network.radio.path_loss_exponent", radio.path_loss_exponent, 1.0, 10.0)?,
        reference_loss_db: within("network.radio.reference_loss", radio.reference_loss, no_loss, most_loss)?
            .0,
        radio_power: radio.chip.get_or_insert(Chip::usual_for(board)).power(output_dbm),
        mac_queue_frames: within("network.limits.mac_queue", limits.mac_queue, 1, 100_000)?,
        reassembly_buffers: within(
            "network.limits.reassembly_buffers",
            limits.reassembly_buffers,
            1,
            u16::MAX,
        )?,
        frame_retries: within("network.limits.frame_retries", limits.frame_retries, 0, 7)?,
        csma_backoffs: within("network.limits.csma_backoffs", limits.csma_backoffs, 0, 5)?,
        max_backoff_exponent: within(
            "network.limits.max_backoff_exponent",
            limits.max_backoff_exponent,
            3,
            8,
        )?,
        frame_loss: share("faults.loss", scenario.faults.loss)?,
        kills: scenario.faults.kill.iter().map(kill).collect::<Result<_>>()?,
    })
}

/// What could make a result mislead.
fn warnings(scenario: &Scenario, config: &mesh::Config) -> Vec<String> {
    let Scenario { duration, traffic, faults, network, .. } = scenario;
    let mut warnings: Vec<_> =
        uses(config).filter_map(|(device, scheme)| device.memory_warning(scheme)).collect();
    for device in [&config.node_device, &config.root_device] {
        warnings.extend(device.notes().iter().map(|note| format!("{}: {note}", device.name())));
    }
    if duration.0 < traffic.start_window.0 + traffic.interval.0 {
        warnings.push(format!(
            "the duration of {duration} is too short for the traffic: nodes start within {} and then send every {}",
            traffic.start_window, traffic.interval
        ));
    }
    for kill in faults.kill.iter().filter(|kill| kill.time >= *duration) {
        warnings.push(format!(
            "faults.kill: node {} would die at {}, when the run is over",
            kill.node, kill.time
        ));
    }
    if config.network.radio_power.is_none() {
        warnings.push(format!(
            "the radio's datasheet has no current for {}, so its energy stays empty",
            network.radio.power
        ));
    }
    warnings
}
