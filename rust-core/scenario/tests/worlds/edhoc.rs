//! EDHOC's ways to authenticate, on a mesh.

use std::path::Path;

use pqsim_scenario::{Plan, yaml};
use pqsim_sim::accounts::column;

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
        let plan = Plan::new(yaml::parse_scenario(&mesh(security)).unwrap(), "test", Path::new(""), &[], &[]);
        let error = format!("{:#}", plan.err().expect(security));
        assert!(error.contains(advice), "{error}");
    }
}
