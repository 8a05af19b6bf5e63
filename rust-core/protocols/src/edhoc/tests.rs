use std::rc::Rc;

use coap_lite::MessageType;
use pqsim_base::ids::Purpose;
use pqsim_base::time::Time;
use pqsim_crypto::Signer;
use pqsim_device::Profile;
use pqsim_device::cpu::Cpu;
use pqsim_testing::{flipped, seeded};
use proptest::prelude::*;

use super::*;
use crate::coap;
use crate::credentials::Authentication::{self as By, Signature, StaticDh};
use crate::credentials::Credentials::{self, ByReference, ByValue, RawKey};
use crate::credentials::Provisioner;

pub(super) const PURPOSE: Purpose = Purpose::Handshake { initiator: 1, responder: 0 };

pub(super) fn cpu(node: u32) -> Cpu {
    Cpu::new(1, node, Rc::new(Profile::builtin("ideal").unwrap()))
}

pub(super) fn policy(kem: &str, signer: &str, authentication: By, credentials: Credentials) -> Policy {
    let (kem, signer) = (Kem::from_name(kem).unwrap(), Signer::from_name(signer).unwrap());
    Policy { kem, signer, authentication, credentials, draft_suite: None }
}

pub(super) fn understand_each_other(sender: &mut oscore::Context, receiver: &mut oscore::Context) -> bool {
    let outer = sender.protect(&coap::post(MessageType::NonConfirmable, &["r"]));
    receiver.matches(&outer) && receiver.unprotect(&outer).is_ok()
}

/// The initiator, then the responder.
pub(super) struct Ends {
    pub identities: [Identity; 2],
    pub psks: [Vec<Psk>; 2],
    pub cpus: [Cpu; 2],
    pub ids: [Identifier; 2],
    pub offered: Vec<i8>,
    /// As they were sent.
    pub messages: Vec<Vec<u8>>,
    /// The keys that each has come to trust.
    pub agreed: [Option<Agreed>; 2],
}

impl Ends {
    pub fn new(identities: [Identity; 2]) -> Self {
        let (psks, offered, messages, agreed) = Default::default();
        Self {
            identities,
            psks,
            cpus: [cpu(1), cpu(0)],
            ids: [0, 1].map(Identifier::nth),
            offered,
            messages,
            agreed,
        }
    }

    fn of(initiator: Policy, responder: Policy) -> Self {
        let mut provisioner = Provisioner::new(1);
        let psks =
            Vec::from_iter((initiator.authentication == By::Psk).then(|| provisioner.psk(1, 0, &initiator)));
        let identities = [provisioner.issue(1, initiator), provisioner.issue(0, responder)];
        Self { psks: [psks.clone(), psks], ..Self::new(identities) }
    }

    pub fn alike(policy: Policy) -> Self {
        Self::of(policy.clone(), policy)
    }

    /// `alter` sees each message with its number.
    pub fn run(&mut self, mut alter: impl FnMut(usize, Vec<u8>) -> Vec<u8>) -> Result<()> {
        let Self { identities: [i, r], psks, cpus, ids, offered, messages, agreed } = self;
        (*messages, *agreed) = Default::default();
        let at_i = Parties { own: i, peer: &r.contact, psks: &psks[0] };
        let at_r = Parties { own: r, peer: &i.contact, psks: &psks[1] };
        let [job_i, job_r] = &mut cpus.each_mut().map(|cpu| cpu.job(Time::ZERO, PURPOSE));
        let mut carry = |message: Vec<u8>| {
            messages.extend((!message.is_empty()).then(|| message.clone()));
            if message.is_empty() { message } else { alter(messages.len(), message) }
        };
        let (mut initiator, message_1) = Initiator::start(job_i, at_i, ids[0].clone(), offered)?;
        let mut next_ids = [ids[1].clone(), Identifier::nth(2)].into_iter();
        let (responder, mut reply) =
            Responder::start(job_r, at_r, offered.last().copied(), &carry(message_1), || {
                next_ids.next().unwrap()
            })?;
        let (mut responder, mut unconfirmed) = (Some(responder), None);
        while let Some(request) = initiator.handle(job_i, at_i, &carry(reply))? {
            (initiator, unconfirmed) = (request.next, request.agreed);
            (reply, responder) = match responder.unwrap().handle(job_r, at_r, &carry(request.message))? {
                Response::Continue(reply, next) => (reply, Some(*next)),
                Response::Complete(reply, keys) => {
                    agreed[1] = Some(*keys);
                    (reply, None)
                }
            };
        }
        agreed[0] = unconfirmed;
        Ok(())
    }

    /// Runs an undisturbed handshake, and returns the sizes of its messages.
    #[track_caller]
    pub fn agree(&mut self) -> Vec<usize> {
        self.run(|_, message| message).unwrap();
        let [Some(i), Some(r)] = &mut self.agreed else { panic!("an end has no keys") };
        assert!(understand_each_other(&mut i.context, &mut r.context));
        assert!(understand_each_other(&mut r.context, &mut i.context));
        assert_eq!(i.resumption, r.resumption);
        self.messages.iter().map(Vec::len).collect()
    }

    fn resume(&mut self) {
        self.psks = self.agreed.each_ref().map(|agreed| vec![agreed.as_ref().unwrap().resumption.clone()]);
    }

    fn operations(&mut self) -> [String; 2] {
        self.cpus
            .each_mut()
            .map(|cpu| Vec::from_iter(cpu.take_log().iter().map(|work| work.operation)).join(" "))
    }
}

fn classical(authentication: By, credentials: Credentials) -> Policy {
    policy("ECDH-P256", "ECDSA-P256", authentication, credentials)
}

fn post_quantum(authentication: By, credentials: Credentials) -> Policy {
    policy("ML-KEM-512", "ML-DSA-44", authentication, credentials)
}

fn modelled(policy: Policy) -> Policy {
    Policy { kem: policy.kem.modelled(), signer: policy.signer.modelled(), ..policy }
}

/// Methods 0 to 5, and then resumption.
fn by_method(method: usize, credentials: Credentials) -> Ends {
    let mixed = |i, r| Ends::of(classical(i, credentials), classical(r, credentials));
    match method {
        0 => Ends::alike(post_quantum(Signature, credentials)),
        1 => mixed(Signature, StaticDh),
        2 => mixed(StaticDh, Signature),
        3 => mixed(StaticDh, StaticDh),
        4 => Ends::alike(post_quantum(By::Psk, credentials)),
        5 => Ends::alike(post_quantum(By::Kem, credentials)),
        _ => {
            let mut ends = by_method(5, credentials);
            ends.agree();
            ends.resume();
            ends
        }
    }
}

#[test]
fn the_sizes_are_those_of_the_table_in_rfc_9528() {
    for (authentication, credentials, sizes) in [
        (StaticDh, RawKey, [37, 45, 19, 9]),
        (StaticDh, ByReference, [37, 58, 33, 9]),
        (Signature, RawKey, [37, 102, 77, 9]),
        (Signature, ByReference, [37, 115, 90, 9]),
    ] {
        assert_eq!(Ends::alike(classical(authentication, credentials)).agree(), sizes);
    }
}

/// Worked out from the drafts' formats: a key of 800 bytes, ciphertexts of 768, and tags and MACs of 16.
#[test]
fn the_drafts_methods_have_the_sizes_that_their_formats_give() {
    let (message_1, ciphertext) = (1 + 1 + 3 + 800 + 1, 3 + 768);
    assert_eq!(by_method(4, RawKey).agree(), [message_1, ciphertext + 1, 1 + 1 + 17, 17]);
    assert_eq!(
        by_method(5, RawKey).agree(),
        [message_1, ciphertext + 2, ciphertext + 1 + 2 + 16, ciphertext + 2 + 17 + 16, 2 + 17 + 16]
    );
}

#[test]
fn each_method_has_its_number_and_charges_its_operations() {
    for (method, initiator, responder) in [
        (0, "keygen decaps verify sign", "encaps sign verify"),
        (1, "keygen decaps decaps sign", "keygen decaps decaps verify"),
        (2, "keygen decaps verify decaps", "keygen decaps sign decaps"),
        (3, "keygen decaps decaps decaps", "keygen decaps decaps decaps"),
        (4, "keygen decaps", "encaps"),
        (5, "keygen decaps encaps decaps", "encaps decaps encaps"),
    ] {
        let verifications = [RawKey, ByReference, ByValue].map(|credentials| {
            let mut ends = by_method(method, credentials);
            ends.agree();
            assert_eq!(usize::from(ends.messages[0][0]), method);
            let operations = ends.operations();
            assert!(
                credentials != RawKey || operations == [initiator, responder],
                "{method}: {operations:?}"
            );
            operations.concat().matches("verify").count()
        });
        assert_eq!(verifications, [[2, 4, 4], [1, 2, 3], [1, 2, 3], [0, 0, 2], [0; 3], [0, 0, 2]][method]);
    }
}

#[test]
fn every_kind_of_suite_agrees_on_keys() {
    for (kem, signer, authentication) in [
        ("X25519", "ECDSA-P256", Signature),
        ("ML-KEM-512", "Falcon-512", Signature),
        ("X25519+ML-KEM-768", "ECDSA-P256+ML-DSA-65", Signature),
        // PLAINTEXT_2 outgrows one HKDF expansion, and PLAINTEXT_3 what AES-CCM could carry.
        ("ML-KEM-1024", "SPHINCS+-SHA2-256f-simple", Signature),
        // The same in a suite whose messages are protected by AES-CCM.
        ("ML-KEM-512", "SPHINCS+-SHA2-256f-simple", Signature),
        ("X25519", "Ed25519", StaticDh),
        ("ECDH-P384", "ML-DSA-44", StaticDh),
        ("ECDH-P256+ML-KEM-768", "Ed25519", By::Kem),
        ("X25519", "Ed25519", By::Psk),
    ] {
        for credentials in [ByValue, ByReference] {
            let real = policy(kem, signer, authentication, credentials);
            let sizes = [modelled(real.clone()), real].map(|policy| Ends::alike(policy).agree());
            assert!(credentials == ByValue || signer == "Falcon-512" || sizes[0] == sizes[1], "{kem}");
        }
    }
}

#[test]
fn the_drafts_suites_change_the_keys_and_no_size() {
    for authentication in [Signature, By::Kem, By::Psk] {
        let [usual, first, second] =
            [None, Some(DraftSuite::Tbd1), Some(DraftSuite::Tbd2)].map(|draft_suite| {
                let mut ends = Ends::alike(Policy { draft_suite, ..post_quantum(authentication, ByValue) });
                (ends.agree(), ends.messages.pop())
            });
        assert!(usual.0 == first.0 && first.0 == second.0 && usual.1 != first.1 && first.1 != second.1);
    }
}

#[test]
fn any_method_resumes_without_long_term_keys_and_each_time_with_a_new_secret() {
    for method in 0..6 {
        let mut ends = by_method(method, ByValue);
        ends.agree();
        ends.resume();
        let (first, _) = (ends.psks.clone(), ends.operations());
        assert_eq!(ends.agree().len(), 4);
        assert_eq!(ends.operations(), ["keygen decaps", "encaps"]);
        ends.resume();
        ends.psks[0] = first[0].clone();
        assert_eq!(ends.run(|_, message| message), Err(HandshakeFailure::UnknownCertificate));
    }
}

#[test]
fn a_certificate_of_another_authority_or_another_node_is_refused() {
    for (method, authority_seed, node) in [(0, 2, 1), (0, 1, 7), (3, 2, 1), (3, 1, 7), (5, 2, 1), (5, 1, 7)] {
        let Ends { identities: [real, r], mut cpus, .. } = by_method(method, ByValue);
        let impostor = Provisioner::new(authority_seed).issue(node, real.contact.policy.clone());
        let [job_i, job_r] = &mut cpus.each_mut().map(|cpu| cpu.job(Time::ZERO, PURPOSE));
        let at_i = Parties { own: &impostor, peer: &r.contact, psks: &[] };
        let at_r = Parties { own: &r, peer: &real.contact, psks: &[] };
        let (initiator, message_1) = Initiator::start(job_i, at_i, Identifier::nth(0), &[]).unwrap();
        let (responder, message_2) =
            Responder::start(job_r, at_r, None, &message_1, || Identifier::nth(1)).unwrap();
        let message_3 = initiator.handle(job_i, at_i, &message_2).unwrap().unwrap().message;
        assert_eq!(responder.handle(job_r, at_r, &message_3).err(), Some(HandshakeFailure::BadCertificate));
    }
}

#[test]
fn an_end_with_the_right_credential_and_the_wrong_secret_gives_its_peer_no_keys() {
    for (method, impostor) in (0..6).flat_map(|method| [(method, 0), (method, 1)]) {
        let mut ends = by_method(method, RawKey);
        let (policy, mut other) = (ends.identities[impostor].contact.policy.clone(), Provisioner::new(2));
        ends.psks[impostor].iter_mut().for_each(|psk| psk.key = other.psk(1, 0, &policy).key);
        ends.identities[impostor].secret_key = other.issue(1, policy).secret_key;
        assert!(ends.run(|_, message| message).is_err() && ends.agreed[1 - impostor].is_none(), "{method}");
    }
}

#[test]
fn ends_whose_keys_fit_no_method_say_so() {
    for (initiator, responder) in [
        (post_quantum(By::Kem, RawKey), post_quantum(Signature, RawKey)),
        (post_quantum(Signature, RawKey), classical(StaticDh, RawKey)),
        (policy("X25519", "Ed25519", StaticDh, RawKey), classical(StaticDh, RawKey)),
        (classical(By::Psk, RawKey), classical(StaticDh, RawKey)),
    ] {
        assert_eq!(Ends::of(initiator, responder).run(|_, message| message), Err(NoCommonSuite));
    }
}

#[test]
fn identifiers_are_distinct_and_survive_encoding() {
    let ids: Vec<_> = (0..600).map(Identifier::nth).collect();
    for (n, id) in ids.iter().enumerate() {
        assert!(!ids[..n].contains(id));
        assert_eq!(Identifier::decode(&mut Decoder::new(&id.encode())).as_ref(), Some(id));
        assert_eq!(id.encode().len() == 1, n < 48);
    }
}

#[derive(Debug, Clone)]
enum Damage {
    Flip(prop::sample::Index),
    Cut(prop::sample::Index),
    /// Within the first bytes, where the lengths and the types are.
    Overwrite(usize, Vec<u8>),
    /// The message of an earlier handshake takes its place.
    Replay,
}

fn damage() -> impl Strategy<Value = Damage> {
    let bytes = prop::collection::vec(any::<u8>(), 1..6);
    prop_oneof![
        3 => any::<prop::sample::Index>().prop_map(Damage::Flip),
        1 => any::<prop::sample::Index>().prop_map(Damage::Cut),
        2 => (0..8_usize, bytes).prop_map(|(place, bytes)| Damage::Overwrite(place, bytes)),
        1 => Just(Damage::Replay),
    ]
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn no_altered_cut_or_replayed_message_gives_its_receiver_keys(
        method in 0..7_usize,
        credentials in prop::sample::select(vec![ByValue, ByReference, RawKey]),
        victim: prop::sample::Index,
        damage in damage(),
    ) {
        let mut ends = by_method(method, credentials);
        let victim = 1 + victim.index(ends.agree().len());
        let (earlier, mut is_altered) = (ends.messages.clone(), false);
        let outcome = ends.run(|number, message| {
            let mut copy = message.clone();
            match &damage {
                _ if number != victim => {}
                Damage::Flip(bit) => copy = flipped(&message, bit.index(8 * message.len())),
                Damage::Cut(length) => copy.truncate(length.index(message.len())),
                Damage::Overwrite(place, bytes) => copy[*place..].iter_mut().zip(bytes).for_each(|(old, new)| *old = *new),
                Damage::Replay => copy.clone_from(&earlier[number - 1]),
            }
            is_altered |= copy != message;
            copy
        });
        prop_assume!(is_altered);
        prop_assert!(outcome.is_err() && ends.agreed[0].is_none());
        // Only a message that the responder sends last is altered after it has its keys.
        prop_assert!(ends.agreed[1].is_none() || (victim, earlier.len()) == (4, 4));
    }

    /// The plaintexts are parsed before anything is authenticated.
    #[test]
    fn no_plaintext_makes_a_parser_panic(
        start in prop::sample::select(vec![&[][..], &[0xa1], &[0xa1, 0x18, 0x21], &[0xa1, 0x18, 0x22, 0x82, 0x2e], &[0xa1, 4]]),
        rest in prop::collection::vec(any::<u8>(), 0..20),
    ) {
        let (plaintext, ends) = ([start, &rest].concat(), Ends::alike(modelled(classical(StaticDh, ByValue))));
        if let Ok((id, rest)) = authentication::read_id(&plaintext) {
            prop_assert!(rest.len() < plaintext.len());
            let (mut cpu, peer) = (cpu(0), &ends.identities[0].contact);
            prop_assert!(authentication::Credential::resolve(&mut cpu.job(Time::ZERO, PURPOSE), peer, id).is_err());
        }
        if let Ok((message_3, ciphertext)) = combined::split(&plaintext) {
            prop_assert_eq!([message_3, ciphertext].concat(), &plaintext[..]);
        }
        prop_assert!(negotiation::offered(&plaintext).is_none_or(|suites| !suites.is_empty()));
        prop_assert!(negotiation::responder_suites(&plaintext).is_none_or(|suites| !suites.is_empty()));
    }
}
