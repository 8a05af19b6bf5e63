//! What a payload becomes on the air: frames, bytes by layer, and time.

pub mod lowpan;
