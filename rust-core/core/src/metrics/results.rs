//! Closing the accounts: the run's row, and the table of nodes.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use strum::IntoEnumIterator;

use super::{NodeRecord, RadioRecord, RadioState, Recorder, Scope};
use crate::device::Basis;
use crate::event::{Loss, NodeId, Purpose, Work};
use crate::row;
use crate::table::{Cell, Table};
use crate::time::{Time, milliseconds};

#[derive(Debug)]
pub struct Results {
    /// The run's cells of `runs.csv`, by column.
    pub row: Vec<(String, Cell)>,
    /// Each table with its file name. Those of a trace come last.
    pub tables: Vec<(&'static str, Table)>,
    /// The device, algorithm and operation of each cost that was charged.
    pub charged: BTreeSet<(String, &'static str, &'static str)>,
}

/// The names in [`Results::row`], which a failed run leaves empty.
pub fn result_columns() -> Vec<String> {
    let nothing = Recorder::new(Scope::NOTHING);
    let own = crate::v2x::COLUMNS.iter().chain(crate::wired::COLUMNS).map(|column| (*column).to_owned());
    nothing.row().into_iter().map(|(column, _)| column).chain(own).collect()
}

pub(super) fn timing_basis<'a>(mut work: impl Iterator<Item = &'a Work>) -> &'static str {
    if work.any(|work| work.basis == Basis::Estimated) { "estimated" } else { "measured" }
}

/// The nearest-rank percentile. `None` stands for an infinite value, and for a percentile that falls on one.
pub fn percentile_ms(values: impl Iterator<Item = Option<Duration>>, percent: usize) -> Option<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable_by_key(|value| (value.is_none(), *value));
    let rank = (values.len() * percent).div_ceil(100);
    values.get(rank.checked_sub(1)?)?.map(milliseconds)
}

/// Unknown if any operation's power is.
fn energy_j<'a>(work: impl Iterator<Item = &'a Work>) -> Option<f64> {
    work.map(|work| Some(work.power_w? * work.cost.as_secs_f64())).sum()
}

fn ratio(amount: Option<f64>, count: usize) -> Option<f64> {
    amount.filter(|_| count > 0).map(|amount| amount / count as f64)
}

impl Recorder {
    /// Closes the accounts at `end`. `trace` adds a row per operation, message and datagram.
    pub fn finish(mut self, end: Time, trace: bool) -> Results {
        for radio in self.nodes.values_mut().filter_map(|node| node.radio.as_mut()) {
            radio.enter(end, RadioState::Off);
        }
        self.work.retain_mut(|(node, work)| {
            let stop = self.nodes[node].killed.unwrap_or(end);
            work.cost = work.cost.min(stop - work.start);
            work.start < stop
        });
        for datagram in &self.datagrams {
            if let (Purpose::Message(message), Some(cause)) =
                (datagram.purpose, datagram.fate.loss(self.scope.unexplained))
            {
                // The first segment to go missing is the one that lost the message.
                for receipt in &mut self.messages[message.0].receipts {
                    let known = &mut receipt.fate.cause;
                    *known = known.filter(|known| *known != Loss::InFlight).or(Some(cause));
                }
            }
        }
        let mut tables =
            vec![("nodes.csv", self.node_table()), ("handshakes.csv", self.handshake_table(end))];
        tables.extend(self.distance_table().map(|table| ("distances.csv", table)));
        if trace {
            tables.push(("operations.csv", self.operation_table()));
            tables.push(("messages.csv", self.message_table()));
            tables.push(("datagrams.csv", self.datagram_table()));
        }
        let charged = self
            .work
            .iter()
            .map(|(node, work)| (self.node(*node).device.clone(), work.algorithm, work.operation));
        Results { row: self.row(), tables, charged: charged.collect() }
    }

    fn row(&self) -> Vec<(String, Cell)> {
        let Scope { computes, shakes_hands, modelled, unexplained } = self.scope;
        let is_mesh = self.nodes.values().any(|node| node.is_root);
        let joined = self.nodes.keys().filter(|&&id| self.hops(id).is_some_and(|hops| hops > 0)).count();
        let handshake_times = || self.handshakes.iter().map(|handshake| handshake.total());
        let completed = handshake_times().flatten().count();
        let latencies =
            || self.receipts().filter_map(|(_, m, r)| r.fate.arrived.map(|at| Some(at - m.generated)));
        let (sent, delivered) = (self.receipts().count(), latencies().count());
        let lost = |cause| self.receipts().filter(|(.., r)| r.fate.loss(unexplained) == Some(cause)).count();

        let total =
            |count: fn(&NodeRecord) -> Option<u64>| self.nodes.values().map(count).sum::<Option<u64>>();
        let busy: Vec<f64> =
            self.nodes.values().filter_map(|node| node.radio.as_ref()?.busy_ratio()).collect();

        let sensor_radios =
            || self.nodes.values().filter(|node| !node.is_root).map(|node| node.radio.as_ref());
        let sensor_work =
            || self.work.iter().filter(|(node, _)| !self.node(*node).is_root).map(|(_, work)| work);
        let above_idle = |handshakes_only: bool| {
            let work = sensor_work()
                .filter(|work| !handshakes_only || matches!(work.purpose, Purpose::Handshake { .. }));
            let radio: Option<f64> = sensor_radios().map(|radio| radio?.above_idle_j(handshakes_only)).sum();
            Some(energy_j(work)? + radio?)
        };
        let radio_energy: Option<f64> =
            sensor_radios().map(|radio| Some(radio?.energy_j()?.iter().sum::<f64>())).sum();

        let cells: [(&str, Cell); _] = [
            ("crypto", if modelled { "modelled" } else { "real" }.into()),
            ("timing_basis", timing_basis(self.work.iter().map(|(_, work)| work)).into()),
            ("nodes_joined", is_mesh.then_some(joined).into()),
            ("handshakes_wanted", shakes_hands.then_some(self.handshakes.len()).into()),
            ("handshakes_completed", shakes_hands.then_some(completed).into()),
            ("handshake_p50_ms", percentile_ms(handshake_times(), 50).into()),
            ("handshake_p95_ms", percentile_ms(handshake_times(), 95).into()),
            ("messages_sent", sent.into()),
            ("messages_delivered", delivered.into()),
            ("messages_rejected", computes.then(|| lost(Loss::Rejected)).into()),
            ("delivery_ratio", ratio(Some(delivered as f64), sent).into()),
            ("latency_p50_ms", percentile_ms(latencies(), 50).into()),
            ("latency_p95_ms", percentile_ms(latencies(), 95).into()),
            ("frames_on_air", total(|node| Some(node.air?.frames)).into()),
            ("bytes_on_air", total(|node| Some(node.air?.bytes)).into()),
            ("channel_busy_ratio", ratio(Some(busy.iter().sum()), busy.len()).into()),
            ("crypto_energy_j", energy_j(sensor_work()).filter(|_| computes).into()),
            ("radio_energy_j", radio_energy.into()),
            ("energy_per_handshake_j", ratio(above_idle(true), completed).into()),
            ("energy_per_delivery_j", ratio(above_idle(false), delivered).into()),
            ("mac_queue_drops", total(|node| Some(node.radio.as_ref()?.mac_queue_drops)).into()),
            ("reassembly_drops", total(|node| Some(node.radio.as_ref()?.reassembly_drops)).into()),
            ("packets_unprotected", total(|node| node.unprotected).into()),
        ];
        let losses = Loss::iter().filter(|cause| *cause != Loss::Rejected);
        let losses = losses.map(|cause| (format!("lost_{cause}"), lost(cause).into()));
        cells.into_iter().map(|(column, cell)| (column.to_owned(), cell)).chain(losses).collect()
    }

    fn node_table(&self) -> Table {
        let mut work_of: BTreeMap<NodeId, Vec<&Work>> = BTreeMap::new();
        for (node, work) in &self.work {
            work_of.entry(*node).or_default().push(work);
        }
        let mut messages_of: BTreeMap<NodeId, (u64, u64)> = BTreeMap::new();
        for (_, message, receipt) in self.receipts() {
            let (sent, delivered) = messages_of.entry(message.from).or_default();
            *sent += 1;
            *delivered += u64::from(receipt.fate.arrived.is_some());
        }
        let mut table = Table::new([
            "node",
            "device",
            "x_m",
            "y_m",
            "parent",
            "hops",
            "joined_s",
            "parent_changes",
            "killed_s",
            "messages_sent",
            "messages_delivered",
            "frames_on_air",
            "bytes_on_air",
            "channel_busy_ratio",
            "mac_queue_drops",
            "reassembly_drops",
            "crypto_ms",
            "timing_basis",
            "crypto_energy_j",
            "radio_sending_j",
            "radio_receiving_j",
            "radio_listening_j",
        ]);
        for (id, node) in &self.nodes {
            let NodeRecord { is_root, position, joined, .. } = *node;
            let work = self.scope.computes.then(|| work_of.remove(id).unwrap_or_default());
            let work = || work.as_ref().map(|work| work.iter().copied());
            let messages = messages_of.remove(id).or((!is_root).then_some((0, 0)));
            let radio = node.radio.as_ref();
            let [sending, receiving, listening] =
                radio.and_then(RadioRecord::energy_j).map_or([None; 3], |j| j.map(Some));
            table.push(row![
                *id,
                &node.device,
                position.map(|[x, ..]| x),
                position.map(|[_, y, _]| y),
                node.parent,
                self.hops(*id),
                joined.map(Time::seconds),
                joined.map(|_| node.parent_changes),
                node.killed.map(Time::seconds),
                messages.map(|(sent, _)| sent),
                messages.map(|(_, delivered)| delivered),
                node.air.map(|air| air.frames),
                node.air.map(|air| air.bytes),
                radio.and_then(RadioRecord::busy_ratio),
                radio.map(|radio| radio.mac_queue_drops),
                radio.map(|radio| radio.reassembly_drops),
                work().map(|work| milliseconds(work.map(|work| work.cost).sum())),
                work().map(timing_basis),
                work().and_then(energy_j),
                sending,
                receiving,
                listening,
            ]);
        }
        table
    }
}
