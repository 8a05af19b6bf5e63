//! `network`.

use pqsim_core::frag::lowpan::Addressing;
use pqsim_core::radio::Chip;
use pqsim_core::rpl::{self, Objective};

use super::city;
use crate::scenario::quantity::{Attenuation, Length, Power, Span};

section!(Network {
    kind: Option<NetworkKind> = None,
    nodes: Option<u32> = None,
    layout: Layout = Layout::default(),
    addressing: Addressing = Addressing::Context,
    radio: Radio = Radio::default(),
    rpl: Rpl = Rpl::default(),
    limits: Limits = Limits::default(),
    /// Each link of a wired network.
    link: city::Link = city::Link::default(),
});

section!(Layout {
    kind: LayoutKind = LayoutKind::Grid,
    #[serde(skip_serializing_if = "Option::is_none")]
    spacing: Option<Length> = None,
    #[serde(skip_serializing_if = "Option::is_none")]
    width: Option<Length> = None,
    #[serde(skip_serializing_if = "Option::is_none")]
    height: Option<Length> = None,
    #[serde(skip_serializing_if = "Option::is_none", alias = "path")]
    file: Option<String> = None,
});

section!(Radio {
    power: Power = Power::new(0.0),
    sensitivity: Power = Power::new(-106.58),
    path_loss_exponent: f64 = 3.0,
    reference_loss: Attenuation = Attenuation::new(46.6777),
    chip: Option<Chip> = None,
});

section!(Rpl {
    objective: Objective = rpl::Config::default().objective,
    dio_interval_min: Span = Span::new(1e6 * f64::from(1 << rpl::Config::default().dio_interval_min)),
    dio_doublings: u8 = rpl::Config::default().dio_doublings,
    dio_redundancy: u8 = rpl::Config::default().dio_redundancy,
});

section!(Limits {
    mac_queue: u32 = 32,
    reassembly_buffers: u16 = 4,
    frame_retries: u8 = 3,
    csma_backoffs: u8 = 4,
    max_backoff_exponent: u8 = 5,
    message_queue: u32 = 8,
    cpu_queue: u32 = 64,
});

choice!(NetworkKind {
    /// 802.15.4, 6LoWPAN and RPL.
    Mesh,
    /// Vehicles on 802.11p.
    V2x,
    /// Gateways, each with its own link to a server.
    Wired,
});

choice!(LayoutKind { Grid, Line, Random, File });
