//! Connection identifiers (RFC 9528 §3.3), which become OSCORE's sender and recipient IDs.

use minicbor::Decoder;

use crate::cbor::{Bytes, cbor};

/// What fits in OSCORE's nonce.
const LONGEST: usize = 6;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ConnectionId(pub(super) Vec<u8>);

impl ConnectionId {
    /// A different identifier for each `n`, the shortest first.
    pub fn nth(n: u32) -> Self {
        let value = if n < 24 { n } else { n + 8 };
        Self(value.to_be_bytes()[(value.leading_zeros() as usize / 8).min(3)..].to_vec())
    }

    pub fn encode(&self) -> Vec<u8> {
        match self.0[..] {
            [byte] if is_small_integer(byte) => vec![byte],
            _ => cbor![Bytes(&self.0)],
        }
    }

    pub fn decode(decoder: &mut Decoder) -> Option<Self> {
        let first = *decoder.input().get(decoder.position())?;
        if is_small_integer(first) {
            decoder.skip().ok()?;
            return Some(Self(vec![first]));
        }
        decoder.bytes().ok().filter(|bytes| bytes.len() <= LONGEST).map(|bytes| Self(bytes.to_vec()))
    }
}

/// A byte that is a whole CBOR integer stands for itself (§3.3.2).
fn is_small_integer(byte: u8) -> bool {
    matches!(byte, 0x00..=0x17 | 0x20..=0x37)
}
