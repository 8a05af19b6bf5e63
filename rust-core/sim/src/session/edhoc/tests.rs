//! Every way to run EDHOC, between two whole nodes.

use std::time::Duration;

use pqsim_base::random;
use pqsim_device::Profile;
use pqsim_protocols::HandshakeFailure;
use pqsim_protocols::frag::lowpan::Lowpan;
use pqsim_testing::{flipped, seeded};
use proptest::prelude::*;
use rand::RngExt;

use super::*;
use crate::event::{Event, Stage};
use crate::link::{Framing, Link, Path};
use crate::node::{Input, Pair};
use crate::settings::Settings;

type Way = &'static [(&'static str, &'static str)];

const STATIC_DH: (&str, &str) = ("security.authentication", "static-dh");
const P256: (&str, &str) = ("security.kem", "ECDH-P256");
const RAW: (&str, &str) = ("security.credentials", "raw-key");
const PSK: (&str, &str) = ("security.authentication", "psk");
const KEM: (&str, &str) = ("security.authentication", "kem");
const COMBINED: (&str, &str) = ("security.edhoc.combined_request", "true");
const RESUMING: [(&str, &str); 2] =
    [("security.edhoc.resumption", "true"), ("security.rekey_interval", "10min")];

const WAYS: [Way; 10] = [
    &[RAW],
    &[COMBINED],
    &[STATIC_DH, P256, RAW],
    &[STATIC_DH, P256, RAW, COMBINED],
    &[STATIC_DH, P256, ("security.edhoc.root_authentication", "signature")],
    &[P256, ("security.edhoc.root_authentication", "static-dh")],
    &[PSK],
    &[PSK, COMBINED],
    &[KEM, RAW],
    &[KEM, ("security.edhoc.draft_suite", "tbd2")],
];

const DELAY: Duration = Duration::from_millis(10);

fn minutes(count: u64) -> Time {
    Time(Duration::from_secs(60 * count))
}

fn pair(seed: u64, keys: &[(&str, &str)]) -> Pair {
    let settings = Settings { seed, ..Settings::default().with(keys).with(&[("engine.crypto", "modelled")]) };
    let path = Path::over(Link::new(Framing::Lowpan(Lowpan::default())), Some(coap::BlockSize::DEFAULT));
    let path = Path { routed: true, handshake_timeout: minutes(5).0, ..path };
    Pair::new(settings, &EDHOC, Profile::builtin("ideal").unwrap(), path)
}

fn pick<T>(pair: &Pair, select: impl Fn(&Event) -> Option<T>) -> Vec<T> {
    pair.log.iter().filter_map(|(_, _, event)| select(event)).collect()
}

/// How each attempt ended.
fn outcomes(pair: &Pair) -> Vec<Result<(), HandshakeFailure>> {
    pick(pair, |event| match event {
        Event::Handshake { stage: Stage::Completed(_), .. } => Some(Ok(())),
        Event::Handshake { stage: Stage::Failed(cause), .. } => Some(Err(*cause)),
        _ => None,
    })
}

fn delivered(pair: &Pair) -> Vec<(usize, Vec<u8>)> {
    pick(pair, |event| match event {
        Event::Deliver { message, payload, .. } => Some((message.0, payload.clone())),
        _ => None,
    })
}

fn drops(pair: &Pair) -> Vec<(usize, Loss)> {
    pick(
        pair,
        |event| if let Event::Drop { message, cause } = event { Some((message.0, *cause)) } else { None },
    )
}

fn datagrams(pair: &Pair) -> Vec<Vec<u8>> {
    pick(pair, |event| if let Event::Datagram { bytes, .. } = event { Some(bytes.clone()) } else { None })
}

/// Sends a message at a minute, and runs until the next.
fn send_at(pair: &mut Pair, minute: u64, from: NodeId) {
    pair.now = minutes(minute);
    pair.send(from, MessageId(minute as usize), &[7; 48]);
    pair.run(minutes(minute + 1), || vec![DELAY]);
}

#[test]
fn a_combined_request_delivers_the_first_message_a_round_trip_sooner() {
    let [sequential, combined] = [WAYS[2], WAYS[3]].map(|way| {
        let mut pair = pair(1, way);
        send_at(&mut pair, 0, 1);
        assert_eq!((outcomes(&pair), delivered(&pair)), (vec![Ok(())], vec![(0, vec![7; 48])]));
        let arrival = pair.log.iter().find(|(.., event)| matches!(event, Event::Deliver { .. })).unwrap().0;
        (arrival.0, datagrams(&pair).len())
    });
    assert_eq!((sequential, combined), ((5 * DELAY, 5), (3 * DELAY, 4)));
}

#[test]
fn a_message_in_a_combined_request_is_held_until_it_is_answered_or_lost() {
    let mut pair = pair(1, WAYS[3]);
    pair.send(1, MessageId(0), &[7; 48]);
    let mut sent = 0..;
    pair.run(Time(Duration::from_secs(10)), || if sent.next() < Some(2) { vec![DELAY] } else { vec![] });
    assert_eq!(pair.ends[1].held_messages().len(), 1);
    pair.run(minutes(2), Vec::new);
    assert_eq!((drops(&pair), pair.ends[1].held_messages()), (vec![(0, Loss::NoResponse)], vec![]));

    // Nothing waits now, so the next attempt's request is empty.
    pair.run(minutes(20), || vec![DELAY]);
    assert_eq!((outcomes(&pair).last(), delivered(&pair)), (Some(&Ok(())), vec![]));
}

#[test]
fn an_altered_message_in_a_combined_request_is_rejected() {
    let mut pair = pair(1, &[PSK, COMBINED, ("faults.tamper", "100%")]);
    send_at(&mut pair, 0, 1);
    assert_eq!((drops(&pair)[0], delivered(&pair)), ((0, Loss::Rejected), vec![]));
    assert_eq!(outcomes(&pair), [Err(HandshakeFailure::Refused), Ok(())]);
}

#[test]
fn worn_keys_are_replaced_by_resumption_from_either_end() {
    for way in WAYS {
        let mut pair = pair(1, &[way, &RESUMING].concat());
        send_at(&mut pair, 0, 1);
        pair.log.clear();
        for (minute, from) in [(11, 1), (30, 0), (50, 1)] {
            send_at(&mut pair, minute, from);
        }
        send_at(&mut pair, 51, 0);
        let operations =
            pick(&pair, |event| if let Event::Work(work) = event { Some(work.operation) } else { None });
        assert_eq!(operations, ["keygen", "encaps", "decaps"].repeat(3), "{way:?}");
        assert_eq!((outcomes(&pair), delivered(&pair).len()), (vec![Ok(()); 3], 4), "{way:?}");
    }
}

#[test]
fn a_refused_resumption_falls_back_to_the_long_term_keys() {
    let mut pair = pair(1, &RESUMING);
    send_at(&mut pair, 0, 1);
    pair.ends[0].cx.settings =
        pair.ends[0].cx.settings.with(&[("security.edhoc.resumption", "false")]).into();
    send_at(&mut pair, 11, 1);
    assert_eq!(outcomes(&pair), [Ok(()), Err(HandshakeFailure::Refused), Ok(())]);
}

#[test]
fn ends_that_authenticate_in_ways_that_do_not_mix_fail_by_name() {
    let mut pair = pair(1, &[KEM, ("security.edhoc.root_authentication", "psk")]);
    pair.connect();
    pair.run(Time(Duration::from_secs(1)), || vec![DELAY]);
    assert_eq!((outcomes(&pair), datagrams(&pair).len()), (vec![Err(HandshakeFailure::NoCommonSuite)], 0));
}

#[test]
fn no_handshake_completes_if_every_message_is_altered() {
    for way in WAYS {
        let mut pair = pair(1, &[way, &[("faults.tamper_handshakes", "100%")]].concat());
        pair.send(1, MessageId(0), &[7; 48]);
        pair.run(minutes(10), || vec![DELAY]);
        let outcomes = outcomes(&pair);
        assert!(
            outcomes.len() > 4 && outcomes.iter().all(Result::is_err) && delivered(&pair).is_empty(),
            "{way:?}"
        );
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn whatever_the_link_does_a_handshake_ends_in_equal_keys_or_a_named_failure(
        seed: u64,
        way in prop::sample::select(&WAYS[..]),
        loss in 0.0..0.6,
        both_start: bool,
    ) {
        let mut pair = pair(seed, &[way, &[("security.handshake_attempts", "2")]].concat());
        let mut random = random::stream(seed, 0, "link");
        pair.send(1, MessageId(1), &[1; 48]);
        if both_start {
            pair.send(0, MessageId(0), &[0; 48]);
        }
        pair.run(minutes(600), || {
            let copies = if random.random_bool(loss) { 0 } else { random.random_range(1..4) };
            (0..copies).map(|_| Duration::from_millis(random.random_range(1..8000))).collect()
        });
        prop_assert!(pair.ends.iter().all(|end| end.poll_timeout().is_none() && end.held_messages().is_empty()));
        let (ended, mut arrived) = (outcomes(&pair), delivered(&pair));
        prop_assert!(!ended.is_empty() && arrived.iter().all(|(id, payload)| *payload == [*id as u8; 48]));
        arrived.sort();
        prop_assert!(arrived.windows(2).all(|two| two[0] != two[1]));

        if ended.contains(&Ok(())) {
            pair.log.clear();
            send_at(&mut pair, 600, 0);
            send_at(&mut pair, 601, 1);
            prop_assert_eq!((outcomes(&pair), delivered(&pair).len()), (vec![], 2));
        }
    }

    #[test]
    fn no_altered_or_cut_datagram_causes_a_panic_or_a_false_message(
        way in prop::sample::select(&WAYS[..]),
        victim: prop::sample::Index,
        place: prop::sample::Index,
        reach in prop::sample::select(vec![8, 32, usize::MAX]),
        is_cut: bool,
    ) {
        let start = || {
            let mut pair = pair(1, way);
            pair.send(1, MessageId(0), &[7; 48]);
            pair
        };
        let (mut clean, mut pair) = (start(), start());
        clean.run(minutes(1), || vec![DELAY]);
        let sent = Vec::from_iter(clean.log.iter().filter(|(.., event)| matches!(event, Event::Datagram { .. })));
        let number = victim.index(sent.len());
        let (at, from, Event::Datagram { bytes, .. }) = sent[number] else { unreachable!() };
        let bit = place.index(8 * bytes.len().min(reach));
        let bytes = if is_cut { bytes[..bit / 8].to_vec() } else { flipped(bytes, bit) };

        // The damaged copy takes the place of the original.
        let mut count = 0..;
        pair.run(*at + DELAY, || if count.next() == Some(number) { vec![] } else { vec![DELAY] });
        pair.now = *at + DELAY;
        pair.ends[1 - *from as usize].handle(pair.now, Input::Datagram { from: *from, label: MessageId(0), bytes: &bytes });
        pair.run(minutes(30), || vec![DELAY]);
        prop_assert!(matches!(&delivered(&pair)[..], [] | [_]) && delivered(&pair).iter().all(|(_, payload)| *payload == [7; 48]));
        prop_assert_eq!(outcomes(&pair).last().copied(), Some(Ok(())));
        send_at(&mut pair, 30, 1);
        prop_assert_eq!(delivered(&pair).pop(), Some((30, vec![7; 48])));
    }
}
