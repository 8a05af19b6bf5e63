//! A plan under way: it tells each node when its suites change, and keeps the account of the rekeying.

use std::collections::{BTreeMap, VecDeque};

use rand::RngExt;

use super::Plan;
use crate::event::{MessageId, NodeId};
use crate::metrics::{Results, percentile_ms};
use crate::table::{Cell, Table};
use crate::time::{Time, milliseconds};
use crate::{random, row, wired};

const ROOT: NodeId = 0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Negotiation {
    /// As in EDHOC: the initiator's first suite that the responder supports.
    WholeSuites,
    /// As in TLS: the KEM and the signature are each agreed by themselves.
    EachAlgorithm,
}

/// The names of a KEM and a signature.
pub type Choice = (String, String);

struct Member {
    group: usize,
    supports: Vec<usize>,
    /// When each change reaches it, and that change's place in the plan.
    changes: VecDeque<(Time, usize)>,
    /// The best that it has in common with the root.
    target: Option<Choice>,
    /// What it last agreed on, while both ends support that.
    in_use: Option<Choice>,
    /// Its place in `rekeys`, while it is unfinished.
    open: Option<usize>,
}

/// A change has altered one node's target.
#[derive(Default)]
struct Rekey {
    node: NodeId,
    changed: Time,
    target: Option<Choice>,
    /// Whether a handshake has begun since.
    attempted: bool,
    done: Option<Time>,
    messages_sent: u64,
    messages_delivered: u64,
}

pub struct Fleet {
    plan: Plan,
    negotiation: Negotiation,
    members: Vec<Member>,
    rekeys: Vec<Rekey>,
    /// The messages generated during a rekey and not delivered yet.
    meanwhile: BTreeMap<MessageId, usize>,
}

impl Fleet {
    pub fn new(plan: Plan, negotiation: Negotiation, seed: u64, nodes: u32) -> Self {
        let member = |(node, group): (NodeId, usize)| {
            let mut changes = VecDeque::<(Time, usize)>::new();
            for (place, change) in plan.changes.iter().enumerate().filter(|(_, c)| c.groups.contains(&group))
            {
                let share = if node == ROOT {
                    0.0
                } else {
                    random::stream(seed, node, &format!("change {place}")).random()
                };
                let arrival = change.time + change.spread.mul_f64(share);
                // A later change does not overtake an earlier one.
                changes.push_back((changes.back().map_or(arrival, |(last, _)| arrival.max(*last)), place));
            }
            let supports = plan.groups[group].supports.clone();
            Member { group, supports, changes, target: None, in_use: None, open: None }
        };
        let members = (0..).zip(plan.assign(seed, nodes)).map(member).collect();
        let mut fleet = Self { plan, negotiation, members, rekeys: Vec::new(), meanwhile: BTreeMap::new() };
        for node in 1..nodes {
            fleet.member(node).target = fleet.common(node).into_iter().next();
        }
        fleet
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The preferred suite first.
    pub fn supported(&self, node: NodeId) -> &[usize] {
        &self.members[node as usize].supports
    }

    /// The suites that a node needs an identity for.
    pub fn ever_supported(&self, node: NodeId) -> Vec<usize> {
        self.plan.ever_supported(self.members[node as usize].group)
    }

    pub fn poll_timeout(&self, node: NodeId) -> Option<Time> {
        self.members[node as usize].changes.front().map(|(due, _)| *due)
    }

    /// Returns whether the node's suites have changed.
    pub fn handle_timeout(&mut self, now: Time, node: NodeId) -> bool {
        let before = self.poll_timeout(node).filter(|due| *due <= now).map(|_| self.supported(node).to_vec());
        while let Some(&(_, place)) = self.member(node).changes.front().filter(|(due, _)| *due <= now) {
            self.member(node).changes.pop_front();
            self.member(node).supports = self.plan.changes[place].supports.clone();
            let affected = if node == ROOT { 1..self.members.len() as NodeId } else { node..node + 1 };
            affected.for_each(|node| self.retarget(node, self.plan.changes[place].time));
        }
        before.is_some_and(|before| before != self.supported(node))
    }

    pub fn handshake_attempted(&mut self, node: NodeId) {
        if let Some(open) = self.member(node).open {
            self.rekeys[open].attempted = true;
        }
    }

    /// One that began before the change may still have agreed on the old suite.
    pub fn handshake_completed(&mut self, now: Time, node: NodeId, agreed: Choice) {
        let member = &mut self.members[node as usize];
        member.in_use = Some(agreed);
        if let Some(rekey) = member.open.map(|open| &mut self.rekeys[open])
            && rekey.target.is_some()
            && (rekey.attempted || rekey.target == member.in_use)
        {
            (rekey.done, member.open) = (Some(now), None);
        }
    }

    pub fn message_generated(&mut self, node: NodeId, message: MessageId) {
        if let Some(open) = self.member(node).open {
            self.rekeys[open].messages_sent += 1;
            self.meanwhile.insert(message, open);
        }
    }

    pub fn message_delivered(&mut self, message: MessageId) {
        if let Some(rekey) = self.meanwhile.remove(&message) {
            self.rekeys[rekey].messages_delivered += 1;
        }
    }

    pub fn names(&self, suite: usize) -> Choice {
        let (_, algorithms) = &self.plan.suites[suite];
        (algorithms.kem.to_string(), algorithms.signer.to_string())
    }

    fn member(&mut self, node: NodeId) -> &mut Member {
        &mut self.members[node as usize]
    }

    /// All that a node and the root could agree on, the node's favourite first.
    fn common(&self, node: NodeId) -> Vec<Choice> {
        let [own, root] = [node, ROOT].map(|end| self.supported(end).iter().map(|&suite| self.names(suite)));
        let root: Vec<_> = root.collect();
        if self.negotiation == Negotiation::WholeSuites {
            return own.filter(|suite| root.contains(suite)).collect();
        }
        let kems = own.clone().map(|(kem, _)| kem).filter(|kem| root.iter().any(|theirs| theirs.0 == *kem));
        let signatures = own.map(|(_, name)| name).filter(|name| root.iter().any(|theirs| theirs.1 == *name));
        kems.flat_map(|kem| signatures.clone().map(move |signature| (kem.clone(), signature))).collect()
    }

    fn retarget(&mut self, node: NodeId, changed: Time) {
        let common = self.common(node);
        let (member, target) = (&mut self.members[node as usize], common.first().cloned());
        member.in_use.take_if(|choice| !common.contains(choice));
        if target == member.target {
            return;
        }
        member.target.clone_from(&target);
        match member.open.map(|open| &mut self.rekeys[open]) {
            _ if target.is_some() && target == member.in_use => member.open = None,
            // One change reaches the root and the node at different times.
            Some(rekey) if rekey.changed == changed => (rekey.target, rekey.attempted) = (target, false),
            _ => {
                member.open = Some(self.rekeys.len());
                self.rekeys.push(Rekey { node, changed, target, ..Rekey::default() });
            }
        }
    }

    /// Adds its columns and tables, unless the plan is fixed.
    pub fn finish(self, results: &mut Results) {
        if self.plan.is_fixed() {
            return;
        }
        let is_open = |place: usize| self.members[self.rekeys[place].node as usize].open == Some(place);
        let mut table = Table::new([
            "node",
            "group",
            "change_s",
            "kem",
            "signature",
            "outcome",
            "rekey_ms",
            "messages_sent",
            "messages_lost",
        ]);
        let (mut times, mut lost) = (Vec::new(), 0);
        for (place, rekey) in self.rekeys.iter().enumerate() {
            let time = rekey.done.map(|done| done - rekey.changed);
            let outcome = match (&rekey.target, time) {
                (None, _) => "no_common_suite",
                (_, Some(_)) => "completed",
                _ if is_open(place) => "unfinished",
                _ => "superseded",
            };
            times.extend(matches!(outcome, "completed" | "unfinished").then_some(time));
            lost += rekey.messages_sent - rekey.messages_delivered;
            let (kem, signature) = rekey.target.clone().unzip();
            table.push(row![
                rekey.node,
                &self.plan.groups[self.members[rekey.node as usize].group].name,
                rekey.changed.seconds(),
                kem,
                signature,
                outcome,
                time.map(milliseconds),
                rekey.messages_sent,
                rekey.messages_sent - rekey.messages_delivered,
            ]);
        }
        let changes = !self.plan.changes.is_empty();
        let percentile = |percent| Cell::from(percentile_ms(times.iter().copied(), percent));
        wired::add_cells(
            results,
            [
                ("rekeys_wanted", changes.then_some(times.len()).into()),
                ("rekeys_completed", changes.then(|| times.iter().flatten().count()).into()),
                ("rekey_p50_ms", percentile(50)),
                ("rekey_p95_ms", percentile(95)),
                ("rekey_fleet_ms", percentile(100)),
                ("rekey_messages_lost", changes.then_some(lost).into()),
                (
                    "nodes_without_suite",
                    self.members[1..].iter().filter(|m| m.target.is_none()).count().into(),
                ),
            ],
        );
        results.tables.push(("suites.csv", self.suite_table()));
        results.tables.extend(changes.then_some(("rekeys.csv", table)));
    }

    fn suite_table(&self) -> Table {
        let mut table = Table::new(["node", "group", "supports", "has_common_suite", "kem", "signature"]);
        for (node, member) in (0..).zip(&self.members) {
            let names: Vec<_> =
                member.supports.iter().map(|&suite| self.plan.suites[suite].0.as_str()).collect();
            let (kem, signature) = member.in_use.clone().unzip();
            let common = (node != ROOT).then_some(member.target.is_some());
            table.push(row![
                node,
                &self.plan.groups[member.group].name,
                names.join(" "),
                common,
                kem,
                signature
            ]);
        }
        table
    }
}
