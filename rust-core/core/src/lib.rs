//! pqsim's logic, with no I/O and no clock: bytes and the time go in; bytes to send, timers and records come out.

pub mod crypto;
pub mod device;
pub mod names;
pub mod random;
pub mod sheet;
pub mod table;
