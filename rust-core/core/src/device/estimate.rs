//! Estimating a time that a board's sources do not give.
//!
//! The board's own figures come first: the same work under another name, then hash calls. Otherwise a *donor*, a
//! board that has the figure, lends it, scaled by the two boards' ratio on *anchors*, operations that both measured.
//! The nearer the anchors are to the missing operation, the better the estimate, so that decides among donors
//! before their likeness does.

use std::cell::OnceCell;

use super::board::{Board, Platform};
use super::builtin::DESKTOP;
use super::cost::Spread;
use super::task::Task;

/// The ways of estimating, in order of preference.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
pub enum Rule {
    /// The board's figure for the same work, such as ML-KEM's for Kyber.
    #[strum(to_string = "equivalent work")]
    Equivalent,
    /// The board's time per hash call in other sets with the same hash function.
    #[strum(to_string = "hash calls")]
    HashCalls,
    /// A donor, anchored on this operation in the family's other parameter sets.
    #[strum(to_string = "other parameter sets")]
    OtherSets,
    /// A donor, anchored on the family's operation that is nearest in cost.
    #[strum(to_string = "other operations")]
    OtherOperations,
    /// A donor with the same instruction set and library, anchored on families with the same workload.
    #[strum(to_string = "same library")]
    SameLibrary,
    /// Any other donor, anchored on families with the same workload.
    #[strum(to_string = "similar work")]
    SimilarWork,
    /// A donor, anchored on whatever both boards measured.
    #[strum(to_string = "unrelated work")]
    UnrelatedWork,
}

impl Rule {
    pub fn needs_donor(self) -> bool {
        !matches!(self, Self::Equivalent | Self::HashCalls)
    }
}

/// A time that needs no donor.
#[derive(Debug, Clone, Copy)]
pub(super) struct OwnFigure {
    pub seconds: f64,
    /// `None` for a measurement, or the sum of two.
    pub rule: Option<Rule>,
    /// The measurement that it rests on; for hash calls, the first of several.
    pub from: Task,
}

/// The times that a board measured, which is all that estimating needs of it.
#[derive(Debug, Clone)]
pub(super) struct Measured<'a> {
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
        let seconds = Task::all().map(|task| self.seconds(task).filter(|_| !left_out(task))).collect();
        Self { seconds, ..*self }
    }

    fn seconds(&self, task: Task) -> Option<f64> {
        self.seconds[task.index()]
    }

    fn rows(&self) -> impl Iterator<Item = (Task, f64)> {
        self.board.timings.keys().filter_map(|&task| Some((task, self.seconds(task)?)))
    }

    pub fn own_figure(&self, task: Task) -> Option<OwnFigure> {
        let taken_from = |from: Task, rule| Some(OwnFigure { seconds: self.seconds(from)?, rule, from });
        let summed = || {
            let [keygen, derive] = task.parts()?;
            Some(OwnFigure {
                seconds: self.seconds(keygen)? + self.seconds(derive)?,
                rule: None,
                from: derive,
            })
        };
        taken_from(task, None)
            .or_else(summed)
            .or_else(|| taken_from(task.equivalent()?, Some(Rule::Equivalent)))
            .or_else(|| self.by_hash_calls(task))
    }

    fn by_hash_calls(&self, task: Task) -> Option<OwnFigure> {
        let calls = task.hash_calls()?;
        // The security level sets the length of each hash's input, and the operation sets the mix of hashes.
        let distance = |other: Task| {
            (other.scheme().nist_level != task.scheme().nist_level, other.operation() != task.operation())
        };
        let family: Vec<(Task, f64)> =
            self.rows().filter(|(other, _)| other.family() == task.family()).collect();
        let from = family.iter().map(|&(other, _)| other).min_by_key(|&other| distance(other))?;
        let nearest = family.iter().filter(|(other, _)| distance(*other) == distance(from));
        let per_call = median(nearest.filter_map(|(other, seconds)| Some(seconds / other.hash_calls()?)))?;
        Some(OwnFigure { seconds: per_call * calls, rule: Some(Rule::HashCalls), from })
    }
}

/// A board that lends its figures.
pub(super) struct Donor<'a> {
    measured: Measured<'a>,
    figures: Vec<Option<OwnFigure>>,
    families: Vec<usize>,
}

impl<'a> Donor<'a> {
    pub fn new(board: &'a Board) -> Self {
        let measured = Measured::new(board);
        let figures = Task::all().map(|task| measured.own_figure(task)).collect();
        let mut families: Vec<usize> = measured.rows().map(|(task, _)| task.family()).collect();
        families.dedup();
        Self { measured, figures, families }
    }

    pub fn board(&self) -> &'a Board {
        self.measured.board
    }
}

/// The donors that an estimate may use.
pub(super) struct Pool<'a> {
    donors: Vec<&'a Donor<'a>>,
    /// Each donor's links to the others, for the figures that it has to estimate itself.
    links: Vec<OnceCell<Vec<Link>>>,
}

impl<'a> Pool<'a> {
    pub fn new(donors: impl IntoIterator<Item = &'a Donor<'a>>) -> Self {
        let donors: Vec<_> = donors.into_iter().collect();
        Self { links: donors.iter().map(|_| OnceCell::new()).collect(), donors }
    }

    /// The links from `subject` to every donor that shares an anchor with it, the most alike first.
    fn links_from(&self, subject: &Measured) -> Vec<Link> {
        let others =
            self.donors.iter().enumerate().filter(|(_, donor)| !std::ptr::eq(donor.board(), subject.board));
        let mut links: Vec<Link> =
            others.filter_map(|(index, donor)| Link::new(subject, index, donor)).collect();
        links.sort_by(|a, b| a.mismatch.cmp(&b.mismatch).then(a.distance.total_cmp(&b.distance)));
        // A user's board that resembles the desktop more than any other is a desktop itself.
        let exempt = usize::from(subject.platform.is_none());
        for link in links.iter_mut().skip(exempt) {
            link.last_resort = self.donors[link.donor].board().name == DESKTOP;
        }
        links.sort_by_key(|link| link.last_resort);
        links
    }

    /// A donor's own estimate, if it has anchors that are related to the task.
    fn second_hand(&self, donor: usize, task: Task) -> Option<Answer<'a>> {
        let links = self.links[donor].get_or_init(|| self.links_from(&self.donors[donor].measured));
        self.answers(links, task, false).into_iter().find(|answer| answer.rule != Rule::UnrelatedWork)
    }

    /// Each donor's answer, the preferred one first.
    fn answers(&self, links: &[Link], task: Task, allow_second_hand: bool) -> Vec<Answer<'a>> {
        let mut ranked = Vec::new();
        for link in links {
            let donor = self.donors[link.donor];
            let (lent, spread, origin) = match donor.figures[task.index()] {
                Some(own) => (own.seconds, donor.board().timings[&own.from].spread, Origin::Own(own)),
                None if allow_second_hand => match self.second_hand(link.donor, task) {
                    Some(answer) => (answer.seconds, answer.spread, Origin::SecondHand(Box::new(answer))),
                    None => continue,
                },
                None => continue,
            };
            let (rule, log_ratio, anchor) = link.scale(task, lent);
            let second_hand = matches!(origin, Origin::SecondHand(_));
            // A donor that knows the family serves all of it, which keeps the order of its parameter sets.
            let strange = !donor.families.contains(&task.family());
            let preference = match rule {
                Rule::OtherSets | Rule::OtherOperations if !second_hand => (0, false),
                _ if link.last_resort => (5, false),
                Rule::OtherSets | Rule::OtherOperations => (1, false),
                _ if link.same_library => (2, strange),
                Rule::SimilarWork => (3, strange),
                _ => (4, false),
            };
            let ratio = libm::exp(log_ratio);
            let spread = if task.retries() { spread } else { Spread::None };
            ranked.push((
                preference,
                Answer { seconds: lent * ratio, spread, rule, donor: donor.board(), origin, ratio, anchor },
            ));
        }
        ranked.sort_by_key(|(preference, _)| *preference);
        ranked.into_iter().map(|(_, answer)| answer).collect()
    }
}

/// One donor's estimate.
#[derive(Debug, Clone)]
pub(super) struct Answer<'a> {
    pub seconds: f64,
    pub spread: Spread,
    pub rule: Rule,
    pub donor: &'a Board,
    pub origin: Origin<'a>,
    /// The board's time over the donor's.
    pub ratio: f64,
    pub anchor: Anchor,
}

/// Where the donor got the figure that it lends.
#[derive(Debug, Clone)]
pub(super) enum Origin<'a> {
    Own(OwnFigure),
    SecondHand(Box<Answer<'a>>),
}

/// The operations that set an answer's ratio: one of them, and how many there are.
#[derive(Debug, Clone, Copy)]
pub(super) struct Anchor {
    pub task: Task,
    pub count: usize,
}

/// Estimates for one board.
pub(super) struct Estimator<'p, 'a> {
    pool: &'p Pool<'a>,
    links: Vec<Link>,
}

impl<'p, 'a> Estimator<'p, 'a> {
    pub fn new(subject: &Measured, pool: &'p Pool<'a>) -> Self {
        Self { pool, links: pool.links_from(subject) }
    }

    /// Each donor's answer, the preferred one first.
    pub fn answers(&self, task: Task) -> Vec<Answer<'a>> {
        self.pool.answers(&self.links, task, true)
    }
}

/// How a board compares with one donor.
struct Link {
    donor: usize,
    families: Vec<SharedFamily>,
    same_library: bool,
    /// Whether they differ in instruction set or library, in tuning, and in class of processor.
    mismatch: [bool; 3],
    /// How far apart their speeds are, and how much the anchors disagree about it, as natural logarithms.
    distance: f64,
    last_resort: bool,
}

struct SharedFamily {
    anchors: Vec<Shared>,
    log_ratio: f64,
}

#[derive(Clone, Copy)]
struct Shared {
    task: Task,
    donor_seconds: f64,
    log_ratio: f64,
}

impl Link {
    fn new(subject: &Measured, index: usize, donor: &Donor) -> Option<Self> {
        let mut shared: Vec<Shared> = subject
            .rows()
            .filter_map(|(task, seconds)| {
                let donor_seconds = donor.figures[task.index()]?.seconds;
                Some(Shared { task, donor_seconds, log_ratio: libm::log(seconds / donor_seconds) })
            })
            .collect();
        shared.sort_by_key(|anchor| anchor.task.family());
        // Each family has one vote, or SPHINCS+'s 36 rows would outvote all the others.
        let families: Vec<SharedFamily> = shared
            .chunk_by(|a, b| a.task.family() == b.task.family())
            .filter_map(|anchors| {
                Some(SharedFamily {
                    anchors: anchors.to_vec(),
                    log_ratio: median(anchors.iter().map(|a| a.log_ratio))?,
                })
            })
            .collect();

        let in_time = median(families.iter().map(|family| family.log_ratio))?;
        let in_cycles = match (subject.board.clock_hz, donor.board().clock_hz) {
            (Some(ours), Some(theirs)) => in_time + libm::log(ours / theirs),
            _ => in_time,
        };
        let disagreement =
            shared.iter().map(|anchor| (anchor.log_ratio - in_time).abs()).sum::<f64>() / shared.len() as f64;
        let mismatch = match (subject.platform, donor.measured.platform) {
            (Some(a), Some(b)) => [
                (a.instruction_set, a.library) != (b.instruction_set, b.library),
                a.tuned != b.tuned,
                a.microcontroller != b.microcontroller,
            ],
            _ => [true; 3],
        };
        let distance = (in_time.abs() + in_cycles.abs()) / 2.0 + disagreement;
        Some(Self {
            donor: index,
            families,
            same_library: !mismatch[0],
            mismatch,
            distance,
            last_resort: false,
        })
    }

    /// The logarithm of the ratio on the anchors nearest to `task`, which takes the donor `lent` seconds.
    fn scale(&self, task: Task, lent: f64) -> (Rule, f64, Anchor) {
        if let Some(family) =
            self.families.iter().find(|family| family.anchors[0].task.family() == task.family())
        {
            let same: Vec<_> =
                family.anchors.iter().filter(|anchor| anchor.task.operation() == task.operation()).collect();
            if let Some(log_ratio) = median(same.iter().map(|anchor| anchor.log_ratio)) {
                return (Rule::OtherSets, log_ratio, Anchor { task: same[0].task, count: same.len() });
            }
            // An operation of similar cost tends to share its inner loop: RSA's key generation is like its
            // signing, and ML-DSA's like its verification.
            let gap = |anchor: &&Shared| libm::log(anchor.donor_seconds / lent).abs();
            let nearest =
                family.anchors.iter().min_by(|a, b| gap(a).total_cmp(&gap(b))).expect("a family has anchors");
            return (Rule::OtherOperations, nearest.log_ratio, Anchor { task: nearest.task, count: 1 });
        }
        let across = |rule, related: &dyn Fn(Task) -> bool| {
            let families = || self.families.iter().filter(|family| related(family.anchors[0].task));
            let log_ratio = median(families().map(|family| family.log_ratio))?;
            let count = families().map(|family| family.anchors.len()).sum();
            Some((rule, log_ratio, Anchor { task: families().next()?.anchors[0].task, count }))
        };
        let similar = if self.same_library { Rule::SameLibrary } else { Rule::SimilarWork };
        across(similar, &|other| other.workload() == task.workload())
            // Classical and post-quantum code come from different libraries on every board.
            .or_else(|| across(Rule::UnrelatedWork, &|other| other.is_classical() == task.is_classical()))
            .or_else(|| across(Rule::UnrelatedWork, &|_| true))
            .expect("a link has anchors")
    }
}

pub(super) fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    let upper = *values.get(values.len() / 2)?;
    Some((values[(values.len() - 1) / 2] + upper) / 2.0)
}
