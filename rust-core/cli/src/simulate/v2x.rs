//! One run of a v2x scenario.

use anyhow::{Result, bail};
use pqsim_core::metrics::Results;

use super::Context;
use crate::scenario::v2x::Model;

pub fn run(_: &Model, _: &mut Context) -> Result<Results> {
    bail!("not available")
}
