//! The numbers of nodes and messages.

use serde::{Deserialize, Serialize};

pub type NodeId = u32;

/// A mesh's border router, or a wired network's server.
pub const ROOT: NodeId = 0;

/// The peer of a broadcast or multicast.
pub const BROADCAST: NodeId = NodeId::MAX;

/// Names an application message for the accounts. It travels beside the packets, never in them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct MessageId(pub usize);

/// A kind of request with a response. The node that asks makes its label, in a range that no message's reaches.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exchange {
    /// From the root to a sensor.
    Command = 0b100,
    /// From a sensor to the root.
    Request,
    Firmware,
}

const KIND_SHIFT: u32 = 61;

impl Exchange {
    pub fn label(self, sensor: NodeId, number: u32) -> MessageId {
        MessageId((self as usize) << KIND_SHIFT | (sensor as usize) << u32::BITS | number as usize)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Command => "command",
            Self::Request => "request",
            Self::Firmware => "firmware",
        }
    }
}

impl MessageId {
    /// `None` for a message's own label.
    pub fn exchange(self) -> Option<Exchange> {
        let kinds = [Exchange::Command, Exchange::Request, Exchange::Firmware];
        kinds.into_iter().find(|kind| *kind as usize == self.0 >> KIND_SHIFT)
    }

    /// The sensor in an exchange's label.
    pub fn sensor(self) -> NodeId {
        ((self.0 % (1 << KIND_SHIFT)) >> u32::BITS) as NodeId
    }
}

/// What a datagram or a computation is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    Handshake {
        initiator: NodeId,
        responder: NodeId,
    },
    Message(MessageId),
    /// A program's own use of a node's CPU.
    Own,
    /// Signing and checking RPL's messages.
    Routing,
}

impl Purpose {
    pub fn message(self) -> Option<MessageId> {
        if let Self::Message(message) = self { Some(message) } else { None }
    }
}
