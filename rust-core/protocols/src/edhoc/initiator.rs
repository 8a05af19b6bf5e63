//! The initiator's steps.

use minicbor::Decoder;
use pqsim_crypto::KeyPair;
use pqsim_device::cpu::Job;

use super::authentication::{Credential, Proof};
use super::schedule::{K_3, K_4, KEYSTREAM_2, Schedule};
use super::{Agreed, Method, Parties, Result, agree, byte_string, kem, negotiation, psk, split_identifier};
use crate::HandshakeFailure::{BadKeyShare, Malformed, NoCommonSuite};
use crate::Suite;
use crate::cbor::{Bytes, Raw, cbor};
use crate::credentials::{Identifier, Psk};

/// An initiator that waits for the responder's next message.
#[derive(Debug)]
pub struct Initiator(Box<Awaiting>);

#[derive(Debug)]
enum Awaiting {
    Message2(Offer),
    Message4(Schedule),
    KemMessage4(kem::End, Credential),
    /// The empty response to message_5.
    Receipt,
}

#[derive(Debug)]
struct Offer {
    id: Identifier,
    method: Method,
    suite: Suite,
    keys: KeyPair,
    psk: Option<Psk>,
    message_1_hash: Vec<u8>,
}

/// message_3 or message_5.
#[derive(Debug)]
pub struct Request {
    pub responder_id: Identifier,
    pub message: Vec<u8>,
    /// With the last request. The initiator may receive under these keys at once, and send when it has the response.
    pub agreed: Option<Agreed>,
    pub next: Initiator,
}

impl Initiator {
    /// Returns message_1. `offered` is SUITES_I where suites are negotiated, and `parties` have the algorithms of its last.
    pub fn start(job: &mut Job, parties: Parties, id: Identifier, offered: &[i8]) -> Result<(Self, Vec<u8>)> {
        let (own, peer) = (&parties.own.contact.policy, &parties.peer.policy);
        let (usual, psk) = (Method::between(own, peer)?, parties.psks.first().cloned());
        let method = match psk {
            Some(_) => Method::Psk,
            None if usual == Method::Psk => return Err(NoCommonSuite),
            None => usual,
        };
        let suite = super::suite(own, peer, offered.last().copied());
        let suites =
            negotiation::encode(if offered.is_empty() { std::slice::from_ref(&suite.id) } else { offered });
        let keys = job.kem_keygen(&own.kem.clone().compact());
        let message_1 = cbor![method as u8, Raw(&suites), Bytes(&keys.public), Raw(&id.encode())];
        let offer = Offer { id, method, suite, keys, psk, message_1_hash: suite.hash.digest(&message_1) };
        Ok((Self(Awaiting::Message2(offer).into()), message_1))
    }

    /// Whether message_2 has come.
    pub fn is_answered(&self) -> bool {
        !matches!(*self.0, Awaiting::Message2(_))
    }

    /// Whether this session is the one to keep, when the peer has started another with `message_1`. RFC 9528's security
    /// considerations let both ends abort the session with the smaller G_X.
    pub fn outranks(&self, message_1: &[u8]) -> bool {
        // A peer that has answered has given way already.
        let Awaiting::Message2(offer) = &*self.0 else { return true };
        let mut decoder = Decoder::new(message_1);
        let g_x = decoder.skip().and_then(|()| decoder.skip()).and_then(|()| decoder.bytes());
        g_x.ok().is_none_or(|theirs| offer.keys.public.as_slice() > theirs)
    }

    /// Returns the next request, or `None` when the handshake is complete.
    pub fn handle(self, job: &mut Job, parties: Parties, message: &[u8]) -> Result<Option<Request>> {
        match *self.0 {
            Awaiting::Message2(offer) => offer.handle_message_2(job, parties, message).map(Some),
            Awaiting::Message4(schedule) => schedule.open(K_4, message).map(|_| None),
            Awaiting::KemMessage4(end, responder) => {
                let responder_id = end.peer_id.clone();
                let (message, agreed) = end.make_message_5(job, parties, &responder, message)?;
                let next = Self(Awaiting::Receipt.into());
                Ok(Some(Request { responder_id, message, agreed: Some(agreed), next }))
            }
            Awaiting::Receipt => message.is_empty().then_some(None).ok_or(Malformed),
        }
    }
}

impl Offer {
    fn handle_message_2(self, job: &mut Job, parties: Parties, message: &[u8]) -> Result<Request> {
        let kem = parties.own.contact.policy.kem.clone().compact();
        let (g_y, ciphertext) =
            byte_string(message)?.split_at_checked(kem.ciphertext_bytes()).ok_or(Malformed)?;
        let secret = if self.method.needs_diffie_hellman() {
            agree(job, &kem, &self.keys.secret, g_y)?
        } else {
            job.decaps(&kem, &self.keys.secret, g_y).map_err(|_| BadKeyShare)?
        };
        let mut schedule = Schedule::new(self.suite, &self.message_1_hash, g_y, &secret);
        let plaintext_2 = schedule.apply_keystream(KEYSTREAM_2, ciphertext);
        let (responder_id, rest) = split_identifier(&plaintext_2)?;
        // Both directions would have the same key and nonces (RFC 9668 §4.1.3).
        (responder_id != self.id).then_some(()).ok_or(Malformed)?;

        let message = if self.method == Method::Kem {
            let mut end = kem::End { schedule, own_id: self.id, peer_id: responder_id.clone() };
            let (message, responder) = end.make_message_3(job, parties, &plaintext_2)?;
            let next = Initiator(Awaiting::KemMessage4(end, responder).into());
            return Ok(Request { responder_id, message, agreed: None, next });
        } else if let Some(psk) = &self.psk {
            rest.is_empty().then_some(()).ok_or(Malformed)?;
            schedule.absorb(&[], &[&plaintext_2]);
            psk::make_message_3(parties, psk, &mut schedule)
        } else {
            Proof::of_responder(&responder_id).check(
                job,
                parties.peer,
                &mut schedule,
                &self.keys.secret,
                rest,
            )?;
            let at_th_3 = schedule.clone();
            at_th_3.seal(K_3, &Proof::of_initiator().make(job, parties, &mut schedule, g_y)?)
        };
        let agreed = Some(schedule.export(&self.id, &responder_id));
        Ok(Request { responder_id, message, agreed, next: Initiator(Awaiting::Message4(schedule).into()) })
    }
}
