//! Single operations on a node's CPU, for protocols of the user's own.

use anyhow::{Result, bail};
use pqsim_crypto::{FirmwareSigner, Kem, KeyPair, Scheme, Signer};
use pqsim_device::cpu::Job;

use crate::convert::{time, timeout};
use crate::ffi::{Computed, Operands, Operation};
use crate::guard::guard;
use crate::world::{Algorithm, World};

impl Algorithm {
    fn from_name(name: &str) -> Result<Self> {
        match (Kem::from_name(name), FirmwareSigner::from_name(name)) {
            (Ok(kem), _) => Ok(Self::Kem(kem)),
            (_, Ok(signer)) => Ok(Self::Signer(signer.verifier().clone())),
            (Err(error), _) if name.contains('+') => Err(error.into()),
            // The nearest name may be of either kind.
            (Err(error), _) => Err(Scheme::find(name).map_or_else(Into::into, |_| error.into())),
        }
    }

    /// The public and the secret output, or `None` if the operation rejects its input.
    fn run(&self, job: &mut Job, operation: Operation, operands: &Operands) -> Result<Option<[Vec<u8>; 2]>> {
        let Operands { algorithm, key, data, signature } = *operands;
        if matches!((self, operation), (Self::Signer(_), Operation::Keygen | Operation::Sign)) {
            // The caller holds the secret key as bytes, so LMS and XMSS can only verify.
            Signer::from_name(algorithm)?;
        }
        let pair = |keys: KeyPair| Some([keys.public, keys.secret]);
        Ok(match (self, operation) {
            (Self::Kem(kem), Operation::Keygen) => pair(job.kem_keygen(kem)),
            (Self::Kem(kem), Operation::Encaps) => {
                job.encaps(kem, key).ok().map(|made| [made.ciphertext, made.secret])
            }
            (Self::Kem(kem), Operation::Decaps) => {
                job.decaps(kem, key, data).ok().map(|secret| [Vec::new(), secret])
            }
            (Self::Kem(_), _) => bail!("{algorithm} is a KEM, and cannot sign or verify"),
            (Self::Signer(signer), Operation::Keygen) => pair(job.signer_keygen(signer)),
            (Self::Signer(signer), Operation::Sign) => match job.sign(signer, key, data) {
                Ok(signature) => Some([signature, Vec::new()]),
                Err(_) => bail!("those {} bytes are not a secret key of {algorithm}", key.len()),
            },
            (Self::Signer(signer), Operation::Verify) => {
                job.verify(signer, key, data, signature).then(Default::default)
            }
            (Self::Signer(_), _) => {
                bail!("{algorithm} is a signature scheme, and cannot encapsulate or decapsulate")
            }
        })
    }
}

impl World {
    pub(crate) fn compute(
        &mut self,
        now: i64,
        node: u32,
        operation: Operation,
        operands: &Operands,
    ) -> Result<Computed> {
        guard(|| {
            let (known, name) = (&mut self.loaded.algorithms, operands.algorithm);
            if !known.contains_key(name) {
                known.insert(name.to_owned(), Algorithm::from_name(name)?);
            }
            let algorithm = &known[name];
            let schemes = match algorithm {
                Algorithm::Kem(kem) => kem.parts(),
                Algorithm::Signer(signer) => signer.parts(),
            };
            let ((output, done), step) = self.core.compute(time(now), node, schemes, |job| {
                (algorithm.run(job, operation, operands), job.done())
            })?;
            let output = output?;
            let (ok, [public_bytes, secret_bytes]) = (output.is_some(), output.unwrap_or_default());
            Ok(Computed { ok, public_bytes, secret_bytes, done: timeout(Some(done)), step: step.into() })
        })
    }
}
