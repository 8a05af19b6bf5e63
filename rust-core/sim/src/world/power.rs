//! A power cut in a mesh. The adapter says when it comes to each node, since it must silence the radio too.

use anyhow::Result;
use pqsim_base::ids::{NodeId, ROOT};
use pqsim_base::time::Time;

use super::World;

impl World {
    pub(super) fn cut_power(&mut self, now: Time, id: NodeId) -> Result<()> {
        self.node(id)?.lose_power(now);
        self.drain(now, id)?;
        self.accounts().power_lost(now, id);
        if id == ROOT { Ok(()) } else { self.change_route(now, id, None, false) }
    }

    pub(super) fn restore_power(&mut self, now: Time, id: NodeId) -> Result<()> {
        self.accounts().power_restored(now, id);
        self.node(id)?.boot(now);
        self.drain(now, id)
    }
}
