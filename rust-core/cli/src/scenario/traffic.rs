//! The readings that sensors and gateways send.

use anyhow::{Result, ensure};
use pqsim_core::{endpoint, mesh};

use super::inputs::Inputs;
use super::quantity::{Size, Span};
use super::range::{span, within};
use super::schema::Scenario;

/// Each reading keeps a record in memory until the run ends.
const MAX_READINGS: f64 = 50e6;

pub fn resolve(
    scenario: &mut Scenario,
    senders: u32,
    _: &mut Inputs,
    warnings: &mut Vec<String>,
) -> Result<mesh::Traffic> {
    let Scenario { duration, traffic, .. } = scenario;
    let payload =
        within("traffic.payload", traffic.payload, Size::new(1.0), Size::new(endpoint::MAX_PAYLOAD as f64))?;
    ensure!(payload.0.fract() == 0.0, "traffic.payload: {payload} is not a whole number of bytes");
    let resolved = mesh::Traffic {
        payload_bytes: payload.0 as usize,
        interval: span("traffic.interval", traffic.interval, 1e-3)?,
        start_window: span("traffic.start_window", traffic.start_window, 0.0)?,
        pacing: within("traffic.pacing", traffic.pacing, Span::new(0.0), Span::seconds(60.0))?.duration(),
    };
    span("duration", *duration, 1e-3)?;
    let readings = f64::from(senders) * duration.0 / traffic.interval.0;
    ensure!(
        readings <= MAX_READINGS,
        "traffic.interval: a run would make {readings:.0} readings; the limit is {MAX_READINGS}"
    );
    if duration.0 < traffic.start_window.0 + traffic.interval.0 {
        warnings.push(format!(
            "the duration of {duration} is too short for the traffic: nodes start within {} and then send every {}",
            traffic.start_window, traffic.interval
        ));
    }
    Ok(resolved)
}
