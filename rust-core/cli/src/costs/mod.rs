//! The commands that show sizes and costs without a simulator.

use crate::failure::Failure;

#[derive(Debug, clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn execute(self) -> Result<(), Failure> {
        match self {}
    }
}
