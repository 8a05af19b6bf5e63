//! `summary.csv`: each case and sweep point's means over its repetitions, with 95 % intervals.

use pqsim_bridge::results::RunRow;
use pqsim_core::metrics::result_columns;
use pqsim_core::row;
use pqsim_core::table::{Cell, Table};
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

const TEXT_COLUMNS: [&str; 2] = ["crypto", "timing_basis"];

/// The mean, and the half-width of Student's 95 % interval. One run has no interval.
fn mean_and_interval(values: &[f64]) -> (Option<f64>, Option<f64>) {
    let n = values.len() as f64;
    let interval =
        StudentsT::new(0.0, 1.0, n - 1.0).ok().map(|t| t.inverse_cdf(0.975) * values.std_dev() / n.sqrt());
    ((n > 0.0).then(|| values.mean()), interval)
}

pub fn table(swept_keys: &[String], runs: &[RunRow]) -> Table {
    let numeric: Vec<_> =
        result_columns().into_iter().filter(|column| !TEXT_COLUMNS.contains(&column.as_str())).collect();
    let mut columns = vec!["case".to_owned()];
    columns.extend(swept_keys.iter().cloned());
    columns.extend(["runs", "runs_failed"].into_iter().chain(TEXT_COLUMNS).map(String::from));
    columns.extend(numeric.iter().flat_map(|column| [column.clone(), format!("{column}_ci95")]));
    let mut table = Table::new(columns);
    for group in runs.chunk_by(|_, next| next.labels.repetition > 0) {
        let finished: Vec<_> = group.iter().filter_map(|run| run.manifest.as_ref()).collect();
        let mut row = row![&group[0].labels.case];
        row.extend(group[0].point.iter().cloned());
        row.extend(row![group.len(), group.len() - finished.len()]);
        // "estimated" sorts before "measured", so it wins if any run was.
        let text = |column| finished.iter().map(|run| run.cell(column).to_string()).min();
        row.extend(TEXT_COLUMNS.map(|column| Cell::from(text(column))));
        for column in &numeric {
            // An empty percentile is an infinite one. Leaving it out would flatter the mean.
            let values: Option<Vec<_>> = finished.iter().map(|run| run.cell(column).number()).collect();
            let (mean, interval) = mean_and_interval(&values.unwrap_or_default());
            row.extend(row![mean, interval]);
        }
        table.push(row);
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_uses_students_t() {
        // With two degrees of freedom, tables give t = 4.303.
        let (mean, interval) = mean_and_interval(&[1.0, 2.0, 3.0]);
        assert_eq!(mean, Some(2.0));
        assert!((interval.unwrap() - 4.303 / 3_f64.sqrt()).abs() < 1e-3);
        assert_eq!(mean_and_interval(&[5.0]), (Some(5.0), None));
        assert_eq!(mean_and_interval(&[]), (None, None));
    }
}
