//! One case at one sweep point, and its runs.

use anyhow::Result;
use pqsim_base::random;
use pqsim_base::table::Cell;
use pqsim_sim::settings::{Estimates, Program, Settings};
use rand::RngExt;

use crate::Resolved;
use crate::budget::Limit;

#[derive(Debug)]
pub struct Variant {
    pub case: String,
    /// A value for each swept key.
    pub point: Vec<Cell>,
    pub resolved: Resolved,
    pub budget: Vec<Limit>,
    /// See `Plan::add_extremes`.
    pub extremes: Vec<(Estimates, Variant)>,
}

impl Variant {
    pub fn runs(&self) -> impl Iterator<Item = Run<'_>> {
        let Settings { seed, repetitions, .. } = self.resolved.spec.settings;
        (0..repetitions).map(move |repetition| Run {
            variant: self,
            repetition,
            seed: run_seed(seed, repetition),
        })
    }

    pub fn is_central(&self) -> bool {
        self.resolved.spec.settings.devices.estimates == Estimates::Central
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Run<'a> {
    pub variant: &'a Variant,
    pub repetition: u32,
    pub seed: u64,
}

impl Run<'_> {
    /// A scenario that makes this run and no other.
    pub fn scenario_yaml(&self) -> Result<String> {
        Ok(serde_saphyr::to_string(&self.variant.resolved.tree_of(&self.scenario())?)?)
    }

    /// All of the scenario that decides the run's results.
    pub fn settings(&self) -> Result<String> {
        let mut scenario = Settings { name: None, ..self.scenario() };
        scenario.program.iter_mut().for_each(|program| program.timeout = Program::default().timeout);
        Ok(self.variant.resolved.tree_of(&scenario)?.to_string())
    }

    fn scenario(&self) -> Settings {
        Settings { seed: self.seed, repetitions: 1, ..self.variant.resolved.spec.settings.clone() }
    }
}

/// Counting upwards would make the repetitions of seed 1 and of seed 2 the same runs. Spreadsheets keep 15 digits.
fn run_seed(seed: u64, repetition: u32) -> u64 {
    if repetition == 0 { seed } else { random::stream(seed, repetition, "repetition").random::<u64>() >> 24 }
}
