//! The few commands of SUMO's TraCI protocol that driving a run takes.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;

use anyhow::{Context, Result, ensure};

const SIMULATION_STEP: u8 = 0x02;

/// What a variable belongs to, by the command that reads it.
#[derive(Debug, Clone, Copy)]
pub enum Domain {
    Vehicle = 0xa4,
    Polygon = 0xa8,
    Edge = 0xaa,
    Simulation = 0xab,
}
const SET_VEHICLE: u8 = 0xc4;

pub const ID_LIST: u8 = 0x00;
pub const CHANGE_LANE: u8 = 0x13;
pub const SPEED: u8 = 0x40;
pub const POSITION: u8 = 0x42;
pub const SHAPE: u8 = 0x4e;
pub const TYPE: u8 = 0x4f;
pub const ROAD: u8 = 0x50;
/// A vehicle's lane, and an edge's number of lanes.
pub const LANE: u8 = 0x52;
pub const EDGE_TRAVEL_TIME: u8 = 0x58;
pub const TIME: u8 = 0x66;
pub const BOUNDING_BOX: u8 = 0x7c;
pub const REROUTE: u8 = 0x90;

/// A value with its type.
#[derive(Debug, Clone, Copy)]
pub enum Value<'a> {
    Byte(u8),
    Double(f64),
    Text(&'a str),
    Compound(&'a [Value<'a>]),
}

fn text(text: &str) -> Vec<u8> {
    [&(text.len() as u32).to_be_bytes(), text.as_bytes()].concat()
}

impl Value<'_> {
    fn encode(self) -> Vec<u8> {
        match self {
            Self::Byte(byte) => vec![0x08, byte],
            Self::Double(number) => [&[0x0b][..], &number.to_be_bytes()].concat(),
            Self::Text(value) => [vec![0x0c], text(value)].concat(),
            Self::Compound(items) => {
                let head = [&[0x0f][..], &(items.len() as u32).to_be_bytes()].concat();
                head.into_iter().chain(items.iter().flat_map(|item| item.encode())).collect()
            }
        }
    }
}

/// What is left of SUMO's answer.
pub struct Answer(std::vec::IntoIter<u8>);

impl Answer {
    fn take(&mut self, count: usize) -> Result<Vec<u8>> {
        ensure!(count <= self.0.len(), "SUMO's answer is cut short");
        Ok(self.0.by_ref().take(count).collect())
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        Ok(self.take(N)?[..].try_into()?)
    }

    pub fn byte(&mut self) -> Result<u8> {
        self.array().map(u8::from_be_bytes)
    }

    pub fn integer(&mut self) -> Result<i32> {
        self.array().map(i32::from_be_bytes)
    }

    pub fn point(&mut self) -> Result<[f64; 2]> {
        Ok([self.double()?, self.double()?])
    }

    pub fn polygon(&mut self) -> Result<Vec<[f64; 2]>> {
        let corners = match self.byte()? {
            0 => self.integer()?,
            few => few.into(),
        };
        (0..corners).map(|_| self.point()).collect()
    }

    pub fn double(&mut self) -> Result<f64> {
        self.array().map(f64::from_be_bytes)
    }

    pub fn text(&mut self) -> Result<String> {
        let length = self.integer()?.try_into()?;
        Ok(String::from_utf8(self.take(length)?)?)
    }

    pub fn texts(&mut self) -> Result<Vec<String>> {
        (0..self.integer()?).map(|_| self.text()).collect()
    }

    /// The next command, after its length and its number.
    fn command(&mut self) -> Result<Self> {
        let length = match self.byte()? {
            0 => usize::try_from(self.integer()?)?.saturating_sub(5),
            short => usize::from(short) - 1,
        };
        let mut command = Self(self.take(length)?.into_iter());
        command.byte().map(|_| command)
    }

    fn status(&mut self) -> Result<()> {
        let mut status = self.command()?;
        ensure!(status.byte()? == 0, "SUMO refuses a command: {}", status.text()?);
        Ok(())
    }
}

pub struct Connection(pub UnixStream);

impl Connection {
    fn exchange(&mut self, commands: impl Iterator<Item = (u8, Vec<u8>)>) -> Result<Answer> {
        let mut message = Vec::new();
        for (command, body) in commands {
            message.extend([&[0][..], &(body.len() as u32 + 6).to_be_bytes(), &[command], &body].concat());
        }
        let mut talk = || {
            self.0.write_all(&[&(message.len() as u32 + 4).to_be_bytes()[..], &message].concat())?;
            let mut length = [0; 4];
            self.0.read_exact(&mut length)?;
            let mut answer = vec![0; u32::from_be_bytes(length).saturating_sub(4) as usize];
            self.0.read_exact(&mut answer).map(|()| Answer(answer.into_iter()))
        };
        talk().context("SUMO has stopped")
    }

    /// Runs SUMO up to a time of its own clock, which must not be 0.
    pub fn step(&mut self, seconds: f64) -> Result<()> {
        self.exchange(std::iter::once((SIMULATION_STEP, seconds.to_be_bytes().to_vec())))?.status()
    }

    /// One variable of several objects, in one round trip. Each answer stands at its value.
    pub fn get_each(&mut self, domain: Domain, variable: u8, objects: &[&str]) -> Result<Vec<Answer>> {
        if objects.is_empty() {
            return Ok(Vec::new());
        }
        let mut all = self
            .exchange(objects.iter().map(|object| (domain as u8, [vec![variable], text(object)].concat())))?;
        let value = |_| {
            all.status()?;
            let mut answer = all.command()?;
            let _variable_object_and_type = (answer.byte()?, answer.text()?, answer.byte()?);
            Ok(answer)
        };
        objects.iter().map(value).collect()
    }

    pub fn get(&mut self, domain: Domain, variable: u8, object: &str) -> Result<Answer> {
        Ok(self.get_each(domain, variable, &[object])?.remove(0))
    }

    pub fn set_vehicle(&mut self, vehicle: &str, variable: u8, value: Value) -> Result<()> {
        self.exchange(std::iter::once((
            SET_VEHICLE,
            [vec![variable], text(vehicle), value.encode()].concat(),
        )))?
        .status()
    }
}
