//! The account of one node: its place in the mesh, and its radio's time in each state.

use std::time::Duration;

use crate::event::NodeId;
use crate::radio::RadioPower;
use crate::time::Time;

#[derive(Debug, Clone, Default)]
pub struct NodeRecord {
    pub is_root: bool,
    pub device: String,
    pub position: Option<[f64; 3]>,
    pub parent: Option<NodeId>,
    pub parent_changes: u32,
    /// When it first had a route.
    pub joined: Option<Time>,
    pub killed: Option<Time>,
    /// `None` where the adapter does not see the node's frames.
    pub air: Option<AirRecord>,
    /// `None` where it does not see into the radio.
    pub radio: Option<RadioRecord>,
    /// Packets that an embedding let pass without protection, those of exempt ports aside.
    pub unprotected: Option<u64>,
}

/// In the order of their numbers.
#[derive(Debug, Clone, Default)]
pub(super) struct Nodes(Vec<(NodeId, NodeRecord)>);

impl Nodes {
    /// Every change of a radio's state comes here, and nodes are usually numbered from 0 without a gap.
    fn find(&self, id: NodeId) -> Result<usize, usize> {
        match self.0.get(id as usize) {
            Some((found, _)) if *found == id => Ok(id as usize),
            _ => self.0.binary_search_by_key(&id, |(id, _)| *id),
        }
    }

    pub fn insert(&mut self, id: NodeId, node: NodeRecord) {
        match self.find(id) {
            Ok(index) => self.0[index].1 = node,
            Err(index) => self.0.insert(index, (id, node)),
        }
    }

    pub fn get(&self, id: NodeId) -> Option<&NodeRecord> {
        self.find(id).ok().map(|index| &self.0[index].1)
    }

    pub fn get_mut(&mut self, id: NodeId) -> Option<&mut NodeRecord> {
        self.find(id).ok().map(|index| &mut self.0[index].1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (NodeId, &NodeRecord)> {
        self.0.iter().map(|(id, node)| (*id, node))
    }

    pub fn values(&self) -> impl Iterator<Item = &NodeRecord> {
        self.0.iter().map(|(_, node)| node)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut NodeRecord> {
        self.0.iter_mut().map(|(_, node)| node)
    }

    /// The length of the chain of live parents from a node to the root, if there is one.
    pub fn hops(&self, mut id: NodeId) -> Option<u32> {
        // Parents can form a loop. Brent's method notices one within a few rounds of it.
        let (mut hops, mut marked) = (0_u32, id);
        loop {
            let node = self.get(id).filter(|node| node.killed.is_none())?;
            if node.is_root {
                return Some(hops);
            }
            id = node.parent.filter(|parent| *parent != marked)?;
            hops += 1;
            if hops.is_power_of_two() {
                marked = id;
            }
        }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct AirRecord {
    pub(super) frames: u64,
    pub(super) bytes: u64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum RadioState {
    /// Turning round between sending and receiving counts as listening.
    #[default]
    Listening,
    Sending,
    Receiving,
    Off,
}

#[derive(Debug, Clone, Default)]
pub struct RadioRecord {
    power: Option<RadioPower>,
    state: RadioState,
    since: Time,
    time_in: [Duration; 4],
    pub(super) handshake_airtime: Duration,
    /// Frames that found the MAC queue full.
    pub mac_queue_drops: u64,
    /// Fragments evicted from full reassembly buffers, or left there until they timed out.
    pub reassembly_drops: u64,
}

impl RadioRecord {
    pub fn new(power: Option<RadioPower>) -> Self {
        Self { power, ..Self::default() }
    }

    pub fn enter(&mut self, now: Time, state: RadioState) {
        self.time_in[self.state as usize] += now - self.since;
        (self.state, self.since) = (state, now);
    }

    fn seconds(&self, state: RadioState) -> f64 {
        self.time_in[state as usize].as_secs_f64()
    }

    /// The share of its life that it spent sending or receiving.
    pub(super) fn busy_ratio(&self) -> Option<f64> {
        let busy = self.seconds(RadioState::Sending) + self.seconds(RadioState::Receiving);
        let life = busy + self.seconds(RadioState::Listening);
        (life > 0.0).then(|| busy / life)
    }

    /// Joules spent sending, receiving and listening.
    pub(super) fn energy_j(&self) -> Option<[f64; 3]> {
        let RadioPower { sending_w, listening_w } = self.power?;
        Some([
            sending_w * self.seconds(RadioState::Sending),
            listening_w * self.seconds(RadioState::Receiving),
            listening_w * self.seconds(RadioState::Listening),
        ])
    }

    /// What it spent beyond listening all the time: on all frames, or on those of handshakes.
    pub(super) fn above_idle_j(&self, handshakes_only: bool) -> Option<f64> {
        let seconds = if handshakes_only {
            self.handshake_airtime.as_secs_f64()
        } else {
            self.seconds(RadioState::Sending)
        };
        self.power.map(|power| (power.sending_w - power.listening_w) * seconds)
    }
}
