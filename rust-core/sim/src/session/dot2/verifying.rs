//! Checking signed messages: age, replay, the certificates and then the signature, the cheap checks first.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::rc::Rc;

use lru::LruCache;
use pqsim_base::ids::{MessageId, Purpose};
use pqsim_base::time::Time;
use pqsim_device::cpu::Job;
use pqsim_protocols::ieee1609::certificate::{Certificate, Digest, digest, hash, signing_input};
use pqsim_protocols::ieee1609::dot2::{self, ShortDigest, Signed, SignerId};
use pqsim_protocols::ieee1609::oer::Reader;
use pqsim_protocols::ieee1609::pki::{Pki, Trusted};
use pqsim_protocols::ieee1609::wsmp::Pieces;
use rand::RngExt;

use super::signing::Signing;
use super::sizes::MAX_REQUESTS;
use crate::agenda::Deferred;
use crate::context::Context;
use crate::event::{Event, Loss};
use crate::motion::stated_position;
use crate::road::distance;
use crate::session::Verdict;

pub struct Verifying {
    pki: Rc<Pki>,
    /// Pseudonyms and the issuers that it has learnt. One enters when its check is queued, with the time at which that ends.
    trusted: LruCache<Digest, (Rc<Trusted>, Time)>,
    partial: LruCache<Digest, Pieces>,
    /// The credentials of senders that are too far away to be verified yet.
    stored: LruCache<Digest, Vec<u8>>,
    /// The certificates that arrived and found the CPU's queue full. What is lost for want of them is the CPU's doing.
    unchecked: LruCache<Digest, ()>,
    /// The generation time and the signer of each accepted message that is not too old yet.
    accepted: BTreeSet<(u64, Digest)>,
    unknown: Vec<Digest>,
}

impl Verifying {
    pub fn new(cache: NonZeroUsize, pki: &Rc<Pki>) -> Self {
        Self {
            pki: Rc::clone(pki),
            trusted: LruCache::sparse(cache),
            partial: LruCache::sparse(cache),
            stored: LruCache::sparse(cache),
            unchecked: LruCache::sparse(cache),
            accepted: BTreeSet::new(),
            unknown: Vec::new(),
        }
    }

    /// The certificates for the station's next message to ask for.
    pub fn take_requests(&mut self) -> Vec<ShortDigest> {
        self.unknown.drain(..).filter(|digest| !self.trusted.contains(digest)).map(dot2::short).collect()
    }

    pub fn verify(
        &mut self,
        cx: &mut Context,
        message: MessageId,
        (data, attached): (&[u8], &[u8]),
        own: &Signing,
    ) -> Verdict {
        let now = cx.now;
        let mut check = || {
            let signed = dot2::read_signed(data).ok_or(Loss::Rejected)?;
            let signer = self.screen(cx, &signed)?;
            let credential =
                if self.trusted.contains(&signer) { None } else { self.credential(signed.signer) };
            if is_of_no_concern(cx, signed.payload) {
                credential.into_iter().for_each(|credential| _ = self.stored.put(signer, credential));
                cx.events.push(Event::Unverified);
                return Ok((Ok(signed.payload.to_vec()), now));
            }
            let credential = self.admit(cx, signer, credential)?;
            let (valid, done) = cx.compute(Purpose::Message(message), |job| {
                job.prefer_verifier();
                credential.map_or(Some(()), |credential| self.learn(job, &credential))?;
                let sender = self.recall(job, signer).filter(|sender| !sender.is_authority)?;
                let input = signing_input(&[signed.to_be_signed, attached], &sender.hash);
                job.verify(&sender.signer, &sender.key, &input, signed.signature.of(&sender.signer)?)
                    .then_some(())
            });
            if valid.is_some() {
                self.accepted.insert((signed.generated_us, signer));
                own.asked_for(signed.requests)
                    .into_iter()
                    .for_each(|height| cx.agenda.defer(done, Deferred::Wake(height)));
            }
            Ok((valid.map(|()| signed.payload.to_vec()).ok_or(Loss::Rejected), done))
        };
        check().unwrap_or_else(|cause| (Err(cause), now))
    }

    /// The checks that need no certificate. Returns the signer.
    fn screen(&mut self, cx: &Context, signed: &Signed) -> Result<Digest, Loss> {
        let oldest_us = cx.now.0.saturating_sub(cx.settings.security.max_age.duration()).as_micros() as u64;
        if signed.generated_us < oldest_us {
            return Err(Loss::TooOld);
        }
        let is_used = |&suite: &usize| signed.signature.of(&cx.directory.suites[suite].signer).is_some();
        if !cx.suites.is_empty() && !cx.suites.iter().any(is_used) {
            return Err(Loss::UnsupportedSignature);
        }
        while self.accepted.first().is_some_and(|(generated_us, _)| *generated_us < oldest_us) {
            self.accepted.pop_first();
        }
        let signer = match signed.signer {
            SignerId::Digest(digest) | SignerId::Piece { digest, .. } => digest,
            SignerId::Certificates { bytes, .. } => {
                digest(&hash(Certificate::read(&mut Reader(bytes)).ok_or(Loss::Rejected)?.encoded))
            }
        };
        if self.accepted.contains(&(signed.generated_us, signer)) { Err(Loss::Replayed) } else { Ok(signer) }
    }

    /// Whether the CPU has room and all that it needs. Returns the signer's credential, if that has yet to be verified.
    fn admit(
        &mut self,
        cx: &mut Context,
        signer: Digest,
        credential: Option<Vec<u8>>,
    ) -> Result<Option<Vec<u8>>, Loss> {
        if !cx.admits() {
            credential.inspect(|_| _ = self.unchecked.put(signer, ()));
            return Err(Loss::ReceiverBacklog);
        }
        let credential = credential.or(self.stored.pop(&signer));
        let missing = match &credential {
            Some(credential) => self.missing_issuer(credential),
            None => Some(signer).filter(|signer| !self.trusted.contains(signer)),
        };
        let Some(missing) = missing else {
            self.unchecked.pop(&signer);
            return Ok(credential);
        };
        let may_ask = cx.settings.security.certificates.requests && self.unknown.len() < MAX_REQUESTS;
        if may_ask && !self.unknown.contains(&missing) {
            self.unknown.push(missing);
        }
        Err(if self.unchecked.contains(&missing) { Loss::ReceiverBacklog } else { Loss::UnknownCertificate })
    }

    fn holds(&self, issuer: Digest) -> bool {
        self.trusted.contains(&issuer) || self.pki.held(issuer).is_some()
    }

    /// The last that a chain names, if the station holds none of them.
    fn missing_issuer(&self, credential: &[u8]) -> Option<Digest> {
        let mut reader = Reader(credential);
        let issuers = Vec::from_iter(std::iter::from_fn(|| Some(Certificate::read(&mut reader)?.issuer)));
        issuers.last().copied().filter(|_| !issuers.iter().any(|&issuer| self.holds(issuer)))
    }

    /// Verifies a chain downwards, from the first certificate whose issuer the station holds.
    fn learn(&mut self, job: &mut Job, credential: &[u8]) -> Option<()> {
        let mut above = Reader(credential);
        let issuer = Certificate::read(&mut above)?.issuer;
        if !self.holds(issuer) {
            self.learn(job, above.0)?;
        }
        let issuer = self.pki.held(issuer).or_else(|| self.recall(job, issuer))?;
        let trusted = self.pki.verify(job, &issuer, credential)?;
        self.trusted.put(digest(&trusted.hash), (trusted.into(), job.done()));
        Some(())
    }

    /// Another core may still be checking it.
    fn recall(&mut self, job: &mut Job, name: Digest) -> Option<Rc<Trusted>> {
        let (trusted, ready) = self.trusted.get(&name)?;
        job.wait_until(*ready);
        Some(Rc::clone(trusted))
    }

    /// The pieces of a certificate may come from different cycles.
    fn credential(&mut self, signer: SignerId) -> Option<Vec<u8>> {
        match signer {
            SignerId::Digest(_) => None,
            SignerId::Certificates { bytes, .. } => Some(bytes.to_vec()),
            SignerId::Piece { digest, index, count, bytes } => {
                let pieces = self.partial.get_or_insert_mut(digest, Pieces::default);
                let whole = pieces.add((index, count), None, bytes)?;
                self.partial.pop(&digest);
                Some(whole)
            }
        }
    }
}

/// Verify on demand. It goes by the position that the beacon itself states, as a real station must.
fn is_of_no_concern(cx: &mut Context, payload: &[u8]) -> bool {
    let policy = &cx.settings.security.verification;
    let is_far = policy.within.zip(stated_position(payload));
    is_far.is_some_and(|(within, there)| distance(cx.motion.at(cx.now).position, there) > within.0)
        && !cx.random.stream("verification").random_bool(policy.beyond.0)
}
