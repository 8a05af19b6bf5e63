//! The catalogue, and the names that users type.

use pqsim_crypto::{FirmwareSigner, Kem, Kind, NameError, Operation, Scheme, Signer, schemes};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// A scheme that liboqs was built without is left out of the catalogue, and this is what would notice.
#[test]
fn every_family_is_complete() {
    let families = schemes().chunk_by(|one, next| one.family == next.family);
    let counts: Vec<_> = families.map(|family| format!("{} {}", family.len(), family[0].family)).collect();
    assert_eq!(
        counts.join(", "),
        "3 ML-KEM, 3 Kyber, 3 HQC, 10 Classic-McEliece, 3 BIKE, 6 FrodoKEM, 1 NTRU-Prime, 6 NTRU, 3 ECDH, \
         3 ML-DSA, 3 Dilithium, 4 Falcon, 4 MAYO, 18 SLH-DSA, 12 SPHINCS+, 3 LMS, 1 XMSS, 1 EdDSA, 2 ECDSA, 3 RSA"
    );
}

#[test]
fn sizes_and_levels_are_the_specifications() {
    for (name, level, public_key, secret_key, sent) in [
        ("ML-KEM-512", Some(1), 800, 1632, 768),
        ("ML-KEM-1024", Some(5), 1568, 3168, 1568),
        ("HQC-128", Some(1), 2249, 2305, 4433),
        ("Classic-McEliece-348864", Some(1), 261_120, 6492, 96),
        ("NTRU-HRSS-701", Some(3), 1138, 1450, 1138),
        ("X25519", None, 32, 32, 32),
        ("ECDH-P384", None, 97, 48, 97),
        ("ML-DSA-44", Some(2), 1312, 2560, 2420),
        ("Falcon-512", Some(1), 897, 1281, 752),
        ("Falcon-padded-512", Some(1), 897, 1281, 666),
        ("SLH-DSA-SHA2-128s", Some(1), 32, 64, 7856),
        ("SLH-DSA-SHAKE-256f", Some(5), 64, 128, 49856),
        ("SLH-DSA-SHAKE-192-24", Some(3), 48, 96, 7752),
        ("LMS-SHA256-M32-H10-W4", Some(5), 56, 60, 2508),
        ("XMSS-SHA2_10_256", Some(5), 68, 136, 2500),
        ("ECDSA-P256", None, 65, 32, 64),
        ("RSA-3072", None, 384, 384, 384),
    ] {
        let scheme = Scheme::find(name).unwrap();
        assert_eq!(
            (scheme.nist_level, scheme.public_key_bytes, scheme.secret_key_bytes),
            (level, public_key, secret_key),
            "{name}"
        );
        assert_eq!(scheme.ciphertext_bytes.xor(scheme.signature_bytes), Some(sent), "{name}");
    }
}

#[test]
fn the_manual_lists_every_scheme_with_its_sizes() {
    let manual = include_str!("../../../../docs/algorithms.md");
    for scheme in schemes() {
        let level = scheme.nist_level.map_or(String::new(), |level| format!(" {level}"));
        let sent = scheme.ciphertext_bytes.or(scheme.signature_bytes).unwrap();
        let sizes = format!("|{level} | {} | {sent} |", scheme.public_key_bytes);
        let row = manual.lines().find(|line| line.contains(&format!("`{scheme}`")) && line.contains(&sizes));
        assert!(row.is_some(), "`{scheme}` {sizes}");
    }
}

#[test]
fn only_hash_based_schemes_count_hash_calls() {
    for scheme in schemes() {
        let hash_based = ["SLH-DSA", "SPHINCS+", "LMS", "XMSS"].contains(&scheme.family);
        for &operation in scheme.kind.operations() {
            assert_eq!(scheme.hash_calls(operation).is_some(), hash_based, "{scheme}");
        }
        assert_eq!(scheme.hash_calls(Operation::Encaps), None);
    }
}

#[test]
fn sphincs_does_the_work_of_the_set_that_it_became() {
    for old in schemes().iter().filter(|scheme| scheme.family == "SPHINCS+") {
        let new = Scheme::find(&old.name.replace("SPHINCS+", "SLH-DSA").replace("-simple", "")).unwrap();
        assert_eq!((old.signature_bytes, old.nist_level), (new.signature_bytes, new.nist_level));
        assert!(
            old.kind
                .operations()
                .iter()
                .all(|&operation| old.hash_calls(operation) == new.hash_calls(operation))
        );
    }
}

#[test]
fn every_name_resolves_alone_and_on_either_side_of_a_hybrid() {
    for scheme in schemes() {
        let resolve = |name: String| match scheme.kind {
            Kind::Kem => Kem::from_name(&name).map(|kem| kem.to_string()),
            Kind::Signature => FirmwareSigner::from_name(&name).map(|signer| signer.to_string()),
        };
        for typed in
            [scheme.name.to_uppercase().replace('-', "_"), scheme.name.to_lowercase().replace('-', " ")]
        {
            assert_eq!(resolve(typed.clone()).unwrap(), scheme.name);
            for other in schemes().iter().filter(|other| other.kind == scheme.kind && *other != scheme) {
                assert_eq!(resolve(format!("{typed} + {other}")).unwrap(), format!("{scheme}+{other}"));
            }
        }
    }
}

#[test]
fn errors_name_the_cause() {
    let kem = |name| Kem::from_name(name).unwrap_err().to_string();
    let signer = |name| Signer::from_name(name).unwrap_err().to_string();
    assert_eq!(kem("X25519+ML-KEM-786"), "unknown KEM `ML-KEM-786`; the nearest is `ML-KEM-768`");
    assert_eq!(kem("ml_dsa_44"), "`ML-DSA-44` is a signature scheme, not a KEM");
    assert_eq!(signer("Ed25519+X25519"), "`X25519` is a KEM, not a signature scheme");
    assert!(signer("SPHINX+-SHA2-128f-simple").ends_with("the nearest is `SPHINCS+-SHA2-128f-simple`"));
    assert_eq!(Kem::from_name("X25519+x25519"), Err(NameError::Repeated("X25519")));
    for name in ["+", "X25519+", "+X25519", "X25519++ML-KEM-512"] {
        assert_eq!(Kem::from_name(name), Err(NameError::EmptyPart), "{name}");
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_is_refused_or_has_a_canonical_name(name in "(SPHINCS|Ed25519|MAYO-1|[-+_ ]|é|.){0,6}") {
        match Signer::from_name(&name) {
            Ok(signer) => prop_assert_eq!(Signer::from_name(&signer.to_string()), Ok(signer)),
            Err(error) => prop_assert!(error.to_string().contains('`')),
        }
    }
}
