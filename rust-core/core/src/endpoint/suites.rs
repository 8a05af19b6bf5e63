//! The suites of a node that negotiates them, by their numbers in EDHOC.

use std::collections::BTreeMap;

use super::Peer;
use crate::security::credentials::Identity;
use crate::security::edhoc::Parties;

/// A node that does not negotiate has one identity, and its peers know its algorithms beforehand.
pub(super) struct Suites {
    pub identity: Identity,
    pub identities: BTreeMap<i8, Identity>,
    /// The preferred first. Empty if the node does not negotiate.
    pub supported: Vec<i8>,
}

impl Suites {
    pub fn new(identity: Identity) -> Self {
        Self { identity, identities: BTreeMap::new(), supported: Vec::new() }
    }

    pub fn parties<'a>(&'a self, peer: &'a Peer, suite: Option<i8>) -> Parties<'a> {
        let own = suite.map_or(&self.identity, |suite| &self.identities[&suite]);
        // A flipped bit can select a suite that the peer does not have. Its certificate then fails.
        Parties { own, peer: suite.and_then(|suite| peer.contacts.get(&suite)).unwrap_or(&peer.contact) }
    }

    pub fn allows(&self, suite: Option<i8>) -> bool {
        suite.is_none_or(|suite| self.supported.contains(&suite))
    }
}
