//! EDHOC's transcript hashes and key derivation (RFC 9528 §4).

use super::{Agreed, Result};
use crate::HandshakeFailure::BadTag;
use crate::cbor::{Bytes, Raw, cbor, encrypt0_aad};
use crate::credentials::{Identifier, Psk};
use crate::{Suite, oscore};

pub const KEYSTREAM_2: i64 = 0;
pub const SALT_3E2M: i64 = 1;
pub const MAC_2: i64 = 2;
/// Each key's IV has the next label.
pub const K_3: i64 = 3;
pub const SALT_4E3M: i64 = 5;
pub const MAC_3: i64 = 6;
const PRK_OUT: i64 = 7;
pub const K_4: i64 = 8;
const PRK_EXPORTER: i64 = 10;

const OSCORE_MASTER_SECRET: i64 = 0;
const OSCORE_MASTER_SALT: i64 = 1;
/// The labels that draft-ietf-lake-edhoc-psk suggests, and its default length.
const RESUMPTION_PSK: i64 = 2;
const RESUMPTION_KID: i64 = 3;
const RESUMPTION_KID_BYTES: usize = 2;

#[derive(Debug, Clone)]
pub struct Schedule {
    pub suite: Suite,
    /// PRK_2e, then PRK_3e2m, then PRK_4e3m. An end that signs leaves it as it is.
    prk: Vec<u8>,
    /// TH_2, then TH_3, then TH_4.
    transcript: Vec<u8>,
}

impl Schedule {
    pub fn new(suite: Suite, message_1_hash: &[u8], g_y: &[u8], shared_secret: &[u8]) -> Self {
        let transcript = suite.hash.digest(&cbor![Bytes(g_y), Bytes(message_1_hash)]);
        Self { suite, prk: suite.hash.extract(&transcript, shared_secret), transcript }
    }

    pub fn transcript(&self) -> Bytes<'_> {
        Bytes(&self.transcript)
    }

    /// Moves on to the next transcript hash: that of the last one between two CBOR sequences.
    pub fn absorb(&mut self, before: &[u8], after: &[&[u8]]) {
        self.transcript =
            self.suite.hash.digest(&cbor![Raw(before), self.transcript(), Raw(&after.concat())]);
    }

    /// Moves on to the next pseudorandom key.
    pub fn mix(&mut self, salt_label: i64, secret: &[u8]) {
        let salt = self.derive(salt_label, &self.transcript, self.suite.hash.bytes());
        self.prk = self.suite.hash.extract(&salt, secret);
    }

    fn kdf(&self, prk: &[u8], label: i64, context: &[u8], length: usize) -> Vec<u8> {
        self.suite.hash.expand(prk, &cbor![label, Bytes(context), length], length)
    }

    pub fn derive(&self, label: i64, context: &[u8], length: usize) -> Vec<u8> {
        self.kdf(&self.prk, label, context, length)
    }

    /// Encrypts or decrypts. Text longer than one HKDF expansion continues under labels -1, -2, … (the appendix "Long PLAINTEXT_2").
    pub fn apply_keystream(&self, label: i64, text: &[u8]) -> Vec<u8> {
        let parts =
            text.chunks(self.suite.hash.max_expansion()).zip([label].into_iter().chain((1..).map(|n| -n)));
        let keystream = parts.flat_map(|(part, label)| self.derive(label, &self.transcript, part.len()));
        text.iter().zip(keystream).map(|(byte, key)| byte ^ key).collect()
    }

    /// Returns the ciphertext as a CBOR byte string.
    pub fn seal(&self, key_label: i64, plaintext: &[u8]) -> Vec<u8> {
        self.seal_with(key_label, &self.transcript, plaintext)
    }

    pub fn seal_with(&self, key_label: i64, external_aad: &[u8], plaintext: &[u8]) -> Vec<u8> {
        let (key, iv) = self.key_and_iv(key_label);
        cbor![Bytes(&self.suite.handshake_aead.seal(&key, &iv, &encrypt0_aad(external_aad), plaintext))]
    }

    /// Undoes [`Self::seal`].
    pub fn open(&self, key_label: i64, sealed: &[u8]) -> Result<Vec<u8>> {
        self.open_with(key_label, &self.transcript, sealed)
    }

    pub fn open_with(&self, key_label: i64, external_aad: &[u8], sealed: &[u8]) -> Result<Vec<u8>> {
        let ((key, iv), ciphertext) = (self.key_and_iv(key_label), super::byte_string(sealed)?);
        self.suite.handshake_aead.open(&key, &iv, &encrypt0_aad(external_aad), ciphertext).ok_or(BadTag)
    }

    fn key_and_iv(&self, key_label: i64) -> (Vec<u8>, Vec<u8>) {
        let derive = |label, length| self.derive(label, &self.transcript, length);
        (
            derive(key_label, self.suite.handshake_aead.key_bytes()),
            derive(key_label + 1, self.suite.handshake_aead.nonce_bytes()),
        )
    }

    /// Call it at TH_4. Each side sends under the identifier that the other chose (appendix A.1).
    pub fn export(&self, own_id: &Identifier, peer_id: &Identifier) -> Agreed {
        let hash_bytes = self.suite.hash.bytes();
        let prk_out = self.derive(PRK_OUT, &self.transcript, hash_bytes);
        let exporter = self.kdf(&prk_out, PRK_EXPORTER, &[], hash_bytes);
        let export = |label, length| self.kdf(&exporter, label, &[], length);
        let (secret, salt) = (
            export(OSCORE_MASTER_SECRET, self.suite.application_aead.key_bytes()),
            export(OSCORE_MASTER_SALT, 8),
        );
        Agreed {
            context: oscore::Context::derive(self.suite, &secret, &salt, &peer_id.0, &own_id.0),
            resumption: Psk {
                kid: Identifier(export(RESUMPTION_KID, RESUMPTION_KID_BYTES)),
                key: export(RESUMPTION_PSK, hash_bytes),
            },
        }
    }
}
