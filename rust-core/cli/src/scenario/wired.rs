//! `network.kind: wired`.

use anyhow::{Result, bail};

use super::inputs::Inputs;
use super::kinds::Keys;
use super::resolve::Common;
use super::schema::Scenario;

pub const KEYS: Keys = Keys { own: &[], defaults: &[] };

#[derive(Debug)]
pub struct Model {}

impl Model {
    pub fn new(_: &mut Scenario, _: &mut Common, _: &mut Inputs) -> Result<Self> {
        bail!("network.kind: `wired` is not available")
    }
}
