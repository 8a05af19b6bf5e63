//! DTLS on a mesh.

use pqsim_sim::accounts::column;

use crate::{number, run};

fn mesh(security: &str) -> String {
    format!(
        "network: {{kind: mesh, nodes: 4}}\nengine: {{crypto: modelled}}\nsecurity: {{protocol: dtls13, {security}}}"
    )
}

#[test]
fn each_way_delivers_every_reading_and_the_cheaper_ones_are_quicker() {
    let times =
        ["credentials: by-value", "credentials: raw-key", "authentication: psk, credentials: by-reference"]
            .map(|security| {
                let results = run(&mesh(security));
                let counts = [column::delivery_ratio, column::handshakes_completed]
                    .map(|column| number(&results, column));
                assert_eq!(counts, [1.0, 3.0], "{security}");
                number(&results, column::handshake_p50_ms)
            });
    assert!(times[0] > times[1] && times[1] > times[2], "{times:?}");
}

#[test]
fn a_fleet_follows_its_suites_and_loses_no_reading_when_the_root_closes_the_old_connections() {
    for way in [
        "credentials: by-value",
        "authentication: psk",
        "credentials: raw-key, dtls: {cookies: false, resumption: true}",
    ] {
        for (groups, change) in [
            ("root: {supports: old}, others: {supports: [new, old]}", "groups: root, supports: new"),
            ("root: {supports: [old, new]}, others: {supports: old}", "groups: others, supports: [new, old]"),
            ("root: {supports: old}, others: {supports: old}", "supports: new"),
        ] {
            let results = run(&mesh(&format!(
                "{way}, suites: {{old: {{kem: ECDH-P256, signature: ECDSA-P256}}, new: {{kem: ML-KEM-768}}}},
                 groups: {{{groups}}}, changes: [{{time: 5min, {change}}}]"
            )));
            let counts =
                [column::handshakes_completed, column::rekeys_completed, column::rekey_messages_lost];
            assert_eq!(counts.map(|column| number(&results, column)), [6.0, 3.0, 0.0], "{way}, {change}");
        }
    }
}

#[test]
fn the_kem_and_the_signature_are_agreed_apart() {
    let with = |root: &str| {
        let results = run(&mesh(&format!(
            "suites: {{a: {{kem: X25519, signature: Ed25519}}, b: {{kem: ECDH-P256, signature: Falcon-512}},
                       mixed: {{kem: X25519, signature: Falcon-512}}, other: {{kem: X25519, signature: RSA-2048}}}},
             groups: {{root: {{supports: {root}}}, others: {{supports: [a, b]}}}}"
        )));
        [column::handshakes_completed, column::nodes_without_suite].map(|column| number(&results, column))
    };
    assert_eq!([with("mixed"), with("other")], [[3.0, 0.0], [0.0, 3.0]]);
}

#[test]
fn what_dtls_does_not_have_is_refused_with_the_alternative() {
    for (security, advice) in [
        ("authentication: static-dh, kem: X25519", "use `signature` or `psk`"),
        ("authentication: kem", "use `signature` or `psk`"),
        ("credentials: by-reference", "use `by-value` or `raw-key`"),
        ("kem: Classic-McEliece-348864", "use a KEM with smaller keys"),
        ("signature: SLH-DSA-SHA2-256f+SLH-DSA-SHA2-192f", "use a smaller one"),
    ] {
        let error = crate::refusal(&mesh(security));
        assert!(error.contains(advice), "{error}");
    }
}
