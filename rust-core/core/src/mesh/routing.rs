//! What a mesh's routing costs: the time to join and to repair, and the control traffic.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::event::NodeId;
use crate::metrics::{Recorder, percentile_ms};
use crate::rpl::Tally;
use crate::table::Cell;
use crate::time::Time;

#[derive(Default)]
pub(super) struct Account {
    /// The nodes that a death has cut off from the root, and since when.
    orphans: BTreeMap<NodeId, Time>,
    repairs: Vec<Duration>,
    deaths: bool,
    frames: u64,
    bytes: usize,
}

impl Account {
    pub fn frame_sent(&mut self, bytes_on_air: usize) {
        self.frames += 1;
        self.bytes += bytes_on_air;
    }

    /// `cut_off` had a way to the root until `dead` died.
    pub fn node_died(&mut self, now: Time, dead: NodeId, cut_off: impl Iterator<Item = NodeId>) {
        self.deaths = true;
        self.orphans.extend(cut_off.map(|node| (node, now)));
        self.orphans.remove(&dead);
    }

    /// One node's new parent can mend the way of all that are below it.
    pub fn route_changed(&mut self, now: Time, has_way: impl Fn(NodeId) -> bool) {
        self.orphans.retain(|&node, since| {
            self.repairs.extend(has_way(node).then(|| now - *since));
            !has_way(node)
        });
    }

    pub fn cells(&self, recorder: &Recorder, nodes: u32) -> Vec<(&'static str, Cell)> {
        let joins = || (1..nodes).map(|node| recorder.node(node).joined.map(|joined| joined.0));
        let repairs = || self.repairs.iter().copied().map(Some).chain(self.orphans.keys().map(|_| None));
        vec![
            ("join_p50_ms", percentile_ms(joins(), 50).into()),
            ("join_p95_ms", percentile_ms(joins(), 95).into()),
            ("nodes_orphaned", self.deaths.then(|| repairs().count()).into()),
            ("nodes_repaired", self.deaths.then_some(self.repairs.len()).into()),
            ("repair_p50_ms", percentile_ms(repairs(), 50).into()),
            ("repair_p95_ms", percentile_ms(repairs(), 95).into()),
            ("control_frames", self.frames.into()),
            ("control_bytes", self.bytes.into()),
        ]
    }
}

pub(super) fn signing_cells(tallies: &[Tally]) -> [(&'static str, Cell); 4] {
    let total = |count: fn(&Tally) -> u64| {
        (!tallies.is_empty()).then(|| tallies.iter().map(count).sum::<u64>()).into()
    };
    [
        ("control_signed", total(|tally| tally.signed)),
        ("control_verified", total(|tally| tally.verified)),
        ("control_rejected", total(|tally| tally.rejected)),
        ("control_unchecked", total(|tally| tally.unchecked)),
    ]
}
