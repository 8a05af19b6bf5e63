//! When a client connects, and what follows when an attempt succeeds or fails.

use super::{Action, CLIENT, Command, ConnectionId, Notice, Uplinks};
use crate::cpu::Cpu;
use crate::endpoint::back_off;
use crate::event::{Event, HandshakeFailure, Loss, NodeId};
use crate::time::Time;
use crate::wired::account::Account;
use crate::wired::connection::Connection;

impl Uplinks {
    /// A client sends what is waiting, and connects if it needs to.
    pub(super) fn advance(&mut self, now: Time, node: NodeId, cpu: &mut Cpu) {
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

    pub(super) fn perform(&mut self, now: Time, node: NodeId, action: Action) {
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
