//! Signed DIOs and DAOs. The notary stands between a node's router and its link.
//!
//! RFC 6550's secure messages have room for RSA only, and for no certificate. So a signed message here is a COSE_Sign1
//! of the code, the destination and the body, under an unassigned code. It goes in paced segments, since it may be
//! many times the link's MTU.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::time::Duration;

use super::wire::{DAO, DAO_ACK, DIO};
use crate::cpu::{Cpu, expected_time};
use crate::crypto::Operation::{Sign, Verify};
use crate::crypto::Signer;
use crate::device::Profile;
use crate::endpoint::Pacing;
use crate::event::{BROADCAST, NodeId, Purpose};
use crate::random::{self, Stream};
use crate::security::credentials::{Contact, Credentials, Identity};
use crate::security::signed::{self, SignedError, Verifier};
use crate::time::{Time, earliest, jitter};

/// Is set in the code of a segment of a signed message.
const SIGNED: u8 = 0x40;
/// A segment starts with its message's tag, and its own number with this bit set in the last.
const LAST: u16 = 0x8000;

/// An RPL message to or from a neighbour.
#[derive(Debug, Clone, PartialEq)]
pub struct Control {
    pub from: NodeId,
    /// May be [`BROADCAST`].
    pub to: NodeId,
    pub code: u8,
    pub body: Vec<u8>,
    /// That of the frame that brought it, from 0 to 1.
    pub quality: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct Signing {
    /// Every so many broadcasts carry the certificate, when it goes by value.
    pub certificate_every: u64,
    pub segment_bytes: usize,
    pub pacing: Pacing,
    /// A message is dropped when this many operations are queued on the receiver's CPU.
    pub backlog_limit: usize,
}

impl Signing {
    /// The time to sign a message, send it over one hop and verify it, on the slower device.
    pub fn hop_delay(&self, signer: &Signer, credentials: Credentials, devices: [&Profile; 2]) -> Duration {
        let certificate = signer.public_key_bytes() + signer.signature_bytes();
        let bytes =
            signer.signature_bytes() + if credentials == Credentials::ByValue { certificate } else { 0 };
        let [a, b] = devices.map(|device| expected_time(device, signer.parts(), &[Sign, Verify]));
        a.max(b) + self.pacing.gap(self.segment_bytes).mul_f64(bytes as f64 / self.segment_bytes as f64)
    }
}

/// Counts of DIOs and DAOs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tally {
    pub signed: u64,
    pub verified: u64,
    /// Unsigned, replayed, for another node, or with a bad signature or certificate.
    pub rejected: u64,
    /// The CPU's queue was full, or the sender's certificate had not arrived.
    pub unchecked: u64,
}

#[derive(Debug, Default)]
pub struct NotaryOutput {
    pub transmit: Vec<Control>,
    /// For the router.
    pub accept: Vec<Control>,
}

/// What a node has of one neighbour's messages.
#[derive(Default)]
struct Inbound {
    verifier: Verifier,
    /// The tag, and the number of the next segment.
    expecting: (u8, u16),
    bytes: Vec<u8>,
    /// It has acknowledged a DAO, so it holds this node's certificate.
    knows_us: bool,
}

pub struct Notary {
    id: NodeId,
    settings: Signing,
    identity: Identity,
    random: Stream,
    sequence: u64,
    broadcasts: u64,
    tag: u8,
    waiting: VecDeque<Control>,
    /// The message whose segments are going out.
    current: Option<Control>,
    segments: VecDeque<Control>,
    next_send: Time,
    inbound: BTreeMap<NodeId, Inbound>,
    /// Each with the time at which the CPU has verified it.
    checking: VecDeque<(Time, Control)>,
    output: NotaryOutput,
    pub tally: Tally,
}

/// Nodes have 16-bit addresses.
fn address(node: NodeId) -> [u8; 2] {
    (node as u16).to_be_bytes()
}

impl Notary {
    pub fn new(seed: u64, id: NodeId, settings: Signing, identity: Identity) -> Self {
        Self {
            id,
            settings,
            identity,
            random: random::stream(seed, id, "signed routing"),
            sequence: 0,
            broadcasts: 0,
            tag: 0,
            waiting: VecDeque::new(),
            current: None,
            segments: VecDeque::new(),
            next_send: Time::ZERO,
            inbound: BTreeMap::new(),
            checking: VecDeque::new(),
            output: NotaryOutput::default(),
            tally: Tally::default(),
        }
    }

    /// Takes a message from the router. It replaces an older one of its kind that still waits, so that a slow signer
    /// falls no further behind.
    pub fn send(&mut self, message: Control) {
        let is_like = |other: &&mut Control| (other.to, other.code) == (message.to, message.code);
        if !matches!(message.code, DIO | DAO) {
            self.output.transmit.push(message);
        } else if let Some(older) = self.waiting.iter_mut().find(is_like) {
            *older = message;
        } else if self.current.as_ref() != Some(&message) {
            self.waiting.push_back(message);
        }
    }

    /// Sends a message with this node's certificate, signed by someone who has another key and their own `cpu`.
    pub fn send_forged(&mut self, now: Time, cpu: &mut Cpu, secret_key: &[u8], message: &Control) {
        let forger = Identity { contact: Rc::clone(&self.identity.contact), secret_key: secret_key.to_vec() };
        self.seal(now, cpu, &forger, message);
    }

    pub fn receive(&mut self, now: Time, cpu: &mut Cpu, sender: &Contact, segment: Control) {
        let code = segment.code & !SIGNED;
        if code == DAO_ACK {
            self.inbound.entry(segment.from).or_default().knows_us = true;
        }
        if !matches!(code, DIO | DAO) {
            return self.output.accept.push(segment);
        }
        let (true, [tag, high, low, part @ ..]) = (segment.code != code, &segment.body[..]) else {
            self.tally.rejected += 1;
            return;
        };
        let number = u16::from_be_bytes([*high, *low]);
        let inbound = self.inbound.entry(segment.from).or_default();
        if number & !LAST == 0 {
            inbound.bytes.clear();
        } else if (*tag, number & !LAST) != inbound.expecting {
            return;
        }
        inbound.bytes.extend(part);
        inbound.expecting = (*tag, number.wrapping_add(1));
        if number & LAST == 0 {
            return;
        }
        let (message, mut job) = (std::mem::take(&mut inbound.bytes), cpu.job(now, Purpose::Routing));
        if job.backlog() >= self.settings.backlog_limit {
            self.tally.unchecked += 1;
            return;
        }
        let to = if segment.to == BROADCAST { BROADCAST } else { self.id };
        let prefix = [&[code][..], &address(to)].concat();
        match inbound.verifier.verify(&mut job, sender, &message) {
            Ok(payload) if payload.starts_with(&prefix) => {
                let body = payload[prefix.len()..].to_vec();
                self.checking.push_back((job.done(), Control { code, body, ..segment }));
            }
            Err(SignedError::UnknownCertificate) => self.tally.unchecked += 1,
            _ => self.tally.rejected += 1,
        }
    }

    pub fn poll_timeout(&self) -> Option<Time> {
        let sending = (!self.segments.is_empty()).then_some(self.next_send);
        earliest([sending, self.checking.front().map(|(done, _)| *done)])
    }

    /// Does everything that is due or has become possible.
    pub fn advance(&mut self, now: Time, cpu: &mut Cpu) -> NotaryOutput {
        while let Some((_, message)) = self.checking.front().filter(|(done, _)| *done <= now).cloned() {
            self.checking.pop_front();
            self.tally.verified += 1;
            self.output.accept.push(message);
        }
        loop {
            if self.segments.is_empty() {
                self.current = self.waiting.pop_front();
                let Some(message) = self.current.clone() else { break };
                let signed = self.seal(now, cpu, &self.identity.clone(), &message);
                self.next_send = self.next_send.max(signed);
                self.sequence += 1;
                self.broadcasts += u64::from(message.to == BROADCAST);
                self.tally.signed += 1;
            }
            if now < self.next_send {
                break;
            }
            let segment = self.segments.pop_front().expect("a message has a segment");
            self.next_send =
                now + jitter(self.settings.pacing.gap(segment.body.len()), 1.0, 1.25, &mut self.random);
            self.output.transmit.push(segment);
        }
        std::mem::take(&mut self.output)
    }

    /// Queues the segments, and returns when the signature is done.
    fn seal(&mut self, now: Time, cpu: &mut Cpu, identity: &Identity, message: &Control) -> Time {
        let due = match message.to {
            BROADCAST => self.broadcasts.is_multiple_of(self.settings.certificate_every),
            neighbour => !self.inbound.get(&neighbour).is_some_and(|inbound| inbound.knows_us),
        };
        let credentials = if due { identity.contact.credentials } else { Credentials::ByReference };
        let payload = [&[message.code][..], &address(message.to), &message.body].concat();
        let mut job = cpu.job(now, Purpose::Routing);
        let signed = signed::sign(&mut job, identity, credentials, self.sequence, &payload);
        self.tag = self.tag.wrapping_add(1);
        let parts = signed.chunks(self.settings.segment_bytes);
        let last = parts.len() - 1;
        for (number, part) in parts.enumerate() {
            let number = number as u16 | if number == last { LAST } else { 0 };
            let body = [&[self.tag][..], &number.to_be_bytes(), part].concat();
            self.segments.push_back(Control { code: message.code | SIGNED, body, ..*message });
        }
        job.done()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::crypto::Kem;
    use crate::frag::lowpan::Lowpan;
    use crate::security::credentials::Provisioner;

    struct End {
        notary: Notary,
        cpu: Cpu,
    }

    /// Nodes 0, 1 and 2.
    fn ends() -> [End; 3] {
        let (kem, signer) = (Kem::from_name("X25519").unwrap(), Signer::from_name("ML-DSA-44").unwrap());
        let pacing = Pacing { link: Lowpan::default(), per_frame: Pacing::DEFAULT_PER_FRAME, hops: 1 };
        let settings = Signing { certificate_every: 1, segment_bytes: 512, pacing, backlog_limit: 64 };
        let (mut provisioner, device) = (Provisioner::new(1), Rc::new(Profile::builtin("esp32-p4").unwrap()));
        [0, 1, 2].map(|id| End {
            notary: Notary::new(1, id, settings, provisioner.issue(id, &kem, &signer, Credentials::ByValue)),
            cpu: Cpu::new(1, id, Rc::clone(&device)),
        })
    }

    impl End {
        fn settle(&mut self) -> NotaryOutput {
            let mut all = self.notary.advance(Time::ZERO, &mut self.cpu);
            while let Some(due) = self.notary.poll_timeout() {
                let output = self.notary.advance(due, &mut self.cpu);
                all.transmit.extend(output.transmit);
                all.accept.extend(output.accept);
            }
            all
        }

        fn hear(&mut self, sender: &End, segments: &[Control]) -> Vec<Control> {
            for segment in segments {
                self.notary.receive(
                    Time::ZERO,
                    &mut self.cpu,
                    &sender.notary.identity.contact,
                    segment.clone(),
                );
            }
            self.settle().accept
        }
    }

    fn message(code: u8, to: NodeId, body: &[u8]) -> Control {
        Control { from: 1, to, code, body: body.to_vec(), quality: 1.0 }
    }

    #[test]
    fn only_a_whole_fresh_message_for_this_node_reaches_the_router() {
        let [mut parent, mut child, mut other] = ends();
        let dao = message(DAO, 0, b"targets");
        child.notary.send(dao.clone());
        let segments = child.settle().transmit;
        assert!(segments.len() > (2 * 2420 + 1312) / 512);
        for missing in 0..segments.len() {
            let mut some = segments.clone();
            some.remove(missing);
            assert_eq!(parent.hear(&child, &some), []);
        }
        assert_eq!(parent.hear(&child, &segments), std::slice::from_ref(&dao));
        assert_eq!(parent.hear(&child, &segments), [], "a replay");
        assert_eq!(parent.hear(&child, &[dao]), [], "unsigned");
        assert_eq!(parent.hear(&other, &segments), [], "under another's name");
        assert_eq!(other.hear(&child, &segments), [], "for another");
        assert_eq!(parent.notary.tally, Tally { verified: 1, rejected: 3, ..Tally::default() });
    }

    #[test]
    fn a_parent_that_has_acknowledged_a_dao_is_not_sent_the_certificate_again() {
        let [mut parent, mut child, _] = ends();
        let counts = [b"1", b"2"].map(|body| {
            child.notary.send(message(DAO, 0, body));
            let segments = child.settle().transmit;
            assert_eq!(parent.hear(&child, &segments).len(), 1);
            child.hear(&parent, &[Control { from: 0, ..message(DAO_ACK, 1, b"") }]);
            segments.len()
        });
        assert_eq!(counts, [13, 5]);
    }

    #[test]
    fn a_forged_dio_is_rejected_and_does_not_block_a_real_one() {
        let [mut listener, mut victim, mut forger] = ends();
        let key = forger.notary.identity.secret_key.clone();
        victim.notary.send_forged(Time::ZERO, &mut forger.cpu, &key, &message(DIO, BROADCAST, b"forged"));
        victim.notary.send(message(DIO, BROADCAST, b"real"));
        let segments = victim.settle().transmit;
        assert_eq!(listener.hear(&victim, &segments), [message(DIO, BROADCAST, b"real")]);
        assert_eq!(listener.notary.tally.rejected, 1);
    }

    #[test]
    fn a_slow_signer_signs_only_the_latest_dio() {
        let [mut listener, mut sender, _] = ends();
        for body in [b"1", b"2", b"3"] {
            sender.notary.send(message(DIO, BROADCAST, body));
            assert!(sender.notary.advance(Time::ZERO, &mut sender.cpu).transmit.is_empty());
        }
        let segments = sender.settle().transmit;
        assert_eq!(listener.hear(&sender, &segments), [b"1", b"3"].map(|body| message(DIO, BROADCAST, body)));
    }
}
