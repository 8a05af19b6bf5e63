//! The datagrams of a handshake or of one message. They come from running the real protocols between two
//! endpoints, with modelled cryptography, so no size is worked out twice.

use std::time::Duration;

use coap_lite::Packet;

use crate::coap::BlockSize;
use crate::crypto::{Kem, Signer};
use crate::device::Profile;
use crate::endpoint::{Pair, Path, Protocol, Settings};
use crate::event::{Event, MessageId, Purpose};
use crate::security::credentials::Credentials;
use crate::time::Time;

#[derive(Debug, Clone)]
pub struct Exchange {
    pub protocol: Protocol,
    pub kem: Kem,
    pub signer: Signer,
    pub credentials: Credentials,
    pub block_size: BlockSize,
}

/// One protocol message, and what carrying it took.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Part {
    /// All of it, as CoAP was handed it.
    pub bytes: usize,
    /// A KEM's public key or ciphertext.
    pub kem_bytes: usize,
    pub certificate_bytes: usize,
    pub signature_bytes: usize,
    /// The UDP payloads both ways: its blocks, and the requests or acknowledgements for them.
    pub datagrams: Vec<usize>,
}

impl std::ops::AddAssign<&Self> for Part {
    fn add_assign(&mut self, other: &Self) {
        self.bytes += other.bytes;
        self.kem_bytes += other.kem_bytes;
        self.certificate_bytes += other.certificate_bytes;
        self.signature_bytes += other.signature_bytes;
        self.datagrams.extend(&other.datagrams);
    }
}

impl Exchange {
    /// EDHOC's four messages.
    pub fn handshake(&self) -> Vec<Part> {
        self.parts(None)
    }

    /// One application message, once any keys are agreed.
    pub fn message(&self, payload_bytes: usize) -> Part {
        self.parts(Some(payload_bytes)).pop().unwrap_or_default()
    }

    fn parts(&self, payload_bytes: Option<usize>) -> Vec<Part> {
        let settings = Settings { protocol: self.protocol, ..Settings::default() };
        let (kem, signer) = (self.kem.clone().modelled(), self.signer.clone().modelled());
        let ideal = Profile::builtin("ideal").expect("it is built in");
        let mut pair =
            Pair::new(1, &settings, (&kem, &signer, self.credentials), ideal, Path::direct(self.block_size));
        match payload_bytes {
            Some(bytes) => pair.ends[1].send(Time::ZERO, 0, MessageId(0), vec![0; bytes]),
            None => pair.ends[1].connect(Time::ZERO, 0),
        }
        pair.run(Time(Duration::MAX), || vec![Duration::ZERO]);

        // A node's computing is logged just before the message that it makes, and the ends take turns.
        let (mut parts, mut next, mut author) = (Vec::<Part>::new(), Part::default(), None);
        let wanted = |purpose: Purpose| matches!(purpose, Purpose::Message(_)) == payload_bytes.is_some();
        for (_, node, event) in &pair.log {
            match event {
                Event::Work(work) if wanted(work.purpose) && work.operation == "sign" => {
                    next.signature_bytes = work.output_bytes;
                    if self.credentials == Credentials::ByValue {
                        next.certificate_bytes = pair.ends[*node as usize].contact().certificate.len();
                    }
                }
                Event::Work(work) if wanted(work.purpose) && work.output_bytes > 0 => {
                    next.kem_bytes = work.output_bytes
                }
                Event::Transmit { datagram, purpose, .. } if wanted(*purpose) => {
                    let carried = Packet::from_bytes(datagram).map_or(0, |packet| packet.payload.len());
                    if carried > 0 && author.replace(*node) != Some(*node) {
                        parts.push(std::mem::take(&mut next));
                    }
                    if let Some(part) = parts.last_mut() {
                        part.bytes += carried;
                        part.datagrams.push(datagram.len());
                    }
                }
                _ => {}
            }
        }
        parts
    }
}
