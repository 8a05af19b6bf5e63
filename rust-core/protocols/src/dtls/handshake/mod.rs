//! TLS 1.3's handshake (RFC 8446 §4), over whole messages in their order. It knows nothing of records or loss.

mod authentication;
mod client;
mod server;
#[cfg(test)]
mod tests;
mod tickets;

use std::rc::Rc;

use client::Offered;
use pqsim_base::time::Time;
use pqsim_crypto::Kem;
pub use tickets::Tickets;

use super::config::{Agreed, Config, Method, Role};
use super::fragment::{
    CERTIFICATE, CERTIFICATE_REQUEST, CERTIFICATE_VERIFY, ENCRYPTED_EXTENSIONS, FINISHED, NEW_SESSION_TICKET,
    Outgoing, SERVER_HELLO,
};
use super::record::Epoch;
use super::schedule::{Schedule, framed};
use crate::HandshakeFailure::{self, BadTag, Malformed};
use crate::tls::environment::Environment;
use crate::tls::signature::Scheme;

type Outcome<T = ()> = Result<T, HandshakeFailure>;

/// The peer's next message.
enum Expecting {
    ServerHello(Box<Offered>),
    EncryptedExtensions,
    RequestOrCertificate,
    Certificate,
    /// With the key that has been presented.
    CertificateVerify(Scheme, Vec<u8>),
    Finished,
    /// The handshake is over. A client keeps the secret for the tickets that may follow.
    Tickets(Vec<u8>),
    Nothing,
}

pub struct Handshake {
    pub role: Role,
    config: Rc<Config>,
    expecting: Expecting,
    pub schedule: Schedule,
    /// The latest that has keys.
    pub epoch: Epoch,
    kem: Option<Kem>,
    method: Option<Method>,
    /// The schemes in which the server wants the client's signature, if it wants one.
    requested: Option<Vec<u16>>,
    /// Whether the server will give one when the handshake is over.
    gives_ticket: bool,
    next_sequence: u16,
    /// The next flight.
    pub outgoing: Vec<Outgoing>,
    /// When the CPU is done with all that has happened so far.
    pub ready: Time,
    /// When it has the keys of the handshake's records.
    pub keys_ready: Time,
}

impl Handshake {
    fn new(role: Role, config: Rc<Config>, schedule: Schedule, now: Time) -> Self {
        Self {
            role,
            config,
            expecting: Expecting::Nothing,
            schedule,
            epoch: Epoch::Plain,
            kem: None,
            method: None,
            requested: None,
            gives_ticket: false,
            next_sequence: 0,
            outgoing: Vec::new(),
            ready: now,
            keys_ready: now,
        }
    }

    /// `None` until both are known.
    pub fn agreed(&self) -> Option<Agreed> {
        Some(Agreed { kem: self.kem.clone()?, method: self.method.clone()? })
    }

    /// The peer's next message must come in [`Self::epoch`].
    pub fn handle(&mut self, env: &mut Environment, tickets: &mut Tickets, kind: u8, body: &[u8]) -> Outcome {
        let outcome = self.dispatch(env, tickets, kind, body);
        self.catch_up(env);
        self.expecting = outcome?;
        Ok(())
    }

    fn dispatch(
        &mut self,
        env: &mut Environment,
        tickets: &mut Tickets,
        kind: u8,
        body: &[u8],
    ) -> Outcome<Expecting> {
        let next = match (std::mem::replace(&mut self.expecting, Expecting::Nothing), kind) {
            (Expecting::ServerHello(offered), SERVER_HELLO) => {
                return self.read_server_hello(env, *offered, body);
            }
            (Expecting::EncryptedExtensions, ENCRYPTED_EXTENSIONS) => self.read_extensions(body)?,
            (Expecting::RequestOrCertificate, CERTIFICATE_REQUEST) => self.read_request(body)?,
            (Expecting::RequestOrCertificate | Expecting::Certificate, CERTIFICATE) => {
                self.read_certificate(env, body)?
            }
            (Expecting::CertificateVerify(scheme, key), CERTIFICATE_VERIFY) => {
                self.read_signature(env, (&scheme, &key), body)?
            }
            (Expecting::Finished, FINISHED) => {
                if body != self.schedule.finished(self.role.other()) {
                    return Err(BadTag);
                }
                self.note(kind, body);
                return match self.role {
                    Role::Client => self.finish_as_client(env),
                    Role::Server => Ok(self.finish_as_server(env, tickets)),
                };
            }
            (Expecting::Tickets(secret), NEW_SESSION_TICKET) => {
                self.read_ticket(env.now, tickets, &secret, body)?;
                return Ok(Expecting::Tickets(secret));
            }
            _ => return Err(Malformed),
        };
        self.note(kind, body);
        Ok(next)
    }

    fn note(&mut self, kind: u8, body: &[u8]) {
        self.schedule.transcript.extend(framed(kind, body));
    }

    fn send(&mut self, env: &Environment, kind: u8, body: Vec<u8>) {
        self.catch_up(env);
        if self.epoch != Epoch::Application {
            self.note(kind, &body);
        }
        self.outgoing.push(Outgoing {
            epoch: self.epoch,
            kind,
            sequence: self.next_sequence,
            body,
            ready: self.ready,
        });
        self.next_sequence += 1;
    }

    fn enter_handshake_epoch(&mut self, env: &Environment, psk: Option<&[u8]>, shared_secret: &[u8]) {
        self.catch_up(env);
        self.schedule.derive_handshake(psk, shared_secret);
        (self.epoch, self.keys_ready) = (Epoch::Handshake, self.ready);
    }

    fn catch_up(&mut self, env: &Environment) {
        self.ready = self.ready.max(env.job.done());
    }
}
