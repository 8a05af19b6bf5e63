//! How a car moves, and how its beacons tell where it is.

use pqsim_base::time::Time;

use crate::road::Point;

/// A beacon starts with SAE J2735's number for a basic safety message, and two 32-bit floats.
const BEACON: [u8; 2] = [0, 20];
pub const STATED_BYTES: usize = BEACON.len() + 8;

/// What a car knows of itself, from the road's last two steps.
#[derive(Debug, Clone, Copy, Default)]
pub struct Motion {
    pub time: Time,
    pub position: Point,
    /// In metres a second.
    pub velocity: [f64; 2],
}

impl Motion {
    pub fn moved(self, time: Time, position: Point) -> Self {
        let seconds = (time - self.time).as_secs_f64();
        Self { time, position, velocity: [0, 1].map(|axis| (position[axis] - self.position[axis]) / seconds) }
    }

    pub fn at(self, time: Time) -> Self {
        let seconds = (time - self.time).as_secs_f64();
        Self {
            time,
            position: [0, 1].map(|axis| self.position[axis] + self.velocity[axis] * seconds),
            ..self
        }
    }

    pub fn speed(self) -> f64 {
        libm::hypot(self.velocity[0], self.velocity[1])
    }

    /// The angle between two headings, which is none if either stands.
    pub fn degrees_from(self, other: Self) -> f64 {
        let ([x, y], [other_x, other_y]) = (self.velocity, other.velocity);
        let angle = libm::atan2(x * other_y - y * other_x, x * other_x + y * other_y);
        if self.speed() * other.speed() > 0.0 { angle.abs().to_degrees() } else { 0.0 }
    }
}

/// Writes over the start of a payload, as far as it has room.
pub fn state_position(payload: &mut [u8], position: Point) {
    let stated =
        BEACON.into_iter().chain(position.into_iter().flat_map(|metres| (metres as f32).to_be_bytes()));
    payload.iter_mut().zip(stated).for_each(|(byte, value)| *byte = value);
}

/// `None` for any other message than a beacon.
pub fn stated_position(payload: &[u8]) -> Option<Point> {
    let (&[x, y, ..], _) = payload.strip_prefix(&BEACON)?.as_chunks() else { return None };
    Some([x, y].map(|bytes| f32::from_be_bytes(bytes).into()))
}
