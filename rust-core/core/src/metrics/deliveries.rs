//! What became of the messages: in all, by sender, by cause, by latency and by distance.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Recorder;
use super::ledger::Ledger;
use super::percentiles::all_percentiles;
use crate::event::{Loss, NodeId};
use crate::row;
use crate::table::Table;
use crate::time::milliseconds;

const BIN_METRES: u32 = 50;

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
}

#[derive(Default)]
pub(super) struct Deliveries {
    pub all: Count,
    pub by_sender: BTreeMap<NodeId, Count>,
    by_distance: BTreeMap<u32, Count>,
    /// By the cause's place in [`Loss`].
    lost: BTreeMap<usize, usize>,
    latency_percentiles_ns: Vec<u64>,
}

impl Recorder {
    pub(super) fn deliveries(&self) -> Deliveries {
        let mut deliveries = Deliveries::default();
        let mut latencies = Ledger::new(self.messages.spool.clone());
        for message in self.messages.iter() {
            for receipt in &message.receipts {
                let delivered = receipt.fate.arrived.is_some();
                deliveries.all.add(delivered);
                deliveries.by_sender.entry(message.from).or_default().add(delivered);
                if let Some(metres) = receipt.distance_m {
                    let bin = (metres.ceil() as u32).saturating_sub(1) / BIN_METRES;
                    deliveries.by_distance.entry(bin).or_default().add(delivered);
                }
                if let Some(cause) = receipt.fate.loss(self.scope.unexplained) {
                    *deliveries.lost.entry(cause as usize).or_default() += 1;
                }
                if let Some(at) = receipt.fate.arrived {
                    latencies.push((at - message.generated).as_nanos() as u64);
                }
            }
        }
        Deliveries { latency_percentiles_ns: all_percentiles(&latencies), ..deliveries }
    }
}

impl Deliveries {
    pub fn lost(&self, cause: Loss) -> usize {
        self.lost.get(&(cause as usize)).copied().unwrap_or(0)
    }

    pub fn latency_ms(&self, percent: usize) -> Option<f64> {
        self.latency_percentiles_ns.get(percent - 1).map(|&ns| milliseconds(Duration::from_nanos(ns)))
    }

    pub fn latency_table(&self) -> Table {
        let mut table = Table::new(["percentile", "latency_ms"]);
        for percent in 1..=self.latency_percentiles_ns.len() {
            table.push(row![percent, self.latency_ms(percent)]);
        }
        table
    }

    /// `None` if no message had a distance.
    pub fn distance_table(&self) -> Option<Table> {
        let mut table =
            Table::new(["from_m", "to_m", "messages_sent", "messages_delivered", "delivery_ratio"]);
        for (bin, &Count { sent, delivered }) in &self.by_distance {
            table.push(row![
                bin * BIN_METRES,
                (bin + 1) * BIN_METRES,
                sent,
                delivered,
                delivered as f64 / sent as f64
            ]);
        }
        (!self.by_distance.is_empty()).then_some(table)
    }
}
