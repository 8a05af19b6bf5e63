//! What makes a node's messages in a scenario. In an embedding, the user's own applications do.

mod beacons;
mod cam;
pub mod firmware;
mod readings;
mod requests;
mod service;

pub use beacons::Beacons;
pub use cam::LONGEST_INTERVAL as LONGEST_CAM_INTERVAL;
use pqsim_base::time::Time;
pub use readings::Readings;
pub use requests::Requests;
pub use service::Service;

use crate::context::Context;
use crate::transport::broadcasts::Pace;

pub trait Application {
    fn next_due(&self) -> Option<Time>;

    /// Asked when it is due. If it has no message yet, it is next due later.
    fn is_ready(&mut self, _: &Context, _: Pace) -> bool {
        true
    }

    /// Its node has been without power until now.
    fn boot(&mut self, _: &mut Context) {}

    /// The message that is due.
    fn take(&mut self) -> Vec<u8>;
}
