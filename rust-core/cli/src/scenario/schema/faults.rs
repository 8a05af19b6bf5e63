//! `faults`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::scenario::quantity::{Share, Span};

section!(Faults {
    /// The share of protected messages in which a bit is flipped, past the link's checks.
    tamper: Share = Share::new(0.0),
    /// The same for handshake messages.
    tamper_handshakes: Share = Share::new(0.0),
    /// The share of frames lost, beyond what the channel loses.
    loss: Share = Share::new(0.0),
    /// Nodes that die, and when.
    kill: Vec<Kill> = Vec::new(),
});

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Kill {
    pub node: u32,
    #[serde(alias = "at")]
    pub time: Span,
}
