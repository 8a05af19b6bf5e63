//! The fault in which someone without a node's key sends DIOs in its name, and claims the root's rank.

use std::net::Ipv6Addr;
use std::rc::Rc;
use std::time::Duration;

use super::Config;
use crate::cpu::Cpu;
use crate::crypto::Signer;
use crate::event::{BROADCAST, NodeId};
use crate::random;
use crate::rpl::{self, Control, Notary};
use crate::time::Time;

/// As the adapter numbers it.
const ROOT_ADDRESS: Ipv6Addr = Ipv6Addr::new(0xfd00, 0, 0, 0, 0, 0xff, 0xfe00, 1);

#[derive(Debug, Clone, Copy)]
pub struct Forgery {
    pub node: NodeId,
    pub start: Time,
    pub interval: Duration,
}

pub(super) struct Forger {
    forgery: Forgery,
    dio: Control,
    secret_key: Vec<u8>,
    /// Its work is in no result.
    cpu: Cpu,
    pub sent: u64,
}

impl Forger {
    pub fn new(config: &Config, forgery: Forgery, signer: &Signer) -> Self {
        let (code, body) = rpl::root_dio(ROOT_ADDRESS, config.network.rpl);
        Self {
            forgery,
            dio: Control { from: forgery.node, to: BROADCAST, code, body, quality: 1.0 },
            secret_key: signer.keygen(&mut random::stream(config.seed, forgery.node, "forger")).secret,
            cpu: Cpu::new(config.seed, BROADCAST, Rc::clone(&config.root_device)),
            sent: 0,
        }
    }

    pub fn poll_timeout(&self, node: NodeId) -> Option<Time> {
        let Forgery { start, interval, .. } = self.forgery;
        (node == self.forgery.node).then(|| start + interval.mul_f64(self.sent as f64))
    }

    /// Returns the DIO if one is due and there is no `notary` to take it.
    pub fn handle_timeout(
        &mut self,
        now: Time,
        node: NodeId,
        notary: Option<&mut Notary>,
    ) -> Option<Control> {
        self.poll_timeout(node).filter(|due| *due <= now)?;
        self.sent += 1;
        let Some(notary) = notary else { return Some(self.dio.clone()) };
        notary.send_forged(now, &mut self.cpu, &self.secret_key, &self.dio);
        self.cpu.take_log();
        None
    }
}
