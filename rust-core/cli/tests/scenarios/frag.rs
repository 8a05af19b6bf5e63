use pqsim_needs::needs;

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

#[test]
fn each_way_to_authenticate_is_broken_down_by_message() {
    let contents = |flags: &str| {
        let rows = frag(&format!("--kem ML-KEM-512 --signature ML-DSA-44 {flags}"));
        let describe = |row: &Row| {
            let has = |column| u8::from(row.number(column) > 0.0);
            format!(
                "{} {} {}{}",
                row.text("message"),
                row.text("kem_bytes"),
                has("certificate_bytes"),
                has("signature_bytes")
            )
        };
        Vec::from_iter(rows.iter().map(describe)).join(", ")
    };
    assert_eq!(
        contents("--authentication kem"),
        "message_1 800 00, message_2 768 10, message_3 768 10, message_4 768 00, message_5 0 00, total 3104 10"
    );
    assert_eq!(
        contents("--authentication psk --combined-request"),
        "message_1 800 00, message_2 768 00, message_3 0 00, response 0 00, total 1568 00"
    );
}

/// The manual's page on handshakes explains each difference.
#[needs(reference)]
#[test]
fn static_diffie_hellman_differs_from_two_nrf52840s_only_as_the_manual_says() {
    let file = std::fs::read(pqsim_testing::reference("real-networks/edhoc-dtls-nrf52840.csv")).unwrap();
    let measured = parse_csv(&file).remove(0);
    let list = |column| measured.text(column).split(' ').map(|size| size.parse::<f64>().unwrap());
    let rows = frag(
        "--kem ECDH-P256 --authentication static-dh --credentials raw-key --long-addresses --rpl-option false",
    );
    let (checksum, flow_label) = (2.0, 3.0);
    // message_4, and what CoAP's Content-Format option and payload marker add.
    let extras = [(0.0, 1.0), (0.0, 1.0), (0.0, 1.0), (9.0, 3.0)];
    let theirs = list("message_content_B").zip(list("pcap_frame_lengths_B"));
    for ((row, (content, frame)), (message_4, coap)) in rows.iter().zip(theirs).zip(extras) {
        assert_eq!(row.number("message_bytes"), content + message_4);
        assert_eq!(row.number("psdu_bytes"), frame + checksum + flow_label + coap + message_4);
    }
    assert_eq!(rows[4].number("data_frames"), measured.number("frames"));
}

/// The manual's page on DTLS explains each difference.
#[needs(reference)]
#[test]
fn dtls_differs_from_two_nrf52840s_only_as_the_manual_says() {
    let file = std::fs::read(pqsim_testing::reference("real-networks/edhoc-dtls-nrf52840.csv")).unwrap();
    for (measured, credentials) in parse_csv(&file)[1..].iter().zip(["raw-key", "by-value"]) {
        let rows = frag(&format!(
            "--protocol dtls13 --kem ECDH-P256 --signature ECDSA-P256 --credentials {credentials} --block-size 1024"
        ));
        let theirs: Vec<f64> =
            measured.text("message_content_B").split(' ').map(|size| size.parse().unwrap()).collect();
        let [hello, retry, second_hello, servers @ .., finished, ack] = &theirs[..] else {
            panic!("{theirs:?}")
        };
        // An entry in a Certificate holds a raw key with 26 bytes about its algorithm.
        let is_raw = credentials == "raw-key";
        let presented = |row: &Row| row.number("certificate_bytes") + if is_raw { 26.0 } else { 0.0 };
        let their_presented = if is_raw { 91.0 } else { 852.0 };
        // Seven more cipher suites, three more groups, and the modes of pre-shared keys.
        let offers = 14.0 + 6.0 + 7.0;
        // Three records' overheads are saved. The request and the client's type of certificate are added.
        let mutual = -3.0 * 22.0 + 23.0 + if is_raw { 5.0 } else { 0.0 };
        let expected = [
            hello - offers,
            retry - 1.0,
            second_hello - offers - 1.0,
            servers.iter().sum::<f64>() + mutual - their_presented + presented(&rows[3]),
            finished + (12.0 + 9.0 + presented(&rows[4])) + (12.0 + 4.0 + 71.0),
            *ack,
        ];
        // An ECDSA signature in DER varies by a byte either way.
        for ((row, expected), spread) in rows.iter().zip(expected).zip([0.0, 0.0, 0.0, 2.0, 1.0, 0.0]) {
            let own = row.number("message_bytes");
            assert!((own - expected).abs() <= spread, "{}: {own} for {expected}", row.text("message"));
        }
    }
}
