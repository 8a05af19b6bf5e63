//! The maker of the sensors, who signs their firmware outside the network and at no cost to it.

use pqsim_base::ids::ROOT;
use pqsim_base::random::{self, Stream};
use pqsim_crypto::{CryptoError, FirmwareSigner, SigningKey};
use pqsim_protocols::suit::{Manifest, Model, TrustAnchor};
use rand::{Rng, RngExt};

use super::{IMAGE, uri};

pub struct Release {
    pub envelope: Vec<u8>,
    pub image: Vec<u8>,
}

pub struct Vendor {
    pub anchor: TrustAnchor,
    /// It counts its signatures, so no one-time key signs twice.
    key: SigningKey,
    releases: u64,
    secrets: Stream,
    /// Apart from the secrets, so that the image is the same under every signature.
    images: Stream,
}

impl Vendor {
    pub fn new(seed: u64, signer: &FirmwareSigner) -> Self {
        let [mut secrets, mut images] =
            ["vendor's keys", "firmware"].map(|purpose| random::stream(seed, ROOT, purpose));
        let (key, model) =
            (signer.generate(&mut secrets), Model { vendor: images.random(), class: images.random() });
        let anchor =
            TrustAnchor { signer: signer.verifier().clone(), public_key: key.public().to_vec(), model };
        Self { anchor, key, releases: 0, secrets, images }
    }

    /// Makes an image, and signs its manifest once for the whole fleet.
    pub fn release(&mut self, image_bytes: usize) -> Result<Release, CryptoError> {
        let mut image = vec![0; image_bytes];
        self.images.fill_bytes(&mut image);
        self.releases += 1;
        let TrustAnchor { signer, model, .. } = &self.anchor;
        let envelope = Manifest::new(self.releases, *model, &uri(IMAGE), &image)
            .seal(signer, |bytes| self.key.sign(bytes, &mut self.secrets))?;
        Ok(Release { envelope, image })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An LMS signature begins with the number of its one-time key (RFC 8554 §5.4).
    #[test]
    fn each_release_spends_the_next_one_time_key_until_none_is_left() {
        let signer = FirmwareSigner::from_name("LMS-SHA256-M32-H5-W8").unwrap();
        let mut vendor = Vendor::new(1, &signer);
        // CBOR's nil for the payload, and the head of a string of 1,292 bytes.
        let before_signature = [0xf6, 0x59, 0x05, 0x0c];
        for leaf in 0..32_u32 {
            let envelope = vendor.release(10).unwrap().envelope;
            let start = envelope.windows(4).position(|bytes| bytes == before_signature).unwrap() + 4;
            assert_eq!(envelope[start..start + 4], leaf.to_be_bytes());
        }
        assert!(matches!(vendor.release(10), Err(CryptoError::Exhausted { signatures: 32 })));
    }
}
