//! `runs.csv`, `summary.csv` and `sensitivity.csv`.

use pqsim_bridge::results::{RunCells, runs_table_of_cells};
use pqsim_core::row;
use pqsim_core::table::{Cell, Table};

use super::campaign::{Campaign, State, Variant};
use super::metric::{TEXT_COLUMNS, numeric_columns};

/// A run that is still to be made has no row.
pub fn runs(campaign: &Campaign) -> Table {
    let rows = campaign.central().flat_map(|variant| {
        variant.runs.iter().filter(|outcome| outcome.state != State::Pending).map(move |outcome| RunCells {
            run: &outcome.run.name,
            case: &variant.case,
            repetition: outcome.run.repetition,
            seed: outcome.run.seed,
            point: &campaign.points[variant.point].values,
            results: if let State::Finished(cells) = &outcome.state { Some(cells) } else { None },
        })
    });
    runs_table_of_cells(&campaign.index.swept_keys, rows)
}

/// Each case and sweep point's means over its repetitions, with 95 % intervals.
pub fn means(campaign: &Campaign) -> Table {
    let mut table = Table::new(campaign.label_columns().into_iter().chain(columns()));
    campaign.central().for_each(|variant| table.push([campaign.labels(variant), cells(variant)].concat()));
    table
}

/// The same with low, central and high estimates, if the campaign has them.
pub fn extremes(campaign: &Campaign) -> Table {
    let mut table =
        Table::new(campaign.label_columns().into_iter().chain(["estimates".to_owned()]).chain(columns()));
    for variant in campaign.central().filter_map(|variant| campaign.levels(variant)).flatten() {
        let estimates = row![format!("{:?}", variant.estimates).to_lowercase()];
        table.push([campaign.labels(variant), estimates, cells(variant)].concat());
    }
    table
}

fn columns() -> impl Iterator<Item = String> {
    let counts = ["runs", "runs_failed"].into_iter().chain(TEXT_COLUMNS).map(String::from);
    counts.chain(numeric_columns().iter().flat_map(|column| [column.clone(), format!("{column}_ci95")]))
}

fn cells(variant: &Variant) -> Vec<Cell> {
    let made = variant.runs.iter().filter(|outcome| outcome.state != State::Pending).count();
    let mut cells = row![made, made - variant.finished().count()];
    cells.extend(TEXT_COLUMNS.map(|column| Cell::from(variant.text(column))));
    for mean in numeric_columns().iter().map(|column| variant.mean(column)) {
        cells.extend(row![mean.map(|mean| mean.value), mean.and_then(|mean| mean.half_width)]);
    }
    cells
}
