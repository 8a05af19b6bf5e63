//! Signatures with one scheme or a hybrid.

use std::borrow::Cow;
use std::fmt;

use rand::Rng;

use super::hybrid::{self, append, take};
use super::{CryptoError, KeyPair, Kind, NameError, Scheme, cache, check_length, modelled};

const LENGTH_PREFIX_BYTES: usize = size_of::<u16>();

/// A signature scheme. A hybrid's keys and signatures are its parts', joined in the order named.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Signer {
    parts: Vec<&'static Scheme>,
    modelled: bool,
}

impl Signer {
    /// A signature scheme of the catalogue, or a hybrid `A+B`. LMS and XMSS need a `FirmwareSigner`.
    pub fn from_name(name: &str) -> Result<Self, NameError> {
        let signer = Self::stateful_or_not(name)?;
        signer.stateful_part().map_or(Ok(signer), |part| Err(NameError::Stateful(part.name)))
    }

    fn stateful_part(&self) -> Option<&'static Scheme> {
        self.parts.iter().copied().find(|part| part.stateful.is_some())
    }

    pub(super) fn stateful_or_not(name: &str) -> Result<Self, NameError> {
        Ok(Self { parts: hybrid::parse(name, Kind::Signature)?, modelled: false })
    }

    pub fn parts(&self) -> &[&'static Scheme] {
        &self.parts
    }

    /// The same sizes without the computation. An altered key, message or signature is still rejected.
    #[must_use]
    pub fn modelled(self) -> Self {
        Self { modelled: true, ..self }
    }

    pub fn is_modelled(&self) -> bool {
        self.modelled
    }

    pub fn public_key_bytes(&self) -> usize {
        self.parts.iter().map(|part| part.public_key_bytes).sum()
    }

    pub fn secret_key_bytes(&self) -> usize {
        self.parts.iter().map(|part| part.secret_key_bytes).sum()
    }

    /// The largest signature.
    pub fn signature_bytes(&self) -> usize {
        self.parts.iter().filter_map(|part| part.signature_bytes).sum::<usize>() + self.prefix_bytes()
    }

    /// The mean length of a signature, rounded. It is below the largest only with unpadded Falcon.
    pub fn typical_signature_bytes(&self) -> usize {
        self.parts.iter().filter_map(|part| part.typical_signature_bytes()).sum::<usize>()
            + self.prefix_bytes()
    }

    pub fn keygen(&self, rng: &mut dyn Rng) -> KeyPair {
        let mut whole = KeyPair::default();
        for scheme in &self.parts {
            let part = self.keygen_part(scheme, rng);
            append(&mut whole.public, part.public);
            append(&mut whole.secret, part.secret);
        }
        whole
    }

    pub(super) fn keygen_part(&self, scheme: &Scheme, rng: &mut dyn Rng) -> KeyPair {
        if self.modelled {
            modelled::keygen(scheme.public_key_bytes, scheme.secret_key_bytes, rng)
        } else {
            scheme.signature_engine().keygen(rng)
        }
    }

    pub fn sign(&self, mut secret: &[u8], message: &[u8], rng: &mut dyn Rng) -> Result<Vec<u8>, CryptoError> {
        if self.stateful_part().is_some() {
            return Err(CryptoError::Stateful);
        }
        check_length("secret key", secret, self.secret_key_bytes())?;
        self.join_signatures(message, |index, message| {
            let scheme = self.parts[index];
            self.sign_part(scheme, take(&mut secret, scheme.secret_key_bytes), message, rng)
        })
    }

    pub(super) fn sign_part(
        &self,
        scheme: &Scheme,
        secret: &[u8],
        message: &[u8],
        rng: &mut dyn Rng,
    ) -> Result<Vec<u8>, CryptoError> {
        if self.modelled {
            modelled::sign(scheme, secret, message, rng)
        } else {
            scheme.signature_engine().sign(secret, message, rng)
        }
    }

    /// `sign` is given each part's place in turn, and what that part must sign.
    pub(super) fn join_signatures(
        &self,
        message: &[u8],
        mut sign: impl FnMut(usize, &[u8]) -> Result<Vec<u8>, CryptoError>,
    ) -> Result<Vec<u8>, CryptoError> {
        let message = self.bind(message);
        let mut whole = Vec::new();
        for index in 0..self.parts.len() {
            let part = sign(index, &message)?;
            if self.has_prefix(index) {
                let length = u16::try_from(part.len()).expect("signatures of varying length are short");
                whole.extend(length.to_be_bytes());
            }
            append(&mut whole, part);
        }
        Ok(whole)
    }

    /// Whether every part's signature is valid.
    #[must_use]
    pub fn verify(&self, mut public: &[u8], message: &[u8], mut signature: &[u8]) -> bool {
        if public.len() != self.public_key_bytes() {
            return false;
        }
        let message = self.bind(message);
        let all_valid = self.parts.iter().enumerate().all(|(index, scheme)| {
            let public = take(&mut public, scheme.public_key_bytes);
            self.take_signature(index, &mut signature).is_some_and(|signature| {
                if self.modelled {
                    modelled::verify(scheme, public, &message, signature)
                } else {
                    cache::verify(scheme, public, &message, signature)
                }
            })
        });
        all_valid && signature.is_empty()
    }

    /// A hybrid's parts also sign its name, so that none can be passed off as a signature by itself.
    fn bind<'a>(&self, message: &'a [u8]) -> Cow<'a, [u8]> {
        match self.parts[..] {
            [_] => Cow::Borrowed(message),
            _ => Cow::Owned([self.to_string().as_bytes(), &[0], message].concat()),
        }
    }

    /// The last part of varying length takes what the others leave. Only earlier ones must state their length.
    fn has_prefix(&self, index: usize) -> bool {
        let varies = |part: &&Scheme| part.signature_spread.is_some();
        varies(&self.parts[index]) && self.parts[index + 1..].iter().any(varies)
    }

    fn prefix_bytes(&self) -> usize {
        (0..self.parts.len()).filter(|&index| self.has_prefix(index)).count() * LENGTH_PREFIX_BYTES
    }

    fn take_signature<'a>(&self, index: usize, rest: &mut &'a [u8]) -> Option<&'a [u8]> {
        let scheme = self.parts[index];
        let largest = scheme.signature_bytes?;
        let length = if self.has_prefix(index) {
            usize::from(u16::from_be_bytes(rest.split_off(..LENGTH_PREFIX_BYTES)?.try_into().ok()?))
        } else if scheme.signature_spread.is_some() {
            rest.len()
                .checked_sub(self.parts[index + 1..].iter().filter_map(|part| part.signature_bytes).sum())?
        } else {
            largest
        };
        rest.split_off(..length).filter(|_| (1..=largest).contains(&length))
    }
}

impl fmt::Display for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&hybrid::name(&self.parts))
    }
}
