use pqsim_needs::needs;

use crate::machine::on_both_simulators;
use crate::support::{Run, Sandbox};

/// One car passes a roadside unit at every distance. Frames are short, and the noise is so low that only the sensitivity
/// decides.
fn pass_by(simulator: &str, radio: &str, metres: u32, seconds: u32) -> Run {
    let sandbox = Sandbox::new();
    let network = format!(
        "network: {{kind: v2x, nodes: 1, range: {metres}m, roadside_units: [{{x: 0m, y: 1.75m}}], radio: {{noise: -103dBm, {radio}}}, \
         layout: {{length: {metres}m, lanes: 1, speed: {speed}m/s}}}}",
        speed = f64::from(metres) / f64::from(seconds)
    );
    sandbox.write("pair.yaml", &format!("duration: {seconds}s\n{network}\nsecurity: {{protocol: none}}\ntraffic: {{payload: 20B, interval: 2ms}}"));
    sandbox.run("out", "pair.yaml", &[simulator]).remove(0)
}

/// The chance that a gamma variable of mean one and shape `m` exceeds `x`, by the series of its distribution.
fn exceeds(m: f64, gamma_of_m_plus_one: f64, x: f64) -> f64 {
    let terms = (1..200).scan(1.0, |term, n| {
        *term *= m * x / (m + f64::from(n));
        Some(*term)
    });
    1.0 - (m * x).powf(m) * (-m * x).exp() / gamma_of_m_plus_one * (1.0 + terms.sum::<f64>())
}

on_both_simulators!(delivery_under_nakagami_fading_follows_the_closed_form);
fn delivery_under_nakagami_fading_follows_the_closed_form(simulator: &str) {
    // 13.01 dBm, less 47.85 dB over the first metre, is -80 dBm here.
    const MEAN_REACH_M: f64 = 181.1;
    let (usual, three) = ([(1.5, 1.329_340), (0.75, 0.919_063)], [(3.0, 6.0); 2]);
    for (key, shapes) in [("", usual), (", nakagami_m: 3", three)] {
        let bands = pass_by(simulator, &format!("sensitivity: -80dBm, fading: nakagami{key}"), 400, 12)
            .table("distances");
        assert!(bands.len() >= 8);
        for band in bands {
            let (from, to) = (band.number("from_m"), band.number("to_m"));
            let chance = |step: u8| {
                let metres = from + (to - from) * (f64::from(step) + 0.5) / 50.0;
                let (m, gamma) = shapes[usize::from(metres >= 80.0)];
                exceeds(m, gamma, (metres / MEAN_REACH_M).powi(2))
            };
            let (expected, found) = ((0..50).map(chance).sum::<f64>() / 50.0, band.number("delivery_ratio"));
            // Three standard deviations of 750 frames.
            assert!((found - expected).abs() < 0.055, "from {from} m{key}: {found}, and not {expected}");
        }
    }
}

on_both_simulators!(two_rays_shorten_the_reach_beyond_the_crossover);
fn two_rays_shorten_the_reach_beyond_the_crossover(simulator: &str) {
    // With antennas of 1 m, 13.01 dBm - 40 log d is -88 dBm at 335 m. In free space it would be 455 m.
    let run = pass_by(simulator, "sensitivity: -88dBm, path_loss: two-ray, antenna_height: 1m", 500, 5);
    let share = run.row.number("messages_delivered") / run.row.number("messages_sent");
    assert!((share * 500.0 - 335.0).abs() < 11.0, "{share}");
}

/// Two streets run 100 m apart, each with a car, and a block of 40 m stands between them.
fn two_streets(kind: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let trip = |edge| format!(r#"<vehicle id="{edge}" depart="0"><route edges="{edge}"/></vehicle>"#);
    sandbox.write("cars.rou.xml", &format!("<routes>{}{}</routes>", trip("A0B0"), trip("A1B1")));
    let block = format!(
        r#"<additional><poly id="b" type="{kind}" shape="-50,30 150,30 150,70 -50,70"/></additional>"#
    );
    sandbox.write("block.poly.xml", &block);
    let files = r#"<net-file value="town.net.xml"/><route-files value="cars.rou.xml"/><additional-files value="block.poly.xml"/>"#;
    sandbox.write("town.sumocfg", &format!("<configuration><input>{files}</input></configuration>"));
    super::roads::generate_grid(&sandbox, "town.net.xml", [2, 2]);
    sandbox.write("town.yaml", "simulator: veins\nduration: 4s\nnetwork: {kind: v2x, layout: {kind: sumo, config: town.sumocfg}}\nsecurity: {protocol: none}");
    sandbox
}

#[needs(veins, sumo, namespaces)]
#[test]
fn a_building_between_two_streets_cuts_their_traffic_off() {
    let sandbox = two_streets("building.yes");
    let delivery = |keys: &[&str]| super::roads::run(&sandbox, "town.yaml", keys)[0].number("delivery_ratio");
    let built = "network.radio.buildings=true";
    assert_eq!([delivery(&["network.radio.buildings=false"]), delivery(&[built])], [1.0, 0.0]);
    // Free space leaves 19 dB to spare, so the block's 34 dB are too much and its walls' 12 dB alone are not.
    assert_eq!(delivery(&[built, "network.radio.wall_loss=6dB", "network.radio.indoor_loss=0dB"]), 1.0);
}

#[needs(sumo)]
#[test]
fn buildings_that_are_left_out_are_named() {
    let said = |kind| two_streets(kind).succeed(&["run", "town.yaml", "--set", "simulator=ns3"]).stderr;
    let warns = |kind| {
        String::from_utf8_lossy(&said(kind)).contains("pass freely through the SUMO scenario's 1 buildings")
    };
    assert_eq!(["building", "water"].map(warns), [true, false]);
}
