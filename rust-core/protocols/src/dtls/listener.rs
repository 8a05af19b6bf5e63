//! A server before it has a connection: it joins the fragments of a ClientHello, and asks for a cookie or another share
//! (RFC 9147 §5.1). It computes nothing, and all that it must know of the first hello comes back in the cookie.

use pqsim_base::time::{Time, earliest};

use super::alert::{self, Alert};
use super::config::{Config, Limits, Role};
use super::flight::Flight;
use super::fragment::{CLIENT_HELLO, Fragment, Outgoing, Partial, SERVER_HELLO};
use super::hello::{ClientHello, ServerHello, VERSION};
use super::receipts::Receipts;
use super::record::{ACK, ALERT, Epoch, HANDSHAKE, PlainWriter, RecordNumber};
use super::schedule::{Cipher, framed, message_hash};
use super::wire::{Extensions, Reader};
use crate::HandshakeFailure::{self, BadKeyShare, BadTag, Malformed, NoCommonSuite};

const MAC: Cipher = Cipher::Aes128GcmSha256;
const MAC_BYTES: usize = 32;
/// In a cookie: the first hello had the right share.
const SAME_GROUP: u16 = 0;

/// A hello that deserves the server's computing.
pub struct Admitted {
    pub message: Partial,
    pub hello: ClientHello,
    pub cipher: Cipher,
    pub group: u16,
    /// The transcript before it.
    pub earlier: Vec<u8>,
    pub receipts: Receipts,
}

struct Arriving {
    message: Partial,
    /// When it last grew or was answered.
    since: Time,
}

pub struct Listener {
    /// It serves one peer, so a cookie is good for one address.
    secret: [u8; MAC_BYTES],
    /// The first hello and the second.
    hellos: [Option<Arriving>; 2],
    receipts: Receipts,
    /// A HelloRetryRequest has no timer. It is sent again when the hello is.
    retry: Flight,
    alert: Option<Alert>,
}

impl Listener {
    pub fn new(secret: [u8; MAC_BYTES]) -> Self {
        let (hellos, receipts, retry, alert) = Default::default();
        Self { secret, hellos, receipts, retry, alert }
    }

    pub fn handle(
        &mut self,
        now: Time,
        (config, limits): (&Config, &Limits),
        number: RecordNumber,
        fragment: &Fragment,
    ) -> Option<Admitted> {
        let place = usize::from(fragment.sequence);
        // What is older than its sender's patience is left from an attempt that has been given up.
        let is_known = self.hellos.get(place)?.as_ref().is_some_and(|known| {
            known.message.agrees_with(fragment)
                && (known.message.is_whole() || now - known.since < limits.patience())
        });
        if !is_known {
            self.hellos[place..].fill_with(|| None);
            self.receipts = Receipts::default();
        }
        let Arriving { message, since } = self.hellos[place]
            .get_or_insert_with(|| Arriving { message: Partial::new(fragment), since: now });
        if is_known && message.is_whole() {
            // The fragments of one repetition get one answer.
            if now - *since < limits.ack_delay {
                return None;
            }
        } else {
            message.add(fragment);
            self.receipts.note(now, limits, number);
        }
        *since = now;
        if !message.is_whole() {
            return None;
        }
        let (message, receipts) = (message.clone(), std::mem::take(&mut self.receipts));
        match self.judge(now, (config, limits), message, receipts) {
            Ok(Some(admitted)) => {
                self.hellos[place] = None;
                return Some(admitted);
            }
            Ok(None) => {}
            Err(cause) => self.alert = Some(alert::about(cause)),
        }
        None
    }

    fn judge(
        &mut self,
        now: Time,
        (config, limits): (&Config, &Limits),
        message: Partial,
        receipts: Receipts,
    ) -> Result<Option<Admitted>, HandshakeFailure> {
        let body = message.body();
        let hello = ClientHello::decode(&body).ok_or(Malformed)?;
        let (cipher, group) = choose(config, &hello).ok_or(NoCommonSuite)?;
        let has_share = hello.share(group).is_some();
        let earlier = if message.sequence > 0 {
            hello.cookie().and_then(|cookie| self.redeem(cipher, cookie)).ok_or(BadTag)?
        } else if has_share && !config.cookies {
            Vec::new()
        } else {
            let wanted = if has_share { SAME_GROUP } else { group };
            let digest = cipher.hash().digest(&framed(CLIENT_HELLO, &body));
            let content = [&wanted.to_be_bytes()[..], &digest].concat();
            let body = retry(cipher, wanted, &[&content[..], &MAC.mac(&self.secret, &content)].concat());
            let retry = Outgoing { epoch: Epoch::Plain, kind: SERVER_HELLO, sequence: 0, body, ready: now };
            self.retry.start(&[retry], limits);
            return Ok(None);
        };
        has_share
            .then_some(Some(Admitted { message, hello, cipher, group, earlier, receipts }))
            .ok_or(BadKeyShare)
    }

    /// The transcript up to the HelloRetryRequest that had this cookie.
    fn redeem(&self, cipher: Cipher, cookie: &[u8]) -> Option<Vec<u8>> {
        let (content, mac) = cookie.split_last_chunk::<MAC_BYTES>()?;
        let mut reader = Reader(content);
        let wanted = reader.code().filter(|_| MAC.mac(&self.secret, content) == mac)?;
        Some([message_hash(reader.0), framed(SERVER_HELLO, &retry(cipher, wanted, cookie))].concat())
    }

    pub fn next_transmit(&self) -> Option<Time> {
        earliest([self.alert.map(|_| Time::ZERO), self.retry.next_transmit(), self.receipts.due])
    }

    /// Call only when [`Self::next_transmit`] has come. Also returns the flight that the datagram is part of, or that it
    /// acknowledges a part of.
    pub fn transmit(&mut self, now: Time, limits: &Limits, plain: &mut PlainWriter) -> (Vec<u8>, u8) {
        let hello = if self.hellos[1].is_some() { 3 } else { 1 };
        if let Some(alert) = self.alert.take() {
            (plain.write(ALERT, &alert).1, hello + 1)
        } else if self.retry.next_transmit().is_some() {
            (self.retry.transmit(now, limits, |_, content| plain.write(HANDSHAKE, content)), 2)
        } else {
            (plain.write(ACK, &self.receipts.report(limits).1).1, hello)
        }
    }
}

fn retry(cipher: Cipher, wanted: u16, cookie: &[u8]) -> Vec<u8> {
    ServerHello::retry(cipher, (wanted != SAME_GROUP).then_some(wanted), cookie).encode()
}

/// The server's own cipher suite, which a pre-shared key goes with, or else the client's first. The group is the client's
/// first that the server has.
fn choose(config: &Config, hello: &ClientHello) -> Option<(Cipher, u16)> {
    let ciphers = hello.ciphers.iter().filter_map(|code| Cipher::from_code(*code));
    let cipher = ciphers.min_by_key(|cipher| *cipher != config.cipher)?;
    let mut offered = hello.extensions.codes(Extensions::SUPPORTED_GROUPS, 2).into_iter();
    let group = offered.find(|code| config.groups(Role::Server).any(|(_, group)| group.code() == *code))?;
    hello.extensions.codes(Extensions::SUPPORTED_VERSIONS, 1).contains(&VERSION).then_some((cipher, group))
}
