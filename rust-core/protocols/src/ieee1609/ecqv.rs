//! The arithmetic of implicit certificates on P-256 (ECQV, SEC 4). Points are SEC 1's, uncompressed.
//!
//! A certificate holds a point P = kG, and has the hash e. Its owner's secret key is ek + d, where d is the issuer's. So
//! anyone finds the public key as eP + Q, and only a signature that verifies under it shows that the certificate is good.

use p256::elliptic_curve::PrimeField;
use p256::elliptic_curve::sec1::ToSec1Point;
use p256::{PublicKey, Scalar};

use super::certificate::hash;

fn scalar(bytes: &[u8]) -> Option<Scalar> {
    Scalar::from_repr(bytes.try_into().ok()?).into()
}

/// The hash's first 255 bits, which are always below the group's order.
fn challenge(signing_input: &[u8]) -> Option<Scalar> {
    let whole = hash(signing_input);
    let carried = |index: usize| index.checked_sub(1).map_or(0, |before| whole[before] << 7);
    scalar(&std::array::from_fn::<_, 32, _>(|index| carried(index) | whole[index] >> 1))
}

pub fn secret_key(signing_input: &[u8], point_secret: &[u8], issuer_secret: &[u8]) -> Option<Vec<u8>> {
    Some((challenge(signing_input)? * scalar(point_secret)? + scalar(issuer_secret)?).to_repr().to_vec())
}

pub fn public_key(signing_input: &[u8], point: &[u8], issuer_key: &[u8]) -> Option<Vec<u8>> {
    let read = |bytes| PublicKey::from_sec1_bytes(bytes).ok().map(|key| key.to_projective());
    let sum = read(point)? * challenge(signing_input)? + read(issuer_key)?;
    Some(PublicKey::from_affine(sum.to_affine()).ok()?.to_sec1_point(false).as_bytes().to_vec())
}
