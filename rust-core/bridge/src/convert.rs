//! Between the bridge's plain types and the core's.

use std::net::Ipv6Addr;
use std::time::Duration;

use anyhow::{Result, bail};
use pqsim_core::event::{BROADCAST, Loss, NodeId};
use pqsim_core::metrics::{DatagramId, RadioState};
use pqsim_core::rpl::{Config, Control, Objective};
use pqsim_core::time::Time;
use pqsim_core::wired::{self, Command, Signal};

use crate::ffi;

pub fn time(nanoseconds: i64) -> Time {
    Time(Duration::from_nanos(nanoseconds.max(0) as u64))
}

/// Far enough from overflow that a simulator can add to it.
pub fn nanoseconds(span: Duration) -> i64 {
    span.as_nanos().min(i64::MAX as u128 / 2) as i64
}

pub fn timeout(time: Option<Time>) -> i64 {
    time.map_or(-1, |time| nanoseconds(time.0))
}

/// When a node first dies.
pub fn kill(kills: &[(NodeId, Time)], node: NodeId) -> i64 {
    timeout(kills.iter().filter(|(victim, _)| *victim == node).map(|(_, at)| *at).min())
}

pub fn datagram(id: i64) -> Option<DatagramId> {
    usize::try_from(id).ok().map(DatagramId)
}

impl From<ffi::Ipv6> for Ipv6Addr {
    fn from(address: ffi::Ipv6) -> Self {
        address.octets.into()
    }
}

impl From<Ipv6Addr> for ffi::Ipv6 {
    fn from(address: Ipv6Addr) -> Self {
        Self { octets: address.octets() }
    }
}

impl From<Option<Ipv6Addr>> for ffi::Ipv6 {
    fn from(address: Option<Ipv6Addr>) -> Self {
        address.unwrap_or(Ipv6Addr::UNSPECIFIED).into()
    }
}

impl From<ffi::RplSettings> for Config {
    fn from(settings: ffi::RplSettings) -> Self {
        let ffi::RplSettings { mrhof, dio_interval_min, dio_doublings, dio_redundancy } = settings;
        let objective = if mrhof { Objective::Mrhof } else { Objective::Of0 };
        Self { objective, dio_interval_min, dio_doublings, dio_redundancy }
    }
}

impl From<Config> for ffi::RplSettings {
    fn from(Config { objective, dio_interval_min, dio_doublings, dio_redundancy }: Config) -> Self {
        Self { mrhof: objective == Objective::Mrhof, dio_interval_min, dio_doublings, dio_redundancy }
    }
}

impl From<ffi::Control> for Control {
    fn from(ffi::Control { from, to, code, body, quality }: ffi::Control) -> Self {
        Self { from, to: to.try_into().unwrap_or(BROADCAST), code, body, quality }
    }
}

impl From<Control> for ffi::Control {
    fn from(Control { from, to, code, body, quality }: Control) -> Self {
        Self { from, to: if to == BROADCAST { -1 } else { to.into() }, code, body, quality }
    }
}

pub fn radio_state(state: ffi::RadioState) -> Result<RadioState> {
    Ok(match state {
        ffi::RadioState::Listening => RadioState::Listening,
        ffi::RadioState::Sending => RadioState::Sending,
        ffi::RadioState::Receiving => RadioState::Receiving,
        _ => bail!("{} is no radio state", state.repr),
    })
}

pub fn loss(cause: ffi::LinkLoss) -> Result<Loss> {
    Ok(match cause {
        ffi::LinkLoss::NoRoute => Loss::NoRoute,
        ffi::LinkLoss::HopLimit => Loss::HopLimit,
        ffi::LinkLoss::MacQueueFull => Loss::MacQueueFull,
        ffi::LinkLoss::ChannelBusy => Loss::ChannelBusy,
        ffi::LinkLoss::NoAck => Loss::NoAck,
        ffi::LinkLoss::Reassembly => Loss::Reassembly,
        ffi::LinkLoss::NodeKilled => Loss::NodeKilled,
        ffi::LinkLoss::InFlight => Loss::InFlight,
        _ => bail!("{} is no cause of loss", cause.repr),
    })
}

pub fn links(
    settings: &wired::Settings,
    (server, clients): (NodeId, Vec<NodeId>),
    pcap_path: Option<&str>,
) -> ffi::LinkSettings {
    const HTTPS: u16 = 443;
    const DISCARD: u16 = 9;
    let link = settings.link;
    ffi::LinkSettings {
        server,
        clients,
        bits_per_second: link.bits_per_second,
        delay: nanoseconds(link.delay),
        loss: link.loss,
        initial_window: link.initial_window_segments,
        segment_bytes: link.segment_bytes,
        port: if settings.tls.is_some() { HTTPS } else { DISCARD },
        pcap_path: pcap_path.unwrap_or_default().to_owned(),
    }
}

impl From<Command> for ffi::TcpCommand {
    fn from(command: Command) -> Self {
        let (action, connection, bytes) = match command {
            Command::Connect(id) => (ffi::TcpAction::Connect, id.0, Vec::new()),
            Command::Send(id, bytes) => (ffi::TcpAction::Send, id.0, bytes),
            Command::Close(id) => (ffi::TcpAction::Close, id.0, Vec::new()),
        };
        Self { action, connection, bytes }
    }
}

pub fn signal(signal: ffi::TcpSignal, bytes: &[u8]) -> Result<Signal<'_>> {
    Ok(match signal {
        ffi::TcpSignal::Opened => Signal::Opened,
        ffi::TcpSignal::Data => Signal::Data(bytes),
        ffi::TcpSignal::Closed => Signal::Closed,
        _ => bail!("{} is no signal of TCP's", signal.repr),
    })
}
