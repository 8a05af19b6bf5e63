//! What each cryptographic operation costs on a device, and where that figure came from.
//!
//! A board's measurements are read by `import`, whether they are built in or a user's. `estimate` fills the gaps
//! from other boards, `trials` measures how wrong that tends to be, `calibration` turns that into error ranges,
//! `emulation` scores the board model's rows against measurements, which gives their ranges,
//! `derived` has what only a maker's figures can tell, and [`Profile`] holds the finished table.

mod board;
mod builtin;
mod calibration;
mod cost;
pub mod cpu;
mod derived;
mod emulation;
mod energy;
mod estimate;
mod export;
mod import;
mod measurements;
mod memory;
mod profile;
pub mod radio;
mod scores;
mod task;
mod timing;
mod trials;

pub use calibration::{Accuracy, Lender, accuracy};
pub use cost::{Basis, Cost};
pub use emulation::{Emulated, emulated_and_measured, emulated_memory_bytes, emulation_error};
pub use estimate::Rule;
pub use import::{ImportError, ImportOptions, parse_clock};
pub use measurements::{Measurement, Measurements, least_memory_bytes};
pub use memory::Need;
pub use profile::Profile;
pub use scores::{Trial, trials};
pub use timing::significant;
pub use trials::{LeftOut, factor_between};
