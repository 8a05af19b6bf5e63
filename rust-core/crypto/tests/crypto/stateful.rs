//! LMS and XMSS. XMSS's known answer is beside its engine.

use pqsim_base::random::stream;
use pqsim_crypto::{CryptoError, FirmwareSigner, NameError, Signer, schemes};
use pqsim_testing::{flipped, some_bits};
use sha2::{Digest, Sha256};

use crate::playback;

const SMALLEST: &str = "LMS-SHA256-M32-H5-W8";

fn named(name: &str) -> FirmwareSigner {
    FirmwareSigner::from_name(name).unwrap()
}

fn given(digits: &str) -> impl rand::Rng + use<> {
    playback(hex::decode(digits).unwrap())
}

/// Test case 2 of appendix F gives each tree's I and SEED, and so the whole of the last signature.
#[test]
fn lms_gives_the_keys_and_the_signature_of_rfc_8554() {
    let top = named("LMS-SHA256-M32-H10-W4").generate(&mut given(
        "d08fabd4a2091ff0a8cb4ed834e74534558b8966c48ae9cb898b423c83443aae014a72f1b1ab5cc85cf1d892903b5439",
    ));
    assert_eq!(
        hex::encode(top.public()),
        "0000000600000003d08fabd4a2091ff0a8cb4ed834e74534\
         32a58885cd9ba0431235466bff9651c6c92124404d45fa53cf161c28f1ad5a8e"
    );

    let signer = named(SMALLEST);
    let mut key = signer.generate(&mut given(
        "215f83b7ccb9acbcd08db97b0d04dc2ba1c4696e2608035a886100d05cd99945eb3370731884a8235e2fb3d4d71f2547",
    ));
    assert!(
        hex::encode(key.public())
            .ends_with("a1cd035833e0e90059603f26e07ad2aad152338e7a5e5984bcd5f7bb4eba40b7")
    );
    for _ in 0..4 {
        key.sign(b"", &mut stream(1, 0, "earlier")).unwrap();
    }
    let message =
        b"The enumeration in the Constitution, of certain rights, shall not be construed to deny or \
        disparage others retained by the people.\n";
    let randomiser = &mut given("0eb1ed54a2460d512388cad533138d240534e97b1e82d33bd927d201dfc24ebb");
    let signature = key.sign(message, randomiser).unwrap();
    assert_eq!(
        hex::encode(Sha256::digest(&signature)),
        "987a83f7670a93837c484888fde579ca3653db8b66c9339b3c03b1e9b949d771"
    );
    assert!(signer.verifier().verify(key.public(), message, &signature));
}

#[test]
fn a_signature_has_its_stated_size_and_nothing_in_it_can_be_altered() {
    let stateful = schemes().iter().filter(|scheme| scheme.signatures_per_key().is_some());
    let names = stateful.map(|scheme| scheme.name).chain(["Falcon-512+LMS-SHA256-M32-H5-W8", "ML-DSA-44"]);
    for signer in names.flat_map(|name| [named(name), named(name).modelled()]) {
        let (verifier, rng) = (signer.verifier(), &mut stream(1, 0, "stateful"));
        let mut key = signer.generate(rng);
        let (signature, public) = (key.sign(b"image", rng).unwrap(), key.public());
        assert!(verifier.verify(public, b"image", &signature), "{signer}");
        assert!(!verifier.verify(public, b"other", &signature), "{signer}");
        assert!(!verifier.verify(public, b"image", &signature[1..]), "{signer}");
        assert!(signature.len().abs_diff(verifier.typical_signature_bytes()) < 10, "{signer}");
        for bit in some_bits(&signature, 8).chain(8..96) {
            assert!(!verifier.verify(public, b"image", &flipped(&signature, bit)), "{signer} {bit}");
        }
        for bit in some_bits(public, 8).chain(8..64) {
            assert!(!verifier.verify(&flipped(public, bit), b"image", &signature), "{signer} {bit}");
        }
    }
}

#[test]
fn each_leaf_signs_once_and_then_the_key_is_exhausted() {
    for signer in [named(SMALLEST), named(SMALLEST).modelled(), named("LMS-SHA256-M32-H5-W8+Ed25519")] {
        let rng = &mut stream(2, 0, "leaves");
        let mut key = signer.generate(rng);
        for leaf in 0..32u32 {
            let signature = key.sign(b"the same image", rng).unwrap();
            assert!(signer.verifier().verify(key.public(), b"the same image", &signature));
            assert!(signer.verifier().is_modelled() || signature[..4] == leaf.to_be_bytes());
        }
        for _ in 0..2 {
            assert_eq!(key.sign(b"one more", rng), Err(CryptoError::Exhausted { signatures: 32 }));
        }
    }
}

#[test]
fn whatever_signs_with_a_key_as_bytes_is_refused_a_stateful_scheme() {
    for name in [SMALLEST, "Ed25519+XMSS-SHA2_10_256"] {
        let error = Signer::from_name(name).unwrap_err();
        assert!(matches!(error, NameError::Stateful(_)) && error.to_string().contains("SLH-DSA"), "{error}");
    }
    for signer in [named(SMALLEST), named(SMALLEST).modelled()] {
        let rng = &mut stream(3, 0, "bytes");
        let keys = signer.verifier().keygen(rng);
        assert_eq!(signer.verifier().sign(&keys.secret, b"", rng), Err(CryptoError::Stateful));
    }
}
