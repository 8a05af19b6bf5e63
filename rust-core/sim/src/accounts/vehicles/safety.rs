//! What stations know of their neighbours: the gaps between accepted beacons, the age of the last, and awareness.
//!
//! Ages are sampled for every pair in range at each step of the road, so a neighbour that is never heard counts too.

use std::collections::BTreeMap;
use std::time::Duration;

use pqsim_base::ids::NodeId;
use pqsim_base::row;
use pqsim_base::table::{Cell, Table};
use pqsim_base::time::Time;
use serde::{Deserialize, Serialize};

use crate::accounts::deliveries::BIN_METRES;
use crate::accounts::ledger::Ledger;
use crate::accounts::{Figure, Results};

/// The age at a station that has accepted no beacon of its neighbour's.
const NEVER: u32 = u32::MAX;

/// A sender and a receiver: how far apart they are, and their groups.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Pair {
    pub bin: u32,
    pub groups: [u8; 2],
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Sample {
    time: Time,
    pair: Pair,
    milliseconds: u32,
    /// `None` for a gap.
    is_fresh: Option<bool>,
}

#[derive(Default)]
pub struct Safety {
    /// By sender, then by receiver: when the newest accepted beacon was made, and when the last was accepted.
    known: BTreeMap<NodeId, BTreeMap<NodeId, (Time, Time)>>,
    /// The warm-up is known only at the end.
    pub samples: Ledger<Sample>,
    /// The names of a plan's.
    groups: Vec<String>,
}

/// How often each number of milliseconds was seen.
#[derive(Default)]
struct Histogram(BTreeMap<u32, usize>);

impl Histogram {
    fn count(&self) -> usize {
        self.0.values().sum()
    }

    fn percentile_ms(&self, percent: usize) -> Option<u32> {
        crate::accounts::percentiles::of_counts(&self.0, percent).filter(|found| *found != NEVER)
    }
}

#[derive(Default)]
struct Seen {
    gaps: Histogram,
    ages: Histogram,
    fresh: usize,
}

impl Seen {
    fn add(&mut self, sample: Sample) {
        let histogram = if sample.is_fresh.is_some() { &mut self.ages } else { &mut self.gaps };
        *histogram.0.entry(sample.milliseconds).or_default() += 1;
        self.fresh += usize::from(sample.is_fresh == Some(true));
    }

    fn awareness(&self) -> f64 {
        self.fresh as f64 / self.ages.count() as f64
    }

    fn figure(&self, histogram: &Histogram, percent: usize) -> Figure {
        Figure::or_unbounded(histogram.percentile_ms(percent), self.ages.count() > 0)
    }
}

columns! { |run: &Seen|
    /// Over time, the share of the neighbours in range whose last accepted beacon is no older than `traffic.freshness`.
    awareness_ratio: Steady.column(Ratio, "Awareness").better(More).headline(3, "aware\n%") => run.awareness();
    /// Between two accepted beacons of a neighbour, if the later one came from within range.
    gap_p50_ms: Steady.column(Milliseconds, "Median gap") => run.figure(&run.gaps, 50);
    /// The same at the 95th percentile.
    gap_p95_ms: Steady.column(Milliseconds, "Gap p95").headline(4, "gap\np95 ms") => run.figure(&run.gaps, 95);
    /// The age of information: over time and over the neighbours in range, how long ago the newest accepted beacon was made.
    age_p50_ms: Steady.column(Milliseconds, "Median age") => run.figure(&run.ages, 50);
    /// The same at the 95th percentile.
    age_p95_ms: Steady.column(Milliseconds, "Age p95") => run.figure(&run.ages, 95);
}

fn whole_ms(span: Duration) -> u32 {
    ((span.as_micros() + 500) / 1000).min(u128::from(NEVER)) as u32
}

impl Safety {
    pub fn new(groups: Vec<String>) -> Self {
        Self { groups, ..Self::default() }
    }

    /// `pair` is `None` if it does not count.
    pub fn accepted(
        &mut self,
        now: Time,
        (sender, receiver): (NodeId, NodeId),
        made: Time,
        pair: Option<Pair>,
    ) {
        let known = self.known.entry(sender).or_default();
        let earlier = known.get(&receiver).copied();
        known.insert(receiver, (earlier.map_or(made, |(newest, _)| made.max(newest)), now));
        if let Some(((_, last), pair)) = earlier.zip(pair) {
            self.samples.push(Sample { time: now, pair, milliseconds: whole_ms(now - last), is_fresh: None });
        }
    }

    pub fn sample(&mut self, now: Time, sender: NodeId, freshness: Duration, neighbours: &[(NodeId, Pair)]) {
        let known = self.known.entry(sender).or_default();
        for &(receiver, pair) in neighbours {
            let age = known.get(&receiver).map(|&(made, _)| now - made);
            let is_fresh = Some(age.is_some_and(|age| age <= freshness));
            self.samples.push(Sample {
                time: now,
                pair,
                milliseconds: age.map_or(NEVER, whole_ms),
                is_fresh,
            });
        }
    }

    pub fn forget(&mut self, id: NodeId) {
        self.known.remove(&id);
        self.known.values_mut().for_each(|receivers| _ = receivers.remove(&id));
    }

    pub fn add_to(&self, results: &mut Results) {
        let (mut all, mut by_distance) = (Seen::default(), BTreeMap::<u32, Seen>::new());
        let mut by_groups = BTreeMap::<[u8; 2], Seen>::new();
        for sample in self.samples.iter().filter(|sample| sample.time >= results.window.from) {
            all.add(sample);
            by_distance.entry(sample.pair.bin).or_default().add(sample);
            if !self.groups.is_empty() {
                by_groups.entry(sample.pair.groups).or_default().add(sample);
            }
        }
        results.row.extend(figures(&all));
        let band = |bin: u32| row![bin * BIN_METRES, (bin + 1) * BIN_METRES];
        results
            .tables
            .extend(table(["from_m", "to_m"], by_distance, band).map(|table| ("safety.csv", table)));
        let names =
            |groups: [u8; 2]| groups.map(|group| Cell::from(&self.groups[usize::from(group)])).to_vec();
        results
            .tables
            .extend(table(["sender", "receiver"], by_groups, names).map(|table| ("groups.csv", table)));
    }
}

/// `None` if it would have no row.
fn table<K>(headings: [&str; 2], rows: BTreeMap<K, Seen>, labels: impl Fn(K) -> Vec<Cell>) -> Option<Table> {
    let figures =
        ["samples", "awareness_ratio", "age_p50_ms", "age_p95_ms", "gaps", "gap_p50_ms", "gap_p95_ms"];
    let mut table = Table::new(headings.into_iter().chain(figures));
    for (key, seen) in rows {
        let summary = |of: &Histogram| row![of.percentile_ms(50), of.percentile_ms(95)];
        let (ages, gaps) = (row![seen.ages.count(), seen.awareness()], row![seen.gaps.count()]);
        table.push([labels(key), ages, summary(&seen.ages), gaps, summary(&seen.gaps)].concat());
    }
    Some(table).filter(|table| !table.rows().is_empty())
}
