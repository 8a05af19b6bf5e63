//! NIST's test vectors, and the forms of verification that they use and no protocol here does.

pub mod acvp;

use super::Scheme;
use super::engine::Engine;
pub use super::playback::Playback;

/// ML-DSA's `Verify` with a context string (FIPS 204, algorithm 3). `None` for a scheme that does not offer it.
pub fn verify_with_context(
    scheme: &Scheme,
    public: &[u8],
    message: &[u8],
    context: &[u8],
    signature: &[u8],
) -> Option<bool> {
    match &scheme.engine {
        Engine::Signature(engine) => engine.verify_with_context(public, message, context, signature),
        Engine::Kem(_) => None,
    }
}

/// `slh_verify_internal` (FIPS 205, algorithm 20). `None` for a scheme that is not SLH-DSA.
pub fn verify_internal(scheme: &Scheme, public: &[u8], message: &[u8], signature: &[u8]) -> Option<bool> {
    match &scheme.engine {
        Engine::Signature(engine) => engine.verify_internal(public, message, signature),
        Engine::Kem(_) => None,
    }
}
