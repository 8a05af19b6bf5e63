//! The stretch of a straight road whose stations make the steady-state figures.
//!
//! Near an end there is traffic on one side only, so the channel is quieter than on the road that is meant.

use std::ops::RangeInclusive;

use crate::propagation;
use crate::road::Point;
use crate::settings::Network;

/// The stretch is at least this long and holds this many cars, or its figures would be those of a few neighbours.
const SHORTEST_M: f64 = 500.0;
const FEWEST_CARS: f64 = 10.0;
/// If an endless road would take less of the channel's time than this, what lies beyond the ends changes little.
const LIGHT_LOAD: f64 = 0.25;

pub struct Stretch {
    length_m: f64,
    sensing_range_m: f64,
    /// Whatever can spoil a car's message at one of its receivers is this close to the car.
    margin_m: f64,
    most_cars: usize,
    /// How far the traffic extended when there were the most cars.
    traffic_m: f64,
}

impl Stretch {
    pub fn new(network: &Network, [[west, _], [east, _]]: [Point; 2]) -> Self {
        let sensing_range_m = propagation::sensing_range_m(&network.radio);
        let margin_m = network.range.0 + sensing_range_m;
        Self { length_m: east - west, sensing_range_m, margin_m, most_cars: 0, traffic_m: 0.0 }
    }

    /// Takes the cars' distances from the west, and returns those that are observed. It goes by the first and the last
    /// car, since SUMO's need not fill their road.
    pub fn locate(&mut self, cars: &[f64]) -> RangeInclusive<f64> {
        let [west, east] =
            [f64::min, f64::max].map(|outer| cars.iter().copied().reduce(outer).unwrap_or(0.0));
        let traffic_m = east - west;
        if cars.len() >= self.most_cars {
            (self.most_cars, self.traffic_m) = (cars.len(), traffic_m);
        }
        let shortest_m = SHORTEST_M.max(FEWEST_CARS * traffic_m / cars.len() as f64);
        match self.margin_m.min((traffic_m - shortest_m) / 2.0) {
            margin_m if margin_m > 0.0 => west + margin_m..=east - margin_m,
            _ => f64::NEG_INFINITY..=f64::INFINITY,
        }
    }

    /// Whether the ends flatter the figures all the same. Each car sends for `duty` of the time.
    pub fn is_too_short(&self, duty: f64) -> bool {
        let cars_sensed =
            2.0 * self.sensing_range_m * self.most_cars.saturating_sub(1) as f64 / self.traffic_m;
        self.length_m < 2.0 * self.margin_m + SHORTEST_M && cars_sensed * duty > LIGHT_LOAD
    }
}
