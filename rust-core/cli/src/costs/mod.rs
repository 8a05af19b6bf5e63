//! The commands that show sizes and costs without a simulator.

mod algorithms;
mod bench;
mod devices;

use pqsim_base::names::fold;
use pqsim_crypto::{FirmwareSigner, Kem, Scheme, schemes};

use crate::failure::Failure;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// List the algorithms, with their sizes and security levels
    Algorithms(algorithms::Args),
    /// List the device profiles, or show one's costs and where each came from
    Devices(devices::Args),
    /// Measure this machine, and write a device profile
    Bench(bench::Args),
}

impl Command {
    pub fn execute(self) -> Result<(), Failure> {
        match self {
            Self::Algorithms(args) => args.execute(),
            Self::Devices(args) => args.execute(),
            Self::Bench(args) => args.execute(),
        }
    }
}

/// The schemes that `names` stand for, in the catalogue's order, or all of them if there are no names. A name may
/// be a scheme, a family, or a hybrid, which stands for its parts.
fn select(names: &[String]) -> Result<Vec<&'static Scheme>, Failure> {
    let mut wanted = Vec::new();
    for name in names {
        let before = wanted.len();
        wanted.extend(schemes().iter().filter(|scheme| fold(scheme.family) == fold(name)));
        wanted.extend(Kem::from_name(name).iter().flat_map(Kem::parts));
        wanted.extend(FirmwareSigner::from_name(name).iter().flat_map(|signer| signer.verifier().parts()));
        if wanted.len() == before {
            wanted.push(Scheme::find(name).map_err(Failure::bad_input)?);
        }
    }
    Ok(schemes().iter().filter(|scheme| names.is_empty() || wanted.contains(scheme)).collect())
}
