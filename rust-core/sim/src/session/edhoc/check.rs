//! The combinations of settings that EDHOC does not have.

use anyhow::{Result, ensure};
use pqsim_protocols::Algorithms;
use pqsim_protocols::credentials::Authentication::{Kem, Signature, StaticDh};

use crate::settings::Settings;

pub fn check(Settings { security, .. }: &Settings, algorithms: &Algorithms) -> Result<()> {
    let (ends, kem) =
        ([false, true].map(|is_root| security.authentication_with(algorithms, is_root)), &algorithms.kem);
    let [sensor, root] = ends;
    ensure!(
        sensor == root || ends.iter().all(|end| matches!(end, Signature | StaticDh)),
        "security.edhoc.root_authentication: EDHOC has no method with `{sensor}` at one end and `{root}` at the other; \
         only `signature` and `static-dh` mix"
    );
    ensure!(
        !ends.contains(&StaticDh) || kem.is_diffie_hellman(),
        "security.authentication: `static-dh` needs a Diffie–Hellman function, and {kem} has none; authenticate by `kem`, \
         or take X25519, ECDH-P256 or ECDH-P384"
    );
    ensure!(
        sensor != Kem || !kem.is_diffie_hellman(),
        "security.authentication: `kem` needs a KEM that is safe from chosen ciphertexts, and {kem} is bare \
         Diffie–Hellman; authenticate by `static-dh`, or take a KEM such as ML-KEM-512"
    );
    ensure!(
        sensor != Kem || !security.edhoc.combined_request,
        "security.edhoc.combined_request: authentication by `kem` has no keys yet at message_3; leave the key out, or \
         authenticate by `psk` or `signature`"
    );
    Ok(())
}
