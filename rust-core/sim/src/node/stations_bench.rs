//! Stations for the tests of broadcasts.

use std::time::Duration;

use pqsim_base::ids::{BROADCAST, Purpose};
use pqsim_device::Profile;
use pqsim_device::cpu::Work;
use pqsim_protocols::ieee1609::{dot2, wsmp};

use super::*;
use crate::directory::Directory;
use crate::settings::Settings;

pub const MODELLED: (&str, &str) = ("engine.crypto", "modelled");

pub fn signed(signature: &str) -> Settings {
    Settings::default().with(&[
        ("network.kind", "v2x"),
        ("network.limits.message_queue", "8"),
        ("traffic.interval", "100ms"),
        ("security.protocol", "signed"),
        ("security.signature", signature),
        ("security.certificates.pseudonym_change", "0s"),
    ])
}

#[derive(PartialEq)]
pub enum Urgency {
    Beacon,
    Alert,
}

pub fn station(
    seed: u64,
    id: NodeId,
    device: &Rc<Profile>,
    settings: Settings,
    directory: &Rc<Directory>,
) -> Node {
    let protocol = Protocol::find(&settings.security.protocol).unwrap();
    let mut node =
        Node::new(Context::new(seed, id, Rc::clone(device), settings.into(), Rc::clone(directory)), protocol);
    node.add_broadcasts();
    node
}

#[derive(Debug, Clone)]
pub struct Sent {
    pub from: u32,
    pub source: wsmp::Address,
    pub purpose: Purpose,
    pub frames: Vec<Vec<u8>>,
}

impl Sent {
    pub fn data(&self) -> &[u8] {
        match (wsmp::read(&self.frames[0]), self.frames.len()) {
            (Some(wsmp::Content::Whole(data)), 1) => data,
            _ => panic!("it is in fragments"),
        }
    }
}

/// Stations in virtual time, between which the test carries the frames.
pub struct Bench {
    pub now: Time,
    pub nodes: Vec<Node>,
    messages: usize,
    pub outputs: Vec<Event>,
    work: BTreeMap<NodeId, Vec<Work>>,
}

impl Bench {
    pub fn on(device: &str, all: impl IntoIterator<Item = Settings>) -> Self {
        let (directory, device) = (Directory::new(1, Vec::new()), Rc::new(Profile::builtin(device).unwrap()));
        let nodes =
            (0..).zip(all).map(|(id, settings)| station(1, id, &device, settings, &directory)).collect();
        Self { now: Time::ZERO, nodes, messages: 0, outputs: Vec::new(), work: BTreeMap::new() }
    }

    /// What a station's CPU has been given since the last call, up to its last poll.
    pub fn take_work(&mut self, station: NodeId) -> Vec<Work> {
        self.work.remove(&station).unwrap_or_default()
    }

    pub fn pair(settings: &Settings) -> Self {
        Self::on("ideal", [settings.clone(), settings.clone()])
    }

    pub fn wait(&mut self, milliseconds: u64) {
        self.now = self.now + Duration::from_millis(milliseconds);
    }

    /// What the station transmits now. The rest goes to `outputs`.
    pub fn poll(&mut self, from: u32) -> Vec<Sent> {
        let node = &mut self.nodes[from as usize];
        node.handle_timeout(self.now);
        let mut sent = Vec::new();
        for (_, event) in node.take_events() {
            match event {
                Event::Frames { purpose, source, frames, .. } => {
                    sent.push(Sent { from, source, purpose, frames })
                }
                Event::Work(work) => self.work.entry(from).or_default().push(work),
                other => self.outputs.push(other),
            }
        }
        sent
    }

    pub fn queue(&mut self, from: u32, urgency: Urgency, payload: &[u8]) {
        self.messages += 1;
        let message = Message {
            id: MessageId(self.messages),
            is_beacon: urgency == Urgency::Beacon,
            payload,
            attached: &[],
        };
        self.nodes[from as usize].handle(self.now, Input::Send { peer: BROADCAST, message });
    }

    pub fn send(&mut self, from: u32, urgency: Urgency, payload: &[u8]) -> Sent {
        self.wait(100);
        self.queue(from, urgency, payload);
        self.poll(from).remove(0)
    }

    pub fn beacon(&mut self, from: u32) -> Sent {
        self.send(from, Urgency::Beacon, &[7; 200])
    }

    pub fn hand(&mut self, to: u32, sent: &Sent) -> Vec<Sent> {
        let label = sent.purpose.message().unwrap_or(UNLABELLED);
        for bytes in &sent.frames {
            self.nodes[to as usize].handle(
                self.now,
                Input::Frame { from: sent.from, source: sent.source, label, bytes, attached: &[] },
            );
        }
        self.poll(to)
    }

    pub fn outcomes(&mut self) -> Vec<Result<Vec<u8>, Loss>> {
        let outcome = |output| match output {
            Event::Deliver { payload, .. } => Some(Ok(payload)),
            Event::Drop { cause, .. } => Some(Err(cause)),
            _ => None,
        };
        self.outputs.drain(..).filter_map(outcome).collect()
    }

    /// `None` if the message is still incomplete.
    pub fn carry(&mut self, to: u32, sent: &Sent) -> Option<Result<(), Loss>> {
        self.hand(to, sent);
        self.outcomes().pop().map(|outcome| outcome.map(drop))
    }

    pub fn beacons(&mut self, count: usize) -> Vec<Result<(), Loss>> {
        let mut one = |_| {
            let sent = self.beacon(0);
            self.carry(1, &sent).unwrap()
        };
        (0..count).map(&mut one).collect()
    }

    /// Sends, to no one, until the next beacon is the first of a cycle.
    pub fn skip_to_cycle(&mut self) {
        let mut is_digest = || {
            let sent = self.beacon(0);
            sent.frames.len() == 1
                && matches!(dot2::read_signed(sent.data()).unwrap().signer, dot2::SignerId::Digest(_))
        };
        while !is_digest() {}
        while is_digest() {}
        (1..5).for_each(|_| drop(self.beacon(0)));
    }
}

pub const UNKNOWN: Result<(), Loss> = Err(Loss::UnknownCertificate);
