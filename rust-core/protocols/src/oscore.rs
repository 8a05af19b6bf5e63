//! OSCORE (RFC 8613): requests, and responses that use their request's nonce.

use coap_lite::{CoapOption, MessageClass, Packet, RequestType, ResponseType};

use super::Suite;
use super::cbor::{Bytes, cbor, encrypt0_aad};
use super::replay::ReplayWindow;
use crate::coap;

/// The largest message. AES-CCM with a 13-byte nonce stops at 65,535 bytes, and OSCORE adds a few to the plaintext.
pub const MAX_PAYLOAD: usize = 65_527;

const HAS_KID: u8 = 0x08;
const PARTIAL_IV_BYTES: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OscoreError {
    Replayed,
    Invalid,
}

#[derive(Debug)]
pub struct Context {
    suite: Suite,
    sender_id: Vec<u8>,
    sender_key: Vec<u8>,
    recipient_id: Vec<u8>,
    recipient_key: Vec<u8>,
    common_iv: Vec<u8>,
    sequence: u64,
    window: ReplayWindow,
}

impl Context {
    pub fn derive(suite: Suite, secret: &[u8], salt: &[u8], sender_id: &[u8], recipient_id: &[u8]) -> Self {
        let prk = suite.application_hash.extract(salt, secret);
        let derive = |id: &[u8], kind: &str, length: usize| {
            let info = cbor![(Bytes(id), None::<u8>, suite.application_aead.cose_algorithm(), kind, length)];
            suite.application_hash.expand(&prk, &info, length)
        };
        Self {
            suite,
            sender_id: sender_id.to_vec(),
            sender_key: derive(sender_id, "Key", suite.application_aead.key_bytes()),
            recipient_id: recipient_id.to_vec(),
            recipient_key: derive(recipient_id, "Key", suite.application_aead.key_bytes()),
            common_iv: derive(&[], "IV", suite.application_aead.nonce_bytes()),
            sequence: 0,
            window: ReplayWindow::default(),
        }
    }

    /// How many messages it has protected.
    pub fn sent(&self) -> u64 {
        self.sequence
    }

    /// Encrypts the request's method, options and payload. `request` has no token yet.
    pub fn protect(&mut self, request: &Packet) -> Packet {
        let sequence = self.sequence.to_be_bytes();
        let partial_iv = &sequence[(self.sequence.leading_zeros() as usize / 8).min(7)..];
        self.sequence += 1;
        let (nonce, aad) = self.nonce_and_aad(&self.sender_id, partial_iv);
        let mut outer = coap::post(request.header.get_type(), &[]);
        let flags = HAS_KID | partial_iv.len() as u8;
        outer.add_option(CoapOption::Oscore, [&[flags], partial_iv, &self.sender_id].concat());
        outer.payload = self.suite.application_aead.seal(&self.sender_key, &nonce, &aad, &plaintext(request));
        outer
    }

    /// Whether `outer` names this context.
    pub fn matches(&self, outer: &Packet) -> bool {
        read_option(outer).is_some_and(|(_, kid)| kid == self.recipient_id)
    }

    pub fn unprotect(&mut self, outer: &Packet) -> Result<Packet, OscoreError> {
        let (partial_iv, _) = read_option(outer).ok_or(OscoreError::Invalid)?;
        let sequence = partial_iv.iter().fold(0, |sequence, &byte| sequence << 8 | u64::from(byte));
        if !self.window.is_fresh(sequence) {
            return Err(OscoreError::Replayed);
        }
        let inner = self.open(&self.recipient_id, partial_iv, &outer.payload)?;
        self.window.mark(sequence);
        Ok(inner)
    }

    /// Protects the one response to a request that [`Self::unprotect`] has accepted.
    pub fn protect_response(&self, request: &Packet, response: &Packet) -> Packet {
        let (partial_iv, kid) = read_option(request).expect("the request was accepted");
        let (nonce, aad) = self.nonce_and_aad(kid, partial_iv);
        let mut outer = coap::response(ResponseType::Changed);
        outer.add_option(CoapOption::Oscore, Vec::new());
        outer.payload =
            self.suite.application_aead.seal(&self.sender_key, &nonce, &aad, &plaintext(response));
        outer
    }

    /// `request` is what [`Self::protect`] returned, and `payload` that of the response to it.
    pub fn unprotect_response(&self, request: &Packet, payload: &[u8]) -> Result<Packet, OscoreError> {
        let (partial_iv, kid) = read_option(request).ok_or(OscoreError::Invalid)?;
        self.open(kid, partial_iv, payload)
    }

    fn open(&self, kid: &[u8], partial_iv: &[u8], ciphertext: &[u8]) -> Result<Packet, OscoreError> {
        let (nonce, aad) = self.nonce_and_aad(kid, partial_iv);
        let plaintext = self.suite.application_aead.open(&self.recipient_key, &nonce, &aad, ciphertext);
        let (code, rest) = plaintext.as_deref().and_then(<[u8]>::split_first).ok_or(OscoreError::Invalid)?;
        let version_1_non_confirmable = 0x50;
        Packet::from_bytes(&[&[version_1_non_confirmable, *code, 0, 0], rest].concat())
            .map_err(|_| OscoreError::Invalid)
    }

    /// §5.2 and §5.4.
    fn nonce_and_aad(&self, id: &[u8], partial_iv: &[u8]) -> (Vec<u8>, Vec<u8>) {
        let mut nonce = self.common_iv.clone();
        nonce[0] ^= id.len() as u8;
        let (head, tail) = nonce.split_at_mut(self.common_iv.len() - PARTIAL_IV_BYTES);
        for (field, value) in [(head, id), (tail, partial_iv)] {
            field.iter_mut().rev().zip(value.iter().rev()).for_each(|(byte, mask)| *byte ^= mask);
        }
        let external = cbor![(
            1,
            [self.suite.application_aead.cose_algorithm()],
            Bytes(id),
            Bytes(partial_iv),
            Bytes(&[])
        )];
        (nonce, encrypt0_aad(&external))
    }
}

/// The code, the options and the payload of a packet without a token (§5.3).
fn plaintext(packet: &Packet) -> Vec<u8> {
    let encoded = coap::encode(packet);
    [&encoded[1..2], &encoded[4..]].concat()
}

/// The partial IV and the key identifier of a request (§6.1).
fn read_option(outer: &Packet) -> Option<(&[u8], &[u8])> {
    let (flags, rest) = outer.get_first_option(CoapOption::Oscore)?.split_first()?;
    let length = usize::from(flags ^ HAS_KID);
    let valid = outer.header.code == MessageClass::Request(RequestType::Post)
        && (1..=PARTIAL_IV_BYTES).contains(&length);
    rest.split_at_checked(length).filter(|_| valid)
}

#[cfg(test)]
mod tests {
    use coap_lite::MessageType;

    use super::*;

    /// RFC 8613 appendices C.1, C.4 and C.7.
    #[test]
    fn reproduces_the_exchange_of_rfc_8613_and_refuses_its_request_twice() {
        let suite = Suite::registered(0).unwrap();
        let secret: Vec<u8> = (1..=16).collect();
        let salt = hex::decode("9e7ca92223786340").unwrap();
        let mut client = Context::derive(suite, &secret, &salt, &[], &[1]);
        let mut server = Context::derive(suite, &secret, &salt, &[1], &[]);
        client.sequence = 20;
        let mut request = coap::post(MessageType::NonConfirmable, &["tv1"]);
        request.header.code = MessageClass::Request(RequestType::Get);

        let outer = client.protect(&request);

        assert_eq!(outer.get_first_option(CoapOption::Oscore).unwrap(), &[0x09, 0x14]);
        assert_eq!(hex::encode(&outer.payload), "612f1092f1776f1c1668b3825e");
        assert_eq!(server.unprotect(&outer).map(|inner| coap::encode(&inner)), Ok(coap::encode(&request)));
        assert_eq!(server.unprotect(&outer).err(), Some(OscoreError::Replayed));

        let mut response = coap::response(ResponseType::Content);
        response.payload = b"Hello World!".to_vec();
        let sealed = server.protect_response(&outer, &response).payload;
        assert_eq!(hex::encode(&sealed), "dbaad1e9a7e7b2a813d3c31524378303cdafae119106");
        assert_eq!(
            client.unprotect_response(&outer, &sealed).map(|inner| inner.payload),
            Ok(response.payload)
        );
        let another = client.protect(&request);
        assert_eq!(client.unprotect_response(&another, &sealed).err(), Some(OscoreError::Invalid));
    }
}
