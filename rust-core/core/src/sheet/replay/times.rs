//! The time column of a file of readings. Only the column as a whole says how to read one of its cells.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::sheet::date::{DateOrder, Stamp};
use crate::sheet::{NumberError, Row, SheetError, shown};

/// What times that are plain numbers count.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum TimeUnit {
    Ns,
    Us,
    Ms,
    S,
    Min,
    H,
    D,
}

impl TimeUnit {
    pub const ALL: [Self; 7] = [Self::Ns, Self::Us, Self::Ms, Self::S, Self::Min, Self::H, Self::D];

    fn microseconds(self, amount: f64) -> i64 {
        let microseconds = amount * [1e-3, 1.0, 1e3, 1e6, 60e6, 3600e6, 86400e6][self as usize];
        // A spreadsheet's days are exact only to the millisecond.
        (if self == Self::D { (microseconds / 1e3).round() * 1e3 } else { microseconds.round() }) as i64
    }
}

/// The numbers that spreadsheets keep for the dates from 2000 to 2050.
const SPREADSHEET_DAYS: std::ops::Range<f64> = 36_526.0..54_789.0;

pub type Cells<'a> = [(Row<'a>, Cow<'a, str>)];

/// Each cell in microseconds, from any one origin.
pub fn read(cells: &Cells, unit: Option<TimeUnit>, order: Option<DateOrder>) -> Result<Vec<i64>, SheetError> {
    let is_packed_date = |text: &str| {
        let stamp = Stamp::parse(text).filter(|_| text.starts_with("19") || text.starts_with("20"));
        stamp.and_then(|stamp| stamp.microseconds(DateOrder::Ymd)).is_some()
    };
    let Some((row, first)) = cells.first() else { return Ok(Vec::new()) };
    let is_number = !matches!(row.notation().parse(first), Err(NumberError::Invalid(_)));
    if is_number && (unit.is_some() || !cells.iter().all(|(_, text)| is_packed_date(text))) {
        numbers(cells, unit)
    } else {
        dates(cells, order)
    }
}

fn numbers(cells: &Cells, unit: Option<TimeUnit>) -> Result<Vec<i64>, SheetError> {
    let number = |(row, text): &(Row, Cow<str>)| {
        row.notation().parse(text).map_err(|error| row.error(format!("the time {error}")))
    };
    let amounts: Vec<f64> = cells.iter().map(number).collect::<Result<_, _>>()?;
    if unit.is_none() && amounts.iter().all(|amount| SPREADSHEET_DAYS.contains(amount)) {
        return Err(cells[0].0.error(format!(
            "the time `{}` is ambiguous: it could be seconds, or a spreadsheet's date; set traffic.format.time_unit to `s` or `d`",
            shown(&cells[0].1)
        )));
    }
    // Counted from 1970, each unit gives this century's times another size.
    let unit = unit.unwrap_or(match amounts[0] {
        1e17.. => TimeUnit::Ns,
        1e14.. => TimeUnit::Us,
        1e11.. => TimeUnit::Ms,
        _ => TimeUnit::S,
    });
    Ok(amounts.iter().map(|amount| unit.microseconds(*amount)).collect())
}

fn dates(cells: &Cells, order: Option<DateOrder>) -> Result<Vec<i64>, SheetError> {
    let mut orders = order.map_or(DateOrder::ALL.into(), |order| vec![order]);
    let mut stamps: Vec<Stamp> = Vec::new();
    for (row, text) in cells {
        let error = |problem: &str| row.error(format!("`{}` {problem}", shown(text)));
        let stamp = Stamp::parse(text)
            .filter(|stamp| DateOrder::ALL.iter().any(|order| stamp.microseconds(*order).is_some()));
        let stamp =
            stamp.ok_or_else(|| error("is not a date or a time; write it like 2024-03-25 14:05:00"))?;
        if stamps.first().is_some_and(|first| first.frame() != stamp.frame()) {
            let (line, first) = (cells[0].0.line(), shown(&cells[0].1));
            return Err(error(&format!(
                "cannot be compared with `{first}` of line {line}; give every time a date and an offset from UTC, or none"
            )));
        }
        let before = orders[0];
        orders.retain(|order| stamp.microseconds(*order).is_some());
        if orders.is_empty() {
            let source = if order.is_some() { "traffic.format.date_order" } else { "the dates above it" };
            return Err(error(&format!("is no date in the order `{before}` of {source}")));
        }
        stamps.push(stamp);
    }
    if orders[0] == DateOrder::Dmy && stamps.iter().all(Stamp::is_dotted) {
        orders.truncate(1);
    }
    let is_doubtful = |stamp: &Stamp| {
        orders.iter().any(|order| stamp.microseconds(*order) != stamp.microseconds(orders[0]))
    };
    if let Some((row, text)) = stamps.iter().position(is_doubtful).map(|place| &cells[place]) {
        let orders: Vec<String> = orders.iter().map(|order| format!("`{order}`")).collect();
        return Err(row.error(format!(
            "the date `{}` is ambiguous: no row shows which number is the day and which the month; set traffic.format.date_order to {}",
            shown(text),
            orders.join(" or ")
        )));
    }
    Ok(stamps.iter().filter_map(|stamp| stamp.microseconds(orders[0])).collect())
}
