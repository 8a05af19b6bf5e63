//! The run in slices of time, since only its end shows how long the start-up took.

use std::collections::BTreeMap;
use std::time::Duration;

use pqsim_base::time::Time;

use crate::road::STEP;

const MOST_SLICES: usize = 2000;
/// What a level must reach of its final value to count as filled.
const FILLED: f64 = 0.9;
/// By what share a level may differ between the two halves of the steady state.
const DRIFT: f64 = 0.2;
/// Less than half a car, or than half a place in each queue, is no difference.
const SLACK: f64 = 0.5;

/// What takes time to fill: the cars on the road, the mean lengths of the CPUs' and the MACs' queues, and how long congestion
/// control makes ten intervals.
pub type Levels = [f64; 4];

/// What happened to the observed stations.
#[derive(Debug, Clone, Default)]
pub struct Tally {
    /// Once for each station that a frame is meant for.
    pub frames: u64,
    pub collisions: u64,
    pub backlog: Backlog,
    pub busy: Duration,
    pub idle: Duration,
    /// The beacons that followed another, and the time since that.
    pub beacons: u64,
    pub between_beacons: Duration,
    pub accepted: u64,
    pub unverified: u64,
}

impl Tally {
    fn add(mut self, other: &Self) -> Self {
        self.frames += other.frames;
        self.collisions += other.collisions;
        other.backlog.0.iter().for_each(|(&operations, &arrivals)| self.backlog.add(operations, arrivals));
        self.busy += other.busy;
        self.idle += other.idle;
        self.beacons += other.beacons;
        self.between_beacons += other.between_beacons;
        self.accepted += other.accepted;
        self.unverified += other.unverified;
        self
    }
}

/// How many arrivals found each number of operations queued on a CPU.
#[derive(Debug, Clone, Default)]
pub struct Backlog(BTreeMap<usize, usize>);

impl Backlog {
    pub fn add(&mut self, operations: usize, arrivals: usize) {
        *self.0.entry(operations).or_default() += arrivals;
    }

    pub fn mean(&self) -> f64 {
        let sum: usize = self.0.iter().map(|(operations, arrivals)| operations * arrivals).sum();
        sum as f64 / self.0.values().sum::<usize>() as f64
    }

    /// By nearest rank.
    pub fn percentile(&self, percent: usize) -> Option<usize> {
        crate::accounts::percentiles::of_counts(&self.0, percent)
    }
}

pub struct Timeline {
    slice: Duration,
    tallies: Vec<Tally>,
    /// At the start of each slice.
    levels: Vec<Levels>,
}

impl Timeline {
    pub fn new() -> Self {
        Self { slice: STEP, tallies: Vec::new(), levels: Vec::new() }
    }

    /// Slices double in length whenever there would be too many.
    pub fn at(&mut self, now: Time) -> &mut Tally {
        loop {
            let place = (now.0.as_nanos() / self.slice.as_nanos()) as usize;
            if place < MOST_SLICES {
                self.tallies.resize(self.tallies.len().max(place + 1), Tally::default());
                return &mut self.tallies[place];
            }
            self.slice *= 2;
            self.tallies =
                self.tallies.chunks(2).map(|pair| pair.iter().fold(Tally::default(), Tally::add)).collect();
            self.levels = self.levels.iter().copied().step_by(2).collect();
        }
    }

    /// Call it at each step of the road.
    pub fn sample(&mut self, now: Time, levels: impl FnOnce() -> Levels) {
        if now.0 >= self.slice * self.levels.len() as u32 {
            self.levels.push(levels());
        }
    }

    fn slices_before(&self, time: Duration) -> usize {
        time.as_nanos().div_ceil(self.slice.as_nanos()) as usize
    }

    /// The sum of the slices that start after the warm-up.
    pub fn after(&self, warm_up: Duration) -> Tally {
        self.tallies.iter().skip(self.slices_before(warm_up)).fold(Tally::default(), Tally::add)
    }

    /// When the last of the levels first came close to its mean over the second half of the run.
    pub fn filled(&self) -> Duration {
        let late = mean(&self.levels[self.levels.len() / 2..]);
        let first = |level: usize| {
            self.levels.iter().position(|levels| levels[level] >= FILLED * late[level] - SLACK).unwrap_or(0)
        };
        self.slice * (0..late.len()).map(first).max().unwrap_or(0) as u32
    }

    /// Whether a level still rises or falls after the warm-up.
    pub fn drifts(&self, warm_up: Duration) -> bool {
        let steady = self.levels.get(self.slices_before(warm_up)..).unwrap_or_default();
        let (early, late) = steady.split_at(steady.len() / 2);
        let differs = |(early, late): (f64, f64)| (early - late).abs() > DRIFT * early.max(late) + SLACK;
        mean(early).into_iter().zip(mean(late)).any(differs)
    }
}

fn mean(samples: &[Levels]) -> Levels {
    std::array::from_fn(|level| {
        samples.iter().map(|levels| levels[level]).sum::<f64>() / samples.len() as f64
    })
}
