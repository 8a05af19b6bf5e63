//! Issuing certificates.

use der::asn1::{Any, BitString, Ia5String, OctetString, UtcTime, Utf8StringRef};
use der::oid::AssociatedOid;
use der::oid::db::rfc4519;
use der::{DateTime, Encode, Sequence};
use rand::Rng;
use x509_cert::Version;
use x509_cert::attr::AttributeTypeAndValue;
use x509_cert::ext::Extension;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{BasicConstraints, KeyUsage, KeyUsages, SubjectAltName};
use x509_cert::name::{RdnSequence, RelativeDistinguishedName};
use x509_cert::spki::{AlgorithmIdentifierOwned, SubjectPublicKeyInfoOwned};
use x509_cert::time::{Time, Validity};

use super::Identifier;
use crate::{Kem, KeyPair, Signer};

const FIRST_YEAR: u16 = 2025;
/// The last year that the shorter form of a date can hold.
const LAST_YEAR: u16 = 2049;
const WITHIN_LIMITS: &str = "names and keys are far below DER's limits";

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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Authority,
    /// Known by its common name.
    Node,
    /// Known by its DNS name, as TLS wants it.
    Host,
}

/// Whom a certificate is for.
#[derive(Debug, Clone, Copy)]
pub struct Subject<'a> {
    pub name: &'a str,
    pub role: Role,
    pub signer: &'a Signer,
    pub public_key: &'a [u8],
    /// The certificate is valid from the start of 2025 to the start of this year.
    pub expires: u16,
}

impl<'a> Subject<'a> {
    pub fn new(name: &'a str, role: Role, signer: &'a Signer, public_key: &'a [u8]) -> Self {
        Self { name, role, signer, public_key, expires: LAST_YEAR }
    }
}

/// A certification authority.
#[derive(Debug, Clone)]
pub struct Authority {
    name: String,
    signer: Signer,
    keys: KeyPair,
}

impl Authority {
    pub fn new(signer: &Signer, rng: &mut dyn Rng) -> Self {
        Self::named("pqsim CA", signer, rng)
    }

    pub fn named(name: &str, signer: &Signer, rng: &mut dyn Rng) -> Self {
        Self { name: name.to_owned(), signer: signer.clone(), keys: signer.keygen(rng) }
    }

    pub fn public_key(&self) -> &[u8] {
        &self.keys.public
    }

    pub fn subject(&self) -> Subject<'_> {
        Subject::new(&self.name, Role::Authority, &self.signer, &self.keys.public)
    }

    /// A certificate in DER for the common name `subject` and its key, which is of the authority's scheme.
    pub fn issue(&self, serial: u32, subject: &str, public_key: &[u8], rng: &mut dyn Rng) -> Vec<u8> {
        self.certify(serial, Subject::new(subject, Role::Node, &self.signer, public_key), rng)
    }

    /// The authority's own certificate, which other tools need as their trust anchor.
    pub fn self_signed(&self, serial: u32, rng: &mut dyn Rng) -> Vec<u8> {
        self.certify(serial, self.subject(), rng)
    }

    /// A certificate in DER for a key of any scheme.
    pub fn certify(&self, serial: u32, subject: Subject, rng: &mut dyn Rng) -> Vec<u8> {
        let ca = subject.role == Role::Authority;
        let usage = if ca { KeyUsages::KeyCertSign } else { KeyUsages::DigitalSignature };
        self.encode(serial, subject, (Identifier::of(subject.signer), usage), rng).expect(WITHIN_LIMITS)
    }

    /// A certificate in DER for the common name `subject` and its long-term key of a KEM, or of Diffie–Hellman.
    pub fn issue_for_kem(
        &self,
        serial: u32,
        subject: &str,
        kem: &Kem,
        public_key: &[u8],
        rng: &mut dyn Rng,
    ) -> Vec<u8> {
        let usage =
            if kem.is_diffie_hellman() { KeyUsages::KeyAgreement } else { KeyUsages::KeyEncipherment };
        let subject = Subject::new(subject, Role::Node, &self.signer, public_key);
        self.encode(serial, subject, (Identifier::of_kem(kem), usage), rng).expect(WITHIN_LIMITS)
    }

    fn encode(
        &self,
        serial: u32,
        subject: Subject,
        (theirs, usage): (Identifier, KeyUsages),
        rng: &mut dyn Rng,
    ) -> der::Result<Vec<u8>> {
        let (own, ca) = (Identifier::of(&self.signer), subject.role == Role::Authority);
        let mut extensions = vec![
            critical(&BasicConstraints { ca, path_len_constraint: None })?,
            critical(&KeyUsage(usage.into()))?,
        ];
        if subject.role == Role::Host {
            let names = SubjectAltName(vec![GeneralName::DnsName(Ia5String::new(subject.name)?)]);
            extensions.push(Extension { critical: false, ..critical(&names)? });
        }
        let content = ToBeSigned {
            version: Version::V3,
            serial,
            signature: own.signature_algorithm(),
            issuer: common_name(&self.name)?,
            validity: Validity::new(new_year(FIRST_YEAR)?, new_year(subject.expires)?),
            subject: common_name(subject.name)?,
            key: theirs.key_info(subject.public_key)?,
            extensions,
        };
        let signature = self
            .signer
            .sign(&self.keys.secret, &content.to_der()?, rng)
            .expect("the authority made its own key");
        let signature = BitString::from_bytes(&own.encode_signature(signature)?)?;
        Signed { content, algorithm: own.signature_algorithm(), signature }.to_der()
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
