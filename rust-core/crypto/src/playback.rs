//! A generator that hands a scheme seeds that are already known, such as a test vector's.

use std::convert::Infallible;

pub struct Playback {
    left: std::vec::IntoIter<u8>,
    overdrawn: bool,
}

impl Playback {
    pub(crate) fn new(seeds: Vec<u8>) -> Self {
        Self { left: seeds.into_iter(), overdrawn: false }
    }

    /// What `operation` gives, if it drew all of `seeds` and no more.
    pub fn exactly<T>(seeds: Vec<u8>, operation: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let mut playback = Self::new(seeds);
        let result = operation(&mut playback);
        (!playback.overdrawn && playback.left.len() == 0).then_some(result)
    }
}

/// Some crates accept no other kind of generator.
impl rand::TryCryptoRng for Playback {}

impl rand::TryRng for Playback {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        rand::rand_core::utils::next_word_via_fill(self)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        rand::rand_core::utils::next_word_via_fill(self)
    }

    /// Running out is no panic, since the caller may be C.
    fn try_fill_bytes(&mut self, buffer: &mut [u8]) -> Result<(), Infallible> {
        self.overdrawn |= self.left.len() < buffer.len();
        buffer.fill_with(|| self.left.next().unwrap_or_default());
        Ok(())
    }
}
