//! What both simulators are told of 802.11p's channel, and how far a vehicle's frame carries on average.

use std::f64::consts::PI;

use crate::settings::{PathLoss, Radio};

/// The control channel, 178.
pub const FREQUENCY_HZ: f64 = 5.89e9;
const WAVELENGTH_M: f64 = 299_792_458.0 / FREQUENCY_HZ;
/// A frame that is further below the noise than this adds under 0.3 dB to it.
const NEGLIGIBLE_DB: f64 = 12.0;
/// Nakagami's m within and beyond [`NAKAGAMI_NEAR_M`], as both simulators have it by default.
const NAKAGAMI: [f64; 2] = [1.5, 0.75];
pub const NAKAGAMI_NEAR_M: f64 = 80.0;

pub fn nakagami_m(radio: &Radio) -> [f64; 2] {
    radio.nakagami_m.map_or(NAKAGAMI, |m| [m; 2])
}

/// Free space's loss over the first metre.
pub fn reference_loss_db() -> f64 {
    20.0 * libm::log10(4.0 * PI / WAVELENGTH_M)
}

/// Beyond this, the ray from the ground makes the power fall with the fourth power of the distance.
pub fn crossover_m(radio: &Radio) -> f64 {
    4.0 * PI * radio.antenna_height.0.powi(2) / WAVELENGTH_M
}

/// The distance at which a frame has weakened to this power.
pub fn reach_m(radio: &Radio, dbm: f64) -> f64 {
    let with = |exponent: f64| libm::exp10((radio.power.0 - reference_loss_db() - dbm) / (10.0 * exponent));
    match radio.path_loss {
        PathLoss::LogDistance => with(radio.path_loss_exponent),
        _ => with(2.0).min((with(2.0) * crossover_m(radio)).sqrt()),
    }
}

/// How far a frame holds other senders back, or takes up a receiver.
pub fn sensing_range_m(radio: &Radio) -> f64 {
    reach_m(radio, radio.sensitivity.map_or(radio.noise.0, |sensitivity| sensitivity.0.max(radio.noise.0)))
}

/// The simulators leave out a frame that arrives weaker than this.
pub fn weakest_dbm(radio: &Radio) -> f64 {
    radio
        .sensitivity
        .iter()
        .fold(radio.noise.0 - NEGLIGIBLE_DB, |weakest, sensitivity| weakest.min(sensitivity.0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::Settings;

    #[test]
    fn two_rays_follow_free_space_up_to_the_crossover() {
        let keys = [
            ("network.kind", "v2x"),
            ("network.radio.power", "13dBm"),
            ("network.radio.path_loss", "two-ray"),
        ];
        let radio = Settings::default().with(&keys).network.radio;
        // 47.85 dB and 40 more at 100 m; 40 log 1000 - 20 log 2.25 at a kilometre.
        assert_eq!([87.85, 112.956].map(|loss| reach_m(&radio, 13.0 - loss).round()), [100.0, 1000.0]);
    }
}
