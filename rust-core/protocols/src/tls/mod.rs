//! TLS 1.3 (RFC 8446): rustls, with pqsim's seeded algorithms as its provider and the node's CPU charged for them.
//!
//! A [`Deployment`] holds a run's authorities and code points, and makes each node's [`Client`] or [`Server`].
//! A [`Session`] is one end of one connection: bytes in, bytes out.

mod chain;
pub(crate) mod code_points;
mod deployment;
pub(crate) mod environment;
pub(crate) mod key_exchange;
mod limits;
mod records;
mod session;
pub(crate) mod signature;
mod trust;

pub use deployment::{Client, Deployment, SERVER_NAME, Server};
pub use limits::{TooLarge, check_key_share, check_sizes};
use pqsim_crypto::Signer;
use serde::{Deserialize, Serialize};
pub use session::{Failure, Negotiated, Output, Session};

#[derive(Debug, Clone)]
pub struct Settings {
    /// How many authorities stand between the root and a node.
    pub intermediates: usize,
    /// The algorithms of the root and of each intermediate. A level with none takes the node's.
    pub authorities: Vec<Signer>,
    /// If not, peers hold the intermediates beforehand and have verified them.
    pub send_intermediates: bool,
    pub client_certificates: bool,
    pub resumption: bool,
    /// RFC 8879, with zlib.
    pub compression: bool,
    pub server_defect: Option<Defect>,
    pub client_defect: Option<Defect>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            intermediates: 1,
            authorities: Vec::new(),
            send_intermediates: true,
            client_certificates: false,
            resumption: false,
            compression: false,
            server_defect: None,
            client_defect: None,
        }
    }
}

impl Settings {
    /// The algorithm of each authority above a key of `signer`'s, from the root down.
    pub fn levels<'a>(&'a self, signer: &'a Signer) -> impl Iterator<Item = &'a Signer> + Clone {
        self.authorities.iter().chain(std::iter::repeat(signer)).take(self.intermediates + 1)
    }
}

/// What is wrong with a certificate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Defect {
    Expired,
    WrongName,
    UnknownIssuer,
    /// A bit of the authority's signature is flipped.
    Altered,
    /// The node does not hold the key that was certified.
    WrongKey,
}
