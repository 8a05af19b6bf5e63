//! What the cryptography tests share.

#![allow(dead_code, reason = "each test program uses a part of this")]

use std::collections::VecDeque;
use std::convert::Infallible;
use std::io::Write;
use std::path::Path;

use serde_json::Value;

/// Writes past the test runner's capture, so that a skipped check never looks like a passed one.
#[allow(clippy::explicit_write, reason = "`eprintln!` is captured")]
pub fn skip(reason: &str) {
    writeln!(std::io::stderr(), "\nSKIP: {reason}").unwrap();
}

/// A file of other people's test vectors, which are kept beside the repository and not in it.
pub fn reference(name: &str) -> Option<Value> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/reference");
    if !folder.is_dir() {
        skip(&format!("{name}: there is no ../shared/reference beside the repository"));
        return None;
    }
    Some(serde_json::from_slice(&std::fs::read(folder.join(name)).unwrap()).unwrap())
}

/// One of NIST's files, for `conformance::acvp::VectorSet`.
pub fn acvp<T: serde::de::DeserializeOwned>(name: &str) -> Option<T> {
    let file = reference(&format!("acvp/{name}.json"))?;
    assert!(file["testGroups"][0]["tests"][0].is_object(), "{name}");
    Some(serde_json::from_value(file).unwrap())
}

pub fn parameter_set(case: &Value) -> &str {
    case["parameterSet"].as_str().unwrap()
}

pub fn bytes(case: &Value, field: &str) -> Vec<u8> {
    hex::decode(case[field].as_str().unwrap()).unwrap()
}

pub fn flipped(bytes: &[u8], bit: usize) -> Vec<u8> {
    let mut copy = bytes.to_vec();
    copy[bit / 8] ^= 1 << (bit % 8);
    copy
}

/// Every bit of the first and last bytes, where headers and padding lie, and `more` spread between them.
pub fn some_bits(bytes: &[u8], more: usize) -> impl Iterator<Item = usize> + use<> {
    let bits = 8 * bytes.len();
    (0..8).chain(bits - 8..bits).chain((1..=more).map(move |index| index * bits / (more + 1)))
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
pub fn edhoc_trace() -> Option<impl Fn(&str) -> Vec<u8>> {
    let file = reference("edhoc-trace-1.json")?;
    Some(move |name: &str| {
        let values = file["values"].as_array().unwrap();
        bytes(values.iter().find(|value| value["name"] == name).expect(name), "hex")
    })
}
