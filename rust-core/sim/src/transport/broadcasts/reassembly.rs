//! Putting a broadcast together from its fragments, in a bounded number of buffers.

use std::num::NonZeroUsize;
use std::time::Duration;

use lru::LruCache;
use pqsim_base::ids::MessageId;
use pqsim_base::time::Time;
use pqsim_protocols::ieee1609::wsmp::{Address, Content, Pieces};

/// A buffer is given up after this long without a fragment.
const TIMEOUT: Duration = Duration::from_secs(1);

struct Buffer {
    /// `None` once the message is whole, while its repair fragments may still come.
    pieces: Option<Pieces>,
    label: MessageId,
    used: Time,
}

pub struct Reassembly(LruCache<(Address, u16), Buffer>);

impl Reassembly {
    pub fn new(buffers: NonZeroUsize) -> Self {
        Self(LruCache::sparse(buffers))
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
        let key = (from, number);
        let full = |buffers: &LruCache<_, _>| buffers.len() == buffers.cap().get() && !buffers.contains(&key);
        while let Some((_, oldest)) = self.0.peek_lru()
            && (now - oldest.used > TIMEOUT || full(&self.0))
        {
            oldest.pieces.iter().for_each(|_| abandon(oldest.label));
            self.0.pop_lru();
        }
        let buffer =
            self.0.get_or_insert_mut(key, || Buffer { pieces: Some(Pieces::default()), label, used: now });
        buffer.used = now;
        let whole = buffer.pieces.as_mut().and_then(|pieces| pieces.add((index, count), code, bytes));
        buffer.pieces.take_if(|_| whole.is_some());
        if buffer.pieces.is_none() && (code.is_none() || index.saturating_add(1) == count) {
            self.0.pop(&key);
        }
        whole
    }
}
