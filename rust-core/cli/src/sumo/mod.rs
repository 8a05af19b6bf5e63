//! Cars that SUMO drives. pqsim is the TraCI client itself, so both simulators see the same traffic.

mod process;
mod traci;

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use pqsim_base::random;
use pqsim_base::time::Time;
use pqsim_scenario::sumo::{Source, Streets};
use pqsim_sim::road::{Car, Point, Road, STEP};
use process::Process;
use rand::RngExt;
use tempfile::TempDir;
use traci::Value::{Byte, Compound, Double, Text};
use traci::{Connection, Domain};

/// What a warned car takes the blocked street to cost, in seconds.
const BLOCKED_TRAVEL_TIME: f64 = 9999.0;
/// Hands a car's speed back to its driver.
const OWN_SPEED: f64 = -1.0;

#[derive(Debug, Clone, PartialEq, Eq)]
struct Lane {
    edge: String,
    index: i32,
}

struct Crash {
    car: Car,
    lane: Lane,
    until: Time,
}

pub struct Sumo {
    // SUMO complains of a connection that closes, so it is killed first.
    _process: Process,
    _generated: TempDir,
    traci: Connection,
    bounds: [Point; 2],
    is_straight: bool,
    buildings: Vec<Vec<Point>>,
    /// SUMO's clock at the start of the run.
    begin_s: f64,
    now: Time,
    /// The names of the cars on the road.
    names: BTreeMap<Car, String>,
    entered: u32,
    most_cars: u32,
    crash: Option<Crash>,
    /// The cars that were told to change lane, and whereto.
    evading: Vec<(Car, Lane)>,
    lane_changes: u64,
}

/// The polygons of the type `building`, or of one below it such as polyconvert's `building.yes`.
fn read_buildings(traci: &mut Connection) -> Result<Vec<Vec<Point>>> {
    let names = traci.get(Domain::Polygon, traci::ID_LIST, "")?.texts()?;
    let mut buildings = Vec::new();
    for name in &names {
        if traci.get(Domain::Polygon, traci::TYPE, name)?.text()?.split('.').next() == Some("building") {
            buildings.push(traci.get(Domain::Polygon, traci::SHAPE, name)?.polygon()?);
        }
    }
    Ok(buildings)
}

impl Sumo {
    pub fn start(source: &Source, most_cars: u32, seed: u64, duration: Duration) -> Result<Self> {
        let (mut sumo, generated) = (Command::new("sumo"), tempfile::tempdir()?);
        match source {
            Source::Config(path) => _ = sumo.arg("--configuration-file").arg(path),
            Source::Generated(streets) => {
                streets.generate(generated.path(), most_cars, seed, duration, &mut sumo)?
            }
        }
        let sumo_seed = random::stream(seed, 0, "sumo").random_range(0..i32::MAX);
        sumo.arg(format!("--seed={sumo_seed}")).args(["--random=false", "--no-step-log", "--num-clients=1"]);
        let (process, mut traci) = Process::start(sumo, generated.path())?;
        let mut area = traci
            .get(Domain::Simulation, traci::BOUNDING_BOX, "")
            .context("SUMO stopped before the run began")?;
        let bounds = area.polygon()?[..].try_into()?;
        Ok(Self {
            buildings: read_buildings(&mut traci)?,
            _process: process,
            _generated: generated,
            begin_s: traci.get(Domain::Simulation, traci::TIME, "")?.double()?,
            traci,
            bounds,
            is_straight: matches!(source, Source::Generated(Streets { blocks: [_, 0], .. })),
            now: Time::ZERO,
            names: BTreeMap::new(),
            entered: 0,
            most_cars,
            crash: None,
            evading: Vec::new(),
            lane_changes: 0,
        })
    }

    /// `None` for a car that has left.
    fn lane(&mut self, car: Car) -> Result<Option<Lane>> {
        let Some(name) = self.names.get(&car) else { return Ok(None) };
        let edge = self.traci.get(Domain::Vehicle, traci::ROAD, name)?.text()?;
        Ok(Some(Lane { edge, index: self.traci.get(Domain::Vehicle, traci::LANE, name)?.integer()? }))
    }

    fn set(&mut self, car: Car, variable: u8, value: traci::Value) -> Result<()> {
        self.names.get(&car).map_or(Ok(()), |name| self.traci.set_vehicle(name, variable, value))
    }

    fn update_cars(&mut self) -> Result<()> {
        let mut new: BTreeSet<_> =
            self.traci.get(Domain::Vehicle, traci::ID_LIST, "")?.texts()?.into_iter().collect();
        self.names.retain(|_, name| new.remove(name));
        for name in new.into_iter().take((self.most_cars - self.entered) as usize) {
            self.names.insert(self.entered, name);
            self.entered += 1;
        }
        Ok(())
    }

    fn follow_crash(&mut self) -> Result<()> {
        for (car, target) in std::mem::take(&mut self.evading) {
            match self.lane(car)?.filter(|lane| lane.edge == target.edge) {
                Some(lane) if lane == target => self.lane_changes += 1,
                Some(_) => self.evading.push((car, target)),
                None => {}
            }
        }
        if let Some(crash) = self.crash.take_if(|crash| crash.until <= self.now) {
            self.evading.clear();
            self.set(crash.car, traci::SPEED, Double(OWN_SPEED))?;
        }
        Ok(())
    }
}

impl Road for Sumo {
    fn bounds(&self) -> [Point; 2] {
        self.bounds
    }

    fn is_straight(&self) -> bool {
        self.is_straight
    }

    fn buildings(&self) -> &[Vec<Point>] {
        &self.buildings
    }

    fn advance(&mut self, now: Time) -> Result<Vec<(Car, Point)>> {
        self.now = now;
        // SUMO shows an instant once it has stepped past it.
        self.traci.step(self.begin_s + (now + STEP).seconds())?;
        self.update_cars()?;
        self.follow_crash()?;
        let names: Vec<_> = self.names.values().map(String::as_str).collect();
        let positions = self.traci.get_each(Domain::Vehicle, traci::POSITION, &names)?;
        self.names.keys().zip(positions).map(|(car, mut position)| Ok((*car, position.point()?))).collect()
    }

    fn crash(&mut self, car: Car, until: Time) -> Result<()> {
        self.crash = self.lane(car)?.map(|lane| Crash { car, lane, until });
        self.set(car, traci::SPEED, Double(0.0))
    }

    /// A car in the blocked lane takes the next one. A car on another street looks for a way round.
    fn avoid(&mut self, car: Car) -> Result<()> {
        let (Some(own), Some(crash)) = (self.lane(car)?, &self.crash) else { return Ok(()) };
        let (Lane { edge, index }, remaining) = (crash.lane.clone(), crash.until - self.now);
        if own.edge != edge {
            self.set(car, traci::EDGE_TRAVEL_TIME, Compound(&[Text(&edge), Double(BLOCKED_TRAVEL_TIME)]))?;
            self.set(car, traci::REROUTE, Compound(&[]))?;
        } else if own.index == index {
            let lanes = self.traci.get(Domain::Edge, traci::LANE, &edge)?.integer()?;
            if let Some(index) = [index + 1, index - 1].into_iter().find(|next| (0..lanes).contains(next)) {
                self.set(
                    car,
                    traci::CHANGE_LANE,
                    Compound(&[Byte(index as u8), Double(remaining.as_secs_f64())]),
                )?;
                self.evading.push((car, Lane { edge, index }));
            }
        }
        Ok(())
    }

    fn lane_changes(&self) -> Option<u64> {
        Some(self.lane_changes)
    }
}
