//! Where start-up ends and the steady state begins.

use std::collections::BTreeMap;
use std::time::Duration;

use pqsim_base::ids::NodeId;
use pqsim_base::time::Time;

use super::Recorder;
use super::recorder::Message;

/// The share of the traffic's span that an automatic warm-up may take.
const LONGEST_WARM_UP: f64 = 0.75;

/// The messages generated in this time make the steady-state figures.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Window {
    pub from: Time,
    pub to: Time,
}

impl Window {
    pub(super) fn closed_early(from: Time, end: Time, slowest: Duration) -> Self {
        Self { from, to: Time(end.0 - slowest.min((end - from) / 2)) }
    }

    pub fn contains(&self, time: Time) -> bool {
        self.from <= time && time <= self.to
    }
}

/// A sender, and its receiver unless it broadcasts.
pub(super) type FlowId = (NodeId, Option<NodeId>);

#[derive(Debug, Clone, Copy)]
struct Flow {
    first_message: Time,
    first_delivery: Option<Time>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct StartUp {
    /// `None` leaves it to the flows.
    pub warm_up: Option<Duration>,
    /// A power cut ends the steady state, which would otherwise depend on how long the run goes on after it.
    pub steady_until: Option<Time>,
    flows: BTreeMap<FlowId, Flow>,
    last_message: Time,
}

impl StartUp {
    pub fn message_generated(&mut self, now: Time, flow: FlowId) {
        self.flows.entry(flow).or_insert(Flow { first_message: now, first_delivery: None });
        self.last_message = self.last_message.max(self.steady_until.map_or(now, |until| until.min(now)));
    }

    /// Returns whether this prolongs the warm-up.
    pub fn message_delivered(&mut self, now: Time, flow: FlowId) -> bool {
        let waiting = self.flows.get_mut(&flow).filter(|flow| flow.first_delivery.is_none());
        waiting.map(|flow| flow.first_delivery = Some(now)).is_some() && self.warm_up.is_none()
    }

    /// A flow that never delivers does not hold the others up. It loses its messages in the steady state instead.
    fn settled(&self) -> Time {
        self.flows.values().filter_map(|flow| flow.first_delivery).max().unwrap_or_default()
    }

    fn end(&self) -> Time {
        let first = self.flows.values().map(|flow| flow.first_message).min().unwrap_or_default();
        let latest = first + (self.last_message - first).mul_f64(LONGEST_WARM_UP);
        self.warm_up.map_or_else(|| self.settled().min(latest), Time)
    }

    /// Whether an automatic warm-up had to end before every flow had started.
    pub fn is_unsettled(&self) -> bool {
        self.warm_up.is_none() && self.settled() > self.end()
    }

    /// Whether a message may have waited for its flow's route or keys, although the warm-up was over.
    pub fn is_late_starter(&self, message: &Message) -> bool {
        let first_delivery = || self.flows.get(&message.flow())?.first_delivery;
        self.warm_up.is_none() && first_delivery().is_some_and(|first| message.generated < first)
    }

    pub fn never_delivered(&self, flow: FlowId) -> bool {
        self.flows.get(&flow).is_some_and(|flow| flow.first_delivery.is_none())
    }
}

impl Recorder {
    /// Fixes the warm-up, which otherwise lasts until every flow has had a message delivered. The radios' steady counts
    /// start afresh, so a caller that names a time in the past must supply `channel_busy_ratio` itself.
    pub fn set_warm_up(&mut self, warm_up: Duration) {
        self.start_up.warm_up = Some(warm_up);
        self.restart_radios(Time(warm_up));
    }

    pub(super) fn restart_radios(&mut self, from: Time) {
        self.nodes.values_mut().filter_map(|node| node.radio.as_mut()).for_each(|radio| radio.restart(from));
    }

    /// The steady state of a run that ends at `end`.
    ///
    /// The last messages have had no time to arrive, and counting them as lost would punish a short run. So the window
    /// closes as long before the end as the slowest message took, but keeps at least half of its length.
    pub fn window(&self, end: Time) -> Window {
        let (from, end) = (self.start_up.end(), self.start_up.steady_until.unwrap_or(end));
        let steady = |message: &Message| message.generated >= from && !self.start_up.is_late_starter(message);
        let slowest = |message: Message| {
            let last = message.receipts.iter().filter_map(|receipt| receipt.fate.arrived).max()?;
            (last <= end).then(|| last - message.generated)
        };
        let slowest = self.messages.iter().filter(steady).filter_map(slowest).max().unwrap_or_default();
        Window::closed_early(from, end, slowest)
    }

    /// For each node that sent, the time from its start to its first delivery, if it had one.
    pub(super) fn first_deliveries(&self) -> BTreeMap<NodeId, Option<Duration>> {
        let mut senders: BTreeMap<NodeId, Flow> = BTreeMap::new();
        for (&(id, _), flow) in &self.start_up.flows {
            let all = senders.entry(id).or_insert(*flow);
            all.first_message = all.first_message.min(flow.first_message);
            all.first_delivery = all.first_delivery.into_iter().chain(flow.first_delivery).min();
        }
        let wait = |(id, Flow { first_message, first_delivery })| {
            (id, first_delivery.map(|at| at - self.node(id).started.unwrap_or(first_message)))
        };
        senders.into_iter().map(wait).collect()
    }
}
