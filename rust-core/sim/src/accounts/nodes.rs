//! The account of one node: its place in the mesh, and its radio's time in each state.

use std::time::Duration;

use pqsim_base::ids::NodeId;
use pqsim_base::time::Time;
use pqsim_device::radio::RadioPower;

use crate::routes;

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
    pub lost_power: Option<Time>,
    /// When it began to have something to send. By default, at its first message.
    pub started: Option<Time>,
    /// While this is set, its new messages stay out of the steady-state figures.
    pub unobserved: bool,
    /// `None` where the adapter does not see the node's frames.
    pub air: Option<AirRecord>,
    /// `None` where it does not see into the radio.
    pub radio: Option<RadioRecord>,
    /// Packets that an embedding let pass without protection, those of exempt ports aside.
    pub unprotected: Option<u64>,
}

impl NodeRecord {
    /// What its radio draws, unless it has mains power.
    pub(super) fn battery_power(&self) -> Option<RadioPower> {
        self.radio.as_ref()?.power.filter(|_| !self.is_root)
    }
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
    pub fn hops(&self, id: NodeId) -> Option<u32> {
        routes::hops(id, |id| {
            let node = self.get(id).filter(|node| node.killed.is_none())?;
            if node.is_root { Some(None) } else { node.parent.map(Some) }
        })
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
    Asleep,
    /// Its node is dead, or not on the road.
    Off,
}

/// The time in each [`RadioState`].
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct StateTimes([Duration; 5]);

impl StateTimes {
    fn seconds(&self, state: RadioState) -> f64 {
        self.0[state as usize].as_secs_f64()
    }

    pub fn busy_s(&self) -> f64 {
        self.seconds(RadioState::Sending) + self.seconds(RadioState::Receiving)
    }

    pub fn life_s(&self) -> f64 {
        self.busy_s() + self.seconds(RadioState::Listening) + self.seconds(RadioState::Asleep)
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct RadioEnergy {
    pub sending_j: f64,
    pub receiving_j: f64,
    /// Listening, sleeping, and overhearing what is meant for others.
    pub idle_j: f64,
}

#[derive(Debug, Clone, Default)]
pub struct RadioRecord {
    power: Option<RadioPower>,
    state: RadioState,
    since: Time,
    whole_run: StateTimes,
    pub(super) steady: StateTimes,
    steady_from: Time,
    pub(super) steady_until: Option<Time>,
    /// The time of the frames that reached it and were addressed to it.
    pub(super) addressed: Duration,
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
        self.whole_run.0[self.state as usize] += now - self.since;
        self.steady.0[self.state as usize] +=
            self.steady_until.map_or(now, |until| until.min(now)) - self.since.max(self.steady_from);
        (self.state, self.since) = (state, now);
    }

    /// Makes its steady state begin at `from`.
    pub(super) fn restart(&mut self, from: Time) {
        (self.steady, self.steady_from) = (StateTimes::default(), from);
    }

    pub(super) fn life_s(&self) -> f64 {
        self.whole_run.life_s()
    }

    /// The share of its life that it spent sending or receiving.
    pub(super) fn busy_ratio(&self) -> Option<f64> {
        (self.life_s() > 0.0).then(|| self.whole_run.busy_s() / self.life_s())
    }

    pub(super) fn energy(&self) -> Option<RadioEnergy> {
        let RadioPower { sending_w, receiving_w, sleeping_w } = self.power?;
        let asleep_s = self.whole_run.seconds(RadioState::Asleep);
        let (sending_s, addressed_s) =
            (self.whole_run.seconds(RadioState::Sending), self.addressed.as_secs_f64());
        Some(RadioEnergy {
            sending_j: sending_w * sending_s,
            receiving_j: receiving_w * addressed_s,
            idle_j: receiving_w * (self.life_s() - sending_s - addressed_s - asleep_s)
                + sleeping_w * asleep_s,
        })
    }
}
