//! The RPL tree of a mesh, and delivery and awareness by distance between vehicles.

use std::collections::BTreeMap;

use anyhow::Result;
use pqsim_sim::accounts::column;

use super::View;
use crate::campaign::details::{Bands, Node, each_row};
use crate::campaign::loading::Campaign;
use crate::campaign::metric::Metric;
use crate::campaign::statistics::Mean;
use crate::campaign::variant::Variant;
use crate::{Axis, Chart, Page, Plot, Point, Series};

pub fn add(page: &mut Page, campaign: &Campaign, views: &[View]) -> Result<()> {
    let mut figures = Vec::new();
    for view in views {
        let shares = [
            (
                "Delivery",
                "delivery-by-distance",
                column::delivery_ratio,
                view.series(|details| by_distance(&details.delivery)),
            ),
            (
                "Awareness",
                "awareness-by-distance",
                column::awareness_ratio,
                view.series(|details| by_distance(&details.awareness)),
            ),
        ];
        for (title, name, column, series) in shares {
            let Some(series) = series else { continue };
            let y = Axis::linear(Metric::of(column).label()).including(0.0).including(100.0);
            let plot =
                Chart::new(format!("{title} by distance"), Axis::linear("Distance (m)").including(0.0), y)
                    .lines(&series);
            let has_interval =
                series.iter().flat_map(|series| &series.points).any(|point| point.interval.is_some());
            let runs = if has_interval { "Means with 95 % intervals" } else { "One run each" };
            let caption = format!("{runs}, at the middle of each band. {}", view.central_estimates());
            figures.push((view, name, plot, caption));
        }
        let delivery = |variant: &&Variant| {
            variant.mean(Metric::of(column::delivery_ratio).column).map_or(0.0, |mean| mean.value)
        };
        let meshes = view
            .cases
            .iter()
            .map(|(variant, _)| *variant)
            .filter(|variant| variant.mean(column::nodes_joined).is_some());
        let Some(worst) = meshes.min_by(|a, b| delivery(a).total_cmp(&delivery(b))) else { continue };
        let Some(outcome) = worst.finished().next() else { continue };
        let mut nodes = BTreeMap::new();
        each_row(&campaign.run_folder(&outcome.run).join("nodes.csv"), |node: Node| {
            _ = nodes.insert(node.node, node)
        })?;
        let caption = format!(
            "At the end of repetition {} of {}, the case that delivered least.",
            outcome.run.repetition, worst.case
        );
        figures.extend(tree(&nodes).map(|plot| (view, "rpl-tree", plot, caption)));
    }
    if !figures.is_empty() {
        page.section("Network");
    }
    figures.into_iter().for_each(|(view, name, plot, caption)| view.figure(page, name, plot, caption));
    Ok(())
}

fn by_distance(bands: &Bands) -> Vec<Point> {
    let point = |([from, to], ratios): &([f64; 2], Vec<f64>)| {
        let mean = Mean::of(ratios)?.scaled(Metric::of(column::delivery_ratio).factor);
        Some(Point {
            interval: mean.interval().map(|ends| Metric::of(column::delivery_ratio).possible(ends)),
            ..Point::new(from.midpoint(*to), mean.value)
        })
    };
    bands.iter().filter_map(point).collect()
}

/// None if no node has a parent.
fn tree(nodes: &BTreeMap<u32, Node>) -> Option<Plot> {
    let place = |node: &Node| node.x_m.zip(node.y_m);
    let links = nodes.values().filter_map(|node| Some([place(node)?, place(nodes.get(&node.parent?)?)?]));
    let links: Vec<_> = links.collect();
    let names = ["root", "1 hop", "2 or 3 hops", "4 to 7 hops", "8 hops or more", "no route"];
    let mut series = names.map(|name| Series { name: name.to_owned(), points: Vec::new() });
    for node in nodes.values() {
        let kind = node.hops.map_or(5, |hops| hops.checked_ilog2().map_or(0, |log| log.min(3) + 1));
        let parent = node.parent.map_or(String::new(), |parent| format!(", parent {parent}"));
        let label = Some(format!("node {}{parent}", node.node));
        series[kind as usize].points.extend(place(node).map(|(x, y)| Point { label, ..Point::new(x, y) }));
    }
    let chart = Chart::new("RPL tree", Axis::linear("x (m)"), Axis::linear("y (m)"));
    (!links.is_empty()).then(|| chart.map(links).scatter(&series))
}
