//! The keys of a scenario and their defaults. An `Option` is filled in, where it applies, by `resolve`.

use std::fmt;

use pqsim_core::coap::BlockSize;
use pqsim_core::endpoint::{Pacing, Protocol};
use pqsim_core::frag::lowpan::Addressing;
use pqsim_core::radio::Chip;
use pqsim_core::rpl::{self, Objective};
use pqsim_core::security::credentials::Credentials;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::quantity::{Attenuation, Frequency, Length, Power, Share, Size, Span};

pub const VERSION: u32 = 1;

/// A struct whose keys each have a default.
macro_rules! section {
    ($name:ident { $($(#[$attribute:meta])* $key:ident: $kind:ty = $default:expr),* $(,)? }) => {
        #[derive(Debug, Clone, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name { $($(#[$attribute])* pub $key: $kind),* }
        impl Default for $name {
            fn default() -> Self {
                Self { $($key: $default),* }
            }
        }
    };
}

section!(Scenario {
    version: u32 = VERSION,
    name: Option<String> = None,
    simulator: Simulator = Simulator::Ns3,
    duration: Span = Span::seconds(600.0),
    seed: u64 = 1,
    repetitions: u32 = 1,
    network: Network = Network::default(),
    devices: Devices = Devices::default(),
    security: Security = Security::default(),
    traffic: Traffic = Traffic::default(),
    faults: Faults = Faults::default(),
    engine: Engine = Engine::default(),
    // These two are taken out before decoding. They are here to be suggested for a misspelling.
    #[serde(skip_serializing)]
    cases: Option<IgnoredAny> = None,
    #[serde(skip_serializing)]
    sweep: Option<IgnoredAny> = None,
});

section!(Network {
    kind: Option<NetworkKind> = None,
    nodes: Option<u32> = None,
    layout: Layout = Layout::default(),
    addressing: Addressing = Addressing::Context,
    radio: Radio = Radio::default(),
    rpl: Rpl = Rpl::default(),
    limits: Limits = Limits::default(),
});

section!(Layout {
    kind: LayoutKind = LayoutKind::Grid,
    #[serde(skip_serializing_if = "Option::is_none")]
    spacing: Option<Length> = None,
    #[serde(skip_serializing_if = "Option::is_none")]
    width: Option<Length> = None,
    #[serde(skip_serializing_if = "Option::is_none")]
    height: Option<Length> = None,
    #[serde(skip_serializing_if = "Option::is_none", alias = "path")]
    file: Option<String> = None,
});

section!(Radio {
    power: Power = Power::new(0.0),
    sensitivity: Power = Power::new(-106.58),
    path_loss_exponent: f64 = 3.0,
    reference_loss: Attenuation = Attenuation::new(46.6777),
    chip: Option<Chip> = None,
});

section!(Rpl {
    objective: Objective = rpl::Config::default().objective,
    dio_interval_min: Span = Span::new(1e6 * f64::from(1 << rpl::Config::default().dio_interval_min)),
    dio_doublings: u8 = rpl::Config::default().dio_doublings,
    dio_redundancy: u8 = rpl::Config::default().dio_redundancy,
});

section!(Limits {
    mac_queue: u32 = 32,
    reassembly_buffers: u16 = 4,
    frame_retries: u8 = 3,
    csma_backoffs: u8 = 4,
    max_backoff_exponent: u8 = 5,
    message_queue: u32 = 8,
    cpu_queue: u32 = 64,
});

section!(Devices {
    node: Device = Device::Named("esp32-p4".to_owned()),
    root: Device = Device::Named("raspberry-pi-4".to_owned()),
});

section!(Security {
    protocol: Protocol = Protocol::Edhoc,
    kem: String = "ML-KEM-512".to_owned(),
    signature: String = "ML-DSA-44".to_owned(),
    credentials: Credentials = Credentials::ByValue,
    certificate_every: u32 = 1,
    block_size: Size = Size::new(BlockSize::DEFAULT.bytes() as f64),
    handshake_timeout: Option<Span> = None,
});

section!(Traffic {
    payload: Size = Size::new(64.0),
    interval: Span = Span::seconds(60.0),
    start_window: Span = Span::seconds(60.0),
    pacing: Span = Pacing::DEFAULT_PER_FRAME.into(),
});

section!(Faults {
    tamper: Share = Share::new(0.0),
    tamper_handshakes: Share = Share::new(0.0),
    loss: Share = Share::new(0.0),
    kill: Vec<Kill> = Vec::new(),
});

section!(Engine { crypto: Crypto = Crypto::Real });

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Kill {
    pub node: u32,
    #[serde(alias = "at")]
    pub time: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Simulator {
    #[serde(alias = "ns-3")]
    Ns3,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NetworkKind {
    Mesh,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LayoutKind {
    Grid,
    Line,
    Random,
    File,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Crypto {
    Real,
    /// The same as `real` in a mesh, where no two nodes check the same bytes.
    RealUncached,
    Modelled,
}

#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
pub enum Device {
    /// A built-in profile, or a measurement file.
    Named(String),
    Measured(Measurements),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Measurements {
    pub file: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extends: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clock: Option<Frequency>,
}

/// By hand, since serde's untagged enums lose the cause of an error.
impl<'de> Deserialize<'de> for Device {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct NameOrMapping;
        impl<'de> Visitor<'de> for NameOrMapping {
            type Value = Device;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a built-in device, a file, or {file: FILE, extends: DEVICE, clock: 240MHz}")
            }

            fn visit_str<E: de::Error>(self, name: &str) -> Result<Device, E> {
                Ok(Device::Named(name.to_owned()))
            }

            fn visit_map<M: MapAccess<'de>>(self, keys: M) -> Result<Device, M::Error> {
                Measurements::deserialize(MapAccessDeserializer::new(keys)).map(Device::Measured)
            }
        }
        deserializer.deserialize_any(NameOrMapping)
    }
}
