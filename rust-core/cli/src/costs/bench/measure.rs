//! Timing the operations of one scheme.
//!
//! The clock is the process's CPU time. Other programs then hardly disturb it, and work that is spread over several
//! cores counts as it would on a simulated node's single one.

use std::hint::black_box;
use std::time::Duration;

use anyhow::ensure;
use cpu_time::ProcessTime;
use pqsim_base::random::{self, Stream};
use pqsim_crypto::{FirmwareSigner, Kem, Kind, Operation, Scheme, Signer};
use rand::Rng;

/// About the size of a sensor reading or a handshake's transcript hash.
const MESSAGE_BYTES: usize = 64;
/// A first run that is shorter than this mostly measures cold caches, so it is discarded.
const WARM_UP_BELOW: Duration = Duration::from_millis(50);
/// Decapsulating and verifying take turns with up to this many ciphertexts or signatures.
const INPUTS_KEPT: usize = 8;

pub struct Samples {
    pub operation: Operation,
    pub micros: Vec<f64>,
    pub remark: Option<&'static str>,
}

/// One round of measuring, in which every operation runs at least once.
#[derive(Clone, Copy)]
pub struct Round {
    number: u32,
    /// The least CPU time to spend on each operation.
    time: Duration,
    include_slow: bool,
    /// What reading the clock adds to each sample. It is several percent of an ML-KEM operation.
    overhead: Duration,
}

/// Whether the scheme's keys and signatures take around a billion hash calls.
pub fn is_slow(scheme: &Scheme) -> bool {
    scheme.hash_calls(Operation::Sign).is_some_and(|calls| calls > 1e8)
}

/// Shares `time` among `count` rounds. A machine's speed drifts over seconds, with its temperature and its
/// neighbours. Visiting every scheme in each round spreads that over all of them, and keeps their order true.
pub fn rounds(count: u32, time: Duration, include_slow: bool) -> impl Iterator<Item = Round> {
    let overhead = (0..1000).map(|_| ProcessTime::now().elapsed()).min().unwrap_or_default();
    (0..count).map(move |number| Round {
        number,
        time: time / count,
        include_slow: include_slow && number == 0,
        overhead,
    })
}

impl Round {
    pub fn measure(&self, scheme: &Scheme) -> anyhow::Result<Vec<Samples>> {
        let rng = &mut random::stream(self.number.into(), 0, scheme.name);
        match scheme.kind {
            Kind::Kem => self.kem(&Kem::from_name(scheme.name)?, rng),
            Kind::Signature if scheme.signatures_per_key().is_some() => self.stateful_signer(scheme, rng),
            Kind::Signature if is_slow(scheme) => self.slow_signer(&Signer::from_name(scheme.name)?, rng),
            Kind::Signature => self.signer(&Signer::from_name(scheme.name)?, rng),
        }
    }

    fn kem(&self, kem: &Kem, rng: &mut Stream) -> anyhow::Result<Vec<Samples>> {
        let (keygen, keys) = self.repeat(Operation::Keygen, |_| Ok(kem.keygen(rng)))?;
        let (encaps, sent) = self.repeat(Operation::Encaps, |_| Ok(kem.encaps(&keys[0].public, rng)?))?;
        let (decaps, _) = self.repeat(Operation::Decaps, |run| {
            let sent = &sent[run % sent.len()];
            ensure!(
                kem.decaps(&keys[0].secret, &sent.ciphertext)? == sent.secret,
                "the two sides' secrets differ"
            );
            Ok(())
        })?;
        Ok(vec![keygen, encaps, decaps])
    }

    /// One key signs every message, as on a device, so that preparing a key is not counted in each signature.
    fn signer(&self, signer: &Signer, rng: &mut Stream) -> anyhow::Result<Vec<Samples>> {
        let (keygen, keys) = self.repeat(Operation::Keygen, |_| Ok(signer.keygen(rng)))?;
        let (sign, signatures) =
            self.repeat(Operation::Sign, |run| Ok(signer.sign(&keys[0].secret, &message(run), rng)?))?;
        Ok(vec![keygen, sign, self.verify(signer, &keys[0].public, &signatures)?])
    }

    /// Signing is timed only until the first key is exhausted.
    fn stateful_signer(&self, scheme: &Scheme, rng: &mut Stream) -> anyhow::Result<Vec<Samples>> {
        let signer = FirmwareSigner::from_name(scheme.name)?;
        let (keygen, mut keys) = self.repeat(Operation::Keygen, |_| Ok(signer.generate(rng)))?;
        let (key, leaves) = (&mut keys[0], scheme.signatures_per_key().unwrap_or(u64::MAX) as usize);
        let (sign, signatures) =
            self.repeat_at_most(leaves, Operation::Sign, |run| Ok(key.sign(&message(run), rng)?))?;
        let verify = self.verify(signer.verifier(), key.public(), &signatures)?;
        let remark = (scheme.family == "XMSS").then_some("building the tree plus signing with it");
        Ok(vec![keygen, Samples { remark, ..sign }, verify])
    }

    fn verify(&self, signer: &Signer, public: &[u8], signatures: &[Vec<u8>]) -> anyhow::Result<Samples> {
        let (verify, _) = self.repeat(Operation::Verify, |run| {
            let run = run % signatures.len();
            ensure!(signer.verify(public, &message(run), &signatures[run]), "a valid signature was rejected");
            Ok(())
        })?;
        Ok(verify)
    }

    fn slow_signer(&self, signer: &Signer, rng: &mut Stream) -> anyhow::Result<Vec<Samples>> {
        let mut all = Vec::new();
        if self.include_slow {
            let once = Self { time: Duration::ZERO, ..*self };
            let (keygen, keys) = once.repeat(Operation::Keygen, |_| Ok(signer.keygen(rng)))?;
            let (mut sign, signatures) =
                once.repeat(Operation::Sign, |_| Ok(signer.sign(&keys[0].secret, &message(0), rng)?))?;
            ensure!(
                signer.verify(&keys[0].public, &message(0), &signatures[0]),
                "a valid signature was rejected"
            );
            // pqsim keeps the tree that key generation built. A profile's signer has no room for it and builds it again.
            sign.micros[0] += keygen.micros[0];
            all.extend([keygen, Samples { remark: Some("building the tree plus signing with it"), ..sign }]);
        }
        // Verification hashes its way up to the root before it compares anything, so random bytes take as long as a
        // real signature, and they need no key.
        let (mut public, mut signature) =
            (vec![0; signer.public_key_bytes()], vec![0; signer.signature_bytes()]);
        rng.fill_bytes(&mut public);
        rng.fill_bytes(&mut signature);
        let (verify, _) =
            self.repeat(Operation::Verify, |run| Ok(signer.verify(&public, &message(run), &signature)))?;
        all.push(Samples {
            remark: Some("on random bytes, which take the same work as a signature"),
            ..verify
        });
        Ok(all)
    }

    /// Times `work`, which is given the run's number, and keeps its first few results.
    fn repeat<T>(
        &self,
        operation: Operation,
        work: impl FnMut(usize) -> anyhow::Result<T>,
    ) -> anyhow::Result<(Samples, Vec<T>)> {
        self.repeat_at_most(usize::MAX, operation, work)
    }

    fn repeat_at_most<T>(
        &self,
        runs: usize,
        operation: Operation,
        mut work: impl FnMut(usize) -> anyhow::Result<T>,
    ) -> anyhow::Result<(Samples, Vec<T>)> {
        let (mut micros, mut results, mut spent) = (Vec::new(), Vec::new(), Duration::ZERO);
        for run in 0..runs {
            let start = ProcessTime::now();
            let result = black_box(work(run)?);
            let time = start.elapsed().saturating_sub(self.overhead);
            if results.len() < INPUTS_KEPT {
                results.push(result);
            }
            if run > 0 || time >= WARM_UP_BELOW {
                micros.push(time.as_secs_f64() * 1e6);
                spent += time + self.overhead;
            }
            if !micros.is_empty() && spent >= self.time {
                break;
            }
        }
        Ok((Samples { operation, micros, remark: None }, results))
    }
}

/// Each run signs another message, since a deterministic scheme would repeat one path through its rejection loop.
fn message(run: usize) -> [u8; MESSAGE_BYTES] {
    let mut message = [0; MESSAGE_BYTES];
    message[..8].copy_from_slice(&(run as u64).to_le_bytes());
    message
}
