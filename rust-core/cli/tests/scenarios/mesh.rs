use std::fs;

use crate::support::{Row, Run, Sandbox, parse_csv};

fn sum(rows: &[Row], column: &str) -> f64 {
    rows.iter().map(|row| row.number(column)).sum()
}

#[test]
fn the_smart_city_joins_and_agrees_keys_in_every_case() {
    let sandbox = Sandbox::new();
    let runs = sandbox.run("out", "smart-city", &["repetitions=1"]);
    assert_eq!(runs.len(), 5);
    for Run { row, .. } in &runs {
        assert_eq!(row.number("nodes_joined"), 49.0);
        assert_eq!(row.text("messages_sent"), runs[0].row.text("messages_sent"), "cases share their traffic");
        match row.text("case") {
            "unsecured" => assert_eq!(row.text("handshakes_wanted"), ""),
            _ => assert!(row.number("handshakes_completed") >= 0.95 * 49.0),
        }
    }
    runs[2].assert_tshark_agrees();
}

#[test]
fn tshark_reads_every_protocol_and_counts_the_same_frames() {
    let sandbox = Sandbox::new();
    for settings in [
        &["devices.root=esp32-c3", "faults.loss=0.05"][..],
        &["security.protocol=signed", "security.signature=Falcon-512", "network.addressing=global"],
        &["security.protocol=none", "network.rpl.objective=of0", "traffic.payload=2420B"],
    ] {
        let run = sandbox.run_line(&[settings, &["traffic.interval=1min"]].concat());
        run.assert_tshark_agrees();
        assert!(run.row.number("delivery_ratio") > 0.5, "{settings:?}");
        assert!(
            run.count_frames("icmpv6.rpl.dio.flag.mop == 2 && icmpv6.rpl.opt.config.interval_min == 12") > 0
        );
        assert!(
            run.count_frames(
                "icmpv6.rpl.opt.target.prefix == fd00::ff:fe00:6 && icmpv6.rpl.opt.transit.pathlifetime == 30"
            ) > 0
        );
    }
}

#[test]
fn a_seed_decides_every_byte() {
    let sandbox = Sandbox::new();
    let settings = ["duration=2min", "faults.loss=0.02", "security.signature=Falcon-512"];
    let [first, again, other] = [("a", "seed=1"), ("b", "seed=1"), ("c", "seed=2")]
        .map(|(out, seed)| sandbox.run(out, "line", &[&settings[..], &[seed]].concat()).remove(0));
    let files = [
        "../../runs.csv",
        "../../summary.csv",
        "air.pcap",
        "nodes.csv",
        "handshakes.csv",
        "operations.csv",
        "messages.csv",
        "datagrams.csv",
    ];
    for file in files {
        let read = |run: &Run| fs::read(run.folder.join(file)).unwrap();
        assert!(read(&first) == read(&again) && read(&first) != read(&other), "{file}");
    }
}

#[test]
fn a_resolved_scenario_repeats_its_run_after_the_inputs_are_gone() {
    let sandbox = Sandbox::new();
    sandbox.write("in/where.csv", "Street 1\n\nNode;X;Y\n1;60,5;0\n0;0;0\n\n2;121;0\n");
    sandbox.write("in/board.csv", "algorithm,operation,value,unit\nML-KEM-512,keygen,50,ms\n");
    let scenario = "repetitions: 2\nduration: 2min\nnetwork: {kind: mesh, layout: {kind: file, file: where.csv}}\n\
                    devices: {node: {file: board.csv, extends: cortex-m4}}";
    sandbox.write("in/mine.yaml", scenario);
    let second = sandbox.run("out", "in/mine.yaml", &[]).remove(1);
    assert_eq!(second.table("nodes")[1].number("x_m"), 60.5);
    assert_eq!(second.table("operations")[0].number("cost_ms"), 50.0);

    fs::remove_dir_all(sandbox.path("in")).unwrap();
    let again = sandbox.run("again", second.folder.join("scenario.yaml").to_str().unwrap(), &[]).remove(0);
    assert!(
        fs::read(again.folder.join("air.pcap")).unwrap() == fs::read(second.folder.join("air.pcap")).unwrap()
    );
}

#[test]
fn the_p4_is_charged_what_was_measured_and_ideal_is_faster_by_that() {
    let sandbox = Sandbox::new();
    // Seed 1 starts the handshake when RPL is quiet.
    let hop = ["network.nodes=2", "traffic.start_window=5min", "traffic.interval=1h"];
    let slow = sandbox.run_line(&hop);
    let ideal = sandbox.run_line(&[&hop[..], &["devices.node=ideal", "devices.root=ideal"]].concat());

    let operations = slow.table("operations");
    let charged = |operation| {
        let row = operations
            .iter()
            .find(|row| row.text("node") == "1" && row.text("operation") == operation)
            .unwrap();
        (row.text("algorithm"), row.text("cost_ms"), row.text("basis"))
    };
    assert_eq!(charged("keygen"), ("ML-KEM-512", "122.6", "measured"));
    assert_eq!(charged("sign"), ("ML-DSA-44", "490.6", "measured"));
    assert_eq!((charged("verify").2, slow.row.text("timing_basis")), ("emulated", "emulated"));

    let saved = slow.row.number("handshake_p50_ms") - ideal.row.number("handshake_p50_ms");
    // An ideal node must still acknowledge a frame before it answers, which a slow one does while it computes.
    let acknowledgements = 4.0 * (0.192 + 0.352 + 0.192);
    assert!((0.0..=acknowledgements).contains(&(sum(&operations, "cost_ms") - saved)), "{saved} ms saved");
    assert!((sum(&slow.table("handshakes"), "crypto_ms") - sum(&operations, "cost_ms")).abs() < 1e-6);
}

#[test]
fn a_slow_root_makes_handshakes_queue() {
    let settings = [
        "network.layout={kind: grid, spacing: 10m}",
        "devices.node=ideal",
        "devices.root=esp32-c3",
        "traffic.start_window=0s",
    ];
    let handshakes = Sandbox::new()
        .run_line(&[&settings[..], &["security.kem=X25519", "security.signature=ECDSA-P256"]].concat())
        .table("handshakes");
    assert!(sum(&handshakes, "cpu_wait_ms") > 1000.0);
    assert!(handshakes.iter().all(|row| row.text("outcome") == "completed" && row.number("attempts") == 1.0));
}

#[test]
fn every_altered_message_is_rejected_and_the_others_arrive() {
    let sandbox = Sandbox::new();
    for protocol in ["security.protocol=edhoc", "security.protocol=signed"] {
        let run = sandbox.run_line(&[
            protocol,
            "faults.tamper=0.3",
            "network.nodes=3",
            "security.credentials=by-reference",
        ]);
        let (altered, unaltered): (Vec<_>, Vec<_>) =
            run.table("messages").into_iter().partition(|row| row.text("tampered") == "true");
        let share = |rows: &[Row], outcome| {
            rows.iter().filter(|row| row.text("outcome") == outcome).count() as f64 / rows.len() as f64
        };
        assert!((0.15..0.45).contains(&(altered.len() as f64 / run.row.number("messages_sent"))));
        assert_eq!((share(&altered, "rejected"), share(&unaltered, "rejected")), (1.0, 0.0));
        assert!(share(&unaltered, "delivered") > 0.9);
    }
}

#[test]
fn the_children_of_a_killed_forwarder_find_other_parents() {
    let sandbox = Sandbox::new();
    for objective in ["network.rpl.objective=mrhof", "network.rpl.objective=of0"] {
        let grid = [
            objective,
            "network.nodes=25",
            "network.layout={kind: grid, spacing: 60m}",
            "traffic.interval=20s",
            "duration=6min",
            "security.kem=X25519",
            "security.signature=Ed25519",
        ];
        let before = sandbox.run_line(&[&grid[..], &["duration=3min"]].concat()).table("nodes");
        let children = |parent: &str| {
            before
                .iter()
                .filter(|row| row.text("parent") == parent)
                .map(|row| row.text("node"))
                .collect::<Vec<_>>()
        };
        let victim =
            before[1..].iter().map(|row| row.text("node")).max_by_key(|node| children(node).len()).unwrap();
        let run = sandbox
            .run_line(&[&grid[..], &[&format!("faults.kill={{node: {victim}, time: 3min}}")]].concat());

        assert!(children(victim).len() >= 2);
        assert_eq!(run.row.number("nodes_joined"), 23.0);
        let messages = run.table("messages");
        let late = |node| {
            messages.iter().filter(move |row| row.text("node") == node && row.number("time_s") > 240.0)
        };
        assert_eq!(late(victim).count(), 0);
        for child in children(victim) {
            assert!(
                late(child).filter(|row| row.text("outcome") == "delivered").count() >= 5,
                "node {child}"
            );
        }
    }
}

#[test]
fn failures_are_counted_and_named() {
    let sandbox = Sandbox::new();
    let run = sandbox.run_line(&["network.nodes=4", "faults.kill={node: 2, time: 0s}", "duration=5min"]);
    let outcomes: Vec<_> = run.table("handshakes").iter().map(|row| row.text("outcome").to_owned()).collect();
    assert_eq!(outcomes, ["completed", "node_killed", "no_route"]);
    assert_eq!((run.row.text("nodes_joined"), run.row.text("handshake_p50_ms")), ("1", ""));
    assert_eq!(run.row.number("lost_no_route"), run.table("nodes")[3].number("messages_sent"));

    let flood = [
        "security.protocol=none",
        "traffic={payload: 500B, interval: 20ms, start_window: 20s}",
        "traffic.pacing=0ms",
        "network.limits.reassembly_buffers=1",
        "duration=30s",
    ];
    let run = sandbox.run_line(&flood);
    assert!(run.row.number("lost_mac_queue_full") > 0.0 && run.row.number("reassembly_drops") > 0.0);
}

#[test]
fn the_radio_settings_reach_the_simulator() {
    let sandbox = Sandbox::new();
    let joined = |setting| {
        sandbox
            .run_line(&[setting, "network.nodes=2", "duration=1min", "security.protocol=none"])
            .row
            .number("nodes_joined")
    };
    // At 70 m the signal is 4.5 dB above the line's sensitivity.
    assert_eq!(joined("network.radio.power=-3dBm"), 1.0);
    for weaker in [
        "network.radio.power=-10dBm",
        "network.radio.sensitivity=-90dBm",
        "network.radio.path_loss_exponent=3.6",
        "faults.loss=1",
    ] {
        assert_eq!(joined(weaker), 0.0, "{weaker}");
    }
}

#[test]
fn a_dao_delay_saves_control_frames_and_every_handshake_still_completes() {
    let sandbox = Sandbox::new();
    let [eager, paced] = ["0s", "1s"].map(|delay| {
        let delay = format!("network.rpl.dao_delay={delay}");
        let settings = ["network.nodes=250", "duration=6min", "traffic.start_window=5min", &delay];
        let small = ["security.kem=X25519", "security.signature=ECDSA-P256", "engine.crypto=modelled"];
        sandbox.run(&delay, "city-500", &[&settings[..], &small].concat()).remove(0).row
    });
    assert!(paced.number("control_frames") < 0.8 * eager.number("control_frames"));
    assert!(paced.number("join_p95_ms") > eager.number("join_p95_ms"));
    assert_eq!(paced.number("handshakes_completed"), 249.0);
}

#[test]
fn a_more_patient_mac_loses_fewer_frames_to_a_busy_channel() {
    let sandbox = Sandbox::new();
    let busy = [
        "network={nodes: 12, layout: {kind: grid, spacing: 10m}, limits: {frame_retries: 0, csma_backoffs: 4}}",
        "security.protocol=none",
        "traffic={payload: 400B, interval: 1s, start_window: 10s}",
        "duration=1min",
    ];
    let lost = |setting| sandbox.run_line(&[&busy[..], &[setting]].concat()).row.number("lost_channel_busy");
    let standard = lost("seed=1");
    assert!(
        lost("network.limits.csma_backoffs=5") < standard
            && lost("network.limits.max_backoff_exponent=8") < standard
    );
}

#[test]
fn modelled_cryptography_gives_the_same_figures_and_says_so() {
    let runs = Sandbox::new().run(
        "out",
        "line",
        &["sweep.engine.crypto=[real, modelled]", "faults.tamper=0.2", "duration=3min"],
    );
    let differing: Vec<_> =
        runs[0].row.columns().filter(|column| runs[0].row.text(column) != runs[1].row.text(column)).collect();
    assert_eq!(differing, ["crypto", "engine.crypto", "run"]);
    assert_eq!(runs[1].row.text("crypto"), "modelled");
}

/// The SP 800-230 sets take minutes to compute, and the rest are computed in the core's own tests.
#[test]
fn every_algorithm_is_carried_by_every_protocol_that_takes_it() {
    let sandbox = Sandbox::new();
    for algorithm in parse_csv(&sandbox.succeed(&["algorithms", "--format", "csv"]).stdout) {
        let (name, is_kem) = (algorithm.text("name"), algorithm.text("signature_bytes").is_empty());
        let setting = format!("security.{}={name}", if is_kem { "kem" } else { "signature" });
        let protocols = if is_kem {
            "sweep.security.protocol=[edhoc]"
        } else {
            "sweep.security.protocol=[edhoc, signed]"
        };
        let quick = [
            "engine.crypto=modelled",
            "network.nodes=2",
            "devices.node=ideal",
            "devices.root=ideal",
            "traffic.interval=5min",
            "traffic.start_window=10s",
        ];
        let update = format!("firmware={{time: 2min, image: 1kB, signature: {name}}}");
        let (keys, proof) = match algorithm.text("standard") {
            "RFC 8554" | "RFC 8391" => (vec![&*update], "firmware_installed_ratio"),
            _ => (vec![&*setting, protocols], "messages_delivered"),
        };
        for run in sandbox.run("out", "line", &[&quick[..], &keys].concat()) {
            assert!(run.row.number(proof) > 0.0, "{name}");
        }
    }
}

#[test]
fn the_line_completes_with_the_largest_keys_and_signatures() {
    let sandbox = Sandbox::new();
    for (setting, duration) in [
        ("security.kem=HQC-256", "duration=30min"),
        ("security.signature=SLH-DSA-SHA2-128f", "duration=30min"),
        ("security.kem=Classic-McEliece-348864", "duration=2h"),
    ] {
        let run = sandbox.run_line(&[setting, duration, "traffic.interval=1min"]);
        assert_eq!(run.row.number("handshakes_completed"), 5.0, "{setting}");
    }
}
