//! Cipher suites: the hash and the AEAD that go with a KEM and a signature (RFC 9528 §3.6, §10.2).

use aes::Aes128;
use aes_gcm::aead::{self, KeyInit, Payload};
use aes_gcm::{Aes128Gcm, Aes256Gcm};
use ccm::consts::{U8, U13, U16};
use cshake::CShake256;
use cshake::digest::{ExtendableOutput, Update};
use hkdf::Hkdf;
use pqsim_crypto::{Kem, Scheme, Signer};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256, Sha384};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Suite {
    pub id: i8,
    pub hash: Hash,
    /// Protects message_3 and those after it.
    pub handshake_aead: Aead,
    /// OSCORE derives its keys with this.
    pub application_hash: Hash,
    /// Protects OSCORE's messages.
    pub application_aead: Aead,
}

/// The suites that draft-ietf-lake-pqsuites-02 (§6.4) has for ML-KEM-512 with ML-DSA-44.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum DraftSuite {
    /// SHAKE256 and AES-CCM.
    Tbd1,
    /// SHAKE256 and AES-256-GCM.
    Tbd2,
}

impl DraftSuite {
    /// Whether they are for these algorithms.
    pub fn cover(kem: &Kem, signers: &[&Signer]) -> bool {
        are(kem, signers, ("ML-KEM-512", "ML-DSA-44"))
    }

    /// The draft has no numbers yet.
    fn suite(self) -> Suite {
        let (handshake_aead, application_aead) = match self {
            Self::Tbd1 => (Aead::Aes128Ccm16, Aead::Aes128Ccm8),
            Self::Tbd2 => (Aead::Aes256Gcm, Aead::Aes256Gcm),
        };
        Suite {
            hash: Hash::Shake256,
            handshake_aead,
            ..Suite::new(PRIVATE_ID, Hash::Sha256, application_aead)
        }
    }
}

const REGISTERED: [((&str, &str), Suite); 4] = [
    (("X25519", "Ed25519"), Suite::new(0, Hash::Sha256, Aead::Aes128Ccm8)),
    (("ECDH-P256", "ECDSA-P256"), Suite::new(2, Hash::Sha256, Aead::Aes128Ccm8)),
    (("X25519", "ECDSA-P256"), Suite::new(6, Hash::Sha256, Aead::Aes128Gcm)),
    (("ECDH-P384", "ECDSA-P384"), Suite::new(24, Hash::Sha384, Aead::Aes256Gcm)),
];

/// Every other combination takes a private-use number.
const PRIVATE_ID: i8 = -24;

/// It has the tags of the draft's TBD1: 16 bytes in the handshake, and 8 after it. That one's handshake uses CCM, which
/// stops at 65,535 bytes: less than a message_3 with the largest certificates.
const PRIVATE_128_BIT: Suite =
    Suite { handshake_aead: Aead::Aes128Gcm, ..Suite::new(PRIVATE_ID, Hash::Sha256, Aead::Aes128Ccm8) };

/// As suite 24. With ML-KEM-1024 and ML-DSA-87 it is the draft's TBD3.
const PRIVATE_STRONGER: Suite = Suite::new(PRIVATE_ID, Hash::Sha384, Aead::Aes256Gcm);

impl Suite {
    const fn new(id: i8, hash: Hash, aead: Aead) -> Self {
        Self { id, hash, handshake_aead: aead, application_hash: hash, application_aead: aead }
    }

    /// `signers` are the schemes that the handshake uses. Without any, the KEM decides.
    pub fn select(kem: &Kem, signers: &[&Signer], draft: Option<DraftSuite>) -> Self {
        if let Some((_, suite)) = REGISTERED.iter().find(|(names, _)| are(kem, signers, *names)) {
            return *suite;
        }
        if let Some(draft) = draft.filter(|_| DraftSuite::cover(kem, signers)) {
            return draft.suite();
        }
        // A hybrid is as strong as its strongest part, and a suite as its weakest algorithm.
        let mut algorithms = signers.iter().map(|signer| signer.parts()).chain([kem.parts()]);
        if algorithms.all(|parts| parts.iter().any(|part| has_192_bits(part))) {
            PRIVATE_STRONGER
        } else {
            PRIVATE_128_BIT
        }
    }

    pub fn registered(id: i8) -> Option<Self> {
        REGISTERED.iter().map(|(_, suite)| *suite).find(|suite| suite.id == id)
    }

    /// The MAC of an end that does not sign. In each suite here it is as long as the handshake's tag.
    pub fn mac_bytes(self) -> usize {
        if self.handshake_aead == Aead::Aes128Ccm8 { 8 } else { 16 }
    }
}

fn are(kem: &Kem, signers: &[&Signer], (kem_name, signer_name): (&str, &str)) -> bool {
    kem.to_string() == kem_name && signers.iter().all(|signer| signer.to_string() == signer_name)
}

/// NIST's category 3 is that of AES-192. Of the classical schemes, only those on P-384 are as strong.
fn has_192_bits(scheme: &Scheme) -> bool {
    scheme.nist_level.map_or(scheme.name.ends_with("P384"), |category| category >= 3)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hash {
    Sha256,
    Sha384,
    /// With 512 bits of output, and KMAC256 in the place of HKDF (RFC 9528 §4.1).
    Shake256,
}

impl Hash {
    pub fn bytes(self) -> usize {
        match self {
            Self::Sha256 => 32,
            Self::Sha384 => 48,
            Self::Shake256 => 64,
        }
    }

    /// The most that one expansion yields.
    pub fn max_expansion(self) -> usize {
        if self == Self::Shake256 { usize::MAX } else { 255 * self.bytes() }
    }

    pub fn digest(self, data: &[u8]) -> Vec<u8> {
        match self {
            Self::Sha256 => Sha256::digest(data).to_vec(),
            Self::Sha384 => Sha384::digest(data).to_vec(),
            // Without a name, cSHAKE is SHAKE.
            Self::Shake256 => CShake256::default().chain(data).finalize_boxed(self.bytes()).into(),
        }
    }

    pub fn extract(self, salt: &[u8], secret: &[u8]) -> Vec<u8> {
        match self {
            Self::Sha256 => Hkdf::<Sha256>::extract(Some(salt), secret).0.to_vec(),
            Self::Sha384 => Hkdf::<Sha384>::extract(Some(salt), secret).0.to_vec(),
            Self::Shake256 => kmac256(salt, secret, self.bytes()),
        }
    }

    pub fn expand(self, prk: &[u8], info: &[u8], length: usize) -> Vec<u8> {
        let mut output = vec![0; length];
        match self {
            Self::Sha256 => Hkdf::<Sha256>::from_prk(prk).map(|kdf| kdf.expand(info, &mut output)),
            Self::Sha384 => Hkdf::<Sha384>::from_prk(prk).map(|kdf| kdf.expand(info, &mut output)),
            Self::Shake256 => return kmac256(prk, info, length),
        }
        .expect("a pseudorandom key is as long as its hash")
        .expect("callers keep within `max_expansion`");
        output
    }
}

/// SP 800-185 §4, with no customisation string.
fn kmac256(key: &[u8], data: &[u8], length: usize) -> Vec<u8> {
    const RATE: u8 = 136;
    let bits =
        |bytes: usize| Vec::from_iter((8 * bytes).to_be_bytes().into_iter().skip_while(|byte| *byte == 0));
    let (key_bits, output_bits) = (bits(key.len()), bits(length));
    let mut block = [&[1, RATE, key_bits.len() as u8], &key_bits[..], key].concat();
    block.resize(block.len().next_multiple_of(RATE.into()), 0);
    let hasher = CShake256::new_with_function_name(b"KMAC", b"").chain(block).chain(data);
    hasher.chain(&output_bits).chain([output_bits.len() as u8]).finalize_boxed(length).into()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Aead {
    /// AES-CCM-16-64-128.
    Aes128Ccm8,
    /// AES-CCM-16-128-128.
    Aes128Ccm16,
    Aes128Gcm,
    Aes256Gcm,
}

type Aes128Ccm8 = ccm::Ccm<Aes128, U8, U13>;

impl Aead {
    pub fn cose_algorithm(self) -> u8 {
        match self {
            Self::Aes128Ccm8 => 10,
            Self::Aes128Ccm16 => 30,
            Self::Aes128Gcm => 1,
            Self::Aes256Gcm => 3,
        }
    }

    pub fn key_bytes(self) -> usize {
        if self == Self::Aes256Gcm { 32 } else { 16 }
    }

    pub fn nonce_bytes(self) -> usize {
        if matches!(self, Self::Aes128Ccm8 | Self::Aes128Ccm16) { 13 } else { 12 }
    }

    pub fn seal(self, key: &[u8], nonce: &[u8], aad: &[u8], plaintext: &[u8]) -> Vec<u8> {
        self.apply(true, key, nonce, Payload { msg: plaintext, aad })
            .expect("messages are within the AEAD's limit")
    }

    pub fn open(self, key: &[u8], nonce: &[u8], aad: &[u8], ciphertext: &[u8]) -> Option<Vec<u8>> {
        self.apply(false, key, nonce, Payload { msg: ciphertext, aad })
    }

    fn apply(self, encrypt: bool, key: &[u8], nonce: &[u8], payload: Payload) -> Option<Vec<u8>> {
        fn with<C: aead::Aead + KeyInit>(
            encrypt: bool,
            key: &[u8],
            nonce: &[u8],
            data: Payload,
        ) -> Option<Vec<u8>> {
            let (cipher, nonce) = (C::new_from_slice(key).ok()?, nonce.try_into().ok()?);
            if encrypt { cipher.encrypt(nonce, data) } else { cipher.decrypt(nonce, data) }.ok()
        }
        match self {
            Self::Aes128Ccm8 => with::<Aes128Ccm8>(encrypt, key, nonce, payload),
            Self::Aes128Ccm16 => with::<ccm::Ccm<Aes128, U16, U13>>(encrypt, key, nonce, payload),
            Self::Aes128Gcm => with::<Aes128Gcm>(encrypt, key, nonce, payload),
            Self::Aes256Gcm => with::<Aes256Gcm>(encrypt, key, nonce, payload),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The values are from `openssl mac KMAC256` and Python's `hashlib.shake_256`.
    #[test]
    fn shake256_and_its_kmac_agree_with_other_implementations() {
        let (key, hash) = (Vec::from_iter(0..64), Hash::Shake256);
        assert_eq!(hex::encode(hash.expand(&key, b"pqsim", 13)), "e9d9e95772df5c2d5e99614ae6");
        assert_eq!(hex::encode(&hash.extract(&key, b"pqsim")[48..]), "da9588d2971a7ec208cf6396eb54634c");
        assert_eq!(hex::encode(&hash.digest(b"pqsim")[48..]), "aa8eaad6e4236cd23b6b12e8f8a8f11d");
    }
}
