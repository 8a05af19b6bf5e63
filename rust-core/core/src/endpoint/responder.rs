//! Answering EDHOC as the CoAP server (RFC 9528 appendix A.2).

use coap_lite::option_value::OptionValueU16;
use coap_lite::{CoapOption, MessageClass, Packet, ResponseType};

use super::initiator::NEW_SESSION;
use super::sessions::Sessions;
use super::{Node, Peer, next_connection_id, parties};
use crate::coap::Server;
use crate::event::{HandshakeFailure, Purpose};
use crate::security::{edhoc, oscore};
use crate::time::{Time, earliest};

/// application/edhoc+cbor-seq.
const RESPONSE_FORMAT: u16 = 64;

#[derive(Default)]
pub(super) struct Responder {
    server: Server,
    awaiting_message_3: Option<edhoc::Responder>,
    /// Keys that may be used once the CPU has finished checking message_3.
    agreed: Option<(Time, oscore::Context)>,
}

impl Responder {
    pub fn handle_request(&mut self, now: Time, node: &mut Node, peer: &Peer, request: Packet) {
        let purpose = purpose(node, peer);
        self.server.handle_request(now, request, peer.path.block_size, &mut node.messenger, |mut body| {
            node.settings.tamper.handshake(&mut body, &mut node.faults);
            let parties = parties(&node.identity, peer);
            let mut job = node.cpu.job(now, purpose);
            let reply = match (body.strip_prefix(&[NEW_SESSION]), self.awaiting_message_3.take()) {
                (Some(message_1), _) => {
                    let next_id = || next_connection_id(&mut node.connections);
                    edhoc::Responder::handle_message_1(&mut job, parties, message_1, next_id).map(
                        |(next, message_2)| {
                            self.awaiting_message_3 = Some(next);
                            message_2
                        },
                    )
                }
                (None, Some(responder)) => body
                    .strip_prefix(responder.id().encode().as_slice())
                    .ok_or(HandshakeFailure::Malformed)
                    .and_then(|message_3| responder.handle_message_3(&mut job, parties, message_3))
                    .map(|(context, message_4)| {
                        self.agreed = Some((job.done(), context));
                        message_4
                    }),
                (None, None) => Err(HandshakeFailure::Malformed),
            };
            (response(reply), job.done())
        });
        node.flush(peer.id, purpose);
    }

    pub fn handle_ack(&mut self, packet: &Packet) -> bool {
        self.server.handle_ack(packet)
    }

    pub fn poll_timeout(&self) -> Option<Time> {
        earliest([self.server.poll_timeout(), self.agreed.as_ref().map(|(ready, _)| *ready)])
    }

    pub fn advance(&mut self, now: Time, node: &mut Node, peer: &Peer, sessions: &mut Sessions) {
        if let Some((_, context)) = self.agreed.take_if(|(ready, _)| *ready <= now) {
            sessions.add_as_responder(now, context);
        }
        self.server.handle_timeout(now, peer.path.block_size, &mut node.messenger);
        node.flush(peer.id, purpose(node, peer));
    }
}

fn purpose(node: &Node, peer: &Peer) -> Purpose {
    Purpose::Handshake { initiator: peer.id, responder: node.id }
}

fn response(reply: Result<Vec<u8>, HandshakeFailure>) -> Packet {
    let mut packet = Packet::new();
    packet.header.code =
        MessageClass::Response(if reply.is_ok() { ResponseType::Changed } else { ResponseType::BadRequest });
    packet.add_option_as(CoapOption::ContentFormat, OptionValueU16(RESPONSE_FORMAT));
    packet.payload = reply.unwrap_or_else(edhoc::error_message);
    packet
}
