//! The server's messages.

use std::rc::Rc;

use rand::RngExt;

use super::tickets::Usable;
use super::{Expecting, Handshake, Outcome, Tickets};
use crate::HandshakeFailure::{BadKeyShare, BadTag, NoCommonSuite, UnknownCertificate};
use crate::dtls::config::{Config, Method, Role};
use crate::dtls::fragment::{
    CERTIFICATE_REQUEST, CLIENT_HELLO, ENCRYPTED_EXTENSIONS, FINISHED, SERVER_HELLO,
};
use crate::dtls::hello::{self, ClientHello, RAW_PUBLIC_KEY, ServerHello, WITH_KEY_EXCHANGE};
use crate::dtls::listener::Admitted;
use crate::dtls::record::Epoch;
use crate::dtls::schedule::{Schedule, binder};
use crate::dtls::wire::{Extensions, codes, vector};
use crate::tls::environment::Environment;

impl Handshake {
    /// Makes the server's whole flight, unless it fails.
    pub fn accept(
        env: &mut Environment,
        config: Rc<Config>,
        tickets: &Tickets,
        admitted: &Admitted,
    ) -> (Self, Outcome) {
        let mut handshake = Self::new(
            Role::Server,
            config,
            Schedule::new(admitted.cipher, admitted.earlier.clone()),
            env.now,
        );
        handshake.note(CLIENT_HELLO, &admitted.message.body());
        handshake.next_sequence = admitted.message.sequence;
        let outcome = handshake.answer(env, tickets, admitted).map(|next| handshake.expecting = next);
        handshake.catch_up(env);
        (handshake, outcome)
    }

    fn answer(
        &mut self,
        env: &mut Environment,
        tickets: &Tickets,
        admitted: &Admitted,
    ) -> Outcome<Expecting> {
        let Admitted { hello, cipher, group, .. } = admitted;
        let key = self.choose_key(env, tickets, hello)?;
        let (mut extensions, mut signing) = (Extensions::default(), None);
        if key.is_none() {
            let own = self.config.identities();
            let mut offered = hello.extensions.codes(Extensions::SIGNATURE_ALGORITHMS, 2).into_iter();
            let chosen =
                offered.find_map(|code| own.iter().find(|(scheme, _)| u16::from(scheme.code) == code));
            signing = Some(chosen.ok_or(NoCommonSuite)?.clone());
            for (kind, _) in self.certificate_types().into_iter().filter(|(_, is_raw)| *is_raw) {
                let chosen = hello.extensions.lists(kind, RAW_PUBLIC_KEY).then(|| vec![RAW_PUBLIC_KEY]);
                extensions.add(kind, chosen.ok_or(UnknownCertificate)?);
            }
        }
        let config = Rc::clone(&self.config);
        let (kem, own) =
            config.groups(Role::Server).find(|(_, own)| own.code() == *group).ok_or(NoCommonSuite)?;
        let made = hello.share(*group).and_then(|share| own.answer(env.job, share)).ok_or(BadKeyShare)?;
        self.kem = Some(kem.clone());
        self.gives_ticket =
            config.resumption && hello.extensions.lists(Extensions::PSK_MODES, WITH_KEY_EXCHANGE);

        let mut answer = ServerHello::new(env.random.random(), *cipher);
        answer
            .extensions
            .add(Extensions::PRE_SHARED_KEY, key.as_ref().map(|(place, _)| place.to_be_bytes().to_vec()));
        answer.extensions.add(Extensions::KEY_SHARE, hello::encode_key_share(*group, &made.ciphertext));
        self.send(env, SERVER_HELLO, answer.encode());
        self.enter_handshake_epoch(env, key.as_ref().map(|(_, key)| &key.psk.key[..]), &made.secret);
        self.send(env, ENCRYPTED_EXTENSIONS, extensions.encode());
        self.method = key.map(|(_, key)| key.method);
        if let Some((scheme, identity)) = &signing {
            let accepted = codes(2, config.contacts().iter().map(|(scheme, _)| scheme.code.into()));
            let request = Extensions(vec![(Extensions::SIGNATURE_ALGORITHMS, accepted)]);
            self.send(env, CERTIFICATE_REQUEST, [vector(1, &[]), request.encode()].concat());
            self.send_proof(env, scheme, identity);
            self.method = Some(Method::Signature(scheme.signer.clone()));
        }
        self.send(env, FINISHED, self.schedule.finished(Role::Server));
        self.schedule.derive_application();
        Ok(if signing.is_some() { Expecting::Certificate } else { Expecting::Finished })
    }

    /// The first of the client's keys that the server has, with its place. Its binder must be right.
    fn choose_key(
        &self,
        env: &Environment,
        tickets: &Tickets,
        hello: &ClientHello,
    ) -> Outcome<Option<(u16, Usable)>> {
        let Schedule { cipher, transcript, .. } = &self.schedule;
        let Some(offered) = hello.offered_keys() else { return Ok(None) };
        let find = |(place, identity): (u16, &&[u8])| {
            Some((place, tickets.find(env.now, (&self.config, *cipher), identity)?))
        };
        let Some((place, key)) = (0..).zip(&offered.identities).find_map(find) else { return Ok(None) };
        let covered = &transcript[..transcript.len() - offered.binder_bytes];
        let is_bound =
            offered.binders[usize::from(place)] == binder(*cipher, &key.psk.key, key.is_ticket(), covered);
        is_bound.then_some(Some((place, key))).ok_or(BadTag)
    }

    pub(super) fn finish_as_server(&mut self, env: &mut Environment, tickets: &mut Tickets) -> Expecting {
        self.epoch = Epoch::Application;
        let secret = self.schedule.take_resumption_secret();
        if self.gives_ticket {
            self.issue_ticket(env, tickets, &secret);
        }
        Expecting::Nothing
    }
}
