//! DTLS 1.3 (RFC 9147), with the groups and signature schemes of [`crate::tls`].
//!
//! An [`Endpoint`] is all that a node has going with one peer, as a client and as a server: datagrams in, datagrams out.

mod alert;
mod config;
mod connection;
mod endpoint;
mod flight;
mod fragment;
mod handshake;
mod hello;
mod listener;
mod receipts;
mod record;
mod schedule;
mod wire;

pub use config::{Agreed, Config, Limits, Method, Proof, Role};
pub use endpoint::{Discarded, Endpoint, Event, InUse, Transmit};
pub use record::{MAX_PLAINTEXT, OVERHEAD};
pub use schedule::Cipher;

/// That of the scheme `coaps` (RFC 7252 §12.7).
pub const COAP_PORT: u16 = 5684;

/// The length of a signature is two bytes long (RFC 8446 §4.4.3).
pub const MAX_SIGNATURE: usize = 65_535;
