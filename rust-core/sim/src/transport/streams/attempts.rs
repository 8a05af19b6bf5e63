//! When a client connects, and what follows when an attempt succeeds or fails.

use pqsim_protocols::HandshakeFailure;

use super::Streams;
use super::connection::Connection;
use crate::agenda::{Deferred, StreamStep};
use crate::context::Context;
use crate::event::{Event, Loss, Stage};
use crate::session::back_off;
use crate::tcp::{CLIENT, Command, ConnectionId, History};

impl Streams {
    /// A client sends what is waiting, and connects if it needs to.
    pub fn advance(&mut self, cx: &mut Context) {
        let Some(client) = self.clients.get(&cx.id) else { return };
        if let Some(id) = client.current {
            while self.connections[&id].established
                && !self.connections[&id].ends[CLIENT].closing
                && let Some((message, reading)) = self.client(cx.id).waiting.pop()
            {
                self.write(cx, id, message, &reading);
            }
            // Only the server's close tells a client with a certificate that it was accepted.
            let connection = &self.connections[&id];
            if !connection.ends[CLIENT].closing || !connection.established || self.is_mutual() {
                return;
            }
            self.release(cx);
        }
        let (id, client) = (ConnectionId(self.opened), self.client(cx.id));
        let first = client.waiting.messages().next();
        if cx.now < client.not_before || !client.eager && first.is_none() {
            return;
        }
        let history = History {
            client: cx.id,
            is_reconnection: client.has_connected,
            wanted: *client.trying_since.get_or_insert(cx.now),
            started: cx.now,
            reading: first.or(client.last_reading),
            ..History::default()
        };
        client.current = Some(id);
        self.opened += 1;
        self.connections.insert(id, Connection::new(history));
        cx.events.push(Event::Tcp(Command::Connect(id)));
        let timeout = self.keys.handshake_timeout.expect("a resolved scenario has its timeouts");
        cx.agenda.defer(cx.now + timeout.duration(), Deferred::Stream(StreamStep::Deadline(id)));
        self.report(cx, id, Stage::Attempted);
    }

    fn report(&self, cx: &mut Context, id: ConnectionId, stage: Stage) {
        let History { client: initiator, is_reconnection, .. } = self.connections[&id].history;
        if self.sessions.is_some() {
            cx.events.push(Event::Handshake { initiator, responder: self.server, stage, is_reconnection });
        }
    }

    /// A connection that was meant to stay open is replaced at once, and any other when a reading needs it.
    fn release(&mut self, cx: &Context) {
        let eager = self.keys.tls.messages_per_connection.is_none();
        let client = self.client(cx.id);
        (client.current, client.eager, client.failures) = (None, eager, 0);
    }

    /// For the accounts, such a handshake lasts until the server has accepted the client's certificate.
    fn is_mutual(&self) -> bool {
        self.sessions.is_some() && self.keys.tls.client_certificates
    }

    pub(crate) fn perform(&mut self, cx: &mut Context, step: StreamStep) {
        match step {
            StreamStep::Report(event) => cx.events.push(event),
            StreamStep::Retry => {}
            StreamStep::Established(id) | StreamStep::Accepted(id) | StreamStep::Deadline(id)
                if !self.connections.contains_key(&id) => {}
            StreamStep::Established(id) => {
                self.connection(id).established = true;
                if !self.is_mutual() {
                    self.complete(cx, id);
                }
            }
            StreamStep::Accepted(id) if self.is_mutual() => self.complete(cx, id),
            StreamStep::Deadline(id) if !self.connections[&id].established => {
                self.connection(id).history.failure.get_or_insert(HandshakeFailure::Timeout);
                self.close_socket(cx, id, CLIENT);
                self.finish_end(cx, id, CLIENT, Loss::ConnectionLost);
            }
            StreamStep::Accepted(_) | StreamStep::Deadline(_) => {}
            StreamStep::Ended(id) => {
                if self.client(cx.id).current == Some(id) {
                    self.end(cx, id);
                }
                self.retire_if_over(cx, id);
            }
        }
    }

    fn end(&mut self, cx: &mut Context, id: ConnectionId) {
        let Connection { history, established, ends: [end, _], .. } = self.connection(id);
        let seemed_fine = *established && !end.refused;
        if history.completed.is_none() {
            let cause = *history.failure.get_or_insert(HandshakeFailure::NoResponse);
            self.report(cx, id, Stage::Failed(cause));
            cx.events.push(Event::Connected { client: cx.id, server: None });
        }
        if seemed_fine {
            return self.release(cx);
        }
        let client = self.client(cx.id);
        let retry = cx.now + back_off(client.failures, cx.random.stream("tls timers"));
        (client.current, client.eager, client.not_before) = (None, true, retry);
        client.failures += 1;
        cx.agenda.defer(retry, Deferred::Stream(StreamStep::Retry));
    }

    fn complete(&mut self, cx: &mut Context, id: ConnectionId) {
        let History { client: node, negotiated: agreed, .. } = self.connections[&id].history.clone();
        if self.clients[&node].current != Some(id) {
            return;
        }
        self.connection(id).history.completed = Some(cx.now);
        cx.events.push(Event::Connected { client: node, server: Some(self.server) });
        if let Some(agreed) = &agreed {
            self.report(cx, id, Stage::Completed(Some((agreed.kem.clone(), agreed.signature.clone()))));
        }
        let client = self.client(node);
        (client.has_connected, client.agreed, client.trying_since) = (true, agreed, None);
    }
}
