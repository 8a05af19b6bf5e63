//! The schemes on offer against NIST's vectors.

mod crypto_support;

use crypto_support::{Source, acvp, bytes, parameter_set, seeds};
use pqsim_core::crypto::{Encapsulation, Kem, KeyPair, Scheme, Signer, conformance};
use pqsim_core::random::stream;
use rand::Rng;
use sha2::{Digest, Sha256};

#[test]
fn ml_kem_keys() {
    for case in acvp("ML-KEM-keyGen-FIPS203").unwrap_or_default() {
        let keys = Kem::from_name(parameter_set(&case)).unwrap().keygen(&mut seeds(&case, &["d", "z"]));
        assert!(
            keys == KeyPair { public: bytes(&case, "ek"), secret: bytes(&case, "dk") },
            "{}",
            case["tcId"]
        );
    }
}

#[test]
fn ml_kem_encapsulation_decapsulation_and_key_checks() {
    for case in acvp("ML-KEM-encapDecap-FIPS203").unwrap_or_default() {
        let kem = Kem::from_name(parameter_set(&case)).unwrap();
        let field = |name| bytes(&case, name);
        let verdict = case["testPassed"].as_bool();
        let agrees = match case["function"].as_str().unwrap() {
            "encapsulation" => {
                let expected = Encapsulation { ciphertext: field("c"), secret: field("k") };
                kem.encaps(&field("ek"), &mut seeds(&case, &["m"])) == Ok(expected)
            }
            "decapsulation" => kem.decaps(&field("dk"), &field("c")) == Ok(field("k")),
            "encapsulationKeyCheck" => {
                Some(kem.encaps(&field("ek"), &mut stream(1, 0, "m")).is_ok()) == verdict
            }
            "decapsulationKeyCheck" => {
                Some(kem.decaps(&field("dk"), &vec![0; kem.ciphertext_bytes()]).is_ok()) == verdict
            }
            other => panic!("unknown function {other}"),
        };
        assert!(agrees, "{}", case["tcId"]);
    }
}

#[test]
fn ml_dsa_verdicts() {
    for case in acvp("ML-DSA-sigVer-FIPS204").unwrap_or_default() {
        let scheme = Scheme::find(parameter_set(&case)).unwrap();
        let [public, message, context, signature] =
            ["pk", "message", "context", "signature"].map(|f| bytes(&case, f));
        let verdict = conformance::verify_with_context(scheme, &public, &message, &context, &signature);
        assert_eq!(verdict, case["testPassed"].as_bool(), "{}", case["tcId"]);
    }
}

/// This ties what protocols use to the forms that the vectors check.
#[test]
fn signers_use_the_pure_interface_with_an_empty_context() {
    let signed = |name| {
        let (signer, rng) = (Signer::from_name(name).unwrap(), &mut stream(1, 0, "pure"));
        let keys = signer.keygen(rng);
        (signer.parts()[0], keys.public, signer.sign(&keys.secret, b"reading", rng).unwrap())
    };
    let (scheme, public, signature) = signed("ML-DSA-44");
    assert_eq!(conformance::verify_with_context(scheme, &public, b"reading", b"", &signature), Some(true));
    assert_eq!(conformance::verify_with_context(scheme, &public, b"reading", b"x", &signature), Some(false));
    let (scheme, public, signature) = signed("SLH-DSA-SHA2-128f");
    assert_eq!(conformance::verify_internal(scheme, &public, b"\0\0reading", &signature), Some(true));
}

#[test]
fn slh_dsa_keys() {
    for case in acvp("SLH-DSA-keyGen-FIPS205").unwrap_or_default() {
        let signer = Signer::from_name(parameter_set(&case)).unwrap();
        let keys = signer.keygen(&mut seeds(&case, &["skSeed", "skPrf", "pkSeed"]));
        assert_eq!(
            keys,
            KeyPair { public: bytes(&case, "pk"), secret: bytes(&case, "sk") },
            "{}",
            case["tcId"]
        );
    }
}

#[test]
fn slh_dsa_verdicts() {
    for case in acvp("SLH-DSA-sigVer-FIPS205").unwrap_or_default() {
        let scheme = Scheme::find(parameter_set(&case)).unwrap();
        let [public, message, signature] = ["pk", "message", "signature"].map(|field| bytes(&case, field));
        let verdict = conformance::verify_internal(scheme, &public, &message, &signature);
        assert_eq!(verdict, case["testPassed"].as_bool(), "{}", case["tcId"]);
    }
}

/// CTR_DRBG with AES-256 (SP 800-90A), from which the submissions' known answers were drawn.
fn known_answer_generator(seed: [u8; 48]) -> impl Rng {
    use aes::cipher::{BlockCipherEncrypt, KeyInit};

    fn generate(state: &mut [u8; 48], output: &mut [u8]) {
        let cipher = aes::Aes256::new_from_slice(&state[..32]).unwrap();
        let mut counter = u128::from_be_bytes(state[32..].try_into().unwrap());
        for chunk in output.chunks_mut(16).chain(state.chunks_mut(16)) {
            counter = counter.wrapping_add(1);
            let mut block = counter.to_be_bytes().into();
            cipher.encrypt_block(&mut block);
            chunk.copy_from_slice(&block[..chunk.len()]);
        }
    }
    let mut state = [0; 48];
    generate(&mut state, &mut []);
    state.iter_mut().zip(seed).for_each(|(byte, seed)| *byte ^= seed);
    Source(move |output: &mut [u8]| generate(&mut state, output))
}

/// The digests are PQClean's `nistkat-sha256`: that of the first record in each set's file of known answers.
#[test]
fn ntru_known_answers() {
    for (name, digest) in [
        ("NTRU-HPS-2048-509", "fc314366fbe795e2db6d29abb9f5b2ff43f0f608d0bd66161f9450364f0d271b"),
        ("NTRU-HPS-2048-677", "33e2cad6c2a2f17991517050d7a1b745908c84b8283a4e0f07dbe6f62d166507"),
        ("NTRU-HPS-4096-821", "1a8382ae0c801a43cf461c98d22743f5b2d8a1ffed1b1df0dd767de2c2874597"),
        ("NTRU-HPS-4096-1229", "89fee43b0809f927ab78db68c46d34e9c2f71ad76903767c42c0bdd3b9f5c262"),
        ("NTRU-HRSS-701", "501e000c3eb374ffbfb81b0f16673a6282116465936608d7d164b05635e769e8"),
        ("NTRU-HRSS-1373", "1e40d89aa9181f0aa7ceca3f4b22f0993cfbfadeb702b4241b2f0d4caeab127e"),
    ] {
        let mut seed = [0; 48];
        known_answer_generator(std::array::from_fn(|index| index as u8)).fill_bytes(&mut seed);
        let (kem, rng) = (Kem::from_name(name).unwrap(), &mut known_answer_generator(seed));
        let keys = kem.keygen(rng);
        let sent = kem.encaps(&keys.public, rng).unwrap();
        let [seed, pk, sk, ct, ss] =
            [&seed[..], &keys.public, &keys.secret, &sent.ciphertext, &sent.secret].map(hex::encode_upper);
        let record = format!("count = 0\nseed = {seed}\npk = {pk}\nsk = {sk}\nct = {ct}\nss = {ss}\n");
        assert_eq!(hex::encode(Sha256::digest(record)), digest, "{name}");
    }
}
