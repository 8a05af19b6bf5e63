//! What a node will do when a timer runs out, or when its CPU gets that far.

use std::collections::{BTreeMap, BTreeSet};

use pqsim_base::ids::{NodeId, Purpose};
use pqsim_base::time::{Time, earliest};

use pqsim_protocols::ieee1609::wsmp::Address;

use crate::event::Event;
use crate::tcp::ConnectionId;

/// A timer that can be moved or stopped. Those of one instant run in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Timer {
    Suites,
    Forger,
    Application(usize),
    Services,
    Channel(NodeId),
    Routing,
    Congestion,
}

/// What has been put off, as a rule until the CPU is done with it.
#[derive(Debug)]
pub enum Deferred {
    Report(Event),
    Broadcast(Purpose, Vec<u8>),
    /// The broadcasts that follow have this source.
    ChangeAddress(Address),
    /// The session of the node's broadcasts is woken with this number, which is its own to choose.
    Wake(u32),
    Stream(StreamStep),
    /// A socket must have its keys by now.
    SocketDeadline(ConnectionId),
}

#[derive(Debug)]
pub enum StreamStep {
    Report(Event),
    Established(ConnectionId),
    Accepted(ConnectionId),
    /// The client is finished with the connection.
    Ended(ConnectionId),
    Deadline(ConnectionId),
    Retry,
}

#[derive(Debug, Default)]
pub struct Agenda {
    timers: BTreeMap<Timer, Time>,
    by_time: BTreeSet<(Time, Timer)>,
    /// The number keeps what is due at one instant in order.
    deferred: BTreeMap<(Time, u64), Deferred>,
    added: u64,
}

impl Agenda {
    pub fn set(&mut self, timer: Timer, due: Option<Time>) {
        if let Some(earlier) = self.timers.remove(&timer) {
            self.by_time.remove(&(earlier, timer));
        }
        self.timers.extend(due.map(|due| (timer, due)));
        self.by_time.extend(due.map(|due| (due, timer)));
    }

    pub fn defer(&mut self, until: Time, what: Deferred) {
        self.deferred.insert((until, self.added), what);
        self.added += 1;
    }

    pub fn next(&self) -> Option<Time> {
        earliest([
            self.by_time.first().map(|(due, _)| *due),
            self.deferred.keys().next().map(|(due, _)| *due),
        ])
    }

    /// Stops and returns the first timer that has run out.
    pub fn take_timer(&mut self, now: Time) -> Option<Timer> {
        let &(_, timer) = self.by_time.first().filter(|(due, _)| *due <= now)?;
        self.set(timer, None);
        Some(timer)
    }

    pub fn take_deferred(&mut self, now: Time) -> Option<Deferred> {
        self.deferred.first_entry().filter(|entry| entry.key().0 <= now).map(|entry| entry.remove())
    }

    pub fn deferred(&self) -> impl Iterator<Item = &Deferred> {
        self.deferred.values()
    }
}
