//! What cars do about a loaded channel, a loaded CPU and each other's signatures. Here every car hears every frame.

use pqsim_sim::accounts::{Results, column};

use crate::{IDEAL, number, run};

/// `keys` go into `network`, and `more` at the top.
fn road(cars: u32, keys: &str, more: &str) -> Results {
    let network =
        format!("network: {{kind: v2x, nodes: {cars}, layout: {{length: 70m, speed: 0m/s}}, {keys}}}");
    run(&format!("{IDEAL}engine: {{crypto: modelled}}\n{network}\n{more}"))
}

#[track_caller]
fn assert_near(found: f64, expected: f64, share: f64) {
    assert!((found / expected - 1.0).abs() <= share, "{found} is not {expected}");
}

const PLAIN: &str = "security: {protocol: none}\n";
/// Of a plain beacon of 1,000 B, in a frame of 1,048 B.
const AIRTIME_S: f64 = 1448e-6;

#[test]
fn j2945_stretches_the_interval_with_the_cars_within_100_m() {
    for (cars, interval_ms) in [(20, 100.0), (51, 200.0)] {
        let results = road(cars, "congestion_control: j2945", &format!("{PLAIN}duration: 5s"));
        assert_near(number(&results, column::beacon_interval_ms), interval_ms, 0.01);
    }
}

#[test]
fn adaptive_dcc_is_at_its_fixed_point_after_the_warm_up_and_stays_there() {
    for (payload, seconds) in [(1000, 6), (1000, 24), (6000, 8)] {
        let more = format!("{PLAIN}duration: {seconds}s\ntraffic: {{payload: {payload}B, interval: 50ms}}");
        let results = road(30, "congestion_control: etsi-dcc", &more);
        // Each duty cycle is β (0.68 - busy) / α, and thirty of them make the load.
        assert_near(
            number(&results, column::channel_busy_ratio),
            0.68 * 30.0 * 0.0012 / (0.016 + 30.0 * 0.0012),
            0.03,
        );
    }
}

#[test]
fn reactive_dcc_gives_each_fragment_its_states_interval() {
    let reactive = |cars, payload| {
        road(
            cars,
            "congestion_control: etsi-dcc-reactive",
            &format!("{PLAIN}duration: 6s\ntraffic: {{payload: {payload}B}}"),
        )
    };
    assert_near(number(&reactive(3, 5000), column::beacon_interval_ms), 300.0, 0.02);
    // Only the state from 30 to 40 %, with its 200 ms, makes a load that it is meant for.
    assert_near(number(&reactive(47, 1000), column::channel_busy_ratio), 47.0 * AIRTIME_S / 0.2, 0.06);
}

#[test]
fn a_cam_comes_every_four_metres_or_every_second_and_payloads_vary() {
    for (speed, interval_ms) in [("25m/s", 200.0), ("0m/s", 1000.0)] {
        let results = run(&format!(
            "{PLAIN}duration: 20s\nnetwork: {{kind: v2x, nodes: 2, range: 100km, layout: {{length: 100km, speed: {speed}}}}}\n\
             traffic: {{beacons: cam, payload: 200B, largest_payload: 600B}}"
        ));
        assert_near(number(&results, column::beacon_interval_ms), interval_ms, 0.01);
        assert_near(
            number(&results, column::bytes_on_air) / number(&results, column::frames_on_air),
            448.0,
            0.1,
        );
    }
}

#[test]
fn gaps_ages_and_awareness_follow_from_the_loss() {
    let results =
        road(6, "", &format!("{PLAIN}duration: 60s\nfaults: {{loss: 40%}}\ntraffic: {{freshness: 300ms}}"));
    // A neighbour is unknown after three losses in a row, and 6.4 % of the gaps span that many.
    assert_near(1.0 - number(&results, column::awareness_ratio), 0.064, 0.1);
    assert_near(number(&results, column::gap_p95_ms), 400.0, 0.02);
    assert_near(number(&results, column::age_p50_ms), 100.0 * 0.5 / 0.6, 0.03);
}

#[test]
fn repair_fragments_make_up_for_lost_ones() {
    let more = format!("{PLAIN}duration: 30s\nfaults: {{loss: 10%}}\ntraffic: {{payload: 4000B}}");
    for (share, delivered) in [("0", 0.729), ("30%", 0.9477)] {
        let results = road(4, &format!("radio: {{largest_frame: 1500B, repair_fragments: {share}}}"), &more);
        assert_near(number(&results, column::delivery_ratio), delivered, 0.025);
    }
}

#[test]
fn verifying_on_demand_spares_the_cpu_and_lets_far_forgeries_in() {
    let on_demand = |policy: &str, tamper: &str| {
        road(
            8,
            "",
            &format!(
                "duration: 3s\nsecurity: {{signature: Ed25519, verification: {policy}}}\nfaults: {{tamper: {tamper}}}"
            ),
        )
    };
    let unverified = ["{within: 100m}", "{within: 0m}", "{within: 0m, beyond: 25%}"]
        .map(|policy| number(&on_demand(policy, "0"), column::unverified_ratio));
    assert!(unverified[..2] == [0.0, 1.0] && (unverified[2] - 0.75).abs() < 0.03, "{unverified:?}");
    assert!(number(&on_demand("{within: 0m}", "1"), "lost_corrupted") > 500.0);
}

#[test]
fn a_mixed_fleet_accepts_only_what_each_group_supports_until_it_migrates() {
    let fleet = |changes: &str| {
        let security = format!(
            "security: {{signature: ECDSA-P256, suites: {{pq: {{signature: Falcon-512}}}}, changes: {changes}, groups: \
             {{dual: {{share: 25%, supports: [pq, default]}}, strict: {{share: 25%, supports: [pq]}}}}}}"
        );
        road(8, "", &format!("duration: 4s\nwarm_up: 2s\n{security}"))
    };
    let mixed = fleet("[]");
    let (_, groups) = mixed.tables.iter().find(|(name, _)| *name == "groups.csv").unwrap();
    let aware = groups
        .rows()
        .iter()
        .filter(|row| row[3].number() == Some(1.0))
        .map(|row| format!("{}>{}", row[0], row[1]));
    let expected =
        ["dual>dual", "dual>strict", "strict>dual", "strict>strict", "others>dual", "others>others"];
    assert_eq!(Vec::from_iter(aware), expected);
    // Four cars with Falcon reach three others each, and four with ECDSA five.
    assert_near(number(&mixed, column::awareness_ratio), (4.0 * 3.0 + 4.0 * 5.0) / 56.0, 1e-5);
    assert!(number(&mixed, "lost_unsupported_signature") > 0.0);
    assert_eq!(number(&fleet("[{time: 1s, supports: [pq]}]"), column::awareness_ratio), 1.0);
}
