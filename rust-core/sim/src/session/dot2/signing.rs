//! Signing a station's messages, and choosing which of them carry its certificate.

use std::rc::Rc;
use std::time::Duration;

use pqsim_base::ids::Purpose;
use pqsim_base::random::{self, Stream};
use pqsim_base::time::{Time, expired};
use pqsim_crypto::Signer;
use pqsim_protocols::ieee1609::certificate::{digest, encode_signature, signing_input};
use pqsim_protocols::ieee1609::dot2::{self, ShortDigest, SignerId};
use pqsim_protocols::ieee1609::pki::{Authority, Pseudonym};
use pqsim_protocols::ieee1609::wsmp::{self, Address};
use rand::RngExt;

use super::sizes::message_bytes;
use crate::context::Context;
use crate::session::{Message, Sealed};
use crate::settings::{Certificates, Settings};

/// The cycle of the partially hybrid scheme has five messages.
const MOST_PIECES: u8 = 5;

/// Which beacons carry the certificate. The others carry its digest.
#[derive(Debug, Clone, Copy)]
enum Cadence {
    /// The first that comes at least this long after the last that did.
    Interval(Duration),
    /// One in so many.
    Every(u32),
}

fn cadence(Settings { security, .. }: &Settings) -> Cadence {
    let interval = security.certificates.interval.unwrap_or(Certificates::USUAL_INTERVAL);
    security.certificate_every.map_or(Cadence::Interval(interval.duration()), Cadence::Every)
}

/// The time from one beacon with the certificate to the next, as far as it is known.
pub fn certificate_period(settings: &Settings) -> Duration {
    match (cadence(settings), settings.beacon_interval()) {
        (Cadence::Interval(least), None) => least,
        (Cadence::Interval(least), Some(beacons)) => {
            beacons.mul_f64(least.as_nanos().div_ceil(beacons.as_nanos()).max(1) as f64)
        }
        (Cadence::Every(count), beacons) => beacons.unwrap_or_default().saturating_mul(count),
    }
}

/// A roadside unit keeps its one certificate.
fn pseudonym_life(cx: &Context) -> Option<Duration> {
    Some(cx.settings.security.certificates.pseudonym_change.duration())
        .filter(|life| !life.is_zero() && !cx.is_root)
}

pub struct Signing {
    authority: Rc<Authority>,
    pseudonym: Pseudonym,
    /// The suite that they are for.
    suite: Option<usize>,
    /// A neighbour has asked for the issuer's certificate.
    owes_issuer: bool,
    next_change: Option<Time>,
    /// The next message's place in the cycle, which starts with the certificate.
    place: u32,
    /// When the next cycle starts, if cycles go by time.
    next_cycle: Time,
    /// From its first message to its first such cycle. Applications may all start at one time, long after their nodes.
    first_wait: Option<Duration>,
    /// Into how many pieces a countersigned certificate is cut. The first beacon's size decides.
    pieces: Option<u8>,
    last_generated_us: Option<u64>,
    random: Stream,
}

impl Signing {
    /// A station was on its way before it appears, so it starts anywhere in its cycle and in its pseudonym's life.
    /// Otherwise all would send their certificates at once.
    pub fn new(cx: &Context) -> Self {
        let (now, seed, id, settings) = (cx.now, cx.random.seed, cx.id, &*cx.settings);
        let authority = own_issuer(cx, &own_signer(cx));
        let [cycle, life]: [f64; 2] = random::stream(seed, id, "certificate phase").random();
        let mut random = random::stream(seed, id, "pseudonyms");
        let place = match cadence(settings) {
            Cadence::Every(count) => (cycle * f64::from(count)) as u32,
            Cadence::Interval(_) => u32::MAX,
        };
        let wait = certificate_period(settings).mul_f64(cycle);
        // Ending between two beacons makes each place in the cycle as likely as the others.
        let between =
            |beacons: Duration| beacons.mul_f64((wait.div_duration_f64(beacons).floor() - 0.5).max(0.0));
        Self {
            pseudonym: authority.issue(settings.security.certificates.form(), &mut random),
            authority,
            suite: cx.suites.first().copied(),
            owes_issuer: false,
            next_change: pseudonym_life(cx).map(|period| now + period.mul_f64(life)),
            place,
            next_cycle: now,
            first_wait: Some(settings.beacon_interval().map_or(wait, between)),
            pieces: None,
            last_generated_us: None,
            random,
        }
    }

    pub fn link_address(&self) -> Address {
        wsmp::address(self.pseudonym.hash[..8].iter().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    /// The height of the station's issuer or, failing that, of its own certificate, if these ask for it.
    pub fn asked_for(&self, requests: &[ShortDigest]) -> Option<u32> {
        let is_named = |hash: &[u8; 32]| requests.contains(&dot2::short(digest(hash)));
        [&self.pseudonym.hash, &self.authority.public.hash]
            .into_iter()
            .rposition(is_named)
            .map(|height| height as u32)
    }

    pub fn answer_request(&mut self, height: u32) {
        self.owes_issuer |= height > 0;
        self.send_certificate();
    }

    /// The next message starts the cycle anew, unless it continues the certificate already.
    fn send_certificate(&mut self) {
        if self.place >= self.pieces.unwrap_or(1).into() {
            self.place = 0;
        }
    }

    pub fn sign(&mut self, cx: &mut Context, message: &Message, requests: &[ShortDigest]) -> Sealed {
        if let Some(wait) = self.first_wait.take() {
            self.next_cycle = cx.now + wait;
        }
        let has_migrated = std::mem::replace(&mut self.suite, cx.suites.first().copied()) != self.suite;
        if has_migrated {
            (self.authority, self.pieces) = (own_issuer(cx, &own_signer(cx)), None);
        }
        if expired(&mut self.next_change, cx.now) || has_migrated {
            let form = cx.settings.security.certificates.form();
            (self.pseudonym, self.place) = (self.authority.issue(form, &mut self.random), 0);
            self.next_change = pseudonym_life(cx).map(|period| cx.now + period);
        }
        // Receivers tell replays by the generation time, so no two messages share one.
        let now_us = cx.now.0.as_micros() as u64;
        let generated_us = self.last_generated_us.map_or(now_us, |last| now_us.max(last + 1));
        self.last_generated_us = Some(generated_us);

        let (to_be_signed, payload_end) = dot2::to_be_signed(message.payload, generated_us, requests);
        let input = signing_input(&[&to_be_signed, message.attached], &self.pseudonym.hash);
        let (signature, ready) = cx.compute(Purpose::Message(message.id), |job| {
            job.sign(&self.authority.public.signer, &self.pseudonym.secret_key, &input)
                .expect("an issued key signs")
        });
        let encoded = encode_signature(&self.authority.public.signer, &signature);
        let mut chain = Vec::new();
        let data = dot2::signed(&to_be_signed, self.signer_id(cx, message, &mut chain), &encoded);
        let payload_end = dot2::SIGNED_HEAD_BYTES + payload_end;
        let guarded =
            vec![payload_end - message.payload.len()..payload_end, data.len() - signature.len()..data.len()];
        Sealed { bytes: data, guarded, ready, option: None }
    }

    /// Returns the place in the cycle of a beacon that is sent now.
    fn take_place(&mut self, now: Time, cadence: Cadence) -> u32 {
        match cadence {
            Cadence::Every(count) => self.place %= count,
            Cadence::Interval(interval) => {
                if self.next_cycle <= now {
                    self.send_certificate();
                }
                if self.place == 0 {
                    self.next_cycle = now + interval;
                }
            }
        }
        let next = self.place.saturating_add(1);
        std::mem::replace(&mut self.place, next)
    }

    /// `chain` is room for the certificates.
    fn signer_id<'a>(&'a mut self, cx: &Context, message: &Message, chain: &'a mut Vec<u8>) -> SignerId<'a> {
        let (now, settings) = (cx.now, &*cx.settings);
        let (index, count) = match message.is_beacon {
            false => (0, 1),
            true => {
                let bytes =
                    settings.traffic.largest_payload.map_or(message.payload.len(), |size| size.0 as usize);
                let signer = &self.authority.public.signer;
                let count = *self.pieces.get_or_insert_with(|| piece_count(settings, signer, bytes));
                (self.take_place(now, cadence(settings)), count)
            }
        };
        let (credential, digest) = (&self.pseudonym.credential, digest(&self.pseudonym.hash));
        if index >= count.into() {
            return SignerId::Digest(digest);
        }
        if self.authority.public.countersigner.is_none() {
            let wanted =
                settings.security.certificates.chain.max(std::mem::take(&mut self.owes_issuer).into());
            let issuers = &self.authority.chain[..self.authority.chain.len().min(wanted.into())];
            *chain = [credential].into_iter().chain(issuers).flatten().copied().collect();
            return SignerId::Certificates { count: 1 + issuers.len() as u8, bytes: chain };
        }
        let edge = |index: u32| credential.len() * index as usize / usize::from(count);
        SignerId::Piece {
            digest,
            index: index as u8,
            count,
            bytes: &credential[edge(index)..edge(index + 1)],
        }
    }
}

/// The fewest pieces that leave each message in one frame, or else as many as the cycle has messages.
fn piece_count(settings: &Settings, signer: &Signer, payload_bytes: usize) -> u8 {
    let most = match (&settings.security.certificates.countersignature, cadence(settings)) {
        (None, _) => 1,
        (_, Cadence::Every(count)) => count.min(255) as u8,
        (_, Cadence::Interval(_)) => MOST_PIECES,
    };
    let splitting = settings.network.radio.splitting();
    let fits = |&count: &u8| splitting.needed(message_bytes(settings, signer, payload_bytes, count)) == 1;
    (1..most).find(fits).unwrap_or(most)
}

/// That of the first suite which the station supports.
fn own_signer(cx: &Context) -> Signer {
    let planned = cx.suites.first().map(|&suite| cx.directory.suites[suite].signer.clone());
    planned.unwrap_or_else(|| cx.settings.algorithms().signer)
}

fn own_issuer(cx: &Context, signer: &Signer) -> Rc<Authority> {
    let (certificates, countersigner) = (&cx.settings.security.certificates, cx.settings.countersigner());
    let held = |depth: u8| cx.directory.pki.authority(signer, countersigner.as_ref(), depth.into());
    let random = &mut random::stream(cx.random.seed, cx.id, "issuer");
    if random.random_bool(certificates.unknown_issuers.0) && !cx.is_root {
        Rc::new(held(certificates.chain.saturating_sub(1)).delegate(random))
    } else {
        held(certificates.chain)
    }
}
