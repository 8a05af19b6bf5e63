//! The process that makes one run: it reads the run's `scenario.yaml`, loads the driver and writes the results.
//! Its standard output is for the parent: the share done, a warning, or a line about slow key generation.

use std::ffi::{CStr, c_char, c_void};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Once;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use cpu_time::ProcessTime;
use pqsim_bridge::{Progress, World};
use pqsim_crypto::cache;
use pqsim_results::{Labels, Manifest, SCENARIO, TRACE_FILES, write_run, write_traces};
use pqsim_scenario::{Resolved, Roads};
use pqsim_sim::road::{Highway, Road};
use pqsim_sim::settings::{Crypto, Kind, Settings};
use serde_json::{Map, Value, json};

use crate::drivers::{self, Options};
use crate::failure::Failure;
use crate::program;
use crate::sumo::Sumo;

/// Begins a line that the parent shows at once.
pub const WARNING: &str = "warning: ";
/// A user's program does not say how far it has got.
pub const RUNNING_PROGRAM: &str = "the program is running";

#[derive(Debug, clap::Args)]
pub struct Args {
    folder: PathBuf,
    case: String,
    repetition: u64,
    #[command(flatten)]
    options: Options,
}

/// A run whose parent has gone stops too.
fn tell_parent(line: std::fmt::Arguments) {
    if writeln!(std::io::stdout(), "{line}").is_err() {
        std::process::exit(1);
    }
}

fn tell_progress(Progress { share, collapsing }: Progress) {
    static ONCE: Once = Once::new();
    if collapsing {
        ONCE.call_once(|| {
            tell_parent(format_args!(
                "{WARNING}at {:.0} % of its duration, the mesh is losing most of its datagrams, and the run may take long. \
                 A longer traffic.start_window or traffic.interval lightens the load",
                100.0 * share
            ));
        });
    }
    tell_parent(format_args!("{share}"));
}

fn start_road(roads: &Roads, Settings { seed, duration, network, .. }: &Settings) -> Result<Box<dyn Road>> {
    let road: Box<dyn Road> = match *roads {
        Roads::Highway { cars, length_m, lanes, speed_m_s } => {
            Box::new(Highway::new(*seed, cars, length_m, lanes, speed_m_s))
        }
        Roads::Sumo { cars, ref source } => Box::new(Sumo::start(source, cars, *seed, duration.duration())?),
    };
    match (network.radio.buildings, road.buildings().len()) {
        (Some(true), 0) => {
            bail!("network.radio.buildings: the SUMO scenario has no polygon of the type `building`")
        }
        (None, count @ 1..) => tell_parent(format_args!(
            "{WARNING}frames pass freely through the SUMO scenario's {count} buildings. Set network.radio.buildings to \
             true, on Veins, or to false"
        )),
        _ => {}
    }
    Ok(road)
}

/// Lends `world` to the driver. Returns the channel that it used, if it has a choice.
fn drive(driver: &Path, world: &mut World) -> Result<Option<String>> {
    // SAFETY: the driver was compiled from this program's own sources against this program's bridge header, and
    // both functions have these signatures there. It keeps no pointer to `world` that it uses after it returns.
    unsafe {
        let library = drivers::load(driver)?;
        let run = library.get::<unsafe extern "C" fn(*mut c_void) -> bool>("pqsim_run")?;
        ensure!(run(std::ptr::from_mut(world).cast()), "the simulation stopped before its end");
        let channel = library.get::<unsafe extern "C" fn() -> *const c_char>("pqsim_channel_used").ok();
        Ok(channel.map(|used| CStr::from_ptr(used()).to_string_lossy().into()))
    }
}

/// The most that this process has had resident, where the system tells.
fn peak_memory_mib() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let figure = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"))?;
    Some(figure.trim().parse::<f64>().ok()? / 1024.0)
}

impl Args {
    pub fn execute(self) -> Result<(), Failure> {
        // The accounts panic when their disk is full, and the parent looks for a line that begins in this way.
        let explain = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            let text = panic.payload().downcast_ref::<String>();
            text.into_iter().for_each(|text| eprintln!("error: {text}"));
            explain(panic);
        }));
        // File names reach C++ as UTF-8, which the path to the folder need not be.
        std::env::set_current_dir(&self.folder)?;
        let plan = pqsim_scenario::read(Path::new(SCENARIO), &[], &[]).map_err(Failure::BadInput)?;
        let resolved @ Resolved { spec, roads, uses, radio_source, .. } = &plan.variants[0].resolved;
        let labels = Labels { case: self.case, repetition: self.repetition, seed: spec.settings.seed };
        if let Some(own) = &spec.settings.program {
            let warn = |warning: &str| tell_parent(format_args!("{WARNING}{warning}"));
            tell_parent(format_args!("{RUNNING_PROGRAM}"));
            return Ok(program::run(resolved, own, labels, &self.options, warn)?);
        }
        let (Options { driver, simulator, trace }, started) = (self.options, Instant::now());
        pqsim_crypto::on_progress(|label, done, total| {
            tell_parent(format_args!("{label} {}%", 100 * done / total.max(1)))
        });
        let mut sources = Map::<String, Value>::new();
        sources.insert("build".into(), env!("PQSIM_SOURCE_HASH").into());
        sources.extend(
            (spec.settings.kind() == Kind::Mesh).then(|| ("radio".into(), radio_source.clone().into())),
        );
        if spec.settings.engine.crypto == Crypto::Real {
            cache::enable();
        }
        let road = roads.as_ref().map(|roads| start_road(roads, &spec.settings)).transpose()?;
        let mut world = World::new(Rc::new(spec.clone()), road, trace, tell_progress)?;
        // Beside the results, since the system's temporary folder may be held in memory.
        world.core.accounts().spool_to(tempfile::tempfile_in(".").context("cannot create a scratch file")?);
        sources.extend(drive(&driver, &mut world)?.map(|channel| ("channel".into(), channel.into())));
        let mut results = world.finish()?;
        if let Some(cache) = cache::statistics() {
            let (hits, misses, hit_rate) = (cache.hits, cache.misses, cache.hit_rate());
            let entry = json!({"hits": hits, "misses": misses, "hit_rate": hit_rate});
            sources.insert("verification_cache".into(), entry);
        }
        // Here and not in `write_run`, so that the manifest's host figures include them.
        let large = results.traces.extract_if(.., |(name, _)| TRACE_FILES.contains(name));
        write_traces(Path::new(""), &Vec::from_iter(large))?;
        let cpu_seconds = ProcessTime::now().as_duration().as_secs_f64();
        let host = json!({"cpu_seconds": cpu_seconds, "peak_memory_mib": peak_memory_mib()});
        sources.insert("host".into(), host);
        let mut manifest = Manifest::new(simulator, labels, trace, started.elapsed().as_secs_f64());
        manifest.sources = sources;
        let devices: Vec<_> = uses.iter().map(|(device, _)| &**device).collect();
        write_run(Path::new(""), results, &devices, manifest)?;
        Ok(())
    }
}
