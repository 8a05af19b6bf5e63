//! Pre-shared keys: a provisioned one, or the ticket of an earlier handshake (RFC 8446 §2.2, §4.6.1).

use std::time::Duration;

use pqsim_base::time::Time;
use rand::RngExt;

use super::{Handshake, Outcome};
use crate::HandshakeFailure::Malformed;
use crate::credentials::{Identifier, Psk};
use crate::dtls::config::{Config, Method, Proof, Role};
use crate::dtls::fragment::NEW_SESSION_TICKET;
use crate::dtls::schedule::Cipher;
use crate::dtls::wire::{Extensions, Reader, number, vector};
use crate::tls::environment::Environment;

/// The most that TLS allows.
const LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);
/// A ticket is the key to the server's own table. Its length is that of those of `tls13`.
const TICKET_BYTES: usize = 32;
/// A client may echo a ticket only as far as its hello has room.
const LONGEST_TICKET: usize = 256;

#[derive(Debug, Clone)]
struct Ticket {
    psk: Psk,
    cipher: Cipher,
    method: Method,
    since: Time,
    lifetime: Duration,
    age_offset: u32,
}

/// Each end keeps the latest only, and a client uses it once.
#[derive(Debug, Default)]
pub struct Tickets {
    held: Option<Ticket>,
    issued: Option<Ticket>,
}

/// A key that can authenticate a handshake.
pub struct Usable {
    pub psk: Psk,
    pub method: Method,
    /// In milliseconds, and obfuscated.
    pub age: u32,
}

impl Usable {
    pub fn is_ticket(&self) -> bool {
        self.method != Method::Psk
    }

    fn provisioned(config: &Config, role: Role) -> Option<Self> {
        let Proof::Psk { offered, accepted } = &config.proof else { return None };
        let psk = if role == Role::Client { offered } else { accepted };
        Some(Self { psk: psk.clone(), method: Method::Psk, age: 0 })
    }
}

impl Ticket {
    fn usable(&self, now: Time, cipher: Cipher) -> Option<Usable> {
        let age = (self.cipher == cipher).then_some(now - self.since).filter(|age| *age < self.lifetime)?;
        let age = (age.as_millis() as u32).wrapping_add(self.age_offset);
        Some(Usable { psk: self.psk.clone(), method: self.method.clone(), age })
    }
}

impl Tickets {
    /// What a client offers, the preferred first.
    pub(super) fn take_offers(&mut self, now: Time, config: &Config) -> Vec<Usable> {
        let ticket = self.held.take().and_then(|ticket| ticket.usable(now, config.cipher));
        ticket.into_iter().chain(Usable::provisioned(config, Role::Client)).collect()
    }

    /// The server's key of that name.
    pub(super) fn find(
        &self,
        now: Time,
        (config, cipher): (&Config, Cipher),
        identity: &[u8],
    ) -> Option<Usable> {
        let ticket = self.issued.as_ref().and_then(|ticket| ticket.usable(now, cipher));
        ticket
            .into_iter()
            .chain(Usable::provisioned(config, Role::Server))
            .find(|key| key.psk.kid.0 == identity)
    }
}

impl Handshake {
    pub(super) fn issue_ticket(&mut self, env: &mut Environment, tickets: &mut Tickets, secret: &[u8]) {
        let (identity, age_offset): ([u8; TICKET_BYTES], u32) = (env.random.random(), env.random.random());
        // A connection's only ticket needs no nonce.
        let fields = [number(4, LIFETIME.as_secs()), number(4, age_offset.into()), vector(1, &[])];
        let body = [fields.concat(), vector(2, &identity), Extensions::default().encode()].concat();
        tickets.issued = self.decode_ticket(env.now, secret, &body);
        self.send(env, NEW_SESSION_TICKET, body);
    }

    pub(super) fn read_ticket(
        &self,
        now: Time,
        tickets: &mut Tickets,
        secret: &[u8],
        body: &[u8],
    ) -> Outcome {
        let ticket = self.decode_ticket(now, secret, body).ok_or(Malformed)?;
        if self.config.resumption && ticket.psk.kid.0.len() <= LONGEST_TICKET {
            tickets.held = Some(ticket);
        }
        Ok(())
    }

    fn decode_ticket(&self, now: Time, secret: &[u8], body: &[u8]) -> Option<Ticket> {
        let (mut reader, cipher) = (Reader(body), self.schedule.cipher);
        let (lifetime, age_offset) =
            (Duration::from_secs(reader.number(4)?).min(LIFETIME), reader.number(4)? as u32);
        let key = cipher.secret(secret, "resumption", reader.vector(1)?);
        let psk = Psk { key, kid: Identifier(reader.vector(2)?.to_vec()) };
        Extensions::decode(reader)?;
        let method = Method::Resumed(self.method.as_ref()?.signer().cloned());
        Some(Ticket { psk, cipher, method, since: now, lifetime, age_offset })
    }
}
