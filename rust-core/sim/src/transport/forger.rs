//! The fault in which someone without a node's key sends DIOs in its name, and claims the root's rank.

use std::net::Ipv6Addr;
use std::rc::Rc;

use pqsim_base::ids::{BROADCAST, Purpose};
use pqsim_base::random;
use pqsim_base::time::Time;
use pqsim_device::Profile;
use pqsim_device::cpu::Cpu;
use pqsim_protocols::credentials::Identity;
use pqsim_protocols::rpl;

use super::routing::SignedRouting;
use crate::agenda::Timer;
use crate::context::Context;
use crate::event::{Control, Event, RoutingCheck};
use crate::settings::ForgedDio;

/// As the adapter numbers it.
const ROOT_ADDRESS: Ipv6Addr = Ipv6Addr::new(0xfd00, 0, 0, 0, 0, 0xff, 0xfe00, 1);

pub struct Forger {
    keys: ForgedDio,
    /// The victim's certificate, with another key.
    identity: Option<Identity>,
    /// Its work is in no result.
    cpu: Cpu,
    sent: u32,
}

impl Forger {
    pub fn new(cx: &mut Context, keys: ForgedDio, device: Rc<Profile>) -> Self {
        cx.agenda.set(Timer::Forger, Some(Time(keys.time.duration())));
        Self { keys, identity: None, cpu: Cpu::new(cx.random.seed, BROADCAST, device), sent: 0 }
    }

    pub fn send(&mut self, cx: &mut Context, routing: Option<&mut SignedRouting>) {
        self.sent += 1;
        cx.agenda.set(
            Timer::Forger,
            Some(Time(self.keys.time.duration() + self.keys.interval.duration() * self.sent)),
        );
        cx.events.push(Event::Routing(RoutingCheck::Forged));
        let (code, body) = rpl::root_dio(ROOT_ADDRESS, cx.settings.network.rpl.config());
        let dio = Control { from: cx.id, to: BROADCAST, code, body, quality: 1.0 };
        let Some(routing) = routing else { return cx.events.push(Event::ControlOut(dio)) };
        let identity = self.identity.get_or_insert_with(|| {
            let contact = Rc::clone(&cx.directory.identity(cx.id, None).contact);
            Identity {
                secret_key: contact
                    .policy
                    .signer
                    .keygen(&mut random::stream(cx.random.seed, cx.id, "forger"))
                    .secret,
                contact,
            }
        });
        routing.seal(&cx.settings, &mut self.cpu.job(cx.now, Purpose::Routing), identity, &dio);
        self.cpu.take_log();
    }
}
