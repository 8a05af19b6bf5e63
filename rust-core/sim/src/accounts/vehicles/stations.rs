//! What each station sent, missed and came to trust.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use pqsim_base::ids::{BROADCAST, NodeId, Purpose};
use pqsim_base::table;
use pqsim_base::table::Table;
use pqsim_base::time::Time;
use pqsim_protocols::HandshakeFailure;

use super::air::{Settled, Transmission};
use super::safety::Pair;
use super::timeline::{Backlog, Tally, Timeline};
use crate::accounts::deliveries::distance_bin;
use crate::accounts::{Concern, RadioState, Recorder, percentile_ms};
use crate::event::{Event, Loss, Stage};
use crate::road::Point;

#[derive(Debug, Default)]
pub struct StationRecord {
    /// A host that has only a CPU leaves a gap among the numbers.
    pub exists: bool,
    pub is_roadside_unit: bool,
    /// Its place in the plan, if there is one.
    pub group: u8,
    pub position: Point,
    /// Its messages are meant for those within this distance.
    pub range_m: f64,
    /// A neighbour is aware of it while its last beacon there is at most this old. `None` until it sends one.
    pub freshness: Option<Duration>,
    entered: Time,
    pub left: Option<Time>,
    pub observed: bool,
    /// When its radio was last accounted for, and how long the channel had been busy until then.
    sensed: (Time, Duration),
    last_message: Option<Time>,
    last_beacon: Option<Time>,
    /// Frames meant for it, and those of them that it missed or missed in a collision.
    frames: u64,
    frames_missed: u64,
    pub collisions: u64,
    accepted: u64,
    cpu_queue_drops: u64,
    pub backlog: Backlog,
    pub warned: Option<Time>,
}

impl StationRecord {
    pub fn new(entered: Time, range_m: f64, group: u8) -> Self {
        Self {
            exists: true,
            group,
            range_m,
            entered,
            observed: true,
            sensed: (entered, Duration::ZERO),
            ..Self::default()
        }
    }
}

/// The share of the run that an automatic warm-up may take.
const LONGEST_WARM_UP: f64 = 0.75;

/// How a station came to trust another that was in range when the later of the two appeared.
#[derive(Debug, Clone, Copy)]
struct Encounter {
    met: Time,
    trusted_after: Option<Duration>,
}

pub struct Stations {
    pub stations: Vec<StationRecord>,
    pub airtime: Duration,
    pub timeline: Timeline,
    /// By sender and receiver.
    encounters: BTreeMap<(NodeId, NodeId), Encounter>,
    /// Initiators and responders.
    attempted: BTreeSet<(NodeId, NodeId)>,
    completed: BTreeSet<(NodeId, NodeId)>,
}

impl Stations {
    pub fn new() -> Self {
        let (stations, airtime, encounters, attempted, completed) = Default::default();
        Self { stations, airtime, timeline: Timeline::new(), encounters, attempted, completed }
    }

    pub fn station(&mut self, id: NodeId) -> &mut StationRecord {
        &mut self.stations[id as usize]
    }

    pub fn pair(&self, sender: NodeId, receiver: NodeId, metres: f64) -> Pair {
        Pair {
            bin: distance_bin(metres),
            groups: [sender, receiver].map(|id| self.stations[id as usize].group),
        }
    }

    /// Call it at each step of the road, so that no radio's time runs on from one slice into the next. `busy` counts from
    /// the station's start.
    pub fn sense(&mut self, recorder: &mut Recorder, now: Time, id: NodeId, busy: Duration) {
        let station = &mut self.stations[id as usize];
        let (since, before) = std::mem::replace(&mut station.sensed, (now, busy));
        let busy = (busy - before).min(now - since);
        if station.observed {
            let tally = self.timeline.at(since);
            tally.busy += busy;
            tally.idle += (now - since) - busy;
        }
        if let Some(radio) = &mut recorder.node_mut(id).radio {
            radio.enter(since, RadioState::Receiving);
            radio.enter(since + busy, RadioState::Listening);
            radio.enter(now, RadioState::Off);
        }
    }

    /// `sender` has made a message with these stations in range.
    pub fn meet(&mut self, now: Time, sender: NodeId, audience: &[NodeId]) {
        let previous = self.station(sender).last_message.replace(now);
        if self.station(sender).observed {
            let is_new = |receiver: &&NodeId| Some(self.stations[**receiver as usize].entered) > previous;
            let new = Encounter { met: now, trusted_after: None };
            self.encounters.extend(audience.iter().filter(is_new).map(|&receiver| ((sender, receiver), new)));
        }
    }

    pub fn beacon_made(&mut self, now: Time, id: NodeId, freshness: Duration) {
        self.station(id).freshness = Some(freshness);
        if let Some(last) = self.station(id).last_beacon.replace(now) {
            self.tally(now, id, |tally| {
                tally.beacons += 1;
                tally.between_beacons += now - last;
            });
        }
    }

    fn tally(&mut self, now: Time, id: NodeId, count: impl FnOnce(&mut Tally)) {
        if self.station(id).observed {
            count(self.timeline.at(now));
        }
    }

    /// The share of its time on the road in which a car sends.
    pub fn duty(&self, end: Time) -> f64 {
        let cars = self.stations.iter().filter(|station| !station.is_roadside_unit);
        self.airtime.div_duration_f64(cars.map(|car| car.left.unwrap_or(end) - car.entered).sum())
    }

    pub fn record(&mut self, recorder: &mut Recorder, now: Time, id: NodeId, event: &Event) {
        match *event {
            Event::Deliver { peer, .. } => {
                self.station(id).accepted += 1;
                self.tally(now, id, |tally| tally.accepted += 1);
                if let Some(Encounter { met, trusted_after }) = self.encounters.get_mut(&(peer, id)) {
                    trusted_after.get_or_insert(now - *met);
                }
            }
            Event::Drop { cause: Loss::ReceiverBacklog, .. } => self.station(id).cpu_queue_drops += 1,
            Event::Drop { cause: Loss::Reassembly, .. } => {
                recorder.node_mut(id).radio.iter_mut().for_each(|radio| radio.reassembly_drops += 1);
            }
            Event::Unverified => self.tally(now, id, |tally| tally.unverified += 1),
            Event::Backlog(operations) => {
                self.station(id).backlog.add(operations, 1);
                self.tally(now, id, |tally| tally.backlog.add(operations, 1));
            }
            Event::Handshake { initiator, responder, ref stage, .. } => match *stage {
                Stage::Attempted => _ = self.attempted.insert((initiator, responder)),
                Stage::Completed(_) => _ = self.completed.insert((initiator, responder)),
                // A late copy of a handshake's message must not open its account again.
                _ if self.completed.contains(&(initiator, responder)) => return,
                _ => {}
            },
            _ => {}
        }
        recorder.record(now, id, event);
    }

    fn handshake_failed(
        &mut self,
        recorder: &mut Recorder,
        now: Time,
        (initiator, responder): (NodeId, NodeId),
        cause: HandshakeFailure,
    ) {
        self.record(recorder, now, initiator, &Event::handshake(initiator, responder, Stage::Failed(cause)));
    }

    /// A frame of `transmission` will never reach `receiver`.
    fn miss(
        &mut self,
        recorder: &mut Recorder,
        now: Time,
        transmission: &Transmission,
        receiver: NodeId,
        cause: Loss,
    ) {
        match transmission.purpose {
            Purpose::Message(message) => recorder.message_lost(message, receiver, cause),
            Purpose::Handshake { initiator: BROADCAST, responder }
                if self.attempted.contains(&(receiver, responder)) => {}
            Purpose::Handshake { initiator: BROADCAST, responder } => {
                self.handshake_failed(recorder, now, (receiver, responder), HandshakeFailure::KeyNotHeard);
            }
            Purpose::Handshake { initiator, responder } => {
                let is_answer = receiver == responder;
                let cause =
                    if is_answer { HandshakeFailure::AnswerLost } else { HandshakeFailure::ConfirmationLost };
                self.handshake_failed(recorder, now, (initiator, responder), cause);
            }
            _ => {}
        }
    }

    pub fn miss_all(&mut self, recorder: &mut Recorder, now: Time, transmission: &Transmission, cause: Loss) {
        recorder.datagram_lost(transmission.datagram, cause);
        transmission
            .audience
            .iter()
            .for_each(|&receiver| self.miss(recorder, now, transmission, receiver, cause));
    }

    pub fn settle(&mut self, recorder: &mut Recorder, now: Time, Settled { transmission, missed }: Settled) {
        transmission.audience.iter().for_each(|&receiver| self.station(receiver).frames += 1);
        let unheard = missed.len() == transmission.audience.len();
        let (mut frames, mut collisions) = (transmission.audience.len() as u64, 0);
        for (receiver, collided) in missed {
            let station = self.station(receiver);
            let cause = match (station.left, collided) {
                (Some(_), _) => Loss::Departed,
                (None, true) => Loss::Collision,
                (None, false) => Loss::Noise,
            };
            if cause == Loss::Departed {
                station.frames -= 1;
                frames -= 1;
            } else {
                station.frames_missed += 1;
                station.collisions += u64::from(collided);
                collisions += u64::from(collided);
            }
            if transmission.cannot_spare(receiver) {
                self.miss(recorder, now, &transmission, receiver, cause);
            }
            if unheard {
                recorder.datagram_lost(transmission.datagram, cause);
            }
        }
        if transmission.observed {
            let tally = self.timeline.at(now);
            tally.frames += frames;
            tally.collisions += collisions;
        }
    }

    /// How long the beacons took to reach their steady state: until the roads and the queues had filled, and nineteen in
    /// twenty of the stations that ever trust a neighbour did. `introduction` is the longest that takes without loss.
    pub fn find_warm_up(&mut self, recorder: &mut Recorder, introduction: Duration, end: Time) -> Duration {
        let secured = recorder.scope.computes;
        let trusted = self.encounters.values().filter(|_| secured).filter_map(|pair| pair.trusted_after);
        let trust = Duration::from_secs_f64(percentile_ms(trusted.map(Some), 95).unwrap_or(0.0) / 1e3);
        let needed = introduction.max(trust).max(self.timeline.filled());
        let warm_up = needed.min(end.0.mul_f64(LONGEST_WARM_UP));
        // Both measures look back from the end, so a start-up that never ends seems to do so in the second half.
        if needed > end.0 / 2 || self.timeline.drifts(warm_up) {
            recorder.raise(Concern::Unsettled);
        }
        warm_up
    }

    /// Stations that met less than `introduction` before the end had no time to come to trust each other.
    pub fn trust_times(&self, introduction: Duration, end: Time) -> Vec<Option<Duration>> {
        self.encounters
            .values()
            .filter(|pair| pair.met + introduction <= end)
            .map(|pair| pair.trusted_after)
            .collect()
    }

    pub fn table(&self, recorder: &Recorder) -> Table {
        table! { (id, station) in self.stations.iter().enumerate().filter(|(_, station)| station.exists);
            "node" => id,
            "role" => if station.is_roadside_unit { "roadside-unit" } else { "car" },
            "entered_s" => station.entered.seconds(),
            "left_s" => station.left.map(Time::seconds),
            "frames_meant" => station.frames,
            "frames_missed" => station.frames_missed,
            "collisions" => station.collisions,
            "messages_accepted" => station.accepted,
            "cpu_queue_drops" => recorder.scope.computes.then_some(station.cpu_queue_drops),
            "cpu_backlog_mean" => station.backlog.mean(),
            "cpu_backlog_max" => station.backlog.percentile(100),
            "warned_s" => station.warned.map(Time::seconds),
        }
    }
}
