//! Certificates: ours, the EDHOC trace's, and ours as OpenSSL reads them.

use std::path::Path;
use std::process::Command;

use der::Decode;
use pqsim_base::random::stream;
use pqsim_crypto::certificate::{Authority, CertificateError, Certified, verify};
use pqsim_crypto::{Kind, Signer};
use pqsim_needs::needs;
use pqsim_testing::flipped;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use x509_cert::Certificate;

use crate::edhoc_trace;

struct Issued {
    authority: Authority,
    public_key: Vec<u8>,
    der: Vec<u8>,
}

fn issue(signer: &Signer, seed: u64) -> Issued {
    let rng = &mut stream(seed, 0, "certificate");
    let authority = Authority::new(signer, rng);
    let public_key = signer.keygen(rng).public;
    Issued { der: authority.issue(7, "node-7", &public_key, rng), authority, public_key }
}

fn signer(name: &str) -> Signer {
    Signer::from_name(name).unwrap()
}

/// One of each encoding.
const SAMPLE: [&str; 6] =
    ["Ed25519", "ECDSA-P256", "RSA-2048", "ML-DSA-44", "MAYO-1", "Falcon-512+ECDSA-P256"];

#[test]
fn a_certificate_gives_back_its_subject_and_key() {
    let all = crate::stateless().filter(|scheme| scheme.kind == Kind::Signature);
    for signer in all.map(|scheme| signer(scheme.name).modelled()).chain(SAMPLE.map(signer)) {
        let Issued { authority, public_key, der } = issue(&signer, 1);
        let expected = Certified { subject: "node-7".to_owned(), public_key };
        assert!(verify(&signer, authority.public_key(), &der) == Ok(expected), "{signer}");
        let stranger = Authority::new(&signer, &mut stream(2, 0, "stranger"));
        assert_eq!(
            verify(&signer, stranger.public_key(), &der),
            Err(CertificateError::Signature),
            "{signer}"
        );
    }
}

#[test]
fn every_bit_and_the_length_matter() {
    for signer in
        SAMPLE.map(|name| signer(name).modelled()).into_iter().chain(["Ed25519", "ECDSA-P256"].map(signer))
    {
        let Issued { authority, der, .. } = issue(&signer, 1);
        let refused = |der: &[u8]| verify(&signer, authority.public_key(), der).is_err();
        assert_eq!((0..8 * der.len()).find(|&bit| !refused(&flipped(&der, bit))), None, "{signer}");
        assert!((0..der.len()).all(|length| refused(&der[..length])), "{signer}");
        assert!(refused(&[&der[..], &[0]].concat()), "{signer}");
    }
}

#[test]
fn another_algorithm_is_named_as_the_cause() {
    let Issued { authority, der, .. } = issue(&signer("ML-DSA-44"), 1);
    let refusal = verify(&signer("Dilithium2"), authority.public_key(), &der);
    assert_eq!(refusal, Err(CertificateError::Algorithm("Dilithium2".to_owned())));
}

#[test]
fn a_signed_key_of_the_wrong_length_is_refused() {
    for signer in SAMPLE.map(|name| signer(name).modelled()) {
        let Issued { authority, .. } = issue(&signer, 1);
        for key in [&[][..], &[0], &[0xff; 5000]] {
            let der = authority.issue(1, "node", key, &mut stream(1, 0, "odd"));
            assert_eq!(verify(&signer, authority.public_key(), &der), Err(CertificateError::PublicKey));
        }
    }
}

#[test]
fn each_scheme_has_an_identifier_of_its_own() {
    let oid = |name: &str| {
        let der = issue(&signer(name).modelled(), 1).der;
        Certificate::from_der(&der).unwrap().signature_algorithm().oid.to_string()
    };
    let own = crate::stateless().filter(|scheme| scheme.kind == Kind::Signature && scheme.family != "RSA");
    let mut oids: Vec<_> = own.map(|scheme| oid(scheme.name)).collect();
    oids.sort();
    assert!(oids.windows(2).all(|pair| pair[0] != pair[1]));
    assert_eq!(oid("ML-DSA-65"), "2.16.840.1.101.3.4.3.18");
    assert_eq!(oid("SLH-DSA-SHAKE-128s"), "2.16.840.1.101.3.4.3.26");
    assert_eq!(oid("Falcon-512"), "1.3.6.1.4.1.32473.4");
    assert!(oid("Ed25519+ML-DSA-44").starts_with("1.3.6.1.4.1.32473.0."));
}

/// OpenSSL 4.0.1, with short names and two extensions, issued certificates of these sizes.
#[test]
fn sizes_are_close_to_openssls() {
    for (name, bytes) in
        [("Ed25519", 249), ("ML-DSA-44", 3911), ("ML-DSA-65", 5440), ("SLH-DSA-SHA2-128s", 8062)]
    {
        let ours = issue(&signer(name).modelled(), 1).der.len();
        assert!(ours.abs_diff(bytes) <= 6, "{name}: {ours}");
    }
}

#[test]
fn modelling_keeps_the_size() {
    for name in ["Ed25519", "RSA-2048", "ML-DSA-44", "Falcon-padded-512+Ed25519"] {
        let real = issue(&signer(name), 1).der.len();
        assert!((0..20).all(|seed| issue(&signer(name).modelled(), seed).der.len() == real), "{name}");
    }
}

#[needs(reference)]
#[test]
fn the_edhoc_traces_certificates_verify() {
    let trace = edhoc_trace();
    // The key of RFC 9529's common root certificate.
    let root = hex::decode("2b7b3e8057c8642944d06afe7a71d1c9bf961b6292bac4b04f91669bbb713be4").unwrap();
    for (party, subject) in [("R", "EDHOC Responder Ed25519"), ("I", "EDHOC Initiator Ed25519")] {
        let expected =
            Certified { subject: subject.to_owned(), public_key: trace(&format!("PK_{party} (Raw Value)")) };
        assert_eq!(
            verify(&signer("Ed25519"), &root, &trace(&format!("CRED_{party} (Raw Value)"))),
            Ok(expected)
        );
    }
}

#[needs(openssl)]
#[test]
fn openssl_accepts_the_classical_ones() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("crypto_certificates");
    std::fs::create_dir_all(&folder).unwrap();
    let openssl =
        |arguments: &str| Command::new("openssl").args(arguments.split(' ')).current_dir(&folder).output();
    for name in ["Ed25519", "ECDSA-P256", "ECDSA-P384", "RSA-2048", "RSA-3072"] {
        let Issued { authority, der, .. } = issue(&signer(name), 1);
        std::fs::write(folder.join("root.der"), authority.self_signed(1, &mut stream(1, 0, "root"))).unwrap();
        std::fs::write(folder.join("node.der"), der).unwrap();
        for arguments in [
            "x509 -inform DER -in root.der -out root.pem",
            "x509 -inform DER -in node.der -out node.pem",
            "verify -no_check_time -check_ss_sig -CAfile root.pem node.pem",
        ] {
            let output = openssl(arguments).unwrap();
            assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
        }
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 2000, ..Config::default() })]

    /// Over many seeds, this also meets ECDSA integers that begin with zeros.
    #[test]
    fn any_name_and_serial_survive(subject in ".{0,200}", serial: u32, seed: u64) {
        let signer = signer("ECDSA-P256").modelled();
        let Issued { authority, public_key, .. } = issue(&signer, seed);
        let der = authority.issue(serial, &subject, &public_key, &mut stream(seed, 0, "issue"));
        prop_assert_eq!(verify(&signer, authority.public_key(), &der), Ok(Certified { subject, public_key }));
    }

    #[test]
    fn spliced_bytes_are_refused(at in 0..240usize, cut in 0..4usize, new in prop::collection::vec(any::<u8>(), 0..6)) {
        let signer = signer("Ed25519").modelled();
        let Issued { authority, der, .. } = issue(&signer, 1);
        let spliced = [&der[..at], &new, &der[at + cut..]].concat();
        prop_assert_eq!(verify(&signer, authority.public_key(), &spliced).is_ok(), spliced == der);
    }
}
