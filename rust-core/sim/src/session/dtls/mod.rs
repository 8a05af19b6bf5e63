//! `dtls13`: CoAP in the records of DTLS 1.3 (RFC 9147).

mod config;

use pqsim_base::ids::{BROADCAST, MessageId, NodeId, Purpose};
use pqsim_base::random;
use pqsim_base::time::{Time, earliest};
use pqsim_protocols::dtls::{self, Agreed, Discarded, Endpoint, Role};

use super::cose::Cose;
use super::{Keys, Message, Peer, Protocol, Received, Records, Sealed, Session, Verdict, tamper};
use crate::context::Context;
use crate::event::{Choice, Event, Loss, UNLABELLED};

pub const DTLS13: Protocol = Protocol {
    uses_kem: true,
    uses_signatures: true,
    check: config::check,
    // DTLS is between two ends, so a broadcast is signed.
    datagrams: Some(
        |_, peer| if peer == BROADCAST { Box::new(Cose::new(peer)) } else { Box::new(Dtls::new(peer)) },
    ),
    ..Protocol::named("dtls13", "A DTLS 1.3 handshake, then CoAP in its records.")
};

struct Dtls {
    /// It is made when it is first needed, since the peer's identity may not exist before.
    endpoint: Option<Endpoint>,
    /// The datagrams of a flight are paced as a message's are.
    next_send: Time,
    /// Checks the peer's broadcasts.
    signed: Cose,
}

impl Dtls {
    fn new(peer: NodeId) -> Self {
        Self { endpoint: None, next_send: Time::ZERO, signed: Cose::new(peer) }
    }

    fn endpoint(&mut self, cx: &Context, peer: &Peer) -> &mut Endpoint {
        let endpoint = self.endpoint.get_or_insert_with(|| new_endpoint(cx, peer));
        endpoint.limits = config::limits(&peer.path);
        endpoint
    }

    fn follow_events(&mut self, cx: &mut Context, peer: &mut Peer) {
        let Some(endpoint) = &mut self.endpoint else { return };
        while let Some(event) = endpoint.poll_event() {
            match event {
                // DTLS has no rule for two handshakes that cross, so both are then carried through.
                dtls::Event::Accepted if !endpoint.is_connecting() => peer.give_way(cx.now),
                dtls::Event::Established(Role::Client, agreed) => peer.complete(cx, choice(cx, &agreed)),
                dtls::Event::Established(Role::Server, _) => peer.withdraw(cx),
                dtls::Event::Failed(Role::Client, cause) => peer.fail(cx, cause),
                dtls::Event::Closed(Role::Client) => peer.check_keys(cx, Keys::Missing),
                _ => {}
            }
        }
    }
}

pub(crate) fn new_endpoint(cx: &Context, peer: &Peer) -> Endpoint {
    // A node that has lost its state must not repeat its random numbers.
    let random = random::stream(cx.random.seed, cx.id, &format!("dtls {} {:?}", peer.id, cx.now.0));
    Endpoint::new([cx.id, peer.id], config::config(cx, peer.id), config::limits(&peer.path), random)
}

/// What a node that negotiates has agreed on. A pre-shared key counts as the signature of its first suite with the KEM.
fn choice(cx: &Context, Agreed { kem, method }: &Agreed) -> Option<Choice> {
    let suite = cx.suites.iter().map(|&suite| &cx.directory.suites[suite]).find(|suite| suite.kem == *kem)?;
    Some((kem.to_string(), method.signer().unwrap_or(&suite.signer).to_string()))
}

impl Session for Dtls {
    fn seal(&mut self, cx: &mut Context, message: &Message) -> Result<Sealed, Loss> {
        let ((), ready) = cx.compute(Purpose::Message(message.id), |job| {
            job.charge_aes("encrypt", message.payload.len(), true)
        });
        Ok(Sealed { bytes: message.payload.to_vec(), ready, ..Sealed::default() })
    }

    fn open(&mut self, cx: &mut Context, Received { label, bytes, .. }: Received) -> Verdict {
        let ((), done) =
            cx.compute(Purpose::Message(label), |job| job.charge_aes("decrypt", bytes.len(), true));
        (Ok(bytes), done)
    }

    fn keys(&self) -> Keys {
        self.endpoint.as_ref().and_then(Endpoint::in_use).map_or(Keys::Missing, |used| Keys::InUse {
            since: used.since,
            messages: used.records,
            initiated: used.role == Role::Client,
        })
    }

    fn start_handshake(&mut self, cx: &mut Context, peer: &mut Peer) {
        self.endpoint(cx, peer).connect(cx.now, &mut cx.cpu);
    }

    /// Connections with algorithms that the node has given up are closed, and a client that lacks its first choice
    /// shakes hands again.
    fn follow_suites(&mut self, cx: &mut Context, peer: &mut Peer) {
        let Some(endpoint) = &mut self.endpoint else { return };
        endpoint.abandon();
        endpoint.reconfigure(config::config(cx, peer.id));
        let first = cx.suites.first().map(|&suite| cx.directory.suites[suite].names());
        if peer.wants_keys() || endpoint.in_use().and_then(|used| choice(cx, &used.agreed)) != first {
            peer.start_over(cx.now);
        }
    }

    /// A server that has lost a connection discards its records and says nothing (RFC 9147 §4.5.2). So silence is
    /// the only sign, at which Leshan's client shakes hands again too.
    fn handle_silence(&mut self, cx: &mut Context, peer: &mut Peer) {
        if let Some(endpoint) = self.endpoint.as_mut().filter(|_| !cx.is_root && !peer.wants_keys()) {
            endpoint.forget_connections();
            peer.check_keys(cx, Keys::Missing);
        }
    }

    fn advance(&mut self, cx: &mut Context, peer: &mut Peer) {
        let Some(endpoint) = &mut self.endpoint else { return };
        endpoint.handle_timeout(cx.now);
        while self.next_send <= cx.now
            && let Some(dtls::Transmit { bytes, purpose, .. }) = endpoint.poll_transmit(cx.now)
        {
            self.next_send = cx.now + peer.path.pause(bytes.len(), cx.random.stream("timers"));
            cx.events.push(Event::Datagram { peer: peer.id, bytes, purpose });
        }
        self.follow_events(cx, peer);
    }

    fn poll_timeout(&self) -> Option<Time> {
        let endpoint = self.endpoint.as_ref()?;
        earliest([endpoint.poll_timeout(), endpoint.next_transmit().map(|ready| ready.max(self.next_send))])
    }

    fn records(&mut self) -> Option<&mut dyn Records> {
        Some(self)
    }
}

impl Records for Dtls {
    fn capacity(&self) -> usize {
        dtls::MAX_PLAINTEXT
    }

    fn protect(&mut self, datagram: &[u8]) -> Option<Vec<u8>> {
        self.endpoint.as_mut()?.protect(datagram)
    }

    fn unprotect(
        &mut self,
        cx: &mut Context,
        peer: &Peer,
        label: MessageId,
        bytes: &[u8],
    ) -> Vec<Result<Vec<u8>, Loss>> {
        let mut bytes = bytes.to_vec();
        if label == UNLABELLED {
            tamper::handshake(
                cx.settings.faults.tamper_handshakes.0,
                &mut bytes,
                cx.random.stream("tamper handshakes"),
            );
        } else {
            tamper::message(cx, label, &mut bytes, tamper::everything);
        }
        // An answer shows that the last datagram has got clear.
        if self.endpoint(cx, peer).next_transmit().is_none() {
            self.next_send = cx.now;
        }
        let results = self.endpoint(cx, peer).handle(cx.now, &mut cx.cpu, &bytes).into_iter();
        let lacks_keys = peer.has_stale_keys && self.keys() == Keys::Missing;
        let translate = |result| match result {
            Ok(datagram) => Some(Ok(datagram)),
            Err(Discarded::Invalid) if lacks_keys => Some(Err(Loss::NoKeys)),
            Err(Discarded::Invalid) => Some(Err(Loss::Rejected)),
            Err(Discarded::Closed) => Some(Err(Loss::NoKeys)),
            // It may be a copy of one block of a message that is still on its way.
            Err(Discarded::Replayed) => None,
        };
        results.filter_map(translate).collect()
    }

    fn outside(&mut self) -> &mut dyn Session {
        &mut self.signed
    }
}
