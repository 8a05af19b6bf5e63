//! Every scheme that pqsim offers. Sizes come from the code that computes each one.

use std::marker::PhantomData;
use std::sync::LazyLock;

use der::oid::ObjectIdentifier;
use der::oid::db::{fips204, rfc5912, rfc8410};
use pqsim_base::names::{self, UnknownName};

use super::engine::curve25519::{Ed25519, X25519};
use super::engine::fips205::Fips205;
use super::engine::liboqs::{OqsKem, OqsSignature};
use super::engine::nist_curves::{secp256r1, secp384r1};
use super::engine::rsa::Rsa;
use super::engine::slh_dsa::{Hash, Parameters, SlhDsa};
use super::engine::stateful::{self, Stateful};
use super::engine::{Engine, KemEngine, SignatureEngine, ntru};
use super::scheme::{Identifier, Spread};
use super::{Kind, Scheme};

pub(super) const DIFFIE_HELLMAN: &str = "ECDH";

impl Scheme {
    /// The scheme of that name, of either kind. Hybrids are not schemes: see `Kem` and `Signer`.
    pub fn find(name: &str) -> Result<&'static Scheme, UnknownName> {
        names::find("algorithm", name, schemes(), |scheme| scheme.name)
    }
}

/// All schemes: the KEMs, then the signatures. In each, the classical baselines come last.
pub fn schemes() -> &'static [Scheme] {
    static ALL: LazyLock<Vec<Scheme>> = LazyLock::new(|| {
        let mut all = Vec::new();
        add_post_quantum_kems(&mut all);
        add_classical_kems(&mut all);
        add_lattice_and_multivariate_signatures(&mut all);
        add_slh_dsa(&mut all);
        add_sphincs(&mut all);
        add_stateful_signatures(&mut all);
        add_classical_signatures(&mut all);
        all
    });
    &ALL
}

fn add_post_quantum_kems(all: &mut Vec<Scheme>) {
    let mut liboqs = |family: Family, names: &[&'static str]| {
        all.extend(names.iter().filter_map(|name| {
            let engine = OqsKem::new(name)?;
            Some(family.kem(name, Some(engine.nist_level()), engine))
        }));
    };
    liboqs(Family("ML-KEM", "FIPS 203"), &["ML-KEM-512", "ML-KEM-768", "ML-KEM-1024"]);
    liboqs(Family("Kyber", "NIST round 3"), &["Kyber512", "Kyber768", "Kyber1024"]);
    liboqs(Family("HQC", "NIST round 4 (2023-04-30)"), &["HQC-128", "HQC-192", "HQC-256"]);
    liboqs(
        Family("Classic-McEliece", "NIST round 4"),
        &[
            "Classic-McEliece-348864",
            "Classic-McEliece-348864f",
            "Classic-McEliece-460896",
            "Classic-McEliece-460896f",
            "Classic-McEliece-6688128",
            "Classic-McEliece-6688128f",
            "Classic-McEliece-6960119",
            "Classic-McEliece-6960119f",
            "Classic-McEliece-8192128",
            "Classic-McEliece-8192128f",
        ],
    );
    liboqs(Family("BIKE", "NIST round 4"), &["BIKE-L1", "BIKE-L3", "BIKE-L5"]);
    liboqs(
        Family("FrodoKEM", "NIST round 3"),
        &[
            "FrodoKEM-640-AES",
            "FrodoKEM-640-SHAKE",
            "FrodoKEM-976-AES",
            "FrodoKEM-976-SHAKE",
            "FrodoKEM-1344-AES",
            "FrodoKEM-1344-SHAKE",
        ],
    );
    liboqs(Family("NTRU-Prime", "NIST round 3"), &["sntrup761"]);

    for (name, nist_level, engine) in [
        ("NTRU-HPS-2048-509", 1, ntru::HPS2048509),
        ("NTRU-HPS-2048-677", 3, ntru::HPS2048677),
        ("NTRU-HPS-4096-821", 5, ntru::HPS4096821),
        ("NTRU-HPS-4096-1229", 5, ntru::HPS40961229),
        ("NTRU-HRSS-701", 3, ntru::HRSS701),
        ("NTRU-HRSS-1373", 5, ntru::HRSS1373),
    ] {
        all.push(Family("NTRU", "NIST round 3").kem(name, Some(nist_level), engine));
    }
}

fn add_classical_kems(all: &mut Vec<Scheme>) {
    let ecdh = Family(DIFFIE_HELLMAN, "SP 800-56A");
    all.extend([
        Family(DIFFIE_HELLMAN, "RFC 7748").kem("X25519", None, X25519),
        ecdh.kem("ECDH-P256", None, secp256r1::Ecdh::Uncompressed),
        ecdh.kem("ECDH-P384", None, secp384r1::Ecdh::Uncompressed),
    ]);
}

fn add_lattice_and_multivariate_signatures(all: &mut Vec<Scheme>) {
    use Identifier::{Private, Registered};

    for (name, oid) in [
        ("ML-DSA-44", fips204::ID_ML_DSA_44),
        ("ML-DSA-65", fips204::ID_ML_DSA_65),
        ("ML-DSA-87", fips204::ID_ML_DSA_87),
    ] {
        all.extend(Family("ML-DSA", "FIPS 204").liboqs(name, Registered(oid)));
    }
    for (name, arc) in [("Dilithium2", 1), ("Dilithium3", 2), ("Dilithium5", 3)] {
        all.extend(Family("Dilithium", "NIST round 3 (v3.1)").liboqs(name, Private(arc)));
    }
    // Each spread is that of 4,000 signatures under 20 keys. A test holds it to the real lengths.
    for (name, arc, signature_spread) in [
        ("Falcon-512", 4, Some(Spread { mean_bytes: 655.0, deviation_bytes: 2.2 })),
        ("Falcon-1024", 5, Some(Spread { mean_bytes: 1270.6, deviation_bytes: 3.1 })),
        ("Falcon-padded-512", 6, None),
        ("Falcon-padded-1024", 7, None),
    ] {
        let scheme = Family("Falcon", "NIST round 3").liboqs(name, Private(arc));
        all.extend(scheme.map(|scheme| Scheme { signature_spread, ..scheme }));
    }
    for (name, arc) in [("MAYO-1", 8), ("MAYO-2", 9), ("MAYO-3", 10), ("MAYO-5", 11)] {
        let mayo = Family("MAYO", "NIST additional signatures round 2");
        all.extend(mayo.liboqs(name, Private(arc)));
    }
}

/// The columns of FIPS 205's table 2 that the others follow from: n, d, h′, a, k and lg w.
type Shape = (usize, u32, u32, u32, u32, u32);

const SMALL_128: Shape = (16, 7, 9, 12, 14, 4);
const FAST_128: Shape = (16, 22, 3, 6, 33, 4);
const SMALL_192: Shape = (24, 7, 9, 14, 17, 4);
const FAST_192: Shape = (24, 22, 3, 8, 33, 4);
const SMALL_256: Shape = (32, 8, 8, 14, 22, 4);
const FAST_256: Shape = (32, 17, 4, 9, 35, 4);
// Table 1 of the initial public draft of SP 800-230.
const DRAFT_128: Shape = (16, 1, 22, 24, 6, 2);
const DRAFT_192: Shape = (24, 1, 21, 25, 9, 3);
const DRAFT_256: Shape = (32, 1, 21, 25, 12, 2);

fn parameters(hash: Hash, (n, d, tree_height, a, k, lg_w): Shape) -> Parameters {
    Parameters { hash, n, d, tree_height, a, k, lg_w }
}

fn add_slh_dsa(all: &mut Vec<Scheme>) {
    use Hash::{Sha2, Shake};
    use der::oid::db::fips205::*;
    use slh_dsa::*;

    fn standard<P: ParameterSet + 'static>(
        name: &'static str,
        hash: Hash,
        shape: Shape,
        oid: ObjectIdentifier,
    ) -> Scheme {
        let parameters = parameters(hash, shape);
        let engine = Fips205::<P>::new(parameters);
        Family("SLH-DSA", "FIPS 205").hash_based(name, parameters, Identifier::Registered(oid), engine)
    }

    fn draft<const N: usize>(name: &'static str, hash: Hash, shape: Shape, arc: u8) -> Scheme {
        let parameters = parameters(hash, shape);
        let engine = SlhDsa::<N>::new(name, parameters);
        Family("SLH-DSA", "SP 800-230 (draft)").hash_based(name, parameters, Identifier::Private(arc), engine)
    }

    all.extend([
        standard::<Sha2_128s>("SLH-DSA-SHA2-128s", Sha2, SMALL_128, ID_SLH_DSA_SHA_2_128_S),
        standard::<Sha2_128f>("SLH-DSA-SHA2-128f", Sha2, FAST_128, ID_SLH_DSA_SHA_2_128_F),
        standard::<Sha2_192s>("SLH-DSA-SHA2-192s", Sha2, SMALL_192, ID_SLH_DSA_SHA_2_192_S),
        standard::<Sha2_192f>("SLH-DSA-SHA2-192f", Sha2, FAST_192, ID_SLH_DSA_SHA_2_192_F),
        standard::<Sha2_256s>("SLH-DSA-SHA2-256s", Sha2, SMALL_256, ID_SLH_DSA_SHA_2_256_S),
        standard::<Sha2_256f>("SLH-DSA-SHA2-256f", Sha2, FAST_256, ID_SLH_DSA_SHA_2_256_F),
        standard::<Shake128s>("SLH-DSA-SHAKE-128s", Shake, SMALL_128, ID_SLH_DSA_SHAKE_128_S),
        standard::<Shake128f>("SLH-DSA-SHAKE-128f", Shake, FAST_128, ID_SLH_DSA_SHAKE_128_F),
        standard::<Shake192s>("SLH-DSA-SHAKE-192s", Shake, SMALL_192, ID_SLH_DSA_SHAKE_192_S),
        standard::<Shake192f>("SLH-DSA-SHAKE-192f", Shake, FAST_192, ID_SLH_DSA_SHAKE_192_F),
        standard::<Shake256s>("SLH-DSA-SHAKE-256s", Shake, SMALL_256, ID_SLH_DSA_SHAKE_256_S),
        standard::<Shake256f>("SLH-DSA-SHAKE-256f", Shake, FAST_256, ID_SLH_DSA_SHAKE_256_F),
        draft::<16>("SLH-DSA-SHA2-128-24", Sha2, DRAFT_128, 40),
        draft::<24>("SLH-DSA-SHA2-192-24", Sha2, DRAFT_192, 41),
        draft::<32>("SLH-DSA-SHA2-256-24", Sha2, DRAFT_256, 42),
        draft::<16>("SLH-DSA-SHAKE-128-24", Shake, DRAFT_128, 43),
        draft::<24>("SLH-DSA-SHAKE-192-24", Shake, DRAFT_192, 44),
        draft::<32>("SLH-DSA-SHAKE-256-24", Shake, DRAFT_256, 45),
    ]);
}

fn add_sphincs(all: &mut Vec<Scheme>) {
    use Hash::{Sha2, Shake};
    use Identifier::Private;

    for (name, hash, shape, arc) in [
        ("SPHINCS+-SHA2-128s-simple", Sha2, SMALL_128, 20),
        ("SPHINCS+-SHA2-128f-simple", Sha2, FAST_128, 21),
        ("SPHINCS+-SHA2-192s-simple", Sha2, SMALL_192, 22),
        ("SPHINCS+-SHA2-192f-simple", Sha2, FAST_192, 23),
        ("SPHINCS+-SHA2-256s-simple", Sha2, SMALL_256, 24),
        ("SPHINCS+-SHA2-256f-simple", Sha2, FAST_256, 25),
        ("SPHINCS+-SHAKE-128s-simple", Shake, SMALL_128, 26),
        ("SPHINCS+-SHAKE-128f-simple", Shake, FAST_128, 27),
        ("SPHINCS+-SHAKE-192s-simple", Shake, SMALL_192, 28),
        ("SPHINCS+-SHAKE-192f-simple", Shake, FAST_192, 29),
        ("SPHINCS+-SHAKE-256s-simple", Shake, SMALL_256, 30),
        ("SPHINCS+-SHAKE-256f-simple", Shake, FAST_256, 31),
    ] {
        let scheme = Family("SPHINCS+", "NIST round 3 (v3.1)").liboqs(name, Private(arc));
        all.extend(scheme.map(|scheme| Scheme { hash_based: Some(parameters(hash, shape)), ..scheme }));
    }
}

fn add_stateful_signatures(all: &mut Vec<Scheme>) {
    let (lms, xmss) = (Family("LMS", "RFC 8554"), Family("XMSS", "RFC 8391"));
    all.extend([
        lms.stateful::<stateful::LmsH5W8>("LMS-SHA256-M32-H5-W8", 50),
        lms.stateful::<stateful::LmsH10W4>("LMS-SHA256-M32-H10-W4", 51),
        lms.stateful::<stateful::LmsH10W8>("LMS-SHA256-M32-H10-W8", 52),
        xmss.stateful::<stateful::XmssH10>("XMSS-SHA2_10_256", 53),
    ]);
}

fn add_classical_signatures(all: &mut Vec<Scheme>) {
    let ed25519 = Identifier::Registered(rfc8410::ID_ED_25519);
    let p256 = Identifier::Ecdsa { curve: rfc5912::SECP_256_R_1, signature: rfc5912::ECDSA_WITH_SHA_256 };
    let p384 = Identifier::Ecdsa { curve: rfc5912::SECP_384_R_1, signature: rfc5912::ECDSA_WITH_SHA_384 };
    let ecdsa = Family("ECDSA", "FIPS 186-5");
    all.extend([
        Family("EdDSA", "RFC 8032").signature("Ed25519", None, ed25519, Ed25519::default()),
        ecdsa.signature("ECDSA-P256", None, p256, secp256r1::Ecdsa),
        ecdsa.signature("ECDSA-P384", None, p384, secp384r1::Ecdsa),
    ]);
    for (name, bits) in [("RSA-2048", 2048), ("RSA-3072", 3072), ("RSA-4096", 4096)] {
        all.push(Family("RSA", "RFC 8017 (PKCS #1 v1.5)").signature(
            name,
            None,
            Identifier::Rsa,
            Rsa::new(bits),
        ));
    }
}

/// A family's name, and the standard that its code follows.
#[derive(Clone, Copy)]
struct Family(&'static str, &'static str);

impl Family {
    fn kem(self, name: &'static str, nist_level: Option<u8>, engine: impl KemEngine + 'static) -> Scheme {
        let sizes = engine.sizes();
        Scheme {
            name,
            kind: Kind::Kem,
            family: self.0,
            standard: self.1,
            nist_level,
            public_key_bytes: sizes.public_key,
            secret_key_bytes: sizes.secret_key,
            ciphertext_bytes: Some(sizes.ciphertext),
            shared_secret_bytes: Some(sizes.shared_secret),
            signature_bytes: None,
            signature_spread: None,
            hash_based: None,
            stateful: None,
            identifier: None,
            engine: Engine::Kem(Box::new(engine)),
        }
    }

    fn signature(
        self,
        name: &'static str,
        nist_level: Option<u8>,
        identifier: Identifier,
        engine: impl SignatureEngine + 'static,
    ) -> Scheme {
        let sizes = engine.sizes();
        Scheme {
            name,
            kind: Kind::Signature,
            family: self.0,
            standard: self.1,
            nist_level,
            public_key_bytes: sizes.public_key,
            secret_key_bytes: sizes.secret_key,
            ciphertext_bytes: None,
            shared_secret_bytes: None,
            signature_bytes: Some(sizes.signature),
            signature_spread: None,
            hash_based: None,
            stateful: None,
            identifier: Some(identifier),
            engine: Engine::Signature(Box::new(engine)),
        }
    }

    fn hash_based(
        self,
        name: &'static str,
        parameters: Parameters,
        identifier: Identifier,
        engine: impl SignatureEngine + 'static,
    ) -> Scheme {
        let nist_level = match parameters.n {
            16 => 1,
            24 => 3,
            _ => 5,
        };
        Scheme { hash_based: Some(parameters), ..self.signature(name, Some(nist_level), identifier, engine) }
    }

    /// They have the level of the SLH-DSA sets whose hashes are as long.
    fn stateful<S: stateful::Set + 'static>(self, name: &'static str, arc: u8) -> Scheme {
        let scheme = self.signature(name, Some(5), Identifier::Private(arc), Stateful::<S>(PhantomData));
        Scheme { stateful: Some(S::TREE), ..scheme }
    }

    fn liboqs(self, name: &'static str, identifier: Identifier) -> Option<Scheme> {
        let engine = OqsSignature::new(name)?;
        Some(self.signature(name, Some(engine.nist_level()), identifier, engine))
    }
}
