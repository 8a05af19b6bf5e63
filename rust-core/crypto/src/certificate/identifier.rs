//! How a certificate names a signature scheme, and how it encodes that scheme's keys and signatures.

use der::asn1::{Any, BitString, ObjectIdentifier, UintRef};
use der::oid::db::{fips203, rfc5912, rfc8410};
use der::{Decode, Encode, Sequence};
use sha2::{Digest, Sha256};
use x509_cert::spki::{AlgorithmIdentifierOwned, SubjectPublicKeyInfoOwned};

use crate::scheme::Identifier;
use crate::{Kem, Signer};

/// The enterprise number that RFC 5612 sets aside for examples. With one more arc below 128, an identifier is
/// as long as NIST's, so a certificate has the size that it would have once the scheme was registered.
const PRIVATE_ROOT: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.6.1.4.1.32473");
const HYBRID_ARC: u8 = 0;
const RSA_EXPONENT: [u8; 3] = [1, 0, 1];

/// The form of both an ECDSA signature (r, s) and an RSA key (modulus, exponent).
#[derive(Sequence)]
struct Integers<'a> {
    first: UintRef<'a>,
    second: UintRef<'a>,
}

fn encode_integers(first: &[u8], second: &[u8]) -> der::Result<Vec<u8>> {
    Integers { first: UintRef::new(first)?, second: UintRef::new(second)? }.to_der()
}

fn widen(integer: UintRef<'_>, width: usize) -> Option<Vec<u8>> {
    let mut bytes = vec![0; width.checked_sub(integer.as_bytes().len())?];
    bytes.extend(integer.as_bytes());
    Some(bytes)
}

fn private(arcs: &[u8]) -> ObjectIdentifier {
    let oid = arcs.iter().try_fold(PRIVATE_ROOT, |oid, &arc| oid.push_arc(arc.into()));
    oid.expect("a few short arcs fit")
}

impl Identifier {
    pub fn of(signer: &Signer) -> Self {
        match signer.parts() {
            [scheme] => scheme.identifier.expect("every signature scheme has an identifier"),
            _ => Self::from_name(&signer.to_string()),
        }
    }

    /// It names only a key, since a KEM signs nothing.
    pub(super) fn of_kem(kem: &Kem) -> Self {
        let on_curve = |curve| Self::Ecdsa { curve, signature: rfc5912::ECDSA_WITH_SHA_256 };
        match kem.to_string().as_str() {
            "ML-KEM-512" => Self::Registered(fips203::ID_ALG_ML_KEM_512),
            "ML-KEM-768" => Self::Registered(fips203::ID_ALG_ML_KEM_768),
            "ML-KEM-1024" => Self::Registered(fips203::ID_ALG_ML_KEM_1024),
            "X25519" => Self::Registered(rfc8410::ID_X_25519),
            "ECDH-P256" => on_curve(rfc5912::SECP_256_R_1),
            "ECDH-P384" => on_curve(rfc5912::SECP_384_R_1),
            other => Self::from_name(other),
        }
    }

    fn from_name(name: &str) -> Self {
        let digest = Sha256::digest(name);
        Self::Hybrid([digest[0] & 0x7f, digest[1] & 0x7f])
    }

    pub(super) fn signature_algorithm(self) -> AlgorithmIdentifierOwned {
        let (oid, parameters) = match self {
            Self::Registered(oid) | Self::Ecdsa { signature: oid, .. } => (oid, None),
            Self::Private(arc) => (private(&[arc]), None),
            Self::Hybrid([first, second]) => (private(&[HYBRID_ARC, first, second]), None),
            Self::Rsa => (rfc5912::SHA_256_WITH_RSA_ENCRYPTION, Some(Any::null())),
        };
        AlgorithmIdentifierOwned { oid, parameters }
    }

    pub(super) fn key_algorithm(self) -> AlgorithmIdentifierOwned {
        let (oid, parameters) = match self {
            Self::Ecdsa { curve, .. } => (rfc5912::ID_EC_PUBLIC_KEY, Any::from(curve)),
            Self::Rsa => (rfc5912::RSA_ENCRYPTION, Any::null()),
            _ => return self.signature_algorithm(),
        };
        AlgorithmIdentifierOwned { oid, parameters: Some(parameters) }
    }

    pub(super) fn key_info(self, key: &[u8]) -> der::Result<SubjectPublicKeyInfoOwned> {
        let subject_public_key = BitString::from_bytes(&self.encode_key(key)?)?;
        Ok(SubjectPublicKeyInfoOwned { algorithm: self.key_algorithm(), subject_public_key })
    }

    fn encode_key(self, key: &[u8]) -> der::Result<Vec<u8>> {
        match self {
            Self::Rsa => encode_integers(key, &RSA_EXPONENT),
            _ => Ok(key.to_vec()),
        }
    }

    pub(super) fn decode_key(self, encoded: &[u8]) -> Option<Vec<u8>> {
        match self {
            Self::Rsa => {
                let Integers { first: modulus, second: exponent } = Integers::from_der(encoded).ok()?;
                (exponent.as_bytes() == RSA_EXPONENT).then(|| modulus.as_bytes().to_vec())
            }
            _ => Some(encoded.to_vec()),
        }
    }

    pub fn encode_signature(self, signature: Vec<u8>) -> der::Result<Vec<u8>> {
        match self {
            Self::Ecdsa { .. } => {
                let (r, s) = signature.split_at(signature.len() / 2);
                encode_integers(r, s)
            }
            _ => Ok(signature),
        }
    }

    pub fn decode_signature(self, encoded: &[u8], signature_bytes: usize) -> Option<Vec<u8>> {
        match self {
            Self::Ecdsa { .. } => {
                let Integers { first: r, second: s } = Integers::from_der(encoded).ok()?;
                Some([widen(r, signature_bytes / 2)?, widen(s, signature_bytes / 2)?].concat())
            }
            _ => Some(encoded.to_vec()),
        }
    }
}
