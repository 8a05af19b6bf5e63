//! The account of each connection's handshake.

use crate::event::{HandshakeFailure, NodeId};
use crate::metrics::{Results, percentile_ms};
use crate::row;
use crate::table::{Cell, Table};
use crate::time::{Time, milliseconds};
use crate::tls::Negotiated;

#[derive(Debug, Default)]
pub struct Account {
    pub client: NodeId,
    pub started: Time,
    /// When TCP's own handshake ended at the client.
    pub opened: Option<Time>,
    pub completed: Option<Time>,
    /// The first fault that either end found.
    pub failure: Option<HandshakeFailure>,
    pub negotiated: Option<Negotiated>,
    /// The records of the handshake, from the client and from the server.
    pub handshake_bytes: [usize; 2],
    pub messages: u32,
}

pub fn add_to<'a>(results: &mut Results, accounts: impl Iterator<Item = &'a Account> + Clone) {
    let mut table = Table::new([
        "node",
        "start_s",
        "outcome",
        "tcp_ms",
        "tls_ms",
        "kem",
        "signature",
        "resumed",
        "retried",
        "client_bytes",
        "server_bytes",
        "messages",
    ]);
    let tls_time = |account: &Account| Some(account.completed? - account.opened?);
    for account in accounts.clone() {
        let negotiated = account.negotiated.as_ref();
        table.push(row![
            account.client,
            account.started.seconds(),
            match (account.completed, account.failure) {
                (Some(_), _) => "completed".to_owned(),
                (None, Some(cause)) => cause.to_string(),
                (None, None) => "in_progress".to_owned(),
            },
            account.opened.map(|opened| milliseconds(opened - account.started)),
            tls_time(account).map(milliseconds),
            negotiated.map(|agreed| &agreed.kem),
            negotiated.map(|agreed| &agreed.signature),
            negotiated.map(|agreed| agreed.resumed),
            negotiated.map(|agreed| agreed.retried),
            account.handshake_bytes[0],
            account.handshake_bytes[1],
            account.messages,
        ]);
    }
    let opened = accounts.filter(|account| account.opened.is_some());
    let completed = opened.clone().filter(|account| account.completed.is_some());
    // The mean of none is not a number, which makes an empty cell.
    let mean = |bytes: fn([usize; 2]) -> usize| {
        let total: usize = completed.clone().map(|account| bytes(account.handshake_bytes)).sum();
        Cell::from(total as f64 / completed.clone().count() as f64)
    };
    let count = |holds: fn(&Negotiated) -> bool| {
        Cell::from(completed.clone().filter(|account| account.negotiated.as_ref().is_some_and(holds)).count())
    };
    let cells = [
        ("tls_p50_ms", percentile_ms(opened.map(tls_time), 50).into()),
        ("tls_handshake_bytes", mean(|[client, server]| client + server)),
        ("tls_client_bytes", mean(|[client, _]| client)),
        ("tls_server_bytes", mean(|[_, server]| server)),
        ("tls_resumed", count(|agreed| agreed.resumed)),
        ("tls_retried", count(|agreed| agreed.retried)),
    ];
    super::add_cells(results, cells);
    results.tables.push(("connections.csv", table));
}
