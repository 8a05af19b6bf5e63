//! The datagrams of a handshake or of one message. They come from running the real protocols between two
//! nodes, with modelled cryptography, so no size is worked out twice.

use std::time::Duration;

use coap_lite::Packet;
use pqsim_base::ids::{MessageId, Purpose};
use pqsim_base::time::Time;
use pqsim_device::Profile;
use pqsim_protocols::coap::BlockSize;
use pqsim_protocols::credentials::Credentials;
use pqsim_protocols::dtls::OVERHEAD;
use pqsim_protocols::frag::lowpan::Lowpan;

use crate::event::Event;
use crate::link::{Framing, Link, Path};
use crate::node::Pair;
use crate::session::dtls::new_endpoint;
use crate::session::{DTLS13, Peer, Protocol};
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
        if self.is_dtls() { self.flights() } else { self.parts(None) }
    }

    pub fn is_dtls(&self) -> bool {
        self.protocol.name == DTLS13.name
    }

    /// One application message, once any keys are agreed.
    pub fn message(&self, payload_bytes: usize) -> Part {
        let part = self.parts(Some(payload_bytes)).pop().unwrap_or_default();
        // CoAP's headers are inside the records, and are not the message's.
        if self.is_dtls() {
            Part { bytes: payload_bytes + OVERHEAD * part.datagrams.len(), ..part }
        } else {
            part
        }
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

    fn pair(&self) -> (Pair, Path) {
        let path = Path::over(Link::new(Framing::Lowpan(Lowpan::default())), Some(self.block_size));
        (
            Pair::new(
                self.settings(),
                self.protocol,
                Profile::builtin("ideal").expect("it is built in"),
                path,
            ),
            path,
        )
    }

    /// DTLS's flights, each with the ACKs for its parts. They go without CoAP, so all their bytes are the message's.
    fn flights(&self) -> Vec<Part> {
        let (pair, path) = self.pair();
        let mut ends =
            pair.ends.map(|node| (new_endpoint(&node.cx, &Peer::new(1 - node.cx.id, path)), node.cx));
        let (mut parts, kem) = (Vec::<Part>::new(), &self.security.kem.0);
        let (client, cx) = &mut ends[1];
        client.connect(Time::ZERO, &mut cx.cpu);
        let has_first_share = !cx.cpu.take_log().is_empty();
        while let Some((from, transmit)) =
            (0..2).find_map(|from| Some((from, ends[from].0.poll_transmit(Time::ZERO)?)))
        {
            parts.resize(parts.len().max(transmit.flight.into()), Part::default());
            let part = &mut parts[usize::from(transmit.flight) - 1];
            part.bytes += transmit.bytes.len();
            part.datagrams.push(transmit.bytes.len());
            let (receiver, cx) = &mut ends[1 - from];
            receiver.handle(Time::ZERO, &mut cx.cpu, &transmit.bytes);
        }
        let [.., hello, servers, clients, _] = &mut parts[..] else {
            unreachable!("a handshake has four flights or six")
        };
        (hello.kem_bytes, servers.kem_bytes) = (kem.public_key_bytes(), kem.ciphertext_bytes());
        for (part, (_, cx)) in [servers, clients].into_iter().zip(&mut ends) {
            if let Some(signing) = cx.cpu.take_log().iter().find(|work| work.operation == "sign") {
                let contact = &cx.directory.identity(cx.id, None).contact;
                let is_raw = contact.policy.credentials == Credentials::RawKey;
                part.certificate_bytes =
                    if is_raw { contact.public_key.len() } else { contact.credential.len() };
                part.signature_bytes = signing.output_bytes;
            }
        }
        parts[0].kem_bytes = if has_first_share { kem.public_key_bytes() } else { 0 };
        parts
    }

    fn parts(&self, payload_bytes: Option<usize>) -> Vec<Part> {
        let (mut pair, _) = self.pair();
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
                    let is_first = if self.is_dtls() {
                        parts.is_empty()
                    } else {
                        carried > 0 && author.replace(*node) != Some(*node)
                    };
                    if is_first {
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
    fn dtls_is_told_apart_by_flight_and_its_message_by_record() {
        let exchange =
            |kem, signer, credentials| Exchange { protocol: &DTLS13, ..exchange(kem, signer, credentials) };
        let contents = |exchange: &Exchange| -> Vec<_> {
            exchange
                .handshake()
                .iter()
                .map(|part| (part.kem_bytes, part.signature_bytes, part.datagrams.len()))
                .collect()
        };
        let small = exchange("X25519", "Ed25519", Credentials::RawKey);
        assert_eq!(contents(&small), [(32, 0, 1), (0, 0, 1), (32, 0, 1), (32, 64, 1), (0, 64, 1), (0, 0, 1)]);
        // The first hello has no share, and each long flight has an ACK in its middle.
        let large = exchange("ML-KEM-512", "ML-DSA-44", Credentials::ByValue);
        assert_eq!(
            contents(&large),
            [(0, 0, 1), (0, 0, 1), (800, 0, 2), (768, 2420, 16), (0, 2420, 14), (0, 0, 1)]
        );

        // They are the datagrams that two nodes send.
        let (mut pair, _) = large.pair();
        pair.connect();
        pair.run(Time(Duration::MAX), || vec![Duration::ZERO]);
        let size = |(_, _, event): &(_, _, Event)| {
            if let Event::Datagram { bytes, .. } = event { Some(bytes.len()) } else { None }
        };
        let flights = large.handshake().into_iter().flat_map(|part| part.datagrams);
        assert_eq!(Vec::from_iter(pair.log.iter().filter_map(size)), Vec::from_iter(flights));

        // CoAP's header, path and marker take seven bytes.
        assert_eq!(
            small.message(48),
            Part { bytes: 48 + 22, datagrams: vec![48 + 22 + 7], ..Part::default() }
        );
        assert_eq!(small.message(600).bytes, 600 + 4 * 22);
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
