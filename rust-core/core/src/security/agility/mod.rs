//! Crypto-agility: which suites each node supports, how that changes during a run, and how the fleet follows.

mod fleet;

use std::time::Duration;

use rand::seq::SliceRandom;

pub use fleet::{Choice, Fleet, Negotiation};

use crate::crypto::{Kem, Signer};
use crate::event::NodeId;
use crate::random;
use crate::time::Time;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Algorithms {
    pub kem: Kem,
    pub signer: Signer,
}

impl Algorithms {
    #[must_use]
    pub fn modelled(self) -> Self {
        Self { kem: self.kem.modelled(), signer: self.signer.modelled() }
    }
}

/// Suites are named by their place in `suites`, and groups by theirs in `groups`. Node 0 is the root.
#[derive(Debug, Clone)]
pub struct Plan {
    /// Each with its name.
    pub suites: Vec<(String, Algorithms)>,
    pub groups: Vec<Group>,
    /// In the order of their times.
    pub changes: Vec<Change>,
}

#[derive(Debug, Clone)]
pub struct Group {
    pub name: String,
    pub members: Members,
    /// The preferred suite first.
    pub supports: Vec<usize>,
}

#[derive(Debug, Clone)]
pub enum Members {
    Nodes(Vec<NodeId>),
    /// So many, drawn from the nodes that no group lists. The root is never drawn.
    Drawn(usize),
    /// Whoever is in no other group.
    Rest,
}

#[derive(Debug, Clone)]
pub struct Change {
    pub time: Time,
    /// Each node but the root gets it at a time drawn within this.
    pub spread: Duration,
    pub groups: Vec<usize>,
    pub supports: Vec<usize>,
}

impl Plan {
    /// Every node supports one suite, for ever.
    pub fn fixed(algorithms: Algorithms) -> Self {
        let all = Group { name: "others".to_owned(), members: Members::Rest, supports: vec![0] };
        Self { suites: vec![("default".to_owned(), algorithms)], groups: vec![all], changes: Vec::new() }
    }

    pub fn is_fixed(&self) -> bool {
        self.groups.len() == 1 && self.changes.is_empty()
    }

    pub fn algorithms(&self) -> Vec<Algorithms> {
        self.suites.iter().map(|(_, algorithms)| algorithms.clone()).collect()
    }

    #[must_use]
    pub fn modelled(mut self) -> Self {
        self.suites.iter_mut().for_each(|(_, algorithms)| *algorithms = algorithms.clone().modelled());
        self
    }

    /// Every suite that a group supports at some time.
    pub fn ever_supported(&self, group: usize) -> Vec<usize> {
        let changes = self.changes.iter().filter(|change| change.groups.contains(&group));
        let mut all = self.groups[group].supports.clone();
        all.extend(changes.flat_map(|change| &change.supports));
        all.sort_unstable();
        all.dedup();
        all
    }

    /// Each node's group.
    fn assign(&self, seed: u64, nodes: u32) -> Vec<usize> {
        let mut assigned = vec![None; nodes as usize];
        for (place, group) in self.groups.iter().enumerate() {
            if let Members::Nodes(listed) = &group.members {
                listed.iter().for_each(|&node| assigned[node as usize] = Some(place));
            }
        }
        let mut free: Vec<_> = (1..assigned.len()).filter(|&node| assigned[node].is_none()).collect();
        free.shuffle(&mut random::stream(seed, 0, "groups"));
        let mut free = free.into_iter();
        for (place, group) in self.groups.iter().enumerate() {
            if let Members::Drawn(count) = group.members {
                free.by_ref().take(count).for_each(|node| assigned[node] = Some(place));
            }
        }
        let rest = self.groups.iter().position(|group| matches!(group.members, Members::Rest));
        assigned.into_iter().map(|group| group.or(rest).expect("a plan has a group for the rest")).collect()
    }
}
