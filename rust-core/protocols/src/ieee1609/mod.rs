//! WAVE's formats: signed data and certificates (IEEE 1609.2), in short messages (IEEE 1609.3).

pub mod certificate;
pub mod dot2;
mod ecqv;
pub mod oer;
pub mod pki;
pub mod wsmp;
