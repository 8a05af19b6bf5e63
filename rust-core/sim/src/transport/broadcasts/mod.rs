//! Messages to every neighbour, in WSMP frames.

mod carrier;
mod congestion;
mod reassembly;

use std::collections::VecDeque;
use std::num::NonZeroUsize;

use anyhow::{Result, ensure};
use carrier::Carrier;
use congestion::Congestion;
pub use congestion::{CATCHING_UP, Pace};
use pqsim_base::ids::{BROADCAST, MessageId, NodeId, Purpose};
use pqsim_base::random;
use pqsim_base::time::Time;
use pqsim_protocols::frag::wave;
use pqsim_protocols::ieee1609::dot2;
use pqsim_protocols::ieee1609::wsmp::{self, Address};
use rand::RngExt;
pub(crate) use reassembly::Reassembly;

use crate::agenda::Deferred;
use crate::context::Context;
use crate::event::{Event, Loss};
use crate::link::{Framing, Link, Path};
use crate::session::{HANDOVER, Message, Peer, Protocol, Received, Sealed, Session, tamper};
use crate::settings::Settings;

pub struct Broadcasts {
    pub session: Box<dyn Session>,
    pub carrier: Carrier,
    congestion: Option<Congestion>,
    everyone: Peer,
    source: Address,
    reassembly: Reassembly,
    /// When each of the node's own messages leaves the CPU.
    waiting: VecDeque<Time>,
    transmitted: u16,
}

/// The most frames that one message of a protocol takes, for payloads up to this size. Fails if that is too many.
pub fn most_frames(protocol: &Protocol, settings: &Settings, payload_bytes: usize) -> Result<usize> {
    let largest = protocol.broadcasts.expect("the protocol was checked").largest_message;
    let splitting = settings.network.radio.splitting();
    let frames = splitting.frames(largest(settings, payload_bytes.min(splitting.largest_payload()))).len();
    ensure!(
        frames <= wave::MAX_FRAGMENTS,
        "with these algorithms and a payload of {payload_bytes} B, a message would take at least {frames} fragments, and a \
         broadcast can have {}",
        wave::MAX_FRAGMENTS
    );
    Ok(frames)
}

impl Broadcasts {
    pub fn new(cx: &mut Context, protocol: &Protocol) -> Self {
        let buffers = NonZeroUsize::new(cx.settings.network.limits.reassembly_buffers as usize)
            .unwrap_or(NonZeroUsize::MIN);
        cx.cpu.set_units(cx.settings.devices.cores as usize, cx.settings.devices.verifiers as usize);
        let over = protocol.broadcasts.expect("the protocol was checked");
        let session = (over.session)(cx);
        Self {
            source: session.link_address().unwrap_or(wsmp::address(cx.id.into())),
            session,
            congestion: Congestion::new(cx, over),
            carrier: Carrier::default(),
            everyone: Peer::new(BROADCAST, Path::over(Link::new(Framing::Whole), None)),
            reassembly: Reassembly::new(buffers),
            waiting: VecDeque::new(),
            transmitted: 0,
        }
    }

    /// The payload must have passed [`most_frames`].
    pub fn send(&mut self, cx: &mut Context, message: &Message) {
        // Drawn for every message, so that the same ones are hit in every case.
        let tampering = cx.random.stream("tamper");
        let hit = tampering.random_bool(cx.settings.faults.tamper.0).then(|| tampering.random());
        let handover = HANDOVER.mul_f64(cx.random.stream("handover").random());
        let follows_a_frame = !message.is_beacon || cx.backlog() > 0;
        self.waiting.drain(..self.waiting.partition_point(|ready| *ready <= cx.now));
        let is_full = match cx.settings.network.limits.message_queue {
            Some(most) => self.waiting.len() >= most as usize,
            None => self
                .waiting
                .back()
                .is_some_and(|ready| *ready - cx.now >= cx.settings.security.max_age.duration()),
        };
        match if is_full { Err(Loss::SenderBacklog) } else { self.session.seal(cx, message) } {
            Ok(Sealed { mut bytes, guarded, ready, .. }) => {
                if hit.is_some_and(|seed| {
                    tamper::flip(guarded, &mut bytes, &mut random::stream(seed, cx.id, "tampered bit"))
                }) {
                    cx.events.push(Event::Tampered { message: message.id });
                }
                let ready = if follows_a_frame && ready > cx.now { ready + handover } else { ready };
                let ready = self.waiting.back().map_or(ready, |earlier| ready.max(*earlier));
                self.waiting.push_back(ready);
                if let Some(address) = self.session.link_address().filter(|address| *address != self.source) {
                    cx.agenda.defer(ready, Deferred::ChangeAddress(address));
                }
                cx.agenda.defer(ready, Deferred::Broadcast(Purpose::Message(message.id), bytes));
            }
            Err(cause) => cx.events.push(Event::Drop { message: message.id, cause }),
        }
    }

    /// Sends a message with no protection, whatever the protocol. Secured stations reject it.
    pub fn send_unsecured(cx: &mut Context, message: MessageId, payload: &[u8]) {
        cx.agenda.defer(cx.now, Deferred::Broadcast(Purpose::Message(message), dot2::unsecured(payload)));
    }

    /// The messages' numbers start anew too, or they would link the two addresses.
    pub fn change_address(&mut self, address: Address) {
        if std::mem::replace(&mut self.source, address) != address {
            self.transmitted = 0;
        }
    }

    pub fn transmit(&mut self, cx: &mut Context, purpose: Purpose, bytes: &[u8]) {
        self.transmitted = self.transmitted.wrapping_add(1);
        let splitting = cx.settings.network.radio.splitting();
        let frames = wsmp::split(splitting, self.transmitted, bytes);
        if let Some(congestion) = &mut self.congestion {
            congestion.note_sent(cx.now, frames.iter().map(|frame| frame.len() + wsmp::LINK_BYTES));
        }
        let spare = frames.len() - splitting.needed(bytes.len());
        cx.events.push(Event::Frames { purpose, source: self.source, frames, spare });
    }

    pub fn pace(&self, now: Time) -> Pace {
        self.congestion.as_ref().map_or(Pace::free(now), |congestion| congestion.pace(now))
    }

    pub fn measure_congestion(&mut self, cx: &mut Context) {
        let busy = self.carrier.busy_until(cx.now);
        self.congestion.iter_mut().for_each(|congestion| congestion.measure(cx, busy));
    }

    /// `from` and `label` serve only the accounts. What is `attached` counts for the frame that completes a message.
    pub fn handle_frame(
        &mut self,
        cx: &mut Context,
        (from, label): (NodeId, MessageId),
        (source, frame): (Address, &[u8]),
        attached: &[u8],
    ) {
        let abandon = |message| cx.events.push(Event::Drop { message, cause: Loss::Reassembly });
        let whole = wsmp::read(frame)
            .and_then(|content| self.reassembly.add(cx.now, (source, label), content, abandon));
        if let Some(bytes) =
            whole.filter(|bytes| !self.session.handle_handshake(cx, &mut self.everyone, bytes))
        {
            cx.events.push(Event::Checking { message: label });
            let (outcome, done) = self.session.open(cx, Received { label, bytes, option: None, attached });
            if let (Some(congestion), Ok(payload)) = (&mut self.congestion, &outcome) {
                congestion.note_accepted(cx.now, source, payload);
            }
            cx.report_at(done, Event::verdict(from, label, outcome));
        }
    }
}
