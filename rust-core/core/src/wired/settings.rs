//! What a link and the connections over it are told.

use std::time::Duration;

use crate::cpu::expected_time;
use crate::crypto::Operation::{Decaps, Encaps, Keygen, Sign, Verify};
use crate::device::Profile;
use crate::endpoint::Tamper;
use crate::security::agility::Algorithms;
use crate::tls;

/// A full-duplex link, and the TCP over it.
#[derive(Debug, Clone, Copy)]
pub struct Link {
    pub bits_per_second: u64,
    /// One way.
    pub delay: Duration,
    /// The share of packets lost, in each direction.
    pub loss: f64,
    pub initial_window_segments: u32,
    pub segment_bytes: u32,
}

#[derive(Debug, Clone)]
pub struct Settings {
    pub link: Link,
    /// `None` is plain TCP.
    pub tls: Option<tls::Settings>,
    pub handshake_timeout: Duration,
    /// `None` keeps a connection open.
    pub messages_per_connection: Option<u32>,
    /// How many readings may wait for a connection, per client.
    pub queue_limit: usize,
    pub tamper: Tamper,
}

/// Long enough that only a lost handshake times out: a minute, ten round trips, and twice the sending and the
/// computing, with the server serving all of its `clients` at once.
pub fn default_handshake_timeout(
    (link, settings): (&Link, &tls::Settings),
    Algorithms { kem, signer }: &Algorithms,
    (client, server): (&Profile, &Profile),
    clients: u32,
) -> Duration {
    let signers = || settings.levels(signer).chain([signer]);
    let computing = |device, kem_operations: &[_]| {
        expected_time(device, kem.parts(), kem_operations)
            + expected_time(device, signer.parts(), &[Sign])
            + signers().map(|signer| expected_time(device, signer.parts(), &[Verify])).sum()
    };
    let proof: usize = signers().map(|signer| signer.public_key_bytes() + signer.signature_bytes()).sum();
    let bits = 8 * (kem.public_key_bytes() + kem.ciphertext_bytes() + 2 * proof);
    let work = Duration::from_secs_f64(bits as f64 / link.bits_per_second as f64)
        + computing(client, &[Keygen, Decaps])
        + computing(server, &[Encaps]) * clients;
    Duration::from_secs(60 + (20 * link.delay + 2 * work).as_secs())
}
