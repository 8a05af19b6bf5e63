//! Crypto-agility in a mesh: a plan's suites as EDHOC's, with an identity in each.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Config, Node, ROOT};
use crate::endpoint::Endpoint;
use crate::event::{Event, NodeId};
use crate::security::agility::{Fleet, Negotiation, Plan};
use crate::security::credentials::Provisioner;
use crate::security::edhoc::negotiation::suite_ids;
use crate::time::Time;

pub(super) struct Migration {
    pub fleet: Fleet,
    /// EDHOC's number for each of the plan's suites.
    ids: Vec<i8>,
}

impl Migration {
    /// Each node gets an identity, before the run, in every suite that it will ever support.
    pub fn new(config: &Config, plan: &Plan, provisioner: &mut Provisioner, nodes: &mut [Node]) -> Self {
        let plan = if config.modelled { plan.clone().modelled() } else { plan.clone() };
        let suites = plan.algorithms();
        let ids = suite_ids(&suites).expect("the scenario was checked");
        let fleet = Fleet::new(plan, Negotiation::WholeSuites, config.seed, nodes.len() as u32);
        let migration = Self { fleet, ids };
        let mut at_root = BTreeMap::new();
        for node in 0..nodes.len() as NodeId {
            for place in migration.fleet.ever_supported(node) {
                let (id, suite) = (migration.ids[place], &suites[place]);
                let identity = provisioner.issue(node, &suite.kem, &suite.signer, config.credentials);
                let contact = Rc::clone(&identity.contact);
                let endpoint = &mut nodes[node as usize].endpoint;
                endpoint.add_suite(id, identity);
                if node == ROOT {
                    at_root.insert(id, contact);
                } else if let Some(root) = at_root.get(&id) {
                    endpoint.add_peer_suite(ROOT, id, Rc::clone(root));
                    nodes[ROOT as usize].endpoint.add_peer_suite(node, id, contact);
                }
            }
            migration.configure(Time::ZERO, node, &mut nodes[node as usize].endpoint);
        }
        migration
    }

    pub fn handle_timeout(&mut self, now: Time, node: NodeId, endpoint: &mut Endpoint) {
        if self.fleet.handle_timeout(now, node) {
            self.configure(now, node, endpoint);
        }
    }

    pub fn observe(&mut self, now: Time, node: NodeId, endpoint: &Endpoint, event: &Event) {
        match *event {
            Event::HandshakeAttempt { .. } => self.fleet.handshake_attempted(node),
            Event::HandshakeCompleted { peer } => {
                if let Some(place) = self.ids.iter().position(|id| Some(*id) == endpoint.suite_in_use(peer)) {
                    self.fleet.handshake_completed(now, node, self.fleet.names(place));
                }
            }
            Event::Deliver { message, .. } => self.fleet.message_delivered(message),
            _ => {}
        }
    }

    fn configure(&self, now: Time, node: NodeId, endpoint: &mut Endpoint) {
        endpoint.support(now, self.fleet.supported(node).iter().map(|&place| self.ids[place]).collect());
    }
}
