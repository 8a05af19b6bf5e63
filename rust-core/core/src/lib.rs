//! pqsim's logic, with no I/O and no clock: bytes and the time go in; bytes to send, timers and records come out.

pub mod coap;
pub mod cpu;
pub mod crypto;
pub mod device;
pub mod embedded;
pub mod endpoint;
pub mod event;
pub mod frag;
pub mod mesh;
pub mod metrics;
pub mod names;
pub mod radio;
pub mod random;
pub mod rpl;
pub mod security;
pub mod sheet;
pub mod table;
#[cfg(test)]
mod testing;
pub mod time;
pub mod tls;
pub mod v2x;
pub mod wired;
