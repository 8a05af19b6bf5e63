//! WAVE short messages (IEEE 1609.3, version 3), and pqsim's fragments above them.
//! [`crate::frag::wave`] decides the sizes.

use reed_solomon_erasure::galois_8::ReedSolomon;

use super::dot2;
use super::oer::Reader;
use crate::frag::wave::{self, Splitting};

/// Vehicle-to-vehicle safety and awareness.
pub const SAFETY_PSID: u8 = 0x20;
/// pqsim's own choices, for what is not 1609.2 data.
const CODED_PSID: u8 = 0x7d;
const KEM_PSID: u8 = 0x7e;
const FRAGMENT_PSID: u8 = 0x7f;

/// The version with no options, and the transport header that has only a PSID.
const HEAD: [u8; 2] = [3, 0];
pub const ETHER_TYPE: u16 = 0x88dc;
/// What the MAC adds to a WSM.
pub const LINK_BYTES: usize = wave::MAC_BYTES + wave::LLC_SNAP;

/// A 48-bit link address.
pub type Address = u64;

/// A locally administered unicast address, from the last five bytes of a number.
pub fn address(number: u64) -> Address {
    2 << 40 | number & ((1 << 40) - 1)
}

#[derive(Debug, Clone, Copy)]
pub enum Content<'a> {
    Whole(&'a [u8]),
    Fragment { number: u16, index: u8, count: u8, code: Option<Code>, bytes: &'a [u8] },
}

/// A systematic Reed-Solomon code: any `needed` of a message's fragments make it whole.
#[derive(Debug, Clone, Copy)]
pub struct Code {
    needed: u8,
    padding: u16,
}

/// The numbered pieces of something.
#[derive(Debug, Default)]
pub struct Pieces(Vec<Option<Vec<u8>>>);

impl Pieces {
    /// Returns the whole once it is there. A piece with another `count` starts anew.
    pub fn add(&mut self, (index, count): (u8, u8), code: Option<Code>, bytes: &[u8]) -> Option<Vec<u8>> {
        if self.0.len() != usize::from(count) {
            self.0 = vec![None; count.into()];
        }
        *self.0.get_mut(usize::from(index))? = Some(bytes.to_vec());
        let Code { needed, padding } = code.unwrap_or(Code { needed: count, padding: 0 });
        let needed = usize::from(needed);
        if self.0.iter().flatten().count() < needed {
            return None;
        }
        if self.0[..needed].contains(&None) {
            ReedSolomon::new(needed, self.0.len() - needed).ok()?.reconstruct_data(&mut self.0).ok()?;
        }
        let mut whole = self.0[..needed].iter().map(Option::as_deref).collect::<Option<Vec<_>>>()?.concat();
        whole.truncate(whole.len().checked_sub(padding.into())?);
        Some(whole)
    }
}

fn frame(psid: u8, parts: &[&[u8]]) -> Vec<u8> {
    let data = parts.concat();
    let length = (0x8000 | data.len() as u16).to_be_bytes();
    let length = if data.len() < 128 { &length[1..] } else { &length };
    [&HEAD[..], &[psid], length, &data].concat()
}

/// The frames of the sender's message with this `number`. They must not exceed [`wave::MAX_FRAGMENTS`].
pub fn split(splitting: Splitting, number: u16, mut data: &[u8]) -> Vec<Vec<u8>> {
    let (sizes, needed) = (splitting.frames(data.len()), splitting.needed(data.len()));
    let count = u8::try_from(sizes.len()).expect("callers count the frames first");
    if count == 1 {
        return vec![frame(
            if data.first() == Some(&dot2::VERSION) { SAFETY_PSID } else { KEM_PSID },
            &[data],
        )];
    }
    let padding = (needed * sizes[0].payload - data.len()) as u16;
    let mut pieces =
        Vec::from_iter(sizes.iter().map(|size| data.split_off(..size.payload).unwrap_or_default().to_vec()));
    let (mut psid, mut code) = (FRAGMENT_PSID, Vec::new());
    if needed < pieces.len() {
        pieces.iter_mut().for_each(|piece| piece.resize(sizes[0].payload, 0));
        ReedSolomon::new(needed, pieces.len() - needed)
            .and_then(|coder| coder.encode(&mut pieces))
            .expect("up to 255 pieces of one size can be coded");
        (psid, code) = (CODED_PSID, [&[needed as u8][..], &padding.to_be_bytes()].concat());
    }
    let fragment =
        |(index, piece): (u8, &Vec<u8>)| frame(psid, &[&number.to_be_bytes(), &[index, count], &code, piece]);
    (0..count).zip(&pieces).map(fragment).collect()
}

pub fn read(frame: &[u8]) -> Option<Content<'_>> {
    let mut reader = Reader(frame.strip_prefix(&HEAD)?);
    let [psid, first] = reader.array()?;
    let length = if first < 128 { first.into() } else { u16::from_be_bytes([first & 0x3f, reader.byte()?]) };
    let mut data = Reader(reader.take(length.into())?);
    if psid != FRAGMENT_PSID && psid != CODED_PSID {
        return Some(Content::Whole(data.0));
    }
    let (number, [index, count]) = (u16::from_be_bytes(data.array()?), data.array()?);
    let code = match psid {
        CODED_PSID => Some(Code { needed: data.byte()?, padding: u16::from_be_bytes(data.array()?) }),
        _ => None,
    };
    Some(Content::Fragment { number, index, count, code, bytes: data.0 })
}

/// The 802.11 frame around a WSM, without its checksum, for a capture. Veins has no bytes of its own for it.
pub fn mac_frame(sender: Address, user_priority: u8, wsm: &[u8]) -> Vec<u8> {
    const QOS_DATA: [u8; 4] = [0x88, 0, 0, 0];
    const EVERYONE: [u8; 6] = [0xff; 6];
    const NO_ACK: u8 = 0x20;
    const SNAP: [u8; 6] = [0xaa, 0xaa, 3, 0, 0, 0];
    let source = &sender.to_be_bytes()[2..];
    let sequence_and_qos = [0, 0, NO_ACK | user_priority, 0];
    [&QOS_DATA[..], &EVERYONE, source, &EVERYONE, &sequence_and_qos, &SNAP, &ETHER_TYPE.to_be_bytes(), wsm]
        .concat()
}
