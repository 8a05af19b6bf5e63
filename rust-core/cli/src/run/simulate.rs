//! The process that makes one run: it reads the run's `scenario.yaml`, loads the driver and writes the results.
//! Its standard output is for the parent: the share done, or a line about slow key generation.

use std::ffi::{OsString, c_void};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use pqsim_bridge::MeshRun;
use pqsim_bridge::results::{Labels, Manifest, write_run};
use pqsim_core::radio::Chip;

use crate::failure::Failure;
use crate::scenario::Selection;

pub const SCENARIO: &str = "scenario.yaml";

#[derive(Debug, clap::Args)]
pub struct Args {
    folder: PathBuf,
    case: String,
    repetition: u64,
    #[command(flatten)]
    options: Options,
}

#[derive(Debug, clap::Args)]
pub struct Options {
    #[arg(long)]
    pub driver: PathBuf,
    #[arg(long)]
    pub simulator: String,
    #[arg(long)]
    pub trace: bool,
}

impl Options {
    pub fn arguments(&self, folder: &Path, labels: &Labels) -> Vec<OsString> {
        let mut arguments: Vec<OsString> =
            vec!["simulate".into(), "--driver".into(), self.driver.clone().into()];
        arguments.extend(["--simulator".into(), self.simulator.clone().into()]);
        arguments.extend(self.trace.then(|| "--trace".into()));
        arguments.extend([
            "--".into(),
            folder.into(),
            labels.case.clone().into(),
            labels.repetition.to_string().into(),
        ]);
        arguments
    }
}

/// A run whose parent has gone stops too.
fn tell_parent(line: std::fmt::Arguments) {
    if writeln!(std::io::stdout(), "{line}").is_err() {
        std::process::exit(1);
    }
}

impl Args {
    pub fn execute(self) -> Result<(), Failure> {
        let Options { driver, simulator, trace } = self.options;
        // File names reach C++ as UTF-8, which the path to the folder need not be.
        std::env::set_current_dir(&self.folder)?;
        let plan = Selection::file(SCENARIO.into()).plan()?;
        let resolved = &plan.variants[0].resolved;
        let config = resolved.config(resolved.scenario.seed);
        let labels = Labels { case: self.case, repetition: self.repetition, seed: config.seed };
        let devices = [config.node_device.clone(), config.root_device.clone()];

        let started = Instant::now();
        pqsim_core::crypto::on_progress(|label, done, total| {
            tell_parent(format_args!("{label} {}%", 100 * done / total.max(1)))
        });
        let mut run = MeshRun::new(config, trace.then(|| "air.pcap".to_owned()), |share| {
            tell_parent(format_args!("{share}"))
        });
        drive(&driver, &mut run)?;
        let results = run.finish(trace);
        let mut manifest = Manifest::new(simulator, labels, trace, started.elapsed().as_secs_f64());
        manifest.sources.insert("build".into(), env!("PQSIM_SOURCE_HASH").into());
        manifest
            .sources
            .insert("radio".into(), resolved.scenario.network.radio.chip.map(Chip::source).into());
        write_run(Path::new(""), results, &[&devices[0], &devices[1]], manifest)?;
        Ok(())
    }
}

fn drive(driver: &Path, run: &mut MeshRun) -> Result<()> {
    // SAFETY: the driver was compiled from this program's own sources against this program's bridge header, and
    // `pqsim_run_mesh` has this signature there. It keeps no pointer to `run` that it uses after it returns.
    let finished = unsafe {
        // ns-3 leaves destructors to run at exit, so it is never unloaded.
        let library =
            Box::leak(Box::new(libloading::Library::new(driver).context("cannot load the ns-3 driver")?));
        let entry = library.get::<unsafe extern "C" fn(*mut c_void) -> bool>("pqsim_run_mesh")?;
        entry(std::ptr::from_mut(run).cast())
    };
    ensure!(finished, "the simulation stopped before its end");
    Ok(())
}
