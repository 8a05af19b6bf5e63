//! Putting a broadcast together from its fragments, in a bounded number of buffers.

use std::num::NonZeroUsize;
use std::time::Duration;

use lru::LruCache;

use super::wsmp::Content;
use crate::event::{NodeId, Purpose};
use crate::time::Time;

/// A buffer is given up after this long without a fragment.
const TIMEOUT: Duration = Duration::from_secs(1);

/// The numbered pieces of something.
#[derive(Debug, Default)]
pub struct Pieces(Vec<Option<Vec<u8>>>);

impl Pieces {
    /// Returns the whole once it is there. A piece with another `count` starts anew.
    pub fn add(&mut self, index: u8, count: u8, bytes: &[u8]) -> Option<Vec<u8>> {
        if self.0.len() != usize::from(count) {
            self.0 = vec![None; count.into()];
        }
        *self.0.get_mut(usize::from(index))? = Some(bytes.to_vec());
        Some(self.0.iter().map(Option::as_deref).collect::<Option<Vec<_>>>()?.concat())
    }
}

struct Buffer {
    pieces: Pieces,
    purpose: Purpose,
    used: Time,
}

pub struct Reassembly(LruCache<(NodeId, u16), Buffer>);

impl Reassembly {
    pub fn new(buffers: NonZeroUsize) -> Self {
        Self(LruCache::sparse(buffers))
    }

    /// Returns the message if this frame completes it. `abandon` is told of each message that loses its buffer.
    pub fn add(
        &mut self,
        now: Time,
        (from, purpose): (NodeId, Purpose),
        content: Content,
        mut abandon: impl FnMut(Purpose),
    ) -> Option<Vec<u8>> {
        let (number, index, count, bytes) = match content {
            Content::Whole(data) => return Some(data.to_vec()),
            Content::Fragment { number, index, count, bytes } => (number, index, count, bytes),
        };
        let key = (from, number);
        let full = |buffers: &LruCache<_, _>| buffers.len() == buffers.cap().get() && !buffers.contains(&key);
        while let Some((_, oldest)) = self.0.peek_lru()
            && (now - oldest.used > TIMEOUT || full(&self.0))
        {
            abandon(oldest.purpose);
            self.0.pop_lru();
        }
        let buffer =
            self.0.get_or_insert_mut(key, || Buffer { pieces: Pieces::default(), purpose, used: now });
        buffer.used = now;
        let whole = buffer.pieces.add(index, count, bytes)?;
        self.0.pop(&key);
        Some(whole)
    }
}
