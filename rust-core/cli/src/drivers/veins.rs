//! Finding OMNeT++ and Veins, which users install themselves.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::build::{self, Recipe};

/// OMNeT++ or Veins.
#[derive(Debug)]
pub struct Installed {
    pub root: String,
    pub version: String,
    library: PathBuf,
}

#[derive(Debug)]
pub struct Veins {
    /// Each is found, or else says what is missing.
    pub omnetpp: Result<Installed, String>,
    pub veins: Result<Installed, String>,
}

impl Veins {
    pub fn locate() -> Result<Self> {
        let report = build::locate("VeinsLocate.cmake", &[])?;
        let ([omnetpp, veins], []) = report.as_chunks() else { bail!("the search for Veins gave no answer") };
        let read = |[missing, root, version, library]: &[String; 4]| match missing.as_str() {
            "" => Ok(Installed { root: root.clone(), version: version.clone(), library: library.into() }),
            _ => Err(missing.clone()),
        };
        Ok(Self { omnetpp: read(omnetpp), veins: read(veins) })
    }

    pub(super) fn recipe(self, kind: &str) -> Result<Recipe<'_>> {
        let (omnetpp, veins) = match (self.omnetpp, self.veins) {
            (Ok(omnetpp), Ok(veins)) => (omnetpp, veins),
            (omnetpp, veins) => bail!(
                "simulator: {}",
                omnetpp.err().into_iter().chain(veins.err()).collect::<Vec<_>>().join(" ")
            ),
        };
        Ok(Recipe {
            simulator: format!("Veins {} on OMNeT++ {}", veins.version, omnetpp.version),
            project: "omnetpp-module/driver",
            kind,
            definitions: Vec::new(),
            libraries: vec![omnetpp.library, veins.library],
        })
    }
}
