//! When ETSI EN 302 637-2 asks for a cooperative awareness message. The figures are those of Artery's `CaService`.

use std::time::Duration;

use pqsim_base::time::Time;

use crate::motion::Motion;
use crate::road::distance;

const METRES: f64 = 4.0;
const DEGREES: f64 = 4.0;
const METRES_A_SECOND: f64 = 0.5;
pub const LONGEST_INTERVAL: Duration = Duration::from_secs(1);
/// For so many more messages, a car keeps the interval at which its motion last called for one.
const REPEATS: u32 = 3;

#[derive(Default)]
pub struct Triggers {
    last: Option<Motion>,
    interval: Duration,
    repeats_left: u32,
}

impl Triggers {
    /// If so, the message counts as sent.
    pub fn fire(&mut self, now: Motion) -> bool {
        if let Some(last) = self.last {
            let elapsed = now.time - last.time;
            let has_changed = distance(now.position, last.position) > METRES
                || now.degrees_from(last) > DEGREES
                || (now.speed() - last.speed()).abs() > METRES_A_SECOND;
            if has_changed {
                (self.interval, self.repeats_left) = (elapsed.min(LONGEST_INTERVAL), REPEATS);
            } else if elapsed < if self.repeats_left > 0 { self.interval } else { LONGEST_INTERVAL } {
                return false;
            } else {
                self.repeats_left = self.repeats_left.saturating_sub(1);
            }
        }
        self.last = Some(now);
        true
    }

    /// When a message is due even if nothing changes.
    pub fn deadline(&self) -> Option<Time> {
        self.last.map(|last| last.time + LONGEST_INTERVAL)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tenths of a second at which a car sends, given its velocity in each.
    fn sent(tenths: u64, velocity: impl Fn(u64) -> [f64; 2]) -> Vec<u64> {
        let (mut triggers, mut motion) = (Triggers::default(), Motion::default());
        let fires = |tenth: &u64| {
            motion =
                Motion { velocity: velocity(*tenth), ..motion }.at(Time(Duration::from_millis(100 * tenth)));
            triggers.fire(motion)
        };
        (0..tenths).filter(fires).collect()
    }

    #[test]
    fn distance_speed_and_heading_each_call_for_a_message() {
        assert_eq!(sent(25, |_| [0.0, 0.0]), [0, 10, 20]);
        assert_eq!(sent(10, |_| [14.0, 0.0]), [0, 3, 6, 9]);
        assert_eq!(sent(5, |tenth| [0.3 * tenth as f64, 0.0]), [0, 2, 4]);
        assert_eq!(sent(5, |tenth| [2.0, 0.08 * tenth as f64]), [0, 2, 4]);
    }

    #[test]
    fn a_car_that_stops_keeps_its_interval_three_times() {
        assert_eq!(sent(25, |tenth| [if tenth < 2 { 1.0 } else { 0.0 }, 0.0]), [0, 2, 4, 6, 8, 18]);
    }
}
