//! `pqsim task`.

use crate::failure::Failure;

#[derive(Debug, clap::Args)]
pub struct Args {}

impl Args {
    pub fn execute(self) -> Result<(), Failure> {
        Err(anyhow::anyhow!("not available").into())
    }
}
