//! Handshake messages in fragments (RFC 9147 §5.2, §5.5).

use pqsim_base::time::Time;

use super::record::Epoch;
use super::wire::{Reader, number, vector};

pub const HEADER: usize = 12;
/// More than a certificate with the longest signature that TLS can carry.
const MAX_MESSAGE: usize = 1 << 18;

pub const CLIENT_HELLO: u8 = 1;
pub const SERVER_HELLO: u8 = 2;
pub const NEW_SESSION_TICKET: u8 = 4;
pub const ENCRYPTED_EXTENSIONS: u8 = 8;
pub const CERTIFICATE: u8 = 11;
pub const CERTIFICATE_REQUEST: u8 = 13;
pub const CERTIFICATE_VERIFY: u8 = 15;
pub const FINISHED: u8 = 20;

/// A whole message that is to be sent.
#[derive(Debug)]
pub struct Outgoing {
    pub epoch: Epoch,
    pub kind: u8,
    pub sequence: u16,
    pub body: Vec<u8>,
    /// When the CPU has made it.
    pub ready: Time,
}

#[derive(Debug, Clone, Copy)]
pub struct Fragment<'a> {
    pub kind: u8,
    /// That of the whole message.
    pub length: usize,
    pub sequence: u16,
    pub offset: usize,
    pub bytes: &'a [u8],
}

impl<'a> Fragment<'a> {
    /// Those in a record.
    pub fn decode(content: &'a [u8]) -> Option<Vec<Self>> {
        Reader(content).all(|reader| {
            let (kind, length, sequence) = (reader.byte()?, reader.number(3)? as usize, reader.code()?);
            let (offset, bytes) = (reader.number(3)? as usize, reader.vector(3)?);
            let fits = offset + bytes.len() <= length && length <= MAX_MESSAGE;
            fits.then_some(Self { kind, length, sequence, offset, bytes })
        })
    }

    pub fn encode(&self) -> Vec<u8> {
        let (length, offset) = (number(3, self.length as u64), number(3, self.offset as u64));
        [&[self.kind][..], &length, &self.sequence.to_be_bytes(), &offset, &vector(3, self.bytes)].concat()
    }
}

/// A message of which any parts have arrived, in any order and with any overlap.
#[derive(Debug, Clone)]
pub struct Partial {
    pub kind: u8,
    pub sequence: u16,
    bytes: Vec<Option<u8>>,
    missing: usize,
}

impl Partial {
    pub fn new(fragment: &Fragment) -> Self {
        let Fragment { kind, length, sequence, .. } = *fragment;
        Self { kind, sequence, bytes: vec![None; length], missing: length }
    }

    /// Whether the fragment can be one of this message.
    pub fn agrees_with(&self, fragment: &Fragment) -> bool {
        (self.kind, self.sequence, self.bytes.len()) == (fragment.kind, fragment.sequence, fragment.length)
            && (self.bytes[fragment.offset..].iter().zip(fragment.bytes))
                .all(|(known, byte)| known.is_none_or(|known| known == *byte))
    }

    /// A fragment of another message takes this one's place.
    pub fn add(&mut self, fragment: &Fragment) {
        if !self.agrees_with(fragment) {
            *self = Self::new(fragment);
        }
        for (known, byte) in self.bytes[fragment.offset..].iter_mut().zip(fragment.bytes) {
            self.missing -= usize::from(known.replace(*byte).is_none());
        }
    }

    pub fn is_whole(&self) -> bool {
        self.missing == 0
    }

    pub fn body(&self) -> Vec<u8> {
        self.bytes.iter().flatten().copied().collect()
    }
}
