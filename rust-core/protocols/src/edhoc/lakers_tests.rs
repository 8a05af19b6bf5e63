//! Static Diffie–Hellman against `lakers`, in memory.

use lakers::{
    BytesMaxBuffer, BytesMaxInfoBuffer, Credential, CredentialTransfer, EDHOCError, EDHOCMethod, EDHOCSuite,
    EdhocInitiator, EdhocMessageBuffer, EdhocResponder, credential_check_or_fetch,
};
use pqsim_base::random::{self, Stream};
use pqsim_base::time::Time;
use rand::RngExt;

use super::tests::{Ends, PURPOSE, cpu, policy, understand_each_other};
use super::*;
use crate::credentials::Credentials;
use crate::{Aead, Hash};

/// `lakers` takes its primitives from outside. Its own backend would compile a second version of each.
#[derive(Debug)]
struct Primitives(Stream);

fn buffer(bytes: &[u8]) -> EdhocMessageBuffer {
    EdhocMessageBuffer::new_from_slice(bytes).unwrap()
}

fn p256() -> Kem {
    Kem::from_name("ECDH-P256").unwrap().compact()
}

impl lakers::CryptoTrait for Primitives {
    fn sha256_digest(&mut self, message: &BytesMaxBuffer, length: usize) -> [u8; 32] {
        Hash::Sha256.digest(&message[..length]).try_into().unwrap()
    }

    fn hkdf_expand(
        &mut self,
        prk: &[u8; 32],
        info: &BytesMaxInfoBuffer,
        info_length: usize,
        length: usize,
    ) -> BytesMaxBuffer {
        let output = Hash::Sha256.expand(prk, &info[..info_length], length);
        std::array::from_fn(|index| output.get(index).copied().unwrap_or(0))
    }

    fn hkdf_extract(&mut self, salt: &[u8; 32], secret: &[u8; 32]) -> [u8; 32] {
        Hash::Sha256.extract(salt, secret).try_into().unwrap()
    }

    fn aes_ccm_encrypt_tag_8(
        &mut self,
        key: &[u8; 16],
        iv: &[u8; 13],
        aad: &[u8],
        text: &EdhocMessageBuffer,
    ) -> EdhocMessageBuffer {
        buffer(&Aead::Aes128Ccm8.seal(key, iv, aad, text.as_slice()))
    }

    fn aes_ccm_decrypt_tag_8(
        &mut self,
        key: &[u8; 16],
        iv: &[u8; 13],
        aad: &[u8],
        text: &EdhocMessageBuffer,
    ) -> Result<EdhocMessageBuffer, EDHOCError> {
        let plaintext = Aead::Aes128Ccm8.open(key, iv, aad, text.as_slice());
        plaintext.map(|plaintext| buffer(&plaintext)).ok_or(EDHOCError::MacVerificationFailed)
    }

    fn p256_ecdh(&mut self, secret: &[u8; 32], public: &[u8; 32]) -> [u8; 32] {
        p256().agree(secret, public).unwrap().try_into().unwrap()
    }

    fn get_random_byte(&mut self) -> u8 {
        self.0.random()
    }

    fn p256_generate_key_pair(&mut self) -> ([u8; 32], [u8; 32]) {
        let keys = p256().keygen(&mut self.0);
        (keys.secret.try_into().unwrap(), keys.public.try_into().unwrap())
    }
}

/// Our identity, and that which `lakers` takes on.
fn identities() -> [Identity; 2] {
    Ends::alike(policy("ECDH-P256", "ML-DSA-44", Authentication::StaticDh, Credentials::RawKey)).identities
}

fn credential(identity: &Identity) -> Credential {
    Credential::parse_ccs(&identity.contact.credential).unwrap()
}

fn assert_same_keys(
    mut agreed: Agreed,
    mut export: impl FnMut(u8, usize) -> BytesMaxBuffer,
    ours: &[u8],
    theirs: &[u8],
) {
    let (secret, salt) = (export(0, 16), export(1, 8));
    let mut context =
        oscore::Context::derive(Suite::registered(2).unwrap(), &secret[..16], &salt[..8], ours, theirs);
    assert!(understand_each_other(&mut context, &mut agreed.context));
    assert!(understand_each_other(&mut agreed.context, &mut context));
}

#[test]
fn our_initiator_completes_a_handshake_with_lakers() {
    let ([own, theirs], mut cpu) = (identities(), cpu(1));
    let (parties, job) =
        (Parties { own: &own, peer: &theirs.contact, psks: &[] }, &mut cpu.job(Time::ZERO, PURPOSE));
    let (primitives, secret) =
        (Primitives(random::stream(1, 0, "lakers")), theirs.secret_key[..].try_into().unwrap());
    let responder = EdhocResponder::new(primitives, EDHOCMethod::StatStat, secret, credential(&theirs));

    let (initiator, message_1) = Initiator::start(job, parties, Identifier::nth(30), &[]).unwrap();
    let (responder, c_i, _) = responder.process_message_1(&buffer(&message_1)).unwrap();
    let (responder, message_2) =
        responder.prepare_message_2(CredentialTransfer::ByReference, None, &None).unwrap();
    let request = initiator.handle(job, parties, message_2.as_slice()).unwrap().unwrap();
    let (responder, id_cred, _) = responder.parse_message_3(&buffer(&request.message)).unwrap();
    let found = credential_check_or_fetch(Some(credential(&own)), id_cred).unwrap();
    let (mut responder, message_4) =
        responder.verify_message_3(found).unwrap().0.prepare_message_4(&None).unwrap();
    assert!(request.next.handle(job, parties, message_4.as_slice()).unwrap().is_none());

    let export = |label, length| responder.edhoc_exporter(label, &[], length);
    assert_same_keys(request.agreed.unwrap(), export, c_i.as_slice(), &request.responder_id.0);
}

#[test]
fn our_responder_completes_a_handshake_with_lakers() {
    let ([own, theirs], mut cpu, own_id) = (identities(), cpu(0), Identifier::nth(7));
    let (parties, job) =
        (Parties { own: &own, peer: &theirs.contact, psks: &[] }, &mut cpu.job(Time::ZERO, PURPOSE));
    let primitives = Primitives(random::stream(1, 1, "lakers"));
    let mut initiator = EdhocInitiator::new(primitives, EDHOCMethod::StatStat, EDHOCSuite::CipherSuite2);
    initiator.set_identity(theirs.secret_key[..].try_into().unwrap(), credential(&theirs));

    let (initiator, message_1) =
        initiator.prepare_message_1(lakers::ConnId::from_slice(&[3]), &None).unwrap();
    let (responder, message_2) =
        Responder::start(job, parties, None, message_1.as_slice(), || own_id.clone()).unwrap();
    let (initiator, c_r, id_cred, _) = initiator.parse_message_2(&buffer(&message_2)).unwrap();
    let initiator =
        initiator.verify_message_2(credential_check_or_fetch(Some(credential(&own)), id_cred).unwrap());
    let (initiator, message_3, _) =
        initiator.unwrap().prepare_message_3(CredentialTransfer::ByReference, &None).unwrap();
    let Ok(Response::Complete(message_4, agreed)) = responder.handle(job, parties, message_3.as_slice())
    else {
        panic!("message_3 was refused")
    };
    let (mut initiator, _) = initiator.process_message_4(&buffer(&message_4)).unwrap();

    assert_same_keys(
        *agreed,
        |label, length| initiator.edhoc_exporter(label, &[], length),
        c_r.as_slice(),
        &[3],
    );
}
