//! A flight on its way out: its records, which of them have been acknowledged, and its timer (RFC 9147 §5.8, §7.2).

use std::time::Duration;

use pqsim_base::time::Time;

use super::config::{Limits, RETRANSMISSIONS, WINDOW};
use super::fragment::{self, Fragment, Outgoing};
use super::record::{Epoch, RecordNumber};

#[derive(Debug, Clone, Copy, PartialEq)]
enum State {
    /// For its first turn, or because it counts as lost.
    Waiting,
    /// When, and how many records had been sent before it.
    Sent(Time, usize),
    Acknowledged,
}

/// The content of one record. Each time that it is sent, it gets another number.
#[derive(Debug)]
struct Piece {
    epoch: Epoch,
    content: Vec<u8>,
    ready: Time,
    numbers: Vec<u64>,
    state: State,
}

#[derive(Debug, Default)]
pub struct Flight {
    pieces: Vec<Piece>,
    sent: usize,
    last_sent: Option<Time>,
    /// The timer keeps its value from one flight to the next, until a record gets through at its first try.
    doublings: u32,
    /// From the latest such record to its ACK.
    round_trip: Duration,
    /// How often the timer has run out since the peer last acknowledged something new.
    expiries: u32,
    /// In that time, a sign of loss has already been acted on without waiting for the timer.
    has_hurried: bool,
}

impl Flight {
    /// Replaces the flight before. Each datagram is filled, and holds one record for each epoch.
    pub fn start(&mut self, messages: &[Outgoing], limits: &Limits) {
        let mut datagrams = Vec::<Vec<Piece>>::new();
        let mut room = 0;
        for &Outgoing { epoch, kind, sequence, ref body, ready } in messages {
            let mut offset = 0;
            while offset < body.len() {
                let open = datagrams.last().and_then(|pieces| pieces.last());
                let mut is_new = open.is_none_or(|piece| piece.epoch != epoch);
                if room <= fragment::HEADER + if is_new { epoch.overhead() } else { 0 } {
                    datagrams.push(Vec::new());
                    (room, is_new) = (limits.datagram, true);
                }
                let pieces = datagrams.last_mut().expect("one was just added");
                if is_new {
                    room -= epoch.overhead();
                    let (content, numbers) = Default::default();
                    pieces.push(Piece { epoch, content, ready, numbers, state: State::Waiting });
                }
                let bytes = &body[offset..body.len().min(offset + room - fragment::HEADER)];
                let encoded = Fragment { kind, length: body.len(), sequence, offset, bytes }.encode();
                (offset, room) = (offset + bytes.len(), room - encoded.len());
                pieces.iter_mut().for_each(|piece| piece.ready = ready);
                pieces.last_mut().expect("one was just added").content.extend(encoded);
            }
        }
        let pieces = datagrams.into_iter().flatten().collect();
        *self = Self { pieces, doublings: self.doublings, round_trip: self.round_trip, ..Self::default() };
    }

    pub fn is_over(&self) -> bool {
        self.pieces.is_empty()
    }

    /// Whether the CPU is still at work on its first record.
    pub fn is_being_made(&self, now: Time) -> bool {
        self.pieces.first().is_some_and(|piece| piece.ready > now)
    }

    fn outstanding(&self) -> usize {
        self.pieces.iter().filter(|piece| matches!(piece.state, State::Sent(..))).count()
    }

    /// From when it has a datagram to send.
    pub fn next_transmit(&self) -> Option<Time> {
        let next = self.pieces.iter().find(|piece| piece.state == State::Waiting)?;
        (self.outstanding() < WINDOW).then_some(next.ready)
    }

    /// `write` makes a record, and returns it with its number.
    pub fn transmit(
        &mut self,
        now: Time,
        limits: &Limits,
        mut write: impl FnMut(Epoch, &[u8]) -> (u64, Vec<u8>),
    ) -> Vec<u8> {
        let (mut datagram, allowed) = (Vec::new(), WINDOW - self.outstanding());
        for piece in self.pieces.iter_mut().filter(|piece| piece.state == State::Waiting).take(allowed) {
            let length = datagram.len() + piece.epoch.overhead() + piece.content.len();
            if !datagram.is_empty() && (piece.ready > now || length > limits.datagram) {
                break;
            }
            let (number, record) = write(piece.epoch, &piece.content);
            datagram.extend(record);
            piece.numbers.push(number);
            piece.state = State::Sent(now, self.sent);
            self.sent += 1;
        }
        self.last_sent = Some(now);
        datagram
    }

    pub fn poll_timeout(&self, limits: &Limits) -> Option<Time> {
        let last = self.last_sent.filter(|_| self.outstanding() > 0)?;
        // RFC 9147 §5.8.2, but never below its first value.
        let timeout = limits.timeout.max(self.round_trip.mul_f64(1.5));
        Some(last + Limits { timeout, ..*limits }.timeout_after(self.doublings))
    }

    /// Returns false once it has given up.
    pub fn handle_timeout(&mut self, now: Time, limits: &Limits) -> bool {
        if self.poll_timeout(limits).is_none_or(|due| now < due) {
            return true;
        }
        if self.expiries == RETRANSMISSIONS {
            self.pieces = Vec::new();
            return false;
        }
        (self.expiries, self.doublings, self.has_hurried) = (self.expiries + 1, self.doublings + 1, false);
        self.lose(|_, _| true);
        true
    }

    /// A record that the ACK leaves out counts as lost, unless it can still be on its way.
    pub fn handle_ack(&mut self, now: Time, limits: &Limits, numbers: &[RecordNumber]) {
        let (mut progress, mut latest) = (false, 0);
        for piece in self.pieces.iter_mut().filter(|piece| piece.state != State::Acknowledged) {
            let is_listed = |number: &u64| numbers.contains(&(piece.epoch, *number));
            if piece.numbers.iter().any(is_listed) {
                if let State::Sent(sent, place) = piece.state
                    && piece.numbers.last().is_some_and(is_listed)
                {
                    latest = latest.max(place);
                    if piece.numbers.len() == 1 {
                        (self.doublings, self.round_trip) = (0, now - sent);
                    }
                }
                (piece.state, progress) = (State::Acknowledged, true);
            }
        }
        if !progress {
            return self.hurry(now, limits);
        }
        (self.expiries, self.has_hurried) = (0, false);
        self.lose(|sent, place| place < latest || now - sent >= limits.ack_delay);
        if self.pieces.iter().all(|piece| piece.state == State::Acknowledged) {
            self.pieces = Vec::new();
        }
    }

    /// The peer has begun to answer it.
    pub fn handle_answer(&mut self) {
        if !self.is_over() && self.pieces.iter().all(|piece| piece.numbers.len() <= 1) {
            self.doublings = 0;
        }
        self.pieces = Vec::new();
    }

    /// The peer has shown that it is still waiting.
    pub fn hurry(&mut self, now: Time, limits: &Limits) {
        if !self.has_hurried && self.last_sent.is_some_and(|last| now - last >= limits.ack_delay) {
            self.has_hurried = true;
            self.lose(|_, _| true);
        }
    }

    fn lose(&mut self, is_lost: impl Fn(Time, usize) -> bool) {
        for piece in &mut self.pieces {
            if matches!(piece.state, State::Sent(time, place) if is_lost(time, place)) {
                piece.state = State::Waiting;
            }
        }
    }
}
