//! Alerts (RFC 8446 §6), and the failures that they stand for.

use crate::HandshakeFailure;

const CLOSE_NOTIFY: u8 = 0;
const HANDSHAKE_FAILURE: u8 = 40;
const BAD_CERTIFICATE: u8 = 42;
const CERTIFICATE_UNKNOWN: u8 = 46;
const ILLEGAL_PARAMETER: u8 = 47;
const DECODE_ERROR: u8 = 50;
const DECRYPT_ERROR: u8 = 51;

const WARNING: u8 = 1;
const FATAL: u8 = 2;

pub type Alert = [u8; 2];

pub const CLOSE: Alert = [WARNING, CLOSE_NOTIFY];

/// What an end that found this tells its peer.
pub fn about(cause: HandshakeFailure) -> Alert {
    let description = match cause {
        HandshakeFailure::NoResponse | HandshakeFailure::Timeout => return CLOSE,
        HandshakeFailure::NoCommonSuite => HANDSHAKE_FAILURE,
        HandshakeFailure::BadCertificate => BAD_CERTIFICATE,
        HandshakeFailure::UnknownCertificate => CERTIFICATE_UNKNOWN,
        HandshakeFailure::BadSignature | HandshakeFailure::BadTag => DECRYPT_ERROR,
        HandshakeFailure::Malformed => DECODE_ERROR,
        _ => ILLEGAL_PARAMETER,
    };
    [FATAL, description]
}

/// What it means to the end that is told. `None` if it is no alert.
pub fn meaning(content: &[u8]) -> Option<HandshakeFailure> {
    match content {
        [_, HANDSHAKE_FAILURE] => Some(HandshakeFailure::NoCommonSuite),
        // The peer has given up waiting, or has closed a connection that is of no more use to it.
        [_, CLOSE_NOTIFY] => Some(HandshakeFailure::NoResponse),
        [_, _] => Some(HandshakeFailure::Refused),
        _ => None,
    }
}
