//! One node's end of the secured traffic: it agrees keys, protects and segments messages, and checks what arrives.
//!
//! Datagrams and the time go in through `handle_*`; [`Event`]s and the next timeout come out through `poll_*`.

mod channel;
mod initiator;
mod pair;
mod receiver;
mod responder;
mod sender;
mod sessions;
mod settings;
mod suites;
mod tamper;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

pub(crate) use initiator::back_off;
pub use pair::Pair;
pub use settings::{Pacing, Path, Protocol, Rekey, Settings, default_handshake_timeout};
pub use tamper::Tamper;

use crate::coap::Messenger;
use crate::cpu::Cpu;
use crate::event::{BROADCAST, Event, Loss, MessageId, NodeId, Purpose};
use crate::random::{self, Stream};
use crate::security::credentials::{Contact, Identity};
use crate::security::edhoc::ConnectionId;
use crate::time::Time;
use channel::Channel;
use suites::Suites;

/// The largest message. AES-CCM with a 13-byte nonce stops at 65,535 bytes, and OSCORE adds a few to the plaintext.
pub const MAX_PAYLOAD: usize = 65_527;

/// What all of a node's channels share.
struct Node {
    id: NodeId,
    settings: Settings,
    suites: Suites,
    cpu: Cpu,
    messenger: Messenger,
    timers: Stream,
    faults: Stream,
    connections: u32,
    events: Vec<Event>,
}

impl Node {
    /// Reports the datagrams that the CoAP layer has collected.
    fn flush(&mut self, peer: NodeId, purpose: Purpose) {
        let datagrams = self.messenger.take_datagrams().into_iter();
        self.events.extend(datagrams.map(|datagram| Event::Transmit { peer, datagram, purpose }));
    }
}

fn next_connection_id(connections: &mut u32) -> ConnectionId {
    *connections += 1;
    ConnectionId::nth(*connections - 1)
}

/// The other end of a channel.
struct Peer {
    id: NodeId,
    contact: Rc<Contact>,
    /// By suite, where they are negotiated.
    contacts: BTreeMap<i8, Rc<Contact>>,
    path: Path,
}

impl Peer {
    /// What protects the messages sent to it.
    fn protocol(&self, settings: &Settings) -> Protocol {
        match settings.protocol {
            Protocol::Edhoc if self.id == BROADCAST => Protocol::Signed,
            protocol => protocol,
        }
    }
}

pub struct Endpoint {
    node: Node,
    channels: BTreeMap<NodeId, Channel>,
    /// Each channel's next timeout, so that a root with thousands of peers need not ask them all.
    timeouts: BTreeSet<(Time, NodeId)>,
}

impl Endpoint {
    pub fn new(seed: u64, id: NodeId, settings: Settings, identity: Identity, cpu: Cpu) -> Self {
        let node = Node {
            id,
            settings,
            suites: Suites::new(identity),
            cpu,
            messenger: Messenger::new(random::stream(seed, id, "coap")),
            timers: random::stream(seed, id, "timers"),
            faults: random::stream(seed, id, "tamper handshakes"),
            connections: 0,
            events: Vec::new(),
        };
        Self { node, channels: BTreeMap::new(), timeouts: BTreeSet::new() }
    }

    pub fn contact(&self) -> &Rc<Contact> {
        &self.node.suites.identity.contact
    }

    pub fn cpu(&mut self) -> &mut Cpu {
        &mut self.node.cpu
    }

    /// Makes a peer known. Every other method ignores a peer that is not.
    ///
    /// Messages to [`BROADCAST`] are signed, since no one key could serve all receivers.
    pub fn add_peer(&mut self, id: NodeId, contact: Rc<Contact>, path: Path) {
        self.channels
            .entry(id)
            .or_insert_with(|| Channel::new(Peer { id, contact, contacts: BTreeMap::new(), path }));
    }

    /// Gives the node its identity in a suite that it may come to support.
    pub fn add_suite(&mut self, suite: i8, identity: Identity) {
        self.node.suites.identities.insert(suite, identity);
    }

    pub fn add_peer_suite(&mut self, peer: NodeId, suite: i8, contact: Rc<Contact>) {
        self.channels.entry(peer).and_modify(|channel| _ = channel.peer.contacts.insert(suite, contact));
    }

    /// Makes EDHOC negotiate among these suites, the preferred first. Keys of any other are dropped, and an initiator
    /// that lacks keys of the first asks for new ones.
    pub fn support(&mut self, now: Time, suites: Vec<i8>) {
        self.node.suites.supported = suites;
        for peer in self.channels.keys().copied().collect::<Vec<_>>() {
            self.with_channel(now, peer, |channel, node| channel.follow_suites(now, node));
        }
    }

    /// The negotiated suite of the keys that protect messages to a peer.
    pub fn suite_in_use(&self, peer: NodeId) -> Option<i8> {
        self.channels.get(&peer)?.suite_in_use()
    }

    pub fn set_path(&mut self, now: Time, peer: NodeId, path: Path) {
        self.with_channel(now, peer, |channel, _| channel.peer.path = path);
    }

    /// Asks for keys, if the protocol has any. Attempts go on until one succeeds.
    pub fn connect(&mut self, now: Time, peer: NodeId) {
        self.with_channel(now, peer, |channel, node| channel.connect(now, node));
    }

    /// Queues a message of at most [`MAX_PAYLOAD`] bytes, and asks for keys if it needs them.
    pub fn send(&mut self, now: Time, peer: NodeId, message: MessageId, payload: Vec<u8>) {
        self.with_channel(now, peer, |channel, node| channel.send(now, node, message, payload));
    }

    /// `purpose` is what the sender's [`Event::Transmit`] said, and serves only the accounts.
    pub fn handle_datagram(&mut self, now: Time, peer: NodeId, datagram: &[u8], purpose: Purpose) {
        self.with_channel(now, peer, |channel, node| channel.handle_datagram(now, node, datagram, purpose));
    }

    pub fn handle_timeout(&mut self, now: Time) {
        while let Some(&(_, peer)) = self.timeouts.first().filter(|(due, _)| *due <= now) {
            self.with_channel(now, peer, |_, _| {});
        }
    }

    pub fn poll_timeout(&self) -> Option<Time> {
        self.timeouts.first().map(|(due, _)| *due)
    }

    pub fn poll_events(&mut self) -> Vec<Event> {
        let work = self.node.cpu.take_log().into_iter().map(Event::Work);
        work.chain(self.node.events.drain(..)).collect()
    }

    /// The messages that the node still holds, and what each is waiting for.
    pub fn held_messages(&self) -> Vec<(MessageId, Loss)> {
        self.channels.values().flat_map(|channel| channel.held_messages(&self.node)).collect()
    }

    fn with_channel(&mut self, now: Time, peer: NodeId, action: impl FnOnce(&mut Channel, &mut Node)) {
        let Some(channel) = self.channels.get_mut(&peer) else { return };
        if let Some(due) = channel.poll_timeout() {
            self.timeouts.remove(&(due, peer));
        }
        action(channel, &mut self.node);
        channel.advance(now, &mut self.node);
        self.timeouts.extend(channel.poll_timeout().map(|due| (due, peer)));
    }
}
