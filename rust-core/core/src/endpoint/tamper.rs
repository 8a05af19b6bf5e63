//! The fault that flips a bit in a protected message, after the link's checks and before the receiver's.

use std::ops::Range;

use rand::RngExt;

use crate::event::MessageId;
use crate::random::{self, Stream};

#[derive(Debug, Clone, Copy, Default)]
pub struct Tamper {
    pub seed: u64,
    /// The share of application messages to alter.
    pub messages: f64,
    /// The share of handshake messages to alter.
    pub handshakes: f64,
}

impl Tamper {
    /// Draws by message, so that the same ones are hit in every case. Returns whether it flipped a bit.
    pub(crate) fn message(
        &self,
        id: MessageId,
        bytes: &mut [u8],
        targets: impl FnOnce(&[u8]) -> Vec<Range<usize>>,
    ) -> bool {
        if self.messages == 0.0 {
            return false;
        }
        let mut random = random::stream(self.seed, 0, &format!("tamper {}", id.0));
        random.random_bool(self.messages) && flip(targets(bytes), bytes, &mut random)
    }

    pub(crate) fn handshake(&self, bytes: &mut [u8], random: &mut Stream) {
        if random.random_bool(self.handshakes) {
            flip(everything(bytes), bytes, random);
        }
    }
}

pub(super) fn everything(bytes: &[u8]) -> Vec<Range<usize>> {
    std::iter::once(0..bytes.len()).collect()
}

fn flip(targets: Vec<Range<usize>>, bytes: &mut [u8], random: &mut Stream) -> bool {
    let total: usize = targets.iter().map(Range::len).sum();
    let Some(index) = targets.into_iter().flatten().nth(random.random_range(0..total.max(1))) else {
        return false;
    };
    bytes[index] ^= 1 << random.random_range(0..8);
    true
}
