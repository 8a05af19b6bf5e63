//! How a campaign's time scales with `--jobs`, and a report's time and memory with the runs.
//!
//! Give `jobs` or `report` for one of the two. It runs the `pqsim` of `cargo build --release`, and needs GNU time.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use pqsim_bench::median;
use serde_json::{Value, json};

const ROUNDS: usize = 5;

struct Usage {
    seconds: f64,
    peak_mib: f64,
}

fn pqsim(folder: &Path, arguments: &[&str]) -> Result<Usage> {
    let program: PathBuf =
        std::env::current_exe()?.ancestors().nth(2).context("no target folder")?.join("pqsim");
    let mut command = Command::new("time");
    command.arg("--format=%M").arg(program).args(arguments).current_dir(folder).stdout(Stdio::null());
    let started = Instant::now();
    let output = command.output().context("cannot run GNU time")?;
    let (seconds, errors) = (started.elapsed().as_secs_f64(), String::from_utf8_lossy(&output.stderr));
    ensure!(output.status.success(), "{errors}");
    Ok(Usage { seconds, peak_mib: errors.lines().last().unwrap_or_default().parse::<f64>()? / 1024.0 })
}

/// Each round ran both sides, so that a drift of the machine meets both. Returns the median ratio.
fn compare(what: &str, unit: &str, rounds: &[[Usage; 2]], figure: fn(&Usage) -> f64) -> f64 {
    let median = |of: &dyn Fn(&[Usage; 2]) -> f64| median(rounds.iter().map(of));
    let [first, second] = [0, 1].map(|side| median(&|round| figure(&round[side])));
    let ratio = median(&|[first, second]| figure(first) / figure(second));
    println!("{what}: {first:.2} {unit} against {second:.2} {unit}, a ratio of {ratio:.2}");
    ratio
}

fn jobs(folder: &Path) -> Result<()> {
    let run = |jobs: &str| {
        let usage =
            pqsim(folder, &["run", "smart-city", "--set=repetitions=2", "--out=jobs", "--jobs", jobs]);
        fs::remove_dir_all(folder.join("jobs"))?;
        usage
    };
    // This builds the driver, if need be.
    pqsim(folder, &["run", "line", "--out=warm"])?;
    let rounds: Vec<_> = (0..ROUNDS).map(|_| Ok([run("1")?, run("2")?])).collect::<Result<_>>()?;
    let ratio = compare("One job against two", "s", &rounds, |usage| usage.seconds);
    ensure!(ratio >= 1.7, "two jobs should be at least 1.7 times as fast as one, on two idle cores");
    Ok(())
}

/// Makes a campaign of `total` runs, which are the real runs of `from` over and over.
fn multiply(from: &Path, to: &Path, total: usize) -> Result<()> {
    let mut index: Value = serde_json::from_str(&fs::read_to_string(from.join("campaign.json"))?)?;
    let groups = index["groups"].as_array_mut().context("no groups")?;
    let repetitions = total / groups.len();
    for group in groups {
        let real = group["runs"].take();
        let mut runs = Vec::new();
        for (repetition, run) in (0..repetitions).zip(real.as_array().context("no runs")?.iter().cycle()) {
            let source = run["name"].as_str().context("no name")?;
            let name = format!("{source}-{repetition}");
            let folder = to.join("runs").join(&name);
            fs::create_dir_all(&folder)?;
            for file in fs::read_dir(from.join("runs").join(source))? {
                let file = file?;
                fs::hard_link(file.path(), folder.join(file.file_name()))?;
            }
            runs.push(json!({"name": name, "repetition": repetition, "seed": repetition}));
        }
        group["runs"] = runs.into();
    }
    Ok(fs::write(to.join("campaign.json"), index.to_string())?)
}

fn report(folder: &Path) -> Result<()> {
    pqsim(folder, &["run", "smart-city", "--set=repetitions=2", "--no-ranges", "--out=real"])?;
    multiply(&folder.join("real"), &folder.join("small"), 1_000)?;
    multiply(&folder.join("real"), &folder.join("large"), 10_000)?;
    let round = |_| Ok([pqsim(folder, &["report", "large"])?, pqsim(folder, &["report", "small"])?]);
    let rounds: Vec<_> = (0..ROUNDS).map(round).collect::<Result<_>>()?;
    ensure!(fs::read_to_string(folder.join("large/runs.csv"))?.lines().count() == 10_001, "runs are missing");
    let time = compare("A report of 10,000 runs against 1,000, time", "s", &rounds, |usage| usage.seconds);
    let memory =
        compare("A report of 10,000 runs against 1,000, memory", "MiB", &rounds, |usage| usage.peak_mib);
    ensure!(
        time <= 12.0 && memory <= 10.0,
        "ten times the runs should take about ten times as much, or less"
    );
    Ok(())
}

fn main() -> Result<()> {
    let chosen: Vec<String> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let is_chosen = |name: &str| chosen.is_empty() || chosen.iter().any(|wanted| wanted == name);
    let folder = tempfile::tempdir()?;
    is_chosen("report").then(|| report(folder.path())).transpose()?;
    is_chosen("jobs").then(|| jobs(folder.path())).transpose()?;
    Ok(())
}
