//! How long handshakes and messages take, where that time goes, and the energy.

use pqsim_report::{Axis, Bar, Chart, Page, Point, bars};

use super::View;
use crate::report::campaign::{Campaign, Variant};
use crate::report::comparison::ENERGY_NOTE;
use crate::report::details::Details;
use crate::report::metric::{CRYPTO_ENERGY, DELIVERY_ENERGY, HANDSHAKE_ENERGY};
use crate::report::statistics::Distribution;

/// The share of `all` at or below each value.
fn curve(distribution: &Distribution, factor: f64, all: f64) -> Vec<Point> {
    distribution
        .cumulative()
        .map(|(value, weight)| Point::new(value * factor, 100.0 * weight / all))
        .collect()
}

pub fn add_times(page: &mut Page, campaign: &Campaign, views: &[View]) {
    page.section("Time");
    let chart =
        |title, x: &str, y: &str| Chart::new(title, Axis::fitting(x), Axis::linear(y).including(100.0));
    for view in views {
        if let Some(series) =
            view.series(|details| curve(&details.handshake_times, 1e-3, details.handshakes()))
        {
            let plot = chart("Handshake time", "Time (s)", "Handshakes done (%)").distributions(&series);
            let caption =
                "From the first attempt, over all repetitions. Unfinished ones keep a curve below 100 %.";
            view.figure(page, "handshake-time", plot, caption);
        }
        if let Some(series) = view.series(|details| curve(&details.latencies, 1.0, details.messages_sent)) {
            let plot = chart("Latency", "Latency (ms)", "Messages delivered (%)").distributions(&series);
            let caption =
                "From generation, as a share of all messages sent. A curve ends at the delivery ratio.";
            view.figure(page, "latency", plot, caption);
        }
    }
    for view in views {
        let bar = |(variant, details): &(&Variant, Details)| {
            let completed = details.handshake_times.cumulative().last()?.1;
            Some(Bar::stacked(&variant.case, details.handshake_split.map(|sum| sum / completed / 1e3).into()))
        };
        let rows: Vec<Bar> = view.cases.iter().filter_map(bar).collect();
        if !rows.is_empty() {
            let parts = ["computing", "waiting for the CPU", "network"];
            let plot = bars("Where a handshake's time goes", Axis::linear("Mean time (s)"), &parts, &rows);
            view.figure(
                page,
                "handshake-split",
                plot,
                "Of those completed. The network's part includes timeouts.",
            );
        }
    }
    let is_unrecorded =
        |(variant, details): &(&Variant, Details)| details.messages_sent < variant.total("messages_sent");
    if views.iter().flat_map(|view| &view.cases).any(is_unrecorded) {
        page.note("Runs of an earlier release kept no distribution of latency, unless they were traced.");
    } else if campaign.central().all(|variant| variant.total("messages_delivered") == 0.0) {
        page.paragraph("No message was delivered.");
    }
}

pub fn add_energy(page: &mut Page, views: &[View]) {
    page.section("Energy");
    let (both, mut is_known) = ("Computing and radio together.", false);
    let figures =
        [(HANDSHAKE_ENERGY, both), (DELIVERY_ENERGY, both), (CRYPTO_ENERGY, "In a run, without the root.")];
    for (metric, caption) in figures {
        for view in views {
            let bar = |(variant, _): &(&Variant, Details)| {
                let mean = variant.figure(&metric)?;
                Some(Bar::new(&variant.case, mean.value, metric.interval(mean)))
            };
            let rows: Vec<Bar> = view.cases.iter().filter_map(bar).collect();
            if !rows.is_empty() {
                let plot = bars(metric.name, Axis::linear(metric.label()), &[], &rows);
                let name = metric.name.to_lowercase().replace(' ', "-");
                view.figure(page, &name, plot, format!("{caption} Means with 95 % intervals."));
                is_known = true;
            }
        }
    }
    page.note(if is_known {
        ENERGY_NOTE
    } else {
        "These runs have no figure for energy: a device's or a radio's power is not known."
    });
}
