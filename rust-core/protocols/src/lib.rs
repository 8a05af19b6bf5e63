//! The protocols as bytes in and bytes out. They charge a CPU for their cryptography, and keep no accounts.

mod algorithms;
mod cbor;
pub mod coap;
pub mod cose;
pub mod credentials;
pub mod dtls;
pub mod edhoc;
mod failure;
pub mod frag;
pub mod ieee1609;
pub mod oscore;
mod replay;
pub mod rpl;
pub mod suit;
mod suite;
pub mod tls;

pub use algorithms::Algorithms;
pub use failure::HandshakeFailure;
pub use suite::{Aead, Hash, Suite};
