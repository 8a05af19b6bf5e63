//! The frames that are queued or on the air, and why those that miss a receiver did.
//!
//! The simulators count collisions differently, so the cause is found here, from what each station heard.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::time::Duration;

use pqsim_base::ids::{NodeId, Purpose};
use pqsim_base::time::Time;

use crate::accounts::DatagramId;

/// Longer than any frame takes to reach a receiver after its end.
const SETTLING: Duration = Duration::from_millis(1);
/// Longer than the MAC goes on repeating a unicast frame.
const REPEATING: Duration = Duration::from_secs(1);

/// What the frames of one message share.
#[derive(Debug)]
pub struct Transmission {
    pub sender: NodeId,
    pub purpose: Purpose,
    pub datagram: DatagramId,
    /// Those whom it is meant for, in ascending order.
    pub audience: Vec<NodeId>,
    /// Whether its sender was far enough from the ends of the road to count.
    pub observed: bool,
    pub is_unicast: bool,
    pub last_frame: u64,
    /// How many frames a receiver can do without, and how many each has missed if that is any.
    pub spare: usize,
    pub missed: RefCell<BTreeMap<NodeId, usize>>,
}

impl Transmission {
    /// Notes that the receiver has missed one more frame.
    pub fn cannot_spare(&self, receiver: NodeId) -> bool {
        self.spare == 0 || {
            let mut all = self.missed.borrow_mut();
            let missed = all.entry(receiver).or_default();
            *missed += 1;
            *missed > self.spare
        }
    }
}

struct Flight {
    transmission: Rc<Transmission>,
    /// Beside the audience.
    arrived: Vec<bool>,
    has_started: bool,
}

#[derive(Clone, Copy)]
struct Burst {
    frame: u64,
    start: Time,
    end: Time,
}

/// A frame begins to reach a station's antenna.
#[derive(Debug, Clone, Copy)]
pub struct Heard {
    /// `None` for a host without pqsim.
    pub from: Option<NodeId>,
    pub end: Time,
    pub power_dbm: f64,
    /// The receiver's own.
    pub noise_dbm: f64,
    pub sensitivity_dbm: f64,
}

impl Heard {
    /// A weaker frame is lost in the noise, and is under a twentieth of what makes the channel busy.
    pub fn faintest_dbm(noise_dbm: f64) -> f64 {
        noise_dbm.min(-98.0)
    }

    /// A station's own frame drowns everything.
    pub fn own(id: NodeId, end: Time) -> Self {
        Self { from: Some(id), end, power_dbm: f64::INFINITY, noise_dbm: 0.0, sensitivity_dbm: 0.0 }
    }
}

/// A frame that is over, and those of its audience that it missed, each with whether it collided there.
pub struct Settled {
    pub transmission: Rc<Transmission>,
    pub missed: Vec<(NodeId, bool)>,
}

#[derive(Default)]
pub struct Air {
    flights: BTreeMap<u64, Flight>,
    queued: u64,
    /// The frames that are not settled, by their start.
    bursts: VecDeque<Burst>,
    /// Unicast frames that may come again, each with the time to forget it.
    repeatable: VecDeque<(Time, u64)>,
    /// By station: the recent frames that stood out of its noise, each with its start.
    heard: Vec<VecDeque<(Time, Heard)>>,
}

impl Air {
    /// How many frames have been queued so far, which is the number of the last.
    pub fn queued(&self) -> u64 {
        self.queued
    }

    /// Returns the frame's number.
    pub fn queue(&mut self, transmission: &Rc<Transmission>) -> u64 {
        let arrived = vec![false; transmission.audience.len()];
        self.queued += 1;
        self.flights.insert(
            self.queued,
            Flight { transmission: Rc::clone(transmission), arrived, has_started: false },
        );
        self.queued
    }

    /// How many frames wait in the MACs' queues.
    pub fn waiting(&self) -> usize {
        self.flights.values().filter(|flight| !flight.has_started).count()
    }

    pub fn start(&mut self, now: Time, frame: u64, airtime: Duration) -> Option<&Transmission> {
        let flight = self.flights.get_mut(&frame)?;
        flight.has_started = true;
        self.bursts.push_back(Burst { frame, start: now, end: now + airtime });
        Some(&flight.transmission)
    }

    pub fn hear(&mut self, now: Time, id: NodeId, heard: Heard) {
        self.heard.resize(self.heard.len().max(id as usize + 1), VecDeque::new());
        let (recent, needed) =
            (&mut self.heard[id as usize], self.bursts.front().map_or(now, |burst| burst.start));
        while recent.front().is_some_and(|(_, old)| old.end < needed) {
            recent.pop_front();
        }
        recent.extend((heard.power_dbm >= heard.noise_dbm).then_some((now, heard)));
    }

    /// Whether the frame was strong enough for the receiver, and another was in its way.
    fn collided(&self, burst: Burst, sender: NodeId, receiver: NodeId) -> bool {
        let recent = self.heard.get(receiver as usize).into_iter().flatten();
        let mut during = recent.filter(|(start, heard)| *start < burst.end && burst.start < heard.end);
        let is_strong = |(_, heard): &(Time, Heard)| {
            heard.from == Some(sender) && heard.power_dbm >= heard.sensitivity_dbm
        };
        during.clone().any(is_strong) && during.any(|(_, heard)| heard.from != Some(sender))
    }

    pub fn arrive(&mut self, frame: u64, receiver: NodeId) -> Option<Rc<Transmission>> {
        let flight = self.flights.get_mut(&frame)?;
        if let Ok(index) = flight.transmission.audience.binary_search(&receiver) {
            flight.arrived[index] = true;
        }
        Some(Rc::clone(&flight.transmission))
    }

    /// Forgets the frames that a departing sender has queued or on the air, and returns what they were part of.
    pub fn abandon(&mut self, sender: NodeId) -> Vec<Rc<Transmission>> {
        let mut abandoned = Vec::new();
        self.flights.retain(|_, flight| {
            let gone = flight.transmission.sender == sender;
            abandoned.extend(gone.then(|| Rc::clone(&flight.transmission)));
            !gone
        });
        abandoned
    }

    /// The next frame that can reach no one any more.
    pub fn settle(&mut self, now: Time) -> Option<Settled> {
        while let Some((_, frame)) = self.repeatable.front().filter(|(until, _)| *until <= now) {
            self.flights.remove(frame);
            self.repeatable.pop_front();
        }
        loop {
            let burst = *self.bursts.front().filter(|burst| burst.end + SETTLING <= now)?;
            self.bursts.pop_front();
            let Some(flight) = self.flights.remove(&burst.frame) else { continue };
            let transmission = Rc::clone(&flight.transmission);
            let missed = transmission.audience.iter().zip(&flight.arrived).filter(|(_, arrived)| !**arrived);
            let missed = missed.map(|(&id, _)| (id, self.collided(burst, transmission.sender, id))).collect();
            if transmission.is_unicast {
                self.flights.insert(burst.frame, flight);
                self.repeatable.push_back((now + REPEATING, burst.frame));
            }
            return Some(Settled { transmission, missed });
        }
    }
}
