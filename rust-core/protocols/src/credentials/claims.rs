//! A raw key as a CWT claims set (RFC 8392, RFC 8747). It enters a handshake's transcript, and is never sent.

use super::{Authentication, Identifier, Policy};
use crate::cbor::{Bytes, Map, Raw, cbor};

const SUBJECT: u8 = 2;
const CONFIRMATION: u8 = 8;
const COSE_KEY: u8 = 1;

/// The labels of a COSE key that all types share (RFC 9052 §7.1).
const KEY_TYPE: u8 = 1;
const KID: u8 = 2;
const ALGORITHM: u8 = 3;

const OCTET_KEY_PAIR: u8 = 1;
const ELLIPTIC_CURVE: u8 = 2;
const SYMMETRIC: u8 = 4;
/// The type of a key that only its algorithm can read, such as ML-DSA's.
const ALGORITHM_KEY_PAIR: u8 = 7;

pub fn encode(name: &str, kid: &Identifier, policy: &Policy, public_key: &[u8]) -> Vec<u8> {
    let key = |key_type: u8, more: u64, entries: Vec<u8>| {
        cbor![Map(2 + more), KEY_TYPE, key_type, KID, Bytes(&kid.0), Raw(&entries)]
    };
    let octets = |curve: u8| key(OCTET_KEY_PAIR, 2, cbor![-1, curve, -2, Bytes(public_key)]);
    let point = |curve: u8| {
        let (x, y) = public_key[1..].split_at(public_key.len() / 2);
        key(ELLIPTIC_CURVE, 3, cbor![-1, curve, -2, Bytes(x), -3, Bytes(y)])
    };
    let algorithm = match policy.authentication {
        Authentication::Signature => Some(policy.signer.to_string()),
        Authentication::StaticDh | Authentication::Kem => Some(policy.kem.to_string()),
        Authentication::Psk => None,
    };
    // RFC 9053 §7.1 numbers the curves.
    let key = match algorithm.as_deref() {
        None => key(SYMMETRIC, 0, Vec::new()),
        Some("ECDH-P256" | "ECDSA-P256") => point(1),
        Some("ECDH-P384" | "ECDSA-P384") => point(2),
        Some("X25519") => octets(4),
        Some("Ed25519") => octets(6),
        Some(other) => key(ALGORITHM_KEY_PAIR, 2, cbor![ALGORITHM, other, -1, Bytes(public_key)]),
    };
    cbor![Map(2), SUBJECT, name, CONFIRMATION, Map(1), COSE_KEY, Raw(&key)]
}
