//! The datagrams of a handshake or of one message. They come from running the real protocols between two
//! nodes, with modelled cryptography, so no size is worked out twice.

use std::time::Duration;

use coap_lite::Packet;
use pqsim_base::ids::{MessageId, Purpose};
use pqsim_base::time::Time;
use pqsim_device::Profile;
use pqsim_protocols::coap::BlockSize;
use pqsim_protocols::credentials::Credentials;
use pqsim_protocols::frag::lowpan::Lowpan;

use crate::event::Event;
use crate::link::{Framing, Link, Path};
use crate::node::Pair;
use crate::session::Protocol;
use crate::settings::{Crypto, Security, Settings};

#[derive(Debug, Clone)]
pub struct Exchange {
    pub protocol: &'static Protocol,
    pub security: Security,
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
    /// A handshake's messages, in order.
    pub fn handshake(&self) -> Vec<Part> {
        self.parts(None)
    }

    /// One application message, once any keys are agreed.
    pub fn message(&self, payload_bytes: usize) -> Part {
        self.parts(Some(payload_bytes)).pop().unwrap_or_default()
    }

    /// Refuses what the protocol cannot run.
    pub fn check(&self) -> anyhow::Result<()> {
        let settings = self.settings();
        (self.protocol.check)(&settings, &settings.algorithms())
    }

    fn settings(&self) -> Settings {
        let mut settings = Settings { security: self.security.clone(), ..Settings::default() };
        settings.engine.crypto = Crypto::Modelled;
        settings
    }

    fn parts(&self, payload_bytes: Option<usize>) -> Vec<Part> {
        let path = Path::over(Link::new(Framing::Lowpan(Lowpan::default())), Some(self.block_size));
        let mut pair = Pair::new(
            self.settings(),
            self.protocol,
            Profile::builtin("ideal").expect("it is built in"),
            path,
        );
        pair.connect();
        pair.run(Time(Duration::MAX), || vec![Duration::ZERO]);
        if let Some(bytes) = payload_bytes {
            pair.send(1, MessageId(0), &vec![0; bytes]);
            pair.run(Time(Duration::MAX), || vec![Duration::ZERO]);
        }
        let sent_certificate = |node| {
            let directory = &pair.ends[0].cx.directory;
            let identity = if self.protocol.uses_kem {
                directory.handshake_identity(node, None)
            } else {
                directory.identity(node, None)
            };
            if identity.contact.policy.credentials == Credentials::ByValue {
                identity.contact.credential.len()
            } else {
                0
            }
        };

        // A node's computing is logged just before the message that it makes, and the ends take turns.
        let (mut parts, mut next, mut author) = (Vec::<Part>::new(), Part::default(), None);
        let wanted = |purpose: Purpose| matches!(purpose, Purpose::Message(_)) == payload_bytes.is_some();
        for (_, node, event) in &pair.log {
            match event {
                Event::Work(work) if wanted(work.purpose) && work.operation == "sign" => {
                    (next.signature_bytes, next.certificate_bytes) =
                        (work.output_bytes, sent_certificate(*node));
                }
                Event::Work(work) if wanted(work.purpose) && work.output_bytes > 0 => {
                    next.kem_bytes = work.output_bytes
                }
                Event::Datagram { bytes: datagram, purpose, .. } if wanted(*purpose) => {
                    let carried = Packet::from_bytes(datagram).map_or(0, |packet| packet.payload.len());
                    if carried > 0 && author.replace(*node) != Some(*node) {
                        // EDHOC's message_2 and message_3 have the credentials, signed or not.
                        if matches!(parts.len(), 1 | 2) {
                            next.certificate_bytes = sent_certificate(*node);
                        }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::session::EDHOC;

    fn exchange(kem: &str, signer: &str, credentials: Credentials) -> Exchange {
        let Settings { security, .. } =
            Settings::default().with(&[("security.kem", kem), ("security.signature", signer)]);
        Exchange {
            protocol: &EDHOC,
            security: Security { credentials, ..security },
            block_size: BlockSize::DEFAULT,
        }
    }

    #[test]
    fn edhoc_has_the_sizes_in_rfc_9528() {
        let parts = exchange("ECDH-P256", "ECDSA-P256", Credentials::ByReference).handshake();
        // The RFC's table for signatures with x5t, and the byte that CoAP puts before each request.
        assert_eq!(parts.iter().map(|part| part.bytes).collect::<Vec<_>>(), [1 + 37, 115, 1 + 90, 9]);
    }

    #[test]
    fn a_handshake_is_told_apart_by_message_and_content() {
        let parts = exchange("X25519+ML-KEM-512", "ML-DSA-44", Credentials::ByValue).handshake();
        let contents: Vec<_> = parts.iter().map(|part| (part.kem_bytes, part.signature_bytes)).collect();
        assert_eq!(contents, [(32 + 800, 0), (32 + 768, 2420), (0, 2420), (0, 0)]);
        for part in &parts {
            assert!(part.bytes - (part.kem_bytes + part.certificate_bytes + part.signature_bytes) < 32);
        }
        // Every block is a request and a response.
        let datagrams: usize = parts.iter().map(|part| part.datagrams.len()).sum();
        let blocks: usize = parts.iter().map(|part| part.bytes.div_ceil(512)).sum();
        assert_eq!(datagrams, 2 * (blocks - 2));
    }

    #[test]
    fn a_message_costs_no_more_under_a_post_quantum_suite_than_under_a_classical_one_as_strong() {
        let overhead = |kem, signer| {
            // The method, the path and the payload's marker take four bytes under the tag.
            exchange(kem, signer, Credentials::ByValue).message(72).bytes - 72 - 4
        };
        for (kem, signer, tag) in [
            ("ECDH-P256", "ECDSA-P256", 8),
            ("ML-KEM-512", "ML-DSA-44", 8),
            ("ML-KEM-512", "Falcon-512", 8),
            ("X25519+ML-KEM-768", "ECDSA-P256+ML-DSA-44", 8),
            ("X25519", "RSA-3072", 8),
            ("ECDH-P384", "ECDSA-P384", 16),
            ("X25519+ML-KEM-768", "ECDSA-P384", 16),
            ("ML-KEM-768", "ML-DSA-65", 16),
            ("ML-KEM-1024", "ML-DSA-87", 16),
        ] {
            assert_eq!(overhead(kem, signer), tag, "{kem} with {signer}");
        }
    }
}
