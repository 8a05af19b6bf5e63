//! What cannot be sent in a handshake at all.

use pqsim_base::random;
use pqsim_crypto::{Kem, Signer};

use super::Settings;
use super::chain::Hierarchy;

/// rustls' limit on the body of a handshake message.
const MAX_MESSAGE: usize = 65_535;
/// More than the rest of any ClientHello here, a ticket included.
const HELLO_OVERHEAD: usize = 512;
/// DER's integers and lengths vary by a few bytes from one signature to the next.
const DER_SPREAD: usize = 8;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum TooLarge {
    #[error(
        "a key share of {kem} takes {bytes} B, and TLS 1.3 has room for {MAX_MESSAGE} B in all the extensions of a \
         hello (RFC 8446, section 4.1.2)"
    )]
    KeyShare { kem: String, bytes: usize },
    #[error(
        "a chain of {certificates} for {signer} takes about {bytes} B, and rustls accepts no handshake message above \
         {MAX_MESSAGE} B, compressed or not; send fewer intermediates, or give the authorities smaller signatures"
    )]
    Chain { signer: String, certificates: usize, bytes: usize },
    #[error(
        "a signature of {signer} takes {bytes} B, and rustls accepts no handshake message above {MAX_MESSAGE} B"
    )]
    Signature { signer: String, bytes: usize },
}

pub fn check_key_share(kem: &Kem) -> Result<(), TooLarge> {
    let bytes = kem.public_key_bytes().max(kem.ciphertext_bytes());
    if bytes + HELLO_OVERHEAD > MAX_MESSAGE {
        return Err(TooLarge::KeyShare { kem: kem.to_string(), bytes });
    }
    Ok(())
}

/// Quick with any algorithm: the chain that it measures is modelled.
pub fn check_sizes(settings: &Settings, kem: &Kem, signer: &Signer) -> Result<(), TooLarge> {
    check_key_share(kem)?;
    // The scheme and the length come before it.
    if 4 + signer.signature_bytes() > MAX_MESSAGE {
        return Err(TooLarge::Signature { signer: signer.to_string(), bytes: signer.signature_bytes() });
    }
    let signer = signer.clone().modelled();
    let authorities = settings.authorities.iter().cloned().map(Signer::modelled).collect();
    let settings = Settings { authorities, ..settings.clone() };
    let rng = &mut random::stream(0, 0, "sizes");
    let chain =
        Hierarchy::new(&settings, &signer, 0, rng).issue((1, "node-00000.test"), &signer, None, rng).chain;
    // RFC 8446 §4.4.2: a context and a length, and a length and extensions for each certificate.
    let bytes = 4 + chain.iter().map(|certificate| 5 + certificate.len()).sum::<usize>();
    let spread = |level: &Signer| level.signature_bytes() - level.typical_signature_bytes() + DER_SPREAD;
    if bytes + settings.levels(&signer).map(spread).sum::<usize>() > MAX_MESSAGE {
        return Err(TooLarge::Chain { signer: signer.to_string(), certificates: chain.len(), bytes });
    }
    Ok(())
}
