//! A request and its response, and how each protocol protects them.

use coap_lite::{CoapOption, Packet};
use pqsim_base::ids::{MessageId, NodeId};
use pqsim_base::time::Time;
use pqsim_protocols::coap;
use std::time::Duration;

use crate::context::Context;
use crate::event::Loss;
use crate::session::{Message, Protocol, Received, Session};

pub struct Request {
    pub label: MessageId,
    pub packet: Packet,
    /// How long to wait for a response that an empty acknowledgement has promised.
    pub patience: Duration,
}

/// How a request has ended. A response is a success, and has passed its checks.
pub struct Answer {
    pub label: MessageId,
    pub response: Result<Packet, Loss>,
}

/// A node's resources. They answer a peer's request at once, unless its path is unknown.
pub type Serve<'a> = &'a mut dyn FnMut(&mut Context, NodeId, &Packet) -> Option<Packet>;

/// A packet or why there is none, and when the CPU is done with it.
pub(super) type Processed = (Result<Packet, Loss>, Time);

/// Under OSCORE a session protects whole packets, and under the other protocols their payloads.
#[derive(Clone, Copy)]
pub(super) struct Protection {
    signs_each: bool,
}

impl Protection {
    pub fn new(protocol: &Protocol) -> Self {
        Self { signs_each: protocol.uses_signatures && !protocol.uses_kem }
    }

    /// A manifest's signature covers all of an image, so no block of either gets one of its own.
    fn skips(self, request: &Packet) -> bool {
        self.signs_each && coap::is_for_firmware(request)
    }

    /// A response comes with its `request`, as that travelled.
    pub fn seal(
        self,
        (cx, session): (&mut Context, &mut dyn Session),
        label: MessageId,
        mut packet: Packet,
        request: Option<&Packet>,
    ) -> Processed {
        if let Some(oscore) = session.oscore() {
            return oscore.protect(cx, label, &packet, request);
        } else if self.skips(request.unwrap_or(&packet)) {
            return (Ok(packet), cx.now);
        }
        let message = Message { id: label, is_beacon: false, payload: &packet.payload, attached: &[] };
        match session.seal(cx, &message) {
            Ok(sealed) => {
                packet.payload = sealed.bytes;
                (Ok(packet), sealed.ready)
            }
            Err(cause) => (Err(cause), cx.now),
        }
    }

    /// A response comes with its `request`, as that travelled.
    pub fn open(
        self,
        (cx, session): (&mut Context, &mut dyn Session),
        label: MessageId,
        mut packet: Packet,
        request: Option<&Packet>,
    ) -> Processed {
        match session.oscore() {
            Some(oscore) if packet.get_option(CoapOption::Oscore).is_some() => {
                oscore.unprotect(cx, label, packet, request)
            }
            Some(_) => (Err(Loss::Rejected), cx.now),
            None if self.skips(request.unwrap_or(&packet)) => (Ok(packet), cx.now),
            None => {
                let bytes = std::mem::take(&mut packet.payload);
                let (payload, done) =
                    session.open(cx, Received { label, bytes, option: None, attached: &[] });
                let restore = |payload| {
                    packet.payload = payload;
                    packet
                };
                (payload.map(restore), done)
            }
        }
    }
}
