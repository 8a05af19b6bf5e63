//! EDHOC (RFC 9528) with signatures or static Diffie–Hellman keys, and the drafts that add pre-shared keys and KEM keys.
//!
//! Any KEM takes the place of ephemeral Diffie–Hellman: its key travels in G_X, and its ciphertext in G_Y.

mod authentication;
pub mod combined;
mod initiator;
mod kem;
#[cfg(test)]
mod lakers_tests;
pub mod negotiation;
mod psk;
mod responder;
mod schedule;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod trace_tests;

pub use initiator::{Initiator, Request};
use minicbor::Decoder;
use pqsim_crypto::{Kem, Operation};
use pqsim_device::cpu::Job;
pub use responder::{Responder, Response};

use crate::HandshakeFailure::{self, BadKeyShare, Malformed, NoCommonSuite};
use crate::cbor::cbor;
use crate::credentials::{Authentication, Contact, Identifier, Identity, Policy, Psk};
pub use crate::suite::DraftSuite;
use crate::{Suite, oscore};

type Result<T, E = HandshakeFailure> = std::result::Result<T, E>;

/// The two ends of a handshake, seen from one of them.
#[derive(Clone, Copy)]
pub struct Parties<'a> {
    pub own: &'a Identity,
    pub peer: &'a Contact,
    /// Those that this end shares with the peer. An initiator that has any uses the first.
    pub psks: &'a [Psk],
}

/// What a handshake yields.
#[derive(Debug)]
pub struct Agreed {
    pub context: oscore::Context,
    /// With this the next handshake needs no long-term keys.
    pub resumption: Psk,
}

/// The values are those of METHOD. The last two are the ones that their drafts suggest.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Method {
    Signatures = 0,
    ResponderDh = 1,
    InitiatorDh = 2,
    StaticDh = 3,
    Psk = 4,
    Kem = 5,
}

impl Method {
    /// The one that the ends' long-term keys allow.
    fn between(initiator: &Policy, responder: &Policy) -> Result<Self> {
        use Authentication::{Kem, Psk, Signature, StaticDh};
        let method = match (initiator.authentication, responder.authentication) {
            (Signature, Signature) => Self::Signatures,
            (Signature, StaticDh) => Self::ResponderDh,
            (StaticDh, Signature) => Self::InitiatorDh,
            (StaticDh, StaticDh) => Self::StaticDh,
            (Psk, Psk) => Self::Psk,
            (Kem, Kem) => Self::Kem,
            _ => return Err(NoCommonSuite),
        };
        let key_fits = matches!(responder.authentication, Signature | Psk) || responder.kem == initiator.kem;
        let is_possible = key_fits && (!method.needs_diffie_hellman() || initiator.kem.is_diffie_hellman());
        is_possible.then_some(method).ok_or(NoCommonSuite)
    }

    fn needs_diffie_hellman(self) -> bool {
        matches!(self, Self::ResponderDh | Self::InitiatorDh | Self::StaticDh)
    }
}

/// A registered number that has been `negotiated` fixes the suite. Otherwise the algorithms in use do.
fn suite(initiator: &Policy, responder: &Policy, negotiated: Option<i8>) -> Suite {
    let signing =
        [initiator, responder].into_iter().filter(|end| end.authentication.needs_signatures(end.credentials));
    let fitting =
        Suite::select(&initiator.kem, &Vec::from_iter(signing.map(|end| &end.signer)), initiator.draft_suite);
    negotiated.map_or(fitting, |id| Suite::registered(id).unwrap_or(Suite { id, ..fitting }))
}

/// Diffie–Hellman, which a device's profile lists as `decaps`.
fn agree(job: &mut Job, kem: &Kem, secret: &[u8], public: &[u8]) -> Result<Vec<u8>> {
    let shared = kem.agree(secret, public);
    job.charge(kem.parts(), Operation::Decaps, shared.is_ok().then_some(0));
    shared.map_err(|_| BadKeyShare)
}

/// An error message with code 1 and the cause as its text (§6.2).
pub fn error_message(cause: HandshakeFailure) -> Vec<u8> {
    cbor![1, cause.to_string().as_str()]
}

/// The byte string that `message` starts with, and the rest.
fn split_byte_string(message: &[u8]) -> Result<(&[u8], &[u8])> {
    let mut decoder = Decoder::new(message);
    let first = decoder.bytes().map_err(|_| Malformed)?;
    Ok((first, &message[decoder.position()..]))
}

fn byte_string(message: &[u8]) -> Result<&[u8]> {
    let (bytes, rest) = split_byte_string(message)?;
    rest.is_empty().then_some(bytes).ok_or(Malformed)
}

/// The identifier that `bytes` start with, and the rest.
fn split_identifier(bytes: &[u8]) -> Result<(Identifier, &[u8])> {
    let mut decoder = Decoder::new(bytes);
    let id = Identifier::decode(&mut decoder).ok_or(Malformed)?;
    Ok((id, &bytes[decoder.position()..]))
}
