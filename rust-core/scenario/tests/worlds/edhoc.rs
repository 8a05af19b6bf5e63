//! EDHOC's ways to authenticate, on a mesh and in an ns-3 program.

use std::collections::VecDeque;

use pqsim_base::time::Time;
use pqsim_device::Profile;
use pqsim_sim::accounts::column;
use pqsim_sim::event::Event;
use pqsim_sim::settings::Kind;
use pqsim_sim::world::{Input, Output, Udp, World};

use crate::{number, resolve, run};

fn mesh(security: &str) -> String {
    format!("network: {{kind: mesh, nodes: 4}}\nengine: {{crypto: modelled}}\nsecurity: {{{security}}}")
}

#[test]
fn each_way_delivers_every_reading_and_runs_only_its_own_schemes() {
    for (security, schemes) in [
        ("authentication: static-dh, kem: ECDH-P256, credentials: by-reference", "ECDH-P256"),
        ("authentication: static-dh, kem: X25519, edhoc: {combined_request: true}", "X25519 ML-DSA-44"),
        ("kem: X25519, credentials: raw-key, edhoc: {root_authentication: static-dh}", "X25519 ML-DSA-44"),
        ("authentication: kem, credentials: raw-key, edhoc: {draft_suite: tbd1}", "ML-KEM-512"),
        ("authentication: psk, edhoc: {combined_request: true}", "ML-KEM-512"),
        ("protocol: signed, credentials: raw-key", "ML-DSA-44"),
    ] {
        let text = mesh(security) + "\ndevices: {node: ideal, root: ideal}";
        assert_eq!(number(&run(&text), column::delivery_ratio), 1.0, "{security}");
        let mut used = Vec::new();
        for (_, scheme) in resolve(&text).uses {
            used.extend((!used.contains(&scheme.name)).then_some(scheme.name));
        }
        assert_eq!(used.join(" "), schemes);
    }
}

#[test]
fn resumption_makes_replacing_keys_cheaper() {
    let [full, resumed] =
        [false, true].map(|on| run(&mesh(&format!("rekey_interval: 2min, edhoc: {{resumption: {on}}}"))));
    assert!(number(&resumed, column::handshakes_completed) >= 9.0);
    assert!(number(&resumed, column::handshake_p50_ms) < 0.3 * number(&full, column::handshake_p50_ms));
    assert_eq!(number(&resumed, column::delivery_ratio), 1.0);
}

#[test]
fn a_fleet_migrates_from_one_suite_and_way_to_another() {
    for (old, new, options) in [
        ("static-dh", "kem", "resumption: true"),
        ("psk", "psk", "combined_request: true"),
        ("static-dh", "signature", "draft_suite: tbd2"),
    ] {
        let results = run(&mesh(&format!(
            "credentials: raw-key, edhoc: {{{options}}},
             suites: {{old: {{kem: ECDH-P256, authentication: {old}}}, new: {{authentication: {new}}}}},
             groups: {{root: {{supports: old}}, others: {{supports: [new, old]}}}},
             changes: [{{time: 5min, groups: root, supports: new}}]"
        )));
        assert_eq!(number(&results, column::handshakes_completed), 6.0, "{old} to {new}");
        assert_eq!(number(&results, column::rekeys_completed), 3.0, "{old} to {new}");
    }
}

#[test]
fn what_edhoc_does_not_have_is_refused_with_the_alternative() {
    for (security, advice) in [
        ("authentication: static-dh", "authenticate by `kem`"),
        ("authentication: static-dh, kem: X25519+ML-KEM-512", "authenticate by `kem`"),
        ("authentication: kem, kem: X25519", "authenticate by `static-dh`"),
        ("authentication: kem, edhoc: {combined_request: true}", "leave the key out"),
        (
            "authentication: psk, edhoc: {root_authentication: signature}",
            "only `signature` and `static-dh` mix",
        ),
        (
            "kem: X25519, authentication: static-dh, suites: {pq: {kem: HQC-128}}, groups: {others: {supports: pq}}",
            "HQC-128 has none",
        ),
        (
            "suites: {a: {authentication: kem}}, groups: {others: {supports: [a, default]}}",
            "different algorithms",
        ),
    ] {
        let error = crate::refusal(&mesh(security));
        assert!(error.contains(advice), "{error}");
    }
}

type Attributes<'a> = &'a [(&'a str, &'a str)];

fn program(attributes: [Attributes; 2]) -> anyhow::Result<World> {
    let mut world = World::embedded(Kind::Ns3Program, 1);
    for (id, attributes) in (0..).zip(attributes) {
        world.add_host(id, 1, (Profile::builtin("ideal")?.into(), false), false);
        world.configure(Time::ZERO, id, attributes)?;
    }
    Ok(world)
}

/// Node 1 sends a datagram over a link without delay, and node 0 sends it back. Returns what the program sees.
fn echo(attributes: [Attributes; 2]) -> Vec<String> {
    let mut world = program(attributes).unwrap();
    let (mut due, mut seen) = (VecDeque::from([(1, None, b"hello".to_vec())]), Vec::new());
    while let Some((node, label, bytes)) = due.pop_front() {
        let udp = Udp {
            payload: &bytes,
            ports: [7, 7],
            peer: Some(1 - node),
            max_datagram: 1232,
            label,
            ..Udp::default()
        };
        let input = if label.is_some() { Input::UdpIn(udp) } else { Input::UdpOut(udp) };
        for (_, output) in world.step(Time::ZERO, node, input).unwrap().outputs {
            match output {
                Output::Datagram { to, label, bytes, .. } => due.push_back((to, label, bytes)),
                Output::HandshakeEnded { outcome, .. } => seen.push(outcome),
                Output::Event(Event::Deliver { payload, .. }) => {
                    seen.push(String::from_utf8(payload.clone()).unwrap());
                    due.extend((node == 0).then_some((0, None, payload)));
                }
                _ => {}
            }
        }
    }
    seen
}

#[test]
fn a_programs_nodes_take_their_ways_from_their_attributes() {
    let static_dh: Attributes = &[("Authentication", "static-dh"), ("Kem", "X25519"), ("RawKeys", "true")];
    let signature: Attributes = &[("Kem", "X25519"), ("Signature", "Ed25519")];
    let kem: Attributes =
        &[("Authentication", "kem"), ("Kem", "ML-KEM-512"), ("DraftSuite", "tbd1"), ("RawKeys", "true")];
    let psk: Attributes = &[("Authentication", "psk"), ("EdhocResumption", "true")];
    for ends in [[static_dh; 2], [static_dh, signature], [signature, static_dh], [kem; 2], [psk; 2]] {
        assert_eq!(echo(ends), ["completed", "hello", "hello"], "{ends:?}");
    }
    assert_eq!(echo([psk, &[psk[0], ("CombinedRequest", "true")]]), ["hello", "completed", "hello"]);
    assert_eq!(echo([kem, psk]), ["no_common_suite"]);
    let refusal = program([&[static_dh[0]]; 2]).err().unwrap().to_string();
    assert!(refusal.contains("ML-KEM-768 has none"), "{refusal}");
}
