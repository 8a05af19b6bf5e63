//! The built-in profiles: their measurements, and the sense of their estimates.

use std::time::Duration;

use pqsim_base::random;
use pqsim_crypto::Operation::{self, Decaps, Encaps, Keygen, Sign, Verify};
use pqsim_crypto::{Scheme, schemes};
use pqsim_device::{self as device, Basis, Cost, LeftOut, Profile};

fn profile(name: &str) -> Profile {
    Profile::builtin(name).unwrap()
}

fn boards() -> impl Iterator<Item = Profile> {
    Profile::builtin_names().into_iter().filter(|name| *name != "ideal").map(profile)
}

fn scheme(name: &str) -> &'static Scheme {
    Scheme::find(name).unwrap()
}

fn cost<'a>(profile: &'a Profile, name: &str, operation: Operation) -> &'a Cost {
    profile.cost(scheme(name), operation).unwrap()
}

fn millis(profile: &Profile, name: &str, operation: Operation) -> f64 {
    cost(profile, name, operation).time.as_secs_f64() * 1e3
}

fn every_cost(profile: &Profile) -> impl Iterator<Item = (&'static Scheme, Operation, &Cost)> {
    schemes().iter().flat_map(move |scheme| {
        scheme
            .kind
            .operations()
            .iter()
            .map(move |&operation| (scheme, operation, profile.cost(scheme, operation).unwrap()))
    })
}

#[test]
fn the_p4_charges_exactly_its_two_measurements() {
    let p4 = profile("esp32-p4");
    let mut stream = random::stream(1, 0, "test");
    let measured = every_cost(&p4).filter(|(.., cost)| cost.basis == Basis::Measured);
    let drawn: Vec<_> =
        measured.map(|(scheme, operation, cost)| (scheme.name, operation, cost.draw(&mut stream))).collect();
    assert_eq!(
        drawn,
        [
            ("ML-KEM-512", Keygen, Duration::from_micros(122_600)),
            ("ML-DSA-44", Sign, Duration::from_micros(490_600))
        ]
    );
    assert!(every_cost(&p4).all(|(.., cost)| cost.energy_basis == Some(Basis::Estimated)));
    assert!(
        every_cost(&p4).flat_map(|(.., cost)| &cost.memory_source).all(|source| source.contains("emulation"))
    );
}

#[test]
fn every_cost_has_a_source_and_every_estimate_a_range() {
    for profile in boards() {
        for (scheme, operation, cost) in every_cost(&profile) {
            let what = format!("{} {scheme} {operation}", profile.name());
            assert!(cost.time > Duration::ZERO && !cost.source.is_empty(), "{what}");
            assert_eq!(cost.range.is_some(), cost.basis.is_uncertain(), "{what}");
            assert!(cost.range.is_none_or(|(low, high)| low < cost.time && cost.time < high), "{what}");
        }
        assert!(profile.cost(scheme("ML-KEM-512"), Sign).is_none() && profile.symmetric_cost(64).is_none());
    }
}

#[test]
fn ideal_costs_nothing() {
    for (.., cost) in every_cost(&profile("ideal")) {
        assert_eq!((cost.time, cost.energy_j(), cost.basis), (Duration::ZERO, Some(0.0), Basis::Ideal));
    }
}

#[test]
fn energy_needs_a_current() {
    for profile in boards() {
        let has_current =
            ["esp32-p4", "esp32-c6", "cortex-m4"].iter().any(|chip| profile.name().starts_with(chip));
        assert!(
            every_cost(&profile).all(|(.., cost)| cost.power_w.is_some() == has_current),
            "{}",
            profile.name()
        );
    }
}

#[test]
fn cycles_run_at_64_mhz_and_diffie_hellman_encapsulates_in_two_steps() {
    let m4 = profile("cortex-m4");
    assert_eq!(cost(&m4, "ML-KEM-512", Keygen).time, Duration::from_secs_f64(392_423.0 / 64e6));
    assert_eq!(cost(&m4, "ECDH-P256", Decaps).time, Duration::from_secs_f64(906_000.0 / 64e6));
    assert_eq!(cost(&m4, "ECDH-P256", Encaps).time, Duration::from_secs_f64(1_233_000.0 / 64e6));
    assert_eq!(
        [Keygen, Encaps, Decaps].map(|operation| cost(&m4, "X25519", operation).basis),
        [Basis::Estimated, Basis::Estimated, Basis::Measured]
    );
    assert_eq!(cost(&m4, "Falcon-512", Sign).memory_bytes, Some(2428 + 39_936));
}

#[test]
fn signing_times_vary_by_seed_around_the_published_mean() {
    let m4 = profile("cortex-m4");
    let sign = cost(&m4, "ML-DSA-44", Sign);
    let draws = |seed| {
        let mut stream = random::stream(seed, 0, "test");
        (0..10_000).map(|_| sign.draw(&mut stream)).collect::<Vec<_>>()
    };
    let first = draws(1);
    assert!(first == draws(1) && first != draws(2));
    let mean = first.iter().sum::<Duration>() / 10_000;
    assert!((mean.div_duration_f64(sign.time) - 1.0).abs() < 0.02);
    assert!(*first.iter().max().unwrap() > 4 * *first.iter().min().unwrap());
}

#[test]
fn a_measurement_beats_an_emulation_which_beats_an_estimate() {
    let c3 = profile("esp32-c3");
    assert_eq!(millis(&c3, "Kyber512", Keygen), 106.0);
    let bases = ["Kyber512", "ML-KEM-512", "NTRU-HRSS-701"].map(|name| cost(&c3, name, Keygen).basis);
    assert_eq!(bases, [Basis::Measured, Basis::Emulated, Basis::Estimated]);
    // Its SHA-2 sets were measured with another library, so liboqs' do not fill their gaps.
    assert_eq!(cost(&c3, "SPHINCS+-SHA2-128f-simple", Keygen).basis, Basis::Estimated);
}

#[test]
fn an_emulations_range_holds_the_models_error_and_an_estimate_inherits_it() {
    let p4 = profile("esp32-p4");
    let error = device::emulation_error();
    let above = |cost: &Cost| cost.range.unwrap().1.div_duration_f64(cost.time);
    let emulated = cost(&p4, "Falcon-512", Sign);
    assert!(error > 1.1 && above(emulated) > error && emulated.code_bytes.is_some());
    let c3 = profile("esp32-c3");
    let [inherited, plain] = [&p4, &c3].map(|board| cost(board, "Falcon-padded-512", Sign));
    assert!(inherited.source.contains("emulated Falcon-512") && above(inherited) > 1.05 * above(plain));
    assert!(
        cost(&p4, "ML-DSA-65", Sign).standard_deviation().unwrap() > cost(&p4, "ML-DSA-65", Sign).time / 3
    );
}

#[test]
fn code_that_fits_the_cache_is_many_times_faster() {
    for (stock, compact) in [("esp32-p4", "esp32-p4-compact"), ("esp32-c6", "esp32-c6-compact")] {
        let [slow, quick] = [stock, compact].map(|name| millis(&profile(name), "ML-KEM-768", Decaps));
        assert!(slow > 10.0 * quick, "{stock}: {slow} and {quick} ms");
    }
}

#[test]
fn an_esp32_with_ecc_hardware_does_p256_at_espressifs_speed() {
    // ESP-IDF's manual gives the verifications. Its tests allow the slower C6 8.4 ms to multiply and 27 to verify.
    for (name, verify_ms) in [("esp32-p4", 10.3), ("esp32-c5", 5.6), ("esp32-c6", 21.5)] {
        let chip = profile(name);
        assert!((millis(&chip, "ECDSA-P256", Verify) - verify_ms).abs() < 1e-6, "{name}");
        assert!(millis(&chip, "ECDSA-P256", Sign) < verify_ms, "{name}");
        let [keygen, encaps, derive] = [Keygen, Encaps, Decaps].map(|step| millis(&chip, "ECDH-P256", step));
        assert!(derive < verify_ms / 2.0 && (encaps - keygen - derive).abs() < 1e-6, "{name}");
        let multiplication = cost(&chip, "ECDH-P256", Decaps);
        assert_eq!(multiplication.basis, Basis::Estimated);
        assert_eq!(multiplication.range.unwrap().1, Duration::from_micros(8400));
        assert_eq!(multiplication.standard_deviation(), None, "a range is no spread");
        assert!(millis(&chip, "RSA-3072", Verify) < 45.0, "{name}");
        assert!(millis(&chip, "X25519", Decaps) > 5.0 * verify_ms, "the hardware has no X25519");
    }
}

#[test]
fn the_raspberry_pi_is_timed_natively() {
    let pi = profile("raspberry-pi-4");
    for (scheme, operation, cost) in every_cost(&pi).filter(|(.., cost)| cost.basis == Basis::Measured) {
        let is_native =
            ["liboqs 0.14 speed test", "OpenSSL 3.3.2"].iter().any(|code| cost.source.contains(code));
        assert!(is_native, "{scheme} {operation}: {}", cost.source);
    }
    // An abstract of another study, with liboqs on a Pi 4 Model B, gives 56 and 159 µs.
    assert!((millis(&pi, "ML-KEM-512", Decaps) / 0.056 - 1.0).abs() < 0.15);
    assert!((millis(&pi, "Dilithium2", Verify) / 0.159 - 1.0).abs() < 0.15);
    // One core keeps up with 110 cars at 10 Hz, wherever in its range ECDSA is.
    assert!(cost(&pi, "ECDSA-P256", Verify).range.unwrap().1 * 1100 < Duration::from_secs(1));
}

#[test]
fn larger_parameter_sets_take_longer() {
    let ladders: [&[&str]; 12] = [
        &["ML-KEM-512", "ML-KEM-768", "ML-KEM-1024"],
        &["Kyber512", "Kyber768", "Kyber1024"],
        &["HQC-128", "HQC-192", "HQC-256"],
        &["BIKE-L1", "BIKE-L3", "BIKE-L5"],
        &["FrodoKEM-640-AES", "FrodoKEM-976-AES", "FrodoKEM-1344-AES"],
        &["Classic-McEliece-348864f", "Classic-McEliece-460896f", "Classic-McEliece-8192128f"],
        &["ML-DSA-44", "ML-DSA-65", "ML-DSA-87"],
        &["Falcon-512", "Falcon-1024"],
        &["MAYO-1", "MAYO-3", "MAYO-5"],
        &["ECDH-P256", "ECDH-P384"],
        &["ECDSA-P256", "ECDSA-P384"],
        &["RSA-2048", "RSA-3072", "RSA-4096"],
    ];
    for profile in boards() {
        for pair in ladders.iter().flat_map(|ladder| ladder.windows(2)) {
            for &operation in scheme(pair[0]).kind.operations() {
                let [small, large] = [pair[0], pair[1]].map(|name| millis(&profile, name, operation));
                assert!(small < large, "{} {pair:?} {operation}: {small} and {large} ms", profile.name());
            }
        }
    }
}

#[test]
fn hash_based_sets_follow_sphincs_and_their_hash_calls() {
    let m4 = profile("cortex-m4");
    let sphincs = millis(&m4, "SPHINCS+-SHA2-128s-simple", Sign);
    assert!((millis(&m4, "SLH-DSA-SHA2-128s", Sign) / sphincs - 1.0).abs() < 1e-3);
    let calls = |name| scheme(name).hash_calls(Sign).unwrap();
    let expected = sphincs * calls("SLH-DSA-SHA2-128-24") / calls("SLH-DSA-SHA2-128s");
    assert!((millis(&m4, "SLH-DSA-SHA2-128-24", Sign) / expected - 1.0).abs() < 0.02);
    assert_eq!(cost(&m4, "SLH-DSA-SHA2-128s", Verify).basis, Basis::Estimated);
}

/// The study's signer also rebuilds parts of its tree, which the rule's does not, so signing is left out.
#[test]
fn slh_dsa_predicts_the_measured_lms_and_xmss() {
    let rows = include_str!("../data/devices/esp32-pico.csv").lines();
    let rest: Vec<&str> = rows.filter(|row| !row.starts_with("LMS") && !row.starts_with("XMSS")).collect();
    let without = Profile::from_measurements("rest", &rest.join("\n"), &Default::default()).unwrap();
    let pico = profile("esp32-pico");
    let stateful = every_cost(&pico).filter(|(scheme, ..)| scheme.signatures_per_key().is_some());
    for (scheme, operation, measured) in stateful.filter(|(_, operation, _)| *operation != Sign) {
        let estimate = cost(&without, scheme.name, operation);
        assert_eq!((measured.basis, estimate.basis), (Basis::Measured, Basis::Estimated));
        let ratio = estimate.time.div_duration_f64(measured.time);
        println!("{scheme} {operation}: {ratio:.2}");
        assert!((1.0 / 1.25..1.25).contains(&ratio), "{scheme} {operation}: {ratio}");
    }
}

#[test]
fn the_time_of_two_hashes_predicts_an_emulated_set_that_is_hidden() {
    let rows = include_str!("../data/devices/emulated/esp32-p4.csv").lines();
    let hidden = "SPHINCS+-SHA2-256s-simple";
    let rest: Vec<&str> = rows.filter(|row| !row.starts_with(hidden)).collect();
    let without = Profile::from_measurements("rest", &rest.join("\n"), &Default::default()).unwrap();
    assert_eq!(cost(&without, hidden, Verify).basis, Basis::Estimated);
    // One time for all calls would be 1.9 times too low.
    let ratio = millis(&without, hidden, Verify) / millis(&profile("esp32-p4"), hidden, Verify);
    assert!((ratio - 1.0).abs() < 0.1, "{ratio}");
}

#[test]
fn the_desktop_lends_only_what_no_board_measured() {
    for profile in boards().filter(|profile| profile.name() != "desktop") {
        for (scheme, operation, cost) in
            every_cost(&profile).filter(|(.., cost)| cost.source.contains("desktop"))
        {
            let unpublished = ["NTRU-HPS-4096-1229", "NTRU-HRSS-1373", "MAYO-5", "RSA-4096"]
                .contains(&scheme.name)
                || scheme.name.ends_with("P384");
            assert!(unpublished, "{} {scheme} {operation}: {}", profile.name(), cost.source);
        }
    }
}

#[test]
fn a_scheme_that_cannot_fit_gets_a_warning() {
    let warning = |device, name| profile(device).memory_warning(scheme(name));
    assert!(warning("cortex-m4", "Classic-McEliece-348864").unwrap().contains("256 KiB"));
    assert!(warning("esp32-s3", "Classic-McEliece-460896").unwrap().contains("as on cortex-m4"));
    // Its keys would fit, but not with the stack that liboqs makes them on.
    assert!(warning("esp32-p4", "Classic-McEliece-348864").unwrap().contains("as on esp32-p4"));
    assert_eq!(warning("esp32-p4", "HQC-256"), None);
    assert_eq!(warning("cortex-m4", "ML-DSA-87"), None);
    assert_eq!(warning("raspberry-pi-4", "Classic-McEliece-8192128"), None);
}

#[test]
fn a_trial_never_sees_the_measurement_that_it_predicts() {
    let trials = device::trials();
    let is_p4_signing = |trial: &&device::Trial| {
        (trial.board, trial.operation, trial.left_out) == ("esp32-p4", Sign, LeftOut::Family)
    };
    let trial = trials.iter().find(is_p4_signing).unwrap();
    let from_c5 = trial.by_donor.iter().find(|(donor, _)| *donor == "esp32-c5").unwrap().1;
    assert!((from_c5.as_secs_f64() - 0.415 * 122.6 / 95.0).abs() < 1e-6);
    for trial in trials.iter().filter(|trial| trial.board.starts_with("cortex-m4")) {
        assert!(trial.by_donor.iter().all(|(donor, _)| !donor.starts_with("cortex-m4")));
    }
}

#[test]
fn stated_ranges_hold_most_hidden_measurements() {
    let trials = device::trials();
    let held = trials.iter().filter(|trial| trial.error() <= trial.stated_error.unwrap()).count();
    assert!(trials.len() > 1000 && held * 100 >= trials.len() * 85, "{held} of {}", trials.len());
}
