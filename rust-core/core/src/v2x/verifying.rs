//! Checking signed messages: age, replay, the certificate and then the signature, the cheap checks first.

use std::collections::BTreeSet;
use std::rc::Rc;

use lru::LruCache;

use super::Settings;
use super::agenda::{Due, Turn};
use super::certificate::{Digest, digest, hash, signing_input};
use super::dot2::{self, ShortDigest, Signed, SignerId};
use super::pki::{Pki, Trusted};
use super::reassembly::Pieces;
use super::signing::MAX_REQUESTS;
use crate::event::{Loss, MessageId, Purpose};
use crate::time::Time;

pub struct Verifying {
    pki: Rc<Pki>,
    /// A certificate enters when its check is queued. The CPU works in order, so nothing uses it too early.
    trusted: LruCache<Digest, Trusted>,
    partial: LruCache<Digest, Pieces>,
    /// The certificates that arrived and found the CPU's queue full. What is lost for want of them is the CPU's doing.
    unchecked: LruCache<Digest, ()>,
    /// The generation time and the signer of each accepted message that is not too old yet.
    accepted: BTreeSet<(u64, Digest)>,
    unknown: Vec<Digest>,
}

impl Verifying {
    pub fn new(settings: &Settings, pki: &Rc<Pki>) -> Self {
        Self {
            pki: Rc::clone(pki),
            trusted: LruCache::sparse(settings.certificate_cache),
            partial: LruCache::sparse(settings.certificate_cache),
            unchecked: LruCache::sparse(settings.certificate_cache),
            accepted: BTreeSet::new(),
            unknown: Vec::new(),
        }
    }

    /// The certificates for the station's next message to ask for.
    pub fn take_requests(&mut self) -> Vec<ShortDigest> {
        self.unknown.drain(..).filter(|digest| !self.trusted.contains(digest)).map(dot2::short).collect()
    }

    /// Returns the payload or the cause of its loss, and when that is known. `own` names the station's certificate.
    pub fn verify(
        &mut self,
        turn: &mut Turn,
        message: MessageId,
        (data, attached): (&[u8], &[u8]),
        own: ShortDigest,
    ) -> (Result<Vec<u8>, Loss>, Time) {
        let admitted = dot2::read_signed(data).ok_or(Loss::Rejected).and_then(|signed| {
            let (signer, credential) = self.admit(turn, &signed)?;
            Ok((signed, signer, credential))
        });
        let (signed, signer, credential) = match admitted {
            Ok(admitted) => admitted,
            Err(cause) => return (Err(cause), turn.now),
        };
        let (valid, done) = turn.compute(Purpose::Message(message), |job| {
            if let Some(credential) = credential {
                let trusted =
                    self.pki.verify(job, &credential).filter(|found| digest(&found.hash) == signer)?;
                self.trusted.put(signer, trusted);
            }
            let Trusted { authority, key, hash } = self.trusted.get(&signer)?;
            let input = signing_input(&[signed.to_be_signed, attached], hash);
            job.verify(&authority.signer, key, &input, signed.signature.of(&authority.signer)?).then_some(())
        });
        if valid.is_some() {
            self.accepted.insert((signed.generated_us, signer));
            if signed.requests.contains(&own) {
                turn.agenda.add(done, Due::CertificateRequest);
            }
        }
        (valid.map(|()| signed.payload.to_vec()).ok_or(Loss::Rejected), done)
    }

    /// The checks that cost no CPU time. Returns the signer, and its credential if that has yet to be verified.
    fn admit(&mut self, turn: &mut Turn, signed: &Signed) -> Result<(Digest, Option<Vec<u8>>), Loss> {
        let oldest_us = turn.now.0.saturating_sub(turn.settings.max_age).as_micros() as u64;
        if signed.generated_us < oldest_us {
            return Err(Loss::TooOld);
        }
        while self.accepted.first().is_some_and(|(generated_us, _)| *generated_us < oldest_us) {
            self.accepted.pop_first();
        }
        let signer = match signed.signer {
            SignerId::Digest(digest) | SignerId::Piece { digest, .. } => digest,
            SignerId::Certificate(certificate) => digest(&hash(certificate)),
        };
        if self.accepted.contains(&(signed.generated_us, signer)) {
            return Err(Loss::Replayed);
        }
        let known = self.trusted.contains(&signer);
        let credential = if known { None } else { self.credential(signed.signer) };
        if !turn.admits() {
            credential.inspect(|_| _ = self.unchecked.put(signer, ()));
            return Err(Loss::ReceiverBacklog);
        }
        if !known && credential.is_none() {
            let may_ask = turn.settings.request_certificates && self.unknown.len() < MAX_REQUESTS;
            if may_ask && !self.unknown.contains(&signer) {
                self.unknown.push(signer);
            }
            return Err(if self.unchecked.contains(&signer) {
                Loss::ReceiverBacklog
            } else {
                Loss::UnknownCertificate
            });
        }
        self.unchecked.pop(&signer);
        Ok((signer, credential))
    }

    /// The pieces of a certificate may come from different cycles.
    fn credential(&mut self, signer: SignerId) -> Option<Vec<u8>> {
        match signer {
            SignerId::Digest(_) => None,
            SignerId::Certificate(certificate) => Some(certificate.to_vec()),
            SignerId::Piece { digest, index, count, bytes } => {
                let whole =
                    self.partial.get_or_insert_mut(digest, Pieces::default).add(index, count, bytes)?;
                self.partial.pop(&digest);
                Some(whole)
            }
        }
    }
}
