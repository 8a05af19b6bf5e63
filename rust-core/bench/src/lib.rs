//! A C++ caller of the bridge, so that a benchmark crosses it as a simulator does.

use pqsim_bridge as _;

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

#[cxx::bridge(namespace = "pqsim::bench")]
pub mod ffi {
    unsafe extern "C++" {
        include!("pqsim-bench/src/caller.h");

        /// The nanoseconds that `calls` of one operation take, each charged to a node and recorded.
        fn time_through_bridge(algorithm: &str, operation: &str, calls: u64) -> Result<u64>;
    }
}
