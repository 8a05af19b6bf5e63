//! Clients that send readings to one server, each over a connection of its own. It serves both a wired network and a
//! mesh's backhaul, so each call borrows the CPU of the node that acts.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use super::Link;
use super::account::{self, Account};
use super::connection::Connection;
use crate::cpu::{Cpu, expected_time};
use crate::crypto::Operation::{Decaps, Encaps, Keygen, Sign, Verify};
use crate::device::Profile;
use crate::endpoint::{Tamper, back_off};
use crate::event::{Event, HandshakeFailure, Loss, MessageId, NodeId, Purpose};
use crate::metrics::{NodeRecord, Recorder, Results, Scope};
use crate::random::{self, Stream};
use crate::security::agility::{Algorithms, Choice};
use crate::time::Time;
use crate::tls::{self, Deployment, Failure, Session};

const CLIENT: usize = 0;
const SERVER: usize = 1;
/// As far as Linux lets a socket's send buffer grow.
const SEND_BUFFER_BYTES: usize = 4 << 20;
const RECORD_HEADER_BYTES: usize = 5;

#[derive(Debug, Clone)]
pub struct Settings {
    pub link: Link,
    /// `None` is plain TCP.
    pub tls: Option<tls::Settings>,
    pub handshake_timeout: Duration,
    /// `None` keeps a connection open.
    pub messages_per_connection: Option<u32>,
    /// How many readings may wait for a connection, per client.
    pub queue_limit: usize,
    pub tamper: Tamper,
}

/// Long enough that only a lost handshake times out: a minute, ten round trips, and twice the sending and the
/// computing, with the server serving all of its `clients` at once.
pub fn default_handshake_timeout(
    (link, settings): (&Link, &tls::Settings),
    Algorithms { kem, signer }: &Algorithms,
    (client, server): (&Profile, &Profile),
    clients: u32,
) -> Duration {
    let signers = || settings.levels(signer).chain([signer]);
    let computing = |device, kem_operations: &[_]| {
        expected_time(device, kem.parts(), kem_operations)
            + expected_time(device, signer.parts(), &[Sign])
            + signers().map(|signer| expected_time(device, signer.parts(), &[Verify])).sum()
    };
    let proof: usize = signers().map(|signer| signer.public_key_bytes() + signer.signature_bytes()).sum();
    let bits = 8 * (kem.public_key_bytes() + kem.ciphertext_bytes() + 2 * proof);
    let work = Duration::from_secs_f64(bits as f64 / link.bits_per_second as f64)
        + computing(client, &[Keygen, Decaps])
        + computing(server, &[Encaps]) * clients;
    Duration::from_secs(60 + (20 * link.delay + 2 * work).as_secs())
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ConnectionId(pub usize);

/// What the node that was called wants of its TCP.
#[derive(Debug, PartialEq, Eq)]
pub enum Command {
    Connect(ConnectionId),
    Send(ConnectionId, Vec<u8>),
    Close(ConnectionId),
}

/// What TCP tells a node.
#[derive(Debug, Clone, Copy)]
pub enum Signal<'a> {
    /// At the client only.
    Opened,
    Data(&'a [u8]),
    /// The peer has closed the connection, or TCP has given up on it.
    Closed,
}

/// For whoever keeps further accounts.
#[derive(Debug)]
pub enum Notice {
    Attempted(NodeId),
    Agreed(NodeId, Choice),
    Delivered(MessageId, Vec<u8>),
    Lost(MessageId, Loss),
}

/// What a node does when its CPU gets that far, or a timer runs out.
enum Action {
    Tcp(Command),
    Established(ConnectionId),
    Accepted(ConnectionId),
    /// The client is finished with the connection.
    Ended(ConnectionId),
    Deadline(ConnectionId),
    Deliver(MessageId, Vec<u8>),
    Retry,
}

struct Client {
    tls: Option<tls::Client>,
    waiting: VecDeque<(MessageId, Vec<u8>)>,
    current: Option<ConnectionId>,
    /// It connects even with no reading waiting.
    eager: bool,
    failures: u32,
    not_before: Time,
    timers: Stream,
}

pub struct Uplinks {
    seed: u64,
    settings: Settings,
    suites: Vec<Algorithms>,
    deployment: Option<Deployment>,
    server: NodeId,
    server_tls: Option<tls::Server>,
    clients: BTreeMap<NodeId, Client>,
    connections: Vec<Connection>,
    /// By node, time and the order of scheduling.
    agenda: BTreeMap<(NodeId, Time, u64), Action>,
    scheduled: u64,
    faults: Stream,
    recorder: Recorder,
    commands: Vec<Command>,
    notices: Vec<Notice>,
}

impl Uplinks {
    /// Nodes name the suites that they support by their place in `suites`.
    pub fn new(seed: u64, settings: Settings, suites: &[Algorithms], server: NodeId) -> Self {
        let secured = settings.tls.is_some();
        let modelled = suites.iter().any(|suite| suite.kem.is_modelled());
        let scope = Scope { computes: secured, shakes_hands: secured, modelled, unexplained: Loss::InFlight };
        Self {
            seed,
            suites: suites.to_vec(),
            deployment: settings.tls.clone().map(|tls| Deployment::new(seed, tls, suites)),
            settings,
            server,
            server_tls: None,
            clients: BTreeMap::new(),
            connections: Vec::new(),
            agenda: BTreeMap::new(),
            scheduled: 0,
            faults: random::stream(seed, server, "tamper tls"),
            recorder: Recorder::new(scope),
            commands: Vec::new(),
            notices: Vec::new(),
        }
    }

    /// A client first connects at `start`.
    pub fn add_node(&mut self, node: NodeId, device: &str, suites: &[usize], start: Option<Time>) {
        let is_root = node == self.server;
        let record = NodeRecord {
            is_root,
            device: device.to_owned(),
            parent: (!is_root).then_some(self.server),
            air: Some(Default::default()),
            ..NodeRecord::default()
        };
        self.recorder.add_node(node, record);
        let Some(start) = start else {
            self.server_tls = self.deployment.as_mut().map(|tls| tls.server(node, suites));
            return;
        };
        if self.deployment.is_some() {
            self.recorder.want_handshake(start, node, self.server);
        }
        let client = Client {
            tls: self.deployment.as_mut().map(|tls| tls.client(node, suites)),
            waiting: VecDeque::new(),
            current: None,
            eager: true,
            failures: 0,
            not_before: start,
            timers: random::stream(self.seed, node, "tls timers"),
        };
        self.clients.insert(node, client);
        self.schedule(node, start, Action::Retry);
    }

    pub fn recorder(&mut self) -> &mut Recorder {
        &mut self.recorder
    }

    pub fn packet_sent(&mut self, node: NodeId, bytes: usize) {
        self.recorder.frame_sent(node, bytes, Duration::ZERO, None);
    }

    pub fn take_commands(&mut self) -> Vec<Command> {
        std::mem::take(&mut self.commands)
    }

    pub fn take_notices(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.notices)
    }

    pub fn poll_timeout(&self, node: NodeId) -> Option<Time> {
        let (&(owner, due, _), _) = self.agenda.range((node, Time::ZERO, 0)..).next()?;
        (owner == node).then_some(due)
    }

    pub fn send(&mut self, now: Time, node: NodeId, cpu: &mut Cpu, reading: Vec<u8>) -> MessageId {
        let message = self.recorder.message_generated(now, node, &[self.server], &reading);
        if self.client(node).waiting.len() < self.settings.queue_limit {
            self.client(node).waiting.push_back((message, reading));
        } else {
            self.lose(message, self.obstacle());
        }
        self.handle_timeout(now, node, cpu);
        message
    }

    pub fn handle_tcp(&mut self, now: Time, node: NodeId, cpu: &mut Cpu, id: ConnectionId, signal: Signal) {
        let side = usize::from(node == self.server);
        match signal {
            Signal::Closed => {
                self.finish_end(now, id, side, Loss::ConnectionLost);
                self.close_socket(now, id, side);
                self.lose_unread(id, Loss::ConnectionLost);
            }
            _ if self.connections[id.0].ends[side].done => {}
            Signal::Opened => self.open(now, cpu, id),
            Signal::Data(bytes) => self.receive(now, cpu, id, side, bytes),
        }
        self.handle_timeout(now, node, cpu);
    }

    /// Does everything that is due or has become possible.
    pub fn handle_timeout(&mut self, now: Time, node: NodeId, cpu: &mut Cpu) {
        loop {
            if node != self.server {
                self.advance(now, node, cpu);
            }
            let next = self.agenda.range((node, Time::ZERO, 0)..=(node, now, u64::MAX)).next();
            let Some(action) = next.map(|(key, _)| *key).and_then(|key| self.agenda.remove(&key)) else {
                break;
            };
            self.perform(now, node, action);
        }
        for work in cpu.take_log() {
            self.recorder.record(now, node, &Event::Work(work));
        }
    }

    /// Tickets are forgotten. A server ends the connections that use what it no longer supports, and a client
    /// connects anew unless it has its first choice.
    pub fn change_suites(&mut self, now: Time, node: NodeId, cpu: &mut Cpu, suites: &[usize]) {
        let Some(deployment) = &mut self.deployment else { return };
        let all = &self.suites;
        let is_among = |suites: &[usize], connection: &Connection| {
            connection.account.negotiated.as_ref().is_some_and(|agreed| {
                suites.iter().any(|&suite| all[suite].kem.to_string() == agreed.kem)
                    && suites.iter().any(|&suite| all[suite].signer.to_string() == agreed.signature)
            })
        };
        let mut outdated = Vec::new();
        if let Some(client) = self.clients.get_mut(&node) {
            client.tls = Some(deployment.client(node, suites));
            let current = client.current.filter(|id| !is_among(&suites[..1], &self.connections[id.0]));
            outdated.extend(current.map(|id| (id, CLIENT)));
            if client.failures > 0 {
                (client.failures, client.not_before) = (0, now);
            }
        } else {
            self.server_tls = Some(deployment.server(node, suites));
            let served =
                self.connections.iter().enumerate().filter(|(_, c)| c.ends[SERVER].session.is_some());
            outdated.extend(
                served.filter(|(_, c)| !is_among(suites, c)).map(|(id, _)| (ConnectionId(id), SERVER)),
            );
        }
        for (id, side) in outdated {
            let end = &self.connections[id.0].ends[side];
            if end.session.is_some() && !end.is_handshaking() {
                self.shut_down(now, cpu, id, side);
            } else {
                self.connections[id.0].account.failure.get_or_insert(HandshakeFailure::Refused);
                self.close_socket(now, id, side);
                self.finish_end(now, id, side, Loss::ConnectionLost);
            }
        }
        self.handle_timeout(now, node, cpu);
    }

    pub fn kill(&mut self, now: Time, node: NodeId) {
        self.recorder.node_mut(node).killed = Some(now);
    }

    /// Also returns the notices of what was still on its way.
    pub fn finish(mut self, end: Time, trace: bool) -> (Results, Vec<Notice>) {
        let killed = |recorder: &Recorder, node| recorder.node(node).killed.map(|_| Loss::NodeKilled);
        let server_killed = killed(&self.recorder, self.server);
        for (node, client) in std::mem::take(&mut self.clients) {
            let cause = killed(&self.recorder, node).unwrap_or(self.obstacle());
            client.waiting.into_iter().for_each(|(message, _)| self.lose(message, cause));
        }
        for id in 0..self.connections.len() {
            let cause = killed(&self.recorder, self.connections[id].account.client).or(server_killed);
            self.lose_unread(ConnectionId(id), cause.unwrap_or(Loss::InFlight));
        }
        for action in std::mem::take(&mut self.agenda).into_values() {
            if let Action::Deliver(message, _) = action {
                self.lose(message, server_killed.unwrap_or(Loss::InFlight));
            }
        }
        let mut results = self.recorder.finish(end, trace);
        if self.deployment.is_some() {
            account::add_to(&mut results, self.connections.iter().map(|connection| &connection.account));
        }
        (results, self.notices)
    }

    fn client(&mut self, node: NodeId) -> &mut Client {
        self.clients.get_mut(&node).expect("every node but the server is a client")
    }

    fn obstacle(&self) -> Loss {
        if self.deployment.is_some() { Loss::NoKeys } else { Loss::NoRoute }
    }

    fn schedule(&mut self, node: NodeId, due: Time, action: Action) {
        self.scheduled += 1;
        self.agenda.insert((node, due, self.scheduled), action);
    }

    /// Schedules an action behind whatever an end's CPU has yet to do for the connection.
    fn then(&mut self, now: Time, id: ConnectionId, side: usize, action: Action) {
        let connection = &self.connections[id.0];
        let node = [connection.account.client, self.server][side];
        self.schedule(node, connection.ends[side].ready.max(now), action);
    }

    fn purpose(&self, id: ConnectionId) -> Purpose {
        Purpose::Handshake { initiator: self.connections[id.0].account.client, responder: self.server }
    }

    fn nonces(&self, id: ConnectionId, side: usize) -> Stream {
        let Account { client, started, .. } = self.connections[id.0].account;
        random::stream(self.seed, client, &format!("tls {side} {}", started.0.as_nanos()))
    }

    fn lose(&mut self, message: MessageId, cause: Loss) {
        self.recorder.message_lost(message, self.server, cause);
        self.notices.push(Notice::Lost(message, cause));
    }

    fn lose_unread(&mut self, id: ConnectionId, cause: Loss) {
        while let Some(message) = self.connections[id.0].take_unread() {
            self.lose(message, cause);
        }
    }

    /// A client sends what is waiting, and connects if it needs to.
    fn advance(&mut self, now: Time, node: NodeId, cpu: &mut Cpu) {
        if let Some(id) = self.client(node).current {
            while self.connections[id.0].established
                && !self.connections[id.0].ends[CLIENT].closing
                && let Some((message, reading)) = self.client(node).waiting.pop_front()
            {
                self.write(now, cpu, id, message, &reading);
            }
            let connection = &self.connections[id.0];
            if !connection.ends[CLIENT].closing || connection.account.completed.is_none() {
                return;
            }
            self.release(node);
        }
        let id = ConnectionId(self.connections.len());
        let client = self.client(node);
        if now < client.not_before || !client.eager && client.waiting.is_empty() {
            return;
        }
        client.current = Some(id);
        let mut connection = Connection::default();
        connection.account = Account { client: node, started: now, ..Account::default() };
        self.connections.push(connection);
        self.commands.push(Command::Connect(id));
        self.schedule(node, now + self.settings.handshake_timeout, Action::Deadline(id));
        if self.deployment.is_some() {
            self.recorder.record(now, node, &Event::HandshakeAttempt { peer: self.server });
            self.notices.push(Notice::Attempted(node));
        }
    }

    /// A connection that was meant to stay open is replaced at once, and any other when a reading needs it.
    fn release(&mut self, node: NodeId) {
        let eager = self.settings.messages_per_connection.is_none();
        let client = self.client(node);
        (client.current, client.eager, client.failures) = (None, eager, 0);
    }

    fn open(&mut self, now: Time, cpu: &mut Cpu, id: ConnectionId) {
        self.connections[id.0].account.opened = Some(now);
        let Some(tls) = &self.clients[&self.connections[id.0].account.client].tls else {
            return self.then(now, id, CLIENT, Action::Established(id));
        };
        let mut job = cpu.job(now, self.purpose(id));
        let (session, hello) = Session::connect(tls, self.nonces(id, CLIENT), now, &mut job);
        let end = &mut self.connections[id.0].ends[CLIENT];
        end.session = Some(session);
        end.wait_for(&job);
        self.send_flight(now, id, CLIENT, hello.records);
    }

    fn send_flight(&mut self, now: Time, id: ConnectionId, side: usize, mut records: Vec<u8>) {
        self.connections[id.0].account.handshake_bytes[side] += records.len();
        if let Some(flight) = records.get_mut(RECORD_HEADER_BYTES..) {
            self.settings.tamper.handshake(flight, &mut self.faults);
        }
        self.send_records(now, id, side, records);
    }

    fn send_records(&mut self, now: Time, id: ConnectionId, side: usize, records: Vec<u8>) {
        if !records.is_empty() {
            self.then(now, id, side, Action::Tcp(Command::Send(id, records)));
        }
    }

    fn write(&mut self, now: Time, cpu: &mut Cpu, id: ConnectionId, message: MessageId, reading: &[u8]) {
        let connection = &mut self.connections[id.0];
        if connection.unread_bytes() >= SEND_BUFFER_BYTES {
            return self.lose(message, Loss::SenderBacklog);
        }
        let mut bytes =
            connection.ends[CLIENT].write(now, &mut cpu.job(now, Purpose::Message(message)), reading);
        connection.note_written(message, bytes.len());
        connection.account.messages += 1;
        let is_last = self.settings.messages_per_connection == Some(connection.account.messages);
        // The body of the first record, where a flipped bit cannot pass for another length.
        let protected = |bytes: &[u8]| {
            let length = usize::from(u16::from_be_bytes([bytes[3], bytes[4]]));
            std::iter::once(RECORD_HEADER_BYTES..RECORD_HEADER_BYTES + length).collect()
        };
        if self.deployment.is_some() && self.settings.tamper.message(message, &mut bytes, protected) {
            self.recorder.record(now, self.server, &Event::Tampered { message });
        }
        self.send_records(now, id, CLIENT, bytes);
        if self.connections[id.0].ends[SERVER].done {
            self.lose_unread(id, Loss::ConnectionLost);
        }
        if is_last {
            self.shut_down(now, cpu, id, CLIENT);
        }
    }

    fn receive(&mut self, now: Time, cpu: &mut Cpu, id: ConnectionId, side: usize, bytes: &[u8]) {
        if side == SERVER && self.connections[id.0].ends[SERVER].session.is_none() {
            let session = self.server_tls.as_ref().map(|tls| Session::accept(tls, self.nonces(id, SERVER)));
            self.connections[id.0].ends[SERVER].session = session;
        }
        let purpose = self.purpose(id);
        let connection = &mut self.connections[id.0];
        let end = &mut connection.ends[side];
        let was_handshaking = end.is_handshaking();
        let output = end.read(now, &mut cpu.job(now, purpose), bytes);
        let has_keys = !end.is_handshaking();
        if was_handshaking {
            if has_keys && side == CLIENT {
                let tls = self.clients[&connection.account.client].tls.as_ref();
                connection.account.negotiated =
                    end.session.as_ref().zip(tls).and_then(|(s, tls)| s.negotiated(tls));
            }
            self.send_flight(now, id, side, output.records);
            if has_keys {
                self.then(
                    now,
                    id,
                    side,
                    if side == CLIENT { Action::Established(id) } else { Action::Accepted(id) },
                );
            }
        } else {
            self.send_records(now, id, side, output.records);
        }
        for (message, reading) in self.connections[id.0].split(&output.plaintext) {
            let mut job = cpu.job(now, Purpose::Message(message));
            if self.deployment.is_some() {
                job.charge_aes("decrypt", reading.len(), true);
            }
            self.connections[id.0].ends[SERVER].wait_for(&job);
            self.then(now, id, SERVER, Action::Deliver(message, reading));
        }
        // Whoever reads the last record closes the socket, so that no data is on its way when TCP winds down.
        match output.failure {
            Some(Failure::Found(cause)) => {
                self.connections[id.0].account.failure.get_or_insert(cause);
                let rejected = has_keys && cause == HandshakeFailure::BadTag;
                self.finish_end(now, id, side, if rejected { Loss::Rejected } else { Loss::ConnectionLost });
            }
            None if !output.peer_closed => {}
            None if side == SERVER => self.shut_down(now, cpu, id, SERVER),
            None | Some(Failure::Told) => {
                self.close_socket(now, id, side);
                self.finish_end(now, id, side, Loss::ConnectionLost);
            }
        }
    }

    /// Ends a connection in good order. A client goes on reading, since its ticket may be on the way.
    fn shut_down(&mut self, now: Time, cpu: &mut Cpu, id: ConnectionId, side: usize) {
        let mut job = cpu.job(now, self.purpose(id));
        let end = &mut self.connections[id.0].ends[side];
        if std::mem::replace(&mut end.closing, true) {
            return;
        }
        match end.session.as_mut().map(|session| session.close(now, &mut job)) {
            Some(close_notify) => self.send_records(now, id, side, close_notify),
            None => self.close_socket(now, id, side),
        }
        if side == SERVER {
            self.finish_end(now, id, SERVER, Loss::ConnectionLost);
        }
    }

    /// `first_unread` is what becomes of the reading that the server was to read next.
    fn finish_end(&mut self, now: Time, id: ConnectionId, side: usize, first_unread: Loss) {
        self.connections[id.0].ends[side].finish();
        if side == CLIENT {
            self.then(now, id, CLIENT, Action::Ended(id));
        } else if let Some(message) = self.connections[id.0].take_unread() {
            self.lose(message, first_unread);
            self.lose_unread(id, Loss::ConnectionLost);
        }
    }

    fn close_socket(&mut self, now: Time, id: ConnectionId, side: usize) {
        if !std::mem::replace(&mut self.connections[id.0].ends[side].socket_closed, true) {
            self.then(now, id, side, Action::Tcp(Command::Close(id)));
        }
    }

    fn perform(&mut self, now: Time, node: NodeId, action: Action) {
        // Until the server has accepted its certificate, a client does not know that the handshake succeeded.
        let mutual = self.settings.tls.as_ref().is_some_and(|tls| tls.client_certificates);
        match action {
            Action::Tcp(command) => self.commands.push(command),
            Action::Retry => {}
            Action::Established(id) => {
                self.connections[id.0].established = true;
                if !mutual {
                    self.complete(now, id);
                }
            }
            Action::Accepted(id) if mutual => self.complete(now, id),
            Action::Accepted(_) => {}
            Action::Deadline(id) if self.connections[id.0].account.completed.is_none() => {
                self.connections[id.0].account.failure.get_or_insert(HandshakeFailure::Timeout);
                self.close_socket(now, id, CLIENT);
                self.finish_end(now, id, CLIENT, Loss::ConnectionLost);
            }
            Action::Deadline(_) => {}
            Action::Ended(id) if self.client(node).current != Some(id) => {}
            Action::Ended(id) if self.connections[id.0].account.completed.is_some() => self.release(node),
            Action::Ended(id) => {
                let cause =
                    *self.connections[id.0].account.failure.get_or_insert(HandshakeFailure::NoResponse);
                if self.deployment.is_some() {
                    self.recorder.record(now, node, &Event::HandshakeFailed { peer: self.server, cause });
                }
                let client = self.client(node);
                let retry = now + back_off(client.failures, &mut client.timers);
                (client.current, client.eager, client.not_before) = (None, true, retry);
                client.failures += 1;
                self.schedule(node, retry, Action::Retry);
            }
            Action::Deliver(message, payload) => {
                let event = Event::Deliver { peer: node, message, payload };
                self.recorder.record(now, node, &event);
                if let Event::Deliver { payload, .. } = event {
                    self.notices.push(Notice::Delivered(message, payload));
                }
            }
        }
    }

    fn complete(&mut self, now: Time, id: ConnectionId) {
        let account = &mut self.connections[id.0].account;
        let node = account.client;
        if self.clients[&node].current != Some(id) {
            return;
        }
        account.completed = Some(now);
        if let Some(agreed) = &account.negotiated {
            self.notices.push(Notice::Agreed(node, (agreed.kem.clone(), agreed.signature.clone())));
            self.recorder.record(now, node, &Event::HandshakeCompleted { peer: self.server });
        }
    }
}
