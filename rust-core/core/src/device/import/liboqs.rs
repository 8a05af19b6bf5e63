//! The output of liboqs' `speed_kem` and `speed_sig`, alone or joined end to end.
//!
//! Their table has a row that names a scheme, then a row for each operation: name, iterations, total seconds, mean
//! and deviation in microseconds, and the same in cycles or nanoseconds. The microseconds are the ones read.

use super::draft::{Draft, Figure, Statistic};
use super::spelling;
use super::units::Dimension;
use crate::crypto::Scheme;
use crate::sheet::shown;

const COLUMNS: usize = 7;

fn cells(line: &str) -> Vec<&str> {
    line.trim().trim_start_matches('|').split('|').map(str::trim).collect()
}

fn is_header(line: &str) -> bool {
    line.contains('|')
        && matches!(cells(line)[..], [a, b, ..] if a.eq_ignore_ascii_case("operation") && b.eq_ignore_ascii_case("iterations"))
}

pub(super) fn recognises(text: &str) -> bool {
    text.lines().any(is_header)
}

/// What the rows that follow belong to.
enum Block {
    None,
    Known(&'static Scheme),
    Lacking,
}

pub(super) fn read(text: &str, draft: &mut Draft) {
    let (mut block, mut library) = (Block::None, "liboqs".to_owned());
    let (mut lacking, mut full_cycles) = (Vec::new(), false);
    for (line, content) in (1..).zip(text.lines()) {
        if draft.is_hopeless() {
            break;
        } else if let Some(version) = content.trim().strip_prefix("OQS version:") {
            library = format!("liboqs {}", shown(version.split_whitespace().next().unwrap_or_default()));
        }
        if is_header(content) {
            block = Block::None;
            continue;
        }
        let cells = cells(content);
        let name = cells[0];
        if cells.len() == 1 {
            // Other lines are the programs' chatter, but a row that lost its bars would be a lost timing.
            let first_word = name.split_whitespace().next().unwrap_or_default();
            if matches!(block, Block::Known(scheme) if spelling::task(scheme, first_word).is_ok()) {
                draft.check(line, Err("the row has no `|` between its columns".into()));
            }
        } else if name.starts_with(['-', ':', '#']) || cells.iter().all(|cell| cell.is_empty()) {
            continue;
        } else if cells[1..].iter().all(|cell| cell.is_empty()) && !is_operation(&block, name) {
            block = spelling::known_scheme(name).map_or(Block::Lacking, Block::Known);
            if matches!(block, Block::Lacking) {
                lacking.push(shown(name));
            }
        } else if name.starts_with("fullcycle") {
            full_cycles = true;
        } else {
            let outcome = match block {
                Block::Known(scheme) => {
                    read_row(line, scheme, &cells, format!("{library} speed test in {}", draft.name), draft)
                }
                Block::None => Err(format!("no row above `{}` names its scheme", shown(name))),
                Block::Lacking => Ok(()),
            };
            draft.check(line, outcome);
        }
    }
    draft.note_lacking(lacking);
    if full_cycles {
        draft.notes.push("`fullcycle` rows are not read, since they time three operations as one".into());
    }
}

fn is_operation(block: &Block, name: &str) -> bool {
    matches!(block, Block::Known(scheme) if spelling::task(scheme, name).is_ok())
}

fn read_row(
    line: u64,
    scheme: &Scheme,
    cells: &[&str],
    source: String,
    draft: &mut Draft,
) -> Result<(), String> {
    let task = spelling::task(scheme, cells[0])?;
    if cells.len() < COLUMNS {
        return Err(format!("the row has {} of its {COLUMNS} columns", cells.len()));
    }
    for (statistic, cell) in [(Statistic::Mean, cells[3]), (Statistic::Stddev, cells[4])] {
        // The programs never set a locale, so the decimal mark is always a point.
        let microseconds = cell.parse::<f64>().ok().filter(|value| value.is_finite());
        let microseconds = microseconds.ok_or_else(|| format!("`{}` is not a number", shown(cell)))?;
        draft.add(
            task,
            statistic,
            Figure::new(line, microseconds * 1e-6, Dimension::Seconds, source.clone()),
        )?;
    }
    Ok(())
}
