//! One association: a handshake over records that can be lost, repeated and reordered, and then its keys.

use std::collections::BTreeMap;
use std::rc::Rc;

use pqsim_base::time::{Time, earliest};

use super::alert::{self, Alert};
use super::config::{Config, Limits, Role, WINDOW};
use super::flight::Flight;
use super::fragment::{Fragment, Partial};
use super::handshake::{Handshake, Tickets};
use super::listener::Admitted;
use super::receipts::{self, Receipts};
use super::record::{
    ACK, ALERT, APPLICATION_DATA, Epoch, HANDSHAKE, PlainWriter, Protected, Record, Traffic,
};
use crate::HandshakeFailure;
use crate::tls::environment::Environment;

/// More messages than a flight has.
const LOOKAHEAD: u16 = 8;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum State {
    Handshaking,
    /// The outcome is known, and counts from this time, when the CPU has got that far.
    Deciding(Time, Result<(), HandshakeFailure>),
    Established(Time),
    /// With what it tells a peer that goes on sending.
    Closed(Option<Alert>),
}

/// What a connection borrows from its endpoint for one call.
pub struct Turn<'a, 'cpu> {
    pub env: Environment<'a, 'cpu>,
    pub limits: &'a Limits,
    pub tickets: &'a mut Tickets,
}

pub struct Connection {
    pub handshake: Handshake,
    pub state: State,
    deadline: Time,
    /// For reading and for writing.
    keys: BTreeMap<Epoch, [Traffic; 2]>,
    /// A server's: the hello that it answers.
    hello: Option<Partial>,
    inbox: BTreeMap<u16, (Epoch, Partial)>,
    next_message: u16,
    /// The first message of the peer's next flight. Those before it have been answered.
    unanswered: u16,
    /// Records that overtook the ServerHello.
    early: Vec<Protected>,
    receipts: Receipts,
    flight: Flight,
    /// The number of this end's latest flight, counting both ends' from 1.
    flights: u8,
    alert_is_due: bool,
    /// How many records of application data it has protected.
    pub sent: u64,
    /// It has been established, even if it is closed now.
    pub has_succeeded: bool,
    /// A later connection has taken over the sending.
    pub is_superseded: bool,
}

impl Connection {
    fn new(turn: &Turn, handshake: Handshake) -> Self {
        Self {
            handshake,
            state: State::Handshaking,
            deadline: turn.env.now + turn.limits.handshake_timeout,
            keys: BTreeMap::new(),
            hello: None,
            inbox: BTreeMap::new(),
            next_message: 0,
            unanswered: 0,
            early: Vec::new(),
            receipts: Receipts::default(),
            flight: Flight::default(),
            flights: 1,
            alert_is_due: false,
            sent: 0,
            has_succeeded: false,
            is_superseded: false,
        }
    }

    pub fn connect(turn: &mut Turn, config: Rc<Config>) -> Self {
        let handshake = Handshake::connect(&mut turn.env, config, turn.limits, turn.tickets);
        let mut connection = Self::new(turn, handshake);
        connection.flight.start(&std::mem::take(&mut connection.handshake.outgoing), turn.limits);
        connection
    }

    pub fn accept(turn: &mut Turn, config: Rc<Config>, admitted: Admitted) -> Self {
        let (handshake, outcome) = Handshake::accept(&mut turn.env, config, turn.tickets, &admitted);
        let Admitted { message, receipts, .. } = admitted;
        let (next_message, flights) = (message.sequence + 1, 2 * message.sequence as u8);
        let mut connection =
            Self { next_message, flights, receipts, hello: Some(message), ..Self::new(turn, handshake) };
        connection.follow(turn, outcome);
        connection
    }

    pub fn role(&self) -> Role {
        self.handshake.role
    }

    pub fn is_under_way(&self) -> bool {
        matches!(self.state, State::Handshaking | State::Deciding(..))
    }

    pub fn answers(&self, fragment: &Fragment) -> bool {
        self.hello.as_ref().is_some_and(|hello| hello.agrees_with(fragment))
    }

    pub fn awaits_server_hello(&self) -> bool {
        self.state == State::Handshaking && self.handshake.epoch == Epoch::Plain
    }

    /// As [`Traffic::open`].
    pub fn open(&mut self, record: &Protected) -> Option<(Record, bool)> {
        self.keys.get_mut(&record.epoch)?[0].open(record)
    }

    /// Keeps a record until the ServerHello brings its keys. The ACK that follows tells the server what is missing.
    pub fn hold(&mut self, now: Time, limits: &Limits, record: Protected) {
        self.early.drain(..self.early.len().saturating_sub(2 * WINDOW));
        self.early.push(record);
        self.receipts.due = Some(now + limits.ack_delay);
    }

    /// Returns application data, if it may be used.
    pub fn handle(&mut self, turn: &mut Turn, record: Record) -> Option<Vec<u8>> {
        let (now, epoch) = (turn.env.now, record.number.0);
        match (self.state, record.kind) {
            (State::Closed(_), ALERT | ACK) | (State::Deciding(_, Err(_)), _) => {}
            // Alerts are not acknowledged, so one is sent again for each record that shows it to have been lost.
            (State::Closed(alert), _) => self.alert_is_due = alert.is_some(),
            (_, APPLICATION_DATA) if epoch == Epoch::Application => return Some(record.content),
            (_, ALERT) => self.abort(now, alert::meaning(&record.content)?),
            (_, ACK) => {
                self.flight.handle_ack(now, turn.limits, &receipts::decode(&record.content, epoch)?);
                if self.state == State::Handshaking
                    && self.handshake.epoch == Epoch::Application
                    && self.flight.is_over()
                {
                    self.state = State::Deciding(now, Ok(()));
                }
            }
            (_, HANDSHAKE) => self.handle_fragments(turn, &record),
            _ => {}
        }
        None
    }

    /// A peer that has had a part of a flight runs no timer of its own, so it is told.
    fn give_up(&mut self, now: Time, cause: HandshakeFailure) {
        self.abort(now, cause);
        self.alert_is_due = !self.keys.is_empty();
    }

    fn abort(&mut self, now: Time, cause: HandshakeFailure) {
        self.state = if self.is_under_way() { State::Deciding(now, Err(cause)) } else { State::Closed(None) };
    }

    fn handle_fragments(&mut self, turn: &mut Turn, record: &Record) {
        let (now, epoch) = (turn.env.now, record.number.0);
        let Some(fragments) = Fragment::decode(&record.content) else { return };
        // No message follows an unprotected one before that has been answered or has brought keys.
        let ahead = if epoch == Epoch::Plain { u16::from(self.awaits_server_hello()) } else { LOOKAHEAD };
        if fragments.iter().any(|fragment| fragment.sequence >= self.next_message.saturating_add(ahead)) {
            return;
        }
        if fragments.iter().all(|fragment| fragment.sequence < self.unanswered) {
            return self.handle_repetition(now, turn.limits, record);
        }
        if self.inbox.is_empty() && self.next_message == self.unanswered {
            self.receipts = Receipts::default();
        }
        self.receipts.note(now, turn.limits, record.number);
        match epoch {
            // A HelloRetryRequest is sent again only if the hello is, so a part of one acknowledges nothing.
            Epoch::Plain => {}
            Epoch::Handshake => self.flight.handle_answer(),
            Epoch::Application => self.receipts.due = Some(now),
        }
        for fragment in fragments.iter().filter(|fragment| fragment.sequence >= self.next_message) {
            self.inbox
                .entry(fragment.sequence)
                .or_insert_with(|| (epoch, Partial::new(fragment)))
                .1
                .add(fragment);
        }
        self.read_messages(turn);
    }

    /// The peer has not seen the answer to its last flight.
    fn handle_repetition(&mut self, now: Time, limits: &Limits, record: &Record) {
        let is_last_flight = self.role() == Role::Server && self.handshake.epoch == Epoch::Application;
        if is_last_flight && record.number.0 != Epoch::Plain
            || !is_last_flight && self.flight.is_being_made(now)
        {
            self.receipts.note(now, limits, record.number);
            // A peer that answers each ACK with its whole flight would otherwise be kept going for ever.
            self.receipts.due = Some(now + limits.ack_delay);
        } else if !is_last_flight {
            self.flight.hurry(now, limits);
        }
    }

    fn read_messages(&mut self, turn: &mut Turn) {
        while !matches!(self.state, State::Deciding(_, Err(_)) | State::Closed(_))
            && let Some(next) = self.inbox.first_entry()
            && *next.key() == self.next_message
            && next.get().1.is_whole()
        {
            let (epoch, message) = next.remove();
            self.next_message = self.next_message.saturating_add(1);
            if epoch == Epoch::Plain {
                self.flight.handle_answer();
            }
            let outcome = if epoch == self.handshake.epoch {
                self.handshake.handle(&mut turn.env, turn.tickets, message.kind, &message.body())
            } else {
                Err(HandshakeFailure::Malformed)
            };
            self.follow(turn, outcome);
        }
        if self.handshake.epoch != Epoch::Plain && !self.early.is_empty() {
            // Until it hears of them, the server sends these again.
            let (held, before) = (std::mem::take(&mut self.early), self.unanswered);
            for (record, _) in held.iter().filter_map(|record| self.open(record)).collect::<Vec<_>>() {
                self.handle(turn, record);
            }
            if self.unanswered == before {
                self.receipts.due = Some(turn.env.now);
            }
        }
    }

    /// Takes over the keys, the flight or the failure that the handshake has just come to.
    fn follow(&mut self, turn: &Turn, outcome: Result<(), HandshakeFailure>) {
        let Handshake { role, epoch, ready, ref schedule, ref mut outgoing, .. } = self.handshake;
        if let Err(cause) = outcome {
            self.state = if self.is_under_way() {
                State::Deciding(ready, Err(cause))
            } else {
                State::Closed(Some(alert::about(cause)))
            };
            self.alert_is_due = true;
            return;
        }
        let is_new = epoch != Epoch::Plain && !self.keys.contains_key(&epoch);
        if is_new {
            let secrets = if epoch == Epoch::Handshake { &schedule.handshake } else { &schedule.application };
            self.keys.insert(
                epoch,
                [role.other(), role].map(|sender| Traffic::new(schedule.cipher, secrets.of(sender))),
            );
        }
        let is_done = is_new && role == Role::Server && epoch == Epoch::Application;
        if outgoing.is_empty() && !is_done {
            return;
        }
        self.flight.start(&std::mem::take(outgoing), turn.limits);
        (self.unanswered, self.flights) = (self.next_message, self.flights.saturating_add(2));
        // The answer stands for an ACK, unless there is none or it is slow in coming (RFC 9147 §7.1).
        let is_slow = self.flight.is_being_made(turn.env.now + turn.limits.ack_delay);
        self.receipts.due = (is_done || is_slow).then_some(turn.env.now);
        if is_done {
            self.state = State::Deciding(ready, Ok(()));
        }
    }

    pub fn poll_timeout(&self, limits: &Limits) -> Option<Time> {
        match self.state {
            State::Handshaking => earliest([Some(self.deadline), self.flight.poll_timeout(limits)]),
            State::Deciding(ready, _) => Some(ready),
            State::Established(_) => self.flight.poll_timeout(limits),
            State::Closed(_) => None,
        }
    }

    /// Returns the handshake's outcome, once.
    pub fn handle_timeout(&mut self, now: Time, limits: &Limits) -> Option<Result<(), HandshakeFailure>> {
        match self.state {
            State::Handshaking if self.deadline <= now => self.give_up(now, HandshakeFailure::Timeout),
            State::Handshaking if !self.flight.handle_timeout(now, limits) => {
                self.give_up(now, HandshakeFailure::NoResponse)
            }
            // A ticket that does not get through is no reason to close.
            State::Established(_) => _ = self.flight.handle_timeout(now, limits),
            _ => {}
        }
        let State::Deciding(ready, outcome) = self.state else { return None };
        if now < ready {
            return None;
        }
        self.state = match outcome {
            Ok(()) => State::Established(now),
            Err(cause) => State::Closed(self.alert_is_due.then(|| alert::about(cause))),
        };
        Some(outcome)
    }

    /// With `tells_now` false, the peer hears of it only if it sends something.
    pub fn close(&mut self, tells_now: bool) {
        (self.state, self.alert_is_due) = (State::Closed(Some(alert::CLOSE)), tells_now);
    }

    pub fn next_transmit(&self) -> Option<Time> {
        match self.state {
            State::Handshaking | State::Established(_) => {
                earliest([self.next_ack(), self.flight.next_transmit()])
            }
            // The ACK of the last flight says that it has passed its checks.
            State::Deciding(..) => None,
            State::Closed(alert) => alert.filter(|_| self.alert_is_due).map(|_| Time::ZERO),
        }
    }

    fn next_ack(&self) -> Option<Time> {
        let earliest = if self.role() == Role::Client { self.handshake.keys_ready } else { Time::ZERO };
        self.receipts.due.map(|due| due.max(earliest))
    }

    /// Call only when [`Self::next_transmit`] has come. Also returns the flight that the datagram is part of, or that it
    /// acknowledges a part of.
    pub fn transmit(&mut self, now: Time, limits: &Limits, plain: &mut PlainWriter) -> (Vec<u8>, u8) {
        let is_ack = self.next_ack().is_some_and(|due| due <= now);
        let Self { keys, flight, receipts, .. } = self;
        let latest = keys.keys().next_back().copied().unwrap_or(Epoch::Plain);
        let mut write = |epoch, kind, content: &[u8]| match keys.get_mut(&epoch) {
            Some([_, writing]) => writing.seal(epoch, kind, content),
            None => plain.write(kind, content),
        };
        if let State::Closed(Some(alert)) = self.state {
            self.alert_is_due = false;
            (write(latest, ALERT, &alert).1, self.flights)
        } else if is_ack {
            // Before the end, the peer may have no later keys than those of the records that it has sent.
            let (lowest, content) = receipts.report(limits);
            let is_over = matches!(self.state, State::Established(_));
            let is_answered = self.next_message == self.unanswered && self.inbox.is_empty();
            let number = if is_answered { self.flights } else { self.flights.saturating_add(1) };
            (write(if is_over { latest } else { lowest }, ACK, &content).1, number)
        } else {
            (flight.transmit(now, limits, |epoch, content| write(epoch, HANDSHAKE, content)), self.flights)
        }
    }

    /// Call only once it is established.
    pub fn protect(&mut self, data: &[u8]) -> Option<Vec<u8>> {
        self.sent += 1;
        Some(self.keys.get_mut(&Epoch::Application)?[1].seal(Epoch::Application, APPLICATION_DATA, data).1)
    }
}
