//! Power cuts on a line of three sensors, in which each needs all that are nearer the root.

use crate::support::{Run, Sandbox};

const CUT_S: f64 = 120.0;
const BACK_S: f64 = 140.0;

fn cut(nodes: &str, settings: &[&str]) -> Run {
    let cut = format!("faults.power_cut={{nodes: {nodes}, time: 2min, outage: 20s}}");
    let line =
        ["network.nodes=4", "duration=7min", "security.signature=Ed25519", "security.kem=X25519", &cut];
    Sandbox::new().run_line(&[&line, settings].concat())
}

#[test]
fn nodes_without_power_are_silent_and_then_join_and_shake_hands_afresh() {
    let run = cut("all", &[]);
    let since = |from: f64, to: f64| {
        run.count_frames(&format!("frame.time_epoch > {from} && frame.time_epoch < {to}"))
    };
    // The root's first DIO takes at least half of Trickle's 4.096 s, and nobody has a route before it.
    assert_eq!(since(CUT_S, BACK_S + 2.048), 0);
    assert!(since(BACK_S, BACK_S + 4.1) > 0);
    assert_eq!(run.row.number("handshakes_completed"), 6.0);
    let times: Vec<_> = run.table("recovery").iter().map(|row| row.number("recovery_ms")).collect();
    assert!(times.len() == 3 && times.is_sorted(), "{times:?}");
    let messages = run.table("messages");
    let first = messages.iter().find(|row| row.text("node") == "3" && row.number("time_s") >= CUT_S).unwrap();
    assert_eq!(first.number("time_s"), BACK_S);
    assert_eq!(first.number("latency_ms"), run.row.number("recovery_fleet_ms"));
    run.assert_tshark_agrees();
    assert!(
        cut("all", &["engine.channel=stock"]).row.text("recovery_fleet_ms")
            == run.row.text("recovery_fleet_ms")
    );
}

#[test]
fn those_that_kept_their_power_recover_too() {
    for (nodes, affected, settings) in [
        ("root", 3.0, &["faults.loss=0.05"][..]),
        ("root", 3.0, &["security.protocol=dtls13", "traffic.confirmable=true"]),
        ("[2]", 2.0, &["security.protocol=signed", "security.routing=signed"]),
        ("sensors", 2.0, &["security.protocol=none", "faults.kill={node: 3, time: 130s}"]),
    ] {
        let row = cut(nodes, settings).row;
        assert_eq!(
            [row.number("nodes_affected"), row.number("nodes_recovered")],
            [affected; 2],
            "{settings:?}"
        );
        assert!(row.number("recovery_fleet_ms") < 180e3, "{settings:?}");
    }
}
