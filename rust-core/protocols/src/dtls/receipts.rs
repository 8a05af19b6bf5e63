//! The records of the peer's flight that have arrived, and when to acknowledge them (RFC 9147 §7).
//!
//! An ACK in the middle of a flight would collide with the rest of it. So a gap is not reported at once, but when the
//! sender has fallen silent or has used up its window.

use pqsim_base::time::Time;

use super::config::{Limits, WINDOW};
use super::record::{Epoch, OVERHEAD, RecordNumber};
use super::wire::{Reader, number, vector};

const NUMBER_BYTES: usize = 16;
/// More than the largest datagram lists.
const REMEMBERED: usize = 128;

#[derive(Debug, Default)]
pub struct Receipts {
    /// In the order of their arrival.
    numbers: Vec<RecordNumber>,
    /// So many of the last have been in no ACK yet.
    unreported: usize,
    pub due: Option<Time>,
}

impl Receipts {
    pub fn note(&mut self, now: Time, limits: &Limits, number: RecordNumber) {
        if !self.numbers.contains(&number) {
            self.numbers.drain(..self.numbers.len().saturating_sub(REMEMBERED));
            self.numbers.push(number);
            self.unreported = self.numbers.len().min(self.unreported + 1);
        }
        self.due = Some(if self.unreported >= WINDOW { now } else { now + limits.ack_delay });
    }

    /// The content of an ACK, and the lowest epoch in which it may go. What is new comes first, and older numbers fill
    /// it up.
    pub fn report(&mut self, limits: &Limits) -> (Epoch, Vec<u8>) {
        let room = ((limits.datagram - OVERHEAD - 2) / NUMBER_BYTES).max(1);
        self.unreported = self.unreported.saturating_sub(room);
        let end = self.numbers.len() - self.unreported;
        let mut listed = self.numbers[end.saturating_sub(room)..end].to_vec();
        listed.sort_unstable();
        self.due = self.due.filter(|_| self.unreported > 0);
        let each =
            listed.iter().flat_map(|&(epoch, sequence)| [number(8, epoch as u64), number(8, sequence)]);
        let epoch = listed.last().map_or(Epoch::Plain, |(epoch, _)| *epoch);
        (epoch, vector(2, &each.flatten().collect::<Vec<_>>()))
    }
}

/// The numbers in an ACK. One that came in `epoch` cannot vouch for a record of a later one.
pub fn decode(content: &[u8], epoch: Epoch) -> Option<Vec<RecordNumber>> {
    Reader(content).list(2, |reader| {
        Some((Epoch::from_number(reader.number(8)?).filter(|listed| *listed <= epoch)?, reader.number(8)?))
    })
}
