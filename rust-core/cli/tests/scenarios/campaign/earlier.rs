//! The folders in `release-0.1` were written by that release: `campaign` by `pqsim run`, `embedded` by programs.

use std::fs;
use std::process::Command;

use crate::support::{Sandbox, read_csv};

fn copy(folder: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for copy in ["before", "after"] {
        let source = format!("{}/tests/scenarios/campaign/release-0.1/{folder}", env!("CARGO_MANIFEST_DIR"));
        assert!(Command::new("cp").args(["-r", &source]).arg(sandbox.path(copy)).status().unwrap().success());
    }
    sandbox
}

/// The table may have gained columns, but every cell that it had is the same.
fn assert_nothing_lost(sandbox: &Sandbox, table: &str) {
    let [before, after] = ["before", "after"].map(|copy| read_csv(sandbox.path(copy).join(table)));
    assert_eq!(before.len(), after.len());
    for (before, after) in before.iter().zip(&after) {
        before
            .columns()
            .for_each(|column| assert_eq!(before.text(column), after.text(column), "{table}: {column}"));
    }
}

#[test]
fn a_campaign_of_the_first_release_opens_whole() {
    let sandbox = copy("campaign");
    for _ in 0..2 {
        assert!(sandbox.exits_with(1, &["report", "after"]).contains("1 of 8 runs failed"));
        assert_nothing_lost(&sandbox, "runs.csv");
        assert_nothing_lost(&sandbox, "summary.csv");
    }
    let page = sandbox.text_of("after/report.html");
    for text in [
        "Overhead against =classical",
        "RPL tree",
        "Handshake time",
        "were estimated",
        "ML-DSA-44",
        "network.radio.power",
    ] {
        assert!(page.contains(text), "{text}");
    }

    let listed = read_csv(sandbox.path("before/runs.csv"));
    fs::remove_dir_all(sandbox.path("before/runs").join(listed[0].text("run"))).unwrap();
    assert!(sandbox.exits_with(2, &["report", "before"]).contains("which is not in the folder"));
    assert_nothing_lost(&sandbox, "runs.csv");

    // That release wrote no table until all runs were done.
    fs::remove_file(sandbox.path("after/runs.csv")).unwrap();
    sandbox.succeed(&["report", "after"]);
    let summary = read_csv(sandbox.path("after/summary.csv"));
    assert_eq!(summary.len(), 4);
    assert_eq!(summary.iter().map(|row| row.number("runs")).sum::<f64>(), 7.0);
    assert!(summary.iter().any(|row| row.text("network.radio.power") == "'-3dBm"));
}

#[test]
fn programs_results_open_whole_and_unlike_runs_are_not_averaged() {
    let sandbox = copy("embedded");
    sandbox.succeed(&["report", "after"]);
    assert_nothing_lost(&sandbox, "runs.csv");
    assert!(!pqsim_bridge::results::holds_campaign(&sandbox.path("after")).unwrap());
    let summary = read_csv(sandbox.path("after/summary.csv"));
    assert_eq!(Vec::from_iter(summary.iter().map(|row| row.text("runs"))), ["2", "1", "1"]);
    assert!(sandbox.text_of("after/report.html").contains("several results for one seed"));
}
