//! A message with its own signature: a COSE_Sign1 (RFC 9052 §4.2) whose protected header carries or names the
//! sender's certificate or names its raw key, and numbers the message against replay.

use std::ops::Range;

use minicbor::Decoder;
use pqsim_device::cpu::Job;

use super::cbor::{Bytes, Map, Raw, cbor, to_be_signed};
use super::credentials::{Contact, Credentials, Identity, Presented};
use super::replay::ReplayWindow;

/// COSE leaves the labels below -65536 to private use.
const SEQUENCE_LABEL: i64 = -65537;

pub fn sign(
    job: &mut Job,
    identity: &Identity,
    credentials: Credentials,
    sequence: u64,
    payload: &[u8],
) -> Vec<u8> {
    let protected = cbor![Map(2), Raw(&identity.contact.header_entry(credentials)), SEQUENCE_LABEL, sequence];
    let signature = job
        .sign(&identity.contact.policy.signer, &identity.secret_key, &to_be_signed(&protected, &[], payload))
        .expect("a provisioned key signs");
    cbor![(Bytes(&protected), Map(0), Bytes(payload), Bytes(&signature))]
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SignedError {
    Replayed,
    UnknownCertificate,
    Invalid,
}

struct Parsed<'a> {
    protected: &'a [u8],
    presented: Presented<'a>,
    sequence: u64,
    payload: Range<usize>,
    signature: Range<usize>,
}

fn parse(message: &[u8]) -> Option<Parsed<'_>> {
    let mut decoder = Decoder::new(message);
    (decoder.array().ok()? == Some(4)).then_some(())?;
    let protected = decoder.bytes().ok()?;
    (decoder.map().ok()? == Some(0)).then_some(())?;
    let mut span = || decoder.bytes().ok().map(|bytes| decoder.position() - bytes.len()..decoder.position());
    let (payload, signature) = (span()?, span()?);
    let mut header = Decoder::new(protected);
    (header.map().ok()? == Some(2)).then_some(())?;
    let presented = Presented::decode(&mut header)?;
    (header.i64().ok()? == SEQUENCE_LABEL).then_some(())?;
    Some(Parsed { protected, presented, sequence: header.u64().ok()?, payload, signature })
}

/// Where the payload and the signature lie in a message.
pub fn signed_bytes(message: &[u8]) -> Vec<Range<usize>> {
    parse(message).map_or(Vec::new(), |parsed| vec![parsed.payload, parsed.signature])
}

/// Checks one sender's messages. Its certificate is verified once and then remembered.
#[derive(Debug, Default)]
pub struct Verifier {
    /// The certificate and the key in it.
    trusted: Option<(Vec<u8>, Vec<u8>)>,
    window: ReplayWindow,
}

impl Verifier {
    /// Returns the payload.
    pub fn verify(
        &mut self,
        job: &mut Job,
        sender: &Contact,
        message: &[u8],
    ) -> Result<Vec<u8>, SignedError> {
        let Parsed { protected, presented, sequence, payload, signature } =
            parse(message).ok_or(SignedError::Invalid)?;
        if !self.window.is_fresh(sequence) {
            return Err(SignedError::Replayed);
        }
        let key = match sender.raw_key(presented) {
            Some(key) => key,
            None => self.certified_key(job, sender, presented)?,
        };
        let payload = &message[payload];
        if !job.verify(
            &sender.policy.signer,
            key,
            &to_be_signed(protected, &[], payload),
            &message[signature],
        ) {
            return Err(SignedError::Invalid);
        }
        self.window.mark(sequence);
        Ok(payload.to_vec())
    }

    fn certified_key(
        &mut self,
        job: &mut Job,
        sender: &Contact,
        presented: Presented,
    ) -> Result<&[u8], SignedError> {
        let trusted = self.trusted.as_ref().map(|(certificate, _)| certificate.as_slice());
        let certificate = presented
            .resolve(trusted.or(sender.provisioned_certificate()))
            .ok_or(SignedError::UnknownCertificate)?;
        if trusted != Some(certificate) {
            let key = sender.verify_certificate(job, certificate).ok_or(SignedError::Invalid)?;
            self.trusted = Some((certificate.to_vec(), key));
        }
        self.trusted.as_ref().map(|(_, key)| key.as_slice()).ok_or(SignedError::UnknownCertificate)
    }
}
