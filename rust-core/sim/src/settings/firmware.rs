//! `firmware`.

use pqsim_crypto::FirmwareSigner;

use super::Named;
use super::quantity::{Size, Span};

section!(Firmware {
    /// When the root has the signed release, and begins to tell the sensors.
    time: Span = "2min", in "0s" to "365d";
    /// The size of the image.
    image: Size = "64kB", in "1B" to "16000kB";
    /// The vendor's signature on the manifest: any scheme or hybrid, LMS and XMSS too. It is independent of
    /// `security.signature`.
    signature: Named<FirmwareSigner> = "ML-DSA-44";
    /// How many sensors the root updates at a time.
    at_once: u32 = "1", in "1" to "100000";
    /// `manifest` or `image`: the root serves each sensor a copy of it with one bit flipped.
    tamper: Option<FirmwarePart>;
});

choice!(FirmwarePart { Manifest, Image });
