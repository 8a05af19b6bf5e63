//! Settings that have no effect.

use crate::support::{Sandbox, read_csv};

const MESH: &str =
    "duration: 1min\nnetwork: {kind: mesh, nodes: 3}\ntraffic: {interval: 5s, start_window: 5s}\n";
const VEHICLES: &str = "duration: 2s\nnetwork: {kind: v2x, nodes: 3}\n";
const WIRED: &str =
    "duration: 20s\nnetwork: {kind: wired, nodes: 2}\ntraffic: {interval: 2s, start_window: 1s}\n";

/// A scenario, a setting in it, and settings that are said to have no effect then.
const IGNORED: &[(&str, &str, &[&str])] = &[
    (
        MESH,
        "security.protocol=signed",
        &["security.kem=HQC-128", "security.handshake_timeout=1ms", "faults.tamper_handshakes=1"],
    ),
    (MESH, "security.protocol=edhoc", &["security.certificate_every=3", "network.limits.cpu_queue=1"]),
    (
        MESH,
        "security={authentication: psk, kem: X25519}",
        &[
            "security.signature=Falcon-512",
            "security.credentials=raw-key",
            "security.edhoc.resumption=true",
            "security.edhoc.draft_suite=tbd2",
        ],
    ),
    (MESH, "security={protocol: signed, credentials: by-reference}", &["security.certificate_every=3"]),
    (
        MESH,
        "security.protocol=none",
        &[
            "security.signature=Falcon-512",
            "security.credentials=by-reference",
            "faults.tamper=1",
            "devices.root=esp32-c3",
            "devices.estimates=high",
        ],
    ),
    (
        MESH,
        "backhaul.protocol=none",
        &["backhaul.kem=X25519", "backhaul.device=esp32-c3", "backhaul.tls.compression=true"],
    ),
    (
        MESH,
        "security={suites: {a: {kem: X25519, signature: Ed25519}}, groups: {others: {supports: a}}}",
        &["security.kem=HQC-128", "security.signature=Falcon-512"],
    ),
    (
        VEHICLES,
        "security.protocol=signed",
        &["security.kem=HQC-128", "security.kem_broadcast.interval=100ms", "devices.root=esp32-c3"],
    ),
    (
        VEHICLES,
        "security.protocol=kem-broadcast",
        &["security.signature=Falcon-512", "security.max_age=1ms", "security.certificates.requests=true"],
    ),
    (
        VEHICLES,
        "security.protocol=none",
        &["devices.node=esp32-c3", "faults.tamper=1", "network.limits.cpu_queue=1"],
    ),
    (
        WIRED,
        "security.protocol=none",
        &["security.tls.client_certificates=true", "devices.node=esp32-c3", "faults.tamper=1"],
    ),
    (WIRED, "security.tls.intermediates=0", &["security.tls.send_intermediates=false"]),
];

#[test]
fn a_setting_without_effect_is_named_and_really_changes_no_figure() {
    for (scenario, context, ignored) in IGNORED {
        let sandbox = Sandbox::new();
        sandbox.write("a.yaml", &format!("{scenario}engine: {{crypto: modelled}}\n"));
        let run = |out: &str, settings: &[&str]| {
            let mut command = vec!["run", "a.yaml", "--no-ranges", "--out", out, "--set", context];
            command.extend(settings.iter().flat_map(|setting| ["--set", setting]));
            (sandbox.exits_with(0, &command), read_csv(sandbox.path(out).join("runs.csv")).remove(0))
        };
        let ((quiet, plain), (warned, changed)) = (run("plain", &[]), run("changed", ignored));
        assert!(!quiet.contains("no effect"), "{quiet}");
        for (key, _) in ignored.iter().filter_map(|setting| setting.split_once('=')) {
            assert!(warned.contains(&format!("--set {key} has no effect, since")), "{key}: {warned}");
        }
        assert!(plain.number("messages_delivered") > 0.0, "{context}");
        for column in plain.columns().filter(|column| *column != "run") {
            assert_eq!(plain.text(column), changed.text(column), "{context}: {column}");
        }
    }
}

#[test]
fn a_sweep_that_changes_no_case_is_refused_before_anything_runs() {
    let sandbox = Sandbox::new();
    sandbox.write("a.yaml", MESH);
    sandbox.write("readings.csv", "time,sensor,value\n0,1,5\n");
    for (setting, sweep, cause) in [
        ("security.protocol=signed", "security.kem=[ML-KEM-512, HQC-128]", "security.protocol is `signed`"),
        ("security.protocol=signed", "security.kem=[HQC-128]", "security.protocol is `signed`"),
        (
            "security.protocol=signed",
            "security=[{kem: ML-KEM-512}, {kem: HQC-128}]",
            "security.protocol is `signed`",
        ),
        ("sweep.network.nodes=[2, 3]", "security.certificate_every=[1, 2]", "security.protocol is `edhoc`"),
        (
            "devices={node: ideal, root: ideal}",
            "devices.estimates=[low, high]",
            "no cost of these algorithms is estimated",
        ),
        ("traffic.file=readings.csv", "traffic.payload=[10B, 20B]", "traffic.file gives the values"),
        ("seed=1", "duration=[60s, 1min]", "the same settings"),
        (
            "network.layout={kind: random, width: 90m}",
            "network.layout.spacing=[10m, 20m]",
            "the same settings",
        ),
    ] {
        let errors =
            sandbox.exits_with(2, &["run", "a.yaml", "--set", setting, &format!("--set=sweep.{sweep}")]);
        let refusal = format!("sweep.{}: it has no effect in any case", sweep.split('=').next().unwrap());
        assert!(errors.contains(&refusal) && errors.contains(cause), "{errors}");
        assert!(!sandbox.path("results").exists());
    }
}

#[test]
fn a_key_needs_an_effect_in_only_one_of_the_cases_that_it_is_for() {
    let sandbox = Sandbox::new();
    let cases =
        "cases:\n  plain: {security.protocol: none}\n  keyed: {}\nsweep: {security.kem: [X25519, HQC-128]}\n";
    sandbox.write("a.yaml", &format!("{MESH}security: {{signature: Falcon-512}}\n{cases}"));
    let check = |flags: &[&str]| sandbox.exits_with(0, &[&["check", "a.yaml"], flags].concat());
    assert!(!check(&[]).contains("warning"));
    assert!(check(&["--case=plain"]).contains("sweep.security.kem has no effect in the chosen cases"));
    assert!(
        check(&["--set=cases.plain.faults.tamper=0.1"])
            .contains("faults.tamper of case `plain` has no effect")
    );
    let unsecured = check(&["--set=sweep={}", "--set=security.protocol=none"]);
    assert!(unsecured.contains("warning: security.signature has no effect"), "{unsecured}");
}
