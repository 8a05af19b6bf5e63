//! The Block1 and Block2 options (RFC 7959 §2.2). `coap-lite`'s own stop at 4,096 blocks.

use coap_lite::option_value::OptionValueU32;
use coap_lite::{CoapOption, Packet};

/// A power of two from 16 to 1024 bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct BlockSize {
    exponent: u8,
}

impl BlockSize {
    pub const DEFAULT: Self = Self { exponent: 5 };

    /// From the smallest to the largest.
    pub fn all() -> impl DoubleEndedIterator<Item = Self> {
        (0..=6).map(|exponent| Self { exponent })
    }

    pub fn from_bytes(bytes: usize) -> Option<Self> {
        Self::all().find(|size| size.bytes() == bytes)
    }

    pub const fn bytes(self) -> usize {
        16 << self.exponent
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Block {
    pub number: u32,
    pub more: bool,
    pub size: BlockSize,
}

impl Block {
    /// Block `number` of `body`, unless the body ends before it.
    pub fn cut(body: &[u8], number: u32, size: BlockSize) -> Option<(Self, &[u8])> {
        let rest =
            body.get(number as usize * size.bytes()..).filter(|rest| number == 0 || !rest.is_empty())?;
        let (part, after) = rest.split_at(rest.len().min(size.bytes()));
        Some((Self { number, more: !after.is_empty(), size }, part))
    }

    pub fn offset(self) -> usize {
        self.number as usize * self.size.bytes()
    }

    pub fn read(packet: &Packet, option: CoapOption) -> Option<Self> {
        let OptionValueU32(value) = packet.get_first_option_as(option)?.ok()?;
        let size = BlockSize::all().nth(value as usize & 7)?;
        Some(Self { number: value >> 4, more: value & 8 != 0, size })
    }

    /// A body that is one block needs no option.
    pub fn write_if_needed(self, packet: &mut Packet, option: CoapOption) {
        if self.number > 0 || self.more {
            self.write(packet, option);
        }
    }

    pub fn write(self, packet: &mut Packet, option: CoapOption) {
        let value = self.number << 4 | u32::from(self.more) << 3 | u32::from(self.size.exponent);
        packet.add_option_as(option, OptionValueU32(value));
    }
}
