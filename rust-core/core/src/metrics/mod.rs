//! The accounts of a run. Every metric is defined and computed here, from what the adapters report.

mod handshakes;
mod nodes;
mod results;
#[cfg(test)]
mod tests;
mod traces;

use std::collections::BTreeMap;
use std::time::Duration;

use sha2::{Digest, Sha256};

pub use nodes::{NodeRecord, RadioRecord, RadioState};
pub use results::{Results, result_columns};

use crate::endpoint::Protocol;
use crate::event::{Event, Loss, MessageId, NodeId, Purpose, Work};
use crate::time::Time;
use handshakes::Handshake;

/// Names a datagram for the accounts. It travels beside the packet, never in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct DatagramId(pub usize);

/// What became of a message or a datagram.
#[derive(Debug, Clone, Copy, Default)]
struct Fate {
    arrived: Option<Time>,
    cause: Option<Loss>,
}

impl Fate {
    /// A later loss replaces an earlier one, since the packet evidently survived that: a frame can arrive although
    /// its acknowledgement is lost. Missing fragments and the end of the run only follow from other losses.
    fn blame(&mut self, cause: Loss) {
        if self.cause.is_none() || !matches!(cause, Loss::Reassembly | Loss::InFlight) {
            self.cause = Some(cause);
        }
    }

    /// `unexplained` is the cause of a loss that no layer reported.
    fn loss(&self, unexplained: Loss) -> Option<Loss> {
        self.arrived.is_none().then(|| self.cause.unwrap_or(unexplained))
    }

    fn outcome(&self, unexplained: Loss) -> String {
        self.loss(unexplained).map_or("delivered".to_owned(), |cause| cause.to_string())
    }
}

#[derive(Debug)]
struct Message {
    from: NodeId,
    to: NodeId,
    generated: Time,
    bytes: usize,
    digest: [u8; 8],
    tampered: bool,
    fate: Fate,
}

#[derive(Debug)]
struct Datagram {
    from: NodeId,
    to: NodeId,
    sent: Time,
    bytes: usize,
    purpose: Purpose,
    frames: u32,
    bytes_on_air: usize,
    fate: Fate,
}

#[derive(Debug)]
pub struct Recorder {
    protocol: Protocol,
    modelled: bool,
    unexplained: Loss,
    nodes: BTreeMap<NodeId, NodeRecord>,
    messages: Vec<Message>,
    datagrams: Vec<Datagram>,
    handshakes: Vec<Handshake>,
    /// The handshake that each initiator has open with each responder.
    open: BTreeMap<(NodeId, NodeId), usize>,
    work: Vec<(NodeId, Work)>,
}

fn digest(payload: &[u8]) -> [u8; 8] {
    *Sha256::digest(payload).first_chunk().expect("SHA-256 is longer than 8 bytes")
}

impl Recorder {
    /// `unexplained` is the cause to give a loss that the adapter has no way to see.
    pub fn new(protocol: Protocol, modelled: bool, unexplained: Loss) -> Self {
        Self {
            protocol,
            modelled,
            unexplained,
            nodes: BTreeMap::new(),
            messages: Vec::new(),
            datagrams: Vec::new(),
            handshakes: Vec::new(),
            open: BTreeMap::new(),
            work: Vec::new(),
        }
    }

    pub fn add_node(&mut self, id: NodeId, node: NodeRecord) {
        self.nodes.insert(id, node);
    }

    pub fn node(&self, id: NodeId) -> &NodeRecord {
        &self.nodes[&id]
    }

    pub fn node_mut(&mut self, id: NodeId) -> &mut NodeRecord {
        self.nodes.get_mut(&id).expect("adapters report only on nodes that they added")
    }

    /// The length of the chain of live parents from a node to the root, if there is one.
    pub fn hops(&self, id: NodeId) -> Option<u32> {
        let chain = std::iter::successors(Some(self.node(id)), |node| self.nodes.get(&node.parent?));
        let mut alive = chain.take(self.nodes.len()).take_while(|node| node.killed.is_none());
        alive.position(|node| node.is_root).map(|hops| hops as u32)
    }

    /// Opens the account of a handshake that is due at `start`, unless one is open.
    pub fn want_handshake(&mut self, start: Time, initiator: NodeId, responder: NodeId) -> usize {
        *self.open.entry((initiator, responder)).or_insert_with(|| {
            self.handshakes.push(Handshake::new(start, initiator, responder));
            self.handshakes.len() - 1
        })
    }

    pub fn message_generated(&mut self, now: Time, from: NodeId, to: NodeId, payload: &[u8]) -> MessageId {
        let (bytes, digest) = (payload.len(), digest(payload));
        self.messages.push(Message {
            from,
            to,
            generated: now,
            bytes,
            digest,
            tampered: false,
            fate: Fate::default(),
        });
        MessageId(self.messages.len() - 1)
    }

    pub fn message_lost(&mut self, message: MessageId, cause: Loss) {
        self.messages[message.0].fate.blame(cause);
    }

    pub fn datagram_sent(
        &mut self,
        now: Time,
        from: NodeId,
        to: NodeId,
        bytes: usize,
        purpose: Purpose,
    ) -> DatagramId {
        let fate = Fate::default();
        self.datagrams.push(Datagram {
            from,
            to,
            sent: now,
            bytes,
            purpose,
            frames: 0,
            bytes_on_air: 0,
            fate,
        });
        DatagramId(self.datagrams.len() - 1)
    }

    /// Returns its sender and purpose.
    pub fn datagram_arrived(&mut self, now: Time, id: DatagramId) -> (NodeId, Purpose) {
        let datagram = &mut self.datagrams[id.0];
        datagram.fate.arrived.get_or_insert(now);
        (datagram.from, datagram.purpose)
    }

    pub fn datagram_lost(&mut self, id: DatagramId, cause: Loss) {
        self.datagrams[id.0].fate.blame(cause);
    }

    /// One transmission. An acknowledgement belongs to the datagram that it acknowledges, and routing to none.
    pub fn frame_sent(
        &mut self,
        node: NodeId,
        bytes_on_air: usize,
        airtime: Duration,
        datagram: Option<DatagramId>,
    ) {
        let mut for_handshake = false;
        if let Some(datagram) = datagram.map(|id| &mut self.datagrams[id.0]) {
            datagram.frames += 1;
            datagram.bytes_on_air += bytes_on_air;
            for_handshake = matches!(datagram.purpose, Purpose::Handshake { .. });
        }
        if let Some(radio) = &mut self.node_mut(node).radio {
            radio.count_frame(bytes_on_air, for_handshake.then_some(airtime));
        }
    }

    /// Takes in what a node's endpoint reported. Datagrams go through [`Self::datagram_sent`] instead.
    pub fn record(&mut self, now: Time, node: NodeId, event: &Event) {
        match *event {
            Event::Transmit { .. } => {}
            Event::Deliver { message, ref payload, .. } => {
                let message = &mut self.messages[message.0];
                if digest(payload) == message.digest {
                    message.fate.arrived.get_or_insert(now);
                } else {
                    message.fate.blame(Loss::Corrupted);
                }
            }
            Event::Drop { message, cause } => self.message_lost(message, cause),
            Event::Tampered { message } => self.messages[message.0].tampered = true,
            Event::HandshakeAttempt { peer } => {
                let index = self.want_handshake(now, node, peer);
                self.handshakes[index].attempt(now);
            }
            Event::HandshakeFailed { peer, cause } => {
                let index = self.want_handshake(now, node, peer);
                self.handshakes[index].last_failure = Some(cause);
            }
            Event::HandshakeCompleted { peer } => {
                if let Some(index) = self.open.remove(&(node, peer)) {
                    self.handshakes[index].completed = Some((now, self.hops(node)));
                }
            }
            Event::Work(ref work) => self.work.push((node, work.clone())),
        }
    }
}
