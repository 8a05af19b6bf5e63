//! What must hold for every scheme, real and modelled, and for hybrids.

use pqsim_base::random::stream;
use pqsim_crypto::{CryptoError, Kem, Kind, Scheme, Signer};
use pqsim_needs::needs;
use pqsim_testing::{flipped, some_bits};
use rand::Rng;

use crate::{edhoc_trace, playback};

const MESSAGE: &[u8] = b"21.5 degrees";

/// Far less than Classic McEliece or MAYO needs: the schemes must find their own.
fn on_a_small_stack(check: impl FnOnce() + Send) {
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(512 << 10).spawn_scoped(scope, check).unwrap();
    });
}

/// Bytes of the right length that no honest party would send.
fn nonsense(length: usize) -> [Vec<u8>; 3] {
    let mut random = vec![0; length];
    stream(9, 0, "nonsense").fill_bytes(&mut random);
    [vec![0; length], vec![0xff; length], random]
}

fn wrong_lengths(bytes: &[u8]) -> [Vec<u8>; 4] {
    [vec![], bytes[..1].to_vec(), bytes[..bytes.len() - 1].to_vec(), [bytes, &[0]].concat()]
}

fn check_kem(kem: &Kem) {
    let run = |seed| {
        let rng = &mut stream(seed, 0, "kem");
        let keys = kem.keygen(rng);
        (kem.encaps(&keys.public, rng).unwrap(), keys)
    };
    let (sent, keys) = run(1);
    assert_eq!(
        [keys.public.len(), keys.secret.len(), sent.ciphertext.len()],
        [kem.public_key_bytes(), kem.secret_key_bytes(), kem.ciphertext_bytes()],
        "{kem}"
    );
    let opens =
        |secret: &[u8], ciphertext: &[u8]| kem.decaps(secret, ciphertext).as_ref() == Ok(&sent.secret);
    assert!(opens(&keys.secret, &sent.ciphertext), "{kem}");
    assert!(run(1) == (sent.clone(), keys.clone()), "{kem}: the same seed gave other bytes");
    let (_, other_keys) = run(2);
    assert!(other_keys.public != keys.public && !opens(&other_keys.secret, &sent.ciphertext), "{kem}");
    let rng = &mut stream(3, 0, "kem");
    assert!(kem.encaps(&keys.public, rng).unwrap().secret != sent.secret, "{kem}");

    for bit in some_bits(&sent.ciphertext, 4) {
        assert!(!opens(&keys.secret, &flipped(&sent.ciphertext, bit)), "{kem}: bit {bit}");
    }
    for bad in wrong_lengths(&sent.ciphertext) {
        assert!(matches!(kem.decaps(&keys.secret, &bad), Err(CryptoError::Length { .. })), "{kem}");
    }
    assert!(
        wrong_lengths(&keys.secret).iter().all(|bad| kem.decaps(bad, &sent.ciphertext).is_err()),
        "{kem}"
    );
    assert!(wrong_lengths(&keys.public).iter().all(|bad| kem.encaps(bad, rng).is_err()), "{kem}");
    assert!(nonsense(sent.ciphertext.len()).iter().all(|bad| !opens(&keys.secret, bad)), "{kem}");
    assert!(nonsense(keys.secret.len()).iter().all(|bad| !opens(bad, &sent.ciphertext)), "{kem}");
    for bad in nonsense(keys.public.len()) {
        let agreed = |wrong: pqsim_crypto::Encapsulation| {
            kem.decaps(&keys.secret, &wrong.ciphertext) == Ok(wrong.secret)
        };
        assert!(!kem.encaps(&bad, rng).is_ok_and(agreed), "{kem}");
    }
}

fn check_signer(signer: &Signer) {
    let run = || {
        let rng = &mut stream(1, 0, "signer");
        let keys = signer.keygen(rng);
        (signer.sign(&keys.secret, MESSAGE, rng).unwrap(), keys)
    };
    let (signature, keys) = run();
    let lengths = [keys.public.len(), keys.secret.len()];
    assert_eq!(lengths, [signer.public_key_bytes(), signer.secret_key_bytes()], "{signer}");
    if signer.typical_signature_bytes() == signer.signature_bytes() {
        assert_eq!(signature.len(), signer.signature_bytes(), "{signer}");
    } else {
        assert!(signature.len().abs_diff(signer.typical_signature_bytes()) < 20, "{signer}");
    }
    assert!(signer.verify(&keys.public, MESSAGE, &signature), "{signer}");
    assert!(run() == (signature.clone(), keys.clone()), "{signer}: the same seed gave other bytes");

    let rng = &mut stream(2, 0, "signer");
    let mut bad_keys = vec![signer.keygen(rng).public, flipped(&keys.public, 4 * keys.public.len())];
    bad_keys.extend(wrong_lengths(&keys.public).into_iter().chain(nonsense(keys.public.len())));
    assert!(bad_keys.iter().all(|bad| !signer.verify(bad, MESSAGE, &signature)), "{signer}");
    assert!(!signer.verify(&keys.public, &flipped(MESSAGE, 3), &signature), "{signer}");
    assert!(!signer.verify(&keys.public, b"", &signature), "{signer}");
    for bit in some_bits(&signature, 16) {
        assert!(!signer.verify(&keys.public, MESSAGE, &flipped(&signature, bit)), "{signer}: bit {bit}");
    }
    for bad in wrong_lengths(&signature).into_iter().chain(nonsense(signature.len())) {
        assert!(!signer.verify(&keys.public, MESSAGE, &bad), "{signer}");
    }
    assert!(
        wrong_lengths(&keys.secret).iter().all(|bad| signer.sign(bad, MESSAGE, rng).is_err()),
        "{signer}"
    );

    // Any bytes are a hash-based secret key, and signing with those schemes is slow.
    if signer.is_modelled() || signer.parts().iter().all(|part| part.cached_sign_hash_calls().is_none()) {
        for bad in nonsense(keys.secret.len()) {
            let forged = signer.sign(&bad, MESSAGE, rng);
            assert!(!forged.is_ok_and(|forged| signer.verify(&keys.public, MESSAGE, &forged)), "{signer}");
        }
        assert!(signer.verify(&keys.public, b"", &signer.sign(&keys.secret, b"", rng).unwrap()), "{signer}");
    }
}

fn check(name: &str, kind: Kind, modelled: bool) {
    on_a_small_stack(|| match (kind, modelled) {
        (Kind::Kem, false) => check_kem(&Kem::from_name(name).unwrap()),
        (Kind::Kem, true) => check_kem(&Kem::from_name(name).unwrap().modelled()),
        (Kind::Signature, false) => check_signer(&Signer::from_name(name).unwrap()),
        (Kind::Signature, true) => check_signer(&Signer::from_name(name).unwrap().modelled()),
    });
}

fn check_real(chosen: impl Fn(&Scheme) -> bool) {
    let chosen: Vec<_> = crate::stateless().filter(|scheme| chosen(scheme)).collect();
    assert!(!chosen.is_empty());
    chosen.iter().for_each(|scheme| check(scheme.name, scheme.kind, false));
}

#[test]
fn every_kem() {
    check_real(|scheme| scheme.kind == Kind::Kem);
}

/// `crypto_draft_sets.rs` has the SP 800-230 sets.
#[test]
fn every_standard_slh_dsa_set() {
    check_real(|scheme| scheme.standard == "FIPS 205");
}

#[test]
fn every_other_signature_scheme() {
    check_real(|scheme| scheme.kind == Kind::Signature && scheme.family != "SLH-DSA");
}

#[test]
fn every_scheme_modelled() {
    crate::stateless().for_each(|scheme| check(scheme.name, scheme.kind, true));
}

#[test]
fn hybrids() {
    for modelled in [false, true] {
        for name in ["X25519+ML-KEM-768", "HQC-128+ECDH-P384", "ML-KEM-512+BIKE-L1+ECDH-P256"] {
            check(name, Kind::Kem, modelled);
        }
        for name in [
            "Ed25519+ML-DSA-44",
            "Falcon-512+ECDSA-P256",
            "RSA-2048+Falcon-512",
            "Falcon-512+Falcon-1024",
            "Falcon-1024+Ed25519+Falcon-512+MAYO-1",
            "SPHINCS+-SHA2-128f-simple+ECDSA-P384",
        ] {
            check(name, Kind::Signature, modelled);
        }
    }
}

#[test]
fn compact_points_are_the_x_coordinate_and_give_the_same_secret() {
    for (name, bytes) in [("ECDH-P256", 32), ("ECDH-P384", 48), ("ECDH-P256+ML-KEM-512", 832), ("X25519", 32)]
    {
        let compact = Kem::from_name(name).unwrap().compact();
        assert_eq!(compact.public_key_bytes(), bytes);
        check_kem(&compact);
        check_kem(&compact.modelled());
    }
    let full = Kem::from_name("ECDH-P256").unwrap();
    let compact = full.clone().compact();
    for seed in 0..8 {
        let keys = full.keygen(&mut stream(seed, 0, "key"));
        let long = full.encaps(&keys.public, &mut stream(seed, 1, "key")).unwrap();
        let short = compact.encaps(&keys.public[1..33], &mut stream(seed, 1, "key")).unwrap();
        assert_eq!((&short.ciphertext[..], short.secret), (&long.ciphertext[1..33], long.secret));
    }
}

#[test]
fn every_bit_of_a_signature_matters() {
    let rng = &mut stream(5, 0, "bits");
    for name in
        ["Ed25519", "ECDSA-P256", "Falcon-padded-512", "MAYO-2", "ML-DSA-44", "Falcon-512+Falcon-1024"]
    {
        let real = Signer::from_name(name).unwrap();
        for signer in [real.clone().modelled(), real] {
            let keys = signer.keygen(rng);
            let signature = signer.sign(&keys.secret, MESSAGE, rng).unwrap();
            for bit in 0..8 * signature.len() {
                assert!(
                    !signer.verify(&keys.public, MESSAGE, &flipped(&signature, bit)),
                    "{name}: bit {bit}"
                );
            }
        }
    }
}

#[test]
fn padded_and_unpadded_falcon_refuse_each_others_lengths() {
    let [unpadded, padded] = ["Falcon-512", "Falcon-padded-512"].map(|name| Signer::from_name(name).unwrap());
    let rng = &mut stream(6, 0, "falcon");
    let keys = unpadded.keygen(rng);
    let short = unpadded.sign(&keys.secret, MESSAGE, rng).unwrap();
    let mut long = short.clone();
    long.resize(padded.signature_bytes(), 0);
    let verdicts =
        |signer: &Signer| [&short, &long].map(|signature| signer.verify(&keys.public, MESSAGE, signature));
    assert_eq!([verdicts(&unpadded), verdicts(&padded)], [[true, false], [false, true]]);
}

#[test]
fn falcon_signs_with_every_real_key_and_refuses_a_degenerate_one() {
    let rng = &mut stream(13, 0, "basis");
    for (name, degree) in [("Falcon-512", 512), ("Falcon-padded-1024", 1024)] {
        let signer = Signer::from_name(name).unwrap();
        for _ in 0..30 {
            let mut secret = signer.keygen(rng).secret;
            assert!(signer.sign(&secret, MESSAGE, rng).is_ok(), "{name}");
            // F is the end of the key. liboqs accepts zero for it, and then searches for a signature for ever.
            secret.rchunks_mut(degree).next().unwrap().fill(0);
            assert_eq!(signer.sign(&secret, MESSAGE, rng), Err(CryptoError::SecretKey), "{name}");
        }
    }
}

#[test]
fn a_hybrids_part_is_no_signature_by_itself() {
    let (hybrid, rng) = (Signer::from_name("Ed25519+ML-DSA-44").unwrap(), &mut stream(7, 0, "strip"));
    let keys = hybrid.keygen(rng);
    let signature = hybrid.sign(&keys.secret, MESSAGE, rng).unwrap();
    let alone = Signer::from_name("Ed25519").unwrap();
    assert!(!alone.verify(&keys.public[..32], MESSAGE, &signature[..64]));
    assert!(alone.verify(&keys.public[..32], &[b"Ed25519+ML-DSA-44\0", MESSAGE].concat(), &signature[..64]));
}

#[test]
fn a_hybrids_secret_needs_the_key_of_each_part() {
    let (hybrid, rng) = (Kem::from_name("X25519+ML-KEM-512").unwrap(), &mut stream(8, 0, "parts"));
    let (keys, other) = (hybrid.keygen(rng), hybrid.keygen(rng));
    let sent = hybrid.encaps(&keys.public, rng).unwrap();
    for (first, second) in [(&keys, &other), (&other, &keys)] {
        let mixed = [&first.secret[..32], &second.secret[32..]].concat();
        assert_ne!(hybrid.decaps(&mixed, &sent.ciphertext).unwrap(), sent.secret);
    }
}

#[test]
fn modelled_falcon_signatures_are_as_long_as_real_ones() {
    const COUNT: u32 = 1000;
    let mean_and_deviation = |signer: &Signer| {
        let rng = &mut stream(10, 0, "lengths");
        let keys = signer.keygen(rng);
        let lengths: Vec<_> =
            (0..COUNT).map(|_| signer.sign(&keys.secret, MESSAGE, rng).unwrap().len() as f64).collect();
        let mean = lengths.iter().sum::<f64>() / f64::from(COUNT);
        (mean, (lengths.iter().map(|length| (length - mean).powi(2)).sum::<f64>() / f64::from(COUNT)).sqrt())
    };
    for name in ["Falcon-512", "Falcon-1024"] {
        let signer = Signer::from_name(name).unwrap();
        let (real, modelled) = (mean_and_deviation(&signer), mean_and_deviation(&signer.modelled()));
        assert!(
            (real.0 - modelled.0).abs() < 0.5 && (real.1 - modelled.1).abs() < 0.4,
            "{real:?} {modelled:?}"
        );
    }
}

#[test]
fn threads_do_not_draw_from_each_others_generators() {
    let kem = Kem::from_name("ML-KEM-512").unwrap();
    let keys = |node| {
        let rng = &mut stream(11, node, "threads");
        (0..500).map(|_| kem.keygen(rng)).collect::<Vec<_>>()
    };
    let together = std::thread::scope(|scope| {
        [0, 1].map(|node| scope.spawn(move || keys(node))).map(|t| t.join().unwrap())
    });
    assert!(together == [keys(0), keys(1)]);
}

#[test]
fn other_callers_of_liboqs_keep_the_systems_randomness() {
    Kem::from_name("ML-KEM-512").unwrap().keygen(&mut stream(12, 0, "hook"));
    let direct = oqs::kem::Kem::new(oqs::kem::Algorithm::MlKem512).unwrap();
    assert!(direct.keypair().unwrap().0 != direct.keypair().unwrap().0);
}

#[needs(reference)]
#[test]
fn curve25519_reproduces_the_edhoc_trace() {
    let trace = edhoc_trace();
    let kem = Kem::from_name("X25519").unwrap();
    let keys = kem.keygen(&mut playback(trace("X (Raw Value)")));
    assert_eq!(keys.public, trace("G_X (Raw Value)"));
    let sent = kem.encaps(&keys.public, &mut playback(trace("Y (Raw Value)"))).unwrap();
    assert_eq!(
        (sent.ciphertext, sent.secret),
        (trace("G_Y (Raw Value)"), trace("G_XY (Raw Value) (ECDH shared secret)"))
    );

    let signer = Signer::from_name("Ed25519").unwrap();
    let keys = signer.keygen(&mut playback(trace("SK_R (Raw Value)")));
    assert_eq!((keys.secret, keys.public), (trace("SK_R (Raw Value)"), trace("PK_R (Raw Value)")));
}
