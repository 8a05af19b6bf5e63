//! The roads of a vehicular scenario, and how many cars drive on them.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use pqsim_sim::settings::quantity::{Length, Span, Speed};
use pqsim_sim::settings::{self, Layout, LayoutKind, Network};

use pqsim_sim::spec::MOST_CARS;

use crate::inputs::Inputs;
use crate::range::{DEFAULT_NODES, allow_only, within};
use crate::sumo::{self, Source, Streets};

const HIGHWAY_M: f64 = 500.0;

#[derive(Debug)]
pub enum Roads {
    Highway {
        cars: u32,
        length_m: f64,
        lanes: u32,
        speed_m_s: f64,
    },
    /// Only the first `cars` that enter have a radio.
    Sumo {
        cars: u32,
        source: Source,
    },
}

impl Roads {
    /// Also writes the defaults into `network`.
    pub fn resolve(network: &mut Network, inputs: &mut Inputs) -> Result<Self> {
        apply_density(network)?;
        let layout = &mut network.layout;
        if layout.config.is_none() {
            network.nodes.get_or_insert(DEFAULT_NODES);
        }
        let cars = network.nodes.unwrap_or(MOST_CARS);
        match (layout.kind, layout.roads) {
            (LayoutKind::Highway, _) => {
                allow_only(layout, &["length", "lanes", "speed"], "the kind `highway`")?;
                let (length_m, lanes, speed_m_s) = road(layout, (HIGHWAY_M, 4, 25.0), 0.0)?;
                Ok(Self::Highway { cars, length_m, lanes, speed_m_s })
            }
            (LayoutKind::Sumo, _) if layout.config.is_some() => {
                allow_only(layout, &["config", "fingerprint"], "roads that come from `config`")?;
                Ok(Self::Sumo { cars, source: own_roads(layout, inputs).context("network.layout.config")? })
            }
            (LayoutKind::Sumo, Some(roads)) => {
                Ok(Self::Sumo { cars, source: Source::Generated(streets(layout, roads)?) })
            }
            (LayoutKind::Sumo, None) => bail!(
                "network.layout: `sumo` needs `config`, your SUMO configuration file, or `roads` (straight, grid)"
            ),
            _ => bail!("network.layout.kind: vehicles drive on `highway` or `sumo`"),
        }
    }

    /// The most cars that have time to enter, if they do so one by one at a known pace.
    pub fn cars_entering(&self, duration: Duration) -> Option<u32> {
        let Self::Sumo { source: Source::Generated(streets), .. } = self else { return None };
        Some(duration.div_duration_f64(streets.headway).ceil() as u32)
    }
}

fn apply_density(Network { density, nodes, layout, .. }: &mut Network) -> Result<()> {
    let Some(density) = density else { return Ok(()) };
    ensure!(
        layout.kind == LayoutKind::Highway,
        "network.density: SUMO decides how close its cars drive; use the layout `highway`, or give network.nodes"
    );
    let length = layout.length.unwrap_or(Length::new(HIGHWAY_M));
    let cars = (density.0 * length.0 / 1e3).round() as u32;
    within(&format!("the number of cars at a network.density of {density} on {length}"), cars, 1, MOST_CARS)?;
    let given = *nodes.get_or_insert(cars);
    ensure!(
        given == cars,
        "network.density: {density} on {length} is {cars} cars, but network.nodes is {given}; give one of the two"
    );
    Ok(())
}

/// The length in metres, the lanes and the speed in metres a second.
fn road(
    layout: &mut Layout,
    (length, lanes, speed): (f64, u32, f64),
    slowest: f64,
) -> Result<(f64, u32, f64)> {
    let length = *layout.length.get_or_insert(Length::new(length));
    let speed = *layout.speed.get_or_insert(Speed::new(speed));
    Ok((
        length.0,
        *layout.lanes.get_or_insert(lanes),
        within("network.layout.speed", speed, Speed::new(slowest), Speed::new(100.0))?.0,
    ))
}

fn streets(layout: &mut Layout, roads: settings::Roads) -> Result<Streets> {
    let keys = ["blocks", "roads", "length", "lanes", "speed", "headway"];
    let (blocks, defaults) = match roads {
        settings::Roads::Straight => {
            allow_only(layout, &keys[1..], "a straight road")?;
            ([1, 0], (2000.0, 2, 25.0))
        }
        settings::Roads::Grid => {
            allow_only(layout, &keys, "a grid of roads")?;
            let blocks = *layout.blocks.get_or_insert(4);
            ([blocks; 2], (200.0, 2, 14.0))
        }
    };
    let (length_m, lanes, speed_m_s) = road(layout, defaults, 1.0)?;
    let headway = layout.headway.get_or_insert(Span::seconds(2.0)).duration();
    Ok(Streets { blocks, length_m, lanes, speed_m_s, headway })
}

/// Road networks can be large and compressed, so they stay where they are, and a hash stands for them in the run.
fn own_roads(layout: &mut Layout, inputs: &mut Inputs) -> Result<Source> {
    let given = layout.config.clone().unwrap_or_default();
    let path = std::path::absolute(inputs.folder().join(&given))?;
    let text = path.to_str().with_context(|| format!("{} is not UTF-8", path.display()))?.to_owned();
    let fingerprint = inputs.parsed(&mut given.clone(), &text, |config| sumo::fingerprint(&path, config))?;
    ensure!(
        *layout.fingerprint.get_or_insert_with(|| fingerprint.to_string()) == *fingerprint,
        "{text} or one of its input files has changed; remove network.layout.fingerprint to use them as they are now"
    );
    layout.config = Some(text);
    Ok(Source::Config(path))
}
