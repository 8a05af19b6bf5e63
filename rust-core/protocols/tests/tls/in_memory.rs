use pqsim_base::random::stream;
use pqsim_base::time::Time;
use pqsim_crypto::{Kind, Signer, schemes};
use pqsim_protocols::Algorithms;
use pqsim_protocols::HandshakeFailure::{self, *};
use pqsim_protocols::tls::{
    Client, Defect, Deployment, Failure, Negotiated, Server, Session, Settings, TooLarge, check_sizes,
};
use rand::RngExt;

use crate::{cpu, job, suite};

#[derive(Debug, PartialEq)]
struct Exchange {
    /// The client's first.
    flights: Vec<Vec<u8>>,
    /// What the client and the server were charged for.
    operations: [Vec<String>; 2],
    outcome: Result<Negotiated, HandshakeFailure>,
}

/// Shakes hands and, if that succeeds, checks that a reading gets through. `alter` is given each flight with its number.
fn exchange(client: &Client, server: &Server, mut alter: impl FnMut(usize, &mut Vec<u8>)) -> Exchange {
    let mut cpus = [cpu(1), cpu(0)];
    let (session, hello) = Session::connect(client, stream(1, 1, "tls"), Time::ZERO, &mut job(&mut cpus[0]));
    let mut sessions = [session, Session::accept(server, stream(1, 0, "tls"))];
    let (mut flights, mut flight, mut failure) = (Vec::new(), hello.records, None);
    while !flight.is_empty() {
        alter(flights.len(), &mut flight);
        flights.push(std::mem::take(&mut flight));
        let to = flights.len() % 2;
        for segment in flights[flights.len() - 1].chunks(1448) {
            let output = sessions[to].receive(Time::ZERO, &mut job(&mut cpus[to]), segment);
            flight.extend(output.records);
            if let Some(Failure::Found(cause)) = output.failure {
                failure.get_or_insert(cause);
            }
            if output.failure.is_some() {
                break;
            }
        }
        if failure.is_some() {
            break;
        }
    }
    let failure = failure.or(sessions.iter().any(Session::is_handshaking).then_some(Timeout));
    if failure.is_none() {
        let records = sessions[0].send(Time::ZERO, &mut job(&mut cpus[0]), b"reading");
        assert_eq!(sessions[1].receive(Time::ZERO, &mut job(&mut cpus[1]), &records).plaintext, b"reading");
    }
    let operations = cpus.map(|mut cpu| {
        cpu.take_log().iter().map(|work| format!("{} {}", work.algorithm, work.operation)).collect()
    });
    let outcome = failure.map_or_else(|| Ok(sessions[0].negotiated(client).unwrap()), Err);
    Exchange { flights, operations, outcome }
}

fn ends(settings: Settings, suites: &[Algorithms], supported: [&[usize]; 2]) -> (Client, Server) {
    let mut deployment = Deployment::new(1, settings, suites);
    (deployment.client(1, supported[0]), deployment.server(0, supported[1]))
}

fn shake(settings: Settings, algorithms: Algorithms) -> Exchange {
    let (client, server) = ends(settings, &[algorithms], [&[0], &[0]]);
    exchange(&client, &server, |_, _| {})
}

fn mutual() -> Settings {
    Settings { client_certificates: true, ..Settings::default() }
}

#[test]
fn every_algorithm_that_fits_completes_and_the_others_are_refused() {
    let settings = Settings { intermediates: 0, ..mutual() };
    let mut refused = Vec::new();
    for scheme in schemes().iter().filter(|scheme| scheme.signatures_per_key().is_none()) {
        let algorithms = match scheme.kind {
            Kind::Kem => suite(scheme.name, "Ed25519"),
            Kind::Signature => suite("X25519", scheme.name),
        };
        match check_sizes(&settings, &algorithms.kem, &algorithms.signer) {
            Ok(()) => assert!(shake(settings.clone(), algorithms.modelled()).outcome.is_ok(), "{scheme}"),
            Err(_) => refused.push(scheme.family),
        }
    }
    assert_eq!(refused, ["Classic-McEliece"; 10]);
}

#[test]
fn the_limit_on_a_chain_is_where_rustls_has_it() {
    let algorithms = suite("X25519", "ML-DSA-87").modelled();
    for (intermediates, fits) in [(7, true), (8, false)] {
        let settings = Settings { intermediates, ..Settings::default() };
        let checked = check_sizes(&settings, &algorithms.kem, &algorithms.signer);
        assert_eq!(!matches!(checked, Err(TooLarge::Chain { .. })), fits);
        assert_eq!(shake(settings, algorithms.clone()).outcome.is_ok(), fits);
    }
}

#[test]
fn each_side_is_charged_for_what_it_computes() {
    let authorities = ["ML-DSA-87", "Falcon-512"].map(|name| Signer::from_name(name).unwrap()).to_vec();
    let [client, server] =
        shake(Settings { authorities, ..Settings::default() }, suite("X25519+HQC-128", "ML-DSA-44"))
            .operations;
    assert_eq!(server, ["X25519 encaps", "HQC-128 encaps", "ML-DSA-44 sign"]);
    let key_exchange = ["X25519 keygen", "HQC-128 keygen", "X25519 decaps", "HQC-128 decaps"];
    assert_eq!(client[..4], key_exchange);
    assert_eq!(client[4..], ["Falcon-512 verify", "ML-DSA-87 verify", "ML-DSA-44 verify"]);
}

#[test]
fn a_seed_gives_the_same_bytes() {
    let run =
        || shake(Settings { resumption: true, ..mutual() }, suite("ML-KEM-512", "ECDSA-P256+ML-DSA-44"));
    assert!(run().outcome.is_ok());
    assert_eq!(run(), run());
}

#[test]
fn a_bad_certificate_fails_with_its_cause() {
    for (defect, cause) in [
        (Defect::Expired, ExpiredCertificate),
        (Defect::WrongName, WrongName),
        (Defect::UnknownIssuer, UnknownIssuer),
        (Defect::Altered, BadCertificate),
        (Defect::WrongKey, BadSignature),
    ] {
        let algorithms = suite("ML-KEM-512", "ML-DSA-44");
        for algorithms in [algorithms.clone(), algorithms.modelled()] {
            let server = Settings { server_defect: Some(defect), ..Settings::default() };
            assert_eq!(shake(server, algorithms.clone()).outcome, Err(cause));
            if defect != Defect::WrongName {
                assert_eq!(
                    shake(Settings { client_defect: Some(defect), ..mutual() }, algorithms).outcome,
                    Err(cause)
                );
            }
        }
    }
}

#[test]
fn a_flipped_bit_in_a_key_share_or_an_encrypted_flight_fails_the_handshake() {
    let (client, server) = ends(mutual(), &[suite("ML-KEM-512", "Ed25519")], [&[0], &[0]]);
    let mut random = stream(1, 0, "flips");
    for trial in 0..60 {
        let flip = |number, flight: &mut Vec<u8>| {
            if number == trial % 3 {
                // The second half has no plaintext record's header, whose version nothing checks.
                let place = random.random_range(flight.len() / 2 + 100..flight.len());
                flight[place] ^= 1 << random.random_range(0..8);
            }
        };
        assert!(exchange(&client, &server, flip).outcome.is_err(), "trial {trial}");
    }
}

#[test]
fn resuming_and_leaving_out_intermediates_save_their_bytes_and_their_work() {
    let algorithms = suite("ML-KEM-768", "ML-DSA-65");
    let (client, server) = ends(
        Settings { resumption: true, ..Settings::default() },
        std::slice::from_ref(&algorithms),
        [&[0], &[0]],
    );
    let [full, resumed] = [(); 2].map(|()| exchange(&client, &server, |_, _| {}));
    assert!(!full.outcome.unwrap().resumed && resumed.outcome.unwrap().resumed);
    assert_eq!(
        resumed.operations,
        [vec!["ML-KEM-768 keygen", "ML-KEM-768 decaps"], vec!["ML-KEM-768 encaps"]]
    );
    assert!(resumed.flights[1].len() < 1088 + 300);

    let short = shake(Settings { send_intermediates: false, ..Settings::default() }, algorithms);
    let saved = full.flights[1].len() - short.flights[1].len();
    assert!((1952 + 3309..1952 + 3309 + 250).contains(&saved), "{saved}");
    assert_eq!(short.operations[0].len(), full.operations[0].len() - 1);
}

#[test]
fn compression_cannot_shrink_keys_and_signatures() {
    let flight = |compression| {
        let settings = Settings { compression, intermediates: 2, ..Settings::default() };
        shake(settings, suite("X25519", "ML-DSA-44")).flights[1].len()
    };
    assert!((1..3 * 200).contains(&(flight(false) - flight(true))));
}

#[test]
fn the_ends_negotiate_each_algorithm() {
    let suites = [suite("X25519", "Ed25519"), suite("HQC-128", "Falcon-512"), suite("BIKE-L1", "MAYO-1")];
    let outcome = |supported| {
        let (client, server) =
            ends(Settings::default(), &suites.clone().map(Algorithms::modelled), supported);
        exchange(&client, &server, |_, _| {})
            .outcome
            .map(|agreed| (agreed.kem, agreed.signature, agreed.retried))
    };
    assert_eq!(outcome([&[1, 0], &[0, 1]]), Ok(("HQC-128".into(), "Falcon-512".into(), false)));
    assert_eq!(outcome([&[1, 0], &[0]]), Ok(("X25519".into(), "Ed25519".into(), true)));
    assert_eq!(outcome([&[1], &[0, 2]]), Err(NoCommonSuite));
}
