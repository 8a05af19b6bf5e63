//! What a mesh is told.

use std::rc::Rc;
use std::time::Duration;

use super::{BackhaulConfig, Forgery, Replayed, Traffic, layout};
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
}

/// What a run may have beside its [`Config`].
#[derive(Debug, Clone, Default)]
pub struct Extras {
    pub replay: Option<Replayed>,
    /// What EDHOC negotiates, in place of the config's `kem` and `signer`.
    pub suites: Option<Plan>,
    /// Routing is signed with the config's `signer`.
    pub signed_routing: bool,
    /// See [`rpl::Router::delay_daos`].
    pub dao_delay: Duration,
    pub forgery: Option<Forgery>,
    pub backhaul: Option<BackhaulConfig>,
    /// The adapter delivers every frame to every radio, which changes no result.
    pub stock_channel: bool,
}

impl Extras {
    /// How much longer than a plain one a DAO takes over one hop.
    pub fn routing_delay(&self, config: &Config) -> Duration {
        let devices = [&*config.node_device, &config.root_device];
        self.signing(config)
            .map_or(Duration::ZERO, |signing| signing.hop_delay(&config.signer, config.credentials, devices))
    }

    pub(super) fn signing(&self, config: &Config) -> Option<Signing> {
        self.signed_routing.then(|| Signing {
            certificate_every: config.endpoint.certificate_every,
            segment_bytes: config.block_size.bytes(),
            pacing: Pacing { link: config.network.link, per_frame: config.traffic.pacing, hops: 1 },
            backlog_limit: config.endpoint.backlog_limit,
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
    pub kills: Vec<(NodeId, Time)>,
}
