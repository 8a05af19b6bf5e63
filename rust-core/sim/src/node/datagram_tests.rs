mod dtls;

use std::collections::BTreeSet;
use std::time::Duration;

use coap_lite::{MessageClass, MessageType, Packet, ResponseType};
use pqsim_base::ids::Purpose;
use pqsim_base::random;
use pqsim_device::Profile;
use pqsim_protocols::HandshakeFailure;
use pqsim_protocols::coap::{BlockSize, MAX_OVERHEAD};
use pqsim_protocols::oscore::MAX_PAYLOAD;
use pqsim_testing::seeded;
use proptest::prelude::*;
use rand::RngExt;

use super::*;
use crate::event::Stage;
use crate::link::{Framing, Link};
use crate::session::{DTLS13, EDHOC, NONE, SIGNED};
use crate::settings::Settings;

const DELAY: Duration = Duration::from_millis(10);
const HOUR: Time = Time(Duration::from_secs(3600));
const PATH: Path = Path {
    link: Link::new(Framing::Whole),
    routed: true,
    hops: 1,
    block_size: BlockSize::DEFAULT,
    whole_limit: 512,
    confirms_blocks: true,
    handshake_timeout: Duration::MAX,
};
const UNCONFIRMED: Path = Path { confirms_blocks: false, ..PATH };

fn pair(seed: u64, protocol: &'static Protocol, device: &str, keys: &[(&str, &str)]) -> Pair {
    let roomy = Settings::default()
        .with(&[("network.limits.message_queue", "64"), ("network.limits.cpu_queue", "1000")]);
    Pair::new(Settings { seed, ..roomy.with(keys) }, protocol, Profile::builtin(device).unwrap(), PATH)
}

fn send(pair: &mut Pair, count: usize, bytes: usize) {
    (0..count).for_each(|id| pair.send(1, MessageId(id), &vec![id as u8; bytes]));
}

fn set_path(pair: &mut Pair, node: NodeId, path: Path) {
    pair.ends[node as usize].handle(pair.now, Input::Path(1 - node, path));
}

fn pick<T>(pair: &Pair, select: impl Fn(Time, &Event) -> Option<T>) -> Vec<T> {
    pair.log.iter().filter_map(|(at, _, event)| select(*at, event)).collect()
}

fn completions(pair: &Pair) -> Vec<Time> {
    pick(pair, |at, event| matches!(event, Event::Handshake { stage: Stage::Completed(_), .. }).then_some(at))
}

fn failures(pair: &Pair) -> Vec<HandshakeFailure> {
    pick(pair, |_, event| {
        if let Event::Handshake { stage: Stage::Failed(cause), .. } = event { Some(*cause) } else { None }
    })
}

fn costs(pair: &Pair) -> Vec<Duration> {
    pick(pair, |_, event| if let Event::Work(work) = event { Some(work.cost) } else { None })
}

fn datagrams(pair: &Pair) -> Vec<Vec<u8>> {
    pick(pair, |_, event| {
        if let Event::Datagram { bytes: datagram, .. } = event { Some(datagram.clone()) } else { None }
    })
}

fn delivered(pair: &Pair) -> Vec<(usize, Vec<u8>)> {
    pick(pair, |_, event| match event {
        Event::Deliver { message, payload, .. } => Some((message.0, payload.clone())),
        _ => None,
    })
}

fn dropped(pair: &Pair, wanted: Loss) -> Vec<usize> {
    pick(pair, |_, event| match event {
        Event::Drop { message, cause } if *cause == wanted => Some(message.0),
        _ => None,
    })
}

#[test]
fn a_device_lengthens_the_handshake_by_exactly_what_it_is_charged() {
    let [ideal, slow] = ["ideal", "esp32-p4"].map(|device| {
        let mut pair = pair(1, &EDHOC, device, &[]);
        pair.connect();
        pair.run(HOUR, || vec![DELAY]);
        pair
    });
    assert_eq!(completions(&slow)[0] - completions(&ideal)[0], costs(&slow).iter().sum());
    assert!(datagrams(&slow).iter().all(|datagram| datagram.len() <= 512 + MAX_OVERHEAD));
}

#[test]
fn a_slow_responder_acknowledges_first_and_answers_separately() {
    let keys = [
        ("security.kem", "X25519"),
        ("security.signature", "SPHINCS+-SHA2-128f-simple"),
        ("engine.crypto", "modelled"),
    ];
    let mut pair = pair(1, &EDHOC, "cortex-m4", &keys);
    pair.connect();
    pair.run(HOUR, || vec![DELAY]);

    let packets: Vec<_> =
        datagrams(&pair).iter().map(|bytes| Packet::from_bytes(bytes).unwrap().header).collect();
    let kinds: Vec<_> =
        packets.iter().map(|header| (header.get_type(), header.code == MessageClass::Empty)).collect();
    let (request, empty_ack) = ((MessageType::Confirmable, false), (MessageType::Acknowledgement, true));
    assert_eq!(kinds[..4], [request, empty_ack, request, empty_ack]);
    assert!(matches!(packets[2].code, MessageClass::Response(_)));
    assert_eq!(completions(&pair).len(), 1);
}

#[test]
fn a_failed_handshake_is_retried_ever_more_slowly_until_the_link_returns() {
    let mut pair = pair(1, &EDHOC, "ideal", &[]);
    send(&mut pair, 1, 64);
    pair.run(HOUR, Vec::new);
    let attempts = pick(&pair, |at, event| {
        matches!(event, Event::Handshake { stage: Stage::Attempted, .. }).then_some(at)
    });
    assert!(failures(&pair).iter().all(|cause| *cause == HandshakeFailure::NoResponse));
    assert!(attempts[8] - attempts[7] > 2 * (attempts[1] - attempts[0]));
    assert_eq!(pair.ends[1].held_messages(), [(Tier::Packets, MessageId(0), Loss::NoKeys)]);

    pair.run(HOUR + HOUR.0, || vec![DELAY]);
    assert_eq!(delivered(&pair).len(), 1);
}

#[test]
fn an_attempt_ends_at_its_timeout() {
    let mut pair = pair(1, &EDHOC, "esp32-p4", &[]);
    set_path(&mut pair, 1, Path { handshake_timeout: Duration::from_secs(1), ..PATH });
    pair.connect();
    pair.run(Time(Duration::from_secs(3)), || vec![DELAY]);
    assert_eq!(failures(&pair), [HandshakeFailure::Timeout]);
}

#[test]
fn an_endpoint_that_may_give_up_drops_what_waits_and_falls_silent() {
    let mut pair = pair(1, &EDHOC, "ideal", &[("security.handshake_attempts", "2")]);
    send(&mut pair, 2, 64);
    pair.run(HOUR, Vec::new);
    assert_eq!((failures(&pair).len(), dropped(&pair, Loss::NoKeys)), (2, vec![0, 1]));
    assert_eq!(pair.ends[1].poll_timeout(), None);
}

#[test]
fn worn_keys_are_replaced_by_one_side_and_no_message_waits_for_that() {
    let minutes = |n: u64| Duration::from_secs(60 * n);
    for rekey in [("security.rekey_interval", "10min"), ("security.rekey_messages", "11")] {
        let mut pair = pair(1, &EDHOC, "esp32-p4", &[rekey]);
        for minute in 0..30 {
            pair.now = Time(minutes(minute));
            pair.send(1, MessageId(0), &[]);
            if minute > 0 {
                pair.send(0, MessageId(1), &[]);
            }
            pair.run(Time(minutes(minute + 1)), || vec![DELAY]);
        }
        assert_eq!(completions(&pair).len(), 3);
        let prompt = |at: Time| at.0.as_millis() % 60_000 == DELAY.as_millis();
        let deliveries = pick(&pair, |at, event| matches!(event, Event::Deliver { .. }).then(|| prompt(at)));
        assert_eq!(deliveries[1..], [true; 58]);
    }
}

#[test]
fn tampered_handshakes_never_complete() {
    let mut pair = pair(1, &EDHOC, "ideal", &[("faults.tamper_handshakes", "100%")]);
    pair.connect();
    pair.run(HOUR, || vec![DELAY]);
    assert!(failures(&pair).len() > 5 && completions(&pair).is_empty());
}

#[test]
fn both_ends_starting_at_once_make_one_handshake_in_the_time_of_one() {
    let mut initiators = BTreeSet::new();
    for seed in 1..=12 {
        let mut alone = pair(seed, &EDHOC, "cortex-m4", &[]);
        send(&mut alone, 1, 64);
        alone.run(HOUR, || vec![DELAY]);
        let one = completions(&alone)[0].seconds();
        // The second end starts with the first, and at every stage of the first one's handshake.
        for share in [0.0, 0.01, 0.03, 0.1, 0.3, 0.5, 0.7, 0.9] {
            let mut pair = pair(seed, &EDHOC, "cortex-m4", &[]);
            send(&mut pair, 1, 64);
            let second = Time(Duration::from_secs_f64(one * share));
            pair.run(second, || vec![DELAY]);
            pair.now = second;
            pair.send(0, MessageId(1), &[1; 64]);
            pair.run(HOUR, || vec![DELAY]);

            assert_eq!((completions(&pair).len(), failures(&pair), delivered(&pair).len()), (1, vec![], 2));
            let took = completions(&pair)[0].seconds() - second.seconds();
            assert!(took < 1.1 * one, "{took} s for {one} s, with seed {seed} at {share}");
            // At worst the end that gives way has made a key for nothing.
            assert!(costs(&pair).len() <= costs(&alone).len() + 1);
            assert!(pair.ends.iter().all(|end| end.poll_timeout().is_none()));
            initiators.extend(pick(&pair, |_, event| match event {
                Event::Handshake { initiator, stage: Stage::Completed(_), .. } => Some(*initiator),
                _ => None,
            }));
        }
    }
    assert_eq!(initiators.len(), 2, "the keys decide who gives way, so each end must at times");
}

#[test]
fn an_end_that_gave_way_starts_its_own_handshake_if_the_peer_abandons_its() {
    let mut pair = pair(1, &EDHOC, "ideal", &[("security.handshake_attempts", "1")]);
    set_path(&mut pair, 0, Path { handshake_timeout: Duration::from_secs(200), ..PATH });
    pair.connect();
    // Only message_1 crosses: two blocks, and the first one's acknowledgement.
    let mut sent = 0..;
    pair.run(Time(Duration::from_secs(150)), || if sent.next() < Some(3) { vec![DELAY] } else { vec![] });
    pair.send(0, MessageId(0), &[0; 64]);
    pair.run(HOUR, || vec![DELAY]);
    assert_eq!((completions(&pair)[0].0.as_secs(), delivered(&pair).len()), (200, 1));
}

#[test]
fn a_message_of_several_blocks_survives_the_loss_of_any_datagram() {
    for protocol in [&NONE, &EDHOC, &SIGNED] {
        let run = |lost: Option<usize>| {
            let mut pair = pair(1, protocol, "ideal", &[]);
            pair.connect();
            pair.run(HOUR, || vec![DELAY]);
            pair.log.clear();
            send(&mut pair, 1, 1200);
            let mut sent = 0..;
            pair.run(HOUR, || if sent.next() == lost { vec![] } else { vec![DELAY] });
            assert_eq!(delivered(&pair), [(0, vec![0; 1200])], "{} without datagram {lost:?}", protocol.name);
            assert!(dropped(&pair, Loss::NoResponse).is_empty() && pair.ends[1].held_messages().is_empty());
            pair
        };
        let clean = run(None);
        let headers = pick(&clean, |_, event| match event {
            Event::Datagram { bytes: datagram, purpose, .. } => {
                assert_eq!(*purpose, Purpose::Message(MessageId(0)));
                Some(Packet::from_bytes(datagram).unwrap().header)
            }
            _ => None,
        });
        assert!(headers.len() >= 6);
        for (number, exchange) in (1..).zip(headers.chunks(2)) {
            let last = 2 * number == headers.len();
            let answer =
                if last { MessageClass::Empty } else { MessageClass::Response(ResponseType::Continue) };
            assert_eq!((exchange[0].get_type(), exchange[1].code), (MessageType::Confirmable, answer));
        }
        for lost in 0..headers.len() {
            // A lost block is sent again, and so is the block of a lost acknowledgement.
            assert_eq!(datagrams(&run(Some(lost))).len(), headers.len() + 1 + lost % 2);
        }
    }
}

#[test]
fn a_message_whose_block_is_never_acknowledged_is_dropped_and_the_next_goes_on() {
    let mut pair = pair(1, &NONE, "ideal", &[]);
    send(&mut pair, 2, 1200);
    // The second block is lost, and so are its four retransmissions.
    let mut sent = 0..;
    pair.run(HOUR, || if matches!(sent.next(), Some(2..7)) { vec![] } else { vec![DELAY] });
    assert_eq!((dropped(&pair, Loss::NoResponse), delivered(&pair)), (vec![0], vec![(1, vec![1; 1200])]));
}

#[test]
fn a_message_of_one_block_is_not_acknowledged_and_nor_are_blocks_on_a_path_that_confirms_none() {
    for (bytes, confirms_blocks, expected) in [(512, true, 1), (1200, false, 3)] {
        let mut pair = pair(1, &NONE, "ideal", &[]);
        set_path(&mut pair, 1, Path { confirms_blocks, ..PATH });
        send(&mut pair, 1, bytes);
        pair.run(HOUR, || vec![DELAY]);
        assert_eq!((datagrams(&pair).len(), delivered(&pair).len()), (expected, 1));
    }
}

#[test]
fn a_confirmable_message_arrives_once_although_it_and_an_acknowledgement_are_lost() {
    for protocol in [&NONE, &EDHOC, &SIGNED, &crate::session::DTLS13] {
        let mut pair =
            pair(1, protocol, "ideal", &[("traffic.confirmable", "true"), ("security.signature", "Ed25519")]);
        pair.connect();
        pair.run(HOUR, || vec![DELAY]);
        pair.log.clear();
        send(&mut pair, 1, 64);
        let mut sent = 0..;
        pair.run(HOUR, || if matches!(sent.next(), Some(0 | 2)) { vec![] } else { vec![DELAY] });
        assert_eq!(
            (datagrams(&pair).len(), delivered(&pair)),
            (5, vec![(0, vec![0; 64])]),
            "{}",
            protocol.name
        );
        assert!(dropped(&pair, Loss::NoResponse).is_empty() && pair.ends[1].held_messages().is_empty());
    }
}

#[test]
fn queues_are_bounded_and_say_why_they_overflowed() {
    let mut waiting = pair(1, &EDHOC, "ideal", &[("network.limits.message_queue", "3")]);
    send(&mut waiting, 5, 64);
    waiting.run(HOUR, || vec![DELAY]);
    assert_eq!((delivered(&waiting).len(), dropped(&waiting, Loss::NoKeys)), (3, vec![3, 4]));

    let mut verifying = pair(1, &SIGNED, "esp32-p4", &[("network.limits.cpu_queue", "2")]);
    set_path(&mut verifying, 1, UNCONFIRMED);
    send(&mut verifying, 3, 64);
    // The link holds them back so that all arrive together.
    verifying.run(Time(Duration::from_secs(10)), Vec::new);
    for (datagram, purpose) in pick(&verifying, |_, event| match event {
        Event::Datagram { bytes: datagram, purpose, .. } => Some((datagram.clone(), *purpose)),
        _ => None,
    }) {
        verifying.ends[0].handle(
            verifying.now,
            Input::Datagram { from: 1, label: purpose.message().unwrap(), bytes: &datagram },
        );
    }
    verifying.run(HOUR, Vec::new);
    assert_eq!(dropped(&verifying, Loss::ReceiverBacklog), [1, 2]);
}

#[test]
fn a_lost_certificate_leaves_messages_unverifiable_until_the_next() {
    let mut pair = pair(1, &SIGNED, "ideal", &[("security.certificate_every", "3")]);
    set_path(&mut pair, 1, UNCONFIRMED);
    send(&mut pair, 5, 64);
    let mut first = true;
    pair.run(HOUR, || if std::mem::take(&mut first) { vec![] } else { vec![DELAY] });
    assert_eq!(dropped(&pair, Loss::UnknownCertificate), [1, 2]);
    assert_eq!(delivered(&pair).iter().map(|(id, _)| *id).collect::<Vec<_>>(), [3, 4]);
}

#[test]
fn the_largest_message_fits_aes_ccm() {
    let mut pair = pair(1, &EDHOC, "ideal", &[("security.kem", "X25519"), ("security.signature", "Ed25519")]);
    send(&mut pair, 1, MAX_PAYLOAD);
    pair.run(HOUR, || vec![DELAY]);
    assert_eq!(delivered(&pair), [(0, vec![0; MAX_PAYLOAD])]);
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn duplicates_delays_and_losses_never_repeat_a_computation(seed: u64) {
        let mut pair = pair(seed, &EDHOC, "esp32-p4", &[]);
        let mut random = random::stream(seed, 0, "link");
        pair.connect();
        pair.run(HOUR, || {
            let copies = if random.random_bool(0.05) { 0 } else { random.random_range(1..4) };
            (0..copies).map(|_| Duration::from_millis(random.random_range(1..3000))).collect()
        });
        prop_assume!(failures(&pair).is_empty());
        prop_assert_eq!(completions(&pair).len(), 1);
        // A key, an encapsulation and its opening, and on each side a signature and two verifications.
        prop_assert_eq!(costs(&pair).len(), 9);
    }

    #[test]
    fn crossing_handshakes_end_with_keys_at_both_ends_whatever_the_link_does(seed: u64) {
        let mut pair = pair(seed, &EDHOC, "esp32-p4", &[]);
        let mut random = random::stream(seed, 0, "link");
        for node in 0..2 {
            set_path(&mut pair, node as NodeId, Path { handshake_timeout: HOUR.0 / 12, ..PATH });
            pair.send(node as NodeId, MessageId(node), &[0; 600]);
        }
        pair.run(HOUR, || {
            let copies = if random.random_bool(0.05) { 0 } else { random.random_range(1..4) };
            (0..copies).map(|_| Duration::from_millis(random.random_range(1..3000))).collect()
        });
        prop_assert_eq!((completions(&pair).len(), delivered(&pair).len()), (1, 2));
    }

    #[test]
    fn messages_of_any_size_arrive_once_and_whole_in_any_order(
        seed: u64,
        bytes in prop_oneof![0..3000_usize, 480..530_usize],
        protocol in prop::sample::select(vec![&EDHOC, &DTLS13, &SIGNED]),
        confirms_blocks: bool,
    ) {
        let mut pair = pair(seed, protocol, "ideal", &[]);
        set_path(&mut pair, 1, Path { confirms_blocks, ..PATH });
        let mut random = random::stream(seed, 0, "link");
        send(&mut pair, 2, bytes);
        pair.run(HOUR, || (0..2).map(|_| Duration::from_millis(random.random_range(1..50))).collect());
        let mut arrived = delivered(&pair);
        arrived.sort();
        prop_assert_eq!(arrived, [(0, vec![0; bytes]), (1, vec![1; bytes])]);
    }

    #[test]
    fn exactly_the_altered_messages_are_rejected(
        seed: u64,
        protocol in prop::sample::select(vec![&EDHOC, &DTLS13, &SIGNED]),
    ) {
        let mut pair = pair(seed, protocol, "ideal", &[("faults.tamper", "50%")]);
        send(&mut pair, 20, 64);
        pair.run(HOUR, || vec![DELAY]);
        let altered = pick(&pair, |_, event| if let Event::Tampered { message } = event { Some(message.0) } else { None });
        prop_assert!(!altered.is_empty());
        prop_assert_eq!(delivered(&pair).len(), 20 - altered.len());
        prop_assert_eq!(dropped(&pair, Loss::Rejected), altered);
    }

    #[test]
    fn no_datagram_makes_an_endpoint_panic_or_deliver(
        victim: prop::sample::Index,
        edits in prop::collection::vec((0..40_usize, any::<u8>()), 1..4),
        protocol in prop::sample::select(vec![&EDHOC, &DTLS13, &SIGNED]),
    ) {
        let mut pair = pair(1, protocol, "ideal", &[]);
        send(&mut pair, 1, 64);
        pair.run(HOUR, || vec![DELAY]);
        let mut datagram = victim.get(&datagrams(&pair)).clone();
        for (index, byte) in edits {
            let length = datagram.len();
            datagram[index % length] = byte;
        }
        for node in 0..2 {
            pair.ends[node].handle(pair.now, Input::Datagram { from: 1 - node as NodeId, label: MessageId(1), bytes: &datagram });
        }
        pair.run(HOUR, || vec![DELAY]);
        prop_assert_eq!(delivered(&pair).len(), 1);
    }
}
