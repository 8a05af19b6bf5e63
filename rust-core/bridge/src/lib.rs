//! The one cxx bridge.
