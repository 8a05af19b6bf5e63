//! IEEE 1609.2's certificates, keys and signatures. Only ECDSA-P256 takes the standard's own form.

use pqsim_crypto::Signer;
use sha2::{Digest as _, Sha256};

use super::oer::{PRIVATE, Reader, choice, opaque};
use super::wsmp::SAFETY_PSID;

/// A HashedId8: the last bytes of a certificate's hash.
pub type Digest = [u8; 8];

pub fn hash(bytes: &[u8]) -> [u8; 32] {
    Sha256::digest(bytes).into()
}

pub fn digest(hash: &[u8; 32]) -> Digest {
    std::array::from_fn(|index| hash[24 + index])
}

/// What a signature scheme is given (IEEE 1609.2 §5.3.1): the hashes of the data and of the signer's certificate.
pub fn signing_input(data: &[&[u8]], signer_hash: &[u8; 32]) -> Vec<u8> {
    let data = data.iter().fold(Sha256::new(), Sha256::chain_update).finalize();
    [&data[..], signer_hash].concat()
}

pub fn is_standard(signer: &Signer) -> bool {
    matches!(signer.parts(), [only] if only.name == "ECDSA-P256")
}

/// A key or a signature, as the scheme knows it.
#[derive(Debug, Clone, Copy)]
pub struct Value<'a> {
    /// The private form names the algorithm.
    algorithm: Option<[u8; 2]>,
    bytes: &'a [u8],
}

impl<'a> Value<'a> {
    /// `None` if it is another algorithm's. A P-256 key comes compressed, behind its point's tag.
    pub fn of(self, signer: &Signer) -> Option<&'a [u8]> {
        (self.algorithm == (!is_standard(signer)).then(|| algorithm_code(signer))).then_some(self.bytes)
    }
}

/// Stays the same as the catalogue grows, and covers hybrids.
fn algorithm_code(signer: &Signer) -> [u8; 2] {
    let [first, second, ..] = hash(signer.to_string().as_bytes());
    [first, second]
}

fn private(signer: &Signer, bytes: &[u8]) -> Vec<u8> {
    [&[PRIVATE], &*opaque(&[&algorithm_code(signer), &*opaque(bytes)].concat())].concat()
}

/// `standard` reads the ECDSA-P256 alternative.
fn read_value<'a>(
    reader: &mut Reader<'a>,
    standard: impl FnOnce(&mut Reader<'a>) -> Option<&'a [u8]>,
) -> Option<Value<'a>> {
    match reader.byte()? {
        NIST_P256 => Some(Value { algorithm: None, bytes: standard(reader)? }),
        PRIVATE => {
            let mut inner = Reader(reader.opaque()?);
            let value = Value { algorithm: Some(inner.array()?), bytes: inner.opaque()? };
            inner.end().map(|()| value)
        }
        _ => None,
    }
}

const NIST_P256: u8 = choice(0);
const X_ONLY: u8 = choice(0);
/// The tag for an odd y is one more.
const EVEN_Y: u8 = choice(2);

pub fn encode_signature(signer: &Signer, signature: &[u8]) -> Vec<u8> {
    if is_standard(signer) { [&[NIST_P256, X_ONLY], signature].concat() } else { private(signer, signature) }
}

pub fn read_signature<'a>(reader: &mut Reader<'a>) -> Option<Value<'a>> {
    read_value(reader, |reader| reader.expect(&[X_ONLY]).and_then(|()| reader.take(64)))
}

/// From SEC 1's uncompressed point.
pub fn compress(key: &[u8]) -> Vec<u8> {
    [&[EVEN_Y | key[64] & 1], &key[1..33]].concat()
}

pub fn decompress(key: &[u8]) -> Option<Vec<u8>> {
    use p256::elliptic_curve::sec1::ToSec1Point;
    let (tag, x) = key.split_first().filter(|(tag, _)| **tag & !1 == EVEN_Y)?;
    let point = p256::PublicKey::from_sec1_bytes(&[&[2 | tag & 1], x].concat()).ok()?;
    Some(point.to_sec1_point(false).as_bytes().to_vec())
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// A station's, with its key and its issuer's signature.
    Explicit,
    /// A station's, with only a point from which its key follows.
    Implicit,
    /// An authority's, which is explicit and may issue others.
    Authority,
}

/// Never revoked (cracaId and crlSeries); valid from the start of the run, for two years.
const VALIDITY: [u8; 12] = [0, 0, 0, 0, 0, 0, 0, 0, 0, choice(6), 0, 2];
/// One application's permission, with no service-specific part.
const MAY_SEND: [u8; 5] = [1, 1, 0, 1, SAFETY_PSID];
/// One group of permissions to issue, which has the defaults and covers all applications.
const MAY_ISSUE: [u8; 4] = [1, 1, 0, choice(1)];
/// A pseudonym's `linkage-value`, by which North America's system revokes it.
pub const LINKAGE_BYTES: usize = 9;

impl Form {
    /// Whether a signature is present; version 3; the type; the issuer by its SHA-256 digest.
    fn head(self) -> [u8; 4] {
        if self == Self::Implicit { [0, 3, 1, choice(0)] } else { [0x80, 3, 0, choice(0)] }
    }

    /// The parts of `toBeSigned`: the optional fields that it has and its id, up to any linkage value; its permissions;
    /// and the tag of its key.
    fn terms(self) -> (&'static [u8], &'static [u8], u8) {
        const NO_ID: u8 = choice(3);
        const LINKAGE_DATA: u8 = choice(0);
        match self {
            Self::Explicit => (&[0x10, NO_ID], &MAY_SEND, choice(0)),
            Self::Implicit => (&[0x10, LINKAGE_DATA, 0, 0, 0], &MAY_SEND, choice(1)),
            Self::Authority => (&[0x08, NO_ID], &MAY_ISSUE, choice(0)),
        }
    }

    /// Only the implicit form uses `linkage`, and its `key` is the reconstruction value.
    pub fn to_be_signed(self, signer: &Signer, linkage: [u8; LINKAGE_BYTES], key: &[u8]) -> Vec<u8> {
        let (linkage, key) = match self {
            Self::Implicit => (&linkage[..], compress(key)),
            _ if is_standard(signer) => (&[][..], [&[NIST_P256], &*compress(key)].concat()),
            _ => (&[][..], private(signer, key)),
        };
        let (id, permissions, tag) = self.terms();
        [id, linkage, &VALIDITY, permissions, &[tag], &key].concat()
    }

    pub fn encode(self, issuer: Digest, to_be_signed: &[u8], signature: &[u8]) -> Vec<u8> {
        [&self.head()[..], &issuer, to_be_signed, signature].concat()
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Certificate<'a> {
    pub form: Form,
    pub encoded: &'a [u8],
    pub issuer: Digest,
    pub to_be_signed: &'a [u8],
    pub key: Value<'a>,
    /// An implicit one has none.
    pub signature: Option<Value<'a>>,
}

impl<'a> Certificate<'a> {
    pub fn read(reader: &mut Reader<'a>) -> Option<Self> {
        let (found, rest) =
            [Form::Explicit, Form::Implicit, Form::Authority].into_iter().find_map(|form| {
                let mut rest = *reader;
                Some((Self::read_as(form, &mut rest)?, rest))
            })?;
        *reader = rest;
        Some(found)
    }

    fn read_as(form: Form, reader: &mut Reader<'a>) -> Option<Self> {
        let ((id, permissions, tag), is_implicit) = (form.terms(), form == Form::Implicit);
        let ((issuer, (key, to_be_signed), signature), encoded) = reader.spanned(|reader| {
            reader.expect(&form.head())?;
            let issuer = reader.array()?;
            let signed = reader.spanned(|reader| {
                reader.expect(id)?;
                reader.take(if is_implicit { LINKAGE_BYTES } else { 0 })?;
                [&VALIDITY, permissions, &[tag]].into_iter().try_for_each(|part| reader.expect(part))?;
                match form {
                    Form::Implicit => Some(Value { algorithm: None, bytes: reader.take(33)? }),
                    _ => read_value(reader, |reader| reader.take(33)),
                }
            })?;
            Some((issuer, signed, if is_implicit { None } else { Some(read_signature(reader)?) }))
        })?;
        Some(Self { form, encoded, issuer, to_be_signed, key, signature })
    }
}
