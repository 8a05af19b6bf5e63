//! Choosing among donors.

use std::cell::OnceCell;
use std::cmp::Reverse;

use super::Rule;
use super::consensus::Consensus;
use super::link::{Anchor, Link};
use super::own::{Donor, Measured, OwnFigure};
use crate::board::Board;
use crate::builtin::DESKTOP;
use crate::cost::Spread;
use crate::task::Task;

/// One donor's estimate.
#[derive(Debug, Clone)]
pub struct Answer<'a> {
    pub seconds: f64,
    pub spread: Spread,
    pub rule: Rule,
    pub donor: &'a Board,
    /// The donor has the board's instruction set and library.
    pub same_library: bool,
    pub origin: Origin<'a>,
    /// The board's time over the donor's.
    pub ratio: f64,
    pub anchor: Anchor,
    /// Only a chosen answer has one, and `seconds` includes it.
    pub consensus: Option<Consensus>,
}

impl Answer<'_> {
    /// What the donor would have given by itself.
    pub fn seconds_alone(&self) -> f64 {
        self.seconds / self.consensus.map_or(1.0, |consensus| consensus.factor)
    }
}

/// Where the donor got the figure that it lends.
#[derive(Debug, Clone)]
pub enum Origin<'a> {
    Own(OwnFigure),
    SecondHand(Box<Answer<'a>>),
}

/// Which of its own estimates a donor may lend. Each step of a chain allows less, so every chain ends.
///
/// Chains matter for a board with few timings. Two of slow SHAKE code would make HQC thirty
/// times too slow. The ESP32-C3 shares that code, and has SHA-2 timings to scale HQC by.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Borrowing {
    /// Those anchored on the family or on similar work.
    Related,
    /// Those anchored on the family.
    WithinFamily,
    None,
}

/// The order in which donors' answers are preferred. Within each kind, the more alike donor comes first.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Preference {
    FamilyAnchors,
    FamilyAnchorsSecondHand,
    SameLibrary {
        lacks_family: bool,
        families: Reverse<usize>,
    },
    /// A donor that knows the family serves all of it, which keeps the order of its parameter sets.
    SimilarWork {
        lacks_family: bool,
    },
    UnrelatedWork,
    LastResort,
}

/// The donors that an estimate may use.
pub struct Pool<'a> {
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
        let families = subject.families().len();
        let others =
            self.donors.iter().enumerate().filter(|(_, donor)| !std::ptr::eq(donor.board(), subject.board));
        let mut links: Vec<Link> =
            others.filter_map(|(index, donor)| Link::new(subject, families, index, donor)).collect();
        links.sort_by(|a, b| a.mismatch.cmp(&b.mismatch).then(a.distance.total_cmp(&b.distance)));
        // A user's board that resembles the desktop more than any other is a desktop itself.
        let exempt = usize::from(subject.platform.is_none());
        for link in links.iter_mut().skip(exempt) {
            link.last_resort = self.donors[link.donor].board().name == DESKTOP;
        }
        links.sort_by_key(|link| link.last_resort);
        links
    }

    /// The estimate that a donor makes for itself, if `borrowing` lets it be lent.
    fn second_hand(&self, link: &Link, task: Task, borrowing: Borrowing) -> Option<Answer<'a>> {
        let (worst_rule, further) = match borrowing {
            // Two boards with the same code would otherwise each borrow the other's estimate.
            _ if link.same_library && !link.knows_more => return None,
            Borrowing::Related => (Rule::SimilarWork, Borrowing::WithinFamily),
            Borrowing::WithinFamily if self.donors[link.donor].families.contains(&task.family()) => {
                (Rule::OtherOperations, Borrowing::None)
            }
            Borrowing::WithinFamily | Borrowing::None => return None,
        };
        let links = self.links[link.donor].get_or_init(|| self.links_from(&self.donors[link.donor].measured));
        let chosen = self.ranked(links, task, further).find(|(_, answer)| answer.rule <= worst_rule)?;
        Some(self.with_consensus(chosen, links, task))
    }

    fn answer(&self, link: &Link, task: Task, borrowing: Borrowing) -> Option<(Preference, Answer<'a>)> {
        let donor = self.donors[link.donor];
        let (lent, spread, origin) = match donor.figures[task.index()] {
            Some(own) => (own.seconds, donor.board().timings[&own.from].spread, Origin::Own(own)),
            None => {
                let answer = self.second_hand(link, task, borrowing)?;
                (answer.seconds, answer.spread, Origin::SecondHand(Box::new(answer)))
            }
        };
        let (rule, log_ratio, anchor) = link.scale(task, lent);
        let family = task.hashes_like().family();
        let lacks_family = !donor.families.contains(&family);
        // Where no other donor has the family, their estimates come from the last resort too, by a longer way.
        let is_alternative =
            |other: &&Donor| !std::ptr::eq(*other, donor) && other.families.contains(&family);
        let preference = match (rule, &origin) {
            (Rule::OtherSets | Rule::OtherOperations, Origin::Own(_)) => Preference::FamilyAnchors,
            _ if link.last_resort && self.donors.iter().any(is_alternative) => Preference::LastResort,
            (Rule::OtherSets | Rule::OtherOperations, _) => Preference::FamilyAnchorsSecondHand,
            _ if link.same_library => {
                Preference::SameLibrary { lacks_family, families: Reverse(donor.families.len()) }
            }
            (Rule::SimilarWork, _) => Preference::SimilarWork { lacks_family },
            _ => Preference::UnrelatedWork,
        };
        let ratio = libm::exp(log_ratio);
        // Other spreads are the donor's noise, which says nothing about this board.
        let spread = if task.retries() { spread } else { Spread::None };
        let same_library = link.same_library;
        Some((
            preference,
            Answer {
                seconds: lent * ratio,
                spread,
                rule,
                donor: donor.board(),
                same_library,
                origin,
                ratio,
                anchor,
                consensus: None,
            },
        ))
    }

    /// Each donor's answer, the preferred one first.
    fn ranked<'l>(
        &self,
        links: &'l [Link],
        task: Task,
        borrowing: Borrowing,
    ) -> std::vec::IntoIter<(&'l Link, Answer<'a>)> {
        let mut answers: Vec<_> =
            links.iter().filter_map(|link| Some((link, self.answer(link, task, borrowing)?))).collect();
        answers.sort_by(|(_, a), (_, b)| a.0.cmp(&b.0));
        answers.into_iter().map(|(link, (_, answer))| (link, answer)).collect::<Vec<_>>().into_iter()
    }

    /// An answer from anchors in the family, or from the board's own code, is better than any vote.
    fn with_consensus(&self, (link, answer): (&Link, Answer<'a>), links: &[Link], task: Task) -> Answer<'a> {
        let is_open = answer.rule >= Rule::SimilarWork && !link.same_library && !link.same_cycles;
        match is_open.then(|| Consensus::new(task, link, links, &self.donors)).flatten() {
            Some(consensus) => {
                Answer { seconds: answer.seconds * consensus.factor, consensus: Some(consensus), ..answer }
            }
            None => answer,
        }
    }
}

/// Estimates for one board.
pub struct Estimator<'p, 'a> {
    pool: &'p Pool<'a>,
    links: Vec<Link>,
}

impl<'p, 'a> Estimator<'p, 'a> {
    pub fn new(subject: &Measured, pool: &'p Pool<'a>) -> Self {
        Self { pool, links: pool.links_from(subject) }
    }

    /// Each donor's answer, the preferred one first.
    pub fn answers(&self, task: Task, borrowing: Borrowing) -> Vec<Answer<'a>> {
        let mut ranked = self.pool.ranked(&self.links, task, borrowing);
        let chosen = ranked.next().map(|chosen| self.pool.with_consensus(chosen, &self.links, task));
        chosen.into_iter().chain(ranked.map(|(_, answer)| answer)).collect()
    }

    /// The plain rule that trials score as a baseline. Of the donors that have the figure, the one nearest in speed
    /// lends it, scaled by the median ratio in the family or, failing that, on all that both boards measured.
    pub fn nearest_donor_seconds(&self, task: Task) -> Option<f64> {
        let candidates = self.links.iter().filter_map(|link| {
            Some((link, link.plain_log_ratio(|_| true)?, self.pool.donors[link.donor].figures[task.index()]?))
        });
        let (link, overall, figure) = candidates.min_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))?;
        let in_family = link.plain_log_ratio(|anchor| anchor.family() == task.family());
        Some(figure.seconds * libm::exp(in_family.unwrap_or(overall)))
    }
}
