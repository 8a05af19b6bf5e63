//! Percentiles by nearest rank.

use std::collections::BTreeMap;
use std::time::Duration;

use pqsim_base::time::milliseconds;

use super::ledger::Ledger;

const DIGIT_BITS: u32 = 11;

/// Counted from 0. `None` if there are no values.
fn rank(count: usize, percent: usize) -> Option<usize> {
    (count * percent).div_ceil(100).checked_sub(1)
}

/// `None` stands for an infinite value, and for a percentile that falls on one.
pub fn percentile_ms(values: impl Iterator<Item = Option<Duration>>, percent: usize) -> Option<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable_by_key(|value| (value.is_none(), *value));
    values.get(rank(values.len(), percent)?)?.map(milliseconds)
}

/// Of values that each came so many times.
pub(super) fn of_counts<T: Copy>(counts: &BTreeMap<T, usize>, percent: usize) -> Option<T> {
    let mut below = rank(counts.values().sum(), percent)?;
    counts
        .iter()
        .find(|(_, count)| below.checked_sub(**count).map(|rest| below = rest).is_none())
        .map(|(value, _)| *value)
}

/// Percentiles 1 to 100, or none if there are no values.
///
/// The values need not fit in memory: each pass over them settles the next digit of every percentile.
pub(crate) fn all_percentiles(values: &Ledger<u64>) -> Vec<u64> {
    // The digits so far, and the rank among the values that start with them.
    let mut sought: Vec<(u64, usize)> =
        (1..=100).filter_map(|percent| Some((0, rank(values.len(), percent)?))).collect();
    let bits = values.iter().max().map_or(0, |largest| u64::BITS - largest.leading_zeros());
    for shift in (0..bits.div_ceil(DIGIT_BITS)).rev().map(|digit| digit * DIGIT_BITS) {
        let mut counts: BTreeMap<u64, Vec<usize>> =
            sought.iter().map(|&(start, _)| (start, vec![0; 1 << DIGIT_BITS])).collect();
        for digits in values.iter().map(|value| value >> shift) {
            if let Some(counts) = counts.get_mut(&(digits >> DIGIT_BITS)) {
                counts[digits as usize % (1 << DIGIT_BITS)] += 1;
            }
        }
        for (start, rank) in &mut sought {
            let counts = &counts[start];
            *start <<= DIGIT_BITS;
            for count in counts {
                let Some(rest) = rank.checked_sub(*count) else { break };
                (*start, *rank) = (*start + 1, rest);
            }
        }
    }
    sought.into_iter().map(|(value, _)| value).collect()
}

const NEVER: u64 = u64::MAX;

/// More times than memory may hold.
pub(crate) struct Durations(Ledger<u64>);

impl Durations {
    /// They go to the same spool as `other`.
    pub fn beside<T>(other: &Ledger<T>) -> Self {
        Self(Ledger::new(other.spool.clone()))
    }

    /// `None` is infinitely slow.
    pub fn push(&mut self, time: Option<Duration>) {
        self.0.push(time.map_or(NEVER, |time| time.as_nanos() as u64));
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// One that falls on an infinite time is `None`.
    pub fn percentiles_ms<const N: usize>(&self, percents: [usize; N]) -> [Option<f64>; N] {
        let all = all_percentiles(&self.0);
        let finite = |percent: usize| all.get(percent - 1).filter(|ns| **ns != NEVER);
        percents.map(|percent| finite(percent).map(|&ns| milliseconds(Duration::from_nanos(ns))))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(pqsim_testing::seeded(64))]

        #[test]
        fn selecting_by_digits_agrees_with_sorting(
            values in prop::collection::vec((any::<u64>(), 0..64_u32), 0..400)
        ) {
            let mut values: Vec<u64> = values.into_iter().map(|(value, shift)| value >> shift).collect();
            let mut ledger = Ledger::new(None);
            values.iter().for_each(|&value| _ = ledger.push(value));
            values.sort_unstable();
            let sorted = (1..=100).filter_map(|percent| Some(values[rank(values.len(), percent)?]));
            prop_assert_eq!(all_percentiles(&ledger), sorted.collect::<Vec<_>>());
        }
    }
}
