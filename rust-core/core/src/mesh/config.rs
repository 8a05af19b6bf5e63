//! What a mesh is told.

use std::rc::Rc;
use std::time::Duration;

use super::{BackhaulConfig, Forgery, Traffic, layout};
use crate::coap::BlockSize;
use crate::crypto::{Kem, Signer};
use crate::device::Profile;
use crate::endpoint::{Pacing, Settings};
use crate::event::NodeId;
use crate::frag::lowpan::Lowpan;
use crate::radio::RadioPower;
use crate::rpl::{self, Signing};
use crate::security::agility::Plan;
use crate::security::credentials::Credentials;
use crate::time::Time;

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
    /// What EDHOC negotiates, in place of `kem` and `signer`.
    pub suites: Option<Plan>,
    /// Routing is signed with `signer`.
    pub signed_routing: bool,
    pub forgery: Option<Forgery>,
    pub backhaul: Option<BackhaulConfig>,
}

impl Config {
    /// How much longer than a plain one a DAO takes over one hop.
    pub fn routing_delay(&self) -> Duration {
        let devices = [&*self.node_device, &self.root_device];
        self.signing()
            .map_or(Duration::ZERO, |signing| signing.hop_delay(&self.signer, self.credentials, devices))
    }

    pub(super) fn signing(&self) -> Option<Signing> {
        self.signed_routing.then(|| Signing {
            certificate_every: self.endpoint.certificate_every,
            segment_bytes: self.block_size.bytes(),
            pacing: Pacing { link: self.network.link, per_frame: self.traffic.pacing, hops: 1 },
            backlog_limit: self.endpoint.backlog_limit,
        })
    }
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
