//! The operations that nodes were charged for, and their totals.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use pqsim_base::ids::{NodeId, Purpose};
use pqsim_base::time::Time;
use pqsim_device::Basis;
use pqsim_device::cpu::Work;
use serde::{Deserialize, Serialize};

use super::Recorder;
use super::deliveries::Deliveries;
use super::handshakes::HandshakeWork;
use super::ledger::Ledger;

/// How many operations share one bound when they are put in order.
const BATCH: usize = 1024;

/// What many operations have in common.
type Kind = (&'static str, &'static str, Basis, Option<f64>);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    node: NodeId,
    kind: usize,
    purpose: Purpose,
    queued: Time,
    start: Time,
    cost: Duration,
    ok: bool,
    output_bytes: usize,
}

#[derive(Debug, Clone, Default)]
pub(super) struct WorkLog {
    kinds: Vec<Kind>,
    pub entries: Ledger<Entry>,
}

impl WorkLog {
    pub fn push(&mut self, node: NodeId, work: &Work) {
        let Work { purpose, algorithm, operation, queued, start, cost, basis, power_w, ok, output_bytes } =
            *work;
        let kind = (algorithm, operation, basis, power_w);
        let kind = self.kinds.iter().position(|known| *known == kind).unwrap_or_else(|| {
            self.kinds.push(kind);
            self.kinds.len() - 1
        });
        self.entries.push(Entry { node, kind, purpose, queued, start, cost, ok, output_bytes });
    }

    /// Whether there are operations, and a program's own protocol asked for them all.
    pub fn is_all_own(&self) -> bool {
        self.entries.len() > 0 && self.entries.iter().all(|entry| entry.purpose == Purpose::Own)
    }

    fn iter(&self) -> impl Iterator<Item = (NodeId, Work)> {
        self.entries.iter().map(|Entry { node, kind, purpose, queued, start, cost, ok, output_bytes }| {
            let (algorithm, operation, basis, power_w) = self.kinds[kind];
            (
                node,
                Work { purpose, algorithm, operation, queued, start, cost, basis, power_w, ok, output_bytes },
            )
        })
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Total {
    pub time: Duration,
    /// Unknown if any operation's power is.
    pub energy_j: Option<f64>,
    /// The least certain of the operations' bases.
    pub basis: Option<Basis>,
}

impl Default for Total {
    fn default() -> Self {
        Self { time: Duration::ZERO, energy_j: Some(0.0), basis: None }
    }
}

impl Total {
    pub fn add(&mut self, work: &Work) {
        self.time += work.cost;
        self.energy_j =
            self.energy_j.zip(work.power_w).map(|(sum, watts)| sum + watts * work.cost.as_secs_f64());
        self.basis = self.basis.max(Some(work.basis));
    }

    /// `None` if nothing was charged.
    pub fn timing_basis(self) -> Option<String> {
        self.basis.map(|basis| basis.to_string())
    }
}

#[derive(Default)]
pub(super) struct WorkTotals {
    pub all: Total,
    /// Of all nodes but the root.
    pub sensors: Total,
    pub sensors_in_handshakes: Total,
    pub sensors_on_steady_messages: Total,
    pub sensors_on_routing: Total,
    pub by_node: BTreeMap<NodeId, Total>,
    /// By initiator and responder.
    pub by_pair: BTreeMap<(NodeId, NodeId), HandshakeWork>,
    pub charged: BTreeSet<(String, &'static str, &'static str)>,
}

impl Recorder {
    /// The operations as far as they got before the run ended, or their node lost its power or was killed.
    pub(super) fn work_until(&self, end: Time) -> impl Iterator<Item = (NodeId, Work)> {
        self.work.iter().filter_map(move |(node, work)| {
            let record = self.node(node);
            let cut = record.lost_power.filter(|cut| work.queued <= *cut);
            let stop = cut.or(record.killed).unwrap_or(end);
            (work.start < stop).then(|| (node, Work { cost: work.cost.min(stop - work.start), ..work }))
        })
    }

    /// The same by their start. Only those that waited for a CPU are held back, so they need not all fit in memory.
    pub(super) fn work_in_order(&self, end: Time) -> impl Iterator<Item = (NodeId, Work)> {
        // For each batch, the earliest start in it or after it.
        let mut earliest: Vec<Time> = Vec::new();
        for (index, (_, work)) in self.work_until(end).enumerate() {
            earliest.resize(index / BATCH + 1, work.start);
            earliest[index / BATCH] = earliest[index / BATCH].min(work.start);
        }
        for batch in (1..earliest.len()).rev() {
            earliest[batch - 1] = earliest[batch - 1].min(earliest[batch]);
        }
        let mut unread = self.work_until(end).enumerate().peekable();
        let mut held: BTreeMap<(Time, usize), (NodeId, Work)> = BTreeMap::new();
        std::iter::from_fn(move || {
            while let Some((index, entry)) = unread.next_if(|(index, _)| {
                held.first_key_value().is_none_or(|((start, _), _)| earliest[index / BATCH] < *start)
            }) {
                held.insert((entry.1.start, index), entry);
            }
            held.pop_first().map(|(_, entry)| entry)
        })
    }

    pub(super) fn work_totals(&self, end: Time, deliveries: &Deliveries) -> WorkTotals {
        let mut totals = WorkTotals::default();
        let mut charged = BTreeSet::new();
        for (id, work) in self.work_until(end) {
            let node = self.node(id);
            totals.all.add(&work);
            totals.by_node.entry(id).or_default().add(&work);
            if !node.is_root {
                totals.sensors.add(&work);
                match work.purpose {
                    Purpose::Handshake { .. } => totals.sensors_in_handshakes.add(&work),
                    Purpose::Message(id) if deliveries.is_steady(id) => {
                        totals.sensors_on_steady_messages.add(&work);
                    }
                    Purpose::Routing => totals.sensors_on_routing.add(&work),
                    Purpose::Message(_) | Purpose::Own => {}
                }
            }
            if let Purpose::Handshake { initiator, responder } = work.purpose {
                totals.by_pair.entry((initiator, responder)).or_default().add(&work);
            }
            charged.insert((&node.device, work.algorithm, work.operation));
        }
        totals.by_pair.values_mut().for_each(HandshakeWork::merge);
        totals.charged = charged
            .into_iter()
            .map(|(device, algorithm, operation)| (device.clone(), algorithm, operation))
            .collect();
        totals
    }
}
