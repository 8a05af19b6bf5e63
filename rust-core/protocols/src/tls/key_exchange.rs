//! A KEM as a TLS group: the client's share is its public key, and the server's the ciphertext.

use pqsim_crypto::{Encapsulation, Kem};
use pqsim_device::cpu::Job;
use rustls::client::{KeyShareSelection, KeyShareSelector};
use rustls::crypto::{ActiveKeyExchange, CompletedKeyExchange, SharedSecret, SupportedKxGroup};
use rustls::{Error, NamedGroup, PeerMisbehaved};

use super::{code_points, environment};

const BAD_SHARE: Error = Error::PeerMisbehaved(PeerMisbehaved::InvalidKeyShare);

/// TLS joins a hybrid's shares and secrets as they are, where [`Kem`] hashes them, so each part is run by itself.
#[derive(Debug, Clone)]
pub struct Group {
    code: NamedGroup,
    parts: Vec<Kem>,
}

impl Group {
    pub fn new(kem: &Kem, place: usize) -> Self {
        let (code, names) = code_points::group(kem, place);
        let part = |name| {
            let part = Kem::from_name(name).expect("the parts of a KEM are KEMs");
            if kem.is_modelled() { part.modelled() } else { part }
        };
        Self { code, parts: names.into_iter().map(part).collect() }
    }

    pub fn code(&self) -> u16 {
        self.code.into()
    }

    pub fn offer(&self, job: &mut Job) -> Offer {
        let mut offer = Offer { group: self.clone(), share: Vec::new(), secret_keys: Vec::new() };
        for part in &self.parts {
            let keys = job.kem_keygen(part);
            offer.share.extend(keys.public);
            offer.secret_keys.push(keys.secret);
        }
        offer
    }

    /// The server's share and the secret, unless the client's share is bad.
    pub fn answer(&self, job: &mut Job, share: &[u8]) -> Option<Encapsulation> {
        let mut whole = Encapsulation { ciphertext: Vec::new(), secret: Vec::new() };
        for (part, key) in self.split(share, Kem::public_key_bytes)? {
            let made = job.encaps(part, key).ok()?;
            whole.ciphertext.extend(made.ciphertext);
            whole.secret.extend(made.secret);
        }
        Some(whole)
    }

    /// Each part with its piece of a share.
    fn split<'a>(&self, mut share: &'a [u8], size: fn(&Kem) -> usize) -> Option<Vec<(&Kem, &'a [u8])>> {
        let pieces = self.parts.iter().map(|part| Some((part, share.split_off(..size(part))?)));
        pieces.collect::<Option<_>>().filter(|_| share.is_empty())
    }
}

impl SupportedKxGroup for Group {
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, Error> {
        Ok(Box::new(environment::borrow(|environment| self.offer(environment.job))))
    }

    fn start_and_complete(&self, share: &[u8]) -> Result<CompletedKeyExchange, Error> {
        let made = environment::borrow(|environment| self.answer(environment.job, share)).ok_or(BAD_SHARE)?;
        Ok(CompletedKeyExchange { group: self.code, pub_key: made.ciphertext, secret: made.secret.into() })
    }

    fn name(&self) -> NamedGroup {
        self.code
    }
}

pub struct Offer {
    pub group: Group,
    pub share: Vec<u8>,
    secret_keys: Vec<Vec<u8>>,
}

impl Offer {
    /// The secret, unless the server's share is bad.
    pub fn secret(&self, job: &mut Job, share: &[u8]) -> Option<Vec<u8>> {
        let mut secret = Vec::new();
        let pieces = self.group.split(share, Kem::ciphertext_bytes)?;
        for ((part, ciphertext), key) in pieces.into_iter().zip(&self.secret_keys) {
            secret.extend(job.decaps(part, key, ciphertext).ok()?);
        }
        Some(secret)
    }
}

impl ActiveKeyExchange for Offer {
    fn complete(self: Box<Self>, share: &[u8]) -> Result<SharedSecret, Error> {
        Ok(environment::borrow(|environment| self.secret(environment.job, share)).ok_or(BAD_SHARE)?.into())
    }

    fn pub_key(&self) -> &[u8] {
        &self.share
    }

    fn group(&self) -> NamedGroup {
        self.group.code
    }
}

/// A share for the first group only or, with resumption, for the one that the server chose last.
#[derive(Debug)]
pub struct OneShare;

impl KeyShareSelector for OneShare {
    fn select_key_shares(
        &self,
        hint: Option<usize>,
        _: &[&'static dyn SupportedKxGroup],
    ) -> KeyShareSelection {
        KeyShareSelection::new().with(hint.unwrap_or(0))
    }
}
