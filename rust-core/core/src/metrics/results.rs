//! Closing the accounts: the run's row, and the table of nodes.

use std::collections::BTreeSet;

use strum::IntoEnumIterator;

use super::deliveries::{Count, Deliveries};
use super::work::{Total, WorkTotals};
use super::{NodeRecord, RadioRecord, RadioState, Recorder, Scope, Trace, percentile_ms};
use crate::event::{Loss, Purpose};
use crate::row;
use crate::table::{Cell, Table};
use crate::time::{Time, milliseconds};

#[derive(Debug)]
pub struct Results {
    /// The run's cells of `runs.csv`, by column.
    pub row: Vec<(String, Cell)>,
    /// Each table with its file name. Those of a trace come last.
    pub tables: Vec<(&'static str, Table)>,
    /// After [`Recorder::spool_to`], a trace's tables are here instead, since they may not fit in memory.
    pub traces: Vec<Trace>,
    /// The device, algorithm and operation of each cost that was charged.
    pub charged: BTreeSet<(String, &'static str, &'static str)>,
}

/// The names in [`Results::row`], which a failed run leaves empty.
pub fn result_columns() -> Vec<String> {
    let nothing = Recorder::new(Scope::NOTHING);
    let own = crate::v2x::COLUMNS.iter().chain(crate::wired::COLUMNS).map(|column| (*column).to_owned());
    nothing
        .row(&Deliveries::default(), &WorkTotals::default())
        .into_iter()
        .map(|(column, _)| column)
        .chain(own)
        .collect()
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
        for datagram in self.datagrams.iter() {
            if let (Purpose::Message(message), Some(cause)) =
                (datagram.purpose, datagram.fate.loss(self.scope.unexplained))
            {
                // The first segment to go missing is the one that lost the message.
                for receipt in &mut self.messages.get_mut(message.0).receipts {
                    let known = &mut receipt.fate.cause;
                    *known = known.filter(|known| *known != Loss::InFlight).or(Some(cause));
                }
            }
        }
        let (deliveries, work) = (self.deliveries(), self.work_totals(end));
        let row = self.row(&deliveries, &work);
        let mut tables = vec![
            ("nodes.csv", self.node_table(&deliveries, &work)),
            ("handshakes.csv", self.handshake_table(end, &work.by_pair)),
            ("latencies.csv", deliveries.latency_table()),
        ];
        tables.extend(deliveries.distance_table().map(|table| ("distances.csv", table)));
        let spooled = self.messages.spool.is_some();
        let mut traces = if trace { Trace::all(self, end) } else { Vec::new() };
        if !spooled {
            tables.extend(traces.drain(..).map(|trace| (trace.name, trace.table())));
        }
        Results { row, tables, traces, charged: work.charged }
    }

    fn row(&self, deliveries: &Deliveries, work: &WorkTotals) -> Vec<(String, Cell)> {
        let Scope { computes, shakes_hands, modelled, .. } = self.scope;
        let is_mesh = self.nodes.values().any(|node| node.is_root);
        let joined = self.nodes.iter().filter(|&(id, _)| self.hops(id).is_some_and(|hops| hops > 0)).count();
        let handshake_times = || self.handshakes.iter().map(|handshake| handshake.total());
        let completed = handshake_times().flatten().count();
        let Count { sent, delivered } = deliveries.all;

        let total =
            |count: fn(&NodeRecord) -> Option<u64>| self.nodes.values().map(count).sum::<Option<u64>>();
        let busy: Vec<f64> =
            self.nodes.values().filter_map(|node| node.radio.as_ref()?.busy_ratio()).collect();

        let sensor_radios =
            || self.nodes.values().filter(|node| !node.is_root).map(|node| node.radio.as_ref());
        let above_idle = |handshakes_only: bool| {
            let work = if handshakes_only { work.sensors_in_handshakes } else { work.sensors };
            let radio: Option<f64> = sensor_radios().map(|radio| radio?.above_idle_j(handshakes_only)).sum();
            Some(work.energy_j? + radio?)
        };
        let radio_energy: Option<f64> =
            sensor_radios().map(|radio| Some(radio?.energy_j()?.iter().sum::<f64>())).sum();

        let cells: [(&str, Cell); _] = [
            ("crypto", if modelled { "modelled" } else { "real" }.into()),
            ("timing_basis", work.all.timing_basis().into()),
            ("nodes_joined", is_mesh.then_some(joined).into()),
            ("handshakes_wanted", shakes_hands.then_some(self.handshakes.len()).into()),
            ("handshakes_completed", shakes_hands.then_some(completed).into()),
            ("handshake_p50_ms", percentile_ms(handshake_times(), 50).into()),
            ("handshake_p95_ms", percentile_ms(handshake_times(), 95).into()),
            ("messages_sent", sent.into()),
            ("messages_delivered", delivered.into()),
            ("messages_rejected", computes.then(|| deliveries.lost(Loss::Rejected)).into()),
            ("delivery_ratio", ratio(Some(delivered as f64), sent).into()),
            ("latency_p50_ms", deliveries.latency_ms(50).into()),
            ("latency_p95_ms", deliveries.latency_ms(95).into()),
            ("frames_on_air", total(|node| Some(node.air?.frames)).into()),
            ("bytes_on_air", total(|node| Some(node.air?.bytes)).into()),
            ("channel_busy_ratio", ratio(Some(busy.iter().sum()), busy.len()).into()),
            ("crypto_energy_j", work.sensors.energy_j.filter(|_| computes).into()),
            ("radio_energy_j", radio_energy.into()),
            ("energy_per_handshake_j", ratio(above_idle(true), completed).into()),
            ("energy_per_delivery_j", ratio(above_idle(false), delivered).into()),
            ("mac_queue_drops", total(|node| Some(node.radio.as_ref()?.mac_queue_drops)).into()),
            ("reassembly_drops", total(|node| Some(node.radio.as_ref()?.reassembly_drops)).into()),
            ("packets_unprotected", total(|node| node.unprotected).into()),
        ];
        let losses = Loss::iter().filter(|cause| *cause != Loss::Rejected);
        let losses = losses.map(|cause| (format!("lost_{cause}"), deliveries.lost(cause).into()));
        cells.into_iter().map(|(column, cell)| (column.to_owned(), cell)).chain(losses).collect()
    }

    fn node_table(&self, deliveries: &Deliveries, work: &WorkTotals) -> Table {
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
        for (id, node) in self.nodes.iter() {
            let NodeRecord { is_root, position, joined, .. } = *node;
            let work = self.scope.computes.then(|| work.by_node.get(&id).copied().unwrap_or_default());
            let messages = deliveries.by_sender.get(&id).copied().or((!is_root).then(Count::default));
            let radio = node.radio.as_ref();
            let [sending, receiving, listening] =
                radio.and_then(RadioRecord::energy_j).map_or([None; 3], |j| j.map(Some));
            table.push(row![
                id,
                &node.device,
                position.map(|[x, ..]| x),
                position.map(|[_, y, _]| y),
                node.parent,
                self.hops(id),
                joined.map(Time::seconds),
                joined.map(|_| node.parent_changes),
                node.killed.map(Time::seconds),
                messages.map(|count| count.sent),
                messages.map(|count| count.delivered),
                node.air.map(|air| air.frames),
                node.air.map(|air| air.bytes),
                radio.and_then(RadioRecord::busy_ratio),
                radio.map(|radio| radio.mac_queue_drops),
                radio.map(|radio| radio.reassembly_drops),
                work.map(|work| milliseconds(work.time)),
                work.map(Total::timing_basis),
                work.and_then(|work| work.energy_j),
                sending,
                receiving,
                listening,
            ]);
        }
        table
    }
}
