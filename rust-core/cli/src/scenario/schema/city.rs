//! Wired links, TLS, the backhaul of a mesh, signed routing and crypto-agility.

use pqsim_core::tls::Defect;
use schemars::JsonSchema;
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::{Device, Protocol};
use crate::scenario::quantity::{Rate, Share, Size, Span};

section!(Link {
    /// In each direction.
    bandwidth: Rate = Rate::new(10e6),
    /// One way: a round trip takes twice this.
    delay: Span = Span::seconds(0.025),
    /// The share of packets lost, in each direction.
    loss: Share = Share::new(0.0),
    /// TCP's initial congestion window, in segments.
    initial_window: u32 = 10,
    /// The most data in a TCP segment.
    segment_size: Size = Size::new(1448.0),
});

section!(Tls {
    /// How many authorities stand between the root and a node. By default one, or as `authorities` has it.
    intermediates: Option<u32> = None,
    /// The signature of each authority, from the root down. By default all have the node's.
    #[serde(skip_serializing_if = "Option::is_none")]
    authorities: Option<Words> = None,
    /// If false, peers hold the intermediates beforehand, and neither send nor verify them.
    send_intermediates: bool = true,
    /// Whether clients prove who they are too.
    client_certificates: bool = false,
    /// Whether a later connection resumes with a ticket, and sends no certificates.
    resumption: bool = false,
    /// Whether certificates are compressed with zlib.
    compression: bool = false,
    /// A client closes its connection after so many readings. By default it stays open.
    #[serde(skip_serializing_if = "Option::is_none")]
    messages_per_connection: Option<u32> = None,
    /// What is wrong with the server's certificate.
    #[serde(skip_serializing_if = "Option::is_none")]
    bad_certificate: Option<Defect> = None,
    /// What is wrong with the clients' certificates.
    #[serde(skip_serializing_if = "Option::is_none")]
    bad_client_certificate: Option<Defect> = None,
});

section!(Backhaul {
    /// The hardware of the cloud server.
    device: Device = Device::Named("desktop".to_owned()),
    link: Link = Link::default(),
    /// `tls13`, or `none` for plain TCP.
    protocol: Protocol = Protocol::Tls13,
    /// The KEM between the border router and the cloud.
    kem: String = "X25519+ML-KEM-768".to_owned(),
    /// The signature between the border router and the cloud.
    signature: String = "ML-DSA-65".to_owned(),
    tls: Tls = Tls::default(),
    /// How long one attempt may take. By default it follows from the devices' costs and the sizes.
    handshake_timeout: Option<Span> = None,
    /// How many readings may wait at the border router for a connection.
    message_queue: u32 = 1000,
});

choice!(Routing { Unsigned, Signed });

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ForgedDio {
    /// The sensor whose place and address the forger has.
    pub node: u32,
    /// When the first is sent.
    #[serde(alias = "at")]
    pub time: Span,
    /// The time between them, by default 10s.
    pub interval: Option<Span>,
}

section!(Suite {
    /// By default `security.kem`.
    kem: Option<String> = None,
    /// By default `security.signature`.
    signature: Option<String> = None,
});

section!(Group {
    /// Its nodes, as numbers and ranges: `[1-10, 15]`.
    #[serde(skip_serializing_if = "Option::is_none")]
    nodes: Option<Words> = None,
    /// In place of `nodes`: this share of the sensors or gateways, drawn from the seed.
    #[serde(skip_serializing_if = "Option::is_none")]
    share: Option<Share> = None,
    /// Its suites at the start, the preferred first. By default `default`, and for the root all that are in use.
    #[serde(skip_serializing_if = "Option::is_none")]
    supports: Option<Words> = None,
});

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Change {
    /// When it is made.
    #[serde(alias = "at")]
    pub time: Span,
    /// The suites from then on, the preferred first.
    pub supports: Words,
    /// The groups that it is for. By default all, the root too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub groups: Option<Words>,
    /// It reaches each node but the root at a time drawn within this. By default at once.
    pub spread: Option<Span>,
}

/// A list, which may also be written as one text with commas.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Words(pub Vec<String>);

impl<'de> Deserialize<'de> for Words {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct ListOrText;
        impl<'de> Visitor<'de> for ListOrText {
            type Value = Words;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("a list, like [a, b]")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Words, E> {
                let words = text.split([',', ';']).map(str::trim).filter(|word| !word.is_empty());
                Ok(Words(words.map(str::to_owned).collect()))
            }

            fn visit_seq<S: SeqAccess<'de>>(self, mut items: S) -> Result<Words, S::Error> {
                std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Words)
            }
        }
        deserializer.deserialize_string(ListOrText)
    }
}

impl JsonSchema for Words {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Words".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": ["array", "string", "integer"], "items": {"type": ["string", "integer"]}})
    }
}
