//! LMS (RFC 8554) and XMSS (RFC 8391), from the `lms-signature` and `xmss` crates.
//!
//! Each signature spends one leaf of a tree. So a secret key never leaves here as bytes, which could be used twice.

use std::marker::PhantomData;

use lms_signature::lms::{self, LmsMode};
use lms_signature::ots::LmsOtsMode;
use rand::Rng;
use signature::{RandomizedSignerMut, Verifier};
use xmss::XmssParameter;

use super::{OneTimeKeys, SignatureEngine, SignatureSizes};
use crate::playback::Playback;
use crate::{CryptoError, KeyPair, random_bytes};

/// The length of SHA-256's output, which all the sets use whole.
const N: usize = 32;
/// LMS's identifier of a key pair.
const ID_BYTES: usize = 16;
/// A type code, or a leaf's number.
const WORD_BYTES: usize = 4;

/// A set's tree, and its work in blocks of SHA-256.
#[derive(Debug, Clone, Copy)]
pub struct Tree {
    pub height: usize,
    chains: usize,
    /// Along one chain.
    steps: usize,
    blocks_per_step: usize,
    /// To derive the start of a chain.
    blocks_per_secret: usize,
    /// To compress the ends of a leaf's chains.
    blocks_per_leaf: usize,
    blocks_per_node: usize,
}

impl Tree {
    /// For a key, a signature and a verification. The signer keeps its tree, so it signs with one leaf's work.
    /// Signer and verifier each walk half of the chains.
    pub fn blocks(&self) -> [f64; 3] {
        let secrets = self.chains * self.blocks_per_secret;
        let walk = self.chains * self.steps * self.blocks_per_step;
        let keygen = (secrets + walk + self.blocks_per_leaf + self.blocks_per_node) << self.height;
        let verify = walk / 2 + self.blocks_per_leaf + self.height * self.blocks_per_node;
        [keygen, secrets + walk / 2, verify].map(|blocks| blocks as f64)
    }
}

/// One set, which is a [`SignatureEngine`] that verifies, and signs only through its [`OneTimeKeys`].
pub trait Set: Send + Sync {
    const SIZES: SignatureSizes;
    const TREE: Tree;
    fn generate(rng: &mut dyn Rng) -> (Vec<u8>, Box<dyn OneTimeKeys>);
    fn accepts(public: &[u8], message: &[u8], signature: &[u8]) -> Option<()>;
}

pub struct Stateful<S>(pub PhantomData<S>);

impl<S: Set> SignatureEngine for Stateful<S> {
    fn sizes(&self) -> SignatureSizes {
        S::SIZES
    }

    fn keygen(&self, rng: &mut dyn Rng) -> KeyPair {
        KeyPair { public: S::generate(rng).0, secret: Vec::new() }
    }

    fn sign(&self, _: &[u8], _: &[u8], _: &mut dyn Rng) -> Result<Vec<u8>, CryptoError> {
        Err(CryptoError::SecretKey)
    }

    fn verify(&self, public: &[u8], message: &[u8], signature: &[u8]) -> bool {
        S::accepts(public, message, signature).is_some()
    }

    fn one_time_keys(&self, rng: &mut dyn Rng) -> Option<(Vec<u8>, Box<dyn OneTimeKeys>)> {
        Some(S::generate(rng))
    }
}

/// A single tree, without the four bytes that HSS would put before its key and its signatures.
pub struct Lms<M>(PhantomData<fn() -> M>);

macro_rules! lms_sets {
    ($($name:ident = $mode:ty;)+) => {$(
        pub type $name = Lms<$mode>;

        impl Set for $name {
            const SIZES: SignatureSizes = lms_sizes::<$mode>();
            const TREE: Tree = lms_tree::<$mode>();

            fn generate(rng: &mut dyn Rng) -> (Vec<u8>, Box<dyn OneTimeKeys>) {
                let key = lms::SigningKey::<$mode>::new(&mut Playback::new(random_bytes(ID_BYTES + N, rng)));
                let public: sha2::digest::array::Array<u8, _> = key.public().into();
                (public.to_vec(), Box::new(key))
            }

            fn accepts(public: &[u8], message: &[u8], signature: &[u8]) -> Option<()> {
                let key = lms::VerifyingKey::<$mode>::try_from(public).ok()?;
                key.verify(message, &lms::Signature::try_from(signature).ok()?).ok()
            }
        }

        impl OneTimeKeys for lms::SigningKey<$mode> {
            fn sign_with_next(&mut self, message: &[u8], rng: &mut dyn Rng) -> Option<Vec<u8>> {
                self.try_sign_with_rng(&mut Playback::new(random_bytes(N, rng)), message).ok().map(Vec::from)
            }
        }
    )+};
}

lms_sets! {
    LmsH5W8 = lms::LmsSha256M32H5<lms_signature::ots::LmsOtsSha256N32W8>;
    LmsH10W4 = lms::LmsSha256M32H10<lms_signature::ots::LmsOtsSha256N32W4>;
    LmsH10W8 = lms::LmsSha256M32H10<lms_signature::ots::LmsOtsSha256N32W8>;
}

const fn lms_sizes<M: LmsMode>() -> SignatureSizes {
    SignatureSizes {
        public_key: 2 * WORD_BYTES + ID_BYTES + N,
        secret_key: 3 * WORD_BYTES + ID_BYTES + N,
        signature: 2 * WORD_BYTES + M::OtsMode::SIG_LEN + M::H * N,
    }
}

const fn lms_tree<M: LmsMode>() -> Tree {
    let chains = M::OtsMode::P;
    Tree {
        height: M::H,
        chains,
        steps: (1 << M::OtsMode::W) - 1,
        blocks_per_step: 1,
        blocks_per_secret: 1,
        // A block holds two ends. One more has the prefix and the padding, and one makes the leaf of the result.
        blocks_per_leaf: chains / 2 + 2,
        blocks_per_node: 2,
    }
}

/// XMSS-SHA2_10_256. The crate keeps no tree, so the host takes as long for a signature as for a key.
pub struct XmssH10;

type XmssSet = xmss::XmssSha2_10_256;

impl Set for XmssH10 {
    const SIZES: SignatureSizes = SignatureSizes {
        public_key: XmssSet::VK_LEN,
        secret_key: XmssSet::SK_LEN,
        signature: XmssSet::SIG_LEN,
    };
    /// A step is a key, a mask and two blocks of F. A node is a key, two masks and three blocks of H. Keys and masks
    /// take one block each where the public seed's is computed once, as it is in code for devices.
    const TREE: Tree = Tree {
        height: 10,
        chains: 67,
        steps: 15,
        blocks_per_step: 4,
        blocks_per_secret: 2,
        blocks_per_leaf: 66 * 6,
        blocks_per_node: 6,
    };

    fn generate(rng: &mut dyn Rng) -> (Vec<u8>, Box<dyn OneTimeKeys>) {
        let seeds = random_bytes(XmssSet::SEED_LEN, rng);
        let keys = xmss::KeyPair::<XmssSet>::from_seed(&seeds).expect("the seeds have the set's length");
        (keys.verifying_key().as_ref().to_vec(), Box::new(keys))
    }

    fn accepts(public: &[u8], message: &[u8], signature: &[u8]) -> Option<()> {
        let key = xmss::VerifyingKey::<XmssSet>::try_from(public).ok()?;
        key.verify_detached(&signature.try_into().ok()?, message).ok()
    }
}

impl OneTimeKeys for xmss::KeyPair<XmssSet> {
    fn sign_with_next(&mut self, message: &[u8], _: &mut dyn Rng) -> Option<Vec<u8>> {
        self.signing_key().sign_detached(message).ok().map(Vec::from)
    }
}

#[cfg(test)]
mod tests {
    use shake::{ExtendableOutput, Shake128, Update, XofReader};

    use super::*;

    /// What `test/vectors.c` of github.com/XMSS/xmss-reference prints for this set. It signs with leaf 512, which only
    /// a test in here can skip to.
    #[test]
    fn xmss_gives_the_reference_implementations_key_and_signature() {
        let digest = |bytes: &[u8]| {
            let mut digest = [0; 10];
            Shake128::default().chain(bytes).finalize_xof().read(&mut digest);
            hex::encode(digest)
        };
        let mut keys = xmss::KeyPair::<XmssSet>::from_seed(&Vec::from_iter(0..96)).unwrap();
        let public = keys.verifying_key().as_ref().to_vec();
        assert_eq!(digest(&public[WORD_BYTES..]), "7de72d192121f414d4bb");

        let mut secret = keys.signing_key().as_ref().to_vec();
        secret[WORD_BYTES..2 * WORD_BYTES].copy_from_slice(&512u32.to_be_bytes());
        *keys.signing_key() = secret.try_into().unwrap();
        let signature = keys.sign_with_next(&[37], &mut Playback::new(Vec::new())).unwrap();
        assert_eq!(digest(&signature), "8b6cb278d50a3694ca38");
        assert!(XmssH10::accepts(&public, &[37], &signature).is_some());
        assert_eq!(keys.signing_key().as_ref()[WORD_BYTES..2 * WORD_BYTES], 513u32.to_be_bytes());
    }
}
