//! Vehicles' certificates in all their forms, and the units that check them.

use std::process::Command;

use pqsim_device::cpu::Work;
use pqsim_protocols::ieee1609::dot2::{self, SignerId};

use super::stations_bench::*;
use crate::session::dot2::largest_message;

const IMPLICIT: (&str, &str) = ("security.certificates.implicit", "true");
const FOREIGN: (&str, &str) = ("security.certificates.unknown_issuers", "1");
const REQUESTS: (&str, &str) = ("security.certificates.requests", "true");
const CHAIN: (&str, &str) = ("security.certificates.chain", "2");

fn operations(work: Vec<Work>) -> Vec<&'static str> {
    work.iter().map(|work| work.operation).collect()
}

#[test]
fn rasn_reads_each_form_as_we_do_and_writes_the_same_bytes() {
    let (mut messages, mut expected) = (Vec::new(), String::new());
    for keys in [&[][..], &[IMPLICIT], &[CHAIN], &[IMPLICIT, CHAIN]] {
        let mut bench = Bench::pair(&signed("ECDSA-P256").with(keys).with(&[REQUESTS]));
        for turn in 0..12 {
            let payload = vec![turn as u8; 30 * turn as usize];
            let sent = bench.send(turn % 2, Urgency::Beacon, &payload);
            bench.hand(1 - turn % 2, &sent);
            let ours = dot2::read_signed(sent.data()).unwrap();
            let certificates = if let SignerId::Certificates { count, .. } = ours.signer { count } else { 0 };
            expected += &format!("{} {certificates} {}\n", hex::encode(payload), ours.requests.len());
            messages.push(hex::encode(sent.data()));
        }
    }
    assert!([" 0 0\n", " 1 0\n", " 3 0\n", " 1\n"].iter().all(|kind| expected.contains(kind)), "{expected}");
    let reader = concat!(env!("CARGO_MANIFEST_DIR"), "/../../validation/asn1-reader");
    let output = Command::new(env!("CARGO"))
        .args(["run", "--locked", "--"])
        .args(messages)
        .current_dir(reader)
        .output()
        .unwrap();
    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        expected,
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

#[test]
fn an_implicit_certificate_costs_one_multiplication_and_no_verification() {
    for engine in [&[][..], &[MODELLED]] {
        let mut bench = Bench::pair(&signed("ECDSA-P256").with(&[IMPLICIT]).with(engine));
        let alert = bench.send(0, Urgency::Alert, &[1; 100]);
        assert_eq!((alert.data().len(), bench.carry(1, &alert)), (100 + 164, Some(Ok(()))));
        assert_eq!(operations(bench.take_work(1)), ["decaps", "verify"]);
    }
}

#[test]
fn a_chain_is_verified_from_the_first_issuer_that_is_held_and_only_once() {
    for (keys, verifications) in [(&[CHAIN][..], 2), (&[CHAIN, FOREIGN], 3)] {
        let settings = signed("Ed25519").with(keys);
        let mut bench = Bench::pair(&settings);
        for expected in [verifications, 1] {
            let alert = bench.send(0, Urgency::Alert, b"stop");
            assert_eq!(alert.data().len(), largest_message(&settings, 4));
            assert_eq!((bench.carry(1, &alert), bench.take_work(1).len()), (Some(Ok(())), expected));
        }
    }
}

#[test]
fn an_unknown_issuer_is_learnt_only_by_asking_for_it() {
    for (keys, outcome) in [(&[][..], UNKNOWN), (&[REQUESTS], Ok(()))] {
        let home = signed("ECDSA-P256").with(keys);
        let mut bench = Bench::on("ideal", [home.clone().with(&[FOREIGN]), home]);
        let first = bench.send(0, Urgency::Alert, b"here");
        assert_eq!(bench.carry(1, &first), Some(UNKNOWN));
        let answer = bench.send(1, Urgency::Alert, b"who?");
        assert_eq!(bench.carry(0, &answer), Some(Ok(())));
        assert_eq!(bench.beacons(8), [outcome; 8]);
    }
}

#[test]
fn the_link_address_changes_with_the_pseudonym_and_only_then() {
    let keys = [("security.certificates.pseudonym_change", "1s"), ("security.certificate_every", "1")];
    let mut bench = Bench::pair(&signed("ECDSA-P256").with(&keys));
    let beacons = Vec::from_iter((0..25).map(|_| bench.beacon(0)));
    let certificate = |sent: &Sent| format!("{:?}", dot2::read_signed(sent.data()).unwrap().signer);
    let changes = Vec::from_iter(beacons.windows(2).map(|pair| pair[0].source != pair[1].source));
    assert_eq!(
        changes,
        Vec::from_iter(beacons.windows(2).map(|pair| certificate(&pair[0]) != certificate(&pair[1])))
    );
    assert!((2..=3).contains(&changes.iter().filter(|changed| **changed).count()));
}

/// Two senders' alerts arrive at once, the first sender's twice, and then the receiver signs one of its own.
#[test]
fn cores_share_the_work_and_a_verifier_leaves_them_to_sign() {
    let starts = |keys: &[(&str, &str)]| {
        let settings = signed("ECDSA-P256").with(keys);
        let mut bench = Bench::on("cortex-m4", [settings.clone(), settings.clone(), settings]);
        let alerts = [0, 0, 1].map(|from| {
            bench.queue(from, Urgency::Alert, b"stop");
            bench.wait(300);
            bench.poll(from).remove(0)
        });
        alerts.iter().for_each(|alert| drop(bench.hand(2, alert)));
        bench.queue(2, Urgency::Alert, b"stop");
        bench.poll(2);
        let work = bench.take_work(2);
        Vec::from_iter(
            work.iter().map(|done| (done.start - done.queued).div_duration_f64(work[0].cost).round() as u8),
        )
    };
    assert_eq!(starts(&[]), [0, 1, 2, 3, 4, 5]);
    assert_eq!(starts(&[("devices.verifiers", "1")]), [0, 1, 2, 3, 4, 0]);
    // The second alert must wait for the first one's certificate, although a core is free.
    assert_eq!(starts(&[("devices.cores", "4")]), [0, 1, 1, 0, 1, 0]);
}
