//! Power cuts, with routes that are back as soon as the power is.

use std::collections::BTreeSet;

use pqsim_sim::accounts::{Absence, Figure, Results, column};

use crate::{IDEAL, network, number, resolve, run};

const MESH: &str = "duration: 12min\nnetwork: {kind: mesh, nodes: 4}\nengine: {crypto: modelled}\n";

fn scenario(security: &str, traffic: &str, nodes: &str) -> String {
    format!(
        "{IDEAL}{MESH}security: {{{security}}}\ntraffic: {{interval: 20s, {traffic}}}\n\
         faults: {{power_cut: {{nodes: {nodes}, time: 5min, outage: 1min}}}}"
    )
}

fn fleet_s(results: &Results) -> f64 {
    number(results, column::recovery_fleet_ms) / 1e3
}

#[test]
fn the_fleet_reports_again_under_each_protocol_whoever_reboots() {
    let protocols = [
        ("protocol: none", false),
        ("protocol: signed", false),
        ("protocol: edhoc", true),
        ("protocol: edhoc, edhoc: {combined_request: true}", true),
        ("protocol: dtls13", true),
        ("protocol: dtls13, authentication: psk", true),
    ];
    for (security, shakes_hands) in protocols {
        for (nodes, affected) in
            [("all", 3.0), ("sensors", 3.0), ("root", 3.0), ("[2]", 1.0), ("[root, 1]", 3.0)]
        {
            let (results, case) = (run(&scenario(security, "confirmable: true", nodes)), (security, nodes));
            let counts = [column::nodes_affected, column::nodes_recovered].map(|name| number(&results, name));
            assert_eq!(counts, [affected; 2], "{case:?}");
            let handshakes = results.cell(column::handshakes_completed).number();
            assert_eq!(handshakes, shakes_hands.then_some(3.0 + affected), "{case:?}");
            assert_eq!(results.cell(column::messages_rejected).number().unwrap_or(0.0), 0.0, "{case:?}");
            assert_eq!(number(&results, column::delivery_ratio), 1.0, "{case:?}");
            // A sensor that has rebooted uses no old key and no old number.
            let lost = number(&results, column::recovery_messages_lost);
            assert!(lost == 0.0 || nodes.contains("root"), "{case:?}");
        }
    }
}

/// A datagram of 64 B and its headers is one frame, and this network sends no acknowledgements.
#[test]
fn without_keys_the_recovery_is_the_airtime_of_three_readings() {
    let results = run(&scenario("protocol: none", "", "all"));
    let reading_ms = number(&results, column::latency_p50_ms);
    assert!((number(&results, column::recovery_fleet_ms) - 3.0 * reading_ms).abs() < 1e-6);
    assert_eq!(number(&results, column::recovery_messages_lost), 0.0);
    // 11 of the 12 minutes have power, and each sensor starts within the first.
    assert!((90.0..=105.0).contains(&number(&results, column::messages_sent)));
}

#[test]
fn an_oscore_sensor_learns_from_its_first_reading_and_a_dtls_one_only_from_silence() {
    let cut_root = |security, traffic| run(&scenario(security, traffic, "root"));
    // Three readings fall in the outage. The fourth is answered with 4.01, and the fifth is under new keys.
    let oscore = cut_root("protocol: edhoc", "jitter: 0");
    assert_eq!(number(&oscore, column::recovery_messages_lost), 3.0 * 4.0);
    assert!((20.0..40.0).contains(&fleet_s(&oscore)));
    // A confirmable one has it in its acknowledgement, which is CoAP's type 2.
    let (_, datagrams) =
        network::run_and_capture(&resolve(&scenario("protocol: edhoc", "confirmable: true", "root")));
    let refusals = datagrams.iter().filter(|(from, bytes)| *from == 0 && bytes[1] == 0x81);
    let types = BTreeSet::from_iter(refusals.map(|(_, bytes)| (bytes[0] >> 4) & 3));
    assert_eq!(types, [2].into());

    let unaware = cut_root("protocol: dtls13", "");
    assert_eq!(unaware.figure(column::recovery_fleet_ms), &Figure::Absent(Absence::Unbounded));
    assert!(resolve(&scenario("protocol: dtls13", "", "root")).warnings.concat().contains("in silence"));
    // CoAP gives up 62 to 93 s after the first reading of the outage, which comes within 30 s.
    assert!((2.0..64.0).contains(&fleet_s(&cut_root("protocol: dtls13", "confirmable: true"))));
    // Its ticket means nothing to the root now.
    let renewed = cut_root("protocol: dtls13, rekey_interval: 8min, dtls: {resumption: true}", "");
    assert!((120.0..240.0).contains(&fleet_s(&renewed)));
}

/// A node whose random numbers started afresh would repeat its key share, and so come to the same keys and nonces.
#[test]
fn no_ciphertext_or_key_share_comes_twice() {
    for security in ["protocol: edhoc", "protocol: edhoc, authentication: psk", "protocol: dtls13"] {
        let (_, datagrams) = network::run_and_capture(&resolve(&scenario(security, "", "all")));
        let long = datagrams.iter().filter(|(from, bytes)| *from == 1 && bytes.len() > 64);
        // DTLS's first hello ends in an empty list of key shares.
        let long = long.filter(|(_, bytes)| !bytes.ends_with(&[0, 51, 0, 2, 0, 0]));
        let tails: Vec<_> = long.map(|(_, bytes)| bytes.last_chunk::<16>()).collect();
        let repeats = tails.len() - BTreeSet::from_iter(&tails).len();
        assert!(tails.len() > 30 && repeats == 0, "{security}: {repeats} of {}", tails.len());
    }
}

#[test]
fn work_and_listening_end_with_the_power() {
    let text = |faults| {
        format!(
            "{MESH}devices: {{node: cortex-m4, root: ideal}}\nsecurity: {{protocol: signed, signature: SLH-DSA-SHA2-128s}}\n\
             traffic: {{start_window: 0s, interval: 1s}}\n{faults}"
        )
    };
    let [whole, cut] =
        ["", "faults: {power_cut: {time: 5min, outage: 3min}}"].map(|faults| run(&text(faults)));
    for name in ["crypto_ms", "radio_listening_j"] {
        let share = of_first_sensor(&cut, name) / of_first_sensor(&whole, name);
        assert!((share - 0.75).abs() < 0.01, "{name}: {share}");
    }
}

fn of_first_sensor(results: &Results, name: &str) -> f64 {
    let (_, nodes) = results.tables.iter().find(|(file, _)| *file == "nodes.csv").unwrap();
    nodes.rows()[1][nodes.columns().iter().position(|column| column == name).unwrap()].number().unwrap()
}

#[test]
fn the_figures_do_not_depend_on_the_runs_length() {
    let text = scenario("protocol: edhoc", "", "root");
    let [short, long] = [text.clone(), text.replace("12min", "30min")].map(|text| run(&text));
    for name in [
        column::recovery_fleet_ms,
        column::recovery_messages_lost,
        column::delivery_ratio,
        column::channel_busy_ratio,
    ] {
        assert_eq!(number(&short, name), number(&long, name), "{name}");
    }
}

#[test]
fn commands_requests_and_an_update_go_on_after_it() {
    for security in ["protocol: signed", "protocol: edhoc", "protocol: dtls13"] {
        for nodes in ["sensors", "root"] {
            let text = scenario(security, "commands: {interval: 30s}, requests: {interval: 30s}", nodes);
            // The cut comes during the first sensor's download.
            let more = "warm_up: 9min\nfirmware: {time: 299.9s, image: 8kB}";
            let results = run(&format!("{}\n{more}", text.replace("12min", "20min")));
            for name in [column::command_answer_ratio, column::request_answer_ratio] {
                assert_eq!(number(&results, name), 1.0, "{security} {nodes} {name}");
            }
            assert!(number(&results, column::firmware_fleet_ms) > 60e3, "{security} {nodes}");
        }
    }
}

#[test]
fn a_cut_after_the_end_gets_a_warning_and_changes_nothing() {
    let late = format!("{MESH}faults: {{power_cut: {{time: 12min}}}}");
    assert!(resolve(&late).warnings.concat().contains("not back"));
    assert!(run(&late).row == run(MESH).row);
}

#[test]
fn what_cannot_be_cut_is_refused_with_the_alternative() {
    for (keys, expected) in [
        ("faults: {power_cut: {nodes: [4]}}", "from 0 to 3"),
        ("faults: {power_cut: {nodes: sensor}}", "`sensors`"),
        ("faults: {power_cut: {nodes: []}}", "`sensors`"),
        ("faults: {power_cut: {outage: 1s}}", "from 5s"),
        ("faults: {power_cut: {nodes: all}}\nbackhaul: {}", "only `sensors`"),
    ] {
        let error = crate::refusal(&format!("{MESH}{keys}"));
        assert!(error.contains(expected), "{keys}: {error}");
    }
}
