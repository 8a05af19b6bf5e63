//! Key encapsulation with one scheme or a hybrid.

use std::fmt;

use rand::Rng;
use sha2::{Digest, Sha256};

use super::catalogue::DIFFIE_HELLMAN;
use super::engine::KemEngine;
use super::hybrid::{self, append, take};
use super::{CryptoError, Encapsulation, KeyPair, Kind, NameError, Scheme, check_length, modelled};

/// A key-encapsulation mechanism. A hybrid's keys and ciphertexts are its parts', joined in the order named.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Kem {
    parts: Vec<&'static Scheme>,
    compact: bool,
    modelled: bool,
}

impl Kem {
    /// A KEM of the catalogue, or a hybrid `A+B`.
    pub fn from_name(name: &str) -> Result<Self, NameError> {
        Ok(Self { parts: hybrid::parse(name, Kind::Kem)?, compact: false, modelled: false })
    }

    pub fn parts(&self) -> &[&'static Scheme] {
        &self.parts
    }

    /// The same sizes without the computation. Both sides still agree, unless something was altered.
    #[must_use]
    pub fn modelled(self) -> Self {
        Self { modelled: true, ..self }
    }

    pub fn is_modelled(&self) -> bool {
        self.modelled
    }

    /// Sends only the x-coordinate of points on the NIST curves, as EDHOC does (RFC 9528, section 3.7).
    #[must_use]
    pub fn compact(self) -> Self {
        Self { compact: true, ..self }
    }

    pub fn public_key_bytes(&self) -> usize {
        self.engines().map(|engine| engine.sizes().public_key).sum()
    }

    pub fn secret_key_bytes(&self) -> usize {
        self.engines().map(|engine| engine.sizes().secret_key).sum()
    }

    pub fn ciphertext_bytes(&self) -> usize {
        self.engines().map(|engine| engine.sizes().ciphertext).sum()
    }

    pub fn keygen(&self, rng: &mut dyn Rng) -> KeyPair {
        let mut whole = KeyPair::default();
        for engine in self.engines() {
            let sizes = engine.sizes();
            let part = if self.modelled {
                modelled::keygen(sizes.public_key, sizes.secret_key, rng)
            } else {
                engine.keygen(rng)
            };
            append(&mut whole.public, part.public);
            append(&mut whole.secret, part.secret);
        }
        whole
    }

    pub fn encaps(&self, mut public: &[u8], rng: &mut dyn Rng) -> Result<Encapsulation, CryptoError> {
        check_length("public key", public, self.public_key_bytes())?;
        let (mut ciphertext, mut secrets) = (Vec::new(), Vec::new());
        for engine in self.engines() {
            let sizes = engine.sizes();
            let public = take(&mut public, sizes.public_key);
            let part = if self.modelled {
                modelled::encaps(sizes, public, rng)
            } else {
                engine.encaps(public, rng)?
            };
            append(&mut ciphertext, part.ciphertext);
            append(&mut secrets, part.secret);
        }
        Ok(Encapsulation { secret: self.combine(secrets, &ciphertext), ciphertext })
    }

    /// An altered ciphertext gives an error or, with most schemes, a secret that the sender does not have.
    pub fn decaps(&self, mut secret: &[u8], ciphertext: &[u8]) -> Result<Vec<u8>, CryptoError> {
        check_length("secret key", secret, self.secret_key_bytes())?;
        check_length("ciphertext", ciphertext, self.ciphertext_bytes())?;
        let mut rest = ciphertext;
        let mut secrets = Vec::new();
        for engine in self.engines() {
            let sizes = engine.sizes();
            let (secret, ciphertext) =
                (take(&mut secret, sizes.secret_key), take(&mut rest, sizes.ciphertext));
            let part = if self.modelled {
                modelled::decaps(sizes, secret, ciphertext)?
            } else {
                engine.decaps(secret, ciphertext)?
            };
            append(&mut secrets, part);
        }
        Ok(self.combine(secrets, ciphertext))
    }

    /// Whether any two of its key pairs have a secret in common, with no ciphertext.
    pub fn is_diffie_hellman(&self) -> bool {
        matches!(self.parts[..], [only] if only.family == DIFFIE_HELLMAN)
    }

    /// The Diffie–Hellman secret of one pair's secret key and another's public key.
    pub fn agree(&self, secret: &[u8], public: &[u8]) -> Result<Vec<u8>, CryptoError> {
        assert!(self.is_diffie_hellman(), "{self} has no Diffie–Hellman function");
        if !self.modelled {
            // Such a scheme's ciphertext is a public key.
            return self.decaps(secret, public);
        }
        check_length("public key", public, self.public_key_bytes())?;
        modelled::agree(self.parts[0].kem_engine().sizes(), secret, public)
    }

    fn engines(&self) -> impl Iterator<Item = &'static dyn KemEngine> {
        self.parts.iter().map(|part| {
            let engine = part.kem_engine();
            if self.compact { engine.compact().unwrap_or(engine) } else { engine }
        })
    }

    /// Hashing the ciphertext too keeps a hybrid safe from chosen ciphertexts when only one part is.
    fn combine(&self, secrets: Vec<u8>, ciphertext: &[u8]) -> Vec<u8> {
        if self.parts.len() == 1 {
            return secrets;
        }
        Sha256::new()
            .chain_update(secrets)
            .chain_update(ciphertext)
            .chain_update(self.to_string())
            .finalize()
            .to_vec()
    }
}

impl fmt::Display for Kem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&hybrid::name(&self.parts))
    }
}
