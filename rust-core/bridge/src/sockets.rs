//! The TCP sockets of a user's own ns-3 program.

use anyhow::{Result, bail};
use pqsim_sim::accounts::{DatagramId, Segment};
use pqsim_sim::tcp::ConnectionId;
use pqsim_sim::world::{FromSocket, Input, TcpEnds, Treatment};

use crate::convert::time;
use crate::ffi::{self, Step};
use crate::guard::{guard, guard_action};
use crate::world::World;

impl<'a> From<&ffi::TcpEnds<'a>> for TcpEnds<'a> {
    fn from(&ffi::TcpEnds { is_client, ports, address, peer }: &ffi::TcpEnds<'a>) -> Self {
        Self { is_client, ports, address, peer: peer.try_into().ok() }
    }
}

impl World {
    pub(crate) fn judge_tcp(&self, node: u32, ends: &ffi::TcpEnds) -> Result<ffi::Treatment> {
        guard(|| {
            Ok(match self.core.judge_tcp(node, &ends.into()) {
                Treatment::Protected => ffi::Treatment::Protected,
                Treatment::Counted => ffi::Treatment::Counted,
                Treatment::Untouched => ffi::Treatment::Untouched,
                Treatment::Refused => ffi::Treatment::Refused,
            })
        })
    }

    pub(crate) fn open_tcp(&mut self, now: i64, node: u32, ends: &ffi::TcpEnds) -> Result<Step> {
        self.step(now, node, Input::TcpOpen(ends.into()))
    }

    pub(crate) fn handle_socket(
        &mut self,
        now: i64,
        node: u32,
        connection: usize,
        what: ffi::FromSocket,
        bytes: &[u8],
    ) -> Result<Step> {
        let input = match what {
            ffi::FromSocket::Connected => FromSocket::Connected,
            ffi::FromSocket::Written => FromSocket::Written(bytes),
            ffi::FromSocket::Read => FromSocket::Read(bytes),
            ffi::FromSocket::Shut => FromSocket::Shut,
            ffi::FromSocket::Arrived => FromSocket::Arrived(bytes),
            ffi::FromSocket::Finished => FromSocket::Finished,
            ffi::FromSocket::Gone => FromSocket::Gone,
            _ => bail!("{} is nothing that a socket reports", what.repr),
        };
        self.step(now, node, Input::Socket(ConnectionId(connection), input))
    }

    pub(crate) fn send_segment(
        &mut self,
        now: i64,
        node: u32,
        connection: usize,
        start: usize,
        bytes: usize,
        acknowledged: usize,
    ) -> Result<i64> {
        let (end, segment) = ((node, ConnectionId(connection)), Segment { start, bytes, acknowledged });
        guard(|| Ok(self.core.accounts().segment_sent(time(now), end, segment).0 as i64))
    }

    pub(crate) fn report_arrival(&mut self, now: i64, label: usize) -> Result<()> {
        guard_action(|| _ = self.core.accounts().recorder.datagram_arrived(time(now), DatagramId(label)))
    }
}
