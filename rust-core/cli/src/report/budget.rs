//! Which cases meet the scenario's budget. A limit is on the mean over the repetitions.

use pqsim_core::row;
use pqsim_core::table::{Cell, Table};

use super::campaign::{Campaign, Variant};
use crate::scenario::budget::Limit;

/// From best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    NotApplicable,
    Met,
    Unknown,
    Missed,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::NotApplicable => "not_applicable",
            Self::Met => "met",
            Self::Unknown => "unknown",
            Self::Missed => "missed",
        }
    }
}

impl Variant {
    pub fn verdict_on(&self, limit: &Limit) -> Verdict {
        let column = limit.column.as_str();
        let has_nothing_to_limit = match column {
            "messages_rejected" | "crypto_energy_j" | "trust_p50_ms" | "trust_p95_ms" => !self.computes,
            _ if column.starts_with("handshake") || column == "energy_per_handshake_j" => {
                self.total("handshakes_wanted") == 0.0
            }
            _ => false,
        };
        // Rounded as in `summary.csv`, so that a mean at its limit is within it.
        match self.mean(column).and_then(|mean| Cell::from(mean.value).number()) {
            Some(mean) if limit.allows(mean) => Verdict::Met,
            Some(_) => Verdict::Missed,
            None if self.is_unbounded(column) => Verdict::Missed,
            None if has_nothing_to_limit && self.finished().next().is_some() => Verdict::NotApplicable,
            None => Verdict::Unknown,
        }
    }

    /// On all its limits, if it has any.
    pub fn verdict(&self) -> Option<Verdict> {
        self.budget.iter().map(|limit| self.verdict_on(limit).max(Verdict::Met)).max()
    }

    /// Whether the interval of the mean reaches across the limit.
    pub fn is_close_to(&self, limit: &Limit) -> bool {
        let interval = self.mean(&limit.column).and_then(|mean| mean.interval());
        interval.is_some_and(|(low, high)| {
            [limit.min, limit.max].iter().flatten().any(|end| low < *end && *end < high)
        })
    }
}

/// `budget.csv`
pub fn table(campaign: &Campaign) -> Table {
    let own = ["column", "min", "max", "mean", "ci95", "runs", "runs_within", "verdict"];
    let mut table = Table::new(campaign.label_columns().into_iter().chain(own.map(String::from)));
    for variant in campaign.central() {
        for limit in &variant.budget {
            let (mean, verdict) = (variant.mean(&limit.column), variant.verdict_on(limit));
            let values = variant.finished().filter_map(|outcome| outcome.number(&limit.column));
            let within = values.filter(|value| limit.allows(*value)).count();
            let mut row = campaign.labels(variant);
            row.extend(row![&limit.column, limit.min, limit.max, mean.map(|mean| mean.value)]);
            row.extend(row![mean.and_then(|mean| mean.half_width), variant.finished().count()]);
            row.extend(row![
                matches!(verdict, Verdict::Met | Verdict::Missed).then_some(within),
                verdict.name()
            ]);
            table.push(row);
        }
    }
    table
}
