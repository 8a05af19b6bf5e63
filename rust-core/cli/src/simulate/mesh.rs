//! One run of a mesh scenario.

use anyhow::Result;
use pqsim_bridge::MeshRun;
use pqsim_core::metrics::Results;
use pqsim_core::radio::Chip;

use super::{Context, report_progress};
use crate::scenario::mesh::Model;

pub fn run(model: &Model, context: &mut Context) -> Result<Results> {
    let scenario = context.scenario;
    context.sources.insert("radio".into(), scenario.network.radio.chip.map(Chip::source).into());
    let mut run = MeshRun::with_extras(
        model.config(scenario.seed),
        model.extras.clone(),
        context.pcap_path(),
        report_progress,
    );
    context.prepare(run.recorder())?;
    context.drive("pqsim_run_mesh", &mut run)?;
    Ok(run.finish(context.trace))
}
