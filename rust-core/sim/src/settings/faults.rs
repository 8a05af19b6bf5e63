//! `faults`.

use pqsim_base::ids::{NodeId, ROOT};
use pqsim_base::time::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::key::{MESH, V2X, WIRED, parameter};
use super::quantity::{Share, Span};
use super::{Setting, Words};

section!(Faults {
    /// The share of protected messages that get one bit flipped in their signed or encrypted bytes, past the link's checks.
    tamper: Share = "0", for [MESH, V2X, WIRED, parameter("tamper")];
    /// The share of handshake messages that get one bit flipped.
    tamper_handshakes: Share = "0", for [MESH, WIRED];
    /// The share of frames lost at each receiver, beyond what the channel loses. Acknowledgements count too.
    loss: Share = "0";
    /// Nodes that die: `{node: 3, time: 5min}`, or a list of them.
    kill: Vec<Kill>, for [MESH, WIRED];
    /// Nodes that lose their power, and with it their keys, queues and routes, and boot again together.
    power_cut: Option<PowerCut>, for [MESH];
});

section!(PowerCut {
    /// `sensors`, `root`, `all`, or a list that may also have nodes' numbers.
    nodes: NodeSet = "sensors";
    /// When the power fails.
    time or "at": Span = "5min", in "1ms" to "365d";
    /// The time from then until the nodes have booted.
    outage: Span = "30s", in "5s" to "365d";
    /// A sensor makes its first reading, and so starts its handshake, at a time drawn within this of booting.
    start_window: Span = "0s", in "0s" to "365d";
});

impl PowerCut {
    pub fn cuts(&self, node: NodeId) -> bool {
        let group = if node == ROOT { "root" } else { "sensors" };
        self.nodes.0.iter().any(|word| word == "all" || word == group || word.parse() == Ok(node))
    }

    /// When the power fails, and when it is back.
    pub fn times(&self) -> [Time; 2] {
        let cut = Time(self.time.duration());
        [cut, cut + self.outage.duration()]
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Words")]
pub struct NodeSet(Vec<String>);

impl NodeSet {
    pub fn numbers(&self) -> impl Iterator<Item = NodeId> {
        self.0.iter().filter_map(|word| word.parse().ok())
    }
}

impl TryFrom<Words> for NodeSet {
    type Error = String;

    fn try_from(Words(words): Words) -> Result<Self, String> {
        let words: Vec<_> = words.iter().map(|word| word.to_lowercase()).collect();
        let is_known =
            |word: &String| ["sensors", "root", "all"].contains(&&word[..]) || word.parse::<NodeId>().is_ok();
        if words.is_empty() || !words.iter().all(is_known) {
            return Err(format!(
                "[{}] names no nodes; write `sensors`, `root`, `all`, or numbers such as [3, 7]",
                words.join(", ")
            ));
        }
        Ok(Self(words))
    }
}

impl Setting for NodeSet {}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Kill {
    pub node: u32,
    #[serde(alias = "at")]
    pub time: Span,
}
