//! The EDHOC + OSCORE request (RFC 9668 §3): message_3 in front of the first protected request.

use coap_lite::Packet;

use super::{Result, split_byte_string};
use crate::coap::EDHOC_OPTION;

/// `request` is protected already.
pub fn join(message_3: &[u8], mut request: Packet) -> Packet {
    request.add_option(EDHOC_OPTION, Vec::new());
    request.payload = [message_3, &request.payload].concat();
    request
}

pub fn is_combined(request: &Packet) -> bool {
    request.get_option(EDHOC_OPTION).is_some()
}

/// Returns message_3 and the OSCORE ciphertext, from such a request's payload.
pub fn split(payload: &[u8]) -> Result<(&[u8], &[u8])> {
    let (_, ciphertext) = split_byte_string(payload)?;
    Ok(payload.split_at(payload.len() - ciphertext.len()))
}
