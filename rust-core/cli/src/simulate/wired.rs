//! One run of a wired scenario.

use anyhow::Result;
use pqsim_bridge::WiredRun;
use pqsim_core::metrics::Results;

use super::{Context, report_progress};
use crate::scenario::wired::Model;

pub fn run(model: &Model, context: &mut Context) -> Result<Results> {
    let mut run = WiredRun::new(model.config(context.scenario.seed), context.pcap_path(), report_progress);
    context.prepare(run.recorder())?;
    context.drive("pqsim_run_wired", &mut run)?;
    Ok(run.finish(context.trace))
}
