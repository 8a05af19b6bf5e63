//! What the unit tests share.

use std::io::Write;
use std::path::Path;

use proptest::test_runner::{Config, RngSeed};

/// Property tests that try the same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// A file of test vectors from beside the repository, or a visible skip.
pub fn reference_file(name: &str) -> Option<String> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/reference").join(name);
    if !path.exists() {
        // The test harness would capture `eprintln!`.
        writeln!(std::io::stderr(), "SKIP: {name} is not in ../shared/reference").unwrap();
        return None;
    }
    Some(std::fs::read_to_string(path).unwrap())
}
