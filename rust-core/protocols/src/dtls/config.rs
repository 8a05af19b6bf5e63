//! What an endpoint supports and trusts, and what it knows of the path to its peer.

use std::rc::Rc;
use std::time::Duration;

use pqsim_crypto::{Kem, Signer};

use super::schedule::Cipher;
use crate::credentials::{Contact, Identity, Psk};
use crate::tls::code_points;
use crate::tls::key_exchange::Group;
use crate::tls::signature::Scheme;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Client,
    Server,
}

impl Role {
    #[must_use]
    pub fn other(self) -> Self {
        if self == Self::Client { Self::Server } else { Self::Client }
    }
}

/// An algorithm or the holder of a key, with the number that tells it from the others that have no code point.
pub type Placed<T> = (T, usize);

/// Each list has the preferred first.
#[derive(Debug, Clone)]
pub struct Config {
    /// Those that it offers as a client. It sends a share for the first.
    pub offered: Vec<Placed<Kem>>,
    /// Those that it accepts as a server.
    pub accepted: Vec<Placed<Kem>>,
    /// The one that it offers. As a server it prefers that, and accepts any.
    pub cipher: Cipher,
    pub proof: Proof,
    /// Whether a server wants a cookie back before it computes. The client counts on that too.
    pub cookies: bool,
    /// Whether the server gives tickets, and the client uses them.
    pub resumption: bool,
}

/// How both ends prove who they are, unless they resume.
#[derive(Debug, Clone)]
pub enum Proof {
    /// With a certificate or a raw key, as each contact has it.
    Signatures { own: Vec<Placed<Rc<Identity>>>, peer: Vec<Placed<Rc<Contact>>> },
    /// The key that it offers as a client, and the one that it accepts as a server.
    Psk { offered: Psk, accepted: Psk },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Agreed {
    pub kem: Kem,
    pub method: Method,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Method {
    /// The server's.
    Signature(Signer),
    Psk,
    /// A ticket, which goes back to a handshake in which the server signed with this, or to a pre-shared key.
    Resumed(Option<Signer>),
}

impl Method {
    pub fn signer(&self) -> Option<&Signer> {
        match self {
            Self::Signature(signer) => Some(signer),
            Self::Psk => None,
            Self::Resumed(signer) => signer.as_ref(),
        }
    }
}

impl Config {
    pub(super) fn groups(&self, role: Role) -> impl Iterator<Item = (&Kem, Group)> {
        let kems = if role == Role::Client { &self.offered } else { &self.accepted };
        kems.iter().map(|(kem, place)| (kem, Group::new(kem, *place)))
    }

    pub(super) fn identities(&self) -> Vec<(Scheme, Rc<Identity>)> {
        let Proof::Signatures { own, .. } = &self.proof else { return Vec::new() };
        own.iter().map(|(own, place)| (scheme(&own.contact, *place), Rc::clone(own))).collect()
    }

    pub(super) fn contacts(&self) -> Vec<(Scheme, Rc<Contact>)> {
        let Proof::Signatures { peer, .. } = &self.proof else { return Vec::new() };
        peer.iter().map(|(peer, place)| (scheme(peer, *place), Rc::clone(peer))).collect()
    }

    pub(super) fn allows(&self, role: Role, agreed: &Agreed) -> bool {
        let of_server: Vec<_> = match role {
            Role::Client => self.contacts().into_iter().map(|(scheme, _)| scheme.signer).collect(),
            Role::Server => self.identities().into_iter().map(|(scheme, _)| scheme.signer).collect(),
        };
        self.groups(role).any(|(kem, _)| *kem == agreed.kem)
            && agreed.method.signer().is_none_or(|signer| of_server.contains(signer))
    }
}

fn scheme(contact: &Contact, place: usize) -> Scheme {
    Scheme { code: code_points::scheme(&contact.policy.signer, place), signer: contact.policy.signer.clone() }
}

/// The most records that may be unacknowledged (RFC 9147 §5.8.3).
pub(super) const WINDOW: usize = 10;
/// The RFC sets no limit. From a timer of 1 s, this gives up after 63 s, about when CoAP does.
pub(super) const RETRANSMISSIONS: u32 = 5;
const LONGEST_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    /// The largest datagram of a handshake. It must hold a record with one record number: 40 bytes.
    pub datagram: usize,
    /// The first value of the retransmission timer.
    pub timeout: Duration,
    /// After this much silence in the middle of a flight, its receiver says what it has.
    pub ack_delay: Duration,
    /// How long one handshake may take.
    pub handshake_timeout: Duration,
}

impl Limits {
    /// RFC 9147 §5.8.2.
    pub(super) fn timeout_after(&self, doublings: u32) -> Duration {
        self.timeout.saturating_mul(1 << doublings.min(16)).min(LONGEST_TIMEOUT.max(self.timeout))
    }

    /// How long a sender goes on without an answer.
    pub(super) fn patience(&self) -> Duration {
        (0..=RETRANSMISSIONS).map(|doublings| self.timeout_after(doublings)).sum()
    }
}
