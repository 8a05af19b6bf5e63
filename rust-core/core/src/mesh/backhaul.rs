//! The border router forwards each reading that it has checked to a cloud server.
//!
//! The backhaul keeps accounts of its own. Those of the mesh count a reading as delivered when the cloud has it.

use std::rc::Rc;

use super::ROOT;
use crate::cpu::Cpu;
use crate::device::Profile;
use crate::event::{Event, MessageId, NodeId};
use crate::metrics::{Recorder, Results, percentile_ms};
use crate::row;
use crate::security::agility::Algorithms;
use crate::table::{Cell, Table};
use crate::time::{Time, milliseconds};
use crate::wired::{self, Notice, Uplinks};

#[derive(Debug, Clone)]
pub struct BackhaulConfig {
    pub device: Rc<Profile>,
    pub algorithms: Algorithms,
    pub uplink: wired::Settings,
}

/// One reading's way through the tiers.
struct Passage {
    sensor: NodeId,
    generated: Time,
    at_router: Option<Time>,
    at_cloud: Option<Time>,
}

pub(super) struct Backhaul {
    /// It comes after the mesh's nodes.
    pub cloud: NodeId,
    pub cloud_cpu: Cpu,
    pub uplinks: Uplinks,
    /// By the mesh's number of the message.
    passages: Vec<Passage>,
    /// The mesh's number of each of the backhaul's messages.
    forwarded: Vec<MessageId>,
}

impl Backhaul {
    pub fn new(seed: u64, config: &BackhaulConfig, router: &Profile, cloud: NodeId) -> Self {
        let mut uplinks =
            Uplinks::new(seed, config.uplink.clone(), std::slice::from_ref(&config.algorithms), cloud);
        uplinks.add_node(cloud, config.device.name(), &[0], None);
        uplinks.add_node(ROOT, router.name(), &[0], Some(Time::ZERO));
        let cloud_cpu = Cpu::new(seed, cloud, Rc::clone(&config.device));
        Self { cloud, cloud_cpu, uplinks, passages: Vec::new(), forwarded: Vec::new() }
    }

    /// Call for each of the mesh's messages, in order.
    pub fn message_generated(&mut self, now: Time, sensor: NodeId) {
        self.passages.push(Passage { sensor, generated: now, at_router: None, at_cloud: None });
    }

    /// A copy of an unprotected reading is not forwarded again.
    pub fn forward(&mut self, now: Time, router: &mut Cpu, message: MessageId, payload: Vec<u8>) {
        let at_router = &mut self.passages[message.0].at_router;
        if at_router.is_none() {
            *at_router = Some(now);
            self.forwarded.push(message);
            self.uplinks.send(now, ROOT, router, payload);
        }
    }

    /// What has become of the forwarded readings, as the border router would report it if it were their end.
    pub fn poll_events(&mut self, now: Time) -> Vec<Event> {
        let events: Vec<_> = events(&self.forwarded, self.uplinks.take_notices()).collect();
        for event in &events {
            if let Event::Deliver { message, .. } = event {
                self.passages[message.0].at_cloud = Some(now);
            }
        }
        events
    }

    /// Closes both accounts, and adds the backhaul's to the mesh's.
    pub fn finish(self, mut mesh: Recorder, end: Time, trace: bool) -> Results {
        let (own, notices) = self.uplinks.finish(end, trace);
        events(&self.forwarded, notices).for_each(|event| _ = mesh.record(end, ROOT, &event));
        let mut results = mesh.finish(end, trace);

        let in_mesh = |passage: &Passage| Some(passage.at_router? - passage.generated);
        let latencies = || self.passages.iter().filter_map(in_mesh).map(Some);
        wired::add_cells(
            &mut results,
            [
                ("mesh_delivery_ratio", (self.forwarded.len() as f64 / self.passages.len() as f64).into()),
                ("mesh_latency_p50_ms", percentile_ms(latencies(), 50).into()),
                ("mesh_latency_p95_ms", percentile_ms(latencies(), 95).into()),
            ],
        );
        for (column, cell) in own.row {
            let renamed = format!("backhaul_{column}");
            if wired::COLUMNS.contains(&renamed.as_str()) {
                results.row.push((renamed, cell));
            } else if wired::COLUMNS.contains(&column.as_str()) {
                results.row.push((column, cell));
            } else if column == "timing_basis" && cell == Cell::from("estimated") {
                results
                    .row
                    .iter_mut()
                    .filter(|(name, _)| *name == column)
                    .for_each(|(_, basis)| *basis = cell.clone());
            }
        }
        results.charged.extend(own.charged);
        results.tables.extend(own.tables.into_iter().filter_map(|(name, table)| {
            let name = match name {
                "nodes.csv" => "backhaul_nodes.csv",
                "handshakes.csv" => "backhaul_handshakes.csv",
                "operations.csv" => "backhaul_operations.csv",
                "connections.csv" => name,
                _ => return None,
            };
            Some((name, table))
        }));
        if trace {
            let mut table = Table::new(["message", "time_s", "node", "mesh_ms", "backhaul_ms"]);
            for (message, passage) in self.passages.iter().enumerate() {
                let in_backhaul =
                    passage.at_cloud.zip(passage.at_router).map(|(cloud, router)| cloud - router);
                let [in_mesh, in_backhaul] =
                    [in_mesh(passage), in_backhaul].map(|time| time.map(milliseconds));
                table.push(row![message, passage.generated.seconds(), passage.sensor, in_mesh, in_backhaul]);
            }
            results.tables.push(("tiers.csv", table));
        }
        results
    }
}

fn events(forwarded: &[MessageId], notices: Vec<Notice>) -> impl Iterator<Item = Event> {
    notices.into_iter().filter_map(|notice| match notice {
        Notice::Delivered(own, payload) => {
            Some(Event::Deliver { peer: ROOT, message: forwarded[own.0], payload })
        }
        Notice::Lost(own, cause) => Some(Event::Drop { message: forwarded[own.0], cause }),
        Notice::Attempted(_) | Notice::Agreed(..) => None,
    })
}
