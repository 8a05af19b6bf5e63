//! `pqsim doctor`.

use std::process::Command;

use anyhow::anyhow;
use pqsim_core::row;
use pqsim_core::table::Table;

use crate::failure::Failure;
use crate::ns3::{self, Located};
use crate::table::FormatArg;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    format: FormatArg,
}

/// The first word of `--version` that starts with a digit and has a dot.
fn version(program: &str, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).arg("--version").output().ok()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let is_version = |word: &&str| word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.');
    let version = text.split_whitespace().find(|word| is_version(word) && !word.ends_with(')'));
    version.filter(|_| output.status.success()).map(str::to_owned)
}

impl Args {
    /// Fails if a scenario could not run.
    pub fn execute(self) -> Result<(), Failure> {
        let mut table = Table::new(["component", "status", "version", "detail"]);
        let cache = ns3::cache_folder()?;
        table.push(row![
            "pqsim",
            "found",
            env!("CARGO_PKG_VERSION"),
            format!("cache in {}", cache.display())
        ]);

        let located = ns3::locate(false);
        table.push(match &located {
            Ok(Located::Found(ns3)) => row!["ns-3", "found", &ns3.version, ns3.root.display().to_string()],
            Ok(Located::NotDownloaded) => {
                row![
                    "ns-3",
                    "missing",
                    None::<&str>,
                    "the first run downloads it; or set NS3_DIR to your own"
                ]
            }
            Err(error) => row!["ns-3", "missing", None::<&str>, format!("{error:#}")],
        });

        let mut ready = located.is_ok();
        let must_download = matches!(located, Ok(Located::NotDownloaded));
        let compiler = std::env::var("CXX").unwrap_or_else(|_| "c++".to_owned());
        for (name, version, needed, purpose, package) in [
            ("C++ compiler", version(&compiler, &[]), true, "builds the ns-3 driver", "g++"),
            ("cmake", version("cmake", &[]), true, "finds ns-3 and builds its driver", "cmake"),
            ("make", version("make", &[]), true, "builds the ns-3 driver", "make"),
            ("pip", version("python3", &["-m", "pip"]), must_download, "downloads ns-3", "python3-pip"),
            ("tshark", version("tshark", &[]), false, "reads air.pcap; optional", "tshark"),
        ] {
            ready &= version.is_some() || !needed;
            table.push(match version {
                Some(version) => row![name, "found", version, purpose],
                None => row![name, "missing", None::<&str>, format!("{purpose}: apt-get install {package}")],
            });
        }
        self.format.print(&table)?;
        if ready {
            Ok(())
        } else {
            Err(anyhow!("scenarios cannot run until what is missing is installed").into())
        }
    }
}
