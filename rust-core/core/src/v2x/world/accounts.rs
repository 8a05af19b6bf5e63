//! The accounts that only vehicles have, beside those of [`Recorder`].

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::air::{Settled, Transmission};
use crate::event::{BROADCAST, Event, HandshakeFailure, Loss, MessageId, NodeId, Purpose};
use crate::metrics::{RadioState, Recorder, Results};
use crate::row;
use crate::table::{Cell, Table};
use crate::time::{Time, milliseconds};

/// The columns of `runs.csv` that only vehicles fill.
pub const COLUMNS: &[&str] = &[
    "airtime_s",
    "collisions",
    "collision_ratio",
    "trust_p50_ms",
    "trust_p95_ms",
    "cpu_backlog_mean",
    "cpu_backlog_max",
    "alerts_accepted",
    "alerts_rejected",
    "lane_changes",
];

#[derive(Debug, Default)]
pub struct StationRecord {
    is_roadside_unit: bool,
    entered: Time,
    pub left: Option<Time>,
    busy_until: Time,
    /// Frames meant for it, and those of them that it missed or missed in a collision.
    frames: u64,
    frames_missed: u64,
    collisions: u64,
    accepted: u64,
    cpu_queue_drops: u64,
    /// The CPU's backlog on each arrival: how many, their sum and the largest.
    backlog: (u64, usize, usize),
    /// The first message under its present pseudonym.
    pseudonym_since: usize,
    pub warned: Option<Time>,
}

impl StationRecord {
    pub fn new(entered: Time, is_roadside_unit: bool) -> Self {
        Self { is_roadside_unit, entered, ..Self::default() }
    }
}

/// How one station came to trust one pseudonym of another.
#[derive(Debug, Clone, Copy)]
struct Acquaintance {
    met: Time,
    trusted_after: Option<Duration>,
}

pub struct Accounts {
    pub recorder: Recorder,
    pub stations: Vec<StationRecord>,
    pub airtime: Duration,
    pub alerts_rejected: u64,
    end: Time,
    /// By sender, receiver and the first message under the pseudonym.
    acquaintances: BTreeMap<(NodeId, NodeId, usize), Acquaintance>,
    /// Initiators and responders.
    attempted: BTreeSet<(NodeId, NodeId)>,
    completed: BTreeSet<(NodeId, NodeId)>,
}

impl Accounts {
    pub fn new(recorder: Recorder, end: Time) -> Self {
        let (stations, airtime, alerts_rejected, acquaintances, attempted, completed) = Default::default();
        Self { recorder, stations, airtime, alerts_rejected, end, acquaintances, attempted, completed }
    }

    pub fn station(&mut self, id: NodeId) -> &mut StationRecord {
        &mut self.stations[id as usize]
    }

    pub fn enter_radio_state(&mut self, at: Time, id: NodeId, state: RadioState) {
        let at = at.max(self.station(id).busy_until).min(self.end);
        self.station(id).busy_until = at;
        self.recorder.node_mut(id).radio.iter_mut().for_each(|radio| radio.enter(at, state));
    }

    pub fn new_pseudonym(&mut self, id: NodeId, first: MessageId) {
        self.station(id).pseudonym_since = first.0;
    }

    /// `sender` has made a message with these stations in range.
    pub fn meet(&mut self, now: Time, sender: NodeId, audience: &[NodeId]) {
        let pseudonym = self.station(sender).pseudonym_since;
        for &receiver in audience {
            let new = Acquaintance { met: now, trusted_after: None };
            self.acquaintances.entry((sender, receiver, pseudonym)).or_insert(new);
        }
    }

    pub fn backlog(&mut self, id: NodeId, operations: usize) {
        let (count, sum, most) = &mut self.station(id).backlog;
        (*count, *sum, *most) = (*count + 1, *sum + operations, operations.max(*most));
    }

    pub fn record(&mut self, now: Time, id: NodeId, event: &Event) {
        match *event {
            Event::Deliver { peer, message, .. } => {
                self.station(id).accepted += 1;
                let mut pseudonyms = self.acquaintances.range_mut((peer, id, 0)..=(peer, id, message.0));
                if let Some((_, Acquaintance { met, trusted_after })) = pseudonyms.next_back() {
                    trusted_after.get_or_insert(now - *met);
                }
            }
            Event::Drop { cause: Loss::ReceiverBacklog, .. } => self.station(id).cpu_queue_drops += 1,
            Event::Drop { cause: Loss::Reassembly, .. } => {
                self.recorder.node_mut(id).radio.iter_mut().for_each(|radio| radio.reassembly_drops += 1);
            }
            Event::HandshakeAttempt { peer } => _ = self.attempted.insert((id, peer)),
            Event::HandshakeCompleted { peer } => _ = self.completed.insert((id, peer)),
            _ => {}
        }
        self.recorder.record(now, id, event);
    }

    /// A late copy of a handshake's message must not open its account again.
    pub fn handshake_failed(
        &mut self,
        now: Time,
        (initiator, responder): (NodeId, NodeId),
        cause: HandshakeFailure,
    ) {
        if !self.completed.contains(&(initiator, responder)) {
            self.recorder.record(now, initiator, &Event::HandshakeFailed { peer: responder, cause });
        }
    }

    /// A frame of `transmission` will never reach `receiver`.
    fn miss(&mut self, now: Time, transmission: &Transmission, receiver: NodeId, cause: Loss) {
        match transmission.purpose {
            Purpose::Message(message) => self.recorder.message_lost(message, receiver, cause),
            Purpose::Handshake { initiator: BROADCAST, responder }
                if self.attempted.contains(&(receiver, responder)) => {}
            Purpose::Handshake { initiator: BROADCAST, responder } => {
                self.handshake_failed(now, (receiver, responder), HandshakeFailure::KeyNotHeard);
            }
            Purpose::Handshake { initiator, responder } => {
                let is_answer = receiver == responder;
                let cause =
                    if is_answer { HandshakeFailure::AnswerLost } else { HandshakeFailure::ConfirmationLost };
                self.handshake_failed(now, (initiator, responder), cause);
            }
            _ => {}
        }
    }

    pub fn miss_all(&mut self, now: Time, transmission: &Transmission, cause: Loss) {
        self.recorder.datagram_lost(transmission.datagram, cause);
        transmission.audience.iter().for_each(|&receiver| self.miss(now, transmission, receiver, cause));
    }

    pub fn settle(&mut self, now: Time, Settled { transmission, missed }: Settled) {
        transmission.audience.iter().for_each(|&receiver| self.station(receiver).frames += 1);
        let unheard = missed.len() == transmission.audience.len();
        for (receiver, collided) in missed {
            let station = self.station(receiver);
            let cause = match (station.left, transmission.fragmented, collided) {
                (Some(_), ..) => Loss::Departed,
                (_, true, _) => Loss::Fragment,
                (.., true) => Loss::Collision,
                (.., false) => Loss::Noise,
            };
            if cause == Loss::Departed {
                station.frames -= 1;
            } else {
                station.frames_missed += 1;
                station.collisions += u64::from(collided);
            }
            self.miss(now, &transmission, receiver, cause);
            if unheard {
                self.recorder.datagram_lost(transmission.datagram, cause);
            }
        }
    }

    /// `alert` is `Some` if the scenario has one, and holds the lane changes.
    pub fn finish(self, trace: bool, alert: Option<Option<u64>>) -> Results {
        let sum = |count: fn(&StationRecord) -> u64| self.stations.iter().map(count).sum::<u64>();
        let collisions = sum(|station| station.collisions);
        let arrivals = sum(|station| station.backlog.0);
        let secured = self.recorder.scope.computes;
        let mut waits: Vec<_> = self.acquaintances.values().map(|known| known.trusted_after).collect();
        waits.sort_unstable_by_key(|wait| (wait.is_none(), *wait));
        let trust_ms = |percent: usize| {
            let rank = (waits.len() * percent).div_ceil(100).checked_sub(1).filter(|_| secured)?;
            waits[rank].map(milliseconds)
        };
        let cells = row![
            self.airtime.as_secs_f64(),
            collisions,
            collisions as f64 / sum(|station| station.frames) as f64,
            trust_ms(50),
            trust_ms(95),
            sum(|station| station.backlog.1 as u64) as f64 / arrivals as f64,
            self.stations.iter().map(|station| station.backlog.2).max().filter(|_| arrivals > 0),
            alert.map(|_| sum(|station| station.warned.is_some().into())),
            alert.map(|_| self.alerts_rejected),
            alert.flatten(),
        ];
        let stations = self.station_table();
        let mut results = self.recorder.finish(self.end, trace);
        // Roadside units count as roots, but no one joins them.
        results
            .row
            .iter_mut()
            .filter(|(column, _)| column == "nodes_joined")
            .for_each(|(_, cell)| *cell = Cell::Empty);
        results.row.extend(COLUMNS.iter().map(|column| (*column).to_owned()).zip(cells));
        results.tables.push(("stations.csv", stations));
        results
    }

    fn station_table(&self) -> Table {
        let mut table = Table::new([
            "node",
            "role",
            "entered_s",
            "left_s",
            "frames_meant",
            "frames_missed",
            "collisions",
            "messages_accepted",
            "cpu_queue_drops",
            "cpu_backlog_mean",
            "cpu_backlog_max",
            "warned_s",
        ]);
        for (id, station) in self.stations.iter().enumerate() {
            let (arrivals, backlog_sum, backlog_max) = station.backlog;
            table.push(row![
                id,
                if station.is_roadside_unit { "roadside-unit" } else { "car" },
                station.entered.seconds(),
                station.left.map(Time::seconds),
                station.frames,
                station.frames_missed,
                station.collisions,
                station.accepted,
                self.recorder.scope.computes.then_some(station.cpu_queue_drops),
                backlog_sum as f64 / arrivals as f64,
                (arrivals > 0).then_some(backlog_max),
                station.warned.map(Time::seconds),
            ]);
        }
        table
    }
}
