//! The security protocols as bytes in and bytes out: EDHOC, OSCORE and signed messages.

pub mod agility;
mod cbor;
pub mod credentials;
pub mod edhoc;
pub mod oscore;
mod replay;
pub mod signed;
mod suite;

pub use suite::{Aead, Hash, Suite};
