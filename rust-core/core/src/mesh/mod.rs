//! A sensor mesh above the network layer: each sensor agrees keys with the root and sends it readings.
//!
//! The adapter owns the radios, 6LoWPAN and routing. It carries the datagrams, runs the timers and reports.

pub mod layout;
mod readings;

use std::rc::Rc;
use std::time::Duration;

pub use readings::{Readings, Traffic};

use crate::coap::BlockSize;
use crate::cpu::Cpu;
use crate::crypto::{Kem, Signer};
use crate::device::Profile;
use crate::endpoint::{Endpoint, Pacing, Path, Protocol, Settings};
use crate::event::{Event, Loss, NodeId};
use crate::frag::lowpan::{self, Lowpan};
use crate::metrics::{DatagramId, NodeRecord, RadioRecord, RadioState, Recorder, Results, Scope};
use crate::radio::RadioPower;

use crate::rpl;
use crate::security::credentials::{Credentials, Provisioner};
use crate::time::{Time, earliest};

pub const ROOT: NodeId = 0;

/// One run, fully resolved.
#[derive(Debug, Clone)]
pub struct Config {
    pub seed: u64,
    pub duration: Duration,
    pub network: Network,
    pub node_device: Rc<Profile>,
    pub root_device: Rc<Profile>,
    pub kem: Kem,
    pub signer: Signer,
    pub credentials: Credentials,
    pub handshake_timeout: Duration,
    pub modelled: bool,
    pub endpoint: Settings,
    pub block_size: BlockSize,
    pub traffic: Traffic,
}

/// What the adapter builds.
#[derive(Debug, Clone)]
pub struct Network {
    pub positions: Vec<layout::Position>,
    pub link: Lowpan,
    pub rpl: rpl::Config,
    pub output_dbm: f64,
    pub sensitivity_dbm: f64,
    pub path_loss_exponent: f64,
    pub reference_loss_db: f64,
    pub radio_power: Option<RadioPower>,
    pub mac_queue_frames: u32,
    pub reassembly_buffers: u16,
    pub frame_retries: u8,
    pub csma_backoffs: u8,
    pub max_backoff_exponent: u8,
    pub frame_loss: f64,
    pub fast_channel: bool,
    pub kills: Vec<(NodeId, Time)>,
}

/// A UDP payload for the adapter to send.
#[derive(Debug)]
pub struct Outgoing {
    pub id: DatagramId,
    pub to: NodeId,
    pub bytes: Vec<u8>,
}

struct Node {
    endpoint: Endpoint,
    routed: bool,
    /// The root makes none.
    readings: Option<Readings>,
}

pub struct Mesh {
    config: Config,
    nodes: Vec<Node>,
    recorder: Recorder,
}

impl Mesh {
    /// Provisions every node's identity, which is real key generation and signing.
    pub fn new(config: Config) -> Self {
        let Config { seed, ref network, .. } = config;
        let protocol = config.endpoint.protocol;
        // Unsecured nodes never use their identities, so those need not be real.
        let (kem, signer) = if config.modelled || protocol == Protocol::None {
            (config.kem.clone().modelled(), config.signer.clone().modelled())
        } else {
            (config.kem.clone(), config.signer.clone())
        };
        let mut provisioner = Provisioner::new(seed);
        let mut recorder = Recorder::new(Scope {
            computes: protocol != Protocol::None,
            shakes_hands: protocol == Protocol::Edhoc,
            modelled: config.modelled,
            unexplained: Loss::FalseAck,
        });
        let (mut nodes, mut contacts) = (Vec::new(), Vec::new());
        for (id, &position) in (0..).zip(&network.positions) {
            let is_root = id == ROOT;
            let device = if is_root { &config.root_device } else { &config.node_device };
            let radio = Some(RadioRecord::new(network.radio_power));
            let record = NodeRecord {
                is_root,
                device: device.name().into(),
                position: Some(position),
                radio,
                air: Some(Default::default()),
                ..NodeRecord::default()
            };
            recorder.add_node(id, record);

            let readings = (!is_root).then(|| Readings::new(&config.traffic, seed, id));
            if let (Protocol::Edhoc, Some(readings)) = (protocol, &readings) {
                recorder.want_handshake(readings.start(), id, ROOT);
            }
            let identity = provisioner.issue(id, &kem, &signer, config.credentials);
            contacts.push(Rc::clone(&identity.contact));
            let endpoint = Endpoint::new(
                seed,
                id,
                config.endpoint.clone(),
                identity,
                Cpu::new(seed, id, Rc::clone(device)),
            );
            nodes.push(Node { endpoint, routed: is_root, readings });
        }
        let mut mesh = Self { config, nodes, recorder };
        for (sensor, contact) in (0..).zip(&contacts).skip(1) {
            let (down, up) = (mesh.path(ROOT), mesh.path(sensor));
            mesh.node(ROOT).endpoint.add_peer(sensor, Rc::clone(contact), down);
            mesh.node(sensor).endpoint.add_peer(ROOT, Rc::clone(&contacts[ROOT as usize]), up);
        }
        mesh
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// For what the adapter sees of frames, radios and losses.
    pub fn recorder(&mut self) -> &mut Recorder {
        &mut self.recorder
    }

    pub fn frame_sent(&mut self, node: NodeId, psdu_bytes: usize, datagram: Option<DatagramId>) {
        let bytes = lowpan::PHY_HEADER + psdu_bytes;
        self.recorder.frame_sent(node, bytes, lowpan::airtime(bytes), datagram);
    }

    pub fn handle_route(
        &mut self,
        now: Time,
        id: NodeId,
        parent: Option<NodeId>,
        routed: bool,
    ) -> Vec<Outgoing> {
        let record = self.recorder.node_mut(id);
        record.parent_changes +=
            u32::from(record.joined.is_some() && parent.is_some() && parent != record.parent);
        record.parent = parent;
        if routed {
            record.joined.get_or_insert(now);
        }
        self.node(id).routed = routed;
        self.update_path(now, id);
        self.drain(now, id)
    }

    pub fn handle_datagram(
        &mut self,
        now: Time,
        id: NodeId,
        datagram: DatagramId,
        bytes: &[u8],
    ) -> Vec<Outgoing> {
        let (from, purpose) = self.recorder.datagram_arrived(now, datagram);
        self.node(id).endpoint.handle_datagram(now, from, bytes, purpose);
        self.drain(now, id)
    }

    pub fn handle_timeout(&mut self, now: Time, id: NodeId) -> Vec<Outgoing> {
        if let Some(reading) = self.node(id).readings.as_mut().and_then(|readings| readings.take(now)) {
            let message = self.recorder.message_generated(now, id, &[ROOT], &reading);
            self.update_path(now, id);
            self.node(id).endpoint.send(now, ROOT, message, reading);
        }
        self.node(id).endpoint.handle_timeout(now);
        self.drain(now, id)
    }

    pub fn poll_timeout(&self, id: NodeId) -> Option<Time> {
        let node = &self.nodes[id as usize];
        earliest([node.readings.as_ref().and_then(Readings::next_due), node.endpoint.poll_timeout()])
    }

    /// The adapter must report nothing more of this node.
    pub fn kill(&mut self, now: Time, id: NodeId) {
        let record = self.recorder.node_mut(id);
        record.killed = Some(now);
        record.radio.iter_mut().for_each(|radio| radio.enter(now, RadioState::Off));
    }

    pub fn finish(mut self, trace: bool) -> Results {
        for (id, node) in (0..).zip(&self.nodes) {
            let killed = self.recorder.node(id).killed.is_some();
            for (message, cause) in node.endpoint.held_messages() {
                self.recorder.message_lost(message, id, if killed { Loss::NodeKilled } else { cause });
            }
        }
        self.recorder.finish(Time(self.config.duration), trace)
    }

    fn node(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id as usize]
    }

    fn path(&self, id: NodeId) -> Path {
        let Config { block_size, handshake_timeout, ref network, ref traffic, .. } = self.config;
        let hops = self.recorder.hops(id).unwrap_or(u32::MAX);
        Path {
            routed: self.nodes[id as usize].routed,
            pacing: Some(Pacing { link: network.link, per_frame: traffic.pacing, hops }),
            handshake_timeout,
            ..Path::direct(block_size)
        }
    }

    fn update_path(&mut self, now: Time, id: NodeId) {
        let path = self.path(id);
        self.node(id).endpoint.set_path(now, ROOT, path);
    }

    fn drain(&mut self, now: Time, id: NodeId) -> Vec<Outgoing> {
        let mut outgoing = Vec::new();
        for event in self.node(id).endpoint.poll_events() {
            if let (Some(id), Event::Transmit { peer, datagram, .. }) =
                (self.recorder.record(now, id, &event), event)
            {
                outgoing.push(Outgoing { id, to: peer, bytes: datagram });
            }
        }
        outgoing
    }
}
