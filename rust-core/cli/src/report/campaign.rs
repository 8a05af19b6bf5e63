//! A campaign as far as it has run: each run's row, by case and sweep point.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use pqsim_bridge::results::{CostSource, Manifest, run_names};
use pqsim_core::table::Cell;

use super::index::{Group, Index, Run};
use super::metric::{self, Metric};
use super::statistics::Mean;
use crate::run::{LOG, REPEAT};
use crate::scenario::budget::Limit;
use crate::scenario::schema::Estimates;

#[derive(Debug)]
pub struct Campaign {
    pub folder: PathBuf,
    /// Its groups have become `variants`.
    pub index: Index,
    /// In the order of the scenario.
    pub cases: Vec<String>,
    pub points: Vec<Point>,
    pub variants: Vec<Variant>,
    /// Runs in the folder that this campaign does not list.
    pub unlisted: usize,
    pub provenance: Provenance,
}

#[derive(Debug)]
pub struct Point {
    pub values: Vec<Cell>,
    /// The places of its variants, those of `--sensitivity` aside.
    variants: Vec<usize>,
}

#[derive(Debug)]
pub struct Variant {
    pub case: String,
    /// Its places in [`Campaign::cases`] and [`Campaign::points`].
    pub case_number: usize,
    pub point: usize,
    pub estimates: Estimates,
    /// The places of its runs with low and with high estimates.
    pub extremes: Vec<usize>,
    pub budget: Vec<Limit>,
    pub runs: Vec<Outcome>,
    /// Whether any cryptography was charged.
    pub computes: bool,
}

#[derive(Debug)]
pub struct Outcome {
    pub run: Run,
    pub state: State,
}

#[derive(Debug, PartialEq)]
pub enum State {
    /// A cell for each of [`metric::columns`].
    Finished(Vec<Cell>),
    Failed,
    /// Its folder says that it finished, but cannot be read, for this reason.
    Damaged(String),
    Pending,
}

/// Where the figures came from, over all runs but those of `--sensitivity`.
#[derive(Debug, Default)]
pub struct Provenance {
    /// By device, algorithm, operation and time.
    pub costs: BTreeMap<(String, String, String, u64), CostSource>,
    /// Versions and sources, each with all the values seen.
    pub facts: BTreeMap<String, BTreeSet<String>>,
    pub host_seconds: f64,
}

impl Provenance {
    fn add(&mut self, manifest: &Manifest) {
        for cost in manifest.costs() {
            let key =
                (cost.device.clone(), cost.algorithm.clone(), cost.operation.clone(), cost.time_ms.to_bits());
            self.costs.entry(key).or_insert(cost);
        }
        let sources =
            manifest.sources.iter().filter_map(|(key, value)| Some((key.as_str(), value.as_str()?)));
        for (key, value) in
            [("pqsim", &*manifest.pqsim), ("simulator", &manifest.simulator)].into_iter().chain(sources)
        {
            self.facts.entry(key.to_owned()).or_default().insert(value.to_owned());
        }
        self.host_seconds += manifest.host_seconds;
    }
}

impl Outcome {
    pub fn is_finished(&self) -> bool {
        matches!(self.state, State::Finished(_))
    }

    pub fn cell(&self, column: &str) -> &Cell {
        match (&self.state, metric::columns().iter().position(|name| name == column)) {
            (State::Finished(cells), Some(place)) => &cells[place],
            _ => &Cell::Empty,
        }
    }

    pub fn number(&self, column: &str) -> Option<f64> {
        self.cell(column).number()
    }
}

impl Variant {
    pub fn finished(&self) -> impl Iterator<Item = &Outcome> {
        self.runs.iter().filter(|outcome| outcome.is_finished())
    }

    /// None if any run's cell is empty: an empty percentile is an infinite one, and leaving it out would flatter.
    pub fn mean(&self, column: &str) -> Option<Mean> {
        Mean::of(&self.finished().map(|outcome| outcome.number(column)).collect::<Option<Vec<_>>>()?)
    }

    pub fn figure(&self, metric: &Metric) -> Option<Mean> {
        self.mean(metric.column).map(|mean| mean.scaled(metric.factor))
    }

    pub fn total(&self, column: &str) -> f64 {
        self.finished().filter_map(|outcome| outcome.number(column)).sum()
    }

    /// "estimated" sorts before "measured", so it wins if any run was.
    pub fn text(&self, column: &str) -> Option<String> {
        self.finished().map(|outcome| outcome.cell(column).to_string()).min()
    }

    /// Whether the column lacks a mean because, in some run, what it measures never happened.
    pub fn is_unbounded(&self, column: &str) -> bool {
        self.finished().filter(|run| run.number(column).is_none()).any(|run| {
            let any = |column| run.number(column).is_some_and(|count| count > 0.0);
            let has = |column| run.number(column).is_some();
            let percentile_of = column.strip_suffix("_p50_ms").or(column.strip_suffix("_p95_ms"));
            match percentile_of.unwrap_or(column) {
                "handshake" => any("handshakes_wanted"),
                "latency" => any("messages_sent"),
                "energy_per_handshake_j" => any("handshakes_wanted") && !any("handshakes_completed"),
                "energy_per_delivery_j" => any("messages_sent") && !any("messages_delivered"),
                "trust" => any("messages_sent") && has(metric::COLLISIONS) && self.computes,
                "tls" => any("handshakes_wanted") && has("tls_retried"),
                "rekey" | "rekey_fleet_ms" => any("rekeys_wanted"),
                "repair" => any("nodes_orphaned"),
                "join" => has("control_frames"),
                _ => false,
            }
        })
    }
}

impl Campaign {
    pub fn load(out: &Path, mut index: Index, failed: &BTreeSet<String>) -> Result<Self> {
        let groups = std::mem::take(&mut index.groups);
        let listed: BTreeSet<&String> =
            groups.iter().flat_map(|group| &group.runs).map(|run| &run.name).collect();
        let is_unlisted =
            |name: &String| !listed.contains(name) && Manifest::exists(&out.join("runs").join(name));
        let unlisted = run_names(out)?.into_iter().filter(is_unlisted).count();
        let (cases, points, variants, provenance) = Default::default();
        let mut campaign =
            Self { folder: out.to_owned(), index, cases, points, variants, unlisted, provenance };

        let (mut case_places, mut point_places, mut places) =
            (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
        for Group { case, point: values, estimates, budget, runs } in groups {
            let case_number = *case_places.entry(case.clone()).or_insert(campaign.cases.len());
            campaign.cases.extend((case_number == campaign.cases.len()).then(|| case.clone()));
            let point = *point_places.entry(format!("{values:?}")).or_insert(campaign.points.len());
            campaign
                .points
                .extend((point == campaign.points.len()).then(|| Point { values, variants: Vec::new() }));
            let place = campaign.variants.len();
            if estimates == Estimates::Central {
                campaign.points[point].variants.push(place);
                places.insert((case_number, point), place);
            } else if let Some(&central) = places.get(&(case_number, point)) {
                campaign.variants[central].extremes.push(place);
            }
            let (extremes, outcomes) = Default::default();
            let mut variant = Variant {
                case,
                case_number,
                point,
                estimates,
                extremes,
                budget,
                runs: outcomes,
                computes: false,
            };
            for run in runs {
                let state = campaign.read_run(&run, &mut variant, failed.contains(&run.name));
                variant.runs.push(Outcome { run, state });
            }
            campaign.variants.push(variant);
        }
        Ok(campaign)
    }

    fn read_run(&mut self, run: &Run, variant: &mut Variant, has_failed: bool) -> State {
        let folder = self.run_folder(run);
        match Manifest::read_whole(&folder) {
            // The run that was to add a trace to it may have failed, but these results stand.
            Ok(manifest) => {
                variant.computes |= manifest.sources.get("costs").is_some_and(|costs| costs.get(0).is_some());
                if variant.estimates == Estimates::Central {
                    self.provenance.add(&manifest);
                }
                State::Finished(manifest.cells(metric::columns()))
            }
            Err(_) if has_failed || folder.join(REPEAT).exists() => State::Failed,
            Err(error) if Manifest::exists(&folder) => State::Damaged(format!("{error:#}")),
            Err(_) => State::Pending,
        }
    }

    pub fn run_folder(&self, run: &Run) -> PathBuf {
        self.folder.join("runs").join(&run.name)
    }

    /// Without those that `--sensitivity` added.
    pub fn central(&self) -> impl Iterator<Item = &Variant> {
        self.variants.iter().filter(|variant| variant.estimates == Estimates::Central)
    }

    pub fn at(&self, point: usize) -> impl Iterator<Item = &Variant> {
        self.points[point].variants.iter().map(|place| &self.variants[*place])
    }

    pub fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        self.variants.iter().flat_map(|variant| &variant.runs)
    }

    /// Whether the column belongs in a comparison of this campaign's cases.
    pub fn leads_with(&self, column: &str) -> bool {
        [metric::gate(column), column].iter().all(|column| {
            self.central().any(|variant| {
                variant.is_unbounded(column) || variant.finished().any(|run| run.number(column).is_some())
            })
        })
    }

    pub fn metrics(&self) -> Vec<Metric> {
        metric::HEADLINE.iter().copied().filter(|metric| self.leads_with(metric.column)).collect()
    }

    pub fn any_run_has(&self, column: &str, text: &str) -> bool {
        self.central().any(|variant| variant.finished().any(|outcome| *outcome.cell(column) == text.into()))
    }

    /// The columns that name a variant in a table, and its cells in them.
    pub fn label_columns(&self) -> Vec<String> {
        std::iter::once("case".to_owned()).chain(self.index.swept_keys.iter().cloned()).collect()
    }

    pub fn labels(&self, variant: &Variant) -> Vec<Cell> {
        std::iter::once(Cell::from(&variant.case))
            .chain(self.points[variant.point].values.iter().cloned())
            .collect()
    }

    /// Such as `network.nodes = 50`, without the key at `except`.
    pub fn point_name(&self, point: usize, except: Option<usize>) -> String {
        let settings = self.index.swept_keys.iter().zip(&self.points[point].values).enumerate();
        let settings =
            settings.filter(|(place, (_, value))| Some(*place) != except && **value != Cell::Empty);
        settings.map(|(_, (key, value))| format!("{key} = {value}")).collect::<Vec<_>>().join(", ")
    }

    /// Runs that could not use the channel that they asked for say why.
    pub fn fallbacks(&self) -> impl Iterator<Item = String> {
        let channels = self.provenance.facts.get("channel").into_iter().flatten();
        channels
            .filter(|channel| channel.contains(", since"))
            .map(|channel| format!("the channel was {channel}"))
    }

    /// What keeps the campaign from being whole.
    pub fn shortfall(&self) -> Option<String> {
        let count = |state: State| self.outcomes().filter(|outcome| outcome.state == state).count();
        let (failed, pending, all) = (count(State::Failed), count(State::Pending), self.outcomes().count());
        let mut problems = Vec::new();
        if failed > 0 {
            problems.push(format!("{failed} of {all} runs failed; each has a {LOG} in its folder"));
        }
        let damaged: Vec<&String> = self
            .outcomes()
            .filter_map(|run| if let State::Damaged(cause) = &run.state { Some(cause) } else { None })
            .collect();
        if let Some(cause) = damaged.first() {
            problems
                .push(format!("{} of {all} runs are damaged, and count as failed ({cause})", damaged.len()));
        }
        if pending > 0 {
            problems.push(format!(
                "{pending} of {all} runs are not finished yet, and the results leave them out"
            ));
        }
        (!problems.is_empty()).then(|| problems.join("; "))
    }
}
