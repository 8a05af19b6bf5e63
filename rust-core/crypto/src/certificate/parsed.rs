//! Reading certificates.

use std::time::Duration;

use der::{Decode, Encode};
use x509_cert::Certificate;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{BasicConstraints, SubjectAltName};

use super::{CertificateError, Identifier};
use crate::Signer;

/// A well-formed certificate, of which nothing has been verified.
#[derive(Debug, Clone)]
pub struct Parsed {
    certificate: Certificate,
    signed_bytes: Vec<u8>,
}

impl Parsed {
    pub fn new(der: &[u8]) -> Result<Self, CertificateError> {
        let certificate = Certificate::from_der(der)?;
        // The signature is checked over a re-encoding, which must not hide a change to the bytes received.
        if certificate.to_der()? != der {
            return Err(CertificateError::Malformed("its encoding is not the canonical one".to_owned()));
        }
        Ok(Self { signed_bytes: certificate.tbs_certificate().to_der()?, certificate })
    }

    pub fn signed_bytes(&self) -> &[u8] {
        &self.signed_bytes
    }

    pub fn is_signed_with(&self, signer: &Signer) -> bool {
        let algorithm = Identifier::of(signer).signature_algorithm();
        *self.certificate.signature_algorithm() == algorithm
            && *self.certificate.tbs_certificate().signature() == algorithm
    }

    /// In the encoding that `Signer::verify` takes.
    pub fn signature(&self, signer: &Signer) -> Option<Vec<u8>> {
        let encoded = self.certificate.signature().as_bytes().filter(|_| self.is_signed_with(signer))?;
        Identifier::of(signer).decode_signature(encoded, signer.signature_bytes())
    }

    pub(super) fn is_for(&self, scheme: Identifier) -> bool {
        self.certificate.tbs_certificate().subject_public_key_info().algorithm == scheme.key_algorithm()
    }

    /// The subject's key, if it is one of `signer`'s scheme.
    pub fn public_key(&self, signer: &Signer) -> Option<Vec<u8>> {
        self.key(Identifier::of(signer), signer.public_key_bytes())
    }

    pub(super) fn key(&self, scheme: Identifier, bytes: usize) -> Option<Vec<u8>> {
        let key = self.certificate.tbs_certificate().subject_public_key_info();
        let encoded = key.subject_public_key.as_bytes().filter(|_| self.is_for(scheme))?;
        scheme.decode_key(encoded).filter(|key| key.len() == bytes)
    }

    pub(super) fn common_name(&self) -> Result<String, CertificateError> {
        let name = self.certificate.tbs_certificate().subject().common_name()?;
        Ok(name.ok_or(CertificateError::Subject)?.value().into_owned())
    }

    /// Whether this is an authority's certificate, and `other` names it as its issuer.
    pub fn may_have_issued(&self, other: &Self) -> bool {
        let content = self.certificate.tbs_certificate();
        content.subject() == other.certificate.tbs_certificate().issuer()
            && matches!(content.get_extension(), Ok(Some((_, BasicConstraints { ca: true, .. }))))
    }

    pub fn is_valid_at(&self, since_1970: Duration) -> bool {
        let validity = self.certificate.tbs_certificate().validity();
        (validity.not_before.to_unix_duration()..=validity.not_after.to_unix_duration()).contains(&since_1970)
    }

    pub fn names_host(&self, host: &str) -> bool {
        let Ok(Some((_, SubjectAltName(names)))) = self.certificate.tbs_certificate().get_extension() else {
            return false;
        };
        names.iter().any(|name| matches!(name, GeneralName::DnsName(name) if name.as_str() == host))
    }
}
