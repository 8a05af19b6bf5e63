//! WSMP broadcasts over IEEE 802.11p on a 10 MHz channel.

use std::time::Duration;

use super::Frame;

pub const MAX_MSDU: usize = 2304;
/// A QoS data header and the checksum.
pub const MAC_BYTES: usize = 26 + 4;
pub const LLC_SNAP: usize = 8;
/// The MAC never fragments a broadcast, so pqsim does: a message number, an index and a count.
const FRAGMENT_HEADER: usize = 4;
/// With an erasure code, also how many fragments are needed, and two bytes for the length of the padding.
const CODED_HEADER: usize = FRAGMENT_HEADER + 3;

/// As many as their header can count.
pub const MAX_FRAGMENTS: usize = u8::MAX as usize;

pub const RATES_MBPS: [f64; 8] = [3.0, 4.5, 6.0, 9.0, 12.0, 18.0, 24.0, 27.0];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Wave {
    bits_per_symbol: usize,
    pub splitting: Splitting,
}

/// How a message that outgrows one frame is cut.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Splitting {
    pub largest_msdu: usize,
    /// Repair fragments for each hundred that the message needs, rounded up. With any, all are of one size.
    pub repair_percent: usize,
}

impl Default for Splitting {
    fn default() -> Self {
        Self { largest_msdu: MAX_MSDU, repair_percent: 0 }
    }
}

impl Wave {
    pub fn at_rate(mbps: f64) -> Option<Self> {
        RATES_MBPS
            .contains(&mbps)
            .then_some(Self { bits_per_symbol: (mbps * 8.0) as usize, splitting: Splitting::default() })
    }

    /// The preamble and signal field take 40 µs, and each symbol 8. The service field and the tail add 22 bits.
    pub fn airtime(self, psdu: usize) -> Duration {
        Duration::from_micros(40 + 8 * (22 + 8 * psdu).div_ceil(self.bits_per_symbol) as u64)
    }
}

/// LLC/SNAP, then WSMP's version, TPID, a one-byte PSID and the length.
const fn header_bytes(data: usize) -> usize {
    LLC_SNAP + 3 + if data < 128 { 1 } else { 2 }
}

impl Splitting {
    /// Padding and repair data count as a fragment's header.
    pub fn frames(self, payload: usize) -> Vec<Frame> {
        let frame = |payload, fragment_header| Frame {
            payload,
            headers: header_bytes(payload + fragment_header),
            fragment_header,
            mac: MAC_BYTES,
        };
        let needed = self.needed(payload);
        if needed == 1 {
            return vec![frame(payload, 0)];
        }
        if self.repair_percent == 0 {
            let offsets = (0..payload).step_by(self.room());
            return offsets.map(|offset| frame(self.room().min(payload - offset), FRAGMENT_HEADER)).collect();
        }
        let size = payload.div_ceil(needed);
        let carried = (0..needed + (needed * self.repair_percent).div_ceil(100))
            .map(|index| size.min(payload.saturating_sub(index * size)));
        carried.map(|bytes| frame(bytes, CODED_HEADER + size - bytes)).collect()
    }

    /// How many of a message's frames a receiver must get.
    pub fn needed(self, payload: usize) -> usize {
        if payload + header_bytes(payload) <= self.largest_msdu { 1 } else { payload.div_ceil(self.room()) }
    }

    /// What [`MAX_FRAGMENTS`] hold.
    pub fn largest_payload(self) -> usize {
        MAX_FRAGMENTS * 100 / (100 + self.repair_percent) * self.room()
    }

    fn room(self) -> usize {
        let header = if self.repair_percent == 0 { FRAGMENT_HEADER } else { CODED_HEADER };
        self.largest_msdu - header_bytes(MAX_MSDU) - header
    }
}
