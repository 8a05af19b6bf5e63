//! Which simulator and driver run a scenario.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use crate::ns3::Ns3;
use crate::scenario::schema::{NetworkKind, Scenario, Simulator};
use crate::simulate::Options;

/// Finds each simulator, and builds each driver, when it is first asked for.
#[derive(Debug, Default)]
pub struct Drivers(BTreeMap<&'static str, Options>);

impl Drivers {
    /// [`Options::simulator`] names every program whose version affects the results.
    pub fn options(&mut self, scenario: &Scenario, trace: bool) -> Result<Options> {
        let name = match (scenario.simulator, scenario.network.kind) {
            (Simulator::Veins, _) => bail!("Veins is not available"),
            (Simulator::Ns3, Some(NetworkKind::V2x)) => "v2x",
            (Simulator::Ns3, Some(NetworkKind::Wired)) => "wired",
            (Simulator::Ns3, _) => "mesh",
        };
        if !self.0.contains_key(name) {
            let ns3 = Ns3::find()?;
            self.0.insert(
                name,
                Options { driver: ns3.driver(name)?, simulator: format!("ns-{}", ns3.version), trace },
            );
        }
        Ok(Options { trace, ..self.0[name].clone() })
    }
}
