//! Each case against the baseline, paired by repetition.

use std::collections::BTreeMap;

use pqsim_core::row;
use pqsim_core::table::Table;

use super::campaign::{Campaign, Outcome, Variant};
use super::metric::numeric_columns;
use super::statistics::Mean;

impl Campaign {
    /// Where there is one case, the values of the first swept key are compared with its first.
    pub fn compares_points(&self) -> bool {
        self.cases.len() == 1
    }

    fn baseline_case(&self) -> &str {
        self.cases.iter().find(|case| Some(*case) == self.index.baseline.as_ref()).unwrap_or(&self.cases[0])
    }

    pub fn baseline_name(&self) -> String {
        match self.index.swept_keys.first().filter(|_| self.compares_points()) {
            Some(key) => format!("{key} = {}", self.points[0].values[0]),
            None => self.baseline_case().to_owned(),
        }
    }

    /// Each variant that has a baseline, with its comparison.
    pub fn comparisons(&self) -> Vec<Comparison<'_>> {
        let values = |variant: &Variant| &self.points[variant.point].values;
        let shared =
            |variant: &Variant| format!("{:?}", values(variant).get(usize::from(self.compares_points())..));
        let case = self.baseline_case();
        let is_baseline = |variant: &&Variant| {
            variant.case == case
                && (!self.compares_points() || values(variant).first() == self.points[0].values.first())
        };
        let baselines: BTreeMap<_, _> =
            self.central().filter(is_baseline).map(|variant| (shared(variant), variant)).collect();
        let others = self.central().filter(|variant| !is_baseline(variant));
        others
            .filter_map(|variant| Some(Comparison::new(variant, baselines.get(&shared(variant))?)))
            .collect()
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
    let baseline = campaign.baseline_name();
    for comparison in campaign.comparisons() {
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
