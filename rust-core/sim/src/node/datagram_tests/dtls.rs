//! CoAP in DTLS's records, between two whole nodes.

use pqsim_protocols::coap;
use pqsim_protocols::dtls::{MAX_PLAINTEXT, OVERHEAD};
use pqsim_protocols::frag::lowpan::Lowpan;

use super::*;

const MODELLED: (&str, &str) = ("engine.crypto", "modelled");

fn connected(keys: &[(&str, &str)]) -> Pair {
    let mut pair = pair(1, &DTLS13, "ideal", &[&[MODELLED], keys].concat());
    pair.connect();
    pair.run(HOUR, || vec![DELAY]);
    pair.log.clear();
    pair
}

#[test]
fn each_of_coaps_datagrams_is_one_record_and_any_may_be_lost() {
    let mut plain = pair(1, &NONE, "ideal", &[]);
    send(&mut plain, 1, 1200);
    plain.run(HOUR, || vec![DELAY]);
    let expected: Vec<_> = datagrams(&plain).iter().map(|datagram| datagram.len() + OVERHEAD).collect();
    for lost in (0..expected.len()).map(Some).chain([None]) {
        let (mut pair, mut sent) = (connected(&[]), 0..);
        send(&mut pair, 1, 1200);
        pair.run(HOUR, || if sent.next() == lost { vec![] } else { vec![DELAY] });
        assert_eq!(delivered(&pair), [(0, vec![0; 1200])], "without {lost:?}");
        let records = datagrams(&pair);
        assert!(
            records.iter().all(|record| record[0] == 0x2f && !record.windows(8).any(|run| run == [0; 8]))
        );
        assert!(lost.is_some() || records.iter().map(Vec::len).eq(expected.iter().copied()));
    }
}

#[test]
fn a_message_in_plain_coap_is_not_delivered() {
    let mut pair = connected(&[]);
    let bytes = &coap::encode(&coap::message(None, b"forged".to_vec()));
    pair.ends[0].handle(pair.now, Input::Datagram { from: 1, label: MessageId(0), bytes });
    pair.run(HOUR, Vec::new);
    assert_eq!((delivered(&pair), dropped(&pair, Loss::Rejected)), (vec![], vec![0]));
}

#[test]
fn a_message_that_is_longer_than_a_record_goes_in_blocks_on_any_link() {
    let mut pair = connected(&[]);
    set_path(&mut pair, 1, Path::over(Link { max_datagram: 65_000, ..PATH.link }, None));
    send(&mut pair, 1, 20_000);
    pair.run(HOUR, || vec![DELAY]);
    assert_eq!(delivered(&pair), [(0, vec![0; 20_000])]);
    assert!(datagrams(&pair).iter().all(|record| record.len() <= MAX_PLAINTEXT + OVERHEAD));
}

#[test]
fn an_altered_message_of_several_blocks_is_rejected_once() {
    let mut pair = connected(&[("faults.tamper", "100%")]);
    send(&mut pair, 1, 1200);
    pair.run(HOUR, || vec![DELAY]);
    assert_eq!((delivered(&pair), dropped(&pair, Loss::Rejected)), (vec![], vec![0]));
}

#[test]
fn tampered_handshakes_fail_by_name_and_never_complete() {
    let mut pair = pair(1, &DTLS13, "ideal", &[MODELLED, ("faults.tamper_handshakes", "100%")]);
    (0..2).for_each(|node| set_path(&mut pair, node, Path { handshake_timeout: HOUR.0 / 30, ..PATH }));
    pair.connect();
    pair.run(HOUR, || vec![DELAY]);
    assert!(failures(&pair).len() > 5 && completions(&pair).is_empty());
}

#[test]
fn a_flight_is_paced_by_its_frames_and_hops_and_no_timer_cuts_into_it() {
    let link = Link { per_frame: Duration::from_millis(8), ..Link::new(Framing::Lowpan(Lowpan::ROUTED)) };
    let [near, far] = [1, 9].map(|hops| {
        let mut pair = pair(1, &DTLS13, "ideal", &[MODELLED]);
        (0..2).for_each(|node| set_path(&mut pair, node, Path { link, hops, ..PATH }));
        pair.connect();
        pair.run(HOUR, || vec![link.gap(544, 1).unwrap() * hops]);
        let full = pick(&pair, |at, event| {
            matches!(event, Event::Datagram { bytes, .. } if bytes.len() == 544).then_some(at)
        });
        assert!(full.windows(2).all(|times| times[1] - times[0] >= link.gap(544, hops).unwrap()));
        (completions(&pair).len(), datagrams(&pair).len())
    });
    assert_eq!((near, far), ((1, 35), (1, 35)));
}

#[test]
fn worn_keys_are_replaced_by_resuming_and_no_message_is_lost_to_that() {
    let keys = [MODELLED, ("security.rekey_interval", "10min"), ("security.dtls.resumption", "true")];
    let mut pair = pair(1, &DTLS13, "cortex-m4", &keys);
    for minute in 0..30 {
        pair.now = Time(HOUR.0 / 60 * minute);
        pair.send(1, MessageId(0), &[]);
        pair.run(pair.now + HOUR.0 / 60, || vec![DELAY]);
    }
    // The first has nine operations, and each later one a key exchange's three.
    assert_eq!((completions(&pair).len(), costs(&pair).len(), delivered(&pair).len()), (3, 9 + 3 + 3, 30));
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn ends_that_start_at_any_times_get_their_messages_through_whatever_the_link_does(seed: u64, apart_ms in 0..8000_u64) {
        let mut pair = pair(seed, &DTLS13, "cortex-m4", &[MODELLED]);
        let mut random = random::stream(seed, 0, "link");
        let mut link = || {
            let copies = if random.random_bool(0.05) { 0 } else { random.random_range(1..4) };
            (0..copies).map(|_| Duration::from_millis(random.random_range(1..1000))).collect()
        };
        (0..2).for_each(|node| set_path(&mut pair, node, Path { handshake_timeout: HOUR.0 / 12, ..PATH }));
        pair.send(1, MessageId(1), &[0; 600]);
        let second = Time(Duration::from_millis(apart_ms));
        pair.run(second, &mut link);
        pair.now = second;
        pair.send(0, MessageId(0), &[0; 600]);
        pair.run(HOUR, &mut link);
        prop_assert!(matches!(completions(&pair).len(), 1 | 2) && failures(&pair).is_empty());
        prop_assert_eq!(delivered(&pair).len(), 2);
        // No repetition is computed for.
        prop_assert_eq!(costs(&pair).len(), 9 * completions(&pair).len());
        prop_assert!(pair.ends.iter().all(|end| end.poll_timeout().is_none()));
    }
}
