//! What a board's own measurements give, without a donor.

use super::{Rule, median};
use crate::board::{Board, Platform};
use crate::task::Task;

/// A time that needs no donor.
#[derive(Debug, Clone, Copy)]
pub struct OwnFigure {
    pub seconds: f64,
    /// `None` for a measurement, or the sum of two.
    pub rule: Option<Rule>,
    /// The measurement that it rests on; for hash calls, the first of several.
    pub from: Task,
    /// The largest factor between the time per hash call used and any other that the board has at that level.
    /// It is large where the board's sets come from different code.
    pub scatter: f64,
}

/// The times that a board measured, which is all that estimating needs of it.
#[derive(Debug, Clone)]
pub struct Measured<'a> {
    pub board: &'a Board,
    pub platform: Option<Platform>,
    seconds: Vec<Option<f64>>,
}

impl<'a> Measured<'a> {
    pub fn new(board: &'a Board) -> Self {
        let seconds = Task::all().map(|task| board.timings.get(&task).map(|timing| timing.seconds)).collect();
        Self { board, platform: board.platform, seconds }
    }

    pub fn without(&self, left_out: impl Fn(Task) -> bool) -> Self {
        let mut seconds = self.seconds.clone();
        for task in self.board.timings.keys().filter(|&&task| left_out(task)) {
            seconds[task.index()] = None;
        }
        Self { seconds, ..*self }
    }

    fn seconds(&self, task: Task) -> Option<f64> {
        self.seconds[task.index()]
    }

    pub fn rows(&self) -> impl Iterator<Item = (Task, f64)> {
        self.board.timings.keys().filter_map(|&task| Some((task, self.seconds(task)?)))
    }

    pub fn families(&self) -> Vec<usize> {
        let mut families: Vec<usize> = self.rows().map(|(task, _)| task.family()).collect();
        families.sort_unstable();
        families.dedup();
        families
    }

    pub fn own_figure(&self, task: Task) -> Option<OwnFigure> {
        let taken_from =
            |from: Task, rule| Some(OwnFigure { seconds: self.seconds(from)?, rule, from, scatter: 1.0 });
        let summed = || {
            let [keygen, derive] = task.parts()?;
            Some(OwnFigure {
                seconds: self.seconds(keygen)? + self.seconds(derive)?,
                rule: None,
                from: derive,
                scatter: 1.0,
            })
        };
        taken_from(task, None)
            .or_else(summed)
            .or_else(|| taken_from(task.equivalent()?, Some(Rule::Equivalent)))
            .or_else(|| self.by_two_hashes(task))
            .or_else(|| self.by_hash_calls(task))
    }

    /// SHA-512 may outgrow a cache that holds SHA-256, and then takes a hundred times as long. So the time of a call
    /// and that of a SHA-512 block are fitted apart, by least relative squares. Only emulated rows are exact enough.
    fn by_two_hashes(&self, task: Task) -> Option<OwnFigure> {
        let work = |task: Task| Some([task.hash_calls()?, task.scheme().sha512_blocks(task.operation())?]);
        let [calls, blocks] = work(task)?;
        let peers = self.rows().filter(|(other, _)| {
            other.scheme().nist_level == task.scheme().nist_level
                && self.board.timings[other].emulated.is_some()
        });
        let rows: Vec<(Task, [f64; 2])> = peers
            .filter_map(|(other, seconds)| Some((other, work(other)?.map(|count| count / seconds))))
            .collect();
        let sum = |term: fn([f64; 2]) -> f64| rows.iter().map(|&(_, row)| term(row)).sum::<f64>();
        let [x, y, xx, xy, yy] =
            [sum(|[x, _]| x), sum(|[_, y]| y), sum(|[x, _]| x * x), sum(|[x, y]| x * y), sum(|[_, y]| y * y)];
        let [per_call, per_block] =
            [x * yy - y * xy, y * xx - x * xy].map(|value| value / (xx * yy - xy * xy));
        let ratios = rows.iter().map(|(_, [x, y])| x * per_call + y * per_block);
        let scatter = ratios.map(|ratio| ratio.max(1.0 / ratio)).fold(1.0, f64::max);
        // Two rows would fit whatever they were.
        (rows.len() > 2 && per_call > 0.0 && per_block > 0.0).then(|| OwnFigure {
            seconds: calls * per_call + blocks * per_block,
            rule: Some(Rule::HashCalls),
            from: rows[0].0,
            scatter,
        })
    }

    fn by_hash_calls(&self, task: Task) -> Option<OwnFigure> {
        let calls = task.hash_calls()?;
        // The security level sets the length of each hash's input, and the operation sets the mix of hashes.
        let like = task.hashes_like();
        let distance = |other: Task| {
            let level = other.hashes_like().scheme().nist_level != like.scheme().nist_level;
            ((level, other.family() != task.family()), other.operation() != task.operation())
        };
        let family =
            self.rows().filter(|(other, _)| [task.family(), like.family()].contains(&other.family()));
        let rates: Vec<(Task, f64)> =
            family.filter_map(|(other, seconds)| Some((other, seconds / other.hash_calls()?))).collect();
        let from = rates.iter().map(|&(other, _)| other).min_by_key(|&other| distance(other))?;
        let per_call = median(
            rates.iter().filter(|(other, _)| distance(*other) == distance(from)).map(|(_, rate)| *rate),
        )?;
        let same_level = rates.iter().filter(|(other, _)| distance(*other).0 == distance(from).0);
        let scatter = same_level.map(|(_, rate)| (rate / per_call).max(per_call / rate)).fold(1.0, f64::max);
        Some(OwnFigure { seconds: per_call * calls, rule: Some(Rule::HashCalls), from, scatter })
    }
}

/// A board that lends its figures.
pub struct Donor<'a> {
    pub measured: Measured<'a>,
    pub figures: Vec<Option<OwnFigure>>,
    pub families: Vec<usize>,
}

impl<'a> Donor<'a> {
    pub fn new(board: &'a Board) -> Self {
        let measured = Measured::new(board);
        let figures = Task::all().map(|task| measured.own_figure(task)).collect();
        Self { families: measured.families(), measured, figures }
    }

    pub fn board(&self) -> &'a Board {
        self.measured.board
    }
}
