//! One run of a wired scenario.

use anyhow::{Result, bail};
use pqsim_core::metrics::Results;

use super::Context;
use crate::scenario::wired::Model;

pub fn run(_: &Model, _: &mut Context) -> Result<Results> {
    bail!("not available")
}
