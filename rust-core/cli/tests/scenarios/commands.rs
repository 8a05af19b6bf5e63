use std::fs;

use crate::support::{Sandbox, parse_csv, read_csv};

const QUICK: &str = "duration: 1min\nnetwork: {kind: mesh, nodes: 3}\nsecurity: {protocol: none}\n";

#[test]
fn every_built_in_scenario_can_be_written_out_and_is_valid() {
    let sandbox = Sandbox::new();
    let scenarios = parse_csv(&sandbox.succeed(&["init", "--format", "csv"]).stdout);
    assert!(scenarios.len() >= 2);
    for scenario in scenarios {
        let (name, file) = (scenario.text("name"), format!("{}.yaml", scenario.text("name")));
        sandbox.succeed(&["init", name]);
        assert!(!String::from_utf8_lossy(&sandbox.succeed(&["check", &file]).stderr).contains("warning"));
        sandbox.write(&file, "edited");
        assert_eq!(sandbox.pqsim(&["init", name]).status.code(), Some(2));
        assert_eq!(fs::read_to_string(sandbox.path(&file)).unwrap(), "edited");
    }
}

#[test]
fn a_scenario_reads_the_same_however_it_is_typed() {
    let sandbox = Sandbox::new();
    sandbox.write("a.yaml", "duration: 90s\nnetwork: {kind: mesh, nodes: 3}\nsecurity: {kem: ML-KEM-768}\n");
    sandbox.write("b.yaml", "\u{feff}---\r\nDuration: 1.5 min\r\n\r\nnetwork.kind: Mesh\r\nNetwork:\r\n    nodes: '3'\r\nfaults:\r\nsecurity: {KEM: ml_kem 768}\r\n");
    assert_eq!(sandbox.succeed(&["check", "a.yaml"]).stdout, sandbox.succeed(&["check", "b.yaml"]).stdout);
}

#[test]
fn set_goes_over_the_sweep_which_goes_over_the_case() {
    let arguments = [
        "check",
        "smart-city",
        "--format=csv",
        "--case=ML_DSA",
        "--set=repetitions=2",
        "--set=sweep.network.nodes=[5, 9]",
        "--set=security.kem=X25519",
    ];
    let output = Sandbox::new().succeed(&arguments);
    let rows = parse_csv(&output.stdout);
    let runs: Vec<_> = rows
        .iter()
        .map(|row| [row.text("nodes"), row.text("repetition"), row.text("kem")].join(" "))
        .collect();
    assert_eq!(runs, ["5 0 X25519", "5 1 X25519", "9 0 X25519", "9 1 X25519"]);
    assert!(rows[0].text("seed") == rows[2].text("seed") && rows[0].text("seed") != rows[1].text("seed"));
    assert!(
        String::from_utf8_lossy(&output.stderr).contains("--set overrides security.kem of case `ml-dsa`")
    );
}

#[test]
fn a_short_duration_is_valid_with_a_warning() {
    let output = Sandbox::new().succeed(&["run", "line", "--set", "duration=1ms"]);
    assert!(String::from_utf8_lossy(&output.stderr).contains("too short for the traffic"));
}

#[test]
fn finished_runs_are_kept_and_never_taken_for_other_settings() {
    let sandbox = Sandbox::new();
    sandbox.write("quick.yaml", QUICK);
    let run = |setting| {
        String::from_utf8(sandbox.succeed(&["run", "quick.yaml", "--set", setting]).stderr).unwrap()
    };
    run("repetitions=2");
    assert!(run("repetitions=3").contains("2 of 3 runs"));
    let (runs, summary) = (
        read_csv(sandbox.path("results/quick/runs.csv")),
        read_csv(sandbox.path("results/quick/summary.csv")),
    );
    let mean = runs.iter().map(|row| row.number("bytes_on_air")).sum::<f64>() / 3.0;
    assert!(
        (summary[0].number("bytes_on_air") - mean).abs() < 1e-6
            && summary[0].number("bytes_on_air_ci95") > 0.0
    );

    assert!(!run("traffic.payload=9B").contains("already"));
    assert_eq!(fs::read_dir(sandbox.path("results/quick/runs")).unwrap().count(), 4);
}

#[test]
fn a_failed_run_keeps_its_row_and_the_others_go_on() {
    let sandbox = Sandbox::new();
    sandbox.write("quick.yaml", &format!("{QUICK}repetitions: 2\n"));
    let first = sandbox.run("out", "quick.yaml", &[]).remove(0);
    // The run cannot write a table where a folder stands.
    fs::remove_dir_all(&first.folder).unwrap();
    fs::create_dir_all(first.folder.join("nodes.csv")).unwrap();

    assert_eq!(sandbox.pqsim(&["run", "quick.yaml", "--out", "out"]).status.code(), Some(1));
    let rows = read_csv(sandbox.path("out/runs.csv"));
    assert_eq!(
        [rows[0].text("status"), rows[0].text("messages_sent"), rows[1].text("status")],
        ["failed", "", "ok"]
    );
    assert!(fs::read_to_string(first.folder.join("log.txt")).unwrap().contains("cannot write nodes.csv"));
}

#[test]
fn users_names_stay_text() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "odd.yaml",
        &format!("{QUICK}name: ../up\ncases:\n  '=1+1': {{}}\n  '../../x; rm \"y\"':\n  --jobs:\n"),
    );
    sandbox.succeed(&["run", "odd.yaml"]);
    let rows = read_csv(sandbox.path("results/up/runs.csv"));
    assert_eq!(
        rows.iter().map(|row| row.text("case")).collect::<Vec<_>>(),
        ["'=1+1", "../../x; rm \"y\"", "'--jobs"]
    );
    assert_eq!(fs::read_dir(sandbox.path("results/up/runs")).unwrap().count(), 3);
}

#[test]
fn a_wrong_ns3_dir_is_explained() {
    let sandbox = Sandbox::new();
    sandbox.succeed(&["doctor"]);
    for arguments in [&["doctor"][..], &["run", "line"]] {
        let output = sandbox.command(arguments).env("NS3_DIR", sandbox.path("")).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
                .contains("There is no built ns-3 in")
        );
    }
    assert!(!sandbox.path("results").exists());
}
