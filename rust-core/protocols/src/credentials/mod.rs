//! Identity keys, certificates and pre-shared keys, provisioned before the run at no cost.

pub(crate) mod claims;
mod identifier;
mod provisioner;

use std::rc::Rc;

pub use identifier::Identifier;
use minicbor::Decoder;
use pqsim_crypto::{Kem, Operation, Signer, certificate};
use pqsim_device::cpu::Job;
pub use provisioner::Provisioner;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::cbor::{Bytes, cbor};
use crate::suite::DraftSuite;

/// COSE header parameters (RFC 9052, RFC 9360).
pub(crate) const KID: i64 = 4;
const X5CHAIN: i64 = 33;
const X5T: i64 = 34;
const SHA_256_64: i64 = -15;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Credentials {
    /// Each side sends its certificate.
    ByValue,
    /// Each side sends a hash of a certificate that the other already holds.
    ByReference,
    /// Each side names a public key that the other already holds and trusts. There is no certificate.
    RawKey,
}

/// How each end of a handshake proves who it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Authentication {
    /// It signs the handshake.
    Signature,
    /// It has a long-term Diffie–Hellman key.
    StaticDh,
    /// It has a long-term KEM key.
    Kem,
    /// The two ends share a secret beforehand.
    Psk,
}

impl Authentication {
    /// Whether the other end verifies a signature for it: the end's own, or that on a certificate which it sends.
    pub fn needs_signatures(self, credentials: Credentials) -> bool {
        match self {
            Self::Signature => true,
            Self::StaticDh | Self::Kem => credentials == Credentials::ByValue,
            Self::Psk => false,
        }
    }
}

/// What a node is configured with, which its peers know too.
#[derive(Debug, Clone)]
pub struct Policy {
    /// The KEM that it uses when it starts a handshake, and that of its long-term key if it does not sign.
    pub kem: Kem,
    /// The scheme of its signatures, and of its authority's.
    pub signer: Signer,
    pub authentication: Authentication,
    pub credentials: Credentials,
    pub draft_suite: Option<DraftSuite>,
}

impl Policy {
    /// The form of its long-term key, if that is not for signing. Certificates and COSE keys hold whole points.
    pub(crate) fn static_kem(&self) -> Kem {
        if self.kem.is_diffie_hellman() { self.kem.clone() } else { self.kem.clone().compact() }
    }
}

/// What a node's peers are told about it beforehand.
#[derive(Debug, Clone)]
pub struct Contact {
    /// The subject that its certificate must have.
    pub name: String,
    pub policy: Policy,
    /// Names its raw key.
    pub kid: Identifier,
    pub authority_key: Vec<u8>,
    /// Its certificate in DER, or for a raw key its CWT claims set. Peers do not look at one that goes by value.
    pub credential: Vec<u8>,
    /// The key in that.
    pub public_key: Vec<u8>,
}

#[derive(Debug, Clone)]
pub struct Identity {
    pub contact: Rc<Contact>,
    pub secret_key: Vec<u8>,
}

/// A secret of two nodes, which was provisioned or comes from their last handshake.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Psk {
    pub kid: Identifier,
    pub key: Vec<u8>,
}

impl Contact {
    /// Checks that the authority issued `der` to this node, and returns the key in it.
    pub fn verify_certificate(&self, job: &mut Job, der: &[u8]) -> Option<Vec<u8>> {
        let Self { policy, authority_key, .. } = self;
        let certified = if policy.authentication == Authentication::Signature {
            job.verify_certificate(&policy.signer, authority_key, der)
        } else {
            let certified =
                certificate::verify_for_kem(&policy.signer, authority_key, der, &policy.static_kem());
            job.charge(policy.signer.parts(), Operation::Verify, certified.is_ok().then_some(0));
            certified.ok()
        }?;
        (certified.subject == self.name).then_some(certified.public_key)
    }

    /// The certificate, if its peers hold it beforehand.
    pub(crate) fn provisioned_certificate(&self) -> Option<&[u8]> {
        (self.policy.credentials == Credentials::ByReference).then_some(&self.credential)
    }

    /// The node's raw key, if it has one and `presented` names it.
    pub(crate) fn raw_key(&self, presented: Presented) -> Option<&[u8]> {
        (self.policy.credentials == Credentials::RawKey && presented == Presented::Kid(&self.kid.0))
            .then_some(&self.public_key)
    }

    /// The entry of a COSE header map that carries or names this node's credential. A raw key is only ever named.
    pub(crate) fn header_entry(&self, credentials: Credentials) -> Vec<u8> {
        match (self.policy.credentials, credentials) {
            (Credentials::RawKey, _) => cbor![KID, Bytes(&self.kid.0)],
            (_, Credentials::ByValue) => cbor![X5CHAIN, Bytes(&self.credential)],
            _ => cbor![X5T, (SHA_256_64, Bytes(&thumbprint(&self.credential)))],
        }
    }
}

fn thumbprint(certificate: &[u8]) -> [u8; 8] {
    *Sha256::digest(certificate).first_chunk().expect("SHA-256 is longer than 8 bytes")
}

/// A received certificate, the hash of one, or the name of a raw key.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Presented<'a> {
    Certificate(&'a [u8]),
    Thumbprint(&'a [u8]),
    Kid(&'a [u8]),
}

impl<'a> Presented<'a> {
    /// Reads what [`Contact::header_entry`] wrote.
    pub fn decode(decoder: &mut Decoder<'a>) -> Option<Self> {
        match decoder.i64().ok()? {
            KID => decoder.bytes().ok().map(Self::Kid),
            X5CHAIN => decoder.bytes().ok().map(Self::Certificate),
            X5T if decoder.array().ok()? == Some(2) && decoder.i64().ok()? == SHA_256_64 => {
                decoder.bytes().ok().map(Self::Thumbprint)
            }
            _ => None,
        }
    }

    /// The certificate itself, if it came along or is the `known` one.
    pub fn resolve(self, known: Option<&'a [u8]>) -> Option<&'a [u8]> {
        match self {
            Self::Certificate(certificate) => Some(certificate),
            Self::Thumbprint(hash) => known.filter(|certificate| thumbprint(certificate) == hash),
            Self::Kid(_) => None,
        }
    }
}
