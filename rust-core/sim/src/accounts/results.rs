//! Closing the accounts: the run's row, and the table of nodes.

use std::collections::BTreeSet;

use pqsim_base::ids::Purpose;
use pqsim_base::table;
use pqsim_base::table::{Cell, Table};
use pqsim_base::time::{Time, milliseconds};
use pqsim_device::Basis;

use super::concerns::FEWEST_MESSAGES;
use super::deliveries::{Count, Deliveries};
use super::figures::{self, Closed};
use super::nodes::{NodeRecord, RadioRecord, RadioState};
use super::work::{Total, WorkTotals};
use super::{Concern, Figure, Recorder, Trace, Window};

pub struct Results {
    /// The run's figures, by column. Those of other kinds of run are missing.
    pub row: Vec<(&'static str, Figure)>,
    /// Each table with its file name.
    pub tables: Vec<(&'static str, Table)>,
    /// The tables that may not fit in memory.
    pub traces: Vec<(&'static str, Trace)>,
    /// The device, algorithm and operation of each cost that was charged.
    pub charged: BTreeSet<(String, &'static str, &'static str)>,
    /// The least certain of those costs' bases.
    pub basis: Option<Basis>,
    pub window: Window,
}

impl Results {
    pub fn figure(&self, column: &str) -> &Figure {
        &self.row[self.place_of(column)].1
    }

    pub fn cell(&self, column: &str) -> &Cell {
        self.figure(column).cell()
    }

    pub fn set(&mut self, column: &str, figure: impl Into<Figure>) {
        let place = self.place_of(column);
        self.row[place].1 = figure.into();
    }

    fn place_of(&self, column: &str) -> usize {
        let place = self.row.iter().position(|(name, _)| *name == column);
        place.unwrap_or_else(|| panic!("the run has no column {column}"))
    }
}

impl Recorder {
    /// Closes the accounts at `end`. `trace` adds a row per operation, message and datagram.
    pub fn finish(mut self, end: Time, trace: bool) -> Results {
        for radio in self.nodes.values_mut().filter_map(|node| node.radio.as_mut()) {
            radio.enter(end, RadioState::Off);
        }
        for datagram in self.datagrams.iter() {
            if let (Purpose::Message(message), Some(cause)) =
                (datagram.purpose, datagram.fate.loss(self.scope.unexplained))
                && message.exchange().is_none()
            {
                // The first segment to go missing is the one that lost the message.
                for receipt in &mut self.messages.get_mut(message.0).receipts {
                    receipt.fate.cause.get_or_insert(cause);
                }
            }
        }
        let window = self.window(end);
        let deliveries = self.deliveries(window);
        let work = self.work_totals(end, &deliveries);
        let row = figures::fill(&Closed::new(&self, (end, window), &deliveries, &work));
        let (nodes, handshakes) =
            (self.node_table(&deliveries, &work), self.handshake_table(end, &work.by_pair));
        let tables = if self.scope.is_backhaul {
            vec![("backhaul_nodes.csv", nodes), ("backhaul_handshakes.csv", handshakes)]
        } else {
            let always = [
                ("nodes.csv", nodes),
                ("handshakes.csv", handshakes),
                ("latencies.csv", deliveries.latency_table()),
            ];
            always
                .into_iter()
                .chain(deliveries.distance_table().map(|table| ("distances.csv", table)))
                .collect()
        };
        let traces = if trace { super::traces::all(self, end) } else { Vec::new() };
        Results { row, tables, traces, basis: work.all.basis, charged: work.charged, window }
    }

    pub(super) fn concerns(&self, end: Time, deliveries: &Deliveries) -> Option<String> {
        let mostly_lost = deliveries.steady.ratio().is_some_and(|delivered| delivered < 0.5);
        let unreachable = deliveries.unreachable.iter().any(|&(from, _)| self.node(from).killed.is_none());
        // A program that only times operations of its own has no messages to be short of.
        let only_computes = self.messages.len() == 0 && self.work.is_all_own();
        let found = [
            (Concern::Collapsed, mostly_lost || self.share_without_keys(end) > 0.1),
            (Concern::Unreachable, unreachable),
            (Concern::Unsettled, self.start_up.is_unsettled()),
            (Concern::FewMessages, !only_computes && deliveries.steady.sent < FEWEST_MESSAGES),
            (Concern::Unprotected, self.nodes.values().any(|node| node.unprotected > Some(0))),
        ];
        let mut concerns = self.concerns.clone();
        concerns.extend(found.into_iter().filter_map(|(concern, holds)| holds.then_some(concern)));
        let names: Vec<String> = concerns.difference(&self.waived).map(Concern::to_string).collect();
        (!names.is_empty()).then(|| names.join(" "))
    }

    fn node_table(&self, deliveries: &Deliveries, work: &WorkTotals) -> Table {
        let first_deliveries = self.first_deliveries();
        table! { (id, node) in self.nodes.iter();
            let NodeRecord { is_root, position, joined, .. } = *node;
            let work = self.scope.computes.then(|| work.by_node.get(&id).copied().unwrap_or_default());
            let messages = deliveries.by_sender.get(&id).copied().or((!is_root).then(Count::default));
            let radio = node.radio.as_ref();
            let energy = radio.and_then(RadioRecord::energy);
            "node" => id,
            "device" => &node.device,
            "x_m" => position.map(|[x, ..]| x),
            "y_m" => position.map(|[_, y, _]| y),
            "parent" => node.parent,
            "hops" => self.hops(id),
            "joined_s" => joined.map(Time::seconds),
            "parent_changes" => joined.map(|_| node.parent_changes),
            "killed_s" => node.killed.map(Time::seconds),
            "messages_sent" => messages.map(|count| count.sent),
            "messages_delivered" => messages.map(|count| count.delivered),
            "first_delivery_ms" => first_deliveries.get(&id).and_then(|wait| wait.map(milliseconds)),
            "frames_on_air" => node.air.map(|air| air.frames),
            "bytes_on_air" => node.air.map(|air| air.bytes),
            "channel_busy_ratio" => radio.and_then(RadioRecord::busy_ratio),
            "mac_queue_drops" => radio.map(|radio| radio.mac_queue_drops),
            "reassembly_drops" => radio.map(|radio| radio.reassembly_drops),
            "crypto_ms" => work.map(|work| milliseconds(work.time)),
            "timing_basis" => work.and_then(Total::timing_basis),
            "crypto_energy_j" => work.and_then(|work| work.energy_j),
            "radio_sending_j" => energy.map(|energy| energy.sending_j),
            "radio_receiving_j" => energy.map(|energy| energy.receiving_j),
            "radio_listening_j" => energy.map(|energy| energy.idle_j),
        }
    }
}
