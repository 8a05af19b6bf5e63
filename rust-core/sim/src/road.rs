//! Where the cars are.

use std::time::Duration;

use anyhow::Result;
use pqsim_base::random;
use pqsim_base::time::Time;
use rand::RngExt;

/// Metres east and north.
pub type Point = [f64; 2];
/// Cars count from 0, in the order in which they appear.
pub type Car = u32;

/// Positions are renewed this often, and hold in between.
pub const STEP: Duration = Duration::from_millis(100);

pub fn distance([x, y]: Point, [other_x, other_y]: Point) -> f64 {
    ((x - other_x).powi(2) + (y - other_y).powi(2)).sqrt()
}

pub trait Road {
    /// Two opposite corners of the area.
    fn bounds(&self) -> [Point; 2];

    /// Every car that is on the road, in ascending order. One that has left does not return.
    fn advance(&mut self, now: Time) -> Result<Vec<(Car, Point)>>;

    /// Whether it is one road from west to east, which stands for a stretch of a longer one.
    fn is_straight(&self) -> bool;

    /// The outline of each building.
    fn buildings(&self) -> &[Vec<Point>] {
        &[]
    }

    /// Two corners that take in the roads, the buildings and some `more` places, with room for lanes that lie outside.
    fn area(&self, more: &[Point]) -> [Point; 2] {
        let bounds = self.bounds();
        let places = || bounds.iter().chain(more).chain(self.buildings().iter().flatten());
        let corner = |outer: fn(f64, f64) -> f64, room_m: f64| {
            [0, 1]
                .map(|axis| (places().map(|place| place[axis]).fold(bounds[0][axis], outer) + room_m).round())
        };
        [corner(f64::min, -100.0), corner(f64::max, 100.0)]
    }

    /// Stops a car until the given time.
    fn crash(&mut self, _car: Car, _until: Time) -> Result<()> {
        Ok(())
    }

    /// Makes a car that has learnt of the crash avoid it.
    fn avoid(&mut self, _car: Car) -> Result<()> {
        Ok(())
    }

    /// How many cars changed lane after [`Self::avoid`]. `None` if this road's cars cannot.
    fn lane_changes(&self) -> Option<u64> {
        None
    }
}

const LANE_WIDTH_M: f64 = 3.5;

/// A straight road on which cars keep their lane and speed. The first half of the lanes run east. A car that
/// reaches one end enters again at the other, so the density stays the same.
///
/// A lane is cut into a slot for each of its cars, and each starts anywhere in its own. So every stretch has the
/// road's density, whatever the seed.
#[derive(Debug, Clone)]
pub struct Highway {
    length_m: f64,
    lanes: u32,
    /// Each car's start, and its speed towards the east.
    cars: Vec<(Point, f64)>,
}

impl Highway {
    pub fn new(seed: u64, cars: u32, length_m: f64, lanes: u32, speed_m_s: f64) -> Self {
        let car = |car| {
            let lane = car % lanes;
            let slot = f64::from(car / lanes) + random::stream(seed, car, "layout").random::<f64>();
            let first_slot: f64 = random::stream(seed, lane, "lane").random();
            let x = (first_slot + slot / f64::from((cars - lane).div_ceil(lanes))).fract() * length_m;
            (
                [x, (f64::from(lane) + 0.5) * LANE_WIDTH_M],
                if lane < lanes.div_ceil(2) { speed_m_s } else { -speed_m_s },
            )
        };
        Self { length_m, lanes, cars: (0..cars).map(car).collect() }
    }
}

impl Road for Highway {
    fn bounds(&self) -> [Point; 2] {
        [[0.0, 0.0], [self.length_m, f64::from(self.lanes) * LANE_WIDTH_M]]
    }

    fn is_straight(&self) -> bool {
        true
    }

    fn advance(&mut self, now: Time) -> Result<Vec<(Car, Point)>> {
        let place =
            |&([x, y], speed): &(Point, f64)| [(x + speed * now.seconds()).rem_euclid(self.length_m), y];
        Ok((0..).zip(self.cars.iter().map(place)).collect())
    }
}
