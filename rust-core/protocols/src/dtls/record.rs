//! The record layer (RFC 9147 §4). Protected records are sent with a 16-bit number and a length, and read in any form
//! that has no connection identifier.

use aes::cipher::{BlockCipherEncrypt, KeyInit};
use aes::{Aes128, Aes256};

use super::schedule::Cipher;
use super::wire::{Reader, number, vector};
use crate::replay::ReplayWindow;

pub const ALERT: u8 = 21;
pub const HANDSHAKE: u8 = 22;
pub const APPLICATION_DATA: u8 = 23;
pub const ACK: u8 = 26;

/// DTLS 1.2's number, which records and hellos keep.
pub const LEGACY_VERSION: [u8; 2] = [0xfe, 0xfd];

const PLAIN_HEADER: usize = 13;
const HEADER: usize = 5;
const TAG: usize = 16;
/// What protection adds to a record's content: the header, the type and the tag.
pub const OVERHEAD: usize = HEADER + 1 + TAG;
pub const MAX_PLAINTEXT: usize = 1 << 14;

/// The bits of the unified header's first byte.
const FIXED_MASK: u8 = 0xf0;
const FIXED: u8 = 0x20;
const LONG_NUMBER: u8 = 0x08;
const HAS_LENGTH: u8 = 0x04;
const EPOCH_MASK: u8 = 0x03;

/// There is no early data and no KeyUpdate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Epoch {
    Plain = 0,
    Handshake = 2,
    Application = 3,
}

impl Epoch {
    pub fn from_number(number: u64) -> Option<Self> {
        [Self::Plain, Self::Handshake, Self::Application].into_iter().find(|epoch| *epoch as u64 == number)
    }

    pub fn overhead(self) -> usize {
        if self == Self::Plain { PLAIN_HEADER } else { OVERHEAD }
    }
}

pub type RecordNumber = (Epoch, u64);

/// A record that had no protection, or has passed its check.
#[derive(Debug, Clone)]
pub struct Record {
    pub number: RecordNumber,
    pub kind: u8,
    pub content: Vec<u8>,
}

#[derive(Debug, Clone)]
pub struct Protected {
    pub epoch: Epoch,
    header: Vec<u8>,
    ciphertext: Vec<u8>,
}

pub enum Arrived {
    Plain(Record),
    Protected(Protected),
}

/// The records of a datagram, up to the first that is malformed.
pub fn split(datagram: &[u8]) -> impl Iterator<Item = Arrived> {
    let mut reader = Reader(datagram);
    std::iter::from_fn(move || {
        let whole = reader.0;
        let first = reader.byte()?;
        if [ALERT, HANDSHAKE, ACK].contains(&first) {
            reader.take(LEGACY_VERSION.len())?;
            reader.code().filter(|epoch| *epoch == 0)?;
            let number = (Epoch::Plain, reader.number(6)?);
            return Some(Arrived::Plain(Record { number, kind: first, content: reader.vector(2)?.to_vec() }));
        }
        let epoch = Epoch::from_number((first & EPOCH_MASK).into())
            .filter(|epoch| first & FIXED_MASK == FIXED && *epoch != Epoch::Plain)?;
        reader.take(number_bytes(first))?;
        let length = if first & HAS_LENGTH == 0 { reader.0.len() } else { reader.code()?.into() };
        let header = whole[..whole.len() - reader.0.len()].to_vec();
        Some(Arrived::Protected(Protected { epoch, header, ciphertext: reader.take(length)?.to_vec() }))
    })
}

fn number_bytes(first: u8) -> usize {
    if first & LONG_NUMBER == 0 { 1 } else { 2 }
}

/// Numbers the unprotected records to one peer. The count runs on through all handshakes, so that a late
/// acknowledgement is never taken for one of a later attempt.
#[derive(Debug, Default)]
pub struct PlainWriter(u64);

impl PlainWriter {
    pub fn write(&mut self, kind: u8, content: &[u8]) -> (u64, Vec<u8>) {
        let sequence = self.0;
        self.0 += 1;
        (
            sequence,
            [&[kind][..], &LEGACY_VERSION, &[0, 0], &number(6, sequence), &vector(2, content)].concat(),
        )
    }
}

/// The keys of one epoch in one direction.
pub struct Traffic {
    cipher: Cipher,
    key: Vec<u8>,
    iv: Vec<u8>,
    number_key: Vec<u8>,
    /// One more than the highest number that has been sent or received.
    next: u64,
    window: ReplayWindow,
}

impl Traffic {
    pub fn new(cipher: Cipher, secret: &[u8]) -> Self {
        let aead = cipher.aead();
        Self {
            cipher,
            key: cipher.expand(secret, "key", &[], aead.key_bytes()),
            iv: cipher.expand(secret, "iv", &[], aead.nonce_bytes()),
            number_key: cipher.expand(secret, "sn", &[], aead.key_bytes()),
            next: 0,
            window: ReplayWindow::default(),
        }
    }

    pub fn seal(&mut self, epoch: Epoch, kind: u8, content: &[u8]) -> (u64, Vec<u8>) {
        let (sequence, inner) = (self.next, [content, &[kind]].concat());
        self.next += 1;
        let first = FIXED | LONG_NUMBER | HAS_LENGTH | epoch as u8;
        let mut header =
            [vec![first], number(2, sequence & 0xffff), number(2, (inner.len() + TAG) as u64)].concat();
        let ciphertext = self.cipher.aead().seal(&self.key, &self.nonce(sequence), &header, &inner);
        self.mask(&mut header, &ciphertext).expect("a tag is as long as a block");
        (sequence, [header, ciphertext].concat())
    }

    /// `None` if it fails its check. Otherwise also whether it comes for the first time.
    pub fn open(&mut self, Protected { epoch, header, ciphertext }: &Protected) -> Option<(Record, bool)> {
        let mut header = header.clone();
        self.mask(&mut header, ciphertext)?;
        let width = number_bytes(header[0]);
        let sequence = nearest(self.next, Reader(&header[1..]).number(width)?, 1 << (8 * width));
        let mut content = self.cipher.aead().open(&self.key, &self.nonce(sequence), &header, ciphertext)?;
        let end = content.iter().rposition(|byte| *byte != 0)?;
        let kind = content[end];
        content.truncate(end);
        let is_fresh = self.window.is_fresh(sequence);
        if is_fresh {
            self.window.mark(sequence);
            self.next = self.next.max(sequence + 1);
        }
        Some((Record { number: (*epoch, sequence), kind, content }, is_fresh))
    }

    fn nonce(&self, sequence: u64) -> Vec<u8> {
        let mut nonce = self.iv.clone();
        nonce.iter_mut().rev().zip(sequence.to_le_bytes()).for_each(|(byte, other)| *byte ^= other);
        nonce
    }

    /// Hides the number in a header, or uncovers it (§4.2.3).
    fn mask(&self, header: &mut [u8], ciphertext: &[u8]) -> Option<()> {
        let mut block = aes::Block::from(*ciphertext.first_chunk::<16>()?);
        match self.cipher {
            Cipher::Aes128GcmSha256 => {
                Aes128::new_from_slice(&self.number_key).ok()?.encrypt_block(&mut block)
            }
            Cipher::Aes256GcmSha384 => {
                Aes256::new_from_slice(&self.number_key).ok()?.encrypt_block(&mut block)
            }
        }
        let width = number_bytes(header[0]);
        header[1..=width].iter_mut().zip(block).for_each(|(byte, mask)| *byte ^= mask);
        Some(())
    }
}

/// The number nearest to `expected` that leaves `low` when divided by `modulus` (§4.2.2).
fn nearest(expected: u64, low: u64, modulus: u64) -> u64 {
    let least = expected.saturating_sub(modulus / 2);
    least + low.wrapping_sub(least) % modulus
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_recovered_on_both_sides_of_its_16_bits_wrapping() {
        let traffic = |next| Traffic { next, ..Traffic::new(Cipher::Aes128GcmSha256, &[7; 32]) };
        for (sent, expected) in [(0, 0), (65_536, 65_530), (65_535, 65_540), (200_000, 170_000), (3, 20_000)]
        {
            let (_, datagram) = traffic(sent).seal(Epoch::Application, APPLICATION_DATA, b"x\0");
            let Some(Arrived::Protected(record)) = split(&datagram).next() else { panic!("it is protected") };
            let (record, _) = traffic(expected).open(&record).unwrap();
            assert_eq!((record.number.1, record.content.as_slice()), (sent, &b"x\0"[..]));
        }
    }
}
