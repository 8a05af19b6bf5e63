//! A firmware image's manifest in its signed envelope (draft-ietf-suit-manifest-37).
//!
//! There is one shape, that of the draft's example 1: one component, which is fetched and installed, under one
//! COSE_Sign1. Anything else is refused, so no byte of an envelope goes unchecked.

use minicbor::Decoder;
use minicbor::data::Tag;
use pqsim_crypto::Signer;
use pqsim_device::cpu::Job;

use crate::Hash;
use crate::cbor::{Bytes, Map, Raw, cbor, to_be_signed};

const ENVELOPE_TAG: u64 = 107;
const SIGN1_TAG: u64 = 18;
const SHA_256: i8 = -16;
/// COSE leaves the numbers below -65536 to private use.
const PRIVATE_ALGORITHM: i32 = -65537;

// The keys of the envelope, of the manifest and of its common part.
const AUTHENTICATION: u8 = 2;
const MANIFEST: u8 = 3;
const VERSION: u8 = 1;
const SEQUENCE_NUMBER: u8 = 2;
const COMMON: u8 = 3;
const VALIDATE: u8 = 7;
const INSTALL: u8 = 20;
const COMPONENTS: u8 = 2;
const SHARED_SEQUENCE: u8 = 4;

// Parameters. The conditions that check the first three have their numbers.
const VENDOR: u8 = 1;
const CLASS: u8 = 2;
const IMAGE_DIGEST: u8 = 3;
const IMAGE_SIZE: u8 = 14;
const URI: u8 = 21;

// Directives, and what a command reports.
const OVERRIDE_PARAMETERS: u8 = 20;
const FETCH: u8 = 21;
const REPORT_ALL: u8 = 15;
const REPORT_FAILURE: u8 = 2;

/// The devices that an image is for, as two UUIDs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Model {
    pub vendor: [u8; 16],
    pub class: [u8; 16],
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Manifest {
    /// Each release has a higher one.
    pub sequence: u64,
    pub model: Model,
    /// Where the image is fetched from.
    pub uri: String,
    pub image_bytes: usize,
    /// Its SUIT_Digest.
    image_digest: Vec<u8>,
}

/// What a device holds from its making.
#[derive(Debug, Clone)]
pub struct TrustAnchor {
    pub signer: Signer,
    pub public_key: Vec<u8>,
    pub model: Model,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Refusal {
    /// It does not parse, or its digest is not that of its manifest.
    BadEnvelope,
    BadSignature,
    WrongModel,
    /// The device has this release or a later one.
    Rollback,
    BadImage,
}

impl Manifest {
    pub fn new(sequence: u64, model: Model, uri: &str, image: &[u8]) -> Self {
        Self { sequence, model, uri: uri.to_owned(), image_bytes: image.len(), image_digest: digest(image) }
    }

    /// Returns the envelope. `sign` is called once.
    pub fn seal<E>(
        &self,
        signer: &Signer,
        sign: impl FnOnce(&[u8]) -> Result<Vec<u8>, E>,
    ) -> Result<Vec<u8>, E> {
        Ok(self.envelope(signer, &sign(&self.signed_bytes(signer))?))
    }

    /// Checks an envelope for a device that runs the release `installed`. One that is malformed costs no verification.
    pub fn open(
        job: &mut Job,
        anchor: &TrustAnchor,
        installed: u64,
        envelope: &[u8],
    ) -> Result<Self, Refusal> {
        let TrustAnchor { signer, public_key, model } = anchor;
        let (manifest, signature) = parse(envelope)
            .filter(|(manifest, signature)| manifest.envelope(signer, signature) == envelope)
            .ok_or(Refusal::BadEnvelope)?;
        if !job.verify(signer, public_key, &manifest.signed_bytes(signer), signature) {
            Err(Refusal::BadSignature)
        } else if manifest.model != *model {
            Err(Refusal::WrongModel)
        } else if manifest.sequence <= installed {
            Err(Refusal::Rollback)
        } else {
            Ok(manifest)
        }
    }

    pub fn check_image(&self, image: &[u8]) -> Result<(), Refusal> {
        let matches = image.len() == self.image_bytes && digest(image) == self.image_digest;
        matches.then_some(()).ok_or(Refusal::BadImage)
    }

    /// As a byte string, which is what its digest covers.
    fn wrapped(&self) -> Vec<u8> {
        let Self { sequence, model, uri, image_bytes, image_digest } = self;
        let image = cbor![IMAGE_DIGEST, Bytes(image_digest), IMAGE_SIZE, *image_bytes as u64];
        let parameters = cbor![Map(4), VENDOR, Bytes(&model.vendor), CLASS, Bytes(&model.class), Raw(&image)];
        let shared = cbor![(OVERRIDE_PARAMETERS, Raw(&parameters), VENDOR, REPORT_ALL, CLASS, REPORT_ALL)];
        let common = cbor![Map(2), COMPONENTS, [[Bytes(&[0])]], SHARED_SEQUENCE, Bytes(&shared)];
        let (source, validate) = (cbor![Map(1), URI, uri], cbor![(IMAGE_DIGEST, REPORT_ALL)]);
        let install =
            cbor![(OVERRIDE_PARAMETERS, Raw(&source), FETCH, REPORT_FAILURE, IMAGE_DIGEST, REPORT_ALL)];
        let head = cbor![Map(5), VERSION, 1, SEQUENCE_NUMBER, sequence, COMMON, Bytes(&common)];
        cbor![Bytes(&cbor![Raw(&head), VALIDATE, Bytes(&validate), INSTALL, Bytes(&install)])]
    }

    /// The signature's payload is detached, and is the manifest's digest.
    fn signed_bytes(&self, signer: &Signer) -> Vec<u8> {
        to_be_signed(&protected_header(signer), &[], &digest(&self.wrapped()))
    }

    fn envelope(&self, signer: &Signer, signature: &[u8]) -> Vec<u8> {
        let (manifest, protected) = (self.wrapped(), protected_header(signer));
        let sign1 = cbor![Tag::new(SIGN1_TAG), (Bytes(&protected), Map(0), None::<u8>, Bytes(signature))];
        let authentication = cbor![(Bytes(&digest(&manifest)), Bytes(&sign1))];
        cbor![
            Tag::new(ENVELOPE_TAG),
            Map(2),
            AUTHENTICATION,
            Bytes(&authentication),
            MANIFEST,
            Raw(&manifest)
        ]
    }
}

fn digest(bytes: &[u8]) -> Vec<u8> {
    cbor![(SHA_256, Bytes(&Hash::Sha256.digest(bytes)))]
}

/// It names the algorithm by its number in IANA's COSE registry. That of HSS would not suit LMS's single tree.
fn protected_header(signer: &Signer) -> Vec<u8> {
    let algorithm = match signer.to_string().as_str() {
        "ECDSA-P256" => -7,
        "Ed25519" => -8,
        "ECDSA-P384" => -35,
        "ML-DSA-44" => -48,
        "ML-DSA-65" => -49,
        "ML-DSA-87" => -50,
        _ => PRIVATE_ALGORITHM,
    };
    cbor![Map(1), 1, algorithm]
}

/// A decoder at the value of `key`, in the map that `decoder` is at.
fn entry(mut decoder: Decoder<'_>, key: u8) -> Option<Decoder<'_>> {
    for _ in 0..decoder.map().ok()?? {
        if decoder.u8().ok()? == key {
            return Some(decoder);
        }
        decoder.skip().ok()?;
    }
    None
}

/// A decoder at item `index` of the array that `decoder` is at.
fn item(mut decoder: Decoder<'_>, index: usize) -> Option<Decoder<'_>> {
    decoder.array().ok()?;
    (0..index).try_for_each(|_| decoder.skip()).ok()?;
    Some(decoder)
}

/// A decoder of what the byte string holds that `decoder` is at.
fn inside(mut decoder: Decoder<'_>) -> Option<Decoder<'_>> {
    decoder.bytes().ok().map(Decoder::new)
}

fn untagged(mut decoder: Decoder<'_>) -> Option<Decoder<'_>> {
    decoder.tag().ok()?;
    Some(decoder)
}

/// Picks out the fields and the signature. The caller compares all the rest with what those encode to.
fn parse(envelope: &[u8]) -> Option<(Manifest, &[u8])> {
    let part = |key| inside(entry(untagged(Decoder::new(envelope))?, key)?);
    let signature = item(untagged(inside(item(part(AUTHENTICATION)?, 1)?)?)?, 3)?.bytes().ok()?;
    let field = |key| entry(part(MANIFEST)?, key);
    let shared = inside(entry(inside(field(COMMON)?)?, SHARED_SEQUENCE)?)?;
    let parameter = |key| entry(item(shared.clone(), 1)?, key);
    let uuid = |key| -> Option<[u8; 16]> { parameter(key)?.bytes().ok()?.try_into().ok() };
    let manifest = Manifest {
        sequence: field(SEQUENCE_NUMBER)?.u64().ok()?,
        model: Model { vendor: uuid(VENDOR)?, class: uuid(CLASS)? },
        uri: entry(item(inside(field(INSTALL)?)?, 1)?, URI)?.str().ok()?.to_owned(),
        image_bytes: parameter(IMAGE_SIZE)?.u64().ok()?.try_into().ok()?,
        image_digest: parameter(IMAGE_DIGEST)?.bytes().ok()?.to_vec(),
    };
    Some((manifest, signature))
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use pqsim_base::ids::Purpose;
    use pqsim_base::random;
    use pqsim_base::time::Time;
    use pqsim_device::Profile;
    use pqsim_device::cpu::Cpu;

    use super::*;

    const MODEL: Model = Model { vendor: [1; 16], class: [2; 16] };

    fn sealed(signer: Signer, manifest: &Manifest) -> (TrustAnchor, Vec<u8>) {
        let mut random = random::stream(1, 0, "test");
        let keys = signer.keygen(&mut random);
        let envelope = manifest.seal(&signer, |bytes| signer.sign(&keys.secret, bytes, &mut random)).unwrap();
        (TrustAnchor { signer, public_key: keys.public, model: MODEL }, envelope)
    }

    fn cpu() -> Cpu {
        Cpu::new(1, 1, Rc::new(Profile::builtin("ideal").unwrap()))
    }

    /// The draft's example 1 has an image of this size and a URI of this length.
    #[test]
    fn an_envelope_is_as_long_as_the_drafts_and_opens_only_for_an_older_device_of_its_model() {
        let manifest = Manifest::new(1, MODEL, &"u".repeat(27), &vec![0; 34_768]);
        let (anchor, envelope) = sealed(Signer::from_name("ECDSA-P256").unwrap(), &manifest);
        assert_eq!(envelope.len(), 272);
        let mut cpu = cpu();
        let mut open = |anchor: &TrustAnchor, installed| {
            Manifest::open(&mut cpu.job(Time::ZERO, Purpose::Own), anchor, installed, &envelope)
        };
        assert_eq!(open(&anchor, 0), Ok(manifest));
        assert_eq!(open(&anchor, 1), Err(Refusal::Rollback));
        let other = TrustAnchor { model: Model { class: [3; 16], ..MODEL }, ..anchor.clone() };
        assert_eq!(open(&other, 0), Err(Refusal::WrongModel));
        let public_key = anchor.signer.keygen(&mut random::stream(2, 0, "test")).public;
        assert_eq!(open(&TrustAnchor { public_key, ..anchor }, 0), Err(Refusal::BadSignature));
    }

    #[test]
    fn every_flipped_bit_and_every_cut_is_refused() {
        let image = [7; 40];
        let manifest = Manifest::new(1, MODEL, "/i", &image);
        let (anchor, envelope) = sealed(Signer::from_name("ECDSA-P256").unwrap().modelled(), &manifest);
        let altered = |whole: &[u8]| {
            let flipped = (0..8 * whole.len()).map(|bit| {
                let mut bytes = whole.to_vec();
                bytes[bit / 8] ^= 1 << (bit % 8);
                bytes
            });
            let cut = (0..whole.len()).map(|length| whole[..length].to_vec());
            Vec::from_iter(flipped.chain(cut).chain([[whole, &[0]].concat()]))
        };
        let mut cpu = cpu();
        let mut opens =
            |bytes: &[u8]| Manifest::open(&mut cpu.job(Time::ZERO, Purpose::Own), &anchor, 0, bytes).is_ok();
        assert!(opens(&envelope) && manifest.check_image(&image).is_ok());
        assert!(!altered(&envelope).iter().any(|bytes| opens(bytes)));
        assert!(altered(&image).iter().all(|bytes| manifest.check_image(bytes) == Err(Refusal::BadImage)));
    }
}
