//! One attempt at EDHOC, as the CoAP client.

use coap_lite::option_value::OptionValueU16;
use coap_lite::{CoapOption, MessageType, Packet};
use pqsim_base::ids::{MessageId, NodeId, Purpose};
use pqsim_base::time::{Time, earliest};
use pqsim_protocols::HandshakeFailure;
use pqsim_protocols::coap::{self, Client, Response};
use pqsim_protocols::edhoc::{self, combined, negotiation};

use super::keys::KeyStore;
use super::{Identities, NEW_SESSION, RESOURCE, Suite, maybe_tamper, next_connection_id, numbers, protect};
use crate::context::Context;
use crate::event::{Event, Loss};
use crate::session::Peer;

/// application/cid-edhoc+cbor-seq.
const REQUEST_FORMAT: u16 = 65;

enum Expecting {
    Message(edhoc::Initiator),
    /// The response to this OSCORE request, which went with message_3.
    ProtectedResponse(Box<Packet>),
}

#[derive(Default)]
enum State {
    #[default]
    Idle,
    /// The CPU is at work on a request, or on a message that will turn out to be bad.
    Computing {
        done: Time,
        outcome: Result<(Box<Packet>, Expecting), HandshakeFailure>,
    },
    /// It is at work on a message_3, which [`Initiator::combine`] is about to make a request of.
    Combining {
        done: Time,
        responder: NodeId,
        message_3: Vec<u8>,
    },
    Exchanging {
        client: Box<Client>,
        expecting: Expecting,
    },
}

#[derive(Default)]
pub(super) struct Initiator {
    state: State,
    deadline: Time,
    /// That of the attempt under way.
    suite: Suite,
    /// The one for the next attempt, where the responder has said what it supports.
    common_suite: Suite,
    /// The application's message in a combined request.
    pub carried: Option<MessageId>,
}

impl Initiator {
    pub fn start(&mut self, cx: &mut Context, peer: &Peer, keys: &KeyStore) {
        self.deadline = cx.now + peer.path.handshake_timeout;
        self.suite = self.common_suite.or(cx.suites.first().copied());
        let selected = cx.suites.iter().position(|suite| Some(*suite) == self.suite);
        let offered = selected.map_or(Vec::new(), |selected| numbers(cx)[..=selected].to_vec());
        let (id, identities) = (
            next_connection_id(&mut cx.handshakes),
            Identities::with_psks(cx, peer.id, self.suite, keys, true),
        );
        let (started, done) = cx.compute(purpose(cx, peer), |job| {
            edhoc::Initiator::start(job, identities.parties(), id, &offered)
        });
        let outcome =
            started.map(|(next, message_1)| (request(&[NEW_SESSION], &message_1), Expecting::Message(next)));
        self.state = State::Computing { done, outcome };
    }

    /// Of two handshakes that cross, one is enough. Returns whether the peer's, which `message_1` starts, is that one.
    pub fn give_way(&mut self, now: Time, peer: &mut Peer, message_1: &[u8]) -> bool {
        let keeps_own = match &self.state {
            State::Idle | State::Computing { outcome: Err(_), .. } => false,
            State::Exchanging { expecting: Expecting::Message(own), .. } => own.outranks(message_1),
            State::Computing { outcome: Ok((_, Expecting::Message(own))), .. } => own.is_answered(),
            // The peer has answered this end's message_1, so it has given way already.
            State::Combining { .. } | State::Computing { .. } | State::Exchanging { .. } => true,
        };
        if !keeps_own {
            self.state = State::Idle;
            peer.give_way(now);
        }
        !keeps_own
    }

    /// Joins message_3 with the `first` message that waits. If none does, an empty request asks for the response.
    pub fn combine(
        &mut self,
        cx: &mut Context,
        keys: &mut KeyStore,
        first: &mut dyn FnMut() -> Option<(MessageId, Vec<u8>)>,
    ) {
        let State::Combining { done, responder, message_3 } = &self.state else { return };
        let context = keys.unconfirmed().expect("message_3 comes with keys");
        let (outer, ready) = match first() {
            Some((id, payload)) => {
                self.carried = Some(id);
                protect(cx, context, id, payload)
            }
            None => (context.protect(&coap::post(MessageType::Confirmable, &[])), *done),
        };
        let (mut labels, ends) = (cx.directory.combined_labels.borrow_mut(), (cx.id, *responder));
        labels.remove(&ends);
        labels.extend(self.carried.map(|label| (ends, label)));
        let mut request = combined::join(message_3, outer.clone());
        request.header.set_type(MessageType::Confirmable);
        let outcome = Ok((request.into(), Expecting::ProtectedResponse(outer.into())));
        self.state = State::Computing { done: ready.max(*done), outcome };
    }

    /// It may have arrived, so it is not sent again.
    pub fn drop_carried(&mut self, cx: &mut Context, cause: Loss) {
        cx.events.extend(self.carried.take().map(|message| Event::Drop { message, cause }));
    }

    pub fn poll_timeout(&self) -> Option<Time> {
        match &self.state {
            State::Idle | State::Combining { .. } => None,
            State::Computing { done, .. } => Some(*done),
            State::Exchanging { client, .. } => earliest([client.poll_timeout(), Some(self.deadline)]),
        }
    }

    pub fn advance(&mut self, cx: &mut Context, peer: &mut Peer, keys: &mut KeyStore) {
        while self.poll_timeout().is_some_and(|due| due <= cx.now) {
            let next = match std::mem::take(&mut self.state) {
                state @ (State::Idle | State::Combining { .. }) => Ok(state),
                State::Computing { outcome: Err(cause), .. } => Err(cause),
                _ if self.deadline <= cx.now => Err(HandshakeFailure::Timeout),
                State::Computing { outcome: Ok((request, expecting)), .. } => {
                    let client = Client::start(cx.now, *request, peer.path.block_size, &mut cx.coap);
                    Ok(State::Exchanging { client: Box::new(client), expecting })
                }
                State::Exchanging { mut client, expecting } => {
                    let outcome = client.handle_timeout(cx.now, &mut cx.coap);
                    outcome.map(|()| State::Exchanging { client, expecting }).map_err(Into::into)
                }
            };
            self.enter(cx, peer, keys, next);
        }
    }

    pub fn handle_response(
        &mut self,
        cx: &mut Context,
        peer: &mut Peer,
        keys: &mut KeyStore,
        packet: &Packet,
    ) {
        if packet.header.get_type() == MessageType::Confirmable {
            cx.coap.acknowledge(packet);
        }
        let next = match std::mem::take(&mut self.state) {
            State::Exchanging { mut client, expecting } => {
                match client.handle(cx.now, packet, &mut cx.coap) {
                    None => Ok(State::Exchanging { client, expecting }),
                    Some(Ok(Response { success: true, body })) => self.read(cx, peer, keys, expecting, body),
                    Some(Ok(Response { body, .. })) => self.read_error(cx, peer, &body),
                    Some(Err(error)) => Err(error.into()),
                }
            }
            state => Ok(state),
        };
        self.enter(cx, peer, keys, next);
    }

    fn enter(
        &mut self,
        cx: &mut Context,
        peer: &mut Peer,
        keys: &mut KeyStore,
        next: Result<State, HandshakeFailure>,
    ) {
        if let Err(cause) = next {
            let is_silence = matches!(cause, HandshakeFailure::NoResponse | HandshakeFailure::Timeout);
            if !is_silence {
                // The peer may have lost the secret, so the next attempt goes back to the long-term keys.
                keys.forget_resumption();
            }
            self.drop_carried(cx, if is_silence { Loss::NoResponse } else { Loss::NoKeys });
            peer.fail(cx, cause);
        }
        self.state = next.unwrap_or_default();
        cx.flush(peer.id, purpose(cx, peer));
    }

    fn read_error(
        &mut self,
        cx: &mut Context,
        peer: &mut Peer,
        error: &[u8],
    ) -> Result<State, HandshakeFailure> {
        let theirs = negotiation::responder_suites(error).ok_or(HandshakeFailure::Refused)?;
        self.common_suite =
            numbers(cx).iter().position(|own| theirs.contains(own)).map(|place| cx.suites[place]);
        match self.common_suite {
            None => Err(HandshakeFailure::NoCommonSuite),
            // Then message_1 was altered on its way.
            common if common == self.suite => Err(HandshakeFailure::Refused),
            Some(_) => {
                self.drop_carried(cx, Loss::NoKeys);
                peer.try_again(cx.now);
                Ok(State::Idle)
            }
        }
    }

    fn read(
        &mut self,
        cx: &mut Context,
        peer: &mut Peer,
        keys: &mut KeyStore,
        expecting: Expecting,
        mut message: Vec<u8>,
    ) -> Result<State, HandshakeFailure> {
        maybe_tamper(cx, &mut message);
        match expecting {
            Expecting::Message(initiator) => {
                let identities = Identities::of(cx, peer.id, self.suite);
                let (step, done) = cx
                    .compute(purpose(cx, peer), |job| initiator.handle(job, identities.parties(), &message));
                match step {
                    Ok(Some(next)) => return Ok(self.prepare(cx, peer, keys, next, done)),
                    Err(cause) => return Ok(State::Computing { done, outcome: Err(cause) }),
                    Ok(None) => {}
                }
            }
            Expecting::ProtectedResponse(request) => {
                let response = keys
                    .unconfirmed()
                    .and_then(|context| context.unprotect_response(&request, &message).ok());
                response.ok_or(HandshakeFailure::BadTag)?;
                cx.events.extend(self.carried.take().map(|message| Event::Sent { message }));
            }
        }
        keys.confirm(cx.now);
        self.common_suite = None;
        peer.complete(cx, keys.suite_for_sending().map(|suite| cx.directory.suites[suite].names()));
        Ok(State::Idle)
    }

    fn prepare(
        &self,
        cx: &Context,
        peer: &Peer,
        keys: &mut KeyStore,
        step: edhoc::Request,
        done: Time,
    ) -> State {
        let edhoc::Request { responder_id, message, agreed, next } = step;
        if let Some(agreed) = agreed {
            keys.add_unconfirmed(agreed, self.suite);
            if cx.settings.security.edhoc.combined_request {
                return State::Combining { done, responder: peer.id, message_3: message };
            }
        }
        State::Computing {
            done,
            outcome: Ok((request(&responder_id.encode(), &message), Expecting::Message(next))),
        }
    }
}

fn request(prefix: &[u8], message: &[u8]) -> Box<Packet> {
    let mut request = coap::post(MessageType::Confirmable, &RESOURCE);
    request.add_option_as(CoapOption::ContentFormat, OptionValueU16(REQUEST_FORMAT));
    request.payload = [prefix, message].concat();
    request.into()
}

fn purpose(cx: &Context, peer: &Peer) -> Purpose {
    Purpose::Handshake { initiator: cx.id, responder: peer.id }
}
