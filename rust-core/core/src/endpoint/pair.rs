//! Two endpoints joined in virtual time, without a simulator.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;
use std::time::Duration;

use super::{Endpoint, Path, Settings};
use crate::cpu::Cpu;
use crate::crypto::{Kem, Signer};
use crate::device::Profile;
use crate::event::{Event, NodeId};
use crate::security::credentials::{Credentials, Provisioner};
use crate::time::Time;

/// Nodes 0 and 1.
pub struct Pair {
    pub ends: [Endpoint; 2],
    pub now: Time,
    /// Everything that either end has reported, in order.
    pub log: Vec<(Time, NodeId, Event)>,
    /// By arrival, then by the place of their `Transmit` in the log.
    in_flight: BinaryHeap<Reverse<(Time, usize)>>,
}

impl Pair {
    pub fn new(
        seed: u64,
        settings: &Settings,
        (kem, signer, credentials): (&Kem, &Signer, Credentials),
        device: Profile,
        path: Path,
    ) -> Self {
        let mut provisioner = Provisioner::new(seed);
        let identities = [0, 1].map(|node| provisioner.issue(node, kem, signer, credentials));
        let device = Rc::new(device);
        let ends = [0, 1].map(|node| {
            let mut end = Endpoint::new(
                seed,
                node as NodeId,
                settings.clone(),
                identities[node].clone(),
                Cpu::new(seed, node as NodeId, device.clone()),
            );
            end.add_peer(1 - node as NodeId, Rc::clone(&identities[1 - node].contact), path);
            end
        });
        Self { ends, now: Time::ZERO, log: Vec::new(), in_flight: BinaryHeap::new() }
    }

    /// Runs until nothing is left to happen before `end`. `link` gives the delay of each copy of a datagram that arrives.
    pub fn run(&mut self, end: Time, mut link: impl FnMut() -> Vec<Duration>) {
        loop {
            for (node, endpoint) in (0..).zip(&mut self.ends) {
                for event in endpoint.poll_events() {
                    if matches!(event, Event::Transmit { .. }) {
                        self.in_flight.extend(
                            link().into_iter().map(|delay| Reverse((self.now + delay, self.log.len()))),
                        );
                    }
                    self.log.push((self.now, node, event));
                }
            }
            let arrival = self.in_flight.peek().map(|Reverse((at, _))| *at);
            let timeouts = self.ends.iter().filter_map(Endpoint::poll_timeout);
            let Some(next) = timeouts.chain(arrival).min().filter(|next| *next < end) else { return };
            self.now = self.now.max(next);
            if arrival == Some(next)
                && let Some(Reverse((_, place))) = self.in_flight.pop()
                && let (_, from, Event::Transmit { peer, datagram, purpose }) = &self.log[place]
            {
                self.ends[*peer as usize].handle_datagram(self.now, *from, datagram, *purpose);
            } else {
                self.ends.iter_mut().for_each(|end| end.handle_timeout(self.now));
            }
        }
    }
}
