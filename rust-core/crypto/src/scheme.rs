//! What is known about one scheme without running it.

use std::fmt;

use der::asn1::ObjectIdentifier;

use super::engine::slh_dsa::Parameters;
use super::engine::stateful::Tree;
use super::engine::{Engine, KemEngine, SignatureEngine};

/// What a scheme is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Kem,
    Signature,
}

impl Kind {
    /// The operations that every scheme of this kind has.
    pub fn operations(self) -> &'static [Operation] {
        match self {
            Self::Kem => &[Operation::Keygen, Operation::Encaps, Operation::Decaps],
            Self::Signature => &[Operation::Keygen, Operation::Sign, Operation::Verify],
        }
    }
}

/// A piece of work that a device is charged for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Operation {
    Keygen,
    Encaps,
    Decaps,
    Sign,
    Verify,
}

/// One parameter set of one algorithm.
pub struct Scheme {
    pub name: &'static str,
    pub kind: Kind,
    /// The algorithm that this is a parameter set of.
    pub family: &'static str,
    /// The document, or the version of the submission, that the code follows.
    pub standard: &'static str,
    /// The claimed NIST security category. Classical schemes have none.
    pub nist_level: Option<u8>,
    pub public_key_bytes: usize,
    pub secret_key_bytes: usize,
    pub ciphertext_bytes: Option<usize>,
    pub shared_secret_bytes: Option<usize>,
    /// The largest signature. See also [`Scheme::typical_signature_bytes`].
    pub signature_bytes: Option<usize>,
    /// Present where signatures differ in length.
    pub(super) signature_spread: Option<Spread>,
    pub(super) hash_based: Option<Parameters>,
    /// Present for LMS and XMSS.
    pub(super) stateful: Option<Tree>,
    pub(super) identifier: Option<Identifier>,
    pub(super) engine: Engine,
}

/// How a certificate names a signature scheme.
#[derive(Debug, Clone, Copy)]
pub enum Identifier {
    /// One identifier for the key and the signature, both of which are carried as they are.
    Registered(ObjectIdentifier),
    /// The same, under an arc of our own.
    Private(u8),
    /// The same, under two arcs that derive from the name of a hybrid, or of a KEM without an identifier.
    Hybrid([u8; 2]),
    /// RFC 5480 and RFC 5758.
    Ecdsa { curve: ObjectIdentifier, signature: ObjectIdentifier },
    /// RFC 4055: PKCS #1 v1.5 with SHA-256.
    Rsa,
}

/// The distribution of a signature's length.
#[derive(Debug, Clone, Copy)]
pub(super) struct Spread {
    pub mean_bytes: f64,
    pub deviation_bytes: f64,
}

impl Scheme {
    /// The mean length of a signature, rounded. Only unpadded Falcon's is below the largest.
    pub fn typical_signature_bytes(&self) -> Option<usize> {
        self.signature_spread.map(|spread| spread.mean_bytes.round() as usize).or(self.signature_bytes)
    }

    /// How many one-time keys a stateful scheme has. `None` for any other.
    pub fn signatures_per_key(&self) -> Option<u64> {
        self.stateful.map(|tree| 1 << tree.height)
    }

    /// The mean number of hash calls in an operation of a hash-based set, and `None` for any other. For LMS and XMSS it
    /// counts blocks of SHA-256, of which most calls in SLH-DSA-SHA2-128 take one. For SLH-DSA and SPHINCS+,
    /// `Sign` is **uncached**: the signer keeps only its secret key, and rebuilds the top tree each time.
    pub fn hash_calls(&self, operation: Operation) -> Option<f64> {
        let Some(parameters) = self.hash_based else {
            return Some(self.stateful?.blocks()[self.place_of(operation)?]);
        };
        match operation {
            Operation::Keygen => Some(parameters.keygen_hash_calls()),
            Operation::Sign => Some(parameters.sign_hash_calls()),
            Operation::Verify => Some(parameters.verify_hash_calls()),
            Operation::Encaps | Operation::Decaps => None,
        }
    }

    /// The blocks of SHA-512 in those calls, for the sets that use it beside SHA-256.
    pub fn sha512_blocks(&self, operation: Operation) -> Option<f64> {
        Some(self.hash_based?.sha512_blocks()?[self.place_of(operation)?])
    }

    fn place_of(&self, operation: Operation) -> Option<usize> {
        self.kind.operations().iter().position(|&known| known == operation)
    }

    /// The hash calls in signing when the signer keeps the whole top tree from key generation (**cached**). For
    /// an SP 800-230 set that tree takes 96 to 128 MiB.
    pub fn cached_sign_hash_calls(&self) -> Option<f64> {
        self.hash_based.map(|parameters| parameters.cached_sign_hash_calls())
    }

    pub(super) fn kem_engine(&self) -> &dyn KemEngine {
        match &self.engine {
            Engine::Kem(engine) => engine.as_ref(),
            Engine::Signature(_) => unreachable!("a `Kem` holds only KEMs"),
        }
    }

    pub(super) fn signature_engine(&self) -> &dyn SignatureEngine {
        match &self.engine {
            Engine::Signature(engine) => engine.as_ref(),
            Engine::Kem(_) => unreachable!("a `Signer` holds only signature schemes"),
        }
    }
}

impl PartialEq for Scheme {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Scheme {}

impl fmt::Debug for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl fmt::Display for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}
