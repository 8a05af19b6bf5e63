//! `edhoc`: an EDHOC handshake over CoAP (RFC 9528 appendix A.2), then OSCORE.

mod check;
mod exchanges;
mod initiator;
mod keys;
mod responder;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use coap_lite::{CoapOption, MessageClass, MessageType, Packet, ResponseType};
use initiator::Initiator;
use keys::KeyStore;
use pqsim_base::ids::{BROADCAST, MessageId, NodeId, Purpose};
use pqsim_base::time::{Time, earliest};
use pqsim_protocols::coap;
use pqsim_protocols::credentials::{Authentication, Identifier, Identity, Psk};
use pqsim_protocols::edhoc::{Parties, combined, negotiation};
use pqsim_protocols::oscore::{self, OscoreError};
use responder::Responder;

use super::cose::Cose;
use super::{Keys, Message, Oscore, Peer, Protocol, Received, Sealed, Session, Verdict, tamper};
use crate::context::Context;
use crate::event::Loss;

pub const EDHOC: Protocol = Protocol {
    uses_kem: true,
    uses_signatures: true,
    check: check::check,
    // No one key could serve all the receivers of a broadcast, so it is signed.
    datagrams: Some(
        |_, peer| if peer == BROADCAST { Box::new(Cose::new(peer)) } else { Box::new(Edhoc::new(peer)) },
    ),
    ..Protocol::named("edhoc", "An EDHOC handshake, then OSCORE.")
};

/// CBOR's `true`, which marks a request as a message_1.
const NEW_SESSION: u8 = 0xf5;
const RESOURCE: [&str; 2] = [".well-known", "edhoc"];

struct Edhoc {
    keys: KeyStore,
    initiator: Initiator,
    responder: Responder,
    /// Checks the peer's broadcasts.
    signed: Cose,
}

impl Edhoc {
    fn new(peer: NodeId) -> Self {
        let (keys, initiator, responder) = Default::default();
        Self { keys, initiator, responder, signed: Cose::new(peer) }
    }
}

impl Session for Edhoc {
    fn seal(&mut self, cx: &mut Context, message: &Message) -> Result<Sealed, Loss> {
        let context = self.keys.for_sending().ok_or(Loss::NoKeys)?;
        let (outer, ready) = protect(cx, context, message.id, message.payload.to_vec());
        let option = outer.get_first_option(CoapOption::Oscore).cloned();
        Ok(Sealed { bytes: outer.payload, ready, option, ..Sealed::default() })
    }

    fn open(&mut self, cx: &mut Context, received: Received) -> Verdict {
        let Some(option) = received.option else { return self.signed.open(cx, received) };
        let mut outer = coap::message(Some(option.to_vec()), received.bytes);
        let Some(context) = self.keys.for_receiving(&outer) else { return (Err(Loss::NoKeys), cx.now) };
        let (inner, done) = unprotect(cx, context, received.label, &mut outer);
        (inner.map(|inner| inner.payload), done)
    }

    fn oscore(&mut self) -> Option<&mut dyn Oscore> {
        Some(&mut self.keys)
    }

    fn keys(&self) -> Keys {
        self.keys.state()
    }

    fn start_handshake(&mut self, cx: &mut Context, peer: &mut Peer) {
        self.initiator.start(cx, peer, &self.keys);
    }

    fn take_waiting(&mut self, cx: &mut Context, first: &mut dyn FnMut() -> Option<(MessageId, Vec<u8>)>) {
        self.initiator.combine(cx, &mut self.keys, first);
    }

    fn carried(&self) -> Option<MessageId> {
        self.initiator.carried
    }

    fn handle_handshake(&mut self, cx: &mut Context, peer: &mut Peer, bytes: &[u8]) -> bool {
        let Ok(packet) = Packet::from_bytes(bytes) else { return false };
        match (packet.header.get_type(), packet.header.code) {
            (MessageType::Confirmable, MessageClass::Request(_))
                if coap::has_path(&packet, &RESOURCE) || combined::is_combined(&packet) =>
            {
                self.responder.handle_request(cx, peer, &mut self.initiator, &self.keys, packet);
            }
            (_, MessageClass::Request(_)) => return false,
            (_, MessageClass::Response(ResponseType::Unauthorized)) => {
                self.keys.forget_confirmed();
                peer.check_keys(cx, self.keys());
            }
            _ if self.responder.handle_ack(&packet) => {}
            _ => self.initiator.handle_response(cx, peer, &mut self.keys, &packet),
        }
        true
    }

    /// Keys of a suite that the node has given up are dropped, and an initiator that lacks keys of its first asks anew.
    fn follow_suites(&mut self, cx: &mut Context, peer: &mut Peer) {
        self.keys.retire(cx, peer);
        self.responder.retire(cx);
        if peer.wants_keys() || self.keys.suite_for_sending() != cx.suites.first().copied() {
            std::mem::take(&mut self.initiator).drop_carried(cx, Loss::NoKeys);
            peer.start_over(cx.now);
        }
    }

    fn advance(&mut self, cx: &mut Context, peer: &mut Peer) {
        self.responder.advance(cx, peer, &mut self.keys);
        self.initiator.advance(cx, peer, &mut self.keys);
    }

    fn poll_timeout(&self) -> Option<Time> {
        earliest([self.initiator.poll_timeout(), self.responder.poll_timeout()])
    }
}

/// A suite by its place in the directory, or `None` where peers know each other's algorithms beforehand.
type Suite = Option<usize>;

fn allows(cx: &Context, suite: Suite) -> bool {
    suite.is_none_or(|suite| cx.suites.contains(&suite))
}

/// EDHOC's numbers for the suites that the node supports, beside `cx.suites`.
fn numbers(cx: &Context) -> Vec<i8> {
    let all = negotiation::suite_ids(&cx.directory.suites).expect("the scenario was checked");
    cx.suites.iter().map(|&suite| all[suite]).collect()
}

fn protect(
    cx: &mut Context,
    context: &mut oscore::Context,
    id: MessageId,
    payload: Vec<u8>,
) -> (Packet, Time) {
    let ((), ready) = cx.compute(Purpose::Message(id), |job| job.charge_aes("encrypt", payload.len(), true));
    (context.protect(&coap::message(None, payload)), ready)
}

fn unprotect(
    cx: &mut Context,
    context: &mut oscore::Context,
    label: MessageId,
    outer: &mut Packet,
) -> (Result<Packet, Loss>, Time) {
    tamper::message(cx, label, &mut outer.payload, tamper::everything);
    cx.compute(Purpose::Message(label), |job| {
        let inner = context.unprotect(outer);
        job.charge_aes("decrypt", outer.payload.len(), inner.is_ok());
        inner.map_err(|error| match error {
            OscoreError::Replayed => Loss::Replayed,
            OscoreError::Invalid => Loss::Rejected,
        })
    })
}

/// The node's own identity and its peer's, and the secrets that they share.
struct Identities([Rc<Identity>; 2], Vec<Psk>);

impl Identities {
    fn of(cx: &Context, peer: NodeId, suite: Suite) -> Self {
        Self([cx.id, peer].map(|node| cx.directory.handshake_identity(node, suite)), Vec::new())
    }

    /// With the secrets for resumption first, and then any that was provisioned.
    fn with_psks(cx: &Context, peer: NodeId, suite: Suite, keys: &KeyStore, initiates: bool) -> Self {
        let Self(both, _) = Self::of(cx, peer, suite);
        let (initiator, responder) = if initiates { (cx.id, peer) } else { (peer, cx.id) };
        let is_provisioned = both[0].contact.policy.authentication == Authentication::Psk;
        let provisioned = is_provisioned.then(|| cx.directory.psk(initiator, responder, suite));
        let resumption = keys.resumption(suite).filter(|_| cx.settings.security.edhoc.resumption);
        Self(both, resumption.chain(provisioned).collect())
    }

    fn parties(&self) -> Parties<'_> {
        Parties { own: &self.0[0], peer: &self.0[1].contact, psks: &self.1 }
    }
}

fn next_connection_id(handshakes: &mut u32) -> Identifier {
    *handshakes += 1;
    Identifier::nth(*handshakes - 1)
}

fn maybe_tamper(cx: &mut Context, message: &mut [u8]) {
    tamper::handshake(cx.settings.faults.tamper_handshakes.0, message, cx.random.stream("tamper handshakes"));
}
