//! Putting a broadcast together from its fragments, in a bounded number of buffers.

use std::num::NonZeroUsize;
use std::time::Duration;

use lru::LruCache;
use pqsim_base::ids::MessageId;
use pqsim_base::time::Time;
use pqsim_protocols::ieee1609::wsmp::{Address, Content, Pieces};

/// A buffer is given up after this long without a fragment.
const TIMEOUT: Duration = Duration::from_secs(1);
/// More than ever send at one time.
const SENDERS: NonZeroUsize = NonZeroUsize::new(256).unwrap();

struct Buffer {
    pieces: Pieces,
    label: MessageId,
    used: Time,
}

pub struct Reassembly {
    buffers: LruCache<(Address, u16), Buffer>,
    /// The last coded message of each sender's that is whole, and when. Its repair fragments may still come.
    whole: LruCache<Address, (u16, Time)>,
}

impl Reassembly {
    pub fn new(buffers: NonZeroUsize) -> Self {
        Self { buffers: LruCache::sparse(buffers), whole: LruCache::sparse(buffers.max(SENDERS)) }
    }

    /// Returns the message if this frame completes it. `abandon` is told of each message that loses its buffer.
    pub fn add(
        &mut self,
        now: Time,
        (from, label): (Address, MessageId),
        content: Content,
        mut abandon: impl FnMut(MessageId),
    ) -> Option<Vec<u8>> {
        let (number, index, count, code, bytes) = match content {
            Content::Whole(data) => return Some(data.to_vec()),
            Content::Fragment { number, index, count, code, bytes } => (number, index, count, code, bytes),
        };
        if self.whole.peek(&from).is_some_and(|&(last, time)| last == number && now - time <= TIMEOUT) {
            return None;
        }
        let key = (from, number);
        let full = |buffers: &LruCache<_, _>| buffers.len() == buffers.cap().get() && !buffers.contains(&key);
        while let Some((_, oldest)) = self.buffers.peek_lru()
            && (now - oldest.used > TIMEOUT || full(&self.buffers))
        {
            abandon(oldest.label);
            self.buffers.pop_lru();
        }
        let buffer =
            self.buffers.get_or_insert_mut(key, || Buffer { pieces: Pieces::default(), label, used: now });
        buffer.used = now;
        let whole = buffer.pieces.add((index, count), code, bytes)?;
        self.buffers.pop(&key);
        code.inspect(|_| _ = self.whole.put(from, (number, now)));
        Some(whole)
    }
}
