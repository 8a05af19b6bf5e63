//! DTLS 1.3 between two endpoints in memory, and against wolfSSL.

mod in_memory;
mod properties;
mod wolfssl;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use pqsim_base::random;
use pqsim_base::time::{Time, earliest};
use pqsim_crypto::{Kem, Signer};
use pqsim_device::Profile;
use pqsim_device::cpu::Cpu;
use pqsim_protocols::HandshakeFailure;
use pqsim_protocols::credentials::{
    Authentication, Credentials, Identifier, Identity, Policy, Provisioner, Psk,
};
use pqsim_protocols::dtls::{Agreed, Cipher, Config, Endpoint, Event, Limits, Proof, Transmit};

const SEED: u64 = 1;
const DELAY: Duration = Duration::from_millis(10);
const LIMITS: Limits = Limits {
    datagram: 544,
    timeout: Duration::from_secs(1),
    ack_delay: Duration::from_millis(250),
    handshake_timeout: Duration::from_secs(600),
};
const SERVER: usize = 0;
const CLIENT: usize = 1;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Certificate,
    RawKey,
    Psk,
}

const KINDS: [Kind; 3] = [Kind::Certificate, Kind::RawKey, Kind::Psk];

fn kem(name: &str) -> Kem {
    Kem::from_name(name).unwrap()
}

fn signer(name: &str) -> Signer {
    Signer::from_name(name).unwrap()
}

fn identities(seed: u64, kind: Kind, signer: &Signer) -> [Rc<Identity>; 2] {
    let credentials = if kind == Kind::RawKey { Credentials::RawKey } else { Credentials::ByValue };
    let mut provisioner = Provisioner::new(seed);
    let policy = Policy {
        kem: kem("X25519"),
        signer: signer.clone(),
        authentication: Authentication::Signature,
        credentials,
        draft_suite: None,
    };
    [0, 1].map(|node| provisioner.issue(node, policy.clone()).into())
}

fn psk() -> Psk {
    Psk { kid: Identifier::nth(1), key: vec![7; 32] }
}

/// The server's and the client's.
fn configs(kind: Kind, kem: &Kem, signer: &Signer) -> [Config; 2] {
    let identities = identities(SEED, kind, signer);
    [SERVER, CLIENT].map(|node| Config {
        offered: vec![(kem.clone(), 0)],
        accepted: vec![(kem.clone(), 0)],
        cipher: Cipher::Aes128GcmSha256,
        proof: match kind {
            Kind::Psk => Proof::Psk { offered: psk(), accepted: psk() },
            _ => Proof::Signatures {
                own: vec![(identities[node].clone(), 0)],
                peer: vec![(identities[1 - node].contact.clone(), 0)],
            },
        },
        cookies: true,
        resumption: false,
    })
}

/// With the sizes of ML-KEM-512 and ML-DSA-44.
fn modelled(kind: Kind) -> [Config; 2] {
    configs(kind, &kem("ML-KEM-512").modelled(), &signer("ML-DSA-44").modelled())
}

struct End {
    endpoint: Endpoint,
    cpu: Cpu,
    /// Each handshake's, with its time.
    outcomes: Vec<(Time, Result<Agreed, HandshakeFailure>)>,
}

impl End {
    fn new(node: usize, config: Config, limits: Limits, device: &str) -> Self {
        thread_local!(static DEVICES: std::cell::RefCell<BTreeMap<String, Rc<Profile>>> = Default::default());
        let load = || Profile::builtin(device).unwrap().into();
        let profile =
            DEVICES.with_borrow_mut(|known| Rc::clone(known.entry(device.into()).or_insert_with(load)));
        let node = node as u32;
        let endpoint = Endpoint::new([node, 1 - node], config, limits, random::stream(SEED, node, "dtls"));
        Self { endpoint, cpu: Cpu::new(SEED, node, profile), outcomes: Vec::new() }
    }

    fn poll_timeout(&self) -> Option<Time> {
        earliest([self.endpoint.poll_timeout(), self.endpoint.next_transmit()])
    }

    fn advance(&mut self, now: Time) -> Vec<Transmit> {
        self.endpoint.handle_timeout(now);
        while let Some(event) = self.endpoint.poll_event() {
            match event {
                Event::Established(_, agreed) => self.outcomes.push((now, Ok(agreed))),
                Event::Failed(_, cause) => self.outcomes.push((now, Err(cause))),
                Event::Accepted | Event::Closed(_) => {}
            }
        }
        std::iter::from_fn(|| self.endpoint.poll_transmit(now)).collect()
    }

    fn outcome(&self) -> Option<Result<Agreed, HandshakeFailure>> {
        self.outcomes.last().map(|(_, outcome)| outcome.clone())
    }
}

struct Pair {
    ends: [End; 2],
    now: Time,
    /// Those of the latest run, each with its sender.
    sent: Vec<(usize, Transmit)>,
}

/// The copies of a datagram that arrive, each with its delay.
type Copies = Vec<(Duration, Vec<u8>)>;

fn intact(_: usize, datagram: &[u8]) -> Copies {
    vec![(DELAY, datagram.to_vec())]
}

impl Pair {
    fn new(configs: [Config; 2]) -> Self {
        Self::with(configs, LIMITS, "ideal")
    }

    fn with([server, client]: [Config; 2], limits: Limits, device: &str) -> Self {
        let ends =
            [(SERVER, server), (CLIENT, client)].map(|(node, config)| End::new(node, config, limits, device));
        Self { ends, now: Time::ZERO, sent: Vec::new() }
    }

    /// Returns the client's outcome.
    fn shake_hands(&mut self, link: impl FnMut(usize, &[u8]) -> Copies) -> Result<Agreed, HandshakeFailure> {
        let End { endpoint, cpu, outcomes } = &mut self.ends[CLIENT];
        endpoint.connect(self.now, cpu);
        let before = outcomes.len();
        self.run(link);
        assert_eq!(self.ends[CLIENT].outcomes.len(), before + 1, "a handshake has one outcome");
        self.ends[CLIENT].outcome().unwrap()
    }

    /// Runs until nothing is left to happen. `link` gets each datagram with its place in `sent`.
    fn run(&mut self, mut link: impl FnMut(usize, &[u8]) -> Copies) {
        let mut on_their_way = BTreeMap::new();
        self.sent.clear();
        for _ in 0..100_000 {
            for node in [SERVER, CLIENT] {
                for transmit in self.ends[node].advance(self.now) {
                    for (copy, (delay, bytes)) in
                        link(self.sent.len(), &transmit.bytes).into_iter().enumerate()
                    {
                        on_their_way.insert((self.now + delay, self.sent.len(), copy), (1 - node, bytes));
                    }
                    self.sent.push((node, transmit));
                }
            }
            let arrival = on_their_way.first_key_value().map(|((time, ..), _)| *time);
            let Some(next) = earliest(self.ends.iter().map(End::poll_timeout).chain([arrival])) else {
                return;
            };
            self.now = self.now.max(next);
            if arrival == Some(next) {
                let (_, (node, bytes)) = on_their_way.pop_first().unwrap();
                let End { endpoint, cpu, .. } = &mut self.ends[node];
                let data = endpoint.handle(self.now, cpu, &bytes);
                assert!(data.iter().all(Result::is_err), "a handshake's datagram passed for data");
            }
        }
        panic!("the ends never fall silent");
    }

    /// Whether each end can read what the other protects.
    fn has_equal_keys(&mut self) -> bool {
        [SERVER, CLIENT].into_iter().all(|node| {
            let record = self.ends[node].endpoint.protect(b"reading").unwrap_or_default();
            let End { endpoint, cpu, .. } = &mut self.ends[1 - node];
            endpoint.handle(self.now, cpu, &record) == [Ok(b"reading".to_vec())]
        })
    }

    fn sizes(&self) -> Vec<usize> {
        self.sent.iter().map(|(_, transmit)| transmit.bytes.len()).collect()
    }

    /// What each end has computed since the last call.
    fn take_operations(&mut self) -> [Vec<&'static str>; 2] {
        self.ends.each_mut().map(|end| end.cpu.take_log().iter().map(|work| work.operation).collect())
    }
}
