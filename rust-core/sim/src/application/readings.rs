//! When a sensor makes its readings, and what they hold.

use std::rc::Rc;
use std::time::Duration;

use pqsim_base::ids::NodeId;
use pqsim_base::random::{self, Stream};
use pqsim_base::time::Time;
use rand::{Rng, RngExt};

use super::Application;
use crate::context::Context;
use crate::replay::{Reading, Replay};
use crate::settings::Settings;

pub struct Readings {
    settings: Rc<Settings>,
    /// Takes the place of the interval and the payload.
    replay: Option<Rc<Replay>>,
    sensor: NodeId,
    /// When the sensor first needs keys.
    pub start: Time,
    taken: usize,
    next: Option<Time>,
    random: Stream,
    gaps: Stream,
}

impl Readings {
    /// Sensors count from 1.
    pub fn new(sensor: NodeId, settings: Rc<Settings>, replay: Option<Rc<Replay>>) -> Self {
        let [mut random, gaps] = ["readings", "gaps between readings"]
            .map(|purpose| random::stream(settings.seed, sensor, purpose));
        let start = Time(settings.traffic.start_window.duration().mul_f64(random.random()));
        let mut readings =
            Self { settings, replay, sensor, start, taken: 0, next: Some(start), random, gaps };
        if readings.replay.is_some() {
            readings.next = readings.replayed().map(|first| start + first.after);
        }
        readings
    }

    fn replayed(&self) -> Option<Reading<'_>> {
        self.replay.as_ref()?.reading(self.sensor, self.settings.network.nodes? - 1, self.taken)
    }
}

impl Application for Readings {
    fn next_due(&self) -> Option<Time> {
        self.next
    }

    /// The readings of the outage are never made. A file's go on at their times, and others start as after any boot.
    fn boot(&mut self, cx: &mut Context) {
        if self.replay.is_none() {
            let window = cx.settings.faults.power_cut.as_ref().map(|cut| cut.start_window.duration());
            self.next = Some(cx.now + window.unwrap_or_default().mul_f64(cx.random.stream("boot").random()));
        }
        while self.next.is_some_and(|due| due < cx.now) {
            self.take();
        }
    }

    fn take(&mut self) -> Vec<u8> {
        let mut payload = self.replayed().map_or(Vec::new(), |reading| reading.payload.to_vec());
        let traffic = &self.settings.traffic;
        if payload.is_empty() {
            payload.resize(traffic.payload.0 as usize, 0);
            self.random.fill_bytes(&mut payload);
        }
        self.taken += 1;
        let due = self.next.unwrap_or_default();
        let next = match self.replay {
            Some(_) => self.replayed().map(|next| self.start + next.after),
            None => Some(due + traffic.gap(traffic.interval, &mut self.gaps)),
        };
        // Readings of one instant each get a timeout of their own.
        self.next = next.map(|next| next.max(due + Duration::from_nanos(1)));
        payload
    }
}
