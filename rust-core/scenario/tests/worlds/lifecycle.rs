//! Commands, requests and firmware updates.

use pqsim_sim::accounts::{Absence, Figure, Results, column};

use crate::{IDEAL, number, run};

const PROTOCOLS: [&str; 4] = ["none", "signed", "edhoc", "dtls13"];
const SIGNATURES: [&str; 4] = ["ECDSA-P256", "ML-DSA-44", "LMS-SHA256-M32-H5-W8", "Falcon-512"];

/// Of modelled cryptography, unless `rest` sets the engine.
fn mesh(nodes: u32, protocol: &str, rest: &str) -> Results {
    let engine = if rest.contains("engine:") { "" } else { "engine: {crypto: modelled}\n" };
    run(&format!(
        "network: {{kind: mesh, nodes: {nodes}}}\n{engine}\
         security: {{protocol: {protocol}, kem: X25519, signature: Ed25519, credentials: raw-key}}\n{rest}"
    ))
}

/// The cells of one column of a trace, in the rows that contain `wanted`.
fn traced(results: &Results, file: &str, wanted: &str, column: &str) -> Vec<String> {
    let mut bytes = Vec::new();
    results.traces.iter().find(|(name, _)| *name == file).unwrap().1(&mut bytes).unwrap();
    let text = String::from_utf8(bytes).unwrap();
    let place = text.lines().next().unwrap().split(',').position(|name| name == column).unwrap();
    let rows = text.lines().skip(1).filter(|row| row.contains(wanted));
    rows.map(|row| row.split(',').nth(place).unwrap().to_owned()).collect()
}

fn answered(results: &Results) -> [f64; 2] {
    [column::command_answer_ratio, column::request_answer_ratio].map(|column| number(results, column))
}

#[test]
fn requests_of_any_size_are_answered_both_ways_beside_confirmable_readings() {
    for protocol in PROTOCOLS {
        for (payload, response) in [(1, 1), (512, 535), (1500, 2000)] {
            let keys = format!("{{interval: 5s, payload: {payload}B, response: {response}B}}");
            let traffic = format!(
                "{IDEAL}duration: 1min\ntraffic: {{payload: 900B, interval: 3s, start_window: 1s, commands: {keys}, requests: {keys}}}"
            );
            let results = mesh(3, protocol, &traffic);
            assert_eq!(answered(&results), [1.0; 2], "{protocol} {keys}");
            assert_eq!(number(&results, column::delivery_ratio), 1.0, "{protocol} {keys}");
        }
    }
}

/// Each has CoAP's header, a token of 2, the payload's marker and 16 bytes, and the command a path of 2. OSCORE adds the
/// inner code and marker, a tag of 8, and an option of 4 or 1.
#[test]
fn a_command_and_its_response_have_the_sizes_of_their_formats() {
    for (protocol, sizes) in [("none", ["25", "23"]), ("edhoc", ["39", "34"])] {
        let results = mesh(2, protocol, &format!("{IDEAL}traffic: {{commands: {{}}}}"));
        assert_eq!(traced(&results, "datagrams.csv", "command", "udp_payload_bytes")[..2], sizes);
    }
}

#[test]
fn commands_are_in_none_of_the_readings_columns() {
    let [without, with] = ["", "traffic: {commands: {interval: 7s}}"].map(|traffic| mesh(3, "none", traffic));
    for column in [column::messages_sent, column::bytes_per_delivery] {
        assert_eq!(number(&without, column), number(&with, column), "{column}");
    }
    assert!(without.row.iter().all(|(name, _)| *name != column::commands_sent));
}

#[test]
fn a_slow_signers_separate_response_is_awaited_until_the_timeout() {
    let [patient, hasty] = ["93s", "1s"].map(|timeout| {
        run(&format!(
            "duration: 1h\nnetwork: {{kind: mesh, nodes: 2}}\nengine: {{crypto: modelled}}\n\
             devices: {{node: cortex-m4, root: ideal}}\n\
             security: {{protocol: signed, signature: SLH-DSA-SHA2-128f, credentials: raw-key}}\n\
             traffic: {{interval: 1h, commands: {{interval: 5min, timeout: {timeout}}}}}\nwarm_up: 0s"
        ))
    });
    assert_eq!([&patient, &hasty].map(|results| number(results, column::command_answer_ratio)), [1.0, 0.0]);
    let signing_ms: f64 =
        traced(&patient, "operations.csv", ",1,SLH-DSA-SHA2-128f,sign", "cost_ms")[0].parse().unwrap();
    let ratio = number(&patient, column::command_round_trip_p50_ms) / signing_ms;
    assert!(signing_ms > 2000.0 && (1.0..1.8).contains(&ratio), "{signing_ms} {ratio}");
}

#[test]
fn no_altered_request_is_answered() {
    for protocol in &PROTOCOLS[1..] {
        let rest = "warm_up: 0s\ntraffic: {commands: {}, requests: {}}\nfaults: {tamper: 100%}";
        let results = mesh(2, protocol, rest);
        assert_eq!(answered(&results), [0.0; 2], "{protocol}");
        assert!(traced(&results, "exchanges.csv", ",rejected,", "sensor").len() > 5, "{protocol}");
    }
}

#[test]
fn everything_gets_through_a_lossy_network_whose_keys_change() {
    for (seed, protocol) in (1..).zip(PROTOCOLS.into_iter().chain(PROTOCOLS)) {
        let results = run(&format!(
            "seed: {seed}\nduration: 20min\nnetwork: {{kind: mesh, nodes: 3}}\nengine: {{crypto: modelled}}\n\
             security: {{protocol: {protocol}, kem: X25519, signature: Ed25519, rekey_interval: 1min}}\n\
             traffic: {{confirmable: true, commands: {{response: 700B}}, requests: {{payload: 700B}}}}\n\
             firmware: {{image: 20kB}}\nfaults: {{loss: 15%}}"
        ));
        assert!(answered(&results).iter().all(|share| *share > 0.85), "{protocol} {:?}", answered(&results));
        assert!(number(&results, column::command_round_trip_p95_ms) > 2000.0, "nothing was repeated");
        assert_eq!(number(&results, column::firmware_installed_ratio), 1.0, "{protocol}");
    }
}

#[test]
fn each_sensor_verifies_the_manifest_once_and_installs_the_image() {
    for (protocol, signature) in PROTOCOLS.into_iter().zip(SIGNATURES) {
        let rest = format!(
            "engine: {{crypto: real}}\nduration: 3min\nfirmware: {{image: 3000B, signature: {signature}}}"
        );
        let results = mesh(4, protocol, &rest);
        assert_eq!(number(&results, column::firmware_installed_ratio), 1.0, "{protocol}");
        assert_eq!(traced(&results, "operations.csv", "firmware", "node"), ["1", "2", "3"], "{protocol}");
        assert_eq!(traced(&results, "operations.csv", "firmware", "algorithm"), [signature; 3]);
        // A notice, the blocks and a report, each with its response.
        let blocks = (number(&results, column::firmware_manifest_bytes) / 512.0).ceil() as usize + 6;
        assert_eq!(
            traced(&results, "datagrams.csv", "firmware", "node").len(),
            3 * 2 * (blocks + 2),
            "{protocol}"
        );
    }
}

#[test]
fn a_tampered_manifest_or_image_is_installed_nowhere() {
    for (protocol, signature) in PROTOCOLS.into_iter().zip(SIGNATURES) {
        for part in ["manifest", "image"] {
            let firmware =
                format!("firmware: {{image: 2kB, signature: {signature}, at_once: 3, tamper: {part}}}");
            let results = mesh(7, protocol, &format!("engine: {{crypto: real}}\nduration: 3min\n{firmware}"));
            let figures = [column::firmware_installed_ratio, column::firmware_refused];
            assert_eq!(figures.map(|column| number(&results, column)), [0.0, 6.0], "{protocol} {part}");
            assert_eq!(*results.figure(column::firmware_fleet_ms), Figure::Absent(Absence::Unbounded));
        }
    }
}

#[test]
fn what_cannot_run_is_refused() {
    let cases = [
        ("network: {kind: wired}\nfirmware: {}", "firmware does not apply"),
        ("network: {kind: v2x}\ntraffic: {commands: {}}", "traffic.commands does not apply"),
        ("network: {kind: mesh}\nfirmware: {time: 10min}", "firmware.time"),
        ("network: {kind: mesh}\nfirmware: {at_once: 0}", "firmware.at_once"),
        ("network: {kind: mesh}\nfirmware: {signature: ML-KEM-512}", "firmware.signature"),
        ("network: {kind: mesh}\ntraffic: {requests: {interval: 1ms}}", "the limit is"),
    ];
    for (text, reason) in cases {
        let error = crate::refusal(text);
        assert!(error.contains(reason), "{error}");
    }
}
