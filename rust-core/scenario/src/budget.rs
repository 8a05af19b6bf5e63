//! `budget`: limits on the columns of `runs.csv`.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Context, Result, ensure};
use pqsim_base::names;
use pqsim_sim::accounts::{Column, Unit, columns};
use pqsim_sim::settings::decode;
use pqsim_sim::settings::quantity::{Share, Span};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Limit {
    pub column: String,
    pub min: Option<f64>,
    pub max: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Bounds {
    min: Option<String>,
    max: Option<String>,
}

impl Limit {
    /// Whether one of its ends lies inside an interval.
    pub fn lies_within(&self, (low, high): (f64, f64)) -> bool {
        [self.min, self.max].iter().flatten().any(|end| low < *end && *end < high)
    }

    pub fn allows(&self, value: f64) -> bool {
        self.min.is_none_or(|min| value >= min) && self.max.is_none_or(|max| value <= max)
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.min.filter(|_| self.max.is_some()).map(|min| write!(f, "{min} ≤ ")).transpose()?;
        match (self.min, self.max) {
            (Some(min), None) => write!(f, "{} ≥ {min}", self.column),
            (_, max) => write!(f, "{} ≤ {}", self.column, max.unwrap_or(f64::INFINITY)),
        }
    }
}

pub fn read(budget: Option<Value>) -> Result<Vec<Limit>> {
    let Some(budget) = budget.filter(|budget| !budget.is_null()) else { return Ok(Vec::new()) };
    let mut sections: BTreeMap<String, BTreeMap<String, Bounds>> =
        decode(&Value::from_iter([("budget", budget)]))?;
    let numeric = Vec::from_iter(columns().filter(|column| column.unit != Unit::Text));
    let limit = |(column, bounds): (String, Bounds)| {
        let usual = || names::find("column", &column, &numeric, |column| column.name).copied();
        let declared = Column::of_program(&column).map_or_else(usual, Ok).context("budget")?;
        let column = declared.name.to_owned();
        let bound = |end: &str, text: Option<String>| {
            text.map(|text| amount(declared, &text))
                .transpose()
                .with_context(|| format!("budget.{column}.{end}"))
        };
        let (min, max) = (bound("min", bounds.min)?, bound("max", bounds.max)?);
        ensure!(min.or(max).is_some(), "budget.{column}: give a `min`, a `max`, or both");
        ensure!(min.zip(max).is_none_or(|(min, max)| min <= max), "budget.{column}: `min` is above `max`");
        Ok(Limit { column, min, max })
    };
    sections.remove("budget").unwrap_or_default().into_iter().map(limit).collect()
}

/// A number in the column's unit. A time or a share may bring its own.
fn amount(column: &Column, text: &str) -> Result<f64> {
    let plain = text.trim().parse::<f64>().ok().filter(|number| number.is_finite());
    if column.unit == Unit::Ratio {
        let share = text.parse::<Share>().map_err(anyhow::Error::msg)?.0;
        ensure!((0.0..=1.0).contains(&share), "{text} is out of range; write a share like 0.9 or 90%");
        // 95 × 0.01 is a little more than 0.95.
        Ok((share * 1e12).round() / 1e12)
    } else if plain.is_none() && column.unit == Unit::Milliseconds {
        Ok(text.parse::<Span>().map_err(anyhow::Error::msg)?.0 / 1e6)
    } else if plain.is_none() && column.unit == Unit::Seconds {
        Ok(text.parse::<Span>().map_err(anyhow::Error::msg)?.0 / 1e9)
    } else {
        plain.with_context(|| format!("`{text}` is not a number"))
    }
}
