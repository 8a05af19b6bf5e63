//! The account of one handshake, from its first attempt, and where its time went.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Recorder;
use super::results::timing_basis;
use crate::event::{HandshakeFailure, NodeId, Purpose, Work};
use crate::row;
use crate::table::Table;
use crate::time::{Time, milliseconds};

#[derive(Debug, Clone)]
pub(super) struct Handshake {
    initiator: NodeId,
    responder: NodeId,
    due: Time,
    first_attempt: Option<Time>,
    attempts: u32,
    pub last_failure: Option<HandshakeFailure>,
    /// When, and over how many hops.
    pub completed: Option<(Time, Option<u32>)>,
}

impl Handshake {
    pub fn new(due: Time, initiator: NodeId, responder: NodeId) -> Self {
        Self {
            initiator,
            responder,
            due,
            first_attempt: None,
            attempts: 0,
            last_failure: None,
            completed: None,
        }
    }

    pub fn attempt(&mut self, now: Time) {
        self.first_attempt.get_or_insert(now);
        self.attempts += 1;
    }

    fn span(&self) -> Option<(Time, Time)> {
        Some((self.first_attempt?, self.completed?.0))
    }

    pub fn total(&self) -> Option<Duration> {
        self.span().map(|(start, end)| end - start)
    }
}

/// How much of `window` the spans cover. Both ends may compute at once, and such time counts once.
fn covered(spans: impl Iterator<Item = (Time, Time)>, (start, end): (Time, Time)) -> Duration {
    let mut spans: Vec<_> = spans.collect();
    spans.sort_unstable();
    let (mut total, mut reached) = (Duration::ZERO, start);
    for (from, to) in spans {
        total += to.min(end) - from.max(reached);
        reached = reached.max(to);
    }
    total
}

impl Recorder {
    pub(super) fn handshake_table(&self, end: Time) -> Table {
        let mut work_of: BTreeMap<_, Vec<&Work>> = BTreeMap::new();
        for (_, work) in &self.work {
            if let Purpose::Handshake { initiator, responder } = work.purpose {
                work_of.entry((initiator, responder)).or_default().push(work);
            }
        }
        let mut table = Table::new([
            "node",
            "peer",
            "hops",
            "outcome",
            "attempts",
            "start_s",
            "total_ms",
            "crypto_ms",
            "cpu_wait_ms",
            "network_ms",
            "timing_basis",
        ]);
        for handshake in &self.handshakes {
            let work =
                work_of.get(&(handshake.initiator, handshake.responder)).map_or(&[][..], Vec::as_slice);
            let split = handshake.span().map(|span| {
                let crypto = covered(work.iter().map(|work| (work.start, work.start + work.cost)), span);
                let on_cpu = covered(work.iter().map(|work| (work.queued, work.start + work.cost)), span);
                [span.1 - span.0, crypto, on_cpu - crypto, (span.1 - span.0) - on_cpu].map(milliseconds)
            });
            let [total, crypto, cpu_wait, network] = split.map_or([None; 4], |parts| parts.map(Some));
            table.push(row![
                handshake.initiator,
                handshake.responder,
                handshake.completed.map_or_else(|| self.hops(handshake.initiator), |(_, hops)| hops),
                self.outcome(handshake, end),
                handshake.attempts,
                handshake.first_attempt.map(Time::seconds),
                total,
                crypto,
                cpu_wait,
                network,
                split.map(|_| timing_basis(work.iter().copied())),
            ]);
        }
        table
    }

    fn outcome(&self, handshake: &Handshake, end: Time) -> String {
        match (handshake.completed, handshake.last_failure) {
            (Some(_), _) => "completed",
            _ if self.node(handshake.initiator).killed.is_some() => "node_killed",
            (None, Some(cause)) => return cause.to_string(),
            _ if handshake.attempts > 0 => "in_progress",
            _ if handshake.due >= end => "not_started",
            _ => "no_route",
        }
        .to_owned()
    }
}
