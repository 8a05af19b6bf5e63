//! The client's messages, and its reading of the server's.

use std::rc::Rc;

use rand::RngExt;

use super::authentication::is_raw;
use super::tickets::Usable;
use super::{Expecting, Handshake, Outcome, Tickets};
use crate::HandshakeFailure::{BadKeyShare, Malformed, NoCommonSuite, UnknownCertificate};
use crate::dtls::config::{Config, Limits, Role};
use crate::dtls::fragment::{self, CLIENT_HELLO, FINISHED, SERVER_HELLO};
use crate::dtls::hello::{
    self, ClientHello, RAW_PUBLIC_KEY, Random, ServerHello, VERSION, WITH_KEY_EXCHANGE,
};
use crate::dtls::record::Epoch;
use crate::dtls::schedule::{Schedule, binder, framed, message_hash};
use crate::dtls::wire::{Extensions, Reader, codes, vector};
use crate::tls::environment::Environment;
use crate::tls::key_exchange::Offer;

/// A client may echo a cookie only as far as its hello has room.
const LONGEST_COOKIE: usize = 128;

/// What the latest hello held.
pub(super) struct Offered {
    random: Random,
    /// The first hello may leave its share out.
    offer: Option<Offer>,
    keys: Vec<Usable>,
}

impl Handshake {
    pub fn connect(
        env: &mut Environment,
        config: Rc<Config>,
        limits: &Limits,
        tickets: &mut Tickets,
    ) -> Self {
        let mut offered =
            Offered { random: env.random.random(), offer: None, keys: tickets.take_offers(env.now, &config) };
        let mut handshake =
            Self::new(Role::Client, Rc::clone(&config), Schedule::new(config.cipher, Vec::new()), env.now);
        // A hello that will have to come again with a cookie leaves out a share that would split it, as wolfSSL's does.
        // The server asks for both at once, so that costs no round trip.
        let (kem, group) = config.groups(Role::Client).next().expect("a client has a KEM");
        let headers = Epoch::Plain.overhead() + fragment::HEADER + hello::encode_key_share(0, &[]).len();
        let length = headers + handshake.hello(&offered, None).len() + kem.public_key_bytes();
        offered.offer = (!config.cookies || length <= limits.datagram).then(|| group.offer(env.job));
        handshake.expecting = handshake.send_hello(env, offered, None);
        handshake
    }

    fn send_hello(&mut self, env: &Environment, offered: Offered, cookie: Option<&[u8]>) -> Expecting {
        self.send(env, CLIENT_HELLO, self.hello(&offered, cookie));
        Expecting::ServerHello(Box::new(offered))
    }

    fn hello(&self, offered: &Offered, cookie: Option<&[u8]>) -> Vec<u8> {
        let (config, cipher) = (&self.config, self.config.cipher);
        let (contacts, mut extensions) = (config.contacts(), Extensions::default());
        extensions.add(Extensions::SUPPORTED_VERSIONS, codes(1, [VERSION]));
        let groups = config.groups(Role::Client).map(|(_, group)| group.code());
        extensions.add(Extensions::SUPPORTED_GROUPS, codes(2, groups));
        let schemes = contacts.iter().map(|(scheme, _)| u16::from(scheme.code));
        extensions.add(Extensions::SIGNATURE_ALGORITHMS, (!contacts.is_empty()).then(|| codes(2, schemes)));
        for (kind, is_raw) in self.certificate_types() {
            extensions.add(kind, is_raw.then(|| vector(1, &[RAW_PUBLIC_KEY])));
        }
        let knows_keys = config.resumption || !offered.keys.is_empty();
        extensions.add(Extensions::PSK_MODES, knows_keys.then(|| vector(1, &[WITH_KEY_EXCHANGE])));
        extensions.add(Extensions::COOKIE, cookie.map(|cookie| vector(2, cookie)));
        let share =
            offered.offer.as_ref().map(|offer| hello::encode_key_share(offer.group.code(), &offer.share));
        extensions.add(Extensions::KEY_SHARE, vector(2, &share.unwrap_or_default()));

        // The binders cover the hello before them, whose lengths count them.
        let each = |write: &dyn Fn(&Usable) -> Vec<u8>| {
            vector(2, &offered.keys.iter().flat_map(write).collect::<Vec<_>>())
        };
        let identities = each(&|key| [vector(2, &key.psk.kid.0), key.age.to_be_bytes().to_vec()].concat());
        let blank = each(&|_| vector(1, &vec![0; cipher.hash().bytes()]));
        let has_keys = !offered.keys.is_empty();
        extensions.add(Extensions::PRE_SHARED_KEY, has_keys.then(|| [identities, blank.clone()].concat()));
        let mut body =
            ClientHello { random: offered.random, ciphers: vec![cipher as u16], extensions }.encode();
        if has_keys {
            let transcript = [&self.schedule.transcript[..], &framed(CLIENT_HELLO, &body)].concat();
            let covered = &transcript[..transcript.len() - blank.len()];
            body.truncate(body.len() - blank.len());
            body.extend(each(&|key| vector(1, &binder(cipher, &key.psk.key, key.is_ticket(), covered))));
        }
        body
    }

    pub(super) fn read_server_hello(
        &mut self,
        env: &mut Environment,
        offered: Offered,
        body: &[u8],
    ) -> Outcome<Expecting> {
        let hello =
            ServerHello::decode(body).filter(|hello| hello.cipher == self.config.cipher).ok_or(Malformed)?;
        if hello.is_retry() {
            return self.read_retry(env, offered, &hello, body);
        }
        let key = match hello.extensions.get(Extensions::PRE_SHARED_KEY) {
            Some(mut place) => {
                Some(place.code().and_then(|place| offered.keys.get(usize::from(place))).ok_or(Malformed)?)
            }
            None if self.config.contacts().is_empty() => return Err(NoCommonSuite),
            None => None,
        };
        let offer = offered.offer.as_ref().ok_or(BadKeyShare)?;
        let group = offer.group.code();
        let shares = hello.extensions.get(Extensions::KEY_SHARE).and_then(|body| body.all(hello::key_share));
        let secret = match shares.as_deref() {
            Some(&[(code, share)]) if code == group => offer.secret(env.job, share),
            _ => None,
        };
        self.note(SERVER_HELLO, body);
        self.enter_handshake_epoch(env, key.map(|key| &key.psk.key[..]), &secret.ok_or(BadKeyShare)?);
        self.kem =
            self.config.groups(Role::Client).find(|(_, own)| own.code() == group).map(|(kem, _)| kem.clone());
        self.method = key.map(|key| key.method.clone());
        Ok(Expecting::EncryptedExtensions)
    }

    /// There may be one, and it must change the hello (RFC 8446 §4.1.4).
    fn read_retry(
        &mut self,
        env: &mut Environment,
        mut offered: Offered,
        retry: &ServerHello,
        body: &[u8],
    ) -> Outcome<Expecting> {
        let read_cookie = |body: Reader<'_>| {
            body.last(2).filter(|cookie| cookie.len() <= LONGEST_COOKIE).map(<[u8]>::to_vec).ok_or(Malformed)
        };
        let cookie = retry.extensions.get(Extensions::COOKIE).map(read_cookie).transpose()?;
        let wanted = retry.extensions.get(Extensions::KEY_SHARE);
        if self.next_sequence > 1 || cookie.is_none() && wanted.is_none() {
            return Err(Malformed);
        }
        if let Some(wanted) = wanted {
            let sent = usize::from(offered.offer.is_some());
            let mut others = self.config.groups(Role::Client).skip(sent).map(|(_, group)| group);
            let group = others.find(|group| group.code().to_be_bytes() == wanted.0).ok_or(BadKeyShare)?;
            offered.offer = Some(group.offer(env.job));
        }
        self.schedule.transcript = message_hash(&self.schedule.digest());
        self.note(SERVER_HELLO, body);
        Ok(self.send_hello(env, offered, cookie.as_deref()))
    }

    pub(super) fn read_extensions(&mut self, body: &[u8]) -> Outcome<Expecting> {
        let extensions = Extensions::decode(Reader(body)).ok_or(Malformed)?;
        if self.method.is_some() {
            return Ok(Expecting::Finished);
        }
        let [_, (kind, is_raw)] = self.certificate_types();
        let is_agreed = extensions.get(kind).is_some_and(|chosen| chosen.0 == [RAW_PUBLIC_KEY]) == is_raw;
        is_agreed.then_some(Expecting::RequestOrCertificate).ok_or(UnknownCertificate)
    }

    pub(super) fn read_request(&mut self, body: &[u8]) -> Outcome<Expecting> {
        let mut reader = Reader(body);
        reader.vector(1).filter(|context| context.is_empty()).ok_or(Malformed)?;
        self.requested =
            Some(Extensions::decode(reader).ok_or(Malformed)?.codes(Extensions::SIGNATURE_ALGORITHMS, 2));
        Ok(Expecting::Certificate)
    }

    pub(super) fn finish_as_client(&mut self, env: &mut Environment) -> Outcome<Expecting> {
        self.schedule.derive_application();
        if let Some(requested) = self.requested.take() {
            let mut own = self.config.identities().into_iter();
            let (scheme, identity) =
                own.find(|(scheme, _)| requested.contains(&scheme.code.into())).ok_or(NoCommonSuite)?;
            self.send_proof(env, &scheme, &identity);
        }
        self.send(env, FINISHED, self.schedule.finished(Role::Client));
        self.epoch = Epoch::Application;
        Ok(Expecting::Tickets(self.schedule.take_resumption_secret()))
    }

    /// RFC 7250's two extensions, the client's first, each with whether that end has a raw key.
    pub(super) fn certificate_types(&self) -> [(u16, bool); 2] {
        let own = self.config.identities().iter().any(|(_, identity)| is_raw(&identity.contact));
        let peer = self.config.contacts().iter().any(|(_, contact)| is_raw(contact));
        let (client, server) = if self.role == Role::Client { (own, peer) } else { (peer, own) };
        [(Extensions::CLIENT_CERTIFICATE_TYPE, client), (Extensions::SERVER_CERTIFICATE_TYPE, server)]
    }
}
