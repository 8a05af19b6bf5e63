//! The code behind each scheme, one source of it a file.
//!
//! Engines are given only keys, ciphertexts and signatures of the right length: `Kem` and `Signer` check it.

pub mod curve25519;
mod ecdsa_signing;
mod falcon_key;
pub mod fips205;
pub mod liboqs;
pub mod nist_curves;
pub mod ntru;
pub mod rsa;
pub mod slh_dsa;
pub mod stateful;

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, PoisonError};

use lru::LruCache;
use rand::Rng;

use super::{CryptoError, Encapsulation, KeyPair};

pub enum Engine {
    Kem(Box<dyn KemEngine>),
    Signature(Box<dyn SignatureEngine>),
}

/// In bytes.
#[derive(Debug, Clone, Copy)]
pub struct KemSizes {
    pub public_key: usize,
    pub secret_key: usize,
    pub ciphertext: usize,
    pub shared_secret: usize,
}

/// In bytes. `signature` is the largest.
#[derive(Debug, Clone, Copy)]
pub struct SignatureSizes {
    pub public_key: usize,
    pub secret_key: usize,
    pub signature: usize,
}

pub trait KemEngine: Send + Sync {
    fn sizes(&self) -> KemSizes;
    fn keygen(&self, rng: &mut dyn Rng) -> KeyPair;
    fn encaps(&self, public: &[u8], rng: &mut dyn Rng) -> Result<Encapsulation, CryptoError>;
    fn decaps(&self, secret: &[u8], ciphertext: &[u8]) -> Result<Vec<u8>, CryptoError>;

    /// The same scheme with a shorter encoding, where it has one.
    fn compact(&self) -> Option<&'static dyn KemEngine> {
        None
    }
}

pub trait SignatureEngine: Send + Sync {
    fn sizes(&self) -> SignatureSizes;
    fn keygen(&self, rng: &mut dyn Rng) -> KeyPair;
    fn sign(&self, secret: &[u8], message: &[u8], rng: &mut dyn Rng) -> Result<Vec<u8>, CryptoError>;
    fn verify(&self, public: &[u8], message: &[u8], signature: &[u8]) -> bool;

    /// A stateful scheme's public key, and what signs under it.
    fn one_time_keys(&self, _rng: &mut dyn Rng) -> Option<(Vec<u8>, Box<dyn OneTimeKeys>)> {
        None
    }

    /// See `conformance::verify_with_context`.
    fn verify_with_context(
        &self,
        _public: &[u8],
        _message: &[u8],
        _context: &[u8],
        _signature: &[u8],
    ) -> Option<bool> {
        None
    }

    /// See `conformance::verify_internal`.
    fn verify_internal(&self, _public: &[u8], _message: &[u8], _signature: &[u8]) -> Option<bool> {
        None
    }
}

/// The leaves of a stateful scheme's tree.
pub trait OneTimeKeys {
    /// Spends one. `None` if none is left.
    fn sign_with_next(&mut self, message: &[u8], rng: &mut dyn Rng) -> Option<Vec<u8>>;
}

/// The secret keys used last, in their expanded form. Expanding a classical key costs as much as signing with it,
/// and a device does it once, so neither a benchmark nor nodes that sign in turn should pay for it each time.
pub struct RecentKeys<T>(Mutex<LruCache<Vec<u8>, Arc<T>>>);

const RECENT_KEYS: NonZeroUsize = NonZeroUsize::new(1024).unwrap();

impl<T> Default for RecentKeys<T> {
    fn default() -> Self {
        let mut keys = LruCache::unbounded();
        // `new` would take the room at once, for every scheme of the catalogue.
        keys.resize(RECENT_KEYS);
        Self(Mutex::new(keys))
    }
}

impl<T> RecentKeys<T> {
    pub fn get(&self, secret: &[u8], expand: impl FnOnce() -> Option<T>) -> Result<Arc<T>, CryptoError> {
        let mut keys = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        keys.try_get_or_insert_ref(secret, || expand().map(Arc::new).ok_or(CryptoError::SecretKey)).cloned()
    }
}
