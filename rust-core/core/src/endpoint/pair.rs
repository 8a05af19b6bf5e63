//! Two endpoints joined in virtual time, without a simulator.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use super::{Endpoint, Path, Settings};
use crate::crypto::{Kem, Signer};
use crate::device::Profile;
use crate::event::{Event, NodeId, Purpose};
use crate::security::credentials::Provisioner;
use crate::time::Time;

/// Nodes 0 and 1.
pub struct Pair {
    pub ends: [Endpoint; 2],
    pub now: Time,
    /// Everything that either end has reported, in order.
    pub log: Vec<(Time, NodeId, Event)>,
    /// By arrival, then by order of sending.
    in_flight: BTreeMap<(Time, usize, usize), (NodeId, Vec<u8>, Purpose)>,
}

impl Pair {
    pub fn new(
        seed: u64,
        settings: &Settings,
        (kem, signer): (&Kem, &Signer),
        device: Profile,
        path: Path,
    ) -> Self {
        let mut provisioner = Provisioner::new(seed);
        let identities = [0, 1].map(|node| provisioner.issue(node, kem, signer));
        let device = Rc::new(device);
        let ends = [0, 1].map(|node| {
            let mut end = Endpoint::new(
                seed,
                node as NodeId,
                settings.clone(),
                identities[node].clone(),
                device.clone(),
            );
            end.add_peer(1 - node as NodeId, Rc::clone(&identities[1 - node].contact), path);
            end
        });
        Self { ends, now: Time::ZERO, log: Vec::new(), in_flight: BTreeMap::new() }
    }

    /// Runs until nothing is left to happen before `end`. `link` gives the delay of each copy of a datagram that arrives.
    pub fn run(&mut self, end: Time, mut link: impl FnMut() -> Vec<Duration>) {
        loop {
            for (node, endpoint) in (0..).zip(&mut self.ends) {
                for event in endpoint.poll_events() {
                    if let Event::Transmit { peer, datagram, purpose } = &event {
                        for (copy, delay) in link().into_iter().enumerate() {
                            self.in_flight.insert(
                                (self.now + delay, self.log.len(), copy),
                                (*peer, datagram.clone(), *purpose),
                            );
                        }
                    }
                    self.log.push((self.now, node, event));
                }
            }
            let arrival = self.in_flight.keys().next().map(|(at, ..)| *at);
            let timeouts = self.ends.iter().filter_map(Endpoint::poll_timeout);
            let Some(next) = timeouts.chain(arrival).min().filter(|next| *next < end) else { return };
            self.now = self.now.max(next);
            match self.in_flight.first_entry().filter(|entry| entry.key().0 <= self.now) {
                Some(entry) => {
                    let (to, datagram, purpose) = entry.remove();
                    self.ends[to as usize].handle_datagram(self.now, 1 - to, &datagram, purpose);
                }
                None => self.ends.iter_mut().for_each(|end| end.handle_timeout(self.now)),
            }
        }
    }
}
