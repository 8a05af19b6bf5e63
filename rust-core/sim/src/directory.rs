//! What is provisioned before a run, at no cost: the authorities, and each node's identity.
//!
//! An identity depends only on the seed and its node, so it is made when it is first needed.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use pqsim_base::ids::{MessageId, NodeId, ROOT};
use pqsim_protocols::Algorithms;
use pqsim_protocols::credentials::{Authentication, Identity, Policy, Provisioner, Psk};
use pqsim_protocols::ieee1609::pki::Pki;

use crate::settings::Settings;

pub struct Directory {
    /// Those among which nodes negotiate.
    pub suites: Vec<Algorithms>,
    /// The vehicles' authorities.
    pub pki: Rc<Pki>,
    /// For the accounts and the faults only: by initiator and responder, the message in their latest combined request.
    /// Its datagrams count as the handshake's, so they have no room for this label.
    pub combined_labels: RefCell<BTreeMap<(NodeId, NodeId), MessageId>>,
    provisioner: RefCell<Provisioner>,
    members: RefCell<BTreeMap<NodeId, Member>>,
}

struct Member {
    /// By suite.
    policies: BTreeMap<Option<usize>, Policy>,
    /// By suite, and whether it is for signing.
    identities: BTreeMap<(Option<usize>, bool), Rc<Identity>>,
}

impl Directory {
    pub fn new(seed: u64, suites: Vec<Algorithms>) -> Rc<Self> {
        Rc::new(Self {
            suites,
            pki: Pki::new(seed),
            combined_labels: RefCell::default(),
            provisioner: Provisioner::new(seed).into(),
            members: RefCell::default(),
        })
    }

    pub fn enrol(&self, node: NodeId, settings: &Settings) {
        let (own, suites) = (settings.algorithms(), (0..).map(Some).zip(&self.suites));
        let policy = |(suite, algorithms)| (suite, settings.security.policy(algorithms, node == ROOT));
        let policies = suites.chain([(None, &own)]).map(policy).collect();
        self.members.borrow_mut().insert(node, Member { policies, identities: BTreeMap::new() });
    }

    /// A node's signing identity in one of the suites, or else under its own algorithms. Its peers read only the contact.
    pub fn identity(&self, node: NodeId, suite: Option<usize>) -> Rc<Identity> {
        self.issue(node, suite, Some(Authentication::Signature))
    }

    /// The identity with which it shakes hands, which need not sign.
    pub fn handshake_identity(&self, node: NodeId, suite: Option<usize>) -> Rc<Identity> {
        self.issue(node, suite, None)
    }

    pub fn psk(&self, initiator: NodeId, responder: NodeId, suite: Option<usize>) -> Psk {
        let identity = self.handshake_identity(initiator, suite);
        self.provisioner.borrow().psk(initiator, responder, &identity.contact.policy)
    }

    fn issue(
        &self,
        node: NodeId,
        suite: Option<usize>,
        authentication: Option<Authentication>,
    ) -> Rc<Identity> {
        let mut members = self.members.borrow_mut();
        let member = members.get_mut(&node).expect("a node is enrolled before any other meets it");
        let policy = &member.policies[&suite];
        let authentication = authentication.unwrap_or(policy.authentication);
        let issue =
            || self.provisioner.borrow_mut().issue(node, Policy { authentication, ..policy.clone() }).into();
        Rc::clone(
            member
                .identities
                .entry((suite, authentication == Authentication::Signature))
                .or_insert_with(issue),
        )
    }
}
