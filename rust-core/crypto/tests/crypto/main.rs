//! The algorithms and certificates, against other people's vectors and programs.

mod acvp;
mod catalogue;
mod certificates;
mod draft_sets;
mod schemes;
mod stateful;

use std::collections::VecDeque;
use std::convert::Infallible;

use pqsim_crypto::Scheme;
use serde_json::Value;

/// The schemes that a `Kem` or a `Signer` can be.
pub fn stateless() -> impl Iterator<Item = &'static Scheme> {
    pqsim_crypto::schemes().iter().filter(|scheme| scheme.signatures_per_key().is_none())
}

pub fn parameter_set(case: &Value) -> &str {
    case["parameterSet"].as_str().unwrap()
}

pub fn bytes(case: &Value, field: &str) -> Vec<u8> {
    hex::decode(case[field].as_str().unwrap()).unwrap()
}

/// A generator whose bytes come from a function.
pub struct Source<F>(pub F);

impl<F: FnMut(&mut [u8])> rand::TryRng for Source<F> {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        rand::rand_core::utils::next_word_via_fill(self)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        rand::rand_core::utils::next_word_via_fill(self)
    }

    fn try_fill_bytes(&mut self, buffer: &mut [u8]) -> Result<(), Infallible> {
        self.0(buffer);
        Ok(())
    }
}

/// Gives these bytes and no more.
pub fn playback(bytes: Vec<u8>) -> impl rand::Rng {
    let mut left = VecDeque::from(bytes);
    Source(move |buffer: &mut [u8]| {
        buffer.fill_with(|| left.pop_front().expect("more was drawn than expected"))
    })
}

/// Plays back fields of a test vector.
pub fn seeds(case: &Value, fields: &[&str]) -> impl rand::Rng + use<> {
    playback(fields.iter().flat_map(|field| bytes(case, field)).collect())
}

/// The values of RFC 9529's first trace, by name.
pub fn edhoc_trace() -> impl Fn(&str) -> Vec<u8> {
    let file: Value = pqsim_testing::reference_json("edhoc-trace-1.json");
    move |name: &str| {
        let values = file["values"].as_array().unwrap();
        bytes(values.iter().find(|value| value["name"] == name).expect(name), "hex")
    }
}
