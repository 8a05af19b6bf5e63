//! Numbers, rounded for reading.

/// The decimals that show three significant digits.
fn decimals(number: f64) -> usize {
    if number == 0.0 { 0 } else { (2.0 - number.abs().log10().floor()).clamp(0.0, 12.0) as usize }
}

/// Three significant digits, or all the digits before the point. Zeros at the end of a fraction are dropped.
pub fn rounded(number: f64) -> String {
    let text = format!("{number:.*}", decimals(number));
    (text.parse().unwrap_or(number) + 0.0).to_string()
}

/// A mean and the half-width of its interval, to the same decimal place.
pub fn with_interval(mean: f64, half_width: Option<f64>) -> String {
    let Some(half_width) = half_width else { return rounded(mean) };
    // A narrow interval gets the places that it needs, so that it does not read as none.
    let needed = decimals(half_width).saturating_sub(2).min(decimals(mean) + 3);
    let places = decimals(mean.abs().max(half_width)).max(needed);
    format!("{mean:.places$} ± {half_width:.places$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_digits_are_kept() {
        assert_eq!(
            [0.0012345, -12.34, 98765.4, 0.5, -0.0].map(rounded),
            ["0.00123", "-12.3", "98765", "0.5", "0"]
        );
        assert_eq!(with_interval(12.345, Some(1.26)), "12.3 ± 1.3");
        assert_eq!(with_interval(99.987, Some(0.021)), "99.99 ± 0.02");
        assert_eq!(with_interval(49.0, Some(0.0)), "49.0 ± 0.0");
    }
}
