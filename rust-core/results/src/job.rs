//! What `pqsim run` tells the core inside a user's own program, through a file that an environment variable names.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use pqsim_base::ids::NodeId;
use pqsim_device::{ImportOptions, Profile};
use pqsim_sim::settings::{Device, Estimates, Measurements};
use serde::{Deserialize, Serialize};

use crate::Labels;
use crate::files::{MAX_CSV_BYTES, read_text};

pub const JOB_VARIABLE: &str = "PQSIM_JOB";

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Job {
    /// Where the program leaves the run's files. They count only if it then ends in good order.
    pub folder: PathBuf,
    pub labels: Labels,
    pub trace: bool,
    /// For `RngRun`, or OMNeT++'s `seed-set`.
    pub simulator_seed: u64,
    /// Those of `PqcProtocol` that the scenario sets.
    pub attributes: Vec<(String, String)>,
    /// The keys of `program.parameters`, each of which must match something.
    pub parameters: Vec<String>,
    /// Those that the scenario sets: the nodes' and the roots'. A file's path is absolute.
    pub devices: [Option<Device>; 2],
    pub estimates: Option<Estimates>,
    pub roots: Vec<NodeId>,
}

impl Job {
    /// `None` in a program that `pqsim run` did not start.
    pub fn of_this_process() -> Result<Option<Self>> {
        let read = |path: &Path| anyhow::Ok(serde_json::from_slice(&fs::read(path)?)?);
        let job = std::env::var_os(JOB_VARIABLE).map(|path| read(Path::new(&path))).transpose();
        job.context("cannot read what `pqsim run` asks for; build the program against the same pqsim")
    }

    pub fn profile(device: &Device) -> Result<Profile> {
        match device {
            Device::Named(name) => Ok(Profile::builtin(name)?),
            Device::Measured(measured @ Measurements { file, extends, clock, .. }) => {
                let options =
                    ImportOptions { extends: extends.clone(), clock_hz: clock.map(|clock| clock.0) };
                let text = read_text(Path::new(file), MAX_CSV_BYTES).context(file.clone())?;
                Ok(Profile::from_measurements(&measured.name(), &text, &options)?)
            }
        }
    }
}
