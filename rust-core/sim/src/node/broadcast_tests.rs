use std::num::NonZeroUsize;

use pqsim_crypto::Signer;
use pqsim_protocols::HandshakeFailure;
use pqsim_protocols::frag::wave;
use pqsim_protocols::ieee1609::{dot2, wsmp};
use proptest::prelude::*;

use super::stations_bench::*;
use super::*;
use crate::directory::Directory;
use crate::event::Stage;
use crate::session::dot2::largest_message;
use crate::transport::broadcasts::Reassembly;

/// The sizes are those of Vanetza's ASN.1 module, encoded by another tool: 93 B with a digest, one more from a payload of
/// 128 and two from 256. Its ticket of 148 B has 16 B more of permissions than ours.
#[test]
fn ecdsa_messages_have_the_sizes_of_the_standard() {
    let mut bench = Bench::pair(&signed("ECDSA-P256"));
    bench.skip_to_cycle();
    let overheads = [100, 127, 128, 256]
        .map(|bytes| bench.send(0, Urgency::Beacon, &vec![0; bytes]).data().len() - bytes);
    assert_eq!(overheads, [235 - 16, 93, 94, 95]);
}

#[test]
fn a_digest_is_understood_once_the_certificate_has_come() {
    for (signature, modelled) in
        [("ECDSA-P256", false), ("ECDSA-P256", true), ("Falcon-512", false), ("Ed25519+ML-DSA-44", false)]
    {
        let settings = if modelled { signed(signature).with(&[MODELLED]) } else { signed(signature) };
        let mut bench = Bench::pair(&settings.with(&[("security.certificate_every", "3")]));
        let outcomes = bench.beacons(9);
        let unknown = outcomes.iter().take_while(|outcome| **outcome == UNKNOWN).count();
        assert!(unknown < 3 && outcomes[unknown..].iter().all(Result::is_ok), "{signature}: {outcomes:?}");
        let verified = bench.take_work(1).len() / Signer::from_name(signature).unwrap().parts().len();
        assert_eq!(verified, 1 + 9 - unknown, "the certificate is verified once");
    }
}

#[test]
fn the_certificate_goes_by_time_unless_a_count_is_given() {
    let (by_time, by_count) =
        (("security.certificates.interval", "450ms"), ("security.certificate_every", "5"));
    for (cadence, interval_ms, one_in) in
        [(by_time, 50, 9), (by_time, 100, 5), (by_time, 300, 2), (by_time, 1000, 1), (by_count, 1000, 5)]
    {
        let settings = signed("ECDSA-P256").with(&[
            cadence,
            ("traffic.interval", &format!("{interval_ms}ms")),
            MODELLED,
        ]);
        let mut bench = Bench::on("ideal", vec![settings; 90]);
        bench.wait(5000);
        let mut places = vec![Vec::new(); 90];
        for place in 0..3 * one_in {
            for (station, places) in (0..).zip(&mut places) {
                bench.queue(station, Urgency::Beacon, b"here");
                let sent = bench.poll(station).remove(0);
                let signer = dot2::read_signed(sent.data()).unwrap().signer;
                places.extend(matches!(signer, dot2::SignerId::Certificates { .. }).then_some(place));
            }
            bench.wait(interval_ms);
        }
        assert!(places.iter().all(|places| *places == [0, 1, 2].map(|cycle| places[0] + cycle * one_in)));
        assert!((0..one_in).all(|first| places.iter().any(|places| places[0] == first)), "they take turns");
    }
}

#[test]
fn a_request_brings_the_certificate_out_of_turn() {
    for (requests, expected) in [("false", UNKNOWN), ("true", Ok(()))] {
        let mut bench =
            Bench::pair(&signed("ECDSA-P256").with(&[("security.certificates.requests", requests)]));
        bench.skip_to_cycle();
        bench.beacon(0);
        assert_eq!(bench.beacons(1), [UNKNOWN]);
        let request = bench.send(1, Urgency::Alert, b"hello");
        assert_eq!(bench.carry(0, &request), Some(Ok(())));
        assert_eq!(bench.beacons(1), [expected]);
    }
}

#[test]
fn a_full_cache_forgets_the_certificate_used_least_recently() {
    let settings = signed("ECDSA-P256").with(&[("security.certificates.cache", "1")]);
    let mut bench = Bench::on("ideal", vec![settings; 3]);
    bench.skip_to_cycle();
    assert_eq!(bench.beacons(2), [Ok(()), Ok(())]);
    let other = bench.send(2, Urgency::Alert, b"x");
    assert_eq!(bench.carry(1, &other), Some(Ok(())));
    assert_eq!(bench.beacons(1), [UNKNOWN]);
}

#[test]
fn a_new_pseudonym_is_sent_at_once_and_is_unknown_to_those_who_miss_it() {
    let mut bench =
        Bench::pair(&signed("ECDSA-P256").with(&[("security.certificates.pseudonym_change", "60s")]));
    bench.wait(60_000);
    assert_eq!(bench.beacons(2), [Ok(()), Ok(())]);
    bench.wait(60_000);
    bench.beacon(0);
    assert_eq!(bench.beacons(5), [UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, Ok(())]);
}

#[test]
fn replayed_old_unsigned_and_foreign_messages_are_refused() {
    let mut bench = Bench::pair(&signed("ML-DSA-44"));
    let alert = bench.send(0, Urgency::Alert, b"stop");
    assert_eq!([(); 2].map(|()| bench.carry(1, &alert).unwrap()), [Ok(()), Err(Loss::Replayed)]);
    bench.wait(2001);
    assert_eq!(bench.carry(1, &alert), Some(Err(Loss::TooOld)));

    bench.nodes[0].handle(bench.now, Input::SendUnsecured { message: MessageId(0), payload: b"stop" });
    let unsigned = bench.poll(0).remove(0);
    assert_eq!(bench.carry(1, &unsigned), Some(Err(Loss::Rejected)));

    let device = Rc::clone(bench.nodes[0].cx.cpu.profile());
    bench.nodes[0] = station(2, 0, &device, signed("ML-DSA-44"), &Directory::new(2, Vec::new()));
    let foreign = bench.send(0, Urgency::Alert, b"stop");
    assert_eq!(bench.carry(1, &foreign), Some(Err(Loss::UnknownCertificate)));
}

#[test]
fn stations_with_different_algorithms_understand_each_other() {
    let mut bench = Bench::on("ideal", [signed("ECDSA-P256"), signed("Falcon-512")]);
    for from in [0, 1] {
        let alert = bench.send(from, Urgency::Alert, b"stop");
        assert_eq!(bench.carry(1 - from, &alert), Some(Ok(())));
    }
}

#[test]
fn a_countersigned_certificate_comes_in_as_few_single_frames_as_hold_it() {
    for (countersignature, pieces) in [("Falcon-512", 1), ("ML-DSA-44", 2), ("SLH-DSA-SHA2-128s", 5)] {
        let settings =
            signed("ECDSA-P256").with(&[("security.certificates.countersignature", countersignature)]);
        let mut bench = Bench::pair(&if pieces == 5 { settings.with(&[MODELLED]) } else { settings });
        (0..5).for_each(|_| drop(bench.beacon(0)));
        let cycle: Vec<_> = (0..5).map(|_| bench.beacon(0)).collect();
        let is_piece = |sent: &&Sent| {
            matches!(dot2::read_signed(sent.data()).unwrap().signer, dot2::SignerId::Piece { .. })
        };
        let outcomes: Vec<_> =
            cycle.iter().filter(is_piece).map(|sent| bench.carry(1, sent).unwrap()).collect();
        assert_eq!(outcomes, [vec![UNKNOWN; pieces - 1], vec![Ok(())]].concat(), "{countersignature}");
        let verified: Vec<_> = bench.take_work(1).iter().map(|work| work.algorithm).collect();
        assert_eq!(verified, ["ECDSA-P256", countersignature, "ECDSA-P256"]);
    }
}

#[test]
fn a_bad_countersignature_is_rejected() {
    let mut bench =
        Bench::pair(&signed("ECDSA-P256").with(&[("security.certificates.countersignature", "Falcon-512")]));
    let mut alert = bench.send(0, Urgency::Alert, b"stop");
    // Just before the message's own signature.
    *alert.frames[0].iter_mut().nth_back(66 + 10).unwrap() ^= 1;
    assert_eq!(bench.carry(1, &alert), Some(Err(Loss::Rejected)));
}

#[test]
fn a_lost_fragment_loses_the_message_and_its_buffer_is_taken_back() {
    let mut bench = Bench::pair(&signed("ML-DSA-44"));
    let partial = |bench: &mut Bench| {
        let mut alert = bench.send(0, Urgency::Alert, b"stop");
        alert.frames.remove(1);
        bench.carry(1, &alert)
    };
    assert_eq!([(); 5].map(|()| partial(&mut bench)), [None, None, None, None, Some(Err(Loss::Reassembly))]);
    bench.wait(1000);
    let whole = bench.send(0, Urgency::Alert, b"stop");
    bench.hand(1, &whole);
    assert_eq!(bench.outcomes(), [vec![Err(Loss::Reassembly); 4], vec![Ok(b"stop".to_vec())]].concat());
}

#[test]
fn signing_waits_behind_verifying_and_both_queues_are_bounded() {
    let settings = signed("ML-DSA-44").with(&[
        ("network.limits.cpu_queue", "3"),
        ("network.limits.message_queue", "2"),
        MODELLED,
    ]);
    let mut bench = Bench::on("esp32-p4", [settings.clone(), settings]);
    (0..3).for_each(|_| bench.queue(0, Urgency::Alert, b"x"));
    bench.wait(1500);
    let sent = bench.poll(0);
    assert_eq!((sent.len(), bench.outcomes()), (2, vec![Err(Loss::SenderBacklog)]));

    bench.queue(1, Urgency::Alert, b"x");
    assert_eq!([0, 1].map(|index| bench.carry(1, &sent[index])), [None, Some(Err(Loss::ReceiverBacklog))]);
    let work = bench.take_work(1);
    assert_eq!(work.iter().map(|work| work.operation).collect::<Vec<_>>(), ["sign", "verify", "verify"]);
    assert_eq!(work[1].start, work[0].start + work[0].cost);
}

#[test]
fn a_hybrid_takes_one_place_in_the_cpu_queue() {
    for signature in ["ML-DSA-44", "ECDSA-P256+ML-DSA-44"] {
        let settings = signed(signature).with(&[("network.limits.cpu_queue", "4"), MODELLED]);
        let mut bench = Bench::on("raspberry-pi-4", [settings.clone(), settings]);
        (0..5).for_each(|_| bench.queue(0, Urgency::Alert, b"x"));
        bench.wait(1000);
        bench.poll(0).iter().for_each(|sent| drop(bench.hand(1, sent)));
        bench.wait(1000);
        bench.poll(1);
        // The certificate takes the fourth place.
        let expected = [vec![Err(Loss::ReceiverBacklog); 2], vec![Ok(b"x".to_vec()); 3]].concat();
        assert_eq!(bench.outcomes(), expected, "{signature}");
    }
}

#[test]
fn without_a_count_only_messages_that_would_be_too_old_are_turned_away() {
    let mut settings = signed("ML-DSA-44").with(&[MODELLED]);
    settings.network.limits.message_queue = None;
    let mut bench = Bench::on("cortex-m4", [settings]);
    (0..200).for_each(|_| bench.queue(0, Urgency::Alert, b"x"));
    bench.poll(0);
    let work = bench.take_work(0);
    let last = work.last().unwrap();
    assert!(last.start.seconds() < 2.0 && (last.start + last.cost).seconds() >= 2.0);
    assert_eq!(bench.outcomes(), vec![Err(Loss::SenderBacklog); 200 - work.len()]);
}

fn group(retries: u32) -> Bench {
    let car = signed("ML-DSA-44").with(&[
        ("security.protocol", "kem-broadcast"),
        ("security.kem_broadcast.answer_delay", "0s"),
        ("security.kem_broadcast.retries", &retries.to_string()),
    ]);
    Bench::on("ideal", [car.with(&[("security.kem_broadcast.announcers", "all")]), car.clone(), car])
}

fn announce(bench: &mut Bench, to: u32) -> Vec<Sent> {
    bench.wait(1000);
    let announcement = bench.poll(0).remove(0);
    bench.hand(to, &announcement)
}

#[test]
fn only_those_who_joined_can_read_the_group_and_a_retry_costs_no_second_encapsulation() {
    let mut bench = group(1);
    bench.queue(1, Urgency::Alert, b"early");
    assert_eq!((bench.poll(1).len(), bench.outcomes()), (0, vec![Err(Loss::NoKeys)]));
    let answer = announce(&mut bench, 1).remove(0);
    let _lost = bench.hand(0, &answer);
    let answer = announce(&mut bench, 1).remove(0);
    let confirmation = bench.hand(0, &answer).remove(0);
    for car in [1, 2] {
        bench.hand(car, &confirmation);
    }
    let completed = Event::handshake(1, 0, Stage::Completed(None));
    assert_eq!(bench.outputs.iter().filter(|output| **output == completed).count(), 1);
    assert_eq!([0, 1, 2].map(|node| bench.take_work(node).len()), [2, 1, 0]);

    let alert = bench.send(1, Urgency::Alert, b"accident ahead");
    assert!(!alert.data().windows(8).any(|window| window == b"accident"));
    assert_eq!(
        [0, 0, 2].map(|to| bench.carry(to, &alert).unwrap()),
        [Ok(()), Err(Loss::Replayed), Err(Loss::NoKeys)]
    );
}

#[test]
fn an_altered_ciphertext_fails_the_handshake_and_retries_run_out() {
    let mut bench = group(0);
    let mut answer = announce(&mut bench, 1).remove(0);
    *answer.frames[0].last_mut().unwrap() ^= 1;
    let confirmation = bench.hand(0, &answer).remove(0);
    bench.hand(1, &confirmation);
    let failure = Event::handshake(1, 0, Stage::Failed(HandshakeFailure::BadTag));
    assert_eq!(bench.outputs.last(), Some(&failure));
    assert!(announce(&mut bench, 1).is_empty());
}

proptest! {
    #![proptest_config(pqsim_testing::seeded(96))]

    #[test]
    fn fragments_fit_the_msdu_as_accounted_and_enough_of_them_join_in_any_order(
        bytes in prop_oneof![1..300_usize, 2280..2300_usize, 1..20_000_usize],
        largest_msdu in prop_oneof![Just(2304), 256..2304_usize],
        repair_percent in prop_oneof![Just(0), 1..=100_usize],
        order: u64,
    ) {
        let (splitting, data) = (wave::Splitting { largest_msdu, repair_percent }, Vec::from_iter((0..bytes).map(|index| (index % 251) as u8)));
        let mut frames = wsmp::split(splitting, 9, &data);
        let sizes: Vec<_> = frames.iter().map(|frame| frame.len() + wsmp::LINK_BYTES).collect();
        prop_assert_eq!(&sizes, &splitting.frames(bytes).iter().map(|frame| frame.psdu()).collect::<Vec<_>>());
        prop_assert!(sizes.iter().all(|psdu| psdu - wave::MAC_BYTES <= largest_msdu));
        rand::seq::SliceRandom::shuffle(&mut frames[..], &mut pqsim_base::random::stream(order, 0, "order"));
        let mut buffers = Reassembly::new(NonZeroUsize::MIN);
        let mut add = |frame: &Vec<u8>| buffers.add(Time::ZERO, (0, UNLABELLED), wsmp::read(frame).unwrap(), |_| panic!());
        let joined: BTreeMap<_, _> = (1..).zip(&frames).filter_map(|(nth, frame)| Some((nth, add(frame)?))).collect();
        prop_assert_eq!(joined, BTreeMap::from([(splitting.needed(bytes), data)]));
    }

    #[test]
    fn no_bit_of_a_signed_message_can_change_unnoticed(signature in prop::sample::select(&["ECDSA-P256", "Ed25519"][..]), implicit: bool, place: prop::sample::Index, bit in 0..8_u8) {
        let mut settings = signed(signature);
        settings.security.certificates.implicit = implicit && signature == "ECDSA-P256";
        let mut bench = Bench::pair(&settings);
        let mut alert = bench.send(0, Urgency::Alert, b"stop");
        let bytes = alert.data().len();
        prop_assert_eq!(bytes, largest_message(&settings, 4));
        *alert.frames[0].iter_mut().nth_back(place.index(bytes)).unwrap() ^= 1_u8 << bit;
        prop_assert!(matches!(bench.carry(1, &alert), Some(Err(_))));
    }
}
