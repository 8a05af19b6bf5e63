//! A firmware update. The root gives notice of a release, and each sensor fetches its manifest, verifies that, fetches
//! the image, and reports back.

mod rollout;
mod updater;
mod vendor;

use coap_lite::Packet;
use pqsim_base::ids::MessageId;
use pqsim_protocols::coap::{self, FIRMWARE};
pub use rollout::Rollout;
pub use updater::Updater;
pub use vendor::{Release, Vendor};

use crate::transport::datagrams::Request;

/// A sensor's resource. It takes the path of a manifest.
const NOTICE: [&str; 1] = [FIRMWARE];
// The root's resources.
const MANIFEST: [&str; 2] = [FIRMWARE, "m"];
const IMAGE: [&str; 2] = [FIRMWARE, "i"];
/// It takes one byte: whether the sensor has installed the release.
const STATUS: [&str; 2] = [FIRMWARE, "s"];

fn uri(path: [&str; 2]) -> String {
    format!("/{}", path.join("/"))
}

fn request(label: MessageId, packet: Packet) -> Request {
    Request { label, packet, patience: coap::MAX_TRANSMIT_WAIT }
}
