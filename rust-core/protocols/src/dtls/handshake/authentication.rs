//! Certificate and CertificateVerify, with a certificate or a raw key (RFC 8446 §4.4, RFC 7250).

use pqsim_crypto::certificate::{Parsed, public_key_info};

use super::{Expecting, Handshake, Outcome};
use crate::HandshakeFailure::{BadCertificate, BadSignature, Malformed, UnknownCertificate};
use crate::credentials::{Contact, Credentials, Identity};
use crate::dtls::config::{Method, Role};
use crate::dtls::fragment::{CERTIFICATE, CERTIFICATE_VERIFY};
use crate::dtls::wire::{Extensions, Reader, vector};
use crate::tls::environment::Environment;
use crate::tls::signature::Scheme;

pub(super) fn is_raw(contact: &Contact) -> bool {
    contact.policy.credentials == Credentials::RawKey
}

/// What it sends in place of a certificate, if it has a raw key.
fn raw_key(contact: &Contact) -> Option<Vec<u8>> {
    is_raw(contact).then(|| public_key_info(&contact.policy.signer, &contact.public_key))
}

impl Handshake {
    pub(super) fn send_proof(
        &mut self,
        env: &mut Environment,
        scheme: &Scheme,
        Identity { contact, secret_key, .. }: &Identity,
    ) {
        let presented = raw_key(contact).unwrap_or_else(|| contact.credential.clone());
        let entry = [vector(3, &presented), Extensions::default().encode()].concat();
        self.send(env, CERTIFICATE, [vector(1, &[]), vector(3, &entry)].concat());
        let signature =
            scheme.sign(env, secret_key, &self.signed_content(self.role)).expect("a provisioned key signs");
        let body = [&u16::from(scheme.code).to_be_bytes()[..], &vector(2, &signature)].concat();
        self.send(env, CERTIFICATE_VERIFY, body);
    }

    /// A certificate must be from the peer's authority, and in its name. A raw key must be the one that is held for it.
    pub(super) fn read_certificate(&mut self, env: &mut Environment, body: &[u8]) -> Outcome<Expecting> {
        let mut reader = Reader(body);
        reader.vector(1).filter(|context| context.is_empty()).ok_or(Malformed)?;
        let chain =
            reader.list(3, |reader| Some((reader.vector(3)?, reader.vector(2)?).0)).ok_or(Malformed)?;
        let presented = *chain.first().ok_or(UnknownCertificate)?;
        let parsed = Parsed::new(presented).ok();
        let is_theirs = |contact: &Contact| match raw_key(contact) {
            Some(known) => known == presented,
            None => parsed.as_ref().is_some_and(|parsed| parsed.public_key(&contact.policy.signer).is_some()),
        };
        let mut contacts = self.config.contacts().into_iter();
        let (scheme, contact) = contacts.find(|(_, contact)| is_theirs(contact)).ok_or(UnknownCertificate)?;
        let key = if is_raw(&contact) {
            contact.public_key.clone()
        } else {
            contact.verify_certificate(env.job, presented).ok_or(BadCertificate)?
        };
        self.method.get_or_insert_with(|| Method::Signature(scheme.signer.clone()));
        Ok(Expecting::CertificateVerify(scheme, key))
    }

    pub(super) fn read_signature(
        &self,
        env: &mut Environment,
        (scheme, key): (&Scheme, &[u8]),
        body: &[u8],
    ) -> Outcome<Expecting> {
        let mut reader = Reader(body);
        let (code, signature) = reader.code().zip(reader.last(2)).ok_or(Malformed)?;
        let is_valid = code == u16::from(scheme.code)
            && scheme.verify(env, key, &self.signed_content(self.role.other()), signature);
        is_valid.then_some(Expecting::Finished).ok_or(BadSignature)
    }

    fn signed_content(&self, signer: Role) -> Vec<u8> {
        let role = if signer == Role::Client { "client" } else { "server" };
        [&[b' '; 64][..], format!("TLS 1.3, {role} CertificateVerify\0").as_bytes(), &self.schedule.digest()]
            .concat()
    }
}
