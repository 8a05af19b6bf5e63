//! The cipher suites, the transcript and the key schedule (RFC 8446 §4.4.1, §7.1; RFC 9147 §5.9).

use super::config::Role;
use super::wire::{number, vector};
use crate::{Aead, Hash};

const MESSAGE_HASH: u8 = 254;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cipher {
    Aes128GcmSha256 = 0x1301,
    Aes256GcmSha384 = 0x1302,
}

impl Cipher {
    pub(super) fn from_code(code: u16) -> Option<Self> {
        [Self::Aes128GcmSha256, Self::Aes256GcmSha384].into_iter().find(|cipher| *cipher as u16 == code)
    }

    pub(super) fn hash(self) -> Hash {
        if self == Self::Aes128GcmSha256 { Hash::Sha256 } else { Hash::Sha384 }
    }

    pub(super) fn aead(self) -> Aead {
        if self == Self::Aes128GcmSha256 { Aead::Aes128Gcm } else { Aead::Aes256Gcm }
    }

    pub(super) fn expand(self, secret: &[u8], label: &str, context: &[u8], length: usize) -> Vec<u8> {
        let label = format!("dtls13{label}");
        let info = [number(2, length as u64), vector(1, label.as_bytes()), vector(1, context)].concat();
        self.hash().expand(secret, &info, length)
    }

    /// A secret as long as the hash.
    pub(super) fn secret(self, secret: &[u8], label: &str, context: &[u8]) -> Vec<u8> {
        self.expand(secret, label, context, self.hash().bytes())
    }

    /// HKDF's extraction is HMAC, with the salt as its key.
    pub(super) fn mac(self, key: &[u8], message: &[u8]) -> Vec<u8> {
        self.hash().extract(key, message)
    }

    /// The content of a Finished, or a binder.
    fn finished(self, secret: &[u8], transcript: &[u8]) -> Vec<u8> {
        self.mac(&self.secret(secret, "finished", &[]), &self.hash().digest(transcript))
    }
}

/// A message as the transcript has it, without DTLS's fields.
pub fn framed(kind: u8, body: &[u8]) -> Vec<u8> {
    [vec![kind], vector(3, body)].concat()
}

/// What stands for the first ClientHello after a HelloRetryRequest.
pub fn message_hash(digest: &[u8]) -> Vec<u8> {
    framed(MESSAGE_HASH, digest)
}

/// The binder of a key, over a transcript that ends before a hello's binders (RFC 8446 §4.2.11.2).
pub fn binder(cipher: Cipher, key: &[u8], is_ticket: bool, transcript: &[u8]) -> Vec<u8> {
    let label = if is_ticket { "res binder" } else { "ext binder" };
    let secret = cipher.secret(&early_secret(cipher, Some(key)), label, &cipher.hash().digest(&[]));
    cipher.finished(&secret, transcript)
}

fn early_secret(cipher: Cipher, key: Option<&[u8]>) -> Vec<u8> {
    let zeros = vec![0; cipher.hash().bytes()];
    cipher.hash().extract(&zeros, key.unwrap_or(&zeros))
}

/// The client's and the server's.
#[derive(Debug, Clone, Default)]
pub struct Secrets([Vec<u8>; 2]);

impl Secrets {
    pub fn of(&self, role: Role) -> &[u8] {
        &self.0[role as usize]
    }
}

pub struct Schedule {
    pub cipher: Cipher,
    pub transcript: Vec<u8>,
    main_secret: Vec<u8>,
    pub handshake: Secrets,
    pub application: Secrets,
}

impl Schedule {
    pub fn new(cipher: Cipher, transcript: Vec<u8>) -> Self {
        let (main_secret, handshake, application) = Default::default();
        Self { cipher, transcript, main_secret, handshake, application }
    }

    pub fn digest(&self) -> Vec<u8> {
        self.cipher.hash().digest(&self.transcript)
    }

    /// Call when the transcript ends with the ServerHello.
    pub fn derive_handshake(&mut self, psk: Option<&[u8]>, shared_secret: &[u8]) {
        let hash = self.cipher.hash();
        let next = |secret: &[u8], input: &[u8]| {
            hash.extract(&self.cipher.secret(secret, "derived", &hash.digest(&[])), input)
        };
        let secret = next(&early_secret(self.cipher, psk), shared_secret);
        self.main_secret = next(&secret, &vec![0; hash.bytes()]);
        self.handshake = Secrets(["c hs traffic", "s hs traffic"].map(|label| self.derive(&secret, label)));
    }

    /// Call when it ends with the server's Finished.
    pub fn derive_application(&mut self) {
        let labels = ["c ap traffic", "s ap traffic"];
        self.application = Secrets(labels.map(|label| self.derive(&self.main_secret, label)));
    }

    /// Call when it ends with the client's Finished. It is then of no more use.
    pub fn take_resumption_secret(&mut self) -> Vec<u8> {
        let secret = self.derive(&self.main_secret, "res master");
        self.transcript = Vec::new();
        secret
    }

    pub fn finished(&self, sender: Role) -> Vec<u8> {
        self.cipher.finished(self.handshake.of(sender), &self.transcript)
    }

    fn derive(&self, secret: &[u8], label: &str) -> Vec<u8> {
        self.cipher.secret(secret, label, &self.digest())
    }
}
