//! Messages that are damaged inside their records, as only the peer itself could do it.

use std::time::Duration;

use pqsim_base::ids::Purpose;
use pqsim_base::random;
use pqsim_crypto::Signer;
use pqsim_device::Profile;
use pqsim_device::cpu::Cpu;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;
use crate::credentials::{Authentication, Credentials, Policy, Provisioner};
use crate::dtls::fragment::Fragment;
use crate::dtls::listener::Listener;
use crate::dtls::{Cipher, Limits, Proof, receipts};

const LIMITS: Limits = Limits {
    datagram: 1400,
    timeout: Duration::ZERO,
    ack_delay: Duration::ZERO,
    handshake_timeout: Duration::ZERO,
};

/// The server's and the client's.
fn configs(credentials: Credentials) -> [Rc<Config>; 2] {
    let (kem, signer) =
        (Kem::from_name("X25519").unwrap().modelled(), Signer::from_name("Ed25519").unwrap().modelled());
    let kems = vec![(kem.clone(), 0)];
    let policy =
        Policy { kem, signer, authentication: Authentication::Signature, credentials, draft_suite: None };
    let mut provisioner = Provisioner::new(1);
    let ends = [0, 1].map(|node| Rc::new(provisioner.issue(node, policy.clone())));
    [0, 1].map(|node| {
        let proof = Proof::Signatures {
            own: vec![(ends[node].clone(), 0)],
            peer: vec![(ends[1 - node].contact.clone(), 0)],
        };
        let (offered, accepted, cipher) = (kems.clone(), kems.clone(), Cipher::Aes128GcmSha256);
        Rc::new(Config { offered, accepted, cipher, proof, cookies: false, resumption: true })
    })
}

/// Passes each message through `alter`, and returns whether the server got keys.
fn shake_hands([server, client]: [Rc<Config>; 2], mut alter: impl FnMut(&mut Outgoing)) -> bool {
    thread_local!(static IDEAL: Rc<Profile> = Profile::builtin("ideal").unwrap().into());
    let (mut cpu, random) = (Cpu::new(1, 0, IDEAL.with(Rc::clone)), &mut random::stream(1, 0, "dtls"));
    let env = &mut Environment { job: &mut cpu.job(Time::ZERO, Purpose::Own), random, now: Time::ZERO };
    let tickets = &mut Tickets::default();
    let mut client = Handshake::connect(env, client, &LIMITS, tickets);
    let mut hello = client.outgoing.remove(0);
    alter(&mut hello);
    let whole =
        Fragment { kind: hello.kind, length: hello.body.len(), sequence: 0, offset: 0, bytes: &hello.body };
    let admitted = Listener::new([0; 32]).handle(env.now, (&server, &LIMITS), (Epoch::Plain, 0), &whole);
    let Some((mut server, Ok(()))) =
        admitted.map(|admitted| Handshake::accept(env, server, tickets, &admitted))
    else {
        return false;
    };
    let mut pass = |from: &mut Handshake, to: &mut Handshake| {
        from.outgoing.drain(..).all(|mut message| {
            alter(&mut message);
            to.handle(env, tickets, message.kind, &message.body).is_ok()
        })
    };
    if pass(&mut server, &mut client) && pass(&mut client, &mut server) {
        pass(&mut server, &mut client);
    }
    server.epoch == Epoch::Application
}

/// Both hellos, five of the server's and three of the client's. The ticket comes after them.
const MESSAGES: usize = 10;

#[test]
fn a_handshake_has_ten_messages_and_a_ticket() {
    let mut kinds = Vec::new();
    assert!(shake_hands(configs(Credentials::ByValue), |message| kinds.push(message.kind)));
    assert_eq!((kinds.len(), kinds[MESSAGES]), (MESSAGES + 1, NEW_SESSION_TICKET));
}

proptest! {
    #![proptest_config(pqsim_testing::seeded(1024))]

    #[test]
    fn no_altered_cut_or_mislabelled_message_yields_keys_or_a_panic(
        credentials in select(vec![Credentials::ByValue, Credentials::RawKey]),
        victim in 0..=MESSAGES,
        edits in prop::collection::vec((any::<Index>(), prop_oneof![any::<u8>(), 0..4_u8]), 0..3),
        length in prop::option::weighted(0.3, any::<Index>()),
        kind in prop::option::weighted(0.1, 0..25_u8),
    ) {
        let (mut places, mut is_altered) = (0.., false);
        let has_keys = shake_hands(configs(credentials), |message| {
            if places.next() == Some(victim) {
                let before = (message.kind, message.body.clone());
                edits.iter().for_each(|(place, byte)| *place.get_mut(&mut message.body) = *byte);
                message.body.resize(length.map_or(before.1.len(), |length| length.index(before.1.len() + 4)), 0);
                // The listener gets only what calls itself a ClientHello.
                message.kind = kind.filter(|_| victim > 0).unwrap_or(message.kind);
                is_altered = before != (message.kind, message.body.clone());
            }
        });
        prop_assert_eq!(has_keys, !is_altered || victim == MESSAGES);
    }

    #[test]
    fn a_records_content_is_parsed_whole_or_not_at_all(
        content in prop::collection::vec(prop_oneof![8 => Just(0), 2 => 0..17_u8, 1 => any::<u8>()], 0..40),
    ) {
        if let Some(fragments) = Fragment::decode(&content) {
            prop_assert_eq!(&fragments.iter().flat_map(Fragment::encode).collect::<Vec<_>>(), &content);
        }
        if let Some(numbers) = receipts::decode(&content, Epoch::Application) {
            prop_assert_eq!(2 + 16 * numbers.len(), content.len());
        }
    }
}
