//! The accounting against the frames that ns-3 sends.

use anyhow::Result;
use pqsim_protocols::coap::BlockSize;
use pqsim_protocols::frag::lowpan::{Addressing, Hop};
use pqsim_report::{Axis, Chart, Point, Series};
use pqsim_sim::exchange::Exchange;
use pqsim_sim::session::NONE;
use pqsim_sim::settings::Security;

use super::{ADDRESSINGS, Count, Sightings, lowpan, route};
use crate::chapter::Chapter;
use crate::lab::job;
use crate::{Lab, Verdict};

const HOPS: [u32; 3] = [1, 2, 3];
const LARGEST_READING: usize = 1000;

/// Readings whose datagrams just fit, and just overflow, one frame and two. A header of the wrong size moves those
/// edges.
fn reading_sizes(addressing: Addressing) -> Vec<usize> {
    let unprotected =
        Exchange { protocol: &NONE, security: Security::default(), block_size: BlockSize::DEFAULT };
    let coap_bytes = unprotected.message(64).datagrams.iter().sum::<usize>() - 64;
    let frames = |reading: usize| lowpan(addressing).frames(reading + coap_bytes, Hop::ONLY).len();
    let edges = (1..LARGEST_READING).filter(|&reading| frames(reading + 1) > frames(reading)).take(2);
    edges.flat_map(|edge| [edge, edge + 1]).chain([LARGEST_READING]).collect()
}

/// Each data frame has its acknowledgement.
fn accounted(addressing: Addressing, hops: u32, payload: usize) -> Count {
    let account = route(addressing, hops, 0.0).footprint([payload]);
    (2 * account.data_frames, account.bytes_on_air())
}

pub fn examine(chapter: &mut Chapter, lab: &dyn Lab) -> Result<()> {
    let (mut series, mut all_equal) = (Vec::new(), true);
    for (name, addressing) in ADDRESSINGS {
        let sizes: Vec<String> = reading_sizes(addressing).iter().map(|bytes| format!("{bytes}B")).collect();
        let job = job!("frames.yaml").set(format!("network.addressing={name}"));
        let runs =
            chapter.run(lab, job.set(format!("sweep.traffic.payload=[{}]", sizes.join(", "))).traced())?;
        let datagrams = runs.iter().map(|run| run.table("datagrams")).collect::<Result<Vec<_>>>()?.concat();
        let mut points = Vec::new();
        for hops in HOPS {
            // In a line, a node's number is its distance from the root.
            let mut sightings = Sightings::new();
            for row in datagrams
                .iter()
                .filter(|row| row.is("node", &hops.to_string()) && row.is("outcome", "delivered"))
            {
                let count = |column| row.number(column).map(|number| number as usize);
                sightings.add(count("udp_payload_bytes")?, (count("frames_on_air")?, count("bytes_on_air")?));
            }
            let check = sightings.check(
                format!("against ns-3: {name} addresses, {hops}-hop path"),
                |payload| accounted(addressing, hops, payload),
                |payload| format!("{payload} B"),
            );
            all_equal &= check.verdict == Verdict::Pass;
            chapter.add(check.citing("a live ns-3"));
            points.extend(sightings.usual().map(|(payload, (_, bytes))| Point {
                label: Some(format!("{payload} B, {hops}-hop path")),
                ..Point::new(accounted(addressing, hops, payload).1 as f64, bytes as f64)
            }));
        }
        series.push(Series { name: name.to_owned(), points });
    }
    let kinds: usize = series.iter().map(|series| series.points.len()).sum();
    chapter.headline.push(match all_equal {
        true => format!("Frames and bytes equal ns-3's for {kinds} kinds of datagram."),
        false => "Frames or bytes differ from ns-3's.".to_owned(),
    });
    chapter.figure(
        "bytes-on-air",
        Chart::new("Bytes on the air for one datagram", Axis::log("accounted (B)"), Axis::log("ns-3 (B)"))
            .diagonal(1.0)
            .scatter(&series),
        "By addressing, over one to three hops.",
    );
    Ok(())
}
