//! The vehicles' part of the bridge.

/// Its C++ header, and the path by which adapters include it.
pub const HEADER: (&str, &str) = (
    "pqsim-bridge/src/v2x/mod.rs.h",
    include_str!(concat!(env!("OUT_DIR"), "/cxxbridge/include/pqsim-bridge/src/v2x/mod.rs.h")),
);

#[cxx::bridge(namespace = "pqsim")]
pub mod ffi {}
