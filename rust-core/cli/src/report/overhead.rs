//! Each case against the baseline, paired by repetition.

use std::collections::BTreeMap;

use pqsim_core::row;
use pqsim_core::table::Table;

use super::campaign::{Campaign, Outcome, Variant};
use super::metric::numeric_columns;
use super::statistics::Mean;

impl Campaign {
    /// Where there is one case, its sweep points are compared with the first.
    pub fn compares_points(&self) -> bool {
        self.cases.len() == 1
    }

    pub fn baseline_case(&self) -> &str {
        self.cases.iter().find(|case| Some(*case) == self.index.baseline.as_ref()).unwrap_or(&self.cases[0])
    }

    /// Each variant that has a baseline, with its comparison.
    pub fn comparisons(&self) -> Vec<Comparison<'_>> {
        let case = self.baseline_case();
        let baselines: Vec<_> =
            (0..self.points.len()).map(|point| self.at(point).find(|variant| variant.case == case)).collect();
        let compare = |variant| {
            let variant: &Variant = variant;
            let baseline = baselines[if self.compares_points() { 0 } else { variant.point }]?;
            (!std::ptr::eq(variant, baseline)).then(|| Comparison::new(variant, baseline))
        };
        self.central().filter_map(compare).collect()
    }
}

#[derive(Debug)]
pub struct Comparison<'a> {
    pub variant: &'a Variant,
    pub baseline: &'a Variant,
    /// Finished runs with the same repetition and seed, which share their layout and traffic.
    pub pairs: Vec<(&'a Outcome, &'a Outcome)>,
}

impl<'a> Comparison<'a> {
    fn new(variant: &'a Variant, baseline: &'a Variant) -> Self {
        let key = |outcome: &Outcome| (outcome.run.repetition, outcome.run.seed);
        let partners: BTreeMap<_, _> = baseline.finished().map(|outcome| (key(outcome), outcome)).collect();
        let pairs = variant.finished().filter_map(|outcome| Some((outcome, *partners.get(&key(outcome))?)));
        Self { variant, baseline, pairs: pairs.collect() }
    }

    /// None if either side has an empty cell.
    fn values(&self, column: &str) -> Option<Vec<(f64, f64)>> {
        self.pairs.iter().map(|(run, baseline)| run.number(column).zip(baseline.number(column))).collect()
    }

    pub fn difference(&self, column: &str) -> Option<Mean> {
        Mean::difference(&self.values(column)?)
    }

    pub fn ratio(&self, column: &str) -> Option<Mean> {
        Mean::ratio(&self.values(column)?)
    }
}

/// `overhead.csv`
pub fn table(campaign: &Campaign) -> Table {
    let own = ["baseline", "column", "pairs", "difference", "difference_ci95", "ratio", "ratio_ci95"];
    let mut table = Table::new(campaign.label_columns().into_iter().chain(own.map(String::from)));
    for comparison in campaign.comparisons() {
        let baseline = if campaign.compares_points() {
            campaign.point_name(0, None)
        } else {
            comparison.baseline.case.clone()
        };
        for column in numeric_columns() {
            let Some(difference) = comparison.difference(column) else { continue };
            let ratio = comparison.ratio(column);
            let mut row = campaign.labels(comparison.variant);
            row.extend(row![
                &baseline,
                column,
                comparison.pairs.len(),
                difference.value,
                difference.half_width
            ]);
            row.extend(row![ratio.map(|ratio| ratio.value), ratio.and_then(|ratio| ratio.half_width)]);
            table.push(row);
        }
    }
    table
}
