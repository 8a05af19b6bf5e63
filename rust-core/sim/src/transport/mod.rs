//! How a node's messages travel: the queues, the segments and the retransmissions around a session.

pub mod broadcasts;
pub mod datagrams;
mod end;
pub mod forger;
mod queue;
pub mod routing;
pub mod sockets;
pub mod streams;
