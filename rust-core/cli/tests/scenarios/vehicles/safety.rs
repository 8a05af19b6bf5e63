use pqsim_needs::needs;

use crate::machine::on_both_simulators;
use crate::support::{Sandbox, read_csv};

/// Cars that stand within 80 m of each other, so that each rule's outcome can be worked out by hand.
fn busy_ratio(simulator: &str, control: &str, cars: u32, payload: &str) -> f64 {
    let sandbox = Sandbox::new();
    let network = format!(
        "{{kind: v2x, nodes: {cars}, congestion_control: {control}, layout: {{length: 80m, speed: 0m/s}}}}"
    );
    sandbox.write(
        "jam.yaml",
        &format!(
            "duration: 6s\nnetwork: {network}\nsecurity: {{protocol: none}}\ntraffic: {{payload: {payload}}}"
        ),
    );
    sandbox.succeed(&["run", "jam.yaml", "--out", "out", "--set", simulator]);
    read_csv(sandbox.path("out/runs.csv"))[0].number("channel_busy_ratio")
}

/// Each control with its cars, their payload, and the busy ratio that its specification leads to. The payloads take 1.448
/// and 3.048 ms on the air.
const SETTLED: [(&str, u32, &str, f64); 3] = [
    ("j2945", 41, "1000B", 41.0 * 1.448e-3 / 0.16),
    ("etsi-dcc", 25, "2200B", 0.68 * 25.0 * 0.0012 / (0.016 + 25.0 * 0.0012)),
    ("etsi-dcc-reactive", 23, "2200B", 23.0 * 3.048e-3 / 0.2),
];

on_both_simulators!(each_congestion_control_settles_where_its_specification_says);
fn each_congestion_control_settles_where_its_specification_says(simulator: &str) {
    for (control, cars, payload, expected) in SETTLED {
        // Frames that collide are on the air together, so the ratio may fall a little short.
        let busy = busy_ratio(simulator, control, cars, payload);
        assert!((expected - 0.05..expected + 0.02).contains(&busy), "{control}: {busy}, and not {expected}");
    }
}

#[needs(veins)]
#[test]
fn the_simulators_agree_on_a_controlled_and_fading_road() {
    let road = [
        "cases={}",
        "sweep={network.congestion_control: [j2945, etsi-dcc, etsi-dcc-reactive]}",
        "network.density=20/km",
    ];
    let small = ["security.signature=Falcon-512", "engine.crypto=modelled", "duration=6s"];
    let [ns3, veins] = ["simulator=ns3", "simulator=veins"]
        .map(|simulator| Sandbox::new().run("out", "safety", &[&road[..], &small, &[simulator]].concat()));
    for (ns3, veins) in ns3.iter().zip(&veins) {
        for column in ["channel_busy_ratio", "awareness_ratio"] {
            assert!((ns3.row.number(column) - veins.row.number(column)).abs() < 0.05, "{column}");
        }
    }
}

#[test]
fn the_report_gives_each_cases_breaking_point() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "study.yaml",
        "duration: 1s\nrepetitions: 2\nnetwork: {kind: v2x, layout: {length: 100m}}\nsecurity: {protocol: none}\n\
         cases: {short: {}, long: {traffic.payload: 1000B}}\nsweep: {network.density: [50/km, 20 cars/km, 100/km]}\n\
         budget: {channel_busy_ratio: {max: 10%}}",
    );
    let printed = String::from_utf8(sandbox.succeed(&["run", "study.yaml", "--out", "out"]).stdout).unwrap();
    let printed = Vec::from_iter(printed.split_whitespace()).join(" ");
    assert!(
        printed.contains("short keeps channel busy within 10 % from 20 to 100 cars a km, the most"),
        "{printed}"
    );
    // A car takes 1.448 % of the channel, so 6.9 of them on these 100 m take a tenth.
    let (_, rest) = printed.split_once("long keeps channel busy within 10 % up to about ").unwrap();
    let (density, rest) = rest.split_once(' ').unwrap();
    assert!((density.parse::<f64>().unwrap() - 69.0).abs() < 3.0, "{density}");
    assert!(rest.starts_with("cars a km (interpolated between 50 and 100, ±"), "{rest}");
    assert!(
        std::fs::read_to_string(sandbox.path("out/report.html"))
            .unwrap()
            .contains(&format!("up to about {density} cars a km"))
    );
}

/// With the true delays, ns-3 asserts after 1.06 s of this.
#[test]
fn frames_from_far_down_a_long_road_do_not_trip_ns3() {
    let keys = ["network.layout.length=10km", "duration=1.1s", "sweep={network.density: [20/km]}"];
    let mut arguments = vec!["run", "safety", "--case", "ecdsa", "--no-ranges", "--out", "out"];
    arguments.extend(keys.iter().flat_map(|key| ["--set", key]));
    let sandbox = Sandbox::new();
    sandbox.succeed(&arguments);
    assert_eq!(read_csv(sandbox.path("out/runs.csv"))[0].text("status"), "ok");
}
