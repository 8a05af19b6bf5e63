//! The responder's steps.

use minicbor::Decoder;
use pqsim_device::cpu::Job;

use super::authentication::Proof;
use super::schedule::{K_3, K_4, KEYSTREAM_2, Schedule};
use super::{Agreed, Method, Parties, Result, agree, kem, negotiation, psk};
use crate::HandshakeFailure::{BadKeyShare, Malformed};
use crate::cbor::{Bytes, cbor};
use crate::credentials::Identifier;

/// A responder that waits for the initiator's next message.
#[derive(Debug)]
pub struct Responder {
    end: kem::End,
    method: Method,
    /// Kept where the initiator has a static Diffie–Hellman key.
    ephemeral_secret: Vec<u8>,
    /// After message_4 of the KEM method: what message_5 must hold, and the keys that it releases.
    pending: Option<(Vec<u8>, Agreed)>,
}

#[derive(Debug)]
pub enum Response {
    /// The initiator has more to send.
    Continue(Vec<u8>, Box<Responder>),
    /// The initiator is authenticated. The bytes are message_4, or none after message_5.
    Complete(Vec<u8>, Box<Agreed>),
}

impl Responder {
    /// Returns message_2. `parties` have the algorithms of the `negotiated` suite, if there is one. `next_id` offers
    /// connection identifiers until one differs from the initiator's.
    pub fn start(
        job: &mut Job,
        parties: Parties,
        negotiated: Option<i8>,
        message: &[u8],
        next_id: impl FnMut() -> Identifier,
    ) -> Result<(Self, Vec<u8>)> {
        let (own, peer) = (&parties.own.contact, &parties.peer.policy);
        let (usual, suite) =
            (Method::between(peer, &own.policy)?, super::suite(peer, &own.policy, negotiated));
        let mut decoder = Decoder::new(message);
        let (number, selected) =
            (decoder.u8().ok(), negotiation::decode(&mut decoder).and_then(|mut suites| suites.pop()));
        let g_x = decoder.bytes().map_err(|_| Malformed)?;
        let peer_id = Identifier::decode(&mut decoder).ok_or(Malformed)?;
        let mut methods = [usual].into_iter().chain((!parties.psks.is_empty()).then_some(Method::Psk));
        let method = methods
            .find(|method| (number, selected) == (Some(*method as u8), Some(suite.id)))
            .ok_or(Malformed)?;
        let own_id = std::iter::repeat_with(next_id).find(|id| *id != peer_id).ok_or(Malformed)?;

        let kem = peer.kem.clone().compact();
        let (g_y, secret, ephemeral_secret) = if method.needs_diffie_hellman() {
            let keys = job.kem_keygen(&kem);
            (keys.public, agree(job, &kem, &keys.secret, g_x)?, keys.secret)
        } else {
            let shared = job.encaps(&kem, g_x).map_err(|_| BadKeyShare)?;
            (shared.ciphertext, shared.secret, Vec::new())
        };
        let mut schedule = Schedule::new(suite, &suite.hash.digest(message), &g_y, &secret);
        let at_th_2 = schedule.clone();
        let plaintext_2 = match method {
            Method::Kem => kem::End::introduction(&own_id, own),
            Method::Psk => {
                schedule.absorb(&[], &[&own_id.encode()]);
                own_id.encode()
            }
            _ => Proof::of_responder(&own_id).make(job, parties, &mut schedule, g_x)?,
        };
        let message_2 = cbor![Bytes(&[g_y, at_th_2.apply_keystream(KEYSTREAM_2, &plaintext_2)].concat())];
        Ok((
            Self { end: kem::End { schedule, own_id, peer_id }, method, ephemeral_secret, pending: None },
            message_2,
        ))
    }

    pub fn id(&self) -> &Identifier {
        &self.end.own_id
    }

    /// Takes message_3 or message_5.
    pub fn handle(mut self, job: &mut Job, parties: Parties, message: &[u8]) -> Result<Response> {
        if let Some((plaintext_5, agreed)) = self.pending {
            self.end.check_message_5(message, &plaintext_5)?;
            return Ok(Response::Complete(Vec::new(), agreed.into()));
        }
        let schedule = &mut self.end.schedule;
        match self.method {
            Method::Kem => {
                let (message_4, plaintext_5, agreed) = self.end.make_message_4(job, parties, message)?;
                self.pending = Some((plaintext_5, agreed));
                return Ok(Response::Continue(message_4, self.into()));
            }
            Method::Psk => psk::check_message_3(parties, schedule, message)?,
            _ => {
                let plaintext_3 = schedule.open(K_3, message)?;
                Proof::of_initiator().check(
                    job,
                    parties.peer,
                    schedule,
                    &self.ephemeral_secret,
                    &plaintext_3,
                )?;
            }
        }
        let agreed = schedule.export(&self.end.own_id, &self.end.peer_id);
        Ok(Response::Complete(schedule.seal(K_4, &[]), agreed.into()))
    }
}
