//! Whole worlds, from YAML to their rows, with no simulator.

mod dtls;
mod edhoc;
mod extension;
mod lifecycle;
mod network;
mod power_cut;
mod vehicles;

use std::path::Path;

use pqsim_scenario::{Plan, Resolved, yaml};
use pqsim_sim::accounts::{Results, column};

fn plan(text: &str) -> anyhow::Result<Plan> {
    Plan::new(yaml::parse_scenario(text).unwrap(), "test", Path::new(""), &[], &[])
}

fn resolve(text: &str) -> Resolved {
    plan(text).unwrap().variants.remove(0).resolved
}

fn refusal(text: &str) -> String {
    format!("{:#}", plan(text).expect_err(text))
}

fn run(text: &str) -> Results {
    network::run(&resolve(text))
}

#[track_caller]
fn number(results: &Results, column: &str) -> f64 {
    results.cell(column).number().expect(column)
}

const IDEAL: &str = "devices: {node: ideal, root: ideal}\n";

#[test]
fn a_mesh_delivers_every_reading_under_each_protocol() {
    for (protocol, handshakes) in [("none", None), ("edhoc", Some(4.0)), ("signed", None)] {
        let results = run(&format!("network: {{kind: mesh, nodes: 5}}\nsecurity: {{protocol: {protocol}}}"));
        assert_eq!(number(&results, column::delivery_ratio), 1.0, "{protocol}");
        assert_eq!(results.cell(column::handshakes_completed).number(), handshakes, "{protocol}");
    }
}

#[test]
fn a_tls_handshake_takes_two_round_trips_and_a_reading_one_way() {
    let results = run(&format!("{IDEAL}network: {{kind: wired, nodes: 3, link: {{delay: 30ms}}}}"));
    let figures = [column::handshake_p50_ms, column::latency_p95_ms, column::delivery_ratio];
    assert_eq!(figures.map(|column| number(&results, column)), [120.0, 30.0, 1.0]);
}

#[test]
fn a_backhaul_adds_its_delay_to_the_meshs() {
    let mesh = format!("{IDEAL}network: {{kind: mesh, nodes: 2}}\n");
    let [alone, further] = [mesh.clone(), mesh + "backhaul: {link: {delay: 30ms}}"].map(|text| run(&text));
    let added = number(&further, column::latency_p50_ms) - number(&alone, column::latency_p50_ms);
    assert!((added - 30.0).abs() < 1e-9, "{added}");
}

#[test]
fn cars_accept_each_others_beacons_and_reject_the_altered_ones() {
    let road = "duration: 3s\nnetwork: {kind: v2x, nodes: 4, layout: {length: 200m}}\nsecurity: {signature: Ed25519}\n";
    assert_eq!(number(&run(road), column::delivery_ratio), 1.0);
    let altered = run(&format!("{road}faults: {{tamper: 100%}}"));
    assert!(
        number(&altered, column::delivery_ratio) == 0.0
            && number(&altered, column::messages_rejected) > 100.0
    );
}

#[test]
fn the_seed_alone_decides_a_worlds_results() {
    let [first, again, other] =
        [1, 1, 2].map(|seed| run(&format!("seed: {seed}\nnetwork: {{kind: mesh, nodes: 4}}")));
    assert!(first.row == again.row && first.tables == again.tables && first.row != other.row);
}
