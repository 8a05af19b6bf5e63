//! How wrong estimates tend to be: hide measurements of a built-in board, estimate them, and compare.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;
use std::time::Duration;

use super::builtin::{self, DESKTOP};
use super::cost::duration;
use super::estimate::{Answer, Donor, Estimator, Measured, Origin, Pool, Rule};
use super::task::Task;
use crate::crypto::{Operation, Scheme};

/// The share of trials that an error range holds.
const COVERAGE: f64 = 0.9;

pub(super) static DONORS: LazyLock<Vec<Donor<'static>>> =
    LazyLock::new(|| builtin::donors().map(Donor::new).collect());

/// What a trial hides of the board, besides the measurement that it predicts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum LeftOut {
    /// The scheme's other operations.
    Scheme,
    /// The scheme, and those that do the same work under another name.
    ParameterSet,
    /// This operation, throughout the family.
    Operation,
    Family,
    /// Every family that spends its time on the same kind of work.
    Workload,
}

impl LeftOut {
    fn hides(self, predicted: Task, other: Task) -> bool {
        let same_scheme = |task: Task| std::ptr::eq(task.scheme(), other.scheme());
        let same_family = predicted.family() == other.family();
        match self {
            Self::Scheme => same_scheme(predicted),
            Self::ParameterSet => {
                same_family
                    && Task::of(predicted.scheme())
                        .any(|task| same_scheme(task) || task.equivalent().is_some_and(same_scheme))
            }
            Self::Operation => same_family && predicted.operation() == other.operation(),
            Self::Family => same_family,
            Self::Workload => predicted.workload() == other.workload(),
        }
    }
}

/// One hidden measurement and its estimate.
#[derive(Debug, Clone)]
pub struct Trial {
    pub board: &'static str,
    pub microcontroller: bool,
    pub left_out: LeftOut,
    pub scheme: &'static Scheme,
    pub operation: Operation,
    pub measured: Duration,
    pub estimated: Duration,
    pub rule: Rule,
    /// The donor had to estimate the figure that it lent.
    pub second_hand: bool,
    /// Each donor's answer, the chosen one first. Empty if the board's own figures sufficed.
    pub by_donor: Vec<(&'static str, Duration)>,
}

impl Trial {
    /// The factor by which the estimate is off, in either direction.
    pub fn error(&self) -> f64 {
        let ratio = self.estimated.as_secs_f64() / self.measured.as_secs_f64();
        ratio.max(1.0 / ratio)
    }
}

/// The trials of every published board. A board never borrows from a profile of the same core, whose rows it shares.
pub fn trials() -> Vec<Trial> {
    run(Audience::Builtin, |_| true)
}

/// A user's file does not say what its processor and library are, so its donors are chosen with less to go on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Audience {
    Builtin,
    User,
}

fn run(audience: Audience, may_lend: impl Fn(&str) -> bool) -> Vec<Trial> {
    let mut trials = Vec::new();
    for (builtin, board) in builtin::boards().filter(|(builtin, _)| builtin.name != DESKTOP) {
        let same_core = |name: &str| name.starts_with(builtin.name) || builtin.name.starts_with(name);
        let pool = Pool::new(
            DONORS.iter().filter(|donor| may_lend(&donor.board().name) && !same_core(&donor.board().name)),
        );
        let mut whole = Measured::new(board);
        if audience == Audience::User {
            whole.platform = None;
        }
        for &left_out in <LeftOut as strum::VariantArray>::VARIANTS {
            let mut waiting: Vec<Task> = board.timings.keys().copied().collect();
            while let Some(&first) = waiting.first() {
                let hidden: Vec<Task> = waiting.extract_if(.., |task| left_out.hides(first, *task)).collect();
                let rest = whole.without(|task| left_out.hides(first, task));
                let estimator = std::cell::LazyCell::new(|| Estimator::new(&rest, &pool));
                for task in hidden {
                    let own = rest.own_figure(task).and_then(|own| Some((own.seconds, own.rule?)));
                    let answers = if own.is_some() { Vec::new() } else { estimator.answers(task) };
                    let Some((seconds, rule)) = own.or(answers.first().map(|best| (best.seconds, best.rule)))
                    else {
                        continue;
                    };
                    trials.push(Trial {
                        board: builtin.name,
                        microcontroller: board.platform.is_some_and(|platform| platform.microcontroller),
                        left_out,
                        scheme: task.scheme(),
                        operation: task.operation(),
                        measured: duration(board.timings[&task].seconds),
                        estimated: duration(seconds),
                        rule,
                        second_hand: answers
                            .first()
                            .is_some_and(|best| matches!(best.origin, Origin::SecondHand(_))),
                        by_donor: answers
                            .iter()
                            .map(|answer| (answer.donor.name.as_str(), duration(answer.seconds)))
                            .collect(),
                    });
                }
            }
        }
    }
    trials
}

/// The errors of one rule, as factors.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Accuracy {
    pub rule: Rule,
    /// The desktop's vector code makes it a worse donor than the others, so it has trials of its own.
    pub from_desktop: bool,
    pub trials: usize,
    pub median: f64,
    /// The 90th percentile, which sets the error range.
    pub high: f64,
}

/// The errors behind the ranges of the built-in profiles.
pub fn accuracy() -> &'static [Accuracy] {
    &Calibration::of(Audience::Builtin).0
}

pub(super) struct Calibration(Vec<Accuracy>);

impl Calibration {
    pub fn of(audience: Audience) -> &'static Self {
        static BUILTIN: LazyLock<Calibration> = LazyLock::new(|| Calibration::new(Audience::Builtin));
        static USER: LazyLock<Calibration> = LazyLock::new(|| Calibration::new(Audience::User));
        if audience == Audience::Builtin { &BUILTIN } else { &USER }
    }

    fn new(audience: Audience) -> Self {
        let mut errors: BTreeMap<(bool, Rule), Vec<f64>> = BTreeMap::new();
        for from_desktop in [false, true] {
            // Hiding more or less often leads to the same rule, and a measurement counts once for each.
            let mut counted = HashSet::new();
            for trial in run(audience, |donor| (donor == DESKTOP) == from_desktop) {
                let applies = !(trial.second_hand || from_desktop && trial.by_donor.is_empty());
                if applies && counted.insert((trial.board, trial.scheme.name, trial.operation, trial.rule)) {
                    errors.entry((from_desktop, trial.rule)).or_default().push(trial.error());
                }
            }
        }
        let summarise = |((from_desktop, rule), mut errors): ((bool, Rule), Vec<f64>)| {
            errors.sort_by(f64::total_cmp);
            let quantile = |share: f64| errors[(share * errors.len() as f64).ceil() as usize - 1];
            Accuracy {
                rule,
                from_desktop,
                trials: errors.len(),
                median: quantile(0.5),
                high: quantile(COVERAGE),
            }
        };
        Self(errors.into_iter().map(summarise).collect())
    }

    /// The error factor of a rule that needs no donor.
    pub fn of_rule(&self, rule: Rule) -> Option<f64> {
        self.find(rule, false)
    }

    /// The error factor of a donor's answer. Independent steps add up as the squares of their logarithms.
    pub fn of_answer(&self, answer: &Answer) -> Option<f64> {
        let scaling = self.find(answer.rule, answer.donor.name == DESKTOP)?;
        let lent = match &answer.origin {
            Origin::Own(own) => own.rule.map_or(Some(1.0), |rule| self.of_rule(rule))?,
            Origin::SecondHand(inner) => self.of_answer(inner)?,
        };
        Some(libm::exp(libm::hypot(libm::log(scaling), libm::log(lent))))
    }

    fn find(&self, rule: Rule, from_desktop: bool) -> Option<f64> {
        self.0
            .iter()
            .find(|entry| (entry.rule, entry.from_desktop) == (rule, from_desktop))
            .map(|entry| entry.high)
    }
}
