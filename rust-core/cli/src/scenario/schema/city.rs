//! Wired links, TLS, and the backhaul of a mesh.

use pqsim_core::tls::Defect;
use schemars::JsonSchema;
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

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

section!(Backhaul {});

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
