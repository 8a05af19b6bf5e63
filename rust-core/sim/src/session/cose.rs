//! Each message as a COSE_Sign1, with the sender's certificate or its hash.

use pqsim_base::ids::{NodeId, Purpose};
use pqsim_protocols::cose::{self, SignedError, Verifier};
use pqsim_protocols::credentials::Credentials;

use super::{Message, Received, Sealed, Session, Verdict, tamper};
use crate::context::Context;
use crate::event::Loss;

pub struct Cose {
    peer: NodeId,
    /// Since the node booted.
    signed: u64,
    verifier: Verifier,
}

impl Cose {
    pub fn new(peer: NodeId) -> Self {
        Self { peer, signed: 0, verifier: Verifier::default() }
    }
}

impl Session for Cose {
    fn seal(&mut self, cx: &mut Context, message: &Message) -> Result<Sealed, Loss> {
        let identity = cx.directory.identity(cx.id, None);
        let is_due = self.signed.is_multiple_of(cx.settings.security.certificate_every.unwrap_or(1).into());
        let credentials = if is_due { identity.contact.policy.credentials } else { Credentials::ByReference };
        let sequence = *cx.signed.entry(self.peer).and_modify(|last| *last += 1).or_default();
        let (bytes, ready) = cx.compute(Purpose::Message(message.id), |job| {
            cose::sign(job, &identity, credentials, sequence, message.payload)
        });
        self.signed += 1;
        Ok(Sealed { bytes, ready, ..Sealed::default() })
    }

    fn open(&mut self, cx: &mut Context, Received { label, mut bytes, .. }: Received) -> Verdict {
        if !cx.admits() {
            return (Err(Loss::ReceiverBacklog), cx.now);
        }
        tamper::message(cx, label, &mut bytes, cose::signed_bytes);
        let sender = cx.directory.identity(self.peer, None);
        cx.compute(Purpose::Message(label), |job| {
            self.verifier.verify(job, &sender.contact, &bytes).map_err(|error| match error {
                SignedError::UnknownCertificate => Loss::UnknownCertificate,
                SignedError::Replayed => Loss::Replayed,
                SignedError::Invalid => Loss::Rejected,
            })
        })
    }
}
