//! The TCP connections of a user's own applications. Each write is a message, and is delivered when its last byte is read.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use pqsim_base::ids::{MessageId, NodeId, Purpose};
use pqsim_base::time::Time;
use pqsim_protocols::HandshakeFailure;

use super::connections::Connections;
use super::{Concern, DatagramId, Recorder};
use crate::event::{Event, Loss, Stage, Tier};
use crate::tcp::{CLIENT, ConnectionId, History, SERVER, SocketEvent};

/// The nodes and the ports of a client and its server.
pub type Ends = [(NodeId, u16); 2];

/// A TCP segment that is sent. Positions count the bytes of a stream from 0.
#[derive(Debug, Clone, Copy)]
pub struct Segment {
    pub start: usize,
    pub bytes: usize,
    /// How much of the peer's stream has arrived.
    pub acknowledged: usize,
}

/// One direction of a connection.
#[derive(Default)]
struct Flow {
    /// Each with its size, and when it was written.
    unread: VecDeque<(MessageId, usize, Time)>,
    /// What has been read of the first.
    partial: Vec<u8>,
    last_delivery: Time,
    slowest: Duration,
}

impl Flow {
    /// When its oldest unread message was written, unless it has been stuck for longer than any delivery took.
    fn moving_backlog(&self, now: Time) -> Option<Time> {
        let &(_, _, oldest) = self.unread.front()?;
        (now - oldest.max(self.last_delivery) < self.slowest).then_some(oldest)
    }
}

struct Connection {
    ends: Ends,
    history: History,
    /// Its place among the TLS connections. Bare TCP has none.
    row: Option<ConnectionId>,
    /// The handshake then lasts until the server has accepted the client's certificate.
    is_mutual: bool,
    /// By the side that writes.
    flows: [Flow; 2],
    is_open: [bool; 2],
    has_keys: [bool; 2],
    /// Whether its handshake has completed or failed.
    is_settled: bool,
}

impl Connection {
    fn side(&self, node: NodeId) -> usize {
        if node == self.history.client { CLIENT } else { SERVER }
    }

    fn nodes(&self) -> (NodeId, NodeId) {
        (self.ends[CLIENT].0, self.ends[SERVER].0)
    }

    fn handshake_purpose(&self) -> Purpose {
        self.history.handshake_purpose(self.ends[SERVER].0)
    }

    fn report(&self, recorder: &mut Recorder, now: Time, stage: Stage) {
        if !self.history.is_reconnection {
            recorder.record_handshake(now, self.nodes(), Tier::Streams, &stage);
        }
    }

    fn lose_unread(&self, recorder: &mut Recorder, side: usize) {
        let lacked_keys = self.row.is_some() && self.history.completed.is_none();
        let cause = if lacked_keys { Loss::NoKeys } else { Loss::ConnectionLost };
        for &(message, ..) in &self.flows[side].unread {
            recorder.message_lost(message, self.ends[side].0, cause);
        }
    }
}

/// What a client has had with a server.
#[derive(Default)]
struct Earlier {
    /// Whether a first handshake is under way or has completed. Any other connection is then a reconnection.
    has_handshake: bool,
    last_message: Option<MessageId>,
}

/// A handshake that has ended: its client and its server, its cause of failure, and how long it took.
pub type Settled = ((NodeId, NodeId), Option<HandshakeFailure>, Duration);

#[derive(Default)]
pub struct Sockets {
    /// Those that an end holds, or that have something left to read.
    live: BTreeMap<ConnectionId, Connection>,
    unaccepted: BTreeMap<Ends, ConnectionId>,
    pairs: BTreeMap<(NodeId, NodeId), Earlier>,
    opened: usize,
    handshakes: usize,
}

impl Sockets {
    /// `mutual` is `None` for bare TCP. A server's end gets the number of its client's.
    pub fn open(
        &mut self,
        recorder: &mut Recorder,
        now: Time,
        ends: Ends,
        side: usize,
        mutual: Option<bool>,
    ) -> ConnectionId {
        let accepted =
            self.unaccepted.remove(&ends).filter(|id| side == SERVER && self.live.contains_key(id));
        let id = accepted.unwrap_or(ConnectionId(self.opened));
        if accepted.is_none() {
            // A SYN may arrive when its client has given up, and then no handshake follows.
            let row = mutual.filter(|_| side == CLIENT).map(|_| ConnectionId(self.handshakes));
            let earlier = self.pairs.entry((ends[CLIENT].0, ends[SERVER].0)).or_default();
            let history = History {
                client: ends[CLIENT].0,
                is_reconnection: earlier.has_handshake,
                wanted: now,
                started: now,
                reading: earlier.last_message,
                ..History::default()
            };
            let (flows, is_open, has_keys) = Default::default();
            let (is_mutual, is_settled) = (mutual == Some(true), row.is_none());
            let connection =
                Connection { ends, history, row, is_mutual, flows, is_open, has_keys, is_settled };
            if row.is_some() {
                connection.report(recorder, now, Stage::Attempted);
                earlier.has_handshake = true;
                self.handshakes += 1;
            }
            self.unaccepted.extend((side == CLIENT).then_some((ends, id)));
            self.live.insert(id, connection);
            self.opened += 1;
        }
        self.connection(id).is_open[side] = true;
        id
    }

    fn connection(&mut self, id: ConnectionId) -> &mut Connection {
        self.live.get_mut(&id).expect("an adapter reports only on its open sockets")
    }

    /// Returns the client and the server, and what their handshake is put down to.
    pub fn connected(&mut self, now: Time, node: NodeId, id: ConnectionId) -> ((NodeId, NodeId), Purpose) {
        let connection = self.connection(id);
        if connection.side(node) == CLIENT {
            connection.history.opened = Some(now);
        }
        (connection.nodes(), connection.handshake_purpose())
    }

    pub fn written(
        &mut self,
        recorder: &mut Recorder,
        now: Time,
        (node, id): (NodeId, ConnectionId),
        bytes: &[u8],
    ) -> MessageId {
        let connection = self.connection(id);
        let (side, nodes) = (connection.side(node), connection.nodes());
        let message = recorder.message_generated(now, node, &[connection.ends[1 - side].0], bytes);
        connection.flows[side].unread.push_back((message, bytes.len(), now));
        connection.history.reading = Some(message);
        connection.history.messages += 1;
        self.pairs.entry(nodes).or_default().last_message = Some(message);
        message
    }

    pub fn read(
        &mut self,
        recorder: &mut Recorder,
        now: Time,
        (node, id): (NodeId, ConnectionId),
        mut bytes: &[u8],
    ) {
        let Some(connection) = self.live.get_mut(&id) else { return };
        let writer = 1 - connection.side(node);
        let (Flow { unread, partial, last_delivery, slowest }, peer) =
            (&mut connection.flows[writer], connection.ends[writer].0);
        while let Some(&(message, size, written)) = unread.front() {
            partial.extend(bytes.split_off(..bytes.len().min(size - partial.len())).unwrap_or_default());
            if partial.len() < size {
                break;
            }
            recorder.record(now, node, &Event::Deliver { peer, message, payload: std::mem::take(partial) });
            (*last_delivery, *slowest) = (now, (now - written).max(*slowest));
            unread.pop_front();
        }
        self.retire_if_over(id);
    }

    /// What the checking of the bytes that arrive at a node now is put down to.
    pub fn arrival_purpose(&mut self, node: NodeId, id: ConnectionId) -> Purpose {
        let connection = self.connection(id);
        let side = connection.side(node);
        match connection.flows[1 - side].unread.front() {
            _ if !connection.has_keys[side] => connection.handshake_purpose(),
            Some(&(message, ..)) => Purpose::Message(message),
            None => connection.history.reading_purpose(),
        }
    }

    /// A segment is the handshake's if most of what it carries, or else all that it acknowledges, is.
    pub fn segment_sent(
        &mut self,
        recorder: &mut Recorder,
        now: Time,
        (node, id): (NodeId, ConnectionId),
        segment: Segment,
    ) -> DatagramId {
        let (peer, purpose) = self.live.get(&id).map_or((node, Purpose::Own), |connection| {
            let (side, flights) = (connection.side(node), connection.history.handshake_bytes);
            let is_within = match segment.bytes {
                0 => segment.acknowledged <= flights[1 - side] && segment.start <= flights[side],
                bytes => segment.start + bytes / 2 < flights[side],
            };
            let is_handshakes = is_within && connection.row.is_some();
            let purpose = if is_handshakes {
                connection.handshake_purpose()
            } else {
                connection.history.reading_purpose()
            };
            (connection.ends[1 - side].0, purpose)
        });
        recorder.datagram_sent(now, node, peer, segment.bytes, purpose)
    }

    pub(super) fn observe(
        &mut self,
        (recorder, rows): (&mut Recorder, &mut Connections),
        now: Time,
        (node, id): (NodeId, ConnectionId),
        event: &SocketEvent,
    ) -> Option<Settled> {
        let connection = self.live.get_mut(&id)?;
        let (side, nodes, was_settled) = (connection.side(node), connection.nodes(), connection.is_settled);
        match event {
            SocketEvent::Flight(bytes) => connection.history.handshake_bytes[side] += bytes,
            SocketEvent::Established(agreed) => {
                connection.has_keys[side] = true;
                connection.history.negotiated = connection.history.negotiated.take().or(agreed.clone());
                if !was_settled && connection.is_mutual == (side == SERVER) {
                    (connection.history.completed, connection.is_settled) = (Some(now), true);
                    connection.report(recorder, now, Stage::Completed(None));
                }
            }
            SocketEvent::Failed(cause) => {
                if !was_settled {
                    let cause =
                        *connection.history.failure.insert(cause.unwrap_or(HandshakeFailure::Refused));
                    connection.is_settled = true;
                    connection.report(recorder, now, Stage::Failed(cause));
                    self.pairs.entry(nodes).or_default().has_handshake = connection.history.is_reconnection;
                }
                [CLIENT, SERVER].into_iter().for_each(|side| connection.lose_unread(recorder, side));
            }
            SocketEvent::Ended => {
                connection.is_open[side] = false;
                [CLIENT, SERVER].into_iter().for_each(|side| connection.lose_unread(recorder, side));
                connection.row.into_iter().for_each(|row| rows.add(row, &connection.history));
            }
            _ => return None,
        }
        let History { failure, started, .. } = connection.history;
        let settled = (connection.is_settled && !was_settled).then_some((nodes, failure, now - started));
        self.retire_if_over(id);
        settled
    }

    fn retire_if_over(&mut self, id: ConnectionId) {
        let Connection { is_open, flows, .. } = self.connection(id);
        if *is_open == [false; 2] && flows.iter().all(|flow| flow.unread.is_empty()) {
            self.live.remove(&id);
        }
    }

    /// What a working connection still holds at the end is neither delivered nor lost, so no share counts it.
    pub(super) fn set_backlogs_aside(&self, recorder: &mut Recorder, end: Time) {
        let open = self.live.values().filter(|connection| connection.is_open == [true; 2]);
        let mut oldest = end;
        for flow in open.flat_map(|connection| &connection.flows) {
            let Some(since) = flow.moving_backlog(end) else { continue };
            oldest = oldest.min(since);
            flow.unread.iter().for_each(|&(message, ..)| recorder.message_set_aside(message));
        }
        if oldest < end {
            let from = recorder.window(end).from;
            if oldest < from + (end - from) / 2 {
                recorder.raise(Concern::Unsettled);
            }
        }
    }

    /// With the live ones. `None` if there was no TLS.
    pub(super) fn histories(&self, over: &Connections) -> Option<Connections> {
        let mut all = Connections(over.0.clone());
        self.live.values().for_each(|live| live.row.into_iter().for_each(|row| all.add(row, &live.history)));
        (self.handshakes > 0).then_some(all)
    }
}
