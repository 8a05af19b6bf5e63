//! X.509 v3 certificates (RFC 5280), issued directly by one authority.

mod identifier;

use der::asn1::{Any, BitString, OctetString, UtcTime, Utf8StringRef};
use der::oid::AssociatedOid;
use der::oid::db::rfc4519;
use der::{DateTime, Decode, Encode, Sequence};
use rand::Rng;
use x509_cert::attr::AttributeTypeAndValue;
use x509_cert::ext::Extension;
use x509_cert::ext::pkix::{BasicConstraints, KeyUsage, KeyUsages};
use x509_cert::name::{RdnSequence, RelativeDistinguishedName};
use x509_cert::spki::{AlgorithmIdentifierOwned, SubjectPublicKeyInfoOwned};
use x509_cert::time::{Time, Validity};
use x509_cert::{Certificate, Version};

pub(super) use self::identifier::Identifier;
use super::{KeyPair, Signer};

const AUTHORITY_NAME: &str = "pqsim CA";

/// What a valid certificate vouches for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Certified {
    /// The subject's common name.
    pub subject: String,
    /// In the encoding that `Signer::verify` takes.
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

/// `x509_cert` reads this structure, but builds it only for signers whose algorithm is known at compile time.
#[derive(Sequence)]
struct ToBeSigned {
    #[asn1(context_specific = "0")]
    version: Version,
    serial: u32,
    signature: AlgorithmIdentifierOwned,
    issuer: RdnSequence,
    validity: Validity,
    subject: RdnSequence,
    key: SubjectPublicKeyInfoOwned,
    #[asn1(context_specific = "3")]
    extensions: Vec<Extension>,
}

#[derive(Sequence)]
struct Signed {
    content: ToBeSigned,
    algorithm: AlgorithmIdentifierOwned,
    signature: BitString,
}

/// A certification authority, which signs with the same scheme as its subjects.
#[derive(Debug, Clone)]
pub struct Authority {
    signer: Signer,
    keys: KeyPair,
}

impl Authority {
    pub fn new(signer: &Signer, rng: &mut dyn Rng) -> Self {
        Self { signer: signer.clone(), keys: signer.keygen(rng) }
    }

    pub fn public_key(&self) -> &[u8] {
        &self.keys.public
    }

    /// A certificate in DER for the common name `subject` and its key, which is of the authority's scheme.
    pub fn issue(&self, serial: u32, subject: &str, public_key: &[u8], rng: &mut dyn Rng) -> Vec<u8> {
        self.encode(serial, subject, public_key, false, rng)
            .expect("names and keys are far below DER's limits")
    }

    /// The authority's own certificate, which other tools need as their trust anchor.
    pub fn self_signed(&self, serial: u32, rng: &mut dyn Rng) -> Vec<u8> {
        self.encode(serial, AUTHORITY_NAME, &self.keys.public, true, rng)
            .expect("keys are far below DER's limits")
    }

    fn encode(
        &self,
        serial: u32,
        subject: &str,
        key: &[u8],
        ca: bool,
        rng: &mut dyn Rng,
    ) -> der::Result<Vec<u8>> {
        let identifier = Identifier::of(&self.signer);
        let usage = if ca { KeyUsages::KeyCertSign } else { KeyUsages::DigitalSignature };
        let content = ToBeSigned {
            version: Version::V3,
            serial,
            signature: identifier.signature_algorithm(),
            issuer: common_name(AUTHORITY_NAME)?,
            // The last year that the shorter form of a date can hold.
            validity: Validity::new(new_year(2025)?, new_year(2049)?),
            subject: common_name(subject)?,
            key: SubjectPublicKeyInfoOwned {
                algorithm: identifier.key_algorithm(),
                subject_public_key: BitString::from_bytes(&identifier.encode_key(key)?)?,
            },
            extensions: vec![
                critical(&BasicConstraints { ca, path_len_constraint: None })?,
                critical(&KeyUsage(usage.into()))?,
            ],
        };
        let signature = self
            .signer
            .sign(&self.keys.secret, &content.to_der()?, rng)
            .expect("the authority made its own key");
        let signature = BitString::from_bytes(&identifier.encode_signature(signature)?)?;
        Signed { content, algorithm: identifier.signature_algorithm(), signature }.to_der()
    }
}

fn common_name(name: &str) -> der::Result<RdnSequence> {
    let attribute = AttributeTypeAndValue { oid: rfc4519::CN, value: Any::from(Utf8StringRef::new(name)?) };
    let mut sequence = RdnSequence::default();
    sequence.push(RelativeDistinguishedName::try_from(vec![attribute])?);
    Ok(sequence)
}

fn new_year(year: u16) -> der::Result<Time> {
    Ok(UtcTime::from_date_time(DateTime::new(year, 1, 1, 0, 0, 0)?)?.into())
}

fn critical<T: AssociatedOid + Encode>(value: &T) -> der::Result<Extension> {
    Ok(Extension { extn_id: T::OID, critical: true, extn_value: OctetString::new(value.to_der()?)? })
}

/// Checks that the holder of `authority_key` signed the certificate, and that both keys are of `signer`'s scheme.
/// Dates are not checked, since the core has no clock, and neither are extensions or the issuer's name.
pub fn verify(signer: &Signer, authority_key: &[u8], der: &[u8]) -> Result<Certified, CertificateError> {
    let certificate = Certificate::from_der(der)?;
    // The signature is checked over a re-encoding, which must not hide a change to the bytes received.
    if certificate.to_der()? != der {
        return Err(CertificateError::Malformed("its encoding is not the canonical one".to_owned()));
    }
    let content = certificate.tbs_certificate();
    let key = content.subject_public_key_info();
    let identifier = Identifier::of(signer);
    let algorithm = identifier.signature_algorithm();
    if *certificate.signature_algorithm() != algorithm
        || *content.signature() != algorithm
        || key.algorithm != identifier.key_algorithm()
    {
        return Err(CertificateError::Algorithm(signer.to_string()));
    }
    let signature = (certificate.signature().as_bytes())
        .and_then(|encoded| identifier.decode_signature(encoded, signer.signature_bytes()))
        .ok_or(CertificateError::Signature)?;
    if !signer.verify(authority_key, &content.to_der()?, &signature) {
        return Err(CertificateError::Signature);
    }
    let public_key = (key.subject_public_key.as_bytes())
        .and_then(|encoded| identifier.decode_key(encoded))
        .filter(|key| key.len() == signer.public_key_bytes())
        .ok_or(CertificateError::PublicKey)?;
    let subject = content.subject().common_name()?.ok_or(CertificateError::Subject)?;
    Ok(Certified { subject: subject.value().into_owned(), public_key })
}
