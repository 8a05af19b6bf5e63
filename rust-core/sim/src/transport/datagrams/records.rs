//! CoAP inside the records of a protocol such as DTLS. Blocks, acknowledgements and repetitions are each a record.

use coap_lite::Packet;
use pqsim_base::ids::MessageId;
use pqsim_protocols::coap;

use super::receiver::Receiver;
use crate::context::Context;
use crate::event::{Event, UNLABELLED};
use crate::session::{Peer, Protocol, Records};

pub(super) struct RecordLayer {
    /// What comes in plain CoAP is joined apart, so that no block of it can become part of a protected message.
    outside: Receiver,
    /// The last message whose loss was reported. Its other blocks follow it.
    lost: MessageId,
}

impl RecordLayer {
    pub fn new(protocol: &Protocol) -> Self {
        Self { outside: Receiver::new(protocol), lost: UNLABELLED }
    }

    /// Returns CoAP's datagrams from inside. `is_own` says that the label is that of a message of this node's.
    pub fn receive(
        &mut self,
        cx: &mut Context,
        peer: &Peer,
        records: &mut dyn Records,
        (label, is_own): (MessageId, bool),
        bytes: &[u8],
    ) -> Vec<Vec<u8>> {
        // CoAP's first two bits are its version, 1. Those of a record are 0.
        if bytes.first().is_some_and(|first| first >> 6 == 1) {
            if let Some(packet) = Packet::from_bytes(bytes).ok().filter(coap::is_message) {
                self.outside.handle(cx, peer, records.outside(), label, packet, &mut |_, _, _| None);
            }
            return Vec::new();
        }
        let results = records.unprotect(cx, peer, label, bytes);
        if let Some(&cause) = results.iter().find_map(|result| result.as_ref().err())
            && !is_own
            && ![UNLABELLED, self.lost].contains(&label)
        {
            self.lost = label;
            cx.events.extend([Event::Checking { message: label }, Event::Drop { message: label, cause }]);
        }
        results.into_iter().flatten().collect()
    }
}

/// Protects the datagrams among the events from `first` on. Without keys there can only be repetitions, which are lost.
pub(super) fn protect(cx: &mut Context, records: &mut dyn Records, first: usize) {
    for mut event in cx.events.split_off(first) {
        if let Event::Datagram { bytes, .. } = &mut event {
            let Some(record) = records.protect(bytes) else { continue };
            *bytes = record;
        }
        cx.events.push(event);
    }
}
