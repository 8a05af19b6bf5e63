//! Short identifiers (RFC 9528 §3.3): of keys, and of connections, which become OSCORE's sender and recipient IDs.

use minicbor::Decoder;

use crate::cbor::{Bytes, cbor};

/// What fits in OSCORE's nonce.
const LONGEST: usize = 6;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Identifier(pub(crate) Vec<u8>);

impl Identifier {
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
        let id = Self(decoder.bytes().ok().filter(|bytes| bytes.len() <= LONGEST)?.to_vec());
        // There is one way to write each.
        (id.encode()[0] == first).then_some(id)
    }
}

/// A byte that is a whole CBOR integer stands for itself (§3.3.2).
fn is_small_integer(byte: u8) -> bool {
    matches!(byte, 0x00..=0x17 | 0x20..=0x37)
}
