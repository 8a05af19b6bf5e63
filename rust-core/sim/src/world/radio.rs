//! What stations on 802.11p do alike, whether they drive on a scenario's road or in a user's own project.

use std::time::Duration;

use pqsim_base::ids::{MessageId, NodeId, Purpose};
use pqsim_base::time::Time;

use super::World;
use crate::accounts::{Accounts, Heard, Recorder, Vehicles};
use crate::event::Loss;
use crate::node::Node;

pub(super) fn accounts_of(accounts: &mut Option<Accounts>) -> (&mut Vehicles, &mut Recorder) {
    let Some(Accounts { vehicles: Some(vehicles), recorder, .. }) = accounts else {
        panic!("the world has no stations")
    };
    (vehicles, recorder)
}

impl World {
    pub fn is_station(&self, id: NodeId) -> bool {
        self.nodes.get(&id).is_some_and(|node| node.broadcasts.is_some())
    }

    /// It changes no timer, and asks for nothing.
    pub fn hear(&mut self, now: Time, id: NodeId, heard: Heard) {
        self.follow_project(now);
        if let Some(broadcasts) = self.nodes.get_mut(&id).and_then(|node| node.broadcasts.as_mut()) {
            broadcasts.carrier.hear(now, heard.end, heard.power_dbm);
            accounts_of(&mut self.accounts).0.frame_heard(now, id, heard);
        }
    }

    /// A station that has left may still empty its queue, out of everyone's reach.
    pub(super) fn start_frame(
        &mut self,
        now: Time,
        frame @ (id, _): (NodeId, Option<u64>),
        size: (usize, Duration),
    ) {
        if self.is_station(id) {
            self.traffic.iter_mut().for_each(|traffic| traffic.dequeue(id));
            let (vehicles, recorder) = accounts_of(&mut self.accounts);
            vehicles.frame_started(recorder, now, frame, size);
            self.hear(now, id, Heard::own(id, now + size.1));
        }
    }

    /// Shows the accounts how long each station has found the channel busy, and which frames are over.
    pub(super) fn sense(&mut self, now: Time) {
        let (vehicles, recorder) = accounts_of(&mut self.accounts);
        vehicles.settle(recorder, now);
        for (&id, node) in &mut self.nodes {
            node.broadcasts
                .iter_mut()
                .for_each(|own| vehicles.sense(recorder, now, id, own.carrier.busy_until(now)));
        }
    }

    /// Call it at each step of the road, when every station is at its place.
    pub(super) fn sample_road(&mut self, now: Time) {
        let operations =
            self.nodes.values_mut().map(|node| node.cx.cpu.job(now, Purpose::Own).backlog()).sum();
        let stations = self.nodes.values().filter_map(|node| node.broadcasts.as_ref());
        let slowing = stations.map(|own| 1.0 / own.pace(now).rate).sum();
        let (vehicles, recorder) = accounts_of(&mut self.accounts);
        vehicles.road_stepped(recorder, now, operations, slowing);
    }

    /// Call [`Self::sense`] first.
    pub(super) fn remove_station(&mut self, now: Time, id: NodeId) {
        let (vehicles, recorder) = accounts_of(&mut self.accounts);
        for (_, message, _) in self.nodes.remove(&id).iter().flat_map(Node::held_messages) {
            recorder.message_lost(original(message), id, Loss::Departed);
        }
        vehicles.station_left(recorder, now, id);
    }
}

/// A copy that is replayed while the first is being checked must not take its place in the user's simulator. So there
/// each arrival has a number of its own, above the bits that name its message.
const MESSAGE_BITS: u32 = 40;
const ARRIVALS: usize = 1 << 22;

pub(super) fn copy_of(MessageId(message): MessageId, arrival: usize) -> MessageId {
    MessageId(message | (1 + arrival % ARRIVALS) << MESSAGE_BITS)
}

pub(super) fn original(MessageId(copy): MessageId) -> MessageId {
    MessageId(copy % (1 << MESSAGE_BITS))
}
