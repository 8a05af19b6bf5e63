use super::{assert_refused, column, dissect, run};

const CITY: &str = "
duration: 2min
network: {kind: mesh, nodes: 4, layout: {kind: line, spacing: 70m}}
devices: {node: cortex-m4, root: raspberry-pi-4}
security: {kem: ML-KEM-512, signature: Ed25519}
traffic: {payload: 64B, interval: 5s, start_window: 20s}
backhaul: {device: desktop, link: {bandwidth: 100Mbps, delay: 40ms}, kem: HQC-128, signature: Falcon-512}
";

#[test]
fn latency_end_to_end_is_the_sum_of_the_tiers() {
    let run = run(CITY, &[]);
    let delivered = run.table("messages").into_iter().zip(run.table("tiers"));
    let delivered: Vec<_> = delivered.filter(|(message, _)| message.text("outcome") == "delivered").collect();
    assert!(delivered.len() > 55);
    for (message, tiers) in &delivered {
        assert!((40.0..40.1).contains(&tiers.number("backhaul_ms")));
        assert!(
            (tiers.number("mesh_ms") + tiers.number("backhaul_ms") - message.number("latency_ms")).abs()
                < 1e-6
        );
    }
    let [total, mesh, backhaul] =
        ["", "mesh_", "backhaul_"].map(|tier| run.row.number(&format!("{tier}latency_p50_ms")));
    assert!((total - mesh - backhaul).abs() < 0.1);

    let sizes = dissect(&run, "backhaul.pcap", "tcp", "frame.len");
    assert_eq!(
        sizes.iter().map(|size| size.parse::<f64>().unwrap()).sum::<f64>(),
        run.row.number("backhaul_bytes_on_air")
    );
}

#[test]
fn each_tier_has_its_own_device_and_suite() {
    let run = run(CITY, &[]);
    let algorithms = |table| {
        let mut all: Vec<_> = run.table(table).iter().map(|row| row.text("algorithm").to_owned()).collect();
        all.sort();
        all.dedup();
        all
    };
    assert_eq!(algorithms("operations"), ["Ed25519", "ML-KEM-512"]);
    assert_eq!(algorithms("backhaul_operations"), ["Falcon-512", "HQC-128"]);
    assert_eq!(column(&run.table("backhaul_nodes"), "device"), ["raspberry-pi-4", "desktop"]);
    assert_eq!(
        (run.row.number("handshakes_completed"), run.row.number("backhaul_handshakes_completed")),
        (3.0, 1.0)
    );
}

#[test]
fn the_mesh_is_the_same_with_a_backhaul_and_without() {
    // Unsecured, since the border router's keys in both tiers come from one stream.
    let scenarios = [CITY, CITY.split("backhaul").next().unwrap()];
    let [with, without] = scenarios.map(|scenario| run(scenario, &["security.protocol=none"]));
    assert!(
        std::fs::read(with.folder.join("air.pcap")).unwrap()
            == std::fs::read(without.folder.join("air.pcap")).unwrap()
    );
    assert_eq!(with.row.text("mesh_latency_p95_ms"), without.row.text("latency_p95_ms"));
    assert_eq!(without.row.text("backhaul_latency_p50_ms"), "");
}

#[test]
fn a_reading_that_reaches_only_the_border_router_is_not_delivered() {
    let run = run(CITY, &["backhaul.tls.bad_certificate=wrong-name", "backhaul.message_queue=10"]);
    assert!(run.row.number("mesh_delivery_ratio") > 0.9);
    assert_eq!((run.row.number("delivery_ratio"), run.row.number("backhaul_delivery_ratio")), (0.0, 0.0));
    assert!(run.row.number("lost_no_keys") > 55.0);
    assert_eq!(column(&run.table("backhaul_handshakes"), "outcome"), ["wrong_name"]);
}

#[test]
fn a_dead_border_router_forwards_nothing() {
    let run = run(CITY, &["faults.kill=[{node: 0, time: 1min}]", "backhaul.protocol=none"]);
    let delivered =
        run.table("messages").into_iter().filter(|message| message.text("outcome") == "delivered");
    let last = delivered.map(|message| message.number("time_s")).reduce(f64::max).unwrap();
    assert!((55.0..60.0).contains(&last));
}

#[test]
fn a_bad_backhaul_is_refused() {
    assert_refused(CITY, &["backhaul.kem=Classic-McEliece-348864"], &["backhaul.kem", "65535 B"]);
    assert_refused(CITY, &["backhaul.protocol=edhoc"], &["backhaul.protocol"]);
    assert_refused(CITY, &["backhaul.link.delay=1h"], &["backhaul.link.delay", "out of range"]);
}
