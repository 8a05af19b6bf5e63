//! When a sensor makes its readings, and what they hold.

use std::time::Duration;

use rand::{Rng, RngExt};

use crate::event::NodeId;
use crate::random::{self, Stream};
use crate::time::Time;

#[derive(Debug, Clone)]
pub struct Traffic {
    pub payload_bytes: usize,
    pub interval: Duration,
    pub start_window: Duration,
    /// See [`crate::endpoint::Pacing::per_frame`].
    pub pacing: Duration,
}

impl Traffic {
    pub fn largest_payload(&self) -> usize {
        self.payload_bytes
    }
}

/// The readings of one sensor. Sensors count from 1.
pub struct Readings {
    traffic: Traffic,
    start: Time,
    next: Option<Time>,
    random: Stream,
}

impl Readings {
    pub fn new(traffic: &Traffic, seed: u64, sensor: NodeId) -> Self {
        let mut random = random::stream(seed, sensor, "readings");
        let start = Time(traffic.start_window.mul_f64(random.random()));
        Self { traffic: traffic.clone(), start, next: Some(start), random }
    }

    /// When the sensor first needs keys.
    pub fn start(&self) -> Time {
        self.start
    }

    pub fn next_due(&self) -> Option<Time> {
        self.next
    }

    /// The next reading, if it is due.
    pub fn take(&mut self, now: Time) -> Option<Vec<u8>> {
        let due = self.next.filter(|due| *due <= now)?;
        self.next = Some(due + self.traffic.interval);
        let mut reading = vec![0; self.traffic.payload_bytes];
        self.random.fill_bytes(&mut reading);
        Some(reading)
    }
}
