//! What all parts of a node share: its clock, CPU, agenda, settings and randomness.

use std::collections::BTreeMap;
use std::rc::Rc;

use pqsim_base::ids::{NodeId, Purpose};
use pqsim_base::random::{self, Stream};
use pqsim_base::time::Time;
use pqsim_device::Profile;
use pqsim_device::cpu::{Cpu, Job};
use pqsim_protocols::coap::Messenger;

use crate::agenda::{Agenda, Deferred};
use crate::directory::Directory;
use crate::event::Event;
use crate::motion::Motion;
use crate::settings::Settings;

pub struct Context {
    pub now: Time,
    pub id: NodeId,
    /// A border router, a roadside unit or a server.
    pub is_root: bool,
    pub settings: Rc<Settings>,
    pub directory: Rc<Directory>,
    pub cpu: Cpu,
    /// A vehicle's, in a scenario.
    pub motion: Motion,
    pub random: Randomness,
    pub coap: Messenger,
    /// Those that it supports now, by their places in the directory, the preferred first. Empty if it does not negotiate.
    pub suites: Vec<usize>,
    /// How many handshakes it has taken part in.
    pub handshakes: u32,
    /// By peer, the number of the last message that it signed. A reboot keeps this, or its next would be taken for replays.
    pub signed: BTreeMap<NodeId, u64>,
    pub events: Vec<Event>,
    pub(crate) agenda: Agenda,
}

/// A node's random streams, by purpose.
pub struct Randomness {
    pub seed: u64,
    node: NodeId,
    streams: BTreeMap<&'static str, Stream>,
}

impl Randomness {
    pub fn stream(&mut self, purpose: &'static str) -> &mut Stream {
        self.streams.entry(purpose).or_insert_with(|| random::stream(self.seed, self.node, purpose))
    }
}

impl Context {
    pub fn new(
        seed: u64,
        id: NodeId,
        device: Rc<Profile>,
        settings: Rc<Settings>,
        directory: Rc<Directory>,
    ) -> Self {
        Self {
            now: Time::ZERO,
            id,
            is_root: false,
            settings,
            directory,
            cpu: Cpu::new(seed, id, device),
            motion: Motion::default(),
            random: Randomness { seed, node: id, streams: BTreeMap::new() },
            coap: Messenger::new(random::stream(seed, id, "coap")),
            suites: Vec::new(),
            handshakes: 0,
            signed: BTreeMap::new(),
            events: Vec::new(),
            agenda: Agenda::default(),
        }
    }

    /// Runs `work` behind whatever the CPU has queued. Returns its result, and when that may be acted on.
    pub fn compute<T>(&mut self, purpose: Purpose, work: impl FnOnce(&mut Job) -> T) -> (T, Time) {
        let mut job = self.cpu.job(self.now, purpose);
        (work(&mut job), job.done())
    }

    pub fn backlog(&mut self) -> usize {
        self.cpu.job(self.now, Purpose::Own).backlog()
    }

    /// Whether the CPU's queue has room for something that has arrived.
    pub fn admits(&mut self) -> bool {
        let backlog = self.backlog();
        self.events.push(Event::Backlog(backlog));
        backlog < self.settings.network.limits.cpu_queue as usize
    }

    pub fn report_at(&mut self, time: Time, event: Event) {
        self.agenda.defer(time, Deferred::Report(event));
    }

    /// Sends the datagrams that the CoAP layer has collected.
    pub fn flush(&mut self, peer: NodeId, purpose: Purpose) {
        let datagrams = self.coap.take_datagrams().into_iter();
        self.events.extend(datagrams.map(|bytes| Event::Datagram { peer, bytes, purpose }));
    }
}
