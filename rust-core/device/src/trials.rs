//! Leave-out trials: hide measurements of a board, estimate them, and compare.

use std::cell::LazyCell;
use std::sync::LazyLock;

use strum::VariantArray;

use super::board::Board;
use super::builtin::{self, DESKTOP};
use super::estimate::{Answer, Borrowing, Donor, Estimator, Measured, OwnFigure, Pool, Rule};
use super::task::Task;

pub(super) static DONORS: LazyLock<Vec<Donor<'static>>> =
    LazyLock::new(|| builtin::donors().map(Donor::new).collect());

/// What a trial hides of the board, besides the measurement that it predicts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum LeftOut {
    /// The scheme's other operations.
    Scheme,
    /// The scheme, and the one that does the same work under another name.
    ParameterSet,
    /// This operation, throughout the family.
    Operation,
    Family,
    /// Every family that spends its time on the same kind of work.
    Workload,
}

impl LeftOut {
    /// Tells which tasks are hidden together with `predicted`.
    pub(super) fn hidden_with(self, predicted: Task) -> impl Fn(Task) -> bool {
        let twin = Task::of(predicted.scheme()).find_map(Task::equivalent).unwrap_or(predicted);
        move |other| {
            let in_scheme_of = |task: Task| std::ptr::eq(task.scheme(), other.scheme());
            match self {
                Self::Scheme => in_scheme_of(predicted),
                Self::ParameterSet => in_scheme_of(predicted) || in_scheme_of(twin),
                Self::Operation => {
                    (predicted.family(), predicted.operation()) == (other.family(), other.operation())
                }
                Self::Family => predicted.family() == other.family(),
                Self::Workload => predicted.workload() == other.workload(),
            }
        }
    }
}

pub fn factor_between(a: f64, b: f64) -> f64 {
    (a / b).max(b / a)
}

/// A user's file does not say what its processor and library are, so its donors are chosen with less to go on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Audience {
    Builtin,
    User,
}

pub(super) struct Hidden<'b, 'r> {
    pub board: &'b Board,
    pub left_out: LeftOut,
    pub task: Task,
    /// A function, since the error ranges that every profile needs do without it.
    pub nearest_donor_seconds: &'r dyn Fn() -> Option<f64>,
}

pub(super) enum Guess {
    Own(Rule, OwnFigure),
    /// At least one answer, the preferred one first.
    Lent(Vec<Answer<'static>>),
}

impl Guess {
    pub fn seconds(&self) -> f64 {
        match self {
            Self::Own(_, own) => own.seconds,
            Self::Lent(answers) => answers[0].seconds,
        }
    }
}

/// The trials of the built-in boards.
pub(super) fn run(
    audience: Audience,
    borrowing: Borrowing,
    may_lend: impl Fn(&str) -> bool,
    mut report: impl FnMut(Hidden<'static, '_>, Guess),
) {
    for (_, board) in builtin::boards().filter(|(builtin, _)| builtin.name != DESKTOP && !builtin.held_out) {
        // The two Cortex-M4 boards share rows, so one would give away the other's hidden measurements.
        let is_same_core = |name: &str| name.starts_with(&board.name) || board.name.starts_with(name);
        let pool = Pool::new(
            DONORS.iter().filter(|donor| may_lend(&donor.board().name) && !is_same_core(&donor.board().name)),
        );
        let mut whole = Measured::new(board);
        if audience == Audience::User {
            whole.platform = None;
        }
        hide_in_turn(&whole, &pool, borrowing, &mut report);
    }
}

/// Reports every trial in which the hidden measurement could be estimated.
pub(super) fn hide_in_turn<'b>(
    whole: &Measured<'b>,
    pool: &Pool<'static>,
    borrowing: Borrowing,
    mut report: impl FnMut(Hidden<'b, '_>, Guess),
) {
    let board = whole.board;
    for &left_out in LeftOut::VARIANTS {
        let mut waiting: Vec<Task> = board.timings.keys().copied().collect();
        while let Some(&first) = waiting.first() {
            let is_hidden = left_out.hidden_with(first);
            let rest = whole.without(&is_hidden);
            let estimator = LazyCell::new(|| Estimator::new(&rest, pool));
            for task in waiting.extract_if(.., |task| is_hidden(*task)) {
                let own = rest.own_figure(task).and_then(|own| Some(Guess::Own(own.rule?, own)));
                let lent = || {
                    Some(estimator.answers(task, borrowing))
                        .filter(|answers| !answers.is_empty())
                        .map(Guess::Lent)
                };
                if let Some(guess) = own.or_else(lent) {
                    let nearest_donor_seconds = &|| estimator.nearest_donor_seconds(task);
                    report(Hidden { board, left_out, task, nearest_donor_seconds }, guess);
                }
            }
        }
    }
}
