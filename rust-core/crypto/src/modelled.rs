//! Stand-ins with a scheme's sizes and none of its computation.
//!
//! Everything derives from a fingerprint of the public key, so anyone could forge. They only have to notice
//! what a simulation does: altered bytes and wrong keys.

use pqsim_base::random::Stream;
use rand::{Rng, SeedableRng};
use rand_distr::{Distribution, StandardNormal};
use sha2::{Digest, Sha256};

use super::engine::KemSizes;
use super::{CryptoError, Encapsulation, KeyPair, Scheme, random_bytes};

/// Fits the shortest secret key, MAYO-1's 24 B.
const FINGERPRINT_BYTES: usize = 16;
const NONCE_BYTES: usize = 16;

type Fingerprint = [u8; FINGERPRINT_BYTES];

pub(super) fn keygen(public_bytes: usize, secret_bytes: usize, rng: &mut dyn Rng) -> KeyPair {
    let mut public = random_bytes(public_bytes, rng);
    // As in an RSA modulus, whose length in a certificate depends on it.
    public[0] |= 0x80;
    KeyPair { secret: secret_key(&fingerprint(&public), secret_bytes), public }
}

pub(super) fn encaps(sizes: KemSizes, public: &[u8], rng: &mut dyn Rng) -> Encapsulation {
    let ciphertext = random_bytes(sizes.ciphertext, rng);
    Encapsulation { secret: shared_secret(sizes, &fingerprint(public), &ciphertext), ciphertext }
}

pub(super) fn decaps(sizes: KemSizes, secret: &[u8], ciphertext: &[u8]) -> Result<Vec<u8>, CryptoError> {
    Ok(shared_secret(sizes, open(secret)?, ciphertext))
}

pub(super) fn agree(sizes: KemSizes, secret: &[u8], public: &[u8]) -> Result<Vec<u8>, CryptoError> {
    let (own, other) = (*open(secret)?, fingerprint(public));
    Ok(shared_secret(sizes, &own.min(other), &own.max(other)))
}

pub(super) fn sign(
    scheme: &Scheme,
    secret: &[u8],
    message: &[u8],
    rng: &mut dyn Rng,
) -> Result<Vec<u8>, CryptoError> {
    Ok(signature(scheme, open(secret)?, &random_bytes(NONCE_BYTES, rng), message))
}

pub(super) fn verify(scheme: &Scheme, public: &[u8], message: &[u8], given: &[u8]) -> bool {
    given
        .get(..NONCE_BYTES)
        .is_some_and(|nonce| given == signature(scheme, &fingerprint(public), nonce, message))
}

fn fingerprint(public: &[u8]) -> Fingerprint {
    let digest = Sha256::digest(public);
    std::array::from_fn(|index| digest[index])
}

fn expand(inputs: &[&[u8]]) -> Stream {
    Stream::from_seed(inputs.iter().fold(Sha256::new(), Sha256::chain_update).finalize().into())
}

/// The fingerprint, then filling that derives from it so that no byte of the key can change unnoticed.
fn secret_key(key: &Fingerprint, length: usize) -> Vec<u8> {
    [key, &random_bytes(length - FINGERPRINT_BYTES, &mut expand(&[key]))[..]].concat()
}

fn open(secret: &[u8]) -> Result<&Fingerprint, CryptoError> {
    secret.first_chunk().filter(|key| secret == secret_key(key, secret.len())).ok_or(CryptoError::SecretKey)
}

fn shared_secret(sizes: KemSizes, key: &Fingerprint, ciphertext: &[u8]) -> Vec<u8> {
    random_bytes(sizes.shared_secret, &mut expand(&[key, ciphertext]))
}

fn signature(scheme: &Scheme, key: &Fingerprint, nonce: &[u8], message: &[u8]) -> Vec<u8> {
    let mut stream = expand(&[key, nonce, message, scheme.name.as_bytes()]);
    let largest = scheme.signature_engine().sizes().signature;
    let length = scheme.signature_spread.map_or(largest, |spread| {
        let deviations: f64 = StandardNormal.sample(&mut stream);
        ((spread.mean_bytes + deviations * spread.deviation_bytes).round() as usize).min(largest)
    });
    [nonce, &random_bytes(length - NONCE_BYTES, &mut stream)].concat()
}
