//! Signing by a party that keeps its key in one place, as a vendor does. Only it may use LMS and XMSS.

use std::fmt;

use rand::Rng;

use super::engine::OneTimeKeys;
use super::{CryptoError, NameError, Signer};

/// Any signature scheme or hybrid, stateful or not.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FirmwareSigner(Signer);

impl FirmwareSigner {
    pub fn from_name(name: &str) -> Result<Self, NameError> {
        Signer::stateful_or_not(name).map(Self)
    }

    /// See [`Signer::modelled`]. A modelled key is exhausted when a real one would be.
    #[must_use]
    pub fn modelled(self) -> Self {
        Self(self.0.modelled())
    }

    /// For sizes, and to verify. It refuses to sign if a part is stateful.
    pub fn verifier(&self) -> &Signer {
        &self.0
    }

    pub fn generate(&self, rng: &mut dyn Rng) -> SigningKey {
        let (mut public, mut secrets) = (Vec::new(), Vec::new());
        for scheme in self.0.parts() {
            let tree = if self.0.is_modelled() { None } else { scheme.signature_engine().one_time_keys(rng) };
            let (part, secret) = match tree {
                Some((part, leaves)) => (part, Secret::Leaves(leaves)),
                None => {
                    let keys = self.0.keygen_part(scheme, rng);
                    (keys.public, Secret::Bytes(keys.secret))
                }
            };
            public.extend(part);
            secrets.push(secret);
        }
        SigningKey { signer: self.0.clone(), public, secrets, signed: 0 }
    }
}

impl fmt::Display for FirmwareSigner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

enum Secret {
    Bytes(Vec<u8>),
    Leaves(Box<dyn OneTimeKeys>),
}

/// A secret key with its state. It cannot be copied, saved or wound back, so no one-time key signs twice.
pub struct SigningKey {
    signer: Signer,
    public: Vec<u8>,
    secrets: Vec<Secret>,
    signed: u64,
}

impl SigningKey {
    pub fn public(&self) -> &[u8] {
        &self.public
    }

    pub fn sign(&mut self, message: &[u8], rng: &mut dyn Rng) -> Result<Vec<u8>, CryptoError> {
        let Self { signer, secrets, signed, .. } = self;
        let exhausted = CryptoError::Exhausted { signatures: *signed };
        if signer.parts().iter().any(|part| part.signatures_per_key() == Some(*signed)) {
            return Err(exhausted);
        }
        *signed += 1;
        signer.join_signatures(message, |index, message| match &mut secrets[index] {
            Secret::Bytes(secret) => signer.sign_part(signer.parts()[index], secret, message, rng),
            Secret::Leaves(leaves) => leaves.sign_with_next(message, rng).ok_or(exhausted.clone()),
        })
    }
}
