//! How long the sensors take to report again after a power cut.

use std::collections::BTreeMap;
use std::time::Duration;

use pqsim_base::ids::NodeId;
use pqsim_base::table;
use pqsim_base::table::Table;
use pqsim_base::time::{Time, milliseconds};

use super::{Accounts, Figure, RadioState, Recorder, percentile_ms};
use crate::routes::HOP_LIMIT;
use crate::settings::PowerCut;

pub(super) struct Recovery {
    keys: PowerCut,
    /// The sensors that lost their power or their way to the root. `None` until the cut.
    affected: Option<Vec<NodeId>>,
}

/// A sensor's readings from the cut on.
#[derive(Default)]
struct Sensor {
    first_delivery: Option<Time>,
    lost: usize,
}

struct Closed {
    times: Vec<Option<Duration>>,
    lost: usize,
}

impl Closed {
    fn time_ms(&self, percent: usize) -> Figure {
        Figure::or_unbounded(percentile_ms(self.times.iter().copied(), percent), !self.times.is_empty())
    }
}

columns! { |run: &Closed|
    /// The sensors that lost their power, or whose way to the root led through a node that did.
    nodes_affected: AfterChange.column(Count("nodes"), "Affected by the cut").better(Neither) => run.times.len();
    /// Those of them that had a new reading delivered.
    nodes_recovered: AfterChange.column(Count("nodes"), "Recovered").better(More) => run.times.iter().flatten().count();
    /// From the power's return to that delivery. It is 0 for a sensor that found another way during the outage.
    recovery_p50_ms: AfterChange.column(Milliseconds, "Median recovery").shown_in("s", 1e-3).headline(4, "recovery\np50 s")
        => run.time_ms(50);
    /// The same at the 95th percentile.
    recovery_p95_ms: AfterChange.column(Milliseconds, "Recovery p95").shown_in("s", 1e-3) => run.time_ms(95);
    /// The same for the slowest sensor: the time until the fleet reports again.
    recovery_fleet_ms: AfterChange.column(Milliseconds, "Time until all report").shown_in("s", 1e-3).headline(5, "all report\ns")
        => run.time_ms(100);
    /// The readings that they made between the cut and their recovery, and that were never delivered. A sensor without
    /// power makes none.
    recovery_messages_lost: AfterChange.column(Count("messages"), "Lost in recovery").headline(6, "lost in\nrecovery") => run.lost;
}

impl Accounts {
    pub(crate) fn power_lost(&mut self, now: Time, id: NodeId) {
        self.recovery.iter_mut().for_each(|recovery| recovery.note_cut(&self.recorder));
        let record = self.recorder.node_mut(id);
        record.lost_power = Some(now);
        record.radio.iter_mut().for_each(|radio| radio.enter(now, RadioState::Off));
    }

    pub(crate) fn power_restored(&mut self, now: Time, id: NodeId) {
        self.recorder.node_mut(id).radio.iter_mut().for_each(|radio| radio.enter(now, RadioState::Listening));
    }
}

impl Recovery {
    pub fn new(keys: PowerCut) -> Self {
        Self { keys, affected: None }
    }

    /// The first node to lose its power finds the routes as they were.
    fn note_cut(&mut self, recorder: &Recorder) {
        let is_affected = |&id: &NodeId| {
            let way = std::iter::successors(Some(id), |&node| recorder.node(node).parent);
            way.take(HOP_LIMIT as usize + 1).any(|node| self.keys.cuts(node))
        };
        let sensors = recorder.nodes.iter().filter(|(_, node)| !node.is_root).map(|(id, _)| id);
        self.affected.get_or_insert_with(|| sensors.filter(is_affected).collect());
    }

    /// The figures, and the table of sensors. One that dies before it recovers is left out.
    pub fn close(self, recorder: &Recorder) -> (Vec<(&'static str, Figure)>, Table) {
        let [cut, restored] = self.keys.times();
        let mut sensors: BTreeMap<_, _> =
            self.affected.into_iter().flatten().map(|id| (id, Sensor::default())).collect();
        let readings = || {
            let since_cut = recorder.messages.iter().filter(|message| message.generated >= cut);
            since_cut.map(|message| (message.from, message.generated, message.receipts[0].fate.arrived))
        };
        for (from, _, arrived) in readings() {
            sensors.entry(from).and_modify(|Sensor { first_delivery, .. }| {
                *first_delivery = first_delivery.iter().copied().chain(arrived).min()
            });
        }
        for (from, generated, _) in readings().filter(|(.., arrived)| arrived.is_none()) {
            sensors.entry(from).and_modify(|Sensor { first_delivery, lost }| {
                *lost += usize::from(first_delivery.is_none_or(|first| generated < first))
            });
        }
        sensors.retain(|&id, sensor| sensor.first_delivery.is_some() || recorder.node(id).killed.is_none());
        let time = |sensor: &Sensor| sensor.first_delivery.map(|at| at - restored);
        let table = table! { (&id, sensor) in &sensors;
            "node" => id,
            "lost_power" => self.keys.cuts(id),
            "hops" => recorder.hops(id),
            "recovery_ms" => time(sensor).map(milliseconds),
            "messages_lost" => sensor.lost,
        };
        let (times, lost) =
            (sensors.values().map(time).collect(), sensors.values().map(|sensor| sensor.lost).sum());
        (figures(&Closed { times, lost }), table)
    }
}
