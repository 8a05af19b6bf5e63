//! The opening: each case's overhead, which cases meet the budget, and the headline figures.

use pqsim_core::table::Cell;
use pqsim_report::{Page, rounded, with_interval};

use super::{add_variant_table, with_settings};
use crate::report::budget::Verdict;
use crate::report::campaign::{Campaign, Variant};
use crate::report::comparison::{ENERGY_NOTE, MODELLED_NOTE, SYMMETRIC_NOTE};
use crate::report::metric::Metric;
use crate::report::overhead::Comparison;
use crate::report::statistics::Mean;
use crate::scenario::budget::Limit;

const MOST_NAMED: usize = 24;
const UNBOUNDED: &str = "∞";

pub fn add(page: &mut Page, campaign: &Campaign) {
    page.section("The answer");
    if let Some(shortfall) = campaign.shortfall() {
        page.warning(format!("{shortfall}."));
    }
    let has_budget = campaign.central().any(|variant| !variant.budget.is_empty());
    if has_budget {
        page.finding(budget_finding(campaign));
    }
    campaign.sensitivity_finding().into_iter().for_each(|finding| page.finding(finding));
    let metrics = campaign.metrics();
    add_overhead(page, campaign, &metrics);
    if has_budget {
        add_budget(page, campaign);
    }
    add_figures(page, campaign, &metrics);

    if campaign.any_run_has("timing_basis", "estimated") {
        page.warning("Some of these figures rest on estimated costs, which are listed under “Costs”.");
    }
    if campaign.any_run_has("crypto", "modelled") {
        page.warning(MODELLED_NOTE);
    }
    campaign
        .index
        .caveats
        .iter()
        .chain(campaign.index.warnings.iter().take(MOST_NAMED))
        .for_each(|text| page.warning(text));
    if campaign.unlisted > 0 {
        page.note(format!(
            "The folder holds {} more runs, of earlier commands. `pqsim report --all` takes them in.",
            campaign.unlisted
        ));
    }
}

fn shown(mean: Mean) -> String {
    with_interval(mean.value, mean.half_width)
}

fn heading(metric: &Metric, unit: &str) -> String {
    format!("{}\n{unit}", metric.name)
}

fn budget_finding(campaign: &Campaign) -> String {
    let judged = campaign.central().filter(|variant| variant.verdict().is_some()).count();
    let sentences = [
        (Verdict::Met, "Within the budget"),
        (Verdict::Missed, "Outside the budget"),
        (Verdict::Unknown, "Not known"),
    ];
    let mut finding = Vec::new();
    for (verdict, sentence) in sentences {
        let variants: Vec<_> =
            campaign.central().filter(|variant| variant.verdict() == Some(verdict)).collect();
        let at_point = |variants: &[&Variant]| {
            let everyone = variants.len() > 1 && variants.len() == campaign.cases.len();
            let cases: Vec<&str> = variants.iter().map(|variant| variant.case.as_str()).collect();
            let cases = if everyone { "every case".to_owned() } else { cases.join(", ") };
            with_settings(&cases, &campaign.point_name(variants[0].point, None))
        };
        let names = match variants.len() {
            0 if verdict == Verdict::Met => "no case".to_owned(),
            0 => continue,
            count if count == judged && count > 1 => "every case".to_owned(),
            count if count > MOST_NAMED => format!("{count} of {judged} cases and sweep points"),
            _ => variants.chunk_by(|a, b| a.point == b.point).map(at_point).collect::<Vec<_>>().join("; "),
        };
        finding.push(format!("{sentence}: {names}."));
    }
    let is_shaky = |variant: &&Variant| {
        campaign
            .levels(variant)
            .filter(|_| campaign.can_rank(variant.point))
            .is_some_and(|levels| levels.iter().any(|level| level.verdict() != variant.verdict()))
    };
    let shaky = campaign.central().filter(is_shaky).count();
    finding.extend(
        (shaky > 0)
            .then(|| format!("For {shaky} of the {judged}, that changes within the estimates' errors.")),
    );
    finding.join(" ")
}

fn add_overhead(page: &mut Page, campaign: &Campaign, metrics: &[Metric]) {
    let comparisons = campaign.comparisons();
    if comparisons.is_empty() {
        return;
    }
    page.subsection(format!("Overhead against {}", campaign.baseline_name()));
    let cell = |comparison: &Comparison, metric: &Metric| -> Cell {
        let mean = if metric.is_delivery() {
            comparison.difference(metric.column).map(|mean| mean.scaled(metric.factor))
        } else {
            comparison.ratio(metric.column)
        };
        let is_unbounded = comparison.variant.is_unbounded(metric.column)
            && comparison.baseline.mean(metric.column).is_some();
        let sign = if metric.is_delivery() && mean.is_some_and(|mean| mean.value > 0.0) { "+" } else { "" };
        mean.map(|mean| format!("{sign}{}", shown(mean)))
            .or(is_unbounded.then(|| UNBOUNDED.to_owned()))
            .into()
    };
    let columns =
        metrics.iter().map(|metric| heading(metric, if metric.is_delivery() { "± points" } else { "×" }));
    let rows = comparisons.iter().map(|comparison| {
        let cells = metrics.iter().map(|metric| cell(comparison, metric));
        (comparison.variant, cells.chain([comparison.pairs.len().into()]).collect())
    });
    add_variant_table(page, campaign, columns.chain(["Pairs".to_owned()]), rows, "overhead.csv");
    page.note(
        "Each run is paired with the baseline's run of the same repetition and seed. Delivery is a difference in \
         percentage points, and the rest are multiples of the baseline. ± is the 95 % interval, which takes two \
         pairs. A figure that the baseline lacks has no overhead.",
    );
}

fn add_budget(page: &mut Page, campaign: &Campaign) {
    page.subsection("Budget");
    let mut columns: Vec<String> =
        campaign.central().flat_map(|variant| &variant.budget).map(Limit::to_string).collect();
    columns.sort();
    columns.dedup();
    let cell = |variant: &Variant, limit: &Limit| {
        let mean = variant.mean(&limit.column).map_or(UNBOUNDED.to_owned(), shown);
        let close = if variant.is_close_to(limit) { " (close)" } else { "" };
        match variant.verdict_on(limit) {
            Verdict::Met => format!("✓ {mean}{close}"),
            Verdict::Missed => format!("✗ {mean}{close}"),
            Verdict::Unknown => "not known".to_owned(),
            Verdict::NotApplicable => "does not apply".to_owned(),
        }
    };
    let rows = campaign.central().map(|variant| {
        let limit = |name: &String| variant.budget.iter().find(|limit| limit.to_string() == *name);
        (variant, columns.iter().map(|name| limit(name).map(|limit| cell(variant, limit)).into()).collect())
    });
    add_variant_table(page, campaign, &columns, rows, "budget.csv");
    page.note("A limit is on the mean over the repetitions. “Close” says that the mean's 95 % interval reaches across it.");
}

fn add_figures(page: &mut Page, campaign: &Campaign, metrics: &[Metric]) {
    page.subsection("Figures");
    let columns = metrics.iter().map(|metric| heading(metric, metric.unit));
    let columns = columns.chain(["Handshakes\ndone", "Timing", "Runs"].map(String::from));
    let rows = campaign.central().map(|variant| {
        let figure = |metric: &Metric| {
            variant
                .figure(metric)
                .map(shown)
                .or(variant.is_unbounded(metric.column).then(|| UNBOUNDED.to_owned()))
                .into()
        };
        let handshakes = variant.mean("handshakes_completed").zip(variant.mean("handshakes_wanted"));
        let mut cells: Vec<Cell> = metrics.iter().map(figure).collect();
        cells.push(
            handshakes.map(|(done, wanted)| format!("{} of {}", mean_count(done), mean_count(wanted))).into(),
        );
        cells.extend([variant.text("timing_basis").into(), variant.finished().count().into()]);
        (variant, cells)
    });
    add_variant_table(page, campaign, columns, rows, "summary.csv");
    page.note(format!(
        "Means over the repetitions, ± Student's 95 % interval. Latency is that of the delivered messages, so read it \
         beside delivery. {UNBOUNDED} says that in some run the percentile fell on an unfinished handshake, or nothing \
         got through. {ENERGY_NOTE} {SYMMETRIC_NOTE}"
    ));
}

/// With a decimal, so that one failure among hundreds is not rounded away.
fn mean_count(mean: Mean) -> String {
    if mean.value < 10.0 {
        rounded(mean.value)
    } else {
        ((mean.value * 10.0 + 1e-6).floor() / 10.0).to_string()
    }
}
