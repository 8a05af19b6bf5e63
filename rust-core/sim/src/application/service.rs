//! Applications that make requests and serve those of their peers.

use coap_lite::Packet;
use pqsim_base::ids::NodeId;
use pqsim_base::time::Time;

use crate::context::Context;
use crate::transport::datagrams::{Answer, Request};

pub trait Service {
    fn next_due(&self) -> Option<Time>;

    /// Does what is due, up to the first request. The caller sends that to its peer, and calls again.
    fn poll(&mut self, cx: &mut Context) -> Option<(NodeId, Request)>;

    /// It is shown the answers to other services' requests too.
    fn handle_answer(&mut self, cx: &mut Context, peer: NodeId, answer: &Answer);

    /// `None` if the resource is not one of its own.
    fn serve(&mut self, cx: &mut Context, peer: NodeId, request: &Packet) -> Option<Packet>;

    /// It forgets what it has in RAM. Its open requests get no answers.
    fn lose_power(&mut self, cx: &mut Context);

    fn boot(&mut self, _: &mut Context) {}
}
