use crate::support::{Run, Sandbox};

const SCENARIO: &str =
    "duration: 5min\nnetwork: {kind: mesh, nodes: 4}\ntraffic: {file: readings.csv, start_window: 0s}\n";
const READINGS: &str = "\
time,sensor,temperature,state
2024-03-12 23:58:00,1,21.5,open
2024-03-13 00:00:00,3,-4,
2024-03-13 00:00:00,3,-5,
2024-03-13 00:01:30,1,22.25,shut
";

fn replay(sandbox: &Sandbox, readings: &str, settings: &[&str]) -> Run {
    sandbox.write("replay.yaml", SCENARIO);
    sandbox.write("readings.csv", readings);
    sandbox.run("out", "replay.yaml", settings).remove(0)
}

#[test]
fn readings_are_sent_when_and_by_whom_the_file_says() {
    let sandbox = Sandbox::new();
    let run = replay(&sandbox, READINGS, &[]);
    let messages = run.table("messages");
    let sent = messages
        .iter()
        .map(|row| ["time_s", "node", "payload_bytes"].map(|column| row.number(column).round()));
    assert_eq!(
        Vec::from_iter(sent),
        [[0.0, 1.0, 11.0], [120.0, 3.0, 3.0], [120.0, 3.0, 3.0], [210.0, 1.0, 11.0]]
    );
    assert_eq!(run.row.number("messages_delivered"), 4.0);

    assert!(
        sandbox
            .exits_with(0, &["check", "replay.yaml"])
            .contains("such as `open` in line 2, are sent as text")
    );

    let published = "Weather, north mast\r\n\r\nDate;Time;Mote ID;T;State\r\n13/03/2024;00:01:30;1;22,25;shut\r\n\
        13/03/2024;00:00:00;3;-5;NA\r\n13/03/2024;00:00:45;1;;\r\n13/03/2024;00:00:00;3;-4;\r\n12/03/2024;23:58:00;1;21,5;open\r\n";
    let again = replay(&sandbox, published, &[]);
    assert_ne!(run.folder, again.folder);
    let captures = [run, again].map(|run| std::fs::read(run.folder.join("air.pcap")).unwrap());
    assert!(captures[0] == captures[1]);
}

#[test]
fn a_doubtful_or_unfitting_file_is_refused_before_anything_runs() {
    let sandbox = Sandbox::new();
    sandbox.write("replay.yaml", SCENARIO);
    sandbox.write("readings.csv", "time,sensor,value\n01/02/2024 10:00,a,1\n02/02/2024 10:00,b,1\n");
    let errors = sandbox.exits_with(2, &["run", "replay.yaml"]);
    assert!(errors.contains("readings.csv: line 2: the date `01/02/2024 10:00` is ambiguous"), "{errors}");
    let order = "--set=traffic.format.date_order=DMY";
    assert!(
        sandbox.exits_with(2, &["run", "replay.yaml", order, "--set=network.nodes=2"]).contains("at least 3")
    );
    assert!(!sandbox.path("results").exists());
    assert!(sandbox.exits_with(0, &["check", "replay.yaml", order]).contains("the readings span 1d"));
}
