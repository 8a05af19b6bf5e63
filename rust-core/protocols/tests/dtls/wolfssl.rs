//! Our client against wolfSSL's server, and our server against its client. `scripts/wolfssl.sh` builds the peer.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::LazyLock;

use pqsim_crypto::certificate::{Authority, public_key_info};
use pqsim_needs::needs;
use pqsim_protocols::dtls::Method;

use super::*;

static PROGRAM: LazyLock<String> = LazyLock::new(|| {
    std::env::var("PQSIM_WOLFSSL").unwrap_or_else(|_| {
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scripts/wolfssl.sh");
        String::from_utf8(Command::new(script).output().unwrap().stdout).unwrap().trim().to_owned()
    })
});

struct Peer {
    child: Child,
    output: BufReader<ChildStdout>,
    state: String,
}

impl Peer {
    /// Returns the datagrams that it sends in answer.
    fn tell(&mut self, line: &str) -> Vec<Vec<u8>> {
        // If it has ended, its last line says why.
        _ = writeln!(self.child.stdin.as_ref().unwrap(), "{line}");
        let mut datagrams = Vec::new();
        for line in (&mut self.output).lines().map(Result::unwrap) {
            if let Some(state) = line.strip_prefix(". ") {
                self.state = state.to_owned();
                return datagrams;
            }
            datagrams.push(hex::decode(line).unwrap());
        }
        panic!("wolfSSL has ended, after `{}`", self.state);
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        _ = self.child.wait();
    }
}

fn der(tag: u8, content: &[u8]) -> Vec<u8> {
    let length = content.len();
    let length =
        if length < 128 { vec![length as u8] } else { vec![0x82, (length >> 8) as u8, length as u8] };
    [&[tag][..], &length, content].concat()
}

/// SEC 1's form for P-256, and PKCS #8 with the expanded key for ML-DSA-44.
fn private_key(identity: &Identity) -> Vec<u8> {
    let (secret, oid) = (der(4, &identity.secret_key), |hex| der(6, &hex::decode(hex).unwrap()));
    let fields = match identity.contact.policy.signer.to_string().as_str() {
        "ECDSA-P256" => [der(2, &[1]), secret, der(0xa0, &oid("2a8648ce3d030107"))],
        _ => [der(2, &[0]), der(0x30, &oid("608648016503040311")), der(4, &secret)],
    };
    der(0x30, &fields.concat())
}

/// The KEM, its code point, the signature, and the cipher suite that our client offers.
type Suite = (&'static str, u16, &'static str, Cipher);

const CLASSICAL: Suite = ("ECDH-P256", 0x0017, "ECDSA-P256", Cipher::Aes128GcmSha256);
const POST_QUANTUM: Suite = ("ML-KEM-512", 0x0200, "ML-DSA-44", Cipher::Aes128GcmSha256);
const HYBRID: Suite = ("ECDH-P256+ML-KEM-768", 0x11eb, "ECDSA-P256", Cipher::Aes256GcmSha384);

struct Meeting {
    ours: End,
    node: usize,
    theirs: Peer,
    now: Time,
}

impl Meeting {
    /// `node` is our end.
    fn new(node: usize, kind: Kind, (kem_name, group, signer_name, cipher): Suite, datagram: usize) -> Self {
        let signer = signer(signer_name);
        let config =
            Config { cipher, resumption: true, ..configs(kind, &kem(kem_name), &signer)[node].clone() };
        let identities = identities(SEED, kind, &signer);
        let (ours, theirs) = (&identities[node].contact, &identities[1 - node]);
        let raw = |key| public_key_info(&signer, key);
        let (proof, keys) = match kind {
            Kind::Certificate => {
                let random = &mut random::stream(SEED, 0, "authority");
                let authority = Authority::new(&signer, random).self_signed(1, random);
                ("certificate", [theirs.contact.credential.clone(), private_key(theirs), authority])
            }
            Kind::RawKey => {
                ("raw-key", [raw(&theirs.contact.public_key), private_key(theirs), raw(&ours.public_key)])
            }
            Kind::Psk => ("psk", [vec![1], psk().key, Vec::new()]),
        };
        let mut child = Command::new(&*PROGRAM)
            .args([["client", "server"][node], proof, &group.to_string(), &datagram.to_string()])
            .args(keys.map(hex::encode))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let theirs =
            Peer { output: BufReader::new(child.stdout.take().unwrap()), child, state: String::new() };
        Self {
            ours: End::new(node, config, Limits { datagram, ..LIMITS }, "ideal"),
            node,
            theirs,
            now: Time::ZERO,
        }
    }

    /// The datagram with the number `lost` does not arrive. Returns the method, and how many datagrams there were.
    fn shake_hands(&mut self, lost: Option<usize>) -> (Method, usize) {
        let Self { ours, theirs, now, node } = self;
        let (mut inbound, mut count) = (VecDeque::from(theirs.tell("again")), 0);
        let mut arrives = || (Some(count) != lost, count += 1).0;
        let mut is_theirs = false;
        ours.outcomes.clear();
        if *node == CLIENT {
            ours.endpoint.connect(*now, &mut ours.cpu);
        }
        for _ in 0..1000 {
            for transmit in ours.advance(*now).into_iter().filter(|_| arrives()) {
                inbound.extend(theirs.tell(&hex::encode(transmit.bytes)));
            }
            if let Some(datagram) = inbound.pop_front() {
                if arrives() {
                    ours.endpoint.handle(*now, &mut ours.cpu, &datagram);
                }
                is_theirs = false;
                continue;
            }
            // Nothing is on its way, so the ends' timers take turns. wolfSSL acknowledges a part of a flight only on its own.
            let due = ours.poll_timeout().filter(|due| *due - *now < LIMITS.handshake_timeout / 2);
            if due.is_none() && ours.outcome().is_some() && theirs.state != "handshaking" {
                break;
            }
            is_theirs = !is_theirs;
            if is_theirs {
                *now = *now + LIMITS.ack_delay;
                inbound.extend(theirs.tell("timeout"));
            } else {
                *now = due.unwrap_or_default().max(*now);
            }
        }
        let outcome = ours.outcome();
        assert!(
            matches!(outcome, Some(Ok(_))) && theirs.state == "established",
            "{outcome:?}, {}",
            theirs.state
        );

        let echo = theirs.tell(&hex::encode(ours.endpoint.protect(b"reading").unwrap()));
        let read: Vec<_> =
            echo.iter().flat_map(|echo| ours.endpoint.handle(*now, &mut ours.cpu, echo)).collect();
        assert_eq!(read, [Ok(b"reading".to_vec())]);
        (outcome.unwrap().unwrap().method, count)
    }
}

fn shake_hands_and_resume(node: usize, kind: Kind, suite: Suite) {
    println!("{kind:?} with {suite:?}");
    let mut meeting = Meeting::new(node, kind, suite, 1400);
    let signer = (kind != Kind::Psk).then(|| signer(suite.2));
    assert_eq!(meeting.shake_hands(None).0, signer.clone().map_or(Method::Psk, Method::Signature));
    assert_eq!(meeting.shake_hands(None).0, Method::Resumed(signer));
}

fn every_way(node: usize) {
    KINDS.into_iter().for_each(|kind| shake_hands_and_resume(node, kind, CLASSICAL));
    [POST_QUANTUM, HYBRID]
        .into_iter()
        .for_each(|suite| shake_hands_and_resume(node, Kind::Certificate, suite));
}

#[needs(wolfssl)]
#[test]
fn our_client_shakes_hands_with_wolfssl_in_every_way_and_resumes() {
    every_way(CLIENT);
}

#[needs(wolfssl)]
#[test]
fn our_server_shakes_hands_with_wolfssl_in_every_way_and_resumes() {
    every_way(SERVER);
}

#[needs(wolfssl)]
#[test]
fn a_handshake_with_wolfssl_in_many_fragments_survives_the_loss_of_any_datagram() {
    for node in [SERVER, CLIENT] {
        let (_, count) = Meeting::new(node, Kind::Certificate, POST_QUANTUM, 544).shake_hands(None);
        assert!(count > 30, "{count}");
        for lost in 0..count {
            println!("end {node} without datagram {lost}");
            Meeting::new(node, Kind::Certificate, POST_QUANTUM, 544).shake_hands(Some(lost));
        }
    }
}
