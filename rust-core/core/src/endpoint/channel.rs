//! Everything that a node has going with one peer.

use std::collections::VecDeque;

use coap_lite::{MessageClass, MessageType, Packet};

use super::initiator::Initiator;
use super::receiver::Receiver;
use super::responder::Responder;
use super::sender::Sender;
use super::{Node, Peer, Protocol};
use crate::event::{Loss, MessageId, Purpose};
use crate::security::oscore;
use crate::time::{Time, earliest};

/// Both ends may start a handshake at once, and messages under the last keys may still be on their way.
const KEPT_SESSIONS: usize = 4;

struct Session {
    context: oscore::Context,
    /// From when the peer is known to have the keys too.
    confirmed: Option<Time>,
}

/// The keys agreed with a peer, the latest first.
#[derive(Default)]
pub(super) struct Sessions(VecDeque<Session>);

impl Sessions {
    pub fn add(&mut self, context: oscore::Context, confirmed: Option<Time>) {
        if confirmed.is_none() {
            // Left over from a failed attempt.
            self.0.retain(|session| session.confirmed.is_some());
        }
        self.0.push_front(Session { context, confirmed });
        self.0.truncate(KEPT_SESSIONS);
    }

    pub fn confirm(&mut self, now: Time) {
        self.0.iter_mut().for_each(|session| _ = session.confirmed.get_or_insert(now));
    }

    pub fn for_sending(&mut self) -> Option<&mut oscore::Context> {
        self.0.iter_mut().find(|session| session.confirmed.is_some()).map(|session| &mut session.context)
    }

    pub fn for_receiving(&mut self, packet: &Packet) -> Option<&mut oscore::Context> {
        self.0.iter_mut().map(|session| &mut session.context).find(|context| context.matches(packet))
    }

    fn can_send(&self) -> bool {
        self.0.iter().any(|session| session.confirmed.is_some())
    }
}

pub(super) struct Channel {
    pub peer: Peer,
    sessions: Sessions,
    initiator: Initiator,
    responder: Responder,
    sender: Sender,
    receiver: Receiver,
}

impl Channel {
    pub fn new(peer: Peer) -> Self {
        Self {
            peer,
            sessions: Sessions::default(),
            initiator: Initiator::default(),
            responder: Responder::default(),
            sender: Sender::default(),
            receiver: Receiver::default(),
        }
    }

    pub fn connect(&mut self, now: Time, node: &Node) {
        if self.lacks_keys(node) {
            self.initiator.want_keys(now);
        }
    }

    pub fn send(&mut self, now: Time, node: &mut Node, message: MessageId, payload: Vec<u8>) {
        self.connect(now, node);
        let cause = self.obstacle(node).unwrap_or(Loss::SenderBacklog);
        self.sender.enqueue(node, message, payload, cause);
    }

    pub fn handle_datagram(&mut self, now: Time, node: &mut Node, datagram: &[u8], purpose: Purpose) {
        let Ok(packet) = Packet::from_bytes(datagram) else { return };
        match (packet.header.get_type(), packet.header.code, purpose) {
            (MessageType::NonConfirmable, _, Purpose::Message(message)) => {
                self.receiver.handle(now, node, &self.peer, &mut self.sessions, message, packet);
            }
            (MessageType::Confirmable, MessageClass::Request(_), _) => {
                self.responder.handle_request(now, node, &self.peer, packet);
            }
            _ if self.responder.handle_ack(&packet) => {}
            _ => self.initiator.handle_response(now, node, &self.peer, &mut self.sessions, &packet),
        }
    }

    /// Does everything that is due or has become possible.
    pub fn advance(&mut self, now: Time, node: &mut Node) {
        self.initiator.advance(now, node, &self.peer);
        self.responder.advance(now, node, &self.peer, &mut self.sessions);
        self.receiver.advance(now, node);
        let ready = self.obstacle(node).is_none();
        self.sender.advance(now, node, &self.peer, &mut self.sessions, ready);
    }

    pub fn poll_timeout(&self) -> Option<Time> {
        earliest([
            self.initiator.poll_timeout(&self.peer),
            self.responder.poll_timeout(),
            self.sender.poll_timeout(&self.peer),
            self.receiver.poll_timeout(),
        ])
    }

    pub fn held_messages(&self, node: &Node) -> impl Iterator<Item = (MessageId, Loss)> {
        let cause = self.obstacle(node).unwrap_or(Loss::InFlight);
        let unsent = self.sender.held().map(move |message| (message, cause));
        unsent.chain(self.receiver.held().map(|message| (message, Loss::InFlight)))
    }

    fn lacks_keys(&self, node: &Node) -> bool {
        node.settings.protocol == Protocol::Edhoc && !self.sessions.can_send()
    }

    fn obstacle(&self, node: &Node) -> Option<Loss> {
        if self.peer.path.routed {
            self.lacks_keys(node).then_some(Loss::NoKeys)
        } else {
            Some(Loss::NoRoute)
        }
    }
}
