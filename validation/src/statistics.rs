//! The few statistics that the checks need, and the words for their figures.

use std::time::Duration;

use ndarray::Array1;
pub use pqsim_device::factor_between;
use pqsim_report::rounded;
use statrs::distribution::{Binomial, DiscreteCDF};

/// By nearest rank, as in `runs.csv`. Not a number if there are no values.
pub fn percentile(values: impl IntoIterator<Item = f64>, percent: usize) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values.get((values.len() * percent).div_ceil(100).saturating_sub(1)).copied().unwrap_or(f64::NAN)
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    percentile(values, 50)
}

/// The least and the greatest.
pub fn extremes(values: &[f64]) -> [f64; 2] {
    [0, 100].map(|percent| percentile(values.iter().copied(), percent))
}

/// Spearman's coefficient: 1 if both members of the pairs are in the same order. Ties share their ranks.
pub fn rank_correlation(pairs: &[(f64, f64)]) -> f64 {
    let (first, second): (Vec<f64>, Vec<f64>) = pairs.iter().copied().unzip();
    // The values below one, less those above it, are twice its distance from the mean rank.
    let centred_ranks = |values: Vec<f64>| -> Array1<f64> {
        values
            .iter()
            .map(|value| values.iter().map(|other| f64::from(value.total_cmp(other) as i8)).sum())
            .collect()
    };
    let (first, second) = (centred_ranks(first), centred_ranks(second));
    first.dot(&second) / (first.dot(&first) * second.dot(&second)).sqrt()
}

/// The fewest and the most successes within the central `confidence` of the binomial distribution.
pub fn binomial_interval(chance: f64, trials: u64, confidence: f64) -> anyhow::Result<[u64; 2]> {
    let binomial = Binomial::new(chance, trials)?;
    let tail = (1.0 - confidence) / 2.0;
    Ok([tail, 1.0 - tail]
        .map(|share| (0..trials).find(|&count| binomial.cdf(count) >= share).unwrap_or(trials)))
}

pub fn times(factor: f64) -> String {
    format!("{}×", rounded(factor))
}

pub fn percent(share: f64) -> String {
    format!("{} %", rounded(100.0 * share))
}

pub fn millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

/// Four digits, which is as many as the published figures have.
pub fn in_ms(milliseconds: f64) -> String {
    format!("{} ms", pqsim_device::significant(milliseconds, 4))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_go_by_nearest_rank() {
        let values = [35.0, 20.0, 15.0, 50.0, 40.0];
        assert_eq!(
            [0, 30, 40, 50, 90].map(|percent| percentile(values, percent)),
            [15.0, 20.0, 20.0, 35.0, 50.0]
        );
    }

    #[test]
    fn rank_correlation_sees_only_the_order() {
        assert_eq!(rank_correlation(&[(1.0, 1.0), (2.0, 100.0), (3.0, 101.0)]), 1.0);
        // One swap among four: 1 − 6 × 2 / (4 × 15).
        assert!((rank_correlation(&[(1.0, 1.0), (2.0, 3.0), (3.0, 2.0), (4.0, 9.0)]) - 0.8).abs() < 1e-12);
        // The ranks are 1, 2, 3 and 2.5, 2.5, 1.
        assert!((rank_correlation(&[(1.0, 5.0), (2.0, 5.0), (3.0, 1.0)]) + 0.75f64.sqrt()).abs() < 1e-12);
    }

    #[test]
    fn a_hundred_fair_coins_give_forty_to_sixty_heads() {
        assert_eq!(binomial_interval(0.5, 100, 0.95).unwrap(), [40, 60]);
        assert_eq!(binomial_interval(1.0, 7, 0.999).unwrap(), [7, 7]);
    }
}
