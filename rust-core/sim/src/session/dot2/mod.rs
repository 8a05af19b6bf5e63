//! IEEE 1609.2 signed data, under pseudonyms.

mod signing;
mod sizes;
mod verifying;

use std::num::NonZeroUsize;

use pqsim_protocols::ieee1609::wsmp::Address;
use signing::Signing;
pub use signing::certificate_period;
pub use sizes::{Breakdown, break_down, largest_message};
use verifying::Verifying;

use super::{Message, Received, Sealed, Session, Verdict};
use crate::context::Context;
use crate::event::Loss;

pub(super) struct Dot2 {
    signing: Signing,
    verifying: Verifying,
}

impl Dot2 {
    pub fn new(cx: &Context) -> Self {
        let cache =
            NonZeroUsize::new(cx.settings.security.certificates.cache as usize).unwrap_or(NonZeroUsize::MIN);
        Self { signing: Signing::new(cx), verifying: Verifying::new(cache, &cx.directory.pki) }
    }
}

impl Session for Dot2 {
    fn seal(&mut self, cx: &mut Context, message: &Message) -> Result<Sealed, Loss> {
        Ok(self.signing.sign(cx, message, &self.verifying.take_requests()))
    }

    fn open(&mut self, cx: &mut Context, received: Received) -> Verdict {
        self.verifying.verify(cx, received.label, (&received.bytes, received.attached), &self.signing)
    }

    fn link_address(&self) -> Option<Address> {
        Some(self.signing.link_address())
    }

    /// A verified message has asked for the certificate at this height, where the station's own has 0.
    fn wake(&mut self, _: &mut Context, height: u32) {
        self.signing.answer_request(height);
    }
}
