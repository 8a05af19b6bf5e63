//! Finding out which runs a folder holds. Embedding programs and earlier releases write no `campaign.json`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use pqsim_bridge::results::{CAMPAIGN, Labels, Manifest, holds_campaign, run_names};
use pqsim_core::table::Cell;

use super::index::{Group, Index, Run};
use crate::scenario::plan::cell;
use crate::scenario::schema::Estimates;
use crate::scenario::{tree, yaml};
use crate::simulate::SCENARIO;

/// The columns of `runs.csv` before those of the swept keys, and the one after them.
const LABEL_COLUMNS: usize = 5;
const FIRST_RESULT: &str = "crypto";

/// What tells a run's settings from another's, by key.
type Settings = BTreeMap<String, Cell>;

pub fn index(out: &Path, all: bool) -> Result<Index> {
    ensure!(out.is_dir(), "there is no such folder");
    ensure!(out.join("runs").is_dir(), "it holds no results: there is no folder `runs` in it");
    if !all && out.join(CAMPAIGN).exists() {
        return Index::read(out);
    }
    let name = std::path::absolute(out)?.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let mut index = Index { name, ..Index::default() };
    if !all && out.join("runs.csv").exists() && holds_campaign(out)? {
        listed(out, &mut index).context("cannot read runs.csv; --all does without it")?;
    } else {
        stored(out, &mut index)?;
    }
    ensure!(!index.groups.is_empty(), "it holds no finished run");
    Ok(index)
}

/// Sorts runs into groups, in the order in which each group first appears.
fn grouped(runs: Vec<(String, Labels, Vec<Cell>)>) -> Vec<Group> {
    let (mut groups, mut places) = (Vec::new(), BTreeMap::new());
    for (name, Labels { case, repetition, seed }, point) in runs {
        let place = *places.entry(format!("{case:?}{point:?}")).or_insert(groups.len());
        if place == groups.len() {
            groups.push(Group {
                case,
                point,
                estimates: Estimates::Central,
                budget: Vec::new(),
                runs: Vec::new(),
            });
        }
        groups[place].runs.push(Run { name, repetition, seed });
    }
    groups
}

/// The runs of `runs.csv`, which alone knows the sweep and the failed runs.
fn listed(out: &Path, index: &mut Index) -> Result<()> {
    let mut reader = csv::Reader::from_path(out.join("runs.csv"))?;
    let header = reader.headers()?.clone();
    let end = header.iter().position(|column| column == FIRST_RESULT).filter(|end| *end >= LABEL_COLUMNS);
    let swept = LABEL_COLUMNS..end.context("it lacks the columns that pqsim writes")?;
    index.swept_keys = swept.clone().map(|column| header[column].to_owned()).collect();
    let mut runs = Vec::new();
    for row in reader.records() {
        let row = row?;
        let case = Cell::text_from_spreadsheet(&row[1]).to_owned();
        let labels = Labels { case, repetition: row[2].parse()?, seed: row[3].parse()? };
        // Writing the table again would lose the only copy of such a row.
        let is_stored = || Manifest::exists(&out.join("runs").join(&row[0]));
        ensure!(&row[4] != "ok" || is_stored(), "it lists the run {}, which is not in the folder", &row[0]);
        index.failed.extend((&row[4] != "ok").then(|| row[0].to_owned()));
        let point = swept.clone().map(|column| Cell::from_spreadsheet(&row[column])).collect();
        runs.push((row[0].to_owned(), labels, point));
    }
    index.groups = grouped(runs);
    Ok(())
}

/// Every finished run. The settings in which the runs of one case differ become the swept keys.
fn stored(out: &Path, index: &mut Index) -> Result<()> {
    let (mut runs, mut distinct, mut places) = (Vec::new(), Vec::new(), BTreeMap::new());
    for name in run_names(out)? {
        let folder = out.join("runs").join(&name);
        if Manifest::exists(&folder) {
            let manifest = Manifest::read(&folder)?;
            let settings = settings(&folder, &manifest).with_context(|| format!("runs/{name}/{SCENARIO}"))?;
            let key = (manifest.labels.case.clone(), settings);
            let place = *places.entry(format!("{key:?}")).or_insert(distinct.len());
            distinct.extend((place == distinct.len()).then_some(key));
            runs.push((manifest.labels, name, place));
        }
    }
    runs.sort();
    index.swept_keys = differing(&distinct);
    let mut runs: Vec<_> = runs
        .into_iter()
        .map(|(labels, name, place)| (name, labels, point(&distinct[place].1, &index.swept_keys)))
        .collect();

    // A program's settings are unknown, but two results for one seed cannot have had the same.
    let mut seen = BTreeSet::new();
    let clashes = runs.iter().filter(|(_, labels, point)| !seen.insert(format!("{labels:?}{point:?}")));
    let clashing: BTreeSet<String> = clashes.map(|(_, labels, _)| labels.case.clone()).collect();
    for case in &clashing {
        index.warnings.insert(format!(
            "`{case}` has several results for one seed, so its runs' settings differ, and they are not averaged; \
             give each setting its own case name"
        ));
    }
    if !clashing.is_empty() {
        index.swept_keys.push("variant".to_owned());
        for (name, labels, point) in &mut runs {
            point.push(clashing.contains(&labels.case).then_some(&*name).into());
        }
    }
    index.groups = grouped(runs);
    let order =
        |group: &Group| Vec::from_iter(group.point.iter().map(|value| (value.number(), value.to_string())));
    index.groups.sort_by(|a, b| order(a).partial_cmp(&order(b)).expect("a cell's number is finite"));
    Ok(())
}

fn settings(folder: &Path, manifest: &Manifest) -> Result<Settings> {
    let mut settings = Settings::new();
    if folder.join(SCENARIO).exists() {
        let keys = tree::flatten(yaml::parse_scenario(&fs::read_to_string(folder.join(SCENARIO))?)?)?;
        let keys = keys.into_iter().filter(|(key, _)| key != "seed" && key != "name");
        settings.extend(keys.map(|(key, value)| (key, cell(&value))));
    }
    settings.insert("simulator".to_owned(), Cell::from(&manifest.simulator));
    settings.insert("build".to_owned(), manifest.sources.get("build").map_or(Cell::Empty, cell));
    Ok(settings)
}

fn point(settings: &Settings, keys: &[String]) -> Vec<Cell> {
    keys.iter().map(|key| settings.get(key).cloned().unwrap_or(Cell::Empty)).collect()
}

/// The keys that differ within a case.
fn differing(distinct: &[(String, Settings)]) -> Vec<String> {
    let (mut first, mut keys) = (BTreeMap::new(), BTreeSet::new());
    for (case, settings) in distinct {
        let first = *first.entry(case).or_insert(settings);
        keys.extend(
            first.keys().chain(settings.keys()).filter(|key| first.get(*key) != settings.get(*key)).cloned(),
        );
    }
    // The timeout follows from other keys, and differs between cases, which would then share no point.
    let chosen: Vec<String> =
        keys.iter().filter(|key| *key != "security.handshake_timeout").cloned().collect();
    let points = distinct.iter().map(|(case, settings)| format!("{case:?}{:?}", point(settings, &chosen)));
    if BTreeSet::from_iter(points).len() == distinct.len() { chosen } else { Vec::from_iter(keys) }
}
