//! The accounts that only vehicles have.

mod air;
pub(super) mod safety;
mod stations;
mod stretch;
mod timeline;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

pub use air::Heard;
use air::{Air, Transmission};
use pqsim_base::ids::{BROADCAST, MessageId, NodeId, Purpose};
use pqsim_base::time::Time;
use safety::Safety;
use stations::{StationRecord, Stations};
use stretch::Stretch;
use timeline::Tally;

use super::ledger::Spool;
use super::{Concern, Figure, RadioRecord, RadioState, Recorder, Results, column, percentile_ms};
use crate::application::LONGEST_CAM_INTERVAL;
use crate::event::{Event, Loss};
use crate::road::{Point, Road, distance};
use crate::settings::{Beaconing, CongestionControl, Settings};
use crate::spec::Spec;
use crate::transport::broadcasts::CATCHING_UP;

/// What a station's application sends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sending {
    /// It keeps a neighbour aware of its sender for this long.
    Beacon {
        freshness: Duration,
    },
    Alert,
    UnsignedAlert,
}

pub struct Vehicles {
    /// A scenario's. A user's project has none.
    settings: Option<Settings>,
    /// How long a new neighbour's beacons can go unread although no frame is lost. `None` without beacons.
    pub introduction: Option<Duration>,
    stations: Stations,
    on_road: BTreeSet<NodeId>,
    /// Of the messages that their senders are protecting, each with whether it is a unicast.
    audiences: BTreeMap<MessageId, (Vec<NodeId>, bool)>,
    air: Air,
    safety: Safety,
    /// `None` where every station is observed.
    stretch: Option<Stretch>,
    alerts: BTreeSet<MessageId>,
    alerts_rejected: u64,
    pub lane_changes: Option<u64>,
}

struct Closed<'a> {
    vehicles: &'a Vehicles,
    steady: Tally,
    /// `None` without cryptography.
    trust_times: Option<Vec<Option<Duration>>>,
    has_messages: bool,
}

impl Closed<'_> {
    fn stations(&self) -> impl Iterator<Item = &StationRecord> {
        self.vehicles.stations.stations.iter()
    }

    fn trust_ms(&self, percent: usize) -> Figure {
        let time = percentile_ms(self.trust_times.iter().flatten().copied(), percent);
        Figure::only_if(self.trust_times.is_some(), Figure::or_unbounded(time, self.has_messages))
    }

    fn of_alert<T>(&self, count: T) -> Option<T> {
        self.vehicles.settings.as_ref()?.traffic.alert.as_ref().map(|_| count)
    }
}

columns! { |run: &Closed|
    /// The sum of all frames' durations.
    airtime_s: Whole.column(Seconds, "Airtime") => run.vehicles.stations.airtime.as_secs_f64();
    /// Frames that a station within range missed while another frame, or its own, was in the way. The simulators' own
    /// counts differ in meaning, so pqsim finds this from the frames' times.
    collisions: Whole.column(Count("frames"), "Collided") => run.stations().map(|station| station.collisions).sum::<u64>();
    /// Their share of the frames that were meant for a station.
    collision_ratio: Steady.column(Ratio, "Collisions").headline(6, "collided\n%") => run.steady.collisions as f64 / run.steady.frames as f64;
    /// The mean time between a station's beacons, which congestion control and CAM triggering lengthen.
    beacon_interval_ms: Steady.column(Milliseconds, "Beacon interval").better(Neither)
        => 1e3 * run.steady.between_beacons.as_secs_f64() / run.steady.beacons as f64;
    /// The share of the accepted messages, from any distance, that `security.verification` left unverified.
    unverified_ratio: Steady.column(Ratio, "Unverified")
        => Figure::only_if(run.trust_times.is_some(), run.steady.unverified as f64 / run.steady.accepted as f64);
    /// For stations that are in range when the later one appears, from the sender's first message until the other accepts one.
    trust_p50_ms: StartUp.column(Milliseconds, "Median time to trust") => run.trust_ms(50);
    /// The same at the 95th percentile.
    trust_p95_ms: StartUp.column(Milliseconds, "Time to trust p95").headline(6, "trust\np95 ms") => run.trust_ms(95);
    /// Operations queued on the receiver's CPU at each arrival.
    cpu_backlog_mean: Steady.column(Count("operations"), "Mean backlog") => run.steady.backlog.mean();
    /// The same at the 95th percentile.
    cpu_backlog_p95: Steady.column(Count("operations"), "Backlog p95") => run.steady.backlog.percentile(95);
    /// The longest queue that any arrival found.
    cpu_backlog_max: Whole.column(Count("operations"), "Longest backlog")
        => run.stations().filter_map(|station| station.backlog.percentile(100)).max();
    /// Stations that were warned of the accident.
    alerts_accepted: Whole.column(Count("nodes"), "Warned").better(More)
        => run.of_alert(run.stations().filter(|station| station.warned.is_some()).count());
    /// Copies of the alert that failed a check.
    alerts_rejected: Whole.column(Count("messages"), "Alerts rejected").better(Neither) => run.of_alert(run.vehicles.alerts_rejected);
    /// Cars that SUMO moved aside.
    lane_changes: Whole.column(Count("nodes"), "Changed lane").better(Neither) => run.of_alert(run.vehicles.lane_changes);
}

impl Vehicles {
    pub fn new(settings: Option<Settings>) -> Self {
        let (introduction, on_road, audiences, air, safety, stretch, alerts, lane_changes) =
            Default::default();
        let (stations, alerts_rejected) = (Stations::new(), 0);
        Self {
            settings,
            introduction,
            stations,
            on_road,
            audiences,
            air,
            safety,
            stretch,
            alerts,
            alerts_rejected,
            lane_changes,
        }
    }

    pub fn of_scenario(Spec { settings, protocol, plan, .. }: &Spec, road: &dyn Road) -> Self {
        let beacons = settings.beacon_interval().map(|interval| match settings.traffic.beacons {
            Beaconing::Cam => interval.max(LONGEST_CAM_INTERVAL),
            Beaconing::Periodic => interval,
        });
        let is_controlled = settings.network.congestion_control != CongestionControl::None;
        let catching_up = if is_controlled { CATCHING_UP } else { Duration::ZERO };
        Self {
            introduction: beacons
                .zip(protocol.broadcasts)
                .map(|(interval, over)| catching_up + interval + (over.introduction)(settings)),
            safety: Safety::new(
                plan.iter().flat_map(|plan| &plan.groups).map(|group| group.name.clone()).collect(),
            ),
            stretch: (road.is_straight() && beacons.is_some())
                .then(|| Stretch::new(&settings.network, road.bounds())),
            ..Self::new(Some(settings.clone()))
        }
    }

    pub(super) fn set_spool(&mut self, spool: Option<Spool>) {
        self.safety.samples.spool = spool;
    }

    /// Finds why the frames that are over missed whom they missed.
    pub fn settle(&mut self, recorder: &mut Recorder, now: Time) {
        while let Some(settled) = self.air.settle(now) {
            self.stations.settle(recorder, now, settled);
        }
    }

    /// The recorder must have the node.
    pub fn add_station(
        &mut self,
        recorder: &mut Recorder,
        now: Time,
        (id, group): (NodeId, usize),
        settings: &Settings,
    ) {
        let mut radio = RadioRecord::new(None);
        radio.enter(Time::ZERO, RadioState::Off);
        let record = recorder.node_mut(id);
        (record.radio, record.air, record.unprotected) = (Some(radio), Some(Default::default()), None);
        let all = &mut self.stations.stations;
        all.resize_with(all.len().max(id as usize + 1), StationRecord::default);
        all[id as usize] = StationRecord::new(now, settings.network.range.0, group as u8);
        self.on_road.insert(id);
    }

    pub fn station_moved(&mut self, recorder: &mut Recorder, id: NodeId, position @ [x, y]: Point) {
        let (station, record) = (self.stations.station(id), recorder.node_mut(id));
        (station.position, station.is_roadside_unit) = (position, record.is_root);
        record.position.get_or_insert([x, y, 0.0]);
    }

    pub fn station_left(&mut self, recorder: &mut Recorder, now: Time, id: NodeId) {
        self.air
            .abandon(id)
            .iter()
            .for_each(|transmission| self.stations.miss_all(recorder, now, transmission, Loss::Departed));
        self.stations.station(id).left = Some(now);
        self.safety.forget(id);
        self.on_road.remove(&id);
    }

    pub fn station_warned(&mut self, now: Time, id: NodeId) {
        self.stations.station(id).warned = Some(now);
    }

    /// `busy` is how long the station has found the channel busy since it appeared.
    pub fn sense(&mut self, recorder: &mut Recorder, now: Time, id: NodeId, busy: Duration) {
        self.stations.sense(recorder, now, id, busy);
    }

    /// Decides whose figures count until the road's next step. `operations` wait on all the CPUs together, and `slowing`
    /// is the sum of the factors by which congestion control stretches the stations' intervals.
    pub fn road_stepped(&mut self, recorder: &mut Recorder, now: Time, operations: usize, slowing: f64) {
        let present = self.on_road.iter().map(|&id| &self.stations.stations[id as usize]);
        let cars =
            Vec::from_iter(present.filter(|station| !station.is_roadside_unit).map(|car| car.position[0]));
        let middle = self.stretch.as_mut().map(|stretch| stretch.locate(&cars));
        for &id in &self.on_road {
            let station = self.stations.station(id);
            station.observed = middle.as_ref().is_none_or(|middle| middle.contains(&station.position[0]));
            recorder.node_mut(id).unobserved = !station.observed;
            if let Some(freshness) = station.freshness.filter(|_| station.observed) {
                let pair = |(other, metres)| (other, self.stations.pair(id, other, metres));
                let neighbours = Vec::from_iter(self.neighbours(id).into_iter().map(pair));
                self.safety.sample(now, id, freshness, &neighbours);
            }
        }
        self.stations.timeline.sample(now, || {
            let each = |sum: f64| sum / self.on_road.len().max(1) as f64;
            [
                cars.len() as f64,
                each(operations as f64),
                each(self.air.waiting() as f64),
                10.0 * each(slowing),
            ]
        });
    }

    pub fn distance(&self, one: NodeId, other: NodeId) -> f64 {
        distance(
            self.stations.stations[one as usize].position,
            self.stations.stations[other as usize].position,
        )
    }

    /// The other stations within range, each with its distance.
    fn neighbours(&self, id: NodeId) -> Vec<(NodeId, f64)> {
        let others =
            self.on_road.iter().filter(|&&other| other != id).map(|&other| (other, self.distance(id, other)));
        others.filter(|(_, metres)| *metres <= self.stations.stations[id as usize].range_m).collect()
    }

    /// `to` is `BROADCAST`, or the one station that the message is for.
    pub fn message_generated(
        &mut self,
        recorder: &mut Recorder,
        now: Time,
        (id, to): (NodeId, NodeId),
        (payload, kind): (&[u8], Sending),
    ) -> MessageId {
        let neighbours = match to {
            BROADCAST => self.neighbours(id),
            _ => Vec::from_iter(self.on_road.get(&to).map(|&to| (to, self.distance(id, to)))),
        };
        let observed = self.stations.station(id).observed;
        // An unsigned alert is there to be rejected, so it is no part of the delivery ratio.
        recorder.node_mut(id).unobserved = !observed || kind == Sending::UnsignedAlert;
        let message = recorder.broadcast_generated(now, id, &neighbours, payload);
        recorder.node_mut(id).unobserved = !observed;
        let audience: Vec<_> = neighbours.into_iter().map(|(id, _)| id).collect();
        if kind != Sending::UnsignedAlert {
            self.stations.meet(now, id, &audience);
        }
        match kind {
            Sending::Beacon { freshness } => self.stations.beacon_made(now, id, freshness),
            _ => _ = self.alerts.insert(message),
        }
        self.audiences.insert(message, (audience, to != BROADCAST));
        message
    }

    pub fn observe(&mut self, recorder: &mut Recorder, now: Time, id: NodeId, event: &Event) {
        match *event {
            Event::Drop { message, cause } => {
                self.audiences.remove(&message);
                self.alerts_rejected += u64::from(cause == Loss::Rejected && self.alerts.contains(&message));
            }
            Event::Deliver { message, .. } if !self.alerts.contains(&message) => {
                let beacon = recorder.messages.get_mut(message.0);
                let (sender, metres) =
                    (&self.stations.stations[beacon.from as usize], self.distance(beacon.from, id));
                let counts = sender.observed && metres <= sender.range_m;
                self.safety.accepted(
                    now,
                    (beacon.from, id),
                    beacon.generated,
                    counts.then(|| self.stations.pair(beacon.from, id, metres)),
                );
            }
            _ => {}
        }
        self.stations.record(recorder, now, id, event);
    }

    /// Returns a label for each frame, or none if the MAC's queue had no room for them.
    pub fn frames_queued(
        &mut self,
        recorder: &mut Recorder,
        now: Time,
        (sender, purpose): (NodeId, Purpose),
        (frames, spare, fit): (&[Vec<u8>], usize, bool),
    ) -> Vec<u64> {
        let (peer, (audience, is_unicast)) = match purpose {
            Purpose::Message(message) => (BROADCAST, self.audiences.remove(&message).unwrap_or_default()),
            Purpose::Handshake { initiator, responder } if initiator != BROADCAST => {
                let peer = if sender == initiator { responder } else { initiator };
                (peer, (vec![peer], false))
            }
            _ => (BROADCAST, (self.neighbours(sender).into_iter().map(|(id, _)| id).collect(), false)),
        };
        let datagram = recorder.datagram_sent(now, sender, peer, frames.iter().map(Vec::len).sum(), purpose);
        let (observed, last_frame) =
            (self.stations.station(sender).observed, self.air.queued() + frames.len() as u64);
        let transmission = Rc::new(Transmission {
            sender,
            purpose,
            datagram,
            audience,
            observed,
            is_unicast,
            last_frame,
            spare,
            missed: Default::default(),
        });
        if !fit {
            recorder
                .node_mut(sender)
                .radio
                .iter_mut()
                .for_each(|radio| radio.mac_queue_drops += frames.len() as u64);
            self.stations.miss_all(recorder, now, &transmission, Loss::MacQueueFull);
        }
        frames.iter().filter(|_| fit).map(|_| self.air.queue(&transmission)).collect()
    }

    /// An acknowledgement has no label.
    pub fn frame_started(
        &mut self,
        recorder: &mut Recorder,
        now: Time,
        (id, label): (NodeId, Option<u64>),
        (psdu_bytes, airtime): (usize, Duration),
    ) {
        let transmission = label.and_then(|frame| self.air.start(now, frame, airtime));
        recorder.frame_sent(id, psdu_bytes, airtime, transmission.map(|transmission| transmission.datagram));
        self.stations.airtime += airtime;
    }

    pub fn frame_heard(&mut self, now: Time, id: NodeId, heard: Heard) {
        self.air.hear(now, id, heard);
    }

    /// Returns the message that the frame is part of.
    pub fn frame_arrived(
        &mut self,
        recorder: &mut Recorder,
        now: Time,
        id: NodeId,
        frame: u64,
    ) -> Option<MessageId> {
        let transmission = self.air.arrive(frame, id)?;
        if frame == transmission.last_frame {
            recorder.datagram_arrived(now, transmission.datagram);
        }
        transmission.purpose.message()
    }

    pub(super) fn finish(mut self, mut recorder: Recorder, end: Time, trace: bool) -> Results {
        self.settle(&mut recorder, end);
        let cars = self.stations.stations.iter().filter(|station| !station.is_roadside_unit).count();
        if self.settings.as_ref().is_some_and(|settings| cars < settings.network.nodes.unwrap_or(1) as usize)
        {
            recorder.raise(Concern::CarsMissing);
        }
        if self.stretch.as_ref().is_some_and(|stretch| stretch.is_too_short(self.stations.duty(end))) {
            recorder.raise(Concern::ShortRoad);
        }
        let has_beacons = self.settings.is_some()
            || self.stations.stations.iter().any(|station| station.freshness.is_some());
        let introduction = self.introduction.filter(|_| has_beacons);
        let warm_up = (recorder.start_up.warm_up)
            .or_else(|| Some(self.stations.find_warm_up(&mut recorder, introduction?, end)))
            .unwrap_or_default();
        if introduction.is_none() {
            // Handshakes and an alert are single events, with no steady state to wait for or to take a sample of.
            recorder.waive(Concern::FewMessages);
        }
        recorder.set_warm_up(warm_up);
        let trust_times =
            recorder.scope.computes.then(|| self.stations.trust_times(introduction.unwrap_or_default(), end));
        let stations = self.stations.table(&recorder);
        let mut results = recorder.finish(end, trace);
        let steady = self.stations.timeline.after(warm_up);
        // The recorder would have had to know the warm-up from the start.
        results.set(column::channel_busy_ratio, steady.busy.div_duration_f64(steady.busy + steady.idle));
        let has_messages = results.cell(column::messages_sent).number() > Some(0.0);
        results.row.extend(figures(&Closed { vehicles: &self, steady, trust_times, has_messages }));
        results.tables.push(("stations.csv", stations));
        self.safety.add_to(&mut results);
        results
    }
}
