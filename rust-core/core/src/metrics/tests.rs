use super::results::percentile_ms;
use super::*;
use crate::device::Basis;
use crate::radio::RadioPower;
use crate::table::{Cell, Table};

const HANDSHAKE: Purpose = Purpose::Handshake { initiator: 1, responder: 0 };

fn at(ms: u64) -> Time {
    Time(Duration::from_millis(ms))
}

/// A root and one sensor, whose radio draws 3 W to send and 1 W otherwise.
fn recorder() -> Recorder {
    let mut recorder = Recorder::new(Scope { computes: true, shakes_hands: true, ..Scope::NOTHING });
    let radio = Some(RadioRecord::new(Some(RadioPower { sending_w: 3.0, listening_w: 1.0 })));
    recorder.add_node(0, NodeRecord { is_root: true, radio: radio.clone(), ..NodeRecord::default() });
    recorder.add_node(1, NodeRecord { parent: Some(0), radio, ..NodeRecord::default() });
    recorder
}

fn work(queued: u64, start: u64, cost: u64) -> Event {
    Event::Work(Work {
        purpose: HANDSHAKE,
        algorithm: "X",
        operation: "sign",
        queued: at(queued),
        start: at(start),
        cost: Duration::from_millis(cost),
        basis: Basis::Measured,
        power_w: Some(2.0),
        ok: true,
        output_bytes: 0,
    })
}

fn cell(results: &Results, column: &str) -> Option<f64> {
    results.row.iter().find(|(name, _)| name == column).unwrap().1.number()
}

fn column(results: &Results, file: &str, name: &str) -> Vec<Cell> {
    let table: &Table = &results.tables.iter().find(|(name, _)| *name == file).unwrap().1;
    let index = table.columns().iter().position(|column| column == name).unwrap();
    table.rows().iter().map(|row| row[index].clone()).collect()
}

#[test]
fn an_unfinished_handshake_counts_as_infinitely_slow() {
    let times = |unfinished: u64| {
        (1..=20).map(move |ms| (ms <= 20 - unfinished).then_some(Duration::from_millis(ms)))
    };
    assert_eq!([0, 1, 2].map(|n| percentile_ms(times(n), 95)), [Some(19.0), Some(19.0), None]);
    assert_eq!(percentile_ms(times(2), 50), Some(10.0));
}

#[test]
fn a_handshake_splits_into_computing_waiting_and_network_and_the_root_spends_nothing() {
    let mut recorder = recorder();
    recorder.record(at(100), 1, &Event::HandshakeAttempt { peer: 0 });
    recorder.record(at(100), 1, &work(100, 100, 200));
    recorder.record(at(400), 0, &work(400, 450, 100));
    let datagram = recorder.datagram_sent(at(300), 1, 0, 10, HANDSHAKE);
    recorder.frame_sent(1, 20, Duration::from_millis(50), Some(datagram));
    let radio = recorder.node_mut(1).radio.as_mut().unwrap();
    radio.enter(at(300), RadioState::Sending);
    radio.enter(at(350), RadioState::Listening);
    recorder.record(at(1100), 1, &Event::HandshakeCompleted { peer: 0 });

    let results = recorder.finish(at(2000), false);

    let split = ["total_ms", "crypto_ms", "cpu_wait_ms", "network_ms"];
    assert_eq!(
        split.map(|name| column(&results, "handshakes.csv", name)[0].number().unwrap()),
        [1000.0, 300.0, 50.0, 650.0]
    );
    assert_eq!(cell(&results, "crypto_energy_j"), Some(0.4));
    assert_eq!(cell(&results, "radio_energy_j"), Some(2.1));
    assert_eq!(cell(&results, "energy_per_handshake_j"), Some(0.5));
    assert_eq!(cell(&results, "channel_busy_ratio"), Some(0.0125));
    assert_eq!(cell(&results, "delivery_ratio"), None);
}

#[test]
fn work_stops_with_the_node() {
    let mut recorder = recorder();
    recorder.record(at(0), 1, &work(0, 0, 400));
    recorder.record(at(0), 1, &work(0, 400, 400));
    recorder.node_mut(1).killed = Some(at(100));
    let results = recorder.finish(at(2000), true);
    assert_eq!(cell(&results, "crypto_energy_j"), Some(0.2));
    assert_eq!(cell(&results, "nodes_joined"), Some(0.0));
}

#[test]
fn a_message_is_blamed_on_the_segment_that_did_not_arrive() {
    let mut recorder = recorder();
    let message = recorder.message_generated(at(0), 1, &[0], b"reading");
    let [first, second] = [0, 1].map(|ms| recorder.datagram_sent(at(ms), 1, 0, 9, Purpose::Message(message)));
    // Only the first one's acknowledgement was lost.
    recorder.datagram_arrived(at(5), first);
    recorder.datagram_lost(first, Loss::NoAck);
    recorder.datagram_lost(second, Loss::MacQueueFull);
    recorder.datagram_lost(second, Loss::Reassembly);
    let changed = recorder.message_generated(at(9), 1, &[0], b"reading");
    recorder.record(at(10), 0, &Event::Deliver { peer: 1, message: changed, payload: b"READING".to_vec() });

    let results = recorder.finish(at(100), true);

    assert_eq!(column(&results, "messages.csv", "outcome"), ["mac_queue_full".into(), "corrupted".into()]);
    assert_eq!(cell(&results, "lost_mac_queue_full"), Some(1.0));
}
