//! How long a station finds the channel busy, as ETSI's channel busy ratio counts it.
//!
//! The simulators' own carrier sense reaches much further, and differs between them.

use std::time::Duration;

use pqsim_base::time::Time;

/// -85 dBm.
const BUSY_MW: f64 = 3.162_277_660_168_379_5e-9;

#[derive(Default)]
pub struct Carrier {
    /// The ends and the powers of the frames on the air, the last to end first.
    signals: Vec<(Time, f64)>,
    since: Time,
    busy: Duration,
}

impl Carrier {
    /// The station's own frames have an infinite power.
    pub fn hear(&mut self, now: Time, end: Time, power_dbm: f64) {
        self.busy_until(now);
        let place = self.signals.partition_point(|(other, _)| *other > end);
        self.signals.insert(place, (end, libm::exp10(power_dbm / 10.0)));
    }

    /// Since the station appeared.
    pub fn busy_until(&mut self, now: Time) -> Duration {
        while let Some(&(end, _)) = self.signals.last() {
            if self.signals.iter().map(|(_, power_mw)| power_mw).sum::<f64>() >= BUSY_MW {
                self.busy += end.min(now) - self.since;
            }
            if end > now {
                break;
            }
            self.since = self.since.max(end);
            self.signals.pop();
        }
        self.since = self.since.max(now);
        self.busy
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weak_frames_make_the_channel_busy_only_together() {
        let (mut carrier, at) = (Carrier::default(), |ms| Time(Duration::from_millis(ms)));
        carrier.hear(at(0), at(10), -87.0);
        carrier.hear(at(4), at(20), -87.0);
        carrier.hear(at(18), at(19), f64::INFINITY);
        carrier.hear(at(30), at(50), -84.9);
        assert_eq!([40, 60].map(|ms| carrier.busy_until(at(ms)).as_millis()), [6 + 1 + 10, 6 + 1 + 20]);
    }
}
