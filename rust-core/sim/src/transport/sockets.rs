//! The TCP sockets of a user's own applications, each with one end of a session.

use std::collections::BTreeMap;

use pqsim_base::ids::{MessageId, Purpose};
use pqsim_protocols::HandshakeFailure;
use pqsim_protocols::tls::Failure;
use rand::SeedableRng;

use super::end::End;
use crate::agenda::Deferred;
use crate::context::Context;
use crate::event::Event;
use crate::session::StreamSessions;
use crate::tcp::{ConnectionId, SocketEvent};

/// What TCP or the application does. A `Purpose` serves only the accounts.
pub enum SocketInput<'a> {
    /// TCP has connected. The application may have written before.
    Start {
        sessions: &'a dyn StreamSessions,
        is_client: bool,
        purpose: Purpose,
    },
    Write(MessageId, &'a [u8]),
    /// The application writes no more.
    Shut,
    Data(&'a [u8], Purpose),
    /// TCP has delivered all that the peer sent.
    Finished,
    /// TCP has let go of the connection.
    Gone,
}

#[derive(Default)]
struct Socket {
    end: End,
    has_keys: bool,
    /// What the application wrote before that. Its socket's buffer bounds this.
    waiting: Vec<(MessageId, Vec<u8>)>,
    wants_to_shut: bool,
    peer_closed: bool,
}

#[derive(Default)]
pub struct Sockets(BTreeMap<ConnectionId, Socket>);

impl Sockets {
    pub fn handle(&mut self, cx: &mut Context, id: ConnectionId, input: SocketInput) {
        let is_gone = matches!(input, SocketInput::Gone);
        let mut turn = Turn { socket: self.0.entry(id).or_default(), cx, id };
        match input {
            SocketInput::Data(..) if turn.socket.end.done => turn.report(SocketEvent::Plaintext(Vec::new())),
            _ if turn.socket.end.done => {}
            SocketInput::Start { sessions, is_client, purpose } => turn.start(sessions, is_client, purpose),
            SocketInput::Write(message, bytes) if turn.socket.has_keys => turn.write(message, bytes),
            SocketInput::Write(message, bytes) => turn.socket.waiting.push((message, bytes.to_vec())),
            SocketInput::Shut => turn.socket.wants_to_shut = true,
            SocketInput::Data(bytes, purpose) => turn.read(bytes, purpose),
            // Without its close_notify, a stream may have been cut short.
            SocketInput::Finished | SocketInput::Gone if !turn.socket.peer_closed => {
                turn.fail(Some(HandshakeFailure::NoResponse))
            }
            SocketInput::Finished | SocketInput::Gone => {}
        }
        if is_gone {
            turn.report(SocketEvent::Ended);
            self.0.remove(&id);
        } else if turn.socket.has_keys && turn.socket.wants_to_shut {
            turn.shut();
        }
    }

    pub fn expire(&mut self, cx: &mut Context, id: ConnectionId) {
        if let Some(socket) = self.0.get_mut(&id).filter(|socket| !socket.has_keys && !socket.end.done) {
            Turn { socket, cx, id }.fail(Some(HandshakeFailure::Timeout));
        }
    }

    /// The messages that wait for keys.
    pub fn held(&self) -> impl Iterator<Item = MessageId> {
        self.0.values().flat_map(|socket| &socket.waiting).map(|(message, _)| *message)
    }
}

/// A socket, while it has the node's attention.
struct Turn<'a> {
    socket: &'a mut Socket,
    cx: &'a mut Context,
    id: ConnectionId,
}

impl Turn<'_> {
    /// It comes after whatever the CPU has yet to do for the socket.
    fn report(&mut self, event: SocketEvent) {
        self.cx.report_at(self.socket.end.ready.max(self.cx.now), Event::Socket(self.id, event));
    }

    fn send(&mut self, bytes: Vec<u8>, plaintext_bytes: usize) {
        if !bytes.is_empty() {
            self.report(SocketEvent::Records { bytes, plaintext_bytes });
        }
    }

    fn send_flight(&mut self, bytes: Vec<u8>) {
        let size = bytes.len();
        self.send(bytes, 0);
        self.report(SocketEvent::Flight(size));
    }

    fn start(&mut self, sessions: &dyn StreamSessions, is_client: bool, purpose: Purpose) {
        let (cx, end) = (&mut *self.cx, &mut self.socket.end);
        let nonces = SeedableRng::from_rng(cx.random.stream("tls nonces"));
        if let Some(timeout) = cx.settings.security.handshake_timeout {
            cx.agenda.defer(cx.now + timeout.duration(), Deferred::SocketDeadline(self.id));
        }
        if !is_client {
            end.session = Some(sessions.accept(nonces));
            return;
        }
        let mut job = cx.cpu.job(cx.now, purpose);
        let (session, hello) = sessions.connect(cx.id, nonces, cx.now, &mut job);
        end.session = Some(session);
        end.wait_for(&job);
        self.send_flight(hello);
    }

    fn write(&mut self, message: MessageId, plaintext: &[u8]) {
        let now = self.cx.now;
        let records =
            self.socket.end.write(now, &mut self.cx.cpu.job(now, Purpose::Message(message)), plaintext);
        self.send(records, plaintext.len());
    }

    fn read(&mut self, bytes: &[u8], purpose: Purpose) {
        let (now, end) = (self.cx.now, &mut self.socket.end);
        let mut job = self.cx.cpu.job(now, purpose);
        let output = end.read(now, &mut job, bytes);
        if !output.plaintext.is_empty() {
            job.charge_aes("decrypt", output.plaintext.len(), true);
            end.wait_for(&job);
        }
        let gets_keys = !self.socket.has_keys && !end.is_handshaking();
        if self.socket.has_keys {
            self.send(output.records, 0);
        } else {
            self.send_flight(output.records);
        }
        if gets_keys {
            self.socket.has_keys = true;
            let agreed = self.socket.end.session.as_ref().and_then(|session| session.negotiated());
            self.report(SocketEvent::Established(agreed));
        }
        self.report(SocketEvent::Plaintext(output.plaintext));
        match output.failure {
            Some(Failure::Found(cause)) => return self.fail(Some(cause)),
            Some(Failure::Told { .. }) => return self.fail(None),
            None if gets_keys => {
                std::mem::take(&mut self.socket.waiting).iter().for_each(|(id, bytes)| self.write(*id, bytes))
            }
            None => {}
        }
        if output.peer_closed && !std::mem::replace(&mut self.socket.peer_closed, true) {
            self.report(SocketEvent::PeerClosed);
        }
    }

    fn shut(&mut self) {
        let (now, end) = (self.cx.now, &mut self.socket.end);
        if std::mem::replace(&mut end.closing, true) {
            return;
        }
        let last =
            end.session.as_mut().map(|session| session.close(now, &mut self.cx.cpu.job(now, Purpose::Own)));
        self.send(last.unwrap_or_default(), 0);
        self.report(SocketEvent::Shut);
    }

    fn fail(&mut self, cause: Option<HandshakeFailure>) {
        self.socket.end.finish();
        self.socket.waiting.clear();
        self.report(SocketEvent::Failed(cause));
        self.report(SocketEvent::Shut);
    }
}
