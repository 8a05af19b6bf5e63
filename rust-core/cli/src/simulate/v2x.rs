//! One run of a vehicular scenario.

use std::path::Path;

use anyhow::Result;
use pqsim_bridge::v2x::V2xRun;
use pqsim_core::metrics::Results;
use pqsim_core::v2x::World;
use pqsim_core::v2x::road::{Highway, Road};

use super::{Context, report_progress};
use crate::scenario::v2x::{Layout, Model};
use crate::sumo::Sumo;

pub fn run(model: &Model, context: &mut Context) -> Result<Results> {
    let config = model.config(context.scenario.seed);
    let road: Box<dyn Road> = match model.layout {
        Layout::Highway { cars, length_m, lanes, speed_m_s } => {
            Box::new(Highway::new(config.seed, cars, length_m, lanes, speed_m_s))
        }
        Layout::Sumo { cars, ref source } => {
            Box::new(Sumo::start(source, cars, config.seed, config.duration)?)
        }
    };
    let pcap = context.pcap_path();
    let mut run = V2xRun::new(World::new(config, road), pcap.as_deref().map(Path::new), report_progress)?;
    context.prepare(run.recorder())?;
    context.drive("pqsim_run_v2x", &mut run)?;
    run.finish(context.trace)
}
