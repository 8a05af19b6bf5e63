//! Messages on their way out: a bounded queue, then protection, then paced segments.

use std::collections::VecDeque;

use coap_lite::{MessageType, Packet};

use super::sessions::Sessions;
use super::{Node, Peer, Protocol};
use crate::coap;
use crate::event::{Event, Loss, MessageId, Purpose};
use crate::security::credentials::Credentials;
use crate::security::signed;
use crate::time::{Time, earliest, jitter};

#[derive(Default)]
pub(super) struct Sender {
    waiting: VecDeque<(MessageId, Vec<u8>)>,
    /// The message that the CPU is protecting, or has protected while the one before is still being sent.
    protecting: Option<(Time, MessageId, Packet)>,
    segments: VecDeque<(MessageId, Vec<u8>)>,
    next_send: Time,
    signed: u64,
}

impl Sender {
    pub fn enqueue(&mut self, node: &mut Node, message: MessageId, payload: Vec<u8>, cause_if_full: Loss) {
        if self.waiting.len() < node.settings.queue_limit {
            self.waiting.push_back((message, payload));
        } else {
            node.events.push(Event::Drop { message, cause: cause_if_full });
        }
    }

    pub fn drop_waiting(&mut self, node: &mut Node, cause: Loss) {
        node.events.extend(self.waiting.drain(..).map(|(message, _)| Event::Drop { message, cause }));
    }

    pub fn poll_timeout(&self, peer: &Peer) -> Option<Time> {
        let segment = (peer.path.routed && !self.segments.is_empty()).then_some(self.next_send);
        let protected = self.protecting.as_ref().filter(|_| self.segments.is_empty()).map(|(done, ..)| *done);
        earliest([segment, protected])
    }

    /// `ready` says that there are a route and, if the protocol needs them, keys.
    pub fn advance(&mut self, now: Time, node: &mut Node, peer: &Peer, sessions: &mut Sessions, ready: bool) {
        let path = peer.path;
        loop {
            if ready
                && self.protecting.is_none()
                && let Some((message, payload)) = self.waiting.pop_front()
            {
                self.protecting = Some(self.protect(now, node, peer, sessions, message, payload));
            } else if self.segments.is_empty()
                && let Some((_, message, packet)) = self.protecting.take_if(|(done, ..)| *done <= now)
            {
                let datagrams = coap::segment(packet, path.whole_limit, path.block_size, &mut node.messenger);
                self.segments.extend(datagrams.into_iter().map(|datagram| (message, datagram)));
            } else if path.routed
                && self.next_send <= now
                && let Some((message, datagram)) = self.segments.pop_front()
            {
                if let Some(pacing) = path.pacing {
                    // Without jitter, two senders that collide once would collide on every segment.
                    self.next_send = now + jitter(pacing.gap(datagram.len()), 1.0, 1.25, &mut node.timers);
                }
                node.events.push(Event::Transmit {
                    peer: peer.id,
                    datagram,
                    purpose: Purpose::Message(message),
                });
                node.events.extend(self.segments.is_empty().then_some(Event::Sent { message }));
            } else {
                return;
            }
        }
    }

    fn protect(
        &mut self,
        now: Time,
        node: &mut Node,
        peer: &Peer,
        sessions: &mut Sessions,
        message: MessageId,
        payload: Vec<u8>,
    ) -> (Time, MessageId, Packet) {
        let mut job = node.cpu.job(now, Purpose::Message(message));
        // It is never answered. RFC 7967's option says so in three more bytes, but tshark 4.0 calls that malformed.
        let mut request = coap::post(MessageType::NonConfirmable, &["r"]);

        request.payload = payload;
        match peer.protocol(&node.settings) {
            Protocol::None => {}
            Protocol::Edhoc => {
                job.charge_aes("encrypt", request.payload.len(), true);
                request = sessions.for_sending().expect("the channel waits for keys").protect(&request);
            }
            Protocol::Signed => {
                let due = self.signed.is_multiple_of(node.settings.certificate_every);
                let credentials =
                    if due { node.suites.identity.contact.credentials } else { Credentials::ByReference };
                request.payload =
                    signed::sign(&mut job, &node.suites.identity, credentials, self.signed, &request.payload);
                self.signed += 1;
            }
        }
        (job.done(), message, request)
    }

    pub fn held(&self) -> impl Iterator<Item = MessageId> {
        let waiting = self.waiting.iter().map(|(message, _)| *message);
        let protecting = self.protecting.iter().map(|(_, message, _)| *message);
        waiting.chain(protecting).chain(self.segments.front().map(|(message, _)| *message))
    }
}
