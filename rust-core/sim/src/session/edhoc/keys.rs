//! The keys agreed with one peer.

use std::collections::VecDeque;

use coap_lite::Packet;
use pqsim_base::time::Time;
use pqsim_protocols::credentials::Psk;
use pqsim_protocols::{edhoc, oscore};

use super::{Suite, allows};
use crate::context::Context;
use crate::session::{Keys, Peer};

/// Messages under earlier keys may still be on their way.
const KEPT: usize = 4;

struct Agreed {
    context: oscore::Context,
    /// It authenticates the next handshake, unless one has failed with it.
    resumption: Option<Psk>,
    suite: Suite,
    /// From when the peer is known to have the keys too.
    confirmed: Option<Time>,
    initiated: bool,
}

/// The latest are first.
#[derive(Default)]
pub(super) struct KeyStore(VecDeque<Agreed>);

impl KeyStore {
    /// The initiator's keys, good for receiving until [`Self::confirm`] makes them good for sending too.
    pub fn add_unconfirmed(&mut self, keys: edhoc::Agreed, suite: Suite) {
        // Any other is left over from a failed attempt.
        self.0.retain(|agreed| agreed.confirmed.is_some());
        self.add(keys, suite, None);
    }

    pub fn add_as_responder(&mut self, now: Time, keys: edhoc::Agreed, suite: Suite) {
        self.add(keys, suite, Some(now));
    }

    fn add(
        &mut self,
        edhoc::Agreed { context, resumption }: edhoc::Agreed,
        suite: Suite,
        confirmed: Option<Time>,
    ) {
        let (resumption, initiated) = (Some(resumption), confirmed.is_none());
        self.0.push_front(Agreed { context, resumption, suite, confirmed, initiated });
        self.0.truncate(KEPT);
    }

    pub fn confirm(&mut self, now: Time) {
        self.0.iter_mut().for_each(|agreed| _ = agreed.confirmed.get_or_insert(now));
    }

    /// Drops those of suites that the node has given up.
    pub fn retire(&mut self, cx: &Context, peer: &mut Peer) {
        let before = self.0.len();
        self.0.retain(|agreed| allows(cx, agreed.suite));
        peer.has_stale_keys |= self.0.len() < before;
    }

    /// The peer has said that it lacks them.
    pub fn forget_confirmed(&mut self) {
        self.0.retain(|agreed| agreed.confirmed.is_none());
    }

    /// The secrets with which a handshake in this suite can be resumed, the latest first.
    pub fn resumption(&self, suite: Suite) -> impl Iterator<Item = Psk> {
        let usable = self.0.iter().filter(move |agreed| agreed.suite == suite && agreed.confirmed.is_some());
        usable.filter_map(|agreed| agreed.resumption.clone())
    }

    pub fn forget_resumption(&mut self) {
        self.0.iter_mut().for_each(|agreed| agreed.resumption = None);
    }

    /// Those of the initiator's attempt, once it has made its last request.
    pub fn unconfirmed(&mut self) -> Option<&mut oscore::Context> {
        self.0.iter_mut().find(|agreed| agreed.confirmed.is_none()).map(|agreed| &mut agreed.context)
    }

    pub fn suite_for_sending(&self) -> Suite {
        self.0.iter().find(|agreed| agreed.confirmed.is_some())?.suite
    }

    pub fn state(&self) -> Keys {
        let in_use = |Agreed { context, confirmed, initiated, .. }: &Agreed| {
            Some(Keys::InUse { since: (*confirmed)?, messages: context.sent(), initiated: *initiated })
        };
        self.0.iter().find_map(in_use).unwrap_or(Keys::Missing)
    }

    pub fn for_sending(&mut self) -> Option<&mut oscore::Context> {
        self.0.iter_mut().find(|agreed| agreed.confirmed.is_some()).map(|agreed| &mut agreed.context)
    }

    pub fn contexts(&self) -> impl Iterator<Item = &oscore::Context> {
        self.0.iter().map(|agreed| &agreed.context)
    }

    pub fn for_receiving(&mut self, packet: &Packet) -> Option<&mut oscore::Context> {
        self.0.iter_mut().map(|agreed| &mut agreed.context).find(|context| context.matches(packet))
    }
}
