//! Messages on their way out: a bounded queue, then protection, then a block-wise transfer or paced segments.

use std::collections::VecDeque;

use coap_lite::{MessageClass, MessageType, Packet, ResponseType};
use pqsim_base::ids::{MessageId, Purpose};
use pqsim_base::time::Time;
use pqsim_protocols::coap::{self, Client};

use crate::context::Context;
use crate::event::{Event, Loss};
use crate::link::Path;
use crate::session::{Keys, Message, Peer, Sealed, Session};
use crate::transport::queue::Queue;

#[derive(Default)]
pub(super) struct Sender {
    pub waiting: Queue,
    /// The message that the CPU is protecting, or has protected while the one before is still being sent.
    protecting: Option<(Time, MessageId, Packet)>,
    /// The message whose blocks are being acknowledged. There is one at a time (RFC 7252's NSTART).
    transfer: Option<(MessageId, Box<Client>)>,
    segments: VecDeque<(MessageId, Vec<u8>)>,
    next_send: Time,
    /// A record is protected as it leaves, so under such a protocol all datagrams wait while keys are missing.
    lacks_keys: bool,
    /// The protected message is confirmable, and a request has the turn.
    gives_way: bool,
}

impl Sender {
    pub fn poll_timeout(&self, peer: &Peer) -> Option<Time> {
        match &self.transfer {
            Some((_, client)) => client.poll_timeout(),
            None if !peer.path.routed || self.lacks_keys => None,
            None if self.segments.is_empty() => self.next_start(),
            None => Some(self.next_send),
        }
    }

    /// When the protected message may leave, once the one before it has.
    fn next_start(&self) -> Option<Time> {
        self.protecting.as_ref().filter(|_| !self.gives_way).map(|(done, ..)| self.next_send.max(*done))
    }

    pub fn is_transferring(&self) -> bool {
        self.transfer.is_some()
    }

    /// Returns whether `packet` concerns only the transfer that is under way. A 4.01 concerns the session too.
    pub fn handle_response(&mut self, cx: &mut Context, peer: &Peer, packet: &Packet) -> bool {
        let is_reply = packet.header.get_type() != MessageType::NonConfirmable;
        let Some((message, client)) =
            self.transfer.as_mut().filter(|(_, client)| is_reply && client.awaits(packet))
        else {
            return false;
        };
        let message = *message;
        let outcome = match client.handle(cx.now, packet, &mut cx.coap) {
            Some(outcome) => Some(outcome.is_ok_and(|response| response.success)),
            None => client.is_uploaded().then_some(true),
        };
        cx.flush(peer.id, Purpose::Message(message));
        if let Some(arrived) = outcome {
            self.transfer = None;
            cx.events.push(if arrived { Event::Sent { message } } else { given_up(message) });
        }
        packet.header.code != MessageClass::Response(ResponseType::Unauthorized)
    }

    /// Returns whether it has given the transfer up.
    pub fn retransmit(&mut self, cx: &mut Context, peer: &Peer) -> bool {
        let Some((message, client)) = &mut self.transfer else { return false };
        if client.handle_timeout(cx.now, &mut cx.coap).is_ok() {
            cx.flush(peer.id, Purpose::Message(*message));
        } else {
            cx.events.push(given_up(*message));
            self.transfer = None;
        }
        self.transfer.is_none()
    }

    fn start(
        &mut self,
        cx: &mut Context,
        peer: &Peer,
        whole_limit: usize,
        message: MessageId,
        mut packet: Packet,
    ) {
        let block_size = peer.path.block_size;
        if is_confirmed(cx, &peer.path, whole_limit, &packet) {
            packet.header.set_type(MessageType::Confirmable);
            let client = Client::start(cx.now, packet, block_size, &mut cx.coap);
            self.transfer = Some((message, Box::new(client)));
            cx.flush(peer.id, Purpose::Message(message));
        } else {
            let datagrams = coap::segment(packet, whole_limit, block_size, &mut cx.coap);
            self.segments.extend(datagrams.into_iter().map(|datagram| (message, datagram)));
        }
    }

    /// `ready` says that there are a route and, if the protocol needs them, keys. `is_busy` says that a request has the turn.
    pub fn advance(
        &mut self,
        cx: &mut Context,
        peer: &Peer,
        session: &mut dyn Session,
        ready: bool,
        is_busy: bool,
    ) {
        let (path, capacity) = (peer.path, session.records().map(|records| records.capacity()));
        let whole_limit = path.whole_limit.min(capacity.unwrap_or(usize::MAX) - coap::MAX_OVERHEAD);
        self.lacks_keys = capacity.is_some() && session.keys() == Keys::Missing;
        let may_send = path.routed && !self.lacks_keys;
        loop {
            self.gives_way = is_busy
                && self
                    .protecting
                    .as_ref()
                    .is_some_and(|(.., packet)| is_confirmed(cx, &path, whole_limit, packet));
            if ready
                && self.protecting.is_none()
                && let Some((message, payload)) = self.waiting.pop()
            {
                match session
                    .seal(cx, &Message { id: message, is_beacon: false, payload: &payload, attached: &[] })
                {
                    Ok(Sealed { bytes, option, ready, .. }) => {
                        self.protecting = Some((ready, message, coap::message(option, bytes)))
                    }
                    Err(cause) => cx.events.push(Event::Drop { message, cause }),
                }
            } else if may_send
                && self.transfer.is_none()
                && self.segments.is_empty()
                && self.next_start().is_some_and(|start| start <= cx.now)
                && let Some((_, message, packet)) = self.protecting.take()
            {
                self.start(cx, peer, whole_limit, message, packet);
            } else if may_send
                && self.next_send <= cx.now
                && let Some((message, bytes)) = self.segments.pop_front()
            {
                self.next_send = cx.now + path.pause(bytes.len(), cx.random.stream("timers"));
                cx.events.push(Event::Datagram { peer: peer.id, bytes, purpose: Purpose::Message(message) });
                cx.events.extend(self.segments.is_empty().then_some(Event::Sent { message }));
            } else {
                return;
            }
        }
    }

    pub fn held(&self) -> impl Iterator<Item = MessageId> {
        let waiting = self.waiting.messages();
        let protecting = self.protecting.iter().map(|(_, message, _)| *message);
        let transfer = self.transfer.iter().map(|(message, _)| *message);
        waiting.chain(protecting).chain(transfer).chain(self.segments.front().map(|(message, _)| *message))
    }
}

fn is_confirmed(cx: &Context, path: &Path, whole_limit: usize, packet: &Packet) -> bool {
    path.confirms_blocks && (packet.payload.len() > whole_limit || cx.settings.traffic.confirmable)
}

fn given_up(message: MessageId) -> Event {
    Event::Drop { message, cause: Loss::NoResponse }
}
