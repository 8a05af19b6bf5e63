//! The maker of the sensors, who signs their firmware outside the network and at no cost to it.

use pqsim_base::ids::ROOT;
use pqsim_base::random::{self, Stream};
use pqsim_crypto::CryptoError;
use pqsim_crypto::Signer;
use pqsim_protocols::suit::{Manifest, Model, TrustAnchor};
use rand::{Rng, RngExt};

use super::{IMAGE, uri};

pub struct Release {
    pub envelope: Vec<u8>,
    pub image: Vec<u8>,
}

pub struct Vendor {
    pub anchor: TrustAnchor,
    secret_key: Vec<u8>,
    releases: u64,
    secrets: Stream,
    /// Apart from the secrets, so that the image is the same under every signature.
    images: Stream,
}

impl Vendor {
    pub fn new(seed: u64, signer: Signer) -> Self {
        let [mut secrets, mut images] =
            ["vendor's keys", "firmware"].map(|purpose| random::stream(seed, ROOT, purpose));
        let (keys, model) =
            (signer.keygen(&mut secrets), Model { vendor: images.random(), class: images.random() });
        let anchor = TrustAnchor { signer, public_key: keys.public, model };
        Self { anchor, secret_key: keys.secret, releases: 0, secrets, images }
    }

    /// Makes an image, and signs its manifest once for the whole fleet.
    pub fn release(&mut self, image_bytes: usize) -> Result<Release, CryptoError> {
        let mut image = vec![0; image_bytes];
        self.images.fill_bytes(&mut image);
        self.releases += 1;
        let TrustAnchor { signer, model, .. } = &self.anchor;
        let envelope = Manifest::new(self.releases, *model, &uri(IMAGE), &image)
            .seal(signer, |bytes| signer.sign(&self.secret_key, bytes, &mut self.secrets))?;
        Ok(Release { envelope, image })
    }
}
