//! What became of the messages: in all, by sender, by cause, by latency and by distance.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use pqsim_base::ids::{MessageId, NodeId};
use pqsim_base::table;
use pqsim_base::table::Table;
use pqsim_base::time::milliseconds;

use super::ledger::Ledger;
use super::percentiles::all_percentiles;
use super::steady::FlowId;
use super::{Recorder, Window};
use crate::event::Loss;

pub(super) const BIN_METRES: u32 = 50;

pub(super) fn distance_bin(metres: f64) -> u32 {
    (metres.ceil() as u32).saturating_sub(1) / BIN_METRES
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Count {
    pub sent: usize,
    pub delivered: usize,
}

impl Count {
    fn add(&mut self, delivered: bool) {
        self.sent += 1;
        self.delivered += usize::from(delivered);
    }

    pub fn ratio(self) -> Option<f64> {
        (self.sent > 0).then(|| self.delivered as f64 / self.sent as f64)
    }
}

#[derive(Default)]
pub(super) struct Deliveries {
    pub all: Count,
    pub start_up: Count,
    pub steady: Count,
    /// A bit for each message, by its number.
    steady_messages: Vec<u64>,
    /// The unicast flows that sent in the steady state and never had a message delivered.
    pub unreachable: BTreeSet<FlowId>,
    pub by_sender: BTreeMap<NodeId, Count>,
    /// Of the steady state, like the latencies.
    by_distance: BTreeMap<u32, Count>,
    /// By the cause's place in [`Loss`].
    lost: BTreeMap<usize, usize>,
    latency_percentiles_ns: Vec<u64>,
}

impl Recorder {
    pub(super) fn deliveries(&self, window: Window) -> Deliveries {
        let steady_messages = vec![0; self.messages.len().div_ceil(64)];
        let mut deliveries = Deliveries { steady_messages, ..Deliveries::default() };
        let mut latencies = Ledger::new(self.messages.spool.clone());
        for (id, message) in self.messages.iter().enumerate() {
            let steady = message.observed && window.contains(message.generated);
            let timed = steady && !self.start_up.is_late_starter(&message);
            deliveries.steady_messages[id / 64] |= u64::from(steady) << (id % 64);
            if steady && message.to.is_some() && self.start_up.never_delivered(message.flow()) {
                deliveries.unreachable.insert(message.flow());
            }
            for receipt in &message.receipts {
                let delivered = receipt.fate.arrived.is_some();
                deliveries.all.add(delivered);
                deliveries.by_sender.entry(message.from).or_default().add(delivered);
                if let Some(cause) = receipt.fate.loss(self.scope.unexplained) {
                    *deliveries.lost.entry(cause as usize).or_default() += 1;
                }
                if steady {
                    deliveries.steady.add(delivered);
                } else if message.observed && message.generated < window.from {
                    deliveries.start_up.add(delivered);
                }
                if let Some(metres) = receipt.distance_m.filter(|_| steady) {
                    deliveries.by_distance.entry(distance_bin(metres.into())).or_default().add(delivered);
                }
                if let Some(at) = receipt.fate.arrived.filter(|_| timed) {
                    latencies.push((at - message.generated).as_nanos() as u64);
                }
            }
        }
        Deliveries { latency_percentiles_ns: all_percentiles(&latencies), ..deliveries }
    }
}

impl Deliveries {
    pub fn is_steady(&self, MessageId(id): MessageId) -> bool {
        self.steady_messages.get(id / 64).is_some_and(|bits| bits >> (id % 64) & 1 == 1)
    }

    pub fn lost(&self, cause: Loss) -> usize {
        self.lost.get(&(cause as usize)).copied().unwrap_or(0)
    }

    pub fn latency_ms(&self, percent: usize) -> Option<f64> {
        self.latency_percentiles_ns.get(percent - 1).map(|&ns| milliseconds(Duration::from_nanos(ns)))
    }

    pub fn latency_table(&self) -> Table {
        table! { percent in 1..=self.latency_percentiles_ns.len();
            "percentile" => percent,
            "latency_ms" => self.latency_ms(percent),
        }
    }

    /// `None` if no message had a distance.
    pub fn distance_table(&self) -> Option<Table> {
        let table = table! { (bin, count) in &self.by_distance;
            "from_m" => bin * BIN_METRES,
            "to_m" => (bin + 1) * BIN_METRES,
            "messages_sent" => count.sent,
            "messages_delivered" => count.delivered,
            "delivery_ratio" => count.ratio(),
        };
        (!self.by_distance.is_empty()).then_some(table)
    }
}
