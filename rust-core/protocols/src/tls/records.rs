//! The one cipher suite, TLS_AES_256_GCM_SHA384.

use hmac::{KeyInit, Mac};
use ring::aead::{self, AES_256_GCM, Aad, LessSafeKey, UnboundKey};
use rustls::crypto::cipher::{
    AeadKey, InboundOpaqueMessage, InboundPlainMessage, Iv, MessageDecrypter, MessageEncrypter, Nonce,
    OutboundOpaqueMessage, OutboundPlainMessage, PrefixedPayload, Tls13AeadAlgorithm,
    UnsupportedOperationError, make_tls13_aad,
};
use rustls::crypto::hmac::{Hmac, Key, Tag};
use rustls::crypto::tls13::HkdfUsingHmac;
use rustls::crypto::{CipherSuiteCommon, hash};
use rustls::{
    CipherSuite, ConnectionTrafficSecrets, ContentType, Error, ProtocolVersion, SupportedCipherSuite,
    Tls13CipherSuite,
};
use sha2::{Digest, Sha384};

const HASH_BYTES: usize = 48;
const TAG_BYTES: usize = 16;

pub static CIPHER_SUITE: SupportedCipherSuite = SupportedCipherSuite::Tls13(&Tls13CipherSuite {
    common: CipherSuiteCommon {
        suite: CipherSuite::TLS13_AES_256_GCM_SHA384,
        hash_provider: &Primitives,
        // RFC 8446 §5.5.
        confidentiality_limit: 1 << 24,
    },
    hkdf_provider: &HkdfUsingHmac(&Primitives),
    aead_alg: &Primitives,
    quic: None,
});

struct Primitives;

impl hash::Hash for Primitives {
    fn start(&self) -> Box<dyn hash::Context> {
        Box::new(Transcript(Sha384::new()))
    }

    fn hash(&self, data: &[u8]) -> hash::Output {
        hash::Output::new(&Sha384::digest(data))
    }

    fn output_len(&self) -> usize {
        HASH_BYTES
    }

    fn algorithm(&self) -> hash::HashAlgorithm {
        hash::HashAlgorithm::SHA384
    }
}

#[derive(Clone)]
struct Transcript(Sha384);

impl hash::Context for Transcript {
    fn fork_finish(&self) -> hash::Output {
        self.fork().finish()
    }

    fn fork(&self) -> Box<dyn hash::Context> {
        Box::new(self.clone())
    }

    fn finish(self: Box<Self>) -> hash::Output {
        hash::Output::new(&self.0.finalize())
    }

    fn update(&mut self, data: &[u8]) {
        Digest::update(&mut self.0, data);
    }
}

impl Hmac for Primitives {
    fn with_key(&self, key: &[u8]) -> Box<dyn Key> {
        Box::new(MacKey(KeyInit::new_from_slice(key).expect("HMAC takes a key of any length")))
    }

    fn hash_output_len(&self) -> usize {
        HASH_BYTES
    }
}

struct MacKey(hmac::Hmac<Sha384>);

impl Key for MacKey {
    fn sign_concat(&self, first: &[u8], middle: &[&[u8]], last: &[u8]) -> Tag {
        let parts = [first].into_iter().chain(middle.iter().copied()).chain([last]);
        Tag::new(&parts.fold(self.0.clone(), Mac::chain_update).finalize().into_bytes())
    }

    fn tag_len(&self) -> usize {
        HASH_BYTES
    }
}

impl Tls13AeadAlgorithm for Primitives {
    fn encrypter(&self, key: AeadKey, iv: Iv) -> Box<dyn MessageEncrypter> {
        Box::new(Protection::new(&key, iv))
    }

    fn decrypter(&self, key: AeadKey, iv: Iv) -> Box<dyn MessageDecrypter> {
        Box::new(Protection::new(&key, iv))
    }

    fn key_len(&self) -> usize {
        AES_256_GCM.key_len()
    }

    fn extract_keys(&self, _: AeadKey, _: Iv) -> Result<ConnectionTrafficSecrets, UnsupportedOperationError> {
        Err(UnsupportedOperationError)
    }
}

/// RFC 8446 §5.2, in one direction. A bulk transfer passes through it, so it keeps its expanded key and works in place.
struct Protection {
    key: LessSafeKey,
    iv: Iv,
}

impl Protection {
    fn new(key: &AeadKey, iv: Iv) -> Self {
        Self {
            key: LessSafeKey::new(UnboundKey::new(&AES_256_GCM, key.as_ref()).expect("it has the length")),
            iv,
        }
    }

    fn nonce(&self, sequence: u64) -> aead::Nonce {
        aead::Nonce::assume_unique_for_key(Nonce::new(&self.iv, sequence).0)
    }
}

impl MessageEncrypter for Protection {
    fn encrypt(
        &mut self,
        record: OutboundPlainMessage,
        sequence: u64,
    ) -> Result<OutboundOpaqueMessage, Error> {
        let bytes = self.encrypted_payload_len(record.payload.len());
        let mut payload = PrefixedPayload::with_capacity(bytes);
        payload.extend_from_chunks(&record.payload);
        payload.extend_from_slice(&[record.typ.into()]);
        let header = Aad::from(make_tls13_aad(bytes));
        self.key
            .seal_in_place_append_tag(self.nonce(sequence), header, &mut payload)
            .map_err(|_| Error::EncryptError)?;
        Ok(OutboundOpaqueMessage::new(ContentType::ApplicationData, ProtocolVersion::TLSv1_2, payload))
    }

    fn encrypted_payload_len(&self, payload_bytes: usize) -> usize {
        payload_bytes + size_of::<u8>() + TAG_BYTES
    }
}

impl MessageDecrypter for Protection {
    fn decrypt<'a>(
        &mut self,
        mut record: InboundOpaqueMessage<'a>,
        sequence: u64,
    ) -> Result<InboundPlainMessage<'a>, Error> {
        let header = Aad::from(make_tls13_aad(record.payload.len()));
        let inner = self.key.open_in_place(self.nonce(sequence), header, &mut record.payload);
        let bytes = inner.map_err(|_| Error::DecryptError)?.len();
        record.payload.truncate(bytes);
        record.into_tls13_unpadded_message()
    }
}
