//! The root's part in an update: it tells a few sensors at a time, and serves their blocks.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use coap_lite::{MessageType, Packet, ResponseType};
use pqsim_base::ids::{Exchange, NodeId};
use pqsim_base::random;
use pqsim_base::time::{Time, earliest};
use pqsim_protocols::coap;

use super::{IMAGE, MANIFEST, NOTICE, Release, STATUS, request, uri};
use crate::application::Service;
use crate::context::Context;
use crate::event::{Event, Progress};
use crate::session::{back_off, tamper};
use crate::settings::{Firmware, FirmwarePart};
use crate::transport::datagrams::{Answer, Request};

/// A sensor that has asked for nothing in this time loses its place. CoAP has then given up twice.
const SILENCE: Duration = coap::MAX_TRANSMIT_WAIT.saturating_mul(2);

#[derive(Default)]
struct Sensor {
    notices: u32,
    /// The last notice has been neither answered nor given up, as when the sensor has no keys yet.
    is_being_told: bool,
}

pub struct Rollout {
    release: Rc<Release>,
    keys: Firmware,
    /// Those that have not reported.
    sensors: BTreeMap<NodeId, Sensor>,
    /// Those without a place, by when they may be told.
    queue: BTreeSet<(Time, NodeId)>,
    /// Those with a place, and when they lose it.
    places: BTreeMap<NodeId, Time>,
}

impl Rollout {
    pub fn new(release: Rc<Release>, keys: &Firmware, sensors: impl Iterator<Item = NodeId>) -> Self {
        let sensors: BTreeMap<_, _> = sensors.map(|sensor| (sensor, Sensor::default())).collect();
        let queue = sensors.keys().map(|&sensor| (Time(keys.time.duration()), sensor)).collect();
        Self { release, keys: keys.clone(), sensors, queue, places: BTreeMap::new() }
    }

    fn next_notice(&self) -> Option<Time> {
        self.queue.first().filter(|_| self.places.len() < self.keys.at_once as usize).map(|(due, _)| *due)
    }

    /// The sensor goes to the back of the queue.
    fn put_off(&mut self, cx: &mut Context, sensor: NodeId) {
        if let Some((_, Sensor { notices, .. })) = self.places.remove(&sensor).zip(self.sensors.get(&sensor))
        {
            self.queue.insert((cx.now + back_off(notices - 1, cx.random.stream("firmware timers")), sensor));
        }
    }

    /// With `firmware.tamper`, each sensor gets another bit flipped.
    fn copy_for(&self, cx: &Context, sensor: NodeId, part: FirmwarePart) -> Cow<'_, [u8]> {
        let Release { envelope, image } = &*self.release;
        let mut bytes = Cow::from(if part == FirmwarePart::Image { image } else { envelope });
        if self.keys.tamper == Some(part) {
            let mut random = random::stream(cx.random.seed, sensor, "tamper firmware");
            tamper::flip(tamper::everything(&bytes), bytes.to_mut(), &mut random);
        }
        bytes
    }
}

impl Service for Rollout {
    fn next_due(&self) -> Option<Time> {
        earliest([self.next_notice(), self.places.values().copied().min()])
    }

    fn poll(&mut self, cx: &mut Context) -> Option<(NodeId, Request)> {
        while let Some((&silent, _)) = self.places.iter().find(|(_, until)| **until <= cx.now) {
            self.put_off(cx, silent);
        }
        loop {
            self.next_notice().filter(|due| *due <= cx.now)?;
            let (_, id) = self.queue.pop_first()?;
            let Some(sensor) = self.sensors.get_mut(&id) else { continue };
            self.places.insert(id, cx.now + SILENCE);
            if !std::mem::replace(&mut sensor.is_being_told, true) {
                let mut notice = coap::post(MessageType::Confirmable, &NOTICE);
                notice.payload = uri(MANIFEST).into();
                sensor.notices += 1;
                cx.events.push(Event::Progress(Progress::Offered { sensor: id }));
                // The sensor numbers its own requests from the other end.
                return Some((id, request(Exchange::Firmware.label(id, u32::MAX - sensor.notices), notice)));
            }
        }
    }

    fn handle_answer(&mut self, cx: &mut Context, peer: NodeId, answer: &Answer) {
        let is_notice = answer.label.exchange() == Some(Exchange::Firmware);
        let Some(sensor) = self.sensors.get_mut(&peer).filter(|_| is_notice) else { return };
        sensor.is_being_told = false;
        if answer.response.is_err() {
            self.put_off(cx, peer);
        }
    }

    fn serve(&mut self, cx: &mut Context, peer: NodeId, request: &Packet) -> Option<Packet> {
        if coap::has_path(request, &STATUS) {
            self.places.remove(&peer);
            self.sensors.remove(&peer);
            return Some(coap::response(ResponseType::Changed));
        }
        let parts = [(MANIFEST, FirmwarePart::Manifest), (IMAGE, FirmwarePart::Image)];
        let (_, part) = parts.into_iter().find(|(path, _)| coap::has_path(request, path))?;
        self.places.entry(peer).and_modify(|until| *until = cx.now + SILENCE);
        Some(coap::serve_block(request, &self.copy_for(cx, peer, part)))
    }

    /// The release and the reports are in its storage.
    fn lose_power(&mut self, cx: &mut Context) {
        self.sensors.values_mut().for_each(|sensor| sensor.is_being_told = false);
        self.queue.extend(std::mem::take(&mut self.places).into_keys().map(|sensor| (cx.now, sensor)));
    }
}
