//! Single operations on a node's CPU, for protocols of the user's own.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use pqsim_core::crypto::{Kem, NameError, Signer};

use crate::convert::{time, timeout};
use crate::embedded::Domain;
use crate::ffi::{Computed, Operands, Operation};
use crate::guard::guard;

/// Matching a name against the catalogue takes about as long as a fast operation does, so it is done once.
fn named<'a, T>(
    known: &'a mut BTreeMap<String, T>,
    name: &str,
    parse: fn(&str) -> Result<T, NameError>,
) -> Result<&'a T> {
    if !known.contains_key(name) {
        known.insert(name.to_owned(), parse(name)?);
    }
    Ok(&known[name])
}

impl Domain {
    pub fn compute(
        &mut self,
        now: i64,
        node: u32,
        operation: Operation,
        operands: &Operands,
    ) -> Result<Computed> {
        guard(|| {
            let Operands { algorithm, key, data, signature } = *operands;
            let is_kem = match operation {
                Operation::Keygen => {
                    !self.signers.contains_key(algorithm)
                        && (self.kems.contains_key(algorithm) || Signer::from_name(algorithm).is_err())
                }
                operation => operation == Operation::Encaps || operation == Operation::Decaps,
            };
            if operation == Operation::Keygen
                && is_kem
                && !self.kems.contains_key(algorithm)
                && Kem::from_name(algorithm).is_err()
            {
                // The nearest name may be of either kind.
                pqsim_core::crypto::Scheme::find(algorithm)?;
            }
            let (now, none) = (time(now), Vec::new);
            let (output, done) = if is_kem {
                let kem = named(&mut self.kems, algorithm, Kem::from_name)?;
                self.core.compute(now, node, |job| match operation {
                    Operation::Keygen => Some(job.kem_keygen(kem)).map(|keys| (keys.public, keys.secret)),
                    Operation::Encaps => job.encaps(kem, key).ok().map(|made| (made.ciphertext, made.secret)),
                    _ => job.decaps(kem, key, data).ok().map(|secret| (none(), secret)),
                })
            } else {
                let signer = named(&mut self.signers, algorithm, Signer::from_name)?;
                self.core.compute(now, node, |job| match operation {
                    Operation::Keygen => {
                        Some(job.signer_keygen(signer)).map(|keys| (keys.public, keys.secret))
                    }
                    Operation::Sign => job.sign(signer, key, data).ok().map(|signature| (signature, none())),
                    _ => job.verify(signer, key, data, signature).then(|| (none(), none())),
                })
            };
            if operation == Operation::Sign && output.is_none() {
                bail!("those {} bytes are not a secret key of {algorithm}", key.len());
            }
            let (ok, (public, secret)) = (output.is_some(), output.unwrap_or_default());
            Ok(Computed { ok, public_bytes: public, secret_bytes: secret, done: timeout(Some(done)) })
        })
    }
}
