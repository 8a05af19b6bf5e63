//! Requests and their responses under OSCORE. A response is bound to its request, and has the same keys.

use coap_lite::Packet;
use pqsim_base::ids::{MessageId, Purpose};
use pqsim_base::time::Time;

use super::keys::KeyStore;
use super::unprotect;
use crate::context::Context;
use crate::event::Loss;
use crate::session::Oscore;

impl Oscore for KeyStore {
    fn protect(
        &mut self,
        cx: &mut Context,
        label: MessageId,
        packet: &Packet,
        request: Option<&Packet>,
    ) -> (Result<Packet, Loss>, Time) {
        let outer = match request {
            Some(request) => self.for_receiving(request).map(|keys| keys.protect_response(request, packet)),
            None => self.for_sending().map(|keys| keys.protect(packet)),
        };
        let Some(outer) = outer else { return (Err(Loss::NoKeys), cx.now) };
        let ((), ready) =
            cx.compute(Purpose::Message(label), |job| job.charge_aes("encrypt", packet.payload.len(), true));
        (Ok(outer), ready)
    }

    fn unprotect(
        &mut self,
        cx: &mut Context,
        label: MessageId,
        mut outer: Packet,
        request: Option<&Packet>,
    ) -> (Result<Packet, Loss>, Time) {
        let Some(request) = request else {
            let Some(context) = self.for_receiving(&outer) else { return (Err(Loss::NoKeys), cx.now) };
            return unprotect(cx, context, label, &mut outer);
        };
        // The keys may have been replaced since the request left.
        let inner = self.contexts().find_map(|keys| keys.unprotect_response(request, &outer.payload).ok());
        cx.compute(Purpose::Message(label), |job| {
            job.charge_aes("decrypt", outer.payload.len(), inner.is_some());
            inner.ok_or(Loss::Rejected)
        })
    }
}
