use crate::support::Sandbox;

#[test]
fn bad_settings_are_refused_with_their_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("roads.net.xml", "<net/>");
    sandbox.write("lost.sumocfg", r#"<configuration><net-file value="gone.net.xml"/></configuration>"#);
    for (scenario, setting, cause) in [
        ("line", "simulator=veins", "Veins runs only"),
        ("line", "network.range=100m", "network.range does not apply to a network of the kind `mesh`"),
        ("line", "network.layout={kind: highway}", "for networks of the kind `v2x`"),
        ("line", "network.layout.lanes=2", "lanes does not apply"),
        ("highway", "network.rpl.objective=of0", "network.rpl does not apply"),
        ("highway", "network.layout={kind: grid}", "vehicles drive on"),
        ("highway", "network.layout.spacing=5m", "spacing does not apply"),
        ("highway", "network.layout.speed=25", "needs a unit"),
        ("highway", "network.layout={kind: sumo}", "needs `config`"),
        ("highway", "network.layout={kind: sumo, config: none.sumocfg}", "none.sumocfg: cannot open"),
        ("highway", "network.layout={kind: sumo, config: roads.net.xml}", "names no net-file"),
        ("highway", "network.layout={kind: sumo, config: lost.sumocfg}", "gone.net.xml"),
        ("highway", "network.radio.rate=11Mbps", "802.11p has no rate"),
        ("highway", "network.roadside_units=[{x: 1m}]", "`y` is missing"),
        ("highway", "network.nodes=20001", "out of range"),
        ("highway", "network.limits.mac_queue=2", "one message takes up to 3"),
        ("highway", "security.protocol=edhoc", "vehicles run"),
        ("highway", "security.certificates.countersignature=Falcon-513", "the nearest is `Falcon-512`"),
        (
            "highway",
            "security={protocol: kem-broadcast, kem: Classic-McEliece-6688128}",
            "a broadcast can have 255",
        ),
        (
            "highway",
            "security={protocol: kem-broadcast, kem_broadcast: {announcers: roadside-units}}",
            "no roadside units",
        ),
        ("highway", "security={certificate_every: 5, certificates: {interval: 1s}}", "not both"),
        ("highway", "network.density=40/km", "is 120 cars, but network.nodes is 60"),
        ("highway", "network.density=40", "needs a unit"),
        ("urban", "network.density=40/km", "SUMO decides"),
        ("highway", "network.radio.buildings=true", "cannot follow SUMO's polygons"),
        ("highway", "network.radio.path_loss=two-ray-interference", "only Veins has"),
        ("highway", "security.certificates.implicit=true", "Falcon-512 needs explicit ones"),
        ("highway", "security.certificates={chain: 1, countersignature: Falcon-512}", "no chain"),
        ("highway", "security.groups={old: {nodes: [1]}}", "give their `share`"),
        ("highway", "traffic.largest_payload=100B", "less than the payload"),
        ("safety", "traffic.payload=4B", "go by the position in a beacon"),
        ("highway", "duration=300d", "beacons; the limit"),
    ] {
        let output = sandbox.pqsim(&["run", scenario, "--set", setting]);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && message.contains(cause), "{setting}: {message}");
        assert!(!sandbox.path("results").exists());
    }
}

#[test]
fn without_veins_a_run_and_the_doctor_say_what_is_missing() {
    let sandbox = Sandbox::new();
    let without = |arguments: &[&str]| sandbox.command(arguments).env_remove("VEINS_DIR").output().unwrap();
    let run = without(&["run", "highway", "--set", "simulator=veins"]);
    assert!(
        run.status.code() == Some(1) && String::from_utf8_lossy(&run.stderr).contains("VEINS_DIR is not set")
    );
    assert!(!sandbox.path("results").exists());
    let doctor = without(&["doctor", "--format", "csv"]);
    assert!(
        doctor.status.success() && String::from_utf8_lossy(&doctor.stdout).contains("VEINS_DIR is not set")
    );
}
