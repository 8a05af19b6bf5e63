//! Joins a node's services to its channels.

use coap_lite::Packet;
use pqsim_base::ids::{MessageId, NodeId};
use pqsim_base::time::earliest;

use super::Node;
use crate::agenda::Timer;
use crate::application::Service;
use crate::context::Context;

impl Node {
    pub fn add_service(&mut self, service: impl Service + 'static) {
        self.services.push(Box::new(service));
        self.set_services_timer();
    }

    pub(super) fn handle_datagram(&mut self, from: NodeId, label: MessageId, bytes: &[u8]) {
        let Some(channel) = self.channels.get_mut(&from) else { return };
        let mut serve = |cx: &mut Context, peer, request: &Packet| {
            self.services.iter_mut().find_map(|service| service.serve(cx, peer, request))
        };
        channel.handle_datagram(&mut self.cx, bytes, label, &mut serve);
        self.with_channel(from, |_, _| {});
    }

    pub(super) fn pass_answers(&mut self, peer: NodeId) {
        let Self { cx, channels, services, .. } = self;
        let Some(channel) = channels.get_mut(&peer) else { return };
        while let Some(answer) = channel.take_answer(cx) {
            services.iter_mut().for_each(|service| service.handle_answer(cx, peer, &answer));
        }
    }

    /// Sends the requests that are due.
    pub(super) fn run_services(&mut self) {
        if self.services.is_empty() {
            return;
        }
        while let Some((peer, request)) =
            self.services.iter_mut().find_map(|service| service.poll(&mut self.cx))
        {
            self.with_channel(peer, |channel, cx| channel.request(cx, request));
        }
        self.set_services_timer();
    }

    fn set_services_timer(&mut self) {
        self.cx.agenda.set(Timer::Services, earliest(self.services.iter().map(|service| service.next_due())));
    }
}
