//! A car's beacons. The first comes at a time drawn within the interval.

use std::ops::RangeInclusive;
use std::time::Duration;

use pqsim_base::ids::NodeId;
use pqsim_base::random::{self, Stream};
use pqsim_base::time::{Time, jitter};
use rand::{Rng, RngExt};

use super::Application;
use super::cam::Triggers;
use crate::context::Context;
use crate::motion::state_position;
use crate::road::Point;
use crate::settings::{Beaconing, Settings};
use crate::transport::broadcasts::Pace;

/// Each interval is off by up to this share. Otherwise two cars that collide once would do so for good.
const JITTER: f64 = 0.05;
/// A beacon that is held back looks this often whether the pace has risen.
const LOOK_AGAIN: [Duration; 2] = [Duration::from_micros(1), Duration::from_millis(100)];

pub struct Beacons {
    bytes: RangeInclusive<usize>,
    interval: Duration,
    next: Time,
    /// On the clock of the [`Pace`].
    allowed: Time,
    triggers: Option<Triggers>,
    position: Point,
    random: Stream,
}

impl Beacons {
    /// `None` if the scenario has none.
    pub fn new(now: Time, id: NodeId, settings @ Settings { traffic, .. }: &Settings) -> Option<Self> {
        let (interval, mut random) =
            (settings.beacon_interval()?, random::stream(settings.seed, id, "beacons"));
        let first = now + interval.mul_f64(random.random());
        Some(Self {
            bytes: traffic.payload.0 as usize..=traffic.largest_payload.unwrap_or(traffic.payload).0 as usize,
            interval,
            next: first,
            allowed: first,
            triggers: (traffic.beacons == Beaconing::Cam).then(Triggers::default),
            position: Point::default(),
            random,
        })
    }
}

impl Application for Beacons {
    fn next_due(&self) -> Option<Time> {
        Some(self.next)
    }

    fn is_ready(&mut self, cx: &Context, pace: Pace) -> bool {
        if pace.clock < self.allowed {
            self.next =
                cx.now + (self.allowed - pace.clock).div_f64(pace.rate).clamp(LOOK_AGAIN[0], LOOK_AGAIN[1]);
            return false;
        }
        let (wait, motion) =
            (jitter(self.interval, 1.0 - JITTER, 1.0 + JITTER, &mut self.random), cx.motion.at(cx.now));
        self.next = cx.now + wait;
        if let Some(triggers) = &mut self.triggers
            && !triggers.fire(motion)
        {
            self.next = triggers.deadline().map_or(self.next, |deadline| deadline.min(self.next));
            return false;
        }
        (self.allowed, self.position) = (pace.clock + wait, motion.position);
        true
    }

    fn take(&mut self) -> Vec<u8> {
        let varies = self.bytes.start() < self.bytes.end();
        let mut payload =
            vec![0; if varies { self.random.random_range(self.bytes.clone()) } else { *self.bytes.start() }];
        self.random.fill_bytes(&mut payload);
        state_position(&mut payload, self.position);
        payload
    }
}
