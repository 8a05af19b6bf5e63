//! The tables that `--trace` adds: a row per operation, message and datagram.

use super::Recorder;
use crate::event::{NodeId, Purpose};
use crate::row;
use crate::table::Table;
use crate::time::milliseconds;

/// The `purpose` and `message` cells.
fn describe(purpose: Purpose) -> (&'static str, Option<usize>) {
    match purpose {
        Purpose::Handshake { .. } => ("handshake", None),
        Purpose::Message(message) => ("message", Some(message.0)),
        Purpose::Own => ("own", None),
        Purpose::Routing => ("routing", None),
    }
}

impl Recorder {
    /// A broadcast has no one peer, and a node without pqsim no number here.
    fn known(&self, peer: NodeId) -> Option<NodeId> {
        self.nodes.contains_key(&peer).then_some(peer)
    }

    pub(super) fn operation_table(&self) -> Table {
        let mut table = Table::new([
            "time_s",
            "node",
            "algorithm",
            "operation",
            "cost_ms",
            "basis",
            "ok",
            "wait_ms",
            "energy_mj",
            "purpose",
            "message",
        ]);
        let mut work: Vec<_> = self.work.iter().collect();
        work.sort_by_key(|(_, work)| work.start);
        for (node, work) in work {
            let (purpose, message) = describe(work.purpose);
            table.push(row![
                work.start.seconds(),
                *node,
                work.algorithm,
                work.operation,
                milliseconds(work.cost),
                work.basis.to_string(),
                work.ok,
                milliseconds(work.start - work.queued),
                work.power_w.map(|watts| watts * milliseconds(work.cost)),
                purpose,
                message,
            ]);
        }
        table
    }

    pub(super) fn message_table(&self) -> Table {
        let mut table = Table::new([
            "message",
            "time_s",
            "node",
            "peer",
            "payload_bytes",
            "outcome",
            "latency_ms",
            "tampered",
        ]);
        for (id, message, receipt) in self.receipts() {
            table.push(row![
                id,
                message.generated.seconds(),
                message.from,
                self.known(receipt.to),
                message.bytes,
                receipt.fate.outcome(self.scope.unexplained),
                receipt.fate.arrived.map(|at| milliseconds(at - message.generated)),
                receipt.tampered,
            ]);
        }
        table
    }

    pub(super) fn datagram_table(&self) -> Table {
        let mut table = Table::new([
            "datagram",
            "time_s",
            "node",
            "peer",
            "purpose",
            "message",
            "udp_payload_bytes",
            "frames_on_air",
            "bytes_on_air",
            "outcome",
            "latency_ms",
        ]);
        for (id, datagram) in self.datagrams.iter().enumerate() {
            let (purpose, message) = describe(datagram.purpose);
            let watched = self.node(datagram.from).air.is_some();
            table.push(row![
                id,
                datagram.sent.seconds(),
                datagram.from,
                self.known(datagram.to),
                purpose,
                message,
                datagram.bytes,
                watched.then_some(datagram.frames),
                watched.then_some(datagram.bytes_on_air),
                datagram.fate.outcome(self.scope.unexplained),
                datagram.fate.arrived.map(|at| milliseconds(at - datagram.sent)),
            ]);
        }
        table
    }
}
