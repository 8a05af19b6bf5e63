//! Finding ns-3, and building the driver for it.
//!
//! The program links no simulator. It carries the ns-3 module's sources, and on first use compiles them into a
//! library in the user's cache. That library calls the core in this program, so liboqs is not built again.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use include_dir::{Dir, include_dir};
use sha2::{Digest, Sha256};

static SOURCES: [(&str, Dir); 5] = [
    ("ns3-module/driver/v2x", include_dir!("$CARGO_MANIFEST_DIR/../../ns3-module/driver/v2x")),
    ("cmake", include_dir!("$CARGO_MANIFEST_DIR/../../cmake")),
    ("ns3-module/driver", include_dir!("$CARGO_MANIFEST_DIR/../../ns3-module/driver")),
    ("ns3-module/helper", include_dir!("$CARGO_MANIFEST_DIR/../../ns3-module/helper")),
    ("ns3-module/model", include_dir!("$CARGO_MANIFEST_DIR/../../ns3-module/model")),
];

#[derive(Debug)]
pub struct Ns3 {
    pub root: PathBuf,
    pub version: String,
    core_library: PathBuf,
}

#[derive(Debug)]
pub enum Located {
    Found(Ns3),
    NotDownloaded,
}

pub fn cache_folder() -> Result<PathBuf> {
    match std::env::var_os("PQSIM_CACHE").filter(|folder| !folder.is_empty()) {
        Some(folder) => Ok(std::path::absolute(folder)?),
        None => Ok(dirs::cache_dir()
            .context("there is no home folder for the cache; set PQSIM_CACHE")?
            .join("pqsim")),
    }
}

/// The files that the driver is built from.
fn sources() -> impl Iterator<Item = (PathBuf, &'static [u8])> {
    let files = SOURCES.iter().flat_map(|(folder, files)| {
        files.files().map(move |f| (Path::new(folder).join(f.path()), f.contents()))
    });
    files.chain(
        [pqsim_bridge::HEADER].map(|(header, text)| (Path::new("bridge").join(header), text.as_bytes())),
    )
}

fn unpack(folder: &Path) -> Result<()> {
    for (path, contents) in sources() {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&path, contents))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

fn cmake(command: impl FnOnce(&mut Command) -> &mut Command) -> Result<()> {
    let mut cmake = Command::new("cmake");
    // A jobserver inherited from `make` has closed pipes.
    cmake.env("PQSIM_CACHE", cache_folder()?).env_remove("MAKEFLAGS").stdin(Stdio::null());
    let output =
        command(&mut cmake).output().context("cannot run cmake; install it with: apt-get install cmake")?;
    if !output.status.success() {
        bail!("{}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(())
}

/// The ns-3 in `NS3_DIR`, or else the pinned wheel.
pub fn locate(download: bool) -> Result<Located> {
    let scratch = tempfile::tempdir()?;
    unpack(scratch.path())?;
    let report = scratch.path().join("report");
    cmake(|cmake| {
        cmake.arg(format!("-DREPORT={}", report.display())).arg(format!("-DNS3_DOWNLOAD={download}"));
        cmake.arg("-P").arg(scratch.path().join("cmake/Ns3Locate.cmake"))
    })
    .map_err(|error| {
        // CMake frames a message with its own file and line, and wraps it.
        let text = format!("{error:#}");
        let lines = text.lines().filter(|line| !line.starts_with("CMake Error"));
        let lines = lines.take_while(|line| !line.starts_with("Call Stack"));
        anyhow::anyhow!(lines.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" "))
    })?;
    Ok(match fs::read_to_string(report)?.lines().collect::<Vec<_>>()[..] {
        [root, version, library] if !version.is_empty() => {
            Located::Found(Ns3 { root: root.into(), version: version.into(), core_library: library.into() })
        }
        _ => Located::NotDownloaded,
    })
}

impl Ns3 {
    pub fn find() -> Result<Self> {
        if let Located::Found(ns3) = locate(false)? {
            return Ok(ns3);
        }
        eprintln!("Downloading ns-3 (69 MB, once) into {}", cache_folder()?.display());
        match locate(true)? {
            Located::Found(ns3) => Ok(ns3),
            Located::NotDownloaded => bail!("ns-3 could not be downloaded"),
        }
    }

    /// The driver of one kind of network, for these sources and this build of ns-3.
    pub fn driver(&self, kind: &str) -> Result<PathBuf> {
        let mut hash = Sha256::new();
        sources().for_each(|(_, contents)| hash.update(contents));
        hash.update(format!("{:?}", (&self.core_library, self.core_library.metadata()?.modified()?)));
        let cache = cache_folder()?;
        let driver =
            cache.join(format!("driver-{kind}-ns{}-{}.so", self.version, hex::encode(&hash.finalize()[..8])));
        if driver.exists() {
            return Ok(driver);
        }
        fs::create_dir_all(&cache).with_context(|| format!("cannot create the cache {}", cache.display()))?;
        let lock = File::open(&cache)?;
        lock.lock()?;
        if !driver.exists() {
            eprintln!(
                "Building the {kind} driver for ns-{} (about a minute, once) in {}",
                self.version,
                cache.display()
            );
            self.build(kind, &cache, &driver)
                .context("cannot build the ns-3 driver; `pqsim doctor` shows what is missing")?;
        }
        Ok(driver)
    }

    fn build(&self, kind: &str, cache: &Path, driver: &Path) -> Result<()> {
        let scratch = tempfile::tempdir_in(cache)?;
        let (sources, build) = (scratch.path(), scratch.path().join("build"));
        unpack(sources)?;
        cmake(|cmake| {
            cmake.arg("-S").arg(sources.join("ns3-module/driver")).arg("-B").arg(&build);
            cmake.arg(format!("-DNS3_DIR={}", self.root.display())).arg("-DCMAKE_CXX_FLAGS=-O2");
            cmake.arg(format!("-DPQSIM_BRIDGE_INCLUDE_DIR={}", sources.join("bridge").display()))
        })?;
        let jobs = std::thread::available_parallelism()?.to_string();
        cmake(|cmake| {
            cmake.env("CCACHE_BASEDIR", sources).arg("--build").arg(&build).args([
                "--parallel",
                &jobs,
                "--target",
                &format!("pqsim-driver-{kind}"),
            ])
        })?;
        Ok(fs::rename(build.join(format!("libpqsim-driver-{kind}.so")), driver)?)
    }
}
