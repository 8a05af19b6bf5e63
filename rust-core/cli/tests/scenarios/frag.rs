use crate::support::{Row, Sandbox, parse_csv};

fn frag(arguments: &str) -> Vec<Row> {
    let arguments: Vec<_> = ["frag", "--format", "csv"].into_iter().chain(arguments.split(' ')).collect();
    parse_csv(&Sandbox::new().succeed(&arguments).stdout)
}

/// The file has ns-3.44's own counts. ns3-module/test compares every size with a live ns-3.
#[test]
fn one_datagram_equals_the_recorded_ns3() {
    for expected in parse_csv(include_bytes!("ns3-frames.csv")) {
        let (bytes, addressing) = (expected.text("udp_payload_bytes"), expected.text("addressing"));
        let row = frag(&format!("--link 6lowpan --bytes {bytes} --addressing {addressing}")).remove(0);
        for column in ["data_frames", "psdu_bytes", "bytes_on_air"] {
            assert_eq!(row.text(column), expected.text(column), "{column} of {bytes} B, {addressing}");
        }
        assert!((row.number("airtime_ms") - 0.032 * row.number("bytes_on_air")).abs() < 1e-9);
    }
}

#[test]
fn long_addresses_and_link_security_leave_the_room_of_rfc_4944() {
    // 104 bytes without security, and 21 fewer with a 16-byte integrity code. The compressed headers take 12.
    for (flags, room) in [("--long-addresses", 104), ("--long-addresses --link-security 16", 83)] {
        let rows = frag(&format!("{flags} --bytes {}-{}", room - 12, room - 11));
        assert_eq!((rows[0].text("psdu_bytes"), rows[1].text("data_frames")), ("127", "2"));
    }
}

#[test]
fn the_layers_add_up_to_the_bytes_on_the_air() {
    for flags in ["--hops 3 --addressing global --bytes 64,3000", "--link 802.11p --credentials by-reference"]
    {
        for row in frag(&format!("--kem hqc_128 --signature Falcon-512 {flags}")) {
            let is_layer = |column: &&str| {
                column.ends_with("_bytes") && !["message_bytes", "psdu_bytes"].contains(column)
            };
            let layers: f64 = row
                .columns()
                .filter(is_layer)
                .filter_map(|column| row.text(column).parse::<f64>().ok())
                .sum();
            assert_eq!(layers, row.number("bytes_on_air"), "{}", row.text("message"));
        }
    }
}

#[test]
fn a_handshake_and_a_reading_equal_the_simulated_ones() {
    let run =
        Sandbox::new().run_line(&["network.nodes=2", "traffic.start_window=5min", "traffic.interval=1h"]);
    let datagrams = run.table("datagrams");
    let rows = frag("--kem ML-KEM-512 --signature ML-DSA-44 --bytes 64");
    for (purpose, row) in [("handshake", &rows[4]), ("message", &rows[5])] {
        let simulated: Vec<_> = datagrams.iter().filter(|row| row.text("purpose") == purpose).collect();
        assert_eq!(simulated.len() as f64, row.number("datagrams"));
        assert_eq!(
            simulated.iter().map(|row| row.number("bytes_on_air")).sum::<f64>(),
            row.number("bytes_on_air")
        );
    }
}

#[test]
fn loss_on_80211p_is_not_retried() {
    let row = frag("--link 80211p --bytes 5000 --loss 10%").remove(0);
    assert_eq!((row.text("expected_transmissions"), row.text("delivery_probability")), ("3", "0.729"));
}

/// The sizes are those that another encoder gives for Vanetza's ASN.1 module.
#[test]
fn a_vehicles_message_is_ieee_1609_2_and_is_set_beside_lte_v2xs_blocks() {
    let signed = |more: &str| frag(&format!("--link 80211p --bytes 100 --signature {more}")).remove(0);
    let [digest, implicit] = ["ECDSA-P256 --credentials by-reference", "ECDSA-P256 --implicit"].map(signed);
    assert_eq!([&digest, &implicit].map(|row| row.number("message_bytes")), [193.0, 264.0]);
    assert_eq!((implicit.text("certificate_bytes"), implicit.text("fits_lte_v2x_10mhz")), ("77", "yes"));
    let falcon = signed("Falcon-512 --credentials by-reference");
    assert_eq!(["fits_lte_v2x_10mhz", "fits_lte_v2x_20mhz"].map(|column| falcon.text(column)), ["no", "yes"]);
}

#[test]
fn repair_fragments_let_some_be_lost() {
    let row =
        frag("--link 80211p --bytes 4000 --largest-frame 1500 --repair-fragments 30% --loss 10%").remove(0);
    // 0.9^4 + 4 × 0.1 × 0.9^3
    assert_eq!((row.text("data_frames"), row.text("delivery_probability")), ("4", "0.9477"));
}
