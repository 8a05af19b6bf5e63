//! Agreeing on a cipher suite (RFC 9528 §5.2.2, §5.2.3, §6.3).

use minicbor::Decoder;
use minicbor::data::Type;

use crate::cbor::{Raw, cbor};
use crate::{Algorithms, Suite};

const WRONG_SELECTED_SUITE: u8 = 2;

/// The numbers that RFC 9528 §10.2 leaves to private use.
pub const PRIVATE_SUITES: [i8; 4] = [-24, -23, -22, -21];

/// The number of each suite. `None` if too many have no registered one.
pub fn suite_ids(suites: &[Algorithms]) -> Option<Vec<i8>> {
    let mut private = PRIVATE_SUITES.into_iter();
    let id = |Algorithms { kem, signer }: &Algorithms| match Suite::select(kem, &[signer], None).id {
        registered @ 0.. => Some(registered),
        _ => private.next(),
    };
    suites.iter().map(id).collect()
}

/// One suite is a number, and several are an array.
pub(super) fn encode(suites: &[i8]) -> Vec<u8> {
    match suites {
        [only] => cbor![only],
        several => cbor![several],
    }
}

pub(super) fn decode(decoder: &mut Decoder) -> Option<Vec<i8>> {
    match decoder.datatype().ok()? {
        Type::Array => decoder.decode().ok().filter(|suites: &Vec<i8>| suites.len() > 1),
        _ => Some(vec![decoder.i8().ok()?]),
    }
}

/// SUITES_I: the suite that the initiator selected, after all that it would prefer.
pub fn offered(message_1: &[u8]) -> Option<Vec<i8>> {
    let mut decoder = Decoder::new(message_1);
    decoder.u8().ok()?;
    decode(&mut decoder)
}

/// The selected suite, unless the responder lacks it or supports one that the initiator prefers.
pub fn accept(offered: &[i8], supported: &[i8]) -> Option<i8> {
    let first_common = offered.iter().find(|suite| supported.contains(suite));
    first_common.filter(|&suite| Some(suite) == offered.last()).copied()
}

/// The error message that tells the initiator what the responder supports.
pub fn wrong_suite(supported: &[i8]) -> Vec<u8> {
    cbor![WRONG_SELECTED_SUITE, Raw(&encode(supported))]
}

/// SUITES_R, if `error` is such a message.
pub fn responder_suites(error: &[u8]) -> Option<Vec<i8>> {
    let mut decoder = Decoder::new(error);
    (decoder.u8().ok()? == WRONG_SELECTED_SUITE).then(|| decode(&mut decoder))?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_the_second_example_of_rfc_9528() {
        assert_eq!(accept(&[5, 6], &[9, 8]), None);
        assert_eq!(wrong_suite(&[9, 8]), [0x02, 0x82, 0x09, 0x08]);
        assert_eq!(responder_suites(&wrong_suite(&[9, 8])), Some(vec![9, 8]));
        assert_eq!(accept(&[5, 6, 7, 8], &[9, 8]), Some(8));
    }

    #[test]
    fn a_downgrade_is_refused() {
        assert_eq!(accept(&[5, 6], &[5, 6]), None);
    }
}
