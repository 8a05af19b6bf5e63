//! A sensor's part in an update. It fetches no image before its own CPU has verified the manifest.

use std::rc::Rc;

use coap_lite::{MessageType, Packet, ResponseType};
use pqsim_base::ids::{Exchange, MessageId, NodeId, Purpose, ROOT};
use pqsim_base::time::Time;
use pqsim_protocols::coap::{self, BlockSize, Download, DownloadError};
use pqsim_protocols::suit::{Manifest, Refusal, TrustAnchor};

use super::{NOTICE, STATUS, request};
use crate::application::Service;
use crate::context::Context;
use crate::event::{Event, Progress};
use crate::session::back_off;
use crate::transport::datagrams::{Answer, Request};

/// More than any hybrid of signatures takes.
const LARGEST_ENVELOPE: usize = 1 << 20;

enum State {
    Idle,
    Manifest(Download),
    Image(Download, Manifest),
    /// The manifest's sequence number, or why it is not installed.
    Decided(Result<u64, Refusal>),
    /// Whether it was installed. Another notice is answered with the same report.
    Over(bool),
}

pub struct Updater {
    anchor: Rc<TrustAnchor>,
    block_size: BlockSize,
    /// The sequence number of the firmware that runs.
    installed: u64,
    state: State,
    /// Of the next step. `None` while a request is under way, or there is nothing to do.
    due: Option<Time>,
    requests: u32,
    /// In a row.
    failures: u32,
}

impl Updater {
    pub fn new(anchor: Rc<TrustAnchor>, block_size: BlockSize) -> Self {
        Self { anchor, block_size, installed: 0, state: State::Idle, due: None, requests: 0, failures: 0 }
    }

    /// Returns when the next step may follow, or `None` if the block must be asked for again.
    fn add_block(&mut self, cx: &mut Context, label: MessageId, block: &Packet) -> Option<Time> {
        let (State::Manifest(download) | State::Image(download, _)) = &mut self.state else { return None };
        let whole = match download.add(block) {
            Ok(None) => return Some(cx.now),
            Err(DownloadError::WrongBlock) => return None,
            Ok(Some(whole)) => Some(whole),
            Err(DownloadError::TooLarge) => None,
        };
        if let State::Image(_, manifest) = &self.state {
            let checked = whole.map_or(Err(Refusal::BadImage), |image| manifest.check_image(&image));
            self.state = State::Decided(checked.map(|()| manifest.sequence));
            return Some(cx.now);
        }
        let (opened, done) = cx.compute(Purpose::Message(label), |job| {
            Manifest::open(job, &self.anchor, self.installed, &whole.ok_or(Refusal::BadEnvelope)?)
        });
        self.state = match opened {
            Ok(manifest) => {
                State::Image(Download::new(&manifest.uri, self.block_size, manifest.image_bytes), manifest)
            }
            Err(refusal) => State::Decided(Err(refusal)),
        };
        Some(done)
    }
}

impl Service for Updater {
    fn next_due(&self) -> Option<Time> {
        self.due
    }

    fn poll(&mut self, cx: &mut Context) -> Option<(NodeId, Request)> {
        self.due.take_if(|due| *due <= cx.now)?;
        if let State::Decided(outcome) = self.state {
            self.installed = outcome.unwrap_or(self.installed);
            self.state = State::Over(outcome.is_ok());
            cx.events.push(Event::Progress(Progress::Updated(outcome.map(drop))));
        }
        let packet = match &self.state {
            State::Manifest(download) | State::Image(download, _) => download.request(),
            State::Over(is_installed) => {
                let mut report = coap::post(MessageType::Confirmable, &STATUS);
                report.payload = vec![u8::from(*is_installed)];
                report
            }
            State::Idle | State::Decided(_) => return None,
        };
        self.requests += 1;
        Some((ROOT, request(Exchange::Firmware.label(cx.id, self.requests), packet)))
    }

    fn handle_answer(&mut self, cx: &mut Context, _: NodeId, Answer { label, response }: &Answer) {
        // If a report is lost, the root gives notice again.
        if label.exchange() != Some(Exchange::Firmware) || matches!(self.state, State::Over(_)) {
            return;
        }
        self.due = response.as_ref().ok().and_then(|block| self.add_block(cx, *label, block));
        if self.due.is_some() {
            self.failures = 0;
        } else {
            self.due = Some(cx.now + back_off(self.failures, cx.random.stream("firmware timers")));
            self.failures += 1;
        }
    }

    fn serve(&mut self, cx: &mut Context, _: NodeId, request: &Packet) -> Option<Packet> {
        if !coap::has_path(request, &NOTICE) {
            return None;
        }
        match self.state {
            State::Idle => {
                let path = String::from_utf8_lossy(&request.payload);
                self.state = State::Manifest(Download::new(&path, self.block_size, LARGEST_ENVELOPE));
                self.due = Some(cx.now);
            }
            State::Over(_) => self.due = Some(cx.now),
            _ => {}
        }
        Some(coap::response(ResponseType::Changed))
    }

    /// Only installed firmware is kept. A download starts afresh at the root's next notice.
    fn lose_power(&mut self, _: &mut Context) {
        if !matches!(self.state, State::Over(true)) {
            self.state = State::Idle;
        }
        (self.due, self.failures) = (None, 0);
    }
}
