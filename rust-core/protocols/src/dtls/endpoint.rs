//! All that a node has going with one peer: its own handshake, the peer's, and the keys of the latest ones.

use std::collections::VecDeque;
use std::rc::Rc;

use pqsim_base::ids::{NodeId, Purpose};
use pqsim_base::random::Stream;
use pqsim_base::time::{Time, earliest};
use pqsim_device::cpu::Cpu;
use rand::RngExt;

use super::config::{Agreed, Config, Limits, Role};
use super::connection::{Connection, State, Turn};
use super::fragment::{CLIENT_HELLO, Fragment};
use super::handshake::Tickets;
use super::listener::Listener;
use super::record::{
    self, ACK, ALERT, APPLICATION_DATA, Arrived, Epoch, HANDSHAKE, PlainWriter, Protected, Record,
};
use crate::HandshakeFailure;
use crate::tls::environment::Environment;

/// Records under earlier keys may still be on their way, so this many connections that were established are kept.
const KEPT: usize = 4;

#[derive(Debug, Clone, PartialEq)]
pub enum Event {
    /// The peer's hello has started a handshake.
    Accepted,
    /// A client has had its last flight acknowledged, or a server has checked it.
    Established(Role, Agreed),
    Failed(Role, HandshakeFailure),
    /// The peer has closed the connection that was in use, in which this end had that role.
    Closed(Role),
}

/// Why a record was not used. Its sender is not told.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Discarded {
    /// It is malformed, or fails its check under all keys.
    Invalid,
    Replayed,
    /// Its connection has been closed.
    Closed,
}

#[derive(Debug)]
pub struct Transmit {
    pub bytes: Vec<u8>,
    /// Whose handshake it belongs to.
    pub purpose: Purpose,
    /// The flight that it is part of, counting both ends' from 1. An ACK of less than a whole flight counts as part of
    /// that flight.
    pub flight: u8,
}

/// The connection over which an endpoint sends.
#[derive(Debug, Clone, PartialEq)]
pub struct InUse {
    pub role: Role,
    pub agreed: Agreed,
    pub since: Time,
    pub records: u64,
}

pub struct Endpoint {
    /// This node and its peer.
    ends: [NodeId; 2],
    config: Rc<Config>,
    pub limits: Limits,
    random: Stream,
    listener: Listener,
    /// The latest first.
    connections: VecDeque<Connection>,
    plain: PlainWriter,
    tickets: Tickets,
    events: VecDeque<Event>,
}

impl Endpoint {
    pub fn new(ends: [NodeId; 2], config: Config, limits: Limits, mut random: Stream) -> Self {
        let (connections, plain, tickets, events) = Default::default();
        let listener = Listener::new(random.random());
        Self { ends, config: Rc::new(config), limits, random, listener, connections, plain, tickets, events }
    }

    /// Starts a handshake as the client, in place of any that it has under way. Keys in use serve until it is over.
    pub fn connect(&mut self, now: Time, cpu: &mut Cpu) {
        let config = Rc::clone(&self.config);
        let connection = self.turn(now, cpu, Role::Client, |turn, _| Connection::connect(turn, config));
        self.add(connection);
    }

    /// Gives up its own handshake, and reports nothing of it.
    pub fn abandon(&mut self) {
        self.connections
            .retain(|connection| !(connection.role() == Role::Client && connection.is_under_way()));
    }

    /// Forgets its connections, and tells the peer nothing. Its tickets stay.
    pub fn forget_connections(&mut self) {
        self.connections.clear();
    }

    pub fn is_connecting(&self) -> bool {
        self.connections
            .iter()
            .any(|connection| connection.role() == Role::Client && connection.is_under_way())
    }

    /// Forgets all tickets, and closes the connections whose algorithms it no longer supports.
    pub fn reconfigure(&mut self, config: Config) {
        for connection in
            self.connections.iter_mut().filter(|connection| !matches!(connection.state, State::Closed(_)))
        {
            if connection.handshake.agreed().is_some_and(|agreed| !config.allows(connection.role(), &agreed))
            {
                if connection.is_under_way() {
                    self.events.push_back(Event::Failed(connection.role(), HandshakeFailure::NoCommonSuite));
                }
                connection.close(!connection.is_superseded);
            }
        }
        (self.config, self.tickets) = (Rc::new(config), Tickets::default());
    }

    /// Returns the content of each record of application data, and what became of those that could not be read.
    pub fn handle(&mut self, now: Time, cpu: &mut Cpu, datagram: &[u8]) -> Vec<Result<Vec<u8>, Discarded>> {
        let (before, mut results) = (self.sending(), Vec::new());
        let before = before.map(|place| self.connections[place].role());
        let mut records = record::split(datagram).peekable();
        results.extend(records.peek().is_none().then_some(Err(Discarded::Invalid)));
        for record in records {
            match record {
                Arrived::Plain(record) => self.handle_plain(now, cpu, record),
                Arrived::Protected(record) => {
                    results.extend(self.handle_protected(now, cpu, record).transpose())
                }
            }
        }
        self.events.extend(before.filter(|_| self.sending().is_none()).map(Event::Closed));
        self.handle_timeout(now);
        results
    }

    fn handle_plain(&mut self, now: Time, cpu: &mut Cpu, record: Record) {
        let fragments =
            Fragment::decode(&record.content).filter(|_| record.kind == HANDSHAKE).unwrap_or_default();
        let hello = fragments.first().filter(|fragment| fragment.kind == CLIENT_HELLO);
        let wants = |connection: &Connection| match (record.kind, hello) {
            (_, Some(hello)) => connection.answers(hello),
            (ACK, _) => connection.state == State::Handshaking,
            // Anyone can send one, so it counts only where the server can have no keys.
            (ALERT, _) => connection.awaits_server_hello(),
            _ => connection.role() == Role::Client && connection.is_under_way(),
        };
        let places: Vec<_> =
            (0..self.connections.len()).filter(|&place| wants(&self.connections[place])).collect();
        for &place in &places {
            self.pass(now, cpu, place, record.clone());
        }
        for fragment in fragments.iter().filter(|fragment| fragment.kind == CLIENT_HELLO && places.is_empty())
        {
            if let Some(admitted) =
                self.listener.handle(now, (&self.config, &self.limits), record.number, fragment)
            {
                let config = Rc::clone(&self.config);
                let connection =
                    self.turn(now, cpu, Role::Server, |turn, _| Connection::accept(turn, config, admitted));
                self.events.extend((connection.state == State::Handshaking).then_some(Event::Accepted));
                self.add(connection);
            }
        }
    }

    /// Nothing in a record names its connection, so each one's keys are tried (RFC 9147 §5.11).
    fn handle_protected(
        &mut self,
        now: Time,
        cpu: &mut Cpu,
        record: Protected,
    ) -> Result<Option<Vec<u8>>, Discarded> {
        let mut connections = self.connections.iter_mut().enumerate();
        match connections.find_map(|(place, connection)| Some((place, connection.open(&record)?))) {
            Some((_, (_, false))) => Err(Discarded::Replayed),
            Some((place, (record, true))) if record.kind == APPLICATION_DATA => {
                self.pass(now, cpu, place, record).map(Some).ok_or(Discarded::Closed)
            }
            Some((place, (record, true))) => Ok(self.pass(now, cpu, place, record)),
            None => {
                let waiting = self.connections.iter_mut().find(|connection| connection.awaits_server_hello());
                let connection =
                    waiting.filter(|_| record.epoch == Epoch::Handshake).ok_or(Discarded::Invalid)?;
                connection.hold(now, &self.limits, record);
                Ok(None)
            }
        }
    }

    fn pass(&mut self, now: Time, cpu: &mut Cpu, place: usize, record: Record) -> Option<Vec<u8>> {
        let role = self.connections[place].role();
        self.turn(now, cpu, role, |turn, connections| connections[place].handle(turn, record))
    }

    fn turn<T>(
        &mut self,
        now: Time,
        cpu: &mut Cpu,
        role: Role,
        action: impl FnOnce(&mut Turn, &mut VecDeque<Connection>) -> T,
    ) -> T {
        let job = &mut cpu.job(now, self.purpose(role));
        let env = Environment { job, random: &mut self.random, now };
        action(&mut Turn { env, limits: &self.limits, tickets: &mut self.tickets }, &mut self.connections)
    }

    fn purpose(&self, role: Role) -> Purpose {
        Purpose::Handshake {
            initiator: self.ends[role as usize],
            responder: self.ends[role.other() as usize],
        }
    }

    /// It takes the place of any handshake in the same role that has not succeeded.
    fn add(&mut self, new: Connection) {
        let mut kept = 0..KEPT;
        self.connections
            .retain(|old| if old.has_succeeded { kept.next().is_some() } else { old.role() != new.role() });
        self.connections.push_front(new);
    }

    pub fn poll_timeout(&self) -> Option<Time> {
        earliest(self.connections.iter().map(|connection| connection.poll_timeout(&self.limits)))
    }

    pub fn handle_timeout(&mut self, now: Time) {
        for place in 0..self.connections.len() {
            let connection = &mut self.connections[place];
            let role = connection.role();
            match connection
                .handle_timeout(now, &self.limits)
                .map(|outcome| outcome.map(|()| connection.handshake.agreed()))
            {
                Some(Ok(agreed)) => {
                    self.events.push_back(Event::Established(
                        role,
                        agreed.expect("a handshake agrees before it ends"),
                    ));
                    self.connections.iter_mut().for_each(|other| other.is_superseded = other.has_succeeded);
                    self.connections[place].has_succeeded = true;
                }
                Some(Err(cause)) => self.events.push_back(Event::Failed(role, cause)),
                None => {}
            }
        }
    }

    pub fn poll_event(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    /// From when [`Self::poll_transmit`] has a datagram. That may be past, since the caller paces them.
    pub fn next_transmit(&self) -> Option<Time> {
        earliest(
            self.connections.iter().map(Connection::next_transmit).chain([self.listener.next_transmit()]),
        )
    }

    pub fn poll_transmit(&mut self, now: Time) -> Option<Transmit> {
        let is_due = |time: Option<Time>| time.is_some_and(|time| time <= now);
        let (role, (bytes, flight)) = if is_due(self.listener.next_transmit()) {
            (Role::Server, self.listener.transmit(now, &self.limits, &mut self.plain))
        } else {
            let connection =
                self.connections.iter_mut().find(|connection| is_due(connection.next_transmit()))?;
            (connection.role(), connection.transmit(now, &self.limits, &mut self.plain))
        };
        Some(Transmit { bytes, purpose: self.purpose(role), flight })
    }

    fn sending(&self) -> Option<usize> {
        let is_open = |connection: &Connection| matches!(connection.state, State::Established(_));
        self.connections.iter().position(|connection| is_open(connection) && !connection.is_superseded)
    }

    pub fn in_use(&self) -> Option<InUse> {
        let connection = &self.connections[self.sending()?];
        let State::Established(since) = connection.state else { return None };
        Some(InUse {
            role: connection.role(),
            agreed: connection.handshake.agreed()?,
            since,
            records: connection.sent,
        })
    }

    /// One record, unless there are no keys. `data` must be within [`super::MAX_PLAINTEXT`].
    pub fn protect(&mut self, data: &[u8]) -> Option<Vec<u8>> {
        let place = self.sending()?;
        self.connections[place].protect(data)
    }
}
