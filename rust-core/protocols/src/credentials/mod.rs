//! Identity keys and certificates, provisioned before the run at no cost.

use std::collections::BTreeMap;
use std::rc::Rc;

use minicbor::Decoder;
use pqsim_base::ids::NodeId;
use pqsim_base::random;
use pqsim_crypto::certificate::Authority;
use pqsim_crypto::{Kem, Signer};
use pqsim_device::cpu::Job;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::cbor::{Bytes, cbor};

/// COSE header parameters (RFC 9052, RFC 9360).
const KID: i64 = 4;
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

/// What a node's peers are told about it beforehand.
#[derive(Debug, Clone)]
pub struct Contact {
    /// The subject that its certificate must have.
    pub name: String,
    /// The KEM that it uses when it starts a handshake.
    pub kem: Kem,
    pub signer: Signer,
    pub credentials: Credentials,
    pub authority_key: Vec<u8>,
    /// Peers look at this only when credentials go by reference.
    pub certificate: Vec<u8>,
}

#[derive(Debug, Clone)]
pub struct Identity {
    pub contact: Rc<Contact>,
    pub secret_key: Vec<u8>,
}

/// Issues identities, under one certificate authority per signature algorithm.
pub struct Provisioner {
    seed: u64,
    /// By the algorithm's name, and whether it is modelled.
    authorities: BTreeMap<(String, bool), Authority>,
}

impl Provisioner {
    pub fn new(seed: u64) -> Self {
        Self { seed, authorities: BTreeMap::new() }
    }

    pub fn issue(&mut self, node: NodeId, kem: &Kem, signer: &Signer, credentials: Credentials) -> Identity {
        let authority = self
            .authorities
            .entry((signer.to_string(), signer.is_modelled()))
            .or_insert_with(|| Authority::new(signer, &mut random::stream(self.seed, 0, "authority")));
        let mut random = random::stream(self.seed, node, "identity");
        let keys = signer.keygen(&mut random);
        let name = format!("node-{node}");
        let certificate = authority.issue(node + 1, &name, &keys.public, &mut random);
        let (kem, signer, authority_key) = (kem.clone(), signer.clone(), authority.public_key().to_vec());
        Identity {
            contact: Rc::new(Contact { name, kem, signer, credentials, authority_key, certificate }),
            secret_key: keys.secret,
        }
    }
}

impl Contact {
    /// Checks that the authority issued `certificate` to this node, and returns the key in it.
    pub fn verify_certificate(&self, job: &mut Job, certificate: &[u8]) -> Option<Vec<u8>> {
        let certified = job.verify_certificate(&self.signer, &self.authority_key, certificate)?;
        (certified.subject == self.name).then_some(certified.public_key)
    }

    /// The certificate, if its peers hold it beforehand.
    pub(crate) fn provisioned_certificate(&self) -> Option<&[u8]> {
        (self.credentials == Credentials::ByReference).then_some(&self.certificate)
    }

    /// The entry of a COSE header map that carries or names this node's certificate.
    pub(crate) fn header_entry(&self, credentials: Credentials) -> Vec<u8> {
        match credentials {
            Credentials::ByValue => cbor![X5CHAIN, Bytes(&self.certificate)],
            Credentials::ByReference => cbor![X5T, (SHA_256_64, Bytes(&thumbprint(&self.certificate)))],
            Credentials::RawKey => cbor![KID, Bytes(self.name.as_bytes())],
        }
    }
}

fn thumbprint(certificate: &[u8]) -> [u8; 8] {
    *Sha256::digest(certificate).first_chunk().expect("SHA-256 is longer than 8 bytes")
}

/// A received certificate, or the hash of one.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Presented<'a> {
    Certificate(&'a [u8]),
    Thumbprint(&'a [u8]),
}

impl<'a> Presented<'a> {
    /// Reads what [`Contact::header_entry`] wrote.
    pub fn decode(decoder: &mut Decoder<'a>) -> Option<Self> {
        match decoder.i64().ok()? {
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
        }
    }
}
