//! `Ieee1609Dot2Data`, unsecured or signed.

use super::certificate::{Certificate, Digest, Value, read_signature};
use super::oer::{PRIVATE, Reader, choice, opaque};
use super::wsmp::SAFETY_PSID;

pub const VERSION: u8 = 3;
const UNSECURED: [u8; 2] = [VERSION, choice(0)];
/// The last byte is the hash, SHA-256.
const SIGNED: [u8; 3] = [VERSION, choice(1), 0];
/// A `SignedDataPayload` with its `data`.
const HAS_DATA: u8 = 0x40;
/// The preamble of `HeaderInfo`.
const HAS_GENERATION_TIME: u8 = 0x40;
const HAS_EXTENSIONS: u8 = 0x80;
/// The bit string of `HeaderInfo`'s four extensions in the 2022 edition, with only `inlineP2pcdRequest`.
const HAS_REQUESTS: [u8; 3] = [2, 4, 0x80];

const BY_DIGEST: u8 = choice(0);
const BY_CERTIFICATE: u8 = choice(1);
/// The quantity of a SEQUENCE OF follows in one byte.
const SHORT_COUNT: u8 = 1;

/// A HashedId3, by which a station asks for a certificate.
pub type ShortDigest = [u8; 3];

pub fn short(digest: Digest) -> ShortDigest {
    let [.., a, b, c] = digest;
    [a, b, c]
}

pub fn unsecured(payload: &[u8]) -> Vec<u8> {
    [&UNSECURED, &*opaque(payload)].concat()
}

/// `ToBeSignedData`, and where the payload ends in it.
pub fn to_be_signed(payload: &[u8], generated_us: u64, requests: &[ShortDigest]) -> (Vec<u8>, usize) {
    let mut data = [&[HAS_DATA], &*unsecured(payload)].concat();
    let payload_end = data.len();
    let extensions = if requests.is_empty() { 0 } else { HAS_EXTENSIONS };
    data.extend([HAS_GENERATION_TIME | extensions, 1, SAFETY_PSID]);
    data.extend(generated_us.to_be_bytes());
    if !requests.is_empty() {
        data.extend(HAS_REQUESTS);
        data.extend(opaque(&[&[SHORT_COUNT, requests.len() as u8], requests.as_flattened()].concat()));
    }
    (data, payload_end)
}

/// `SignerIdentifier`.
#[derive(Debug, Clone, Copy)]
pub enum SignerId<'a> {
    Digest(Digest),
    /// The signer's, and then any of the authorities above it.
    Certificates {
        count: u8,
        bytes: &'a [u8],
    },
    /// One of `count` pieces of a certificate with its countersignature.
    Piece {
        digest: Digest,
        index: u8,
        count: u8,
        bytes: &'a [u8],
    },
}

impl<'a> SignerId<'a> {
    fn encode(self) -> Vec<u8> {
        match self {
            Self::Digest(digest) => [&[BY_DIGEST][..], &digest].concat(),
            Self::Certificates { count, bytes } => [&[BY_CERTIFICATE, SHORT_COUNT, count], bytes].concat(),
            Self::Piece { digest, index, count, bytes } => {
                [&[PRIVATE], &*opaque(&[&digest[..], &[index, count], &opaque(bytes)].concat())].concat()
            }
        }
    }

    fn read(reader: &mut Reader<'a>) -> Option<Self> {
        match reader.byte()? {
            BY_DIGEST => reader.array().map(Self::Digest),
            BY_CERTIFICATE => {
                reader.expect(&[SHORT_COUNT])?;
                let count = reader.byte().filter(|count| *count > 0)?;
                let each =
                    |reader: &mut Reader| (0..count).try_for_each(|_| Certificate::read(reader).map(drop));
                Some(Self::Certificates { count, bytes: reader.spanned(each)?.1 })
            }
            PRIVATE => {
                let mut inner = Reader(reader.opaque()?);
                let (digest, [index, count], bytes) = (inner.array()?, inner.array()?, inner.opaque()?);
                inner.end().filter(|()| index < count).map(|()| Self::Piece { digest, index, count, bytes })
            }
            _ => None,
        }
    }
}

/// Where `to_be_signed` starts in what [`signed`] returns.
pub const SIGNED_HEAD_BYTES: usize = SIGNED.len();

pub fn signed(to_be_signed: &[u8], signer: SignerId, signature: &[u8]) -> Vec<u8> {
    [&SIGNED, to_be_signed, &signer.encode(), signature].concat()
}

#[derive(Debug)]
pub struct Signed<'a> {
    pub to_be_signed: &'a [u8],
    pub payload: &'a [u8],
    pub generated_us: u64,
    pub requests: &'a [ShortDigest],
    pub signer: SignerId<'a>,
    pub signature: Value<'a>,
}

pub fn read_unsecured(data: &[u8]) -> Option<&[u8]> {
    let mut reader = Reader(data.strip_prefix(&UNSECURED)?);
    reader.opaque().filter(|_| reader.end().is_some())
}

pub fn read_signed(data: &[u8]) -> Option<Signed<'_>> {
    let mut reader = Reader(data.strip_prefix(&SIGNED)?);
    let ((payload, generated_us, requests), to_be_signed) = reader.spanned(|reader| {
        reader.expect(&[HAS_DATA])?;
        reader.expect(&UNSECURED)?;
        let payload = reader.opaque()?;
        let preamble = reader.byte().filter(|preamble| preamble & !HAS_EXTENSIONS == HAS_GENERATION_TIME)?;
        reader.expect(&[1, SAFETY_PSID])?;
        let generated_us = u64::from_be_bytes(reader.array()?);
        let mut requests = &[][..];
        if preamble & HAS_EXTENSIONS != 0 {
            reader.expect(&HAS_REQUESTS)?;
            requests = reader.opaque()?.get(2..)?.as_chunks().0;
        }
        Some((payload, generated_us, requests))
    })?;
    let (signer, signature) = (SignerId::read(&mut reader)?, read_signature(&mut reader)?);
    reader.end().map(|()| Signed { to_be_signed, payload, generated_us, requests, signer, signature })
}
