//! These run SUMO in a network of its own, in case it should ever listen there.

use std::fs;
use std::process::{Command, Stdio};
use std::time::Duration;

use pqsim_needs::needs;

use crate::machine::{isolated_pqsim, on_both_simulators};
use crate::support::{Row, Sandbox, read_csv};

fn command(sandbox: &Sandbox, scenario: &str, settings: &[&str]) -> Command {
    let mut command = isolated_pqsim(sandbox);
    command.args(["run", scenario, "--no-ranges", "--out", "out", "--set", "repetitions=1"]);
    command.args(settings.iter().flat_map(|setting| ["--set", setting]));
    command
}

/// Writes SUMO's grid of so many junctions each way, 100 m apart.
pub fn generate_grid(sandbox: &Sandbox, file: &str, [x, y]: [u8; 2]) {
    let size = [format!("--grid.x-number={x}"), format!("--grid.y-number={y}")];
    let mut command = Command::new("netgenerate");
    command.args(["--grid", "--grid.length=100"]).args(size).arg("-o").arg(sandbox.path(file));
    assert!(command.output().unwrap().status.success());
}

pub fn run(sandbox: &Sandbox, scenario: &str, settings: &[&str]) -> Vec<Row> {
    let output = command(sandbox, scenario, settings).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    read_csv(sandbox.path("out/runs.csv"))
}

fn counts<const N: usize>(row: &Row, columns: [&str; N]) -> [f64; N] {
    columns.map(|column| row.number(column))
}

const ALERTS: [&str; 3] = ["alerts_rejected", "alerts_accepted", "lane_changes"];

on_both_simulators!(
    rural_cars_reject_the_unsigned_alert_and_change_lane_on_the_protected_one,
    sumo,
    namespaces
);
fn rural_cars_reject_the_unsigned_alert_and_change_lane_on_the_protected_one(simulator: &str) {
    let [kem, signature] = &run(&Sandbox::new(), "rural", &[simulator, "duration=25s"])[..] else { panic!() };
    assert_eq!(counts(kem, ["handshakes_wanted", "handshakes_completed"]), [6.0, 6.0]);
    assert_eq!([kem.text("concerns"), signature.text("concerns")], ["", ""]);
    assert_eq!([kem, signature].map(|row| row.number("delivery_ratio")), [1.0; 2]);
    assert_eq!([counts(kem, ALERTS), counts(signature, ALERTS)], [[0.0, 2.0, 2.0], [2.0, 2.0, 2.0]]);
    let forged = run(&Sandbox::new(), "rural", &[simulator, "duration=25s", "faults.tamper=1"]);
    assert_eq!(counts(&forged[1], ALERTS), [4.0, 0.0, 0.0]);
}

#[needs(sumo, namespaces)]
#[test]
fn in_town_a_random_delay_completes_more_handshakes_and_the_unit_repeats_the_alert() {
    let sandbox = Sandbox::new();
    let [delayed, at_once, signature] = &run(&sandbox, "urban", &["duration=85s"])[..] else { panic!() };
    assert!(delayed.number("handshakes_completed") > at_once.number("handshakes_completed"));
    assert!(at_once.number("handshakes_completed") > 5.0, "they do not all send at one instant");
    assert_eq!([delayed.text("concerns"), signature.text("concerns")], ["", ""]);
    assert!(signature.number("alerts_rejected") > 0.0 && signature.number("alerts_accepted") > 0.0);
    let nodes = read_csv(sandbox.path("out/runs").join(signature.text("run")).join("nodes.csv"));
    assert_eq!((nodes.len(), nodes[0].number("frames_on_air")), (66, 3.0));
}

/// Two cars that cross a short road and leave, in a simulation whose clock starts at 100 s.
fn own_roads() -> Sandbox {
    let sandbox = Sandbox::new();
    let routes = r#"<routes><flow id="f" begin="101" period="2" number="2" from="A0B0" to="A0B0" departSpeed="max"/></routes>"#;
    sandbox.write("my roads/a&b.rou.xml", routes);
    sandbox.write(
        "my roads/town.sumocfg",
        r#"<configuration><input><net-file value="town.net.xml"/><route-files value="a&amp;b.rou.xml"/></input>
           <time><begin value="100"/></time></configuration>"#,
    );
    generate_grid(&sandbox, "my roads/town.net.xml", [2, 1]);
    sandbox.write("own.yaml", "network: {kind: v2x, roadside_units: [{x: 50m, y: 10m}], layout: {kind: sumo, config: my roads/town.sumocfg}}");
    sandbox
}

on_both_simulators!(
    cars_enter_and_leave_a_users_own_roads_and_changed_roads_make_a_new_run,
    sumo,
    namespaces
);
fn cars_enter_and_leave_a_users_own_roads_and_changed_roads_make_a_new_run(simulator: &str) {
    let sandbox = own_roads();
    let first = run(&sandbox, "own.yaml", &[simulator]).remove(0);
    let folder = sandbox.path("out/runs").join(first.text("run"));
    let stations = read_csv(folder.join("stations.csv"));
    assert_eq!(stations.iter().map(|row| row.number("entered_s")).collect::<Vec<_>>(), [0.0, 1.0, 3.0]);
    assert!(
        stations[1..]
            .iter()
            .all(|car| (5.0..12.0).contains(&(car.number("left_s") - car.number("entered_s"))))
    );
    assert!(first.number("delivery_ratio") > 0.9 && first.number("lost_in_flight") == 0.0);

    sandbox.write("my roads/a&b.rou.xml", "<routes/>");
    let stale = sandbox.pqsim(&["check", folder.join("scenario.yaml").to_str().unwrap()]);
    assert!(String::from_utf8_lossy(&stale.stderr).contains("has changed"));
    assert_eq!(run(&sandbox, "own.yaml", &[simulator])[0].number("messages_sent"), 0.0);
}

fn has(row: &Row, concern: &str) -> bool {
    row.text("concerns").split(' ').any(|name| name == concern)
}

#[needs(sumo, namespaces)]
#[test]
fn cars_that_never_enter_are_a_concern() {
    let sandbox = own_roads();
    sandbox.write(
        "cars.yaml",
        "{network: {kind: v2x, layout: {kind: sumo, roads: straight}}, duration: 6s, engine: {crypto: modelled},
          sweep: {network.nodes: [3, 4]}}",
    );
    let missing = |scenario, settings| {
        run(&sandbox, scenario, settings).iter().map(|row| has(row, "cars_missing")).collect::<Vec<_>>()
    };
    assert_eq!(missing("cars.yaml", &[]), [false, true]);
    assert!(
        String::from_utf8_lossy(&sandbox.pqsim(&["check", "cars.yaml"]).stderr)
            .contains("at most 3 cars enter")
    );
    // Its first car enters after a second, and it has two.
    assert_eq!(missing("own.yaml", &["duration=0.9s"]), [true]);
    assert_eq!(missing("own.yaml", &["duration=4s"]), [false]);
    assert_eq!(missing("own.yaml", &["duration=4s", "network.nodes=3"]), [true]);
}

#[needs(sumo, namespaces)]
#[test]
fn the_warm_up_lasts_until_the_roads_have_filled() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "town.yaml",
        "{network: {kind: v2x, nodes: 10, layout: {kind: sumo, roads: grid, blocks: 1, length: 100m, headway: 1s}},
          security: {signature: ECDSA-P256}, engine: {crypto: modelled}, sweep: {duration: [9s, 20s, 80s]}}",
    );
    let [filling, short, long] = &run(&sandbox, "town.yaml", &[])[..] else { panic!() };
    assert!(has(filling, "unsettled"));
    assert_eq!([short.text("concerns"), long.text("concerns")], ["", ""]);
    assert!(short.number("warm_up_s") >= 8.0 && short.number("warm_up_s") == long.number("warm_up_s"));
    for (column, share) in [("channel_busy_ratio", 0.03), ("delivery_ratio", 0.02), ("trust_p95_ms", 0.0)] {
        assert!((short.number(column) / long.number(column) - 1.0).abs() <= share, "{column}");
    }
}

/// The processes whose command line names something in the sandbox.
fn sumo_processes(sandbox: &Sandbox) -> Vec<String> {
    let config = sandbox.path("my roads/town.sumocfg").display().to_string();
    let is_ours = |entry: &fs::DirEntry| {
        fs::read_to_string(entry.path().join("cmdline")).is_ok_and(|line| line.contains(&config))
    };
    fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .filter(is_ours)
        .map(|entry| entry.file_name().into_string().unwrap())
        .collect()
}

#[needs(sumo, namespaces)]
#[test]
fn sumo_opens_no_port_and_ends_with_a_run_that_is_killed() {
    let sandbox = own_roads();
    let mut pqsim = command(&sandbox, "own.yaml", &["duration=10d"]).stderr(Stdio::null()).spawn().unwrap();
    let wait_until = |running: bool| {
        let reached = (0..1200).any(|_| {
            std::thread::sleep(Duration::from_millis(50));
            sumo_processes(&sandbox).is_empty() != running
        });
        assert!(reached, "SUMO running: {}", !running);
    };
    wait_until(true);
    let sumo = format!("/proc/{}", sumo_processes(&sandbox)[0]);
    let table = |name| fs::read_to_string(format!("{sumo}/net/{name}")).unwrap_or_default();
    // The socket that SUMO has accepted has the listener's path, and the state "connected".
    let accepted =
        || table("unix").lines().any(|line| line.ends_with("/traci") && line.contains(" 0001 03 "));
    assert!((0..1200).any(|_| {
        std::thread::sleep(Duration::from_millis(50));
        accepted()
    }));
    assert_eq!([table("tcp"), table("tcp6")].map(|sockets| sockets.lines().skip(1).count()), [0, 0]);
    let status = fs::read_to_string(format!("{sumo}/status")).unwrap();
    let run = status.lines().find_map(|line| line.strip_prefix("PPid:")).unwrap().trim().parse().unwrap();
    rustix::process::kill_process(
        rustix::process::Pid::from_raw(run).unwrap(),
        rustix::process::Signal::KILL,
    )
    .unwrap();
    wait_until(false);
    assert_eq!(pqsim.wait().unwrap().code(), Some(1));
}
