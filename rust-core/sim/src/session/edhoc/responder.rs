//! Answering EDHOC as the CoAP server.

use coap_lite::option_value::OptionValueU16;
use coap_lite::{CoapOption, Packet, ResponseType};
use pqsim_base::ids::Purpose;
use pqsim_base::time::{Time, earliest};
use pqsim_protocols::HandshakeFailure;
use pqsim_protocols::coap::{self, Server};
use pqsim_protocols::edhoc::{self, Response, combined, negotiation};

use super::initiator::Initiator;
use super::keys::KeyStore;
use super::{Identities, NEW_SESSION, Suite, allows, maybe_tamper, next_connection_id, numbers, unprotect};
use crate::context::Context;
use crate::event::{Event, Loss, UNLABELLED};
use crate::session::{Keys, Peer};

/// application/edhoc+cbor-seq.
const RESPONSE_FORMAT: u16 = 64;

/// The response or why there is none, and when that is known.
type Reply = (Result<Packet, HandshakeFailure>, Time);

#[derive(Default)]
pub(super) struct Responder {
    server: Server,
    /// It waits for message_3 or message_5.
    waiting: Option<(edhoc::Responder, Suite)>,
    /// Keys that may be used once the CPU has finished checking the last message.
    agreed: Option<(Time, edhoc::Agreed, Suite)>,
}

impl Responder {
    pub fn handle_request(
        &mut self,
        cx: &mut Context,
        peer: &mut Peer,
        initiator: &mut Initiator,
        keys: &KeyStore,
        request: Packet,
    ) {
        if let Some(mut request) = self.server.receive(cx.now, request, &mut cx.coap) {
            let mut body = std::mem::take(&mut request.payload);
            let reply = if combined::is_combined(&request) {
                Some(self.handle_combined(cx, peer, keys, request.clone(), &body))
            } else {
                maybe_tamper(cx, &mut body);
                match body.strip_prefix(&[NEW_SESSION]) {
                    Some(message_1) => initiator
                        .give_way(cx.now, peer, message_1)
                        .then(|| self.handle_message_1(cx, peer, keys, message_1)),
                    None => Some(self.handle_later_message(cx, peer, keys, &body)),
                }
            };
            let response = reply.map(|(reply, done)| (reply.unwrap_or_else(|cause| error(cx, cause)), done));
            self.server.respond(cx.now, request, response, peer.path.block_size, &mut cx.coap);
        }
        cx.flush(peer.id, purpose(cx, peer));
    }

    pub fn retire(&mut self, cx: &Context) {
        self.waiting.take_if(|(_, suite)| !allows(cx, *suite));
    }

    pub fn handle_ack(&mut self, packet: &Packet) -> bool {
        self.server.handle_ack(packet)
    }

    pub fn poll_timeout(&self) -> Option<Time> {
        earliest([self.server.poll_timeout(), self.agreed.as_ref().map(|(ready, ..)| *ready)])
    }

    pub fn advance(&mut self, cx: &mut Context, peer: &mut Peer, keys: &mut KeyStore) {
        if let Some((_, agreed, suite)) = self.agreed.take_if(|(ready, ..)| *ready <= cx.now) {
            keys.add_as_responder(cx.now, agreed, suite);
            // The node may have given the suite up meanwhile.
            keys.retire(cx, peer);
            if keys.state() != Keys::Missing {
                peer.withdraw(cx);
            }
        }
        self.server.handle_timeout(cx.now, peer.path.block_size, &mut cx.coap);
        cx.flush(peer.id, purpose(cx, peer));
    }

    fn handle_message_1(
        &mut self,
        cx: &mut Context,
        peer: &Peer,
        keys: &KeyStore,
        message_1: &[u8],
    ) -> Reply {
        self.waiting = None;
        let (suite, number) = match select(cx, message_1) {
            Ok(selected) => selected.unzip(),
            Err(cause) => return (Err(cause), cx.now),
        };
        let identities = Identities::with_psks(cx, peer.id, suite, keys, false);
        let mut job = cx.cpu.job(cx.now, Purpose::Handshake { initiator: peer.id, responder: cx.id });
        let next_id = || next_connection_id(&mut cx.handshakes);
        let answer = edhoc::Responder::start(&mut job, identities.parties(), number, message_1, next_id);
        let reply = answer.map(|(next, message_2)| {
            self.waiting = Some((next, suite));
            response(ResponseType::Changed, message_2)
        });
        (reply, job.done())
    }

    /// `body` is C_R, and then message_3 or message_5.
    fn handle_later_message(&mut self, cx: &mut Context, peer: &Peer, keys: &KeyStore, body: &[u8]) -> Reply {
        let message =
            self.waiting.as_ref().and_then(|(responder, _)| body.strip_prefix(&responder.id().encode()[..]));
        let (reply, done) = self.step(cx, peer, keys, message);
        (reply.map(|message| response(ResponseType::Changed, message)), done)
    }

    /// Gives the session that waits its next message. Without one, the session ends.
    fn step(
        &mut self,
        cx: &mut Context,
        peer: &Peer,
        keys: &KeyStore,
        message: Option<&[u8]>,
    ) -> (Result<Vec<u8>, HandshakeFailure>, Time) {
        let Some(((responder, suite), message)) = self.waiting.take().zip(message) else {
            return (Err(HandshakeFailure::Malformed), cx.now);
        };
        let identities = Identities::with_psks(cx, peer.id, suite, keys, false);
        let (checked, done) =
            cx.compute(purpose(cx, peer), |job| responder.handle(job, identities.parties(), message));
        let reply = checked.map(|response| match response {
            Response::Continue(reply, next) => {
                self.waiting = Some((*next, suite));
                reply
            }
            Response::Complete(reply, agreed) => {
                self.agreed = Some((done, *agreed, suite));
                reply
            }
        });
        (reply, done)
    }

    /// RFC 9668 §3.3.1. A request for any other resource than the messages' only asks for the protected response.
    fn handle_combined(
        &mut self,
        cx: &mut Context,
        peer: &Peer,
        keys: &KeyStore,
        mut outer: Packet,
        body: &[u8],
    ) -> Reply {
        let Ok((message_3, ciphertext)) = combined::split(body) else {
            return (Err(HandshakeFailure::Malformed), cx.now);
        };
        let mut message_3 = message_3.to_vec();
        maybe_tamper(cx, &mut message_3);
        let (checked, done) = self.step(cx, peer, keys, Some(&message_3));
        let context = self
            .agreed
            .as_mut()
            .map(|(_, agreed, _)| &mut agreed.context)
            .filter(|context| context.matches(&outer));
        let (Ok(_), Some(context)) = (&checked, context) else {
            return (Err(checked.err().unwrap_or(HandshakeFailure::Malformed)), done);
        };
        outer.payload = ciphertext.to_vec();
        let label = cx.directory.combined_labels.borrow_mut().remove(&(peer.id, cx.id)).unwrap_or(UNLABELLED);
        // The faults and the costs of a message do not apply to an empty request.
        let (inner, opened) = match label {
            UNLABELLED => (context.unprotect(&outer).map_err(|_| Loss::Rejected), done),
            _ => unprotect(cx, context, label, &mut outer),
        };
        let (done, is_valid) = (done.max(opened), inner.is_ok());
        if inner.as_ref().ok().is_none_or(coap::is_message) {
            cx.events.push(Event::Checking { message: label });
            cx.report_at(done, Event::verdict(peer.id, label, inner.map(|inner| inner.payload)));
        }
        let response =
            is_valid.then(|| context.protect_response(&outer, &coap::response(ResponseType::Changed)));
        (response.ok_or(HandshakeFailure::BadTag), done)
    }
}

fn purpose(cx: &Context, peer: &Peer) -> Purpose {
    Purpose::Handshake { initiator: peer.id, responder: cx.id }
}

/// The suite's place and number, or `None` if the node does not negotiate.
fn select(cx: &Context, message_1: &[u8]) -> Result<Option<(usize, i8)>, HandshakeFailure> {
    if cx.suites.is_empty() {
        return Ok(None);
    }
    let (offered, supported) =
        (negotiation::offered(message_1).ok_or(HandshakeFailure::Malformed)?, numbers(cx));
    let accepted = negotiation::accept(&offered, &supported).ok_or(HandshakeFailure::NoCommonSuite)?;
    Ok(cx.suites.iter().copied().zip(supported).find(|(_, number)| *number == accepted))
}

fn response(code: ResponseType, payload: Vec<u8>) -> Packet {
    let mut packet = coap::response(code);
    if !payload.is_empty() {
        packet.add_option_as(CoapOption::ContentFormat, OptionValueU16(RESPONSE_FORMAT));
    }
    packet.payload = payload;
    packet
}

fn error(cx: &Context, cause: HandshakeFailure) -> Packet {
    let payload = match cause {
        HandshakeFailure::NoCommonSuite if !cx.suites.is_empty() => negotiation::wrong_suite(&numbers(cx)),
        cause => edhoc::error_message(cause),
    };
    response(ResponseType::BadRequest, payload)
}
