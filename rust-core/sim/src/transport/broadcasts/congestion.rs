//! Congestion control: how often a station may send a beacon. `docs/safety.md` names the source of each constant.

use std::collections::BTreeMap;
use std::time::Duration;

use pqsim_base::time::Time;
use pqsim_protocols::frag::wave::Wave;
use pqsim_protocols::ieee1609::wsmp::Address;
use rand::RngExt;

use crate::agenda::Timer;
use crate::context::Context;
use crate::motion::stated_position;
use crate::road::{Point, distance};
use crate::session::OverBroadcasts;
use crate::settings::CongestionControl;

/// A car was on its way before it appears, and the rules take up to a minute to settle. So for this long it moves straight
/// to where they would have brought it, by what it measures.
pub const CATCHING_UP: Duration = Duration::from_secs(2);
/// The weight that a measurement then keeps at each later one.
const RECENT: f64 = 0.75;
const MEASURING: Duration = Duration::from_millis(100);

/// SAE J2945/1 counts the cars that were last heard this near, within this time.
const COUNTED_M: f64 = 100.0;
const COUNTED_FOR: Duration = Duration::from_secs(5);
const COUNT_WEIGHT: f64 = 0.05;
/// Beyond so many, its interval grows in proportion, from the first of these to the second.
const CARS_AT_FULL_RATE: f64 = 25.0;
const J2945_INTERVALS: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(600)];

/// ETSI TS 102 687's adaptive approach.
const TARGET: f64 = 0.68;
const ALPHA: f64 = 0.016;
const BETA: f64 = 0.0012;
const STEPS: [f64; 2] = [-0.00025, 0.0005];
const DUTY_CYCLES: [f64; 2] = [0.0006, 0.03];
const OFF_TIMES: [Duration; 2] = [Duration::from_millis(25), Duration::from_secs(1)];

/// Its reactive approach: the busy ratio at which each state begins, and the milliseconds that a frame then takes up.
const STATES: [(f64, u64); 5] = [(0.0, 100), (0.3, 200), (0.4, 400), (0.5, 500), (0.6, 1000)];

/// The beacons keep their interval on a clock that congestion slows down. So a change applies to what is left of a wait, and
/// cars that all slow down at once do not fall into step.
#[derive(Debug, Clone, Copy)]
pub struct Pace {
    pub clock: Time,
    pub rate: f64,
}

impl Pace {
    pub fn free(now: Time) -> Self {
        Self { clock: now, rate: 1.0 }
    }
}

enum Rule {
    J2945 {
        heard: BTreeMap<Address, (Time, Point)>,
        cars: f64,
    },
    /// `load` has the recent busy ratios and its own shares of the time, added up while it catches up.
    Adaptive {
        duty_cycle: f64,
        load: [f64; 2],
    },
    Reactive {
        state: usize,
    },
}

pub struct Congestion {
    rule: Rule,
    link: Wave,
    beacon_interval: Duration,
    started: Time,
    /// When it last measured, and how long the channel had been busy by then.
    measured: (Time, Duration),
    busy_ratio: f64,
    /// The frames of its last message, and their time on the air.
    last: (u32, Duration),
    /// The same time for all its messages, and their number.
    sent: (Duration, u32),
    /// Since when it has held.
    pace: (Time, Pace),
}

impl Congestion {
    /// `None` if nothing is to be controlled.
    pub fn new(cx: &mut Context, over: OverBroadcasts) -> Option<Self> {
        let rule = match cx.settings.network.congestion_control {
            CongestionControl::None => return None,
            CongestionControl::J2945 => Rule::J2945 { heard: BTreeMap::new(), cars: 0.0 },
            CongestionControl::EtsiDcc => {
                Rule::Adaptive { duty_cycle: DUTY_CYCLES[0].midpoint(DUTY_CYCLES[1]), load: [0.0; 2] }
            }
            CongestionControl::EtsiDccReactive => Rule::Reactive { state: 0 },
        };
        let mut own = Self {
            rule,
            link: Wave::at_rate(cx.settings.network.radio.rate.0 / 1e6)?,
            beacon_interval: cx.settings.beacon_interval().filter(|_| !cx.is_root)?,
            started: cx.now,
            measured: (cx.now, Duration::ZERO),
            busy_ratio: 0.0,
            last: (1, Duration::ZERO),
            sent: (Duration::ZERO, 0),
            pace: (cx.now, Pace::free(cx.now)),
        };
        // Its first beacon must wait as the later ones do, or all cars' would come in one part of the interval.
        let bytes = (over.largest_message)(&cx.settings, cx.settings.traffic.payload.0 as usize);
        let frames = cx.settings.network.radio.splitting().frames(bytes);
        own.note_sent(cx.now, frames.iter().map(|frame| frame.psdu()));
        let first = own.period().mul_f64(cx.random.stream("congestion").random_range(1.0..2.0));
        cx.agenda.set(Timer::Congestion, Some(cx.now + first));
        Some(own)
    }

    fn period(&self) -> Duration {
        if matches!(self.rule, Rule::Adaptive { .. }) { 2 * MEASURING } else { MEASURING }
    }

    pub fn pace(&self, now: Time) -> Pace {
        let (since, Pace { clock, rate }) = self.pace;
        Pace { clock: clock + (now - since).mul_f64(rate), rate }
    }

    pub fn note_sent(&mut self, now: Time, psdus: impl ExactSizeIterator<Item = usize>) {
        let (frames, airtime) = (psdus.len() as u32, psdus.map(|bytes| self.link.airtime(bytes)).sum());
        (self.last, self.sent) = ((frames, airtime), (self.sent.0 + airtime, self.sent.1 + 1));
        self.set_pace(now);
    }

    pub fn note_accepted(&mut self, now: Time, source: Address, payload: &[u8]) {
        if let Rule::J2945 { heard, .. } = &mut self.rule {
            heard.extend(stated_position(payload).map(|position| (source, (now, position))));
        }
    }

    /// `busy` is how long the station has found the channel busy since it appeared.
    pub fn measure(&mut self, cx: &mut Context, busy: Duration) {
        let (since, before) = std::mem::replace(&mut self.measured, (cx.now, busy));
        let latest = (busy - before).div_duration_f64(cx.now - since);
        self.busy_ratio = if since == self.started { latest } else { self.busy_ratio.midpoint(latest) };
        let catches_up = cx.now - self.started <= CATCHING_UP;
        match &mut self.rule {
            Rule::J2945 { heard, cars } => {
                heard.retain(|_, (time, _)| cx.now - *time <= COUNTED_FOR);
                let here = cx.motion.at(cx.now).position;
                let near = heard.values().filter(|(_, there)| distance(here, *there) <= COUNTED_M).count();
                *cars += if catches_up { 1.0 } else { COUNT_WEIGHT } * (near as f64 - *cars);
            }
            Rule::Adaptive { duty_cycle, load } if catches_up => {
                // If its neighbours send as much as it does, so many make this load, and the rule ends at that duty cycle.
                let airtime = self.sent.0 / self.sent.1;
                let own = airtime.div_duration_f64(self.beacon_interval).min(*duty_cycle);
                *load = [RECENT * load[0] + latest, RECENT * load[1] + own];
                *duty_cycle = (BETA * TARGET / (ALPHA + BETA * load[0] / load[1]))
                    .clamp(DUTY_CYCLES[0], DUTY_CYCLES[1]);
            }
            Rule::Adaptive { duty_cycle, .. } => {
                let step = (BETA * (TARGET - self.busy_ratio)).clamp(STEPS[0], STEPS[1]);
                *duty_cycle = ((1.0 - ALPHA) * *duty_cycle + step).clamp(DUTY_CYCLES[0], DUTY_CYCLES[1]);
            }
            Rule::Reactive { state } => {
                let wanted = STATES.partition_point(|(from, _)| *from <= self.busy_ratio) - 1;
                *state = wanted.clamp(state.saturating_sub(1), *state + 1);
            }
        }
        self.set_pace(cx.now);
        cx.agenda.set(Timer::Congestion, Some(cx.now + self.period()));
    }

    fn set_pace(&mut self, now: Time) {
        let ((frames, airtime), [shortest, longest]) = (self.last, J2945_INTERVALS);
        let least = match self.rule {
            Rule::J2945 { cars, .. } => shortest.mul_f64(cars / CARS_AT_FULL_RATE).clamp(shortest, longest),
            Rule::Adaptive { duty_cycle, .. } => off_time(airtime / frames, duty_cycle) * frames,
            Rule::Reactive { state } => Duration::from_millis(STATES[state].1) * frames,
        };
        self.pace =
            (now, Pace { rate: self.beacon_interval.div_duration_f64(least).min(1.0), ..self.pace(now) });
    }
}

fn off_time(airtime: Duration, duty_cycle: f64) -> Duration {
    airtime.div_f64(duty_cycle).clamp(OFF_TIMES[0], OFF_TIMES[1])
}
