//! Checking that a key's value is in range.

use std::fmt::Display;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::quantity::{Share, Span};

pub const MAX_TIME: Span = Span::seconds(365.0 * 86400.0);

pub fn within<T: PartialOrd + Display>(key: &str, value: T, low: T, high: T) -> Result<T> {
    ensure!(low <= value && value <= high, "{key}: {value} is out of range; it must be from {low} to {high}");
    Ok(value)
}

pub fn share(key: &str, value: Share) -> Result<f64> {
    Ok(within(key, value, Share::new(0.0), Share::new(1.0))?.0)
}

pub fn span(key: &str, value: Span, shortest_s: f64) -> Result<Duration> {
    Ok(within(key, value, Span::seconds(shortest_s), MAX_TIME)?.duration())
}
