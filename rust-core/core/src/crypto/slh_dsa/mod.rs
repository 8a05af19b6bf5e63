//! SLH-DSA (FIPS 205) for any parameters.

mod parameters;

pub use parameters::{Hash, Parameters};
