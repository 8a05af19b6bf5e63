//! X.509 v3 certificates (RFC 5280).

mod authority;
mod identifier;
mod parsed;

pub use self::authority::{Authority, Role, Subject};
pub use self::parsed::Parsed;
use super::{Kem, Signer};
pub use crate::scheme::Identifier;

/// What a valid certificate vouches for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Certified {
    /// The subject's common name.
    pub subject: String,
    /// In the encoding that `Signer::verify` or `Kem::encaps` takes.
    pub public_key: Vec<u8>,
}

/// Why a certificate was refused.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum CertificateError {
    #[error("the certificate is not X.509 in DER: {0}")]
    Malformed(String),
    #[error("the certificate is for another algorithm than {0}")]
    Algorithm(String),
    #[error("the authority did not sign the certificate")]
    Signature,
    #[error("the certificate's subject has no common name")]
    Subject,
    #[error("the certificate's public key has the wrong form")]
    PublicKey,
}

impl From<der::Error> for CertificateError {
    fn from(error: der::Error) -> Self {
        Self::Malformed(error.to_string())
    }
}

/// A key with its algorithm in DER, as a certificate holds it. TLS sends a raw key in this form (RFC 7250).
pub fn public_key_info(signer: &Signer, key: &[u8]) -> Vec<u8> {
    let info = Identifier::of(signer).key_info(key);
    info.and_then(|info| der::Encode::to_der(&info)).expect("keys are far below DER's limits")
}

/// Checks that the holder of `authority_key` signed the certificate, and that both keys are of `signer`'s scheme.
/// Dates, extensions and the issuer's name are not checked.
pub fn verify(signer: &Signer, authority_key: &[u8], der: &[u8]) -> Result<Certified, CertificateError> {
    verify_for(signer, authority_key, der, (Identifier::of(signer), signer.public_key_bytes()))
}

/// The same for a certificate of a key of `kem`.
pub fn verify_for_kem(
    signer: &Signer,
    authority_key: &[u8],
    der: &[u8],
    kem: &Kem,
) -> Result<Certified, CertificateError> {
    verify_for(signer, authority_key, der, (Identifier::of_kem(kem), kem.public_key_bytes()))
}

fn verify_for(
    signer: &Signer,
    authority_key: &[u8],
    der: &[u8],
    (scheme, key_bytes): (Identifier, usize),
) -> Result<Certified, CertificateError> {
    let certificate = Parsed::new(der)?;
    if !certificate.is_signed_with(signer) || !certificate.is_for(scheme) {
        return Err(CertificateError::Algorithm(signer.to_string()));
    }
    let signature = certificate.signature(signer).ok_or(CertificateError::Signature)?;
    if !signer.verify(authority_key, certificate.signed_bytes(), &signature) {
        return Err(CertificateError::Signature);
    }
    let public_key = certificate.key(scheme, key_bytes).ok_or(CertificateError::PublicKey)?;
    Ok(Certified { subject: certificate.common_name()?, public_key })
}
