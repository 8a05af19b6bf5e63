//! ClientHello, ServerHello and HelloRetryRequest (RFC 8446 §4.1, RFC 9147 §5.3).

use sha2::{Digest, Sha256};

use super::record::LEGACY_VERSION;
use super::schedule::Cipher;
use super::wire::{Extensions, Reader, codes, vector};

pub const VERSION: u16 = 0xfefc;
/// psk_dhe_ke: a pre-shared key goes with a new key exchange.
pub const WITH_KEY_EXCHANGE: u8 = 1;
/// RFC 7250's type of certificate.
pub const RAW_PUBLIC_KEY: u8 = 2;

pub type Random = [u8; 32];

pub struct ClientHello {
    pub random: Random,
    pub ciphers: Vec<u16>,
    pub extensions: Extensions,
}

impl ClientHello {
    pub fn encode(&self) -> Vec<u8> {
        let (no_session_or_cookie, no_compression) = ([0, 0], [1, 0]);
        let (ciphers, extensions) = (codes(2, self.ciphers.clone()), self.extensions.encode());
        [&LEGACY_VERSION[..], &self.random, &no_session_or_cookie, &ciphers, &no_compression, &extensions]
            .concat()
    }

    pub fn decode(body: &[u8]) -> Option<Self> {
        let mut reader = Reader(body);
        reader.take(LEGACY_VERSION.len())?;
        let random = reader.take(size_of::<Random>())?.try_into().ok()?;
        // A session of an earlier version is ignored, and its cookie is not allowed.
        reader.vector(1)?;
        reader.vector(1).filter(|cookie| cookie.is_empty())?;
        let ciphers = Reader(reader.vector(2)?).all(Reader::code)?;
        reader.vector(1).filter(|compression| *compression == [0])?;
        Some(Self { random, ciphers, extensions: Extensions::decode(reader)? })
    }

    pub fn share(&self, group: u16) -> Option<&[u8]> {
        let shares = self.extensions.get(Extensions::KEY_SHARE)?.list(2, key_share)?;
        shares.into_iter().find(|(code, _)| *code == group).map(|(_, share)| share)
    }

    pub fn cookie(&self) -> Option<&[u8]> {
        self.extensions.get(Extensions::COOKIE)?.last(2)
    }

    /// The keys that it offers, which must be its last extension.
    pub fn offered_keys(&self) -> Option<OfferedKeys<'_>> {
        let (_, body) = self.extensions.0.last().filter(|(kind, _)| *kind == Extensions::PRE_SHARED_KEY)?;
        let mut reader = Reader(body);
        // A ticket's age matters only to early data.
        let identities =
            Reader(reader.vector(2)?).all(|reader| Some((reader.vector(2)?, reader.take(4)?).0))?;
        let binders = reader.list(2, |reader| reader.vector(1))?;
        let is_usable = identities.len() == binders.len()
            && self.extensions.lists(Extensions::PSK_MODES, WITH_KEY_EXCHANGE);
        is_usable.then_some(OfferedKeys { identities, binders, binder_bytes: reader.0.len() })
    }
}

pub struct OfferedKeys<'a> {
    pub identities: Vec<&'a [u8]>,
    pub binders: Vec<&'a [u8]>,
    /// How much of the hello's end they take, with their lengths.
    pub binder_bytes: usize,
}

pub fn key_share<'a>(reader: &mut Reader<'a>) -> Option<(u16, &'a [u8])> {
    Some((reader.code()?, reader.vector(2)?))
}

pub fn encode_key_share(group: u16, share: &[u8]) -> Vec<u8> {
    [&group.to_be_bytes()[..], &vector(2, share)].concat()
}

pub struct ServerHello {
    pub random: Random,
    pub cipher: Cipher,
    pub extensions: Extensions,
}

impl ServerHello {
    pub fn new(random: Random, cipher: Cipher) -> Self {
        let version = (Extensions::SUPPORTED_VERSIONS, VERSION.to_be_bytes().to_vec());
        Self { random, cipher, extensions: Extensions(vec![version]) }
    }

    /// `group` is the one that the server wants a share for.
    pub fn retry(cipher: Cipher, group: Option<u16>, cookie: &[u8]) -> Self {
        let mut hello = Self::new(retry_random(), cipher);
        hello.extensions.add(Extensions::KEY_SHARE, group.map(|group| group.to_be_bytes().to_vec()));
        hello.extensions.add(Extensions::COOKIE, vector(2, cookie));
        hello
    }

    pub fn is_retry(&self) -> bool {
        self.random == retry_random()
    }

    pub fn encode(&self) -> Vec<u8> {
        let (cipher, extensions) = ((self.cipher as u16).to_be_bytes(), self.extensions.encode());
        [&LEGACY_VERSION[..], &self.random, &[0], &cipher, &[0], &extensions].concat()
    }

    pub fn decode(body: &[u8]) -> Option<Self> {
        let mut reader = Reader(body);
        reader.take(LEGACY_VERSION.len())?;
        let random = reader.take(size_of::<Random>())?.try_into().ok()?;
        reader.vector(1).filter(|session| session.is_empty())?;
        let cipher = Cipher::from_code(reader.code()?)?;
        reader.byte().filter(|compression| *compression == 0)?;
        let extensions = Extensions::decode(reader)?;
        let is_ours = extensions.get(Extensions::SUPPORTED_VERSIONS)?.0 == VERSION.to_be_bytes();
        is_ours.then_some(Self { random, cipher, extensions })
    }
}

fn retry_random() -> Random {
    Sha256::digest("HelloRetryRequest").into()
}
