//! Key encapsulation, signatures and certificates, all seeded.
//!
//! A [`Scheme`] is one row of the catalogue. A [`Kem`] or a [`Signer`] is what a scenario names: one scheme or a
//! hybrid of several, computed for real or modelled. To add a scheme, add its row to `catalogue.rs`.
//!
//! This code serves simulations. It does not wipe secrets or hide its timing, so it must not protect real data.

pub mod cache;
mod catalogue;
pub mod certificate;
pub mod conformance;
mod engine;
mod firmware;
mod hybrid;
mod kem;
mod modelled;
mod playback;
mod progress;
mod scheme;
mod signer;

pub use catalogue::schemes;
pub use firmware::{FirmwareSigner, SigningKey};
pub use hybrid::NameError;
pub use kem::Kem;
pub use progress::on_progress;
pub use scheme::{Kind, Operation, Scheme};
pub use signer::Signer;

/// A public key and its secret key, each in the scheme's own encoding.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct KeyPair {
    pub public: Vec<u8>,
    pub secret: Vec<u8>,
}

/// What encapsulating gives: a ciphertext to send, and the secret that its receiver will derive.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Encapsulation {
    pub ciphertext: Vec<u8>,
    pub secret: Vec<u8>,
}

/// Why a key or a ciphertext was refused.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum CryptoError {
    #[error("the {what} has {given} B where {expected} B are needed")]
    Length { what: &'static str, given: usize, expected: usize },
    #[error("the public key is not valid")]
    PublicKey,
    #[error("the secret key is not valid")]
    SecretKey,
    #[error("the ciphertext is not valid for this key")]
    Ciphertext,
    #[error("a stateful scheme cannot sign with a secret key that is given as bytes")]
    Stateful,
    #[error("the key is exhausted: all its {signatures} one-time keys are spent. Choose a taller tree")]
    Exhausted { signatures: u64 },
}

fn check_length(what: &'static str, bytes: &[u8], expected: usize) -> Result<(), CryptoError> {
    if bytes.len() == expected {
        Ok(())
    } else {
        Err(CryptoError::Length { what, given: bytes.len(), expected })
    }
}

fn random_bytes(length: usize, rng: &mut dyn rand::Rng) -> Vec<u8> {
    let mut bytes = vec![0; length];
    rng.fill_bytes(&mut bytes);
    bytes
}
