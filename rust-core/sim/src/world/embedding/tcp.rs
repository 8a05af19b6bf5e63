//! Which of a program's TCP connections get TLS, and what passes between their sockets and their nodes.

use std::collections::btree_map::Entry;

use anyhow::{Context, Result};
use pqsim_base::ids::NodeId;
use pqsim_base::time::Time;
use pqsim_protocols::{Algorithms, tls};

use super::Exemption;
use crate::accounts::Accounts;
use crate::node::Input;
use crate::session::{StreamSessions, TLS13};
use crate::tcp::{CLIENT, ConnectionId, SERVER, SocketEvent};
use crate::transport::sockets::SocketInput;
use crate::world::{Output, World};

/// A socket's connection, as its adapter sees it.
#[derive(Debug)]
pub struct TcpEnds<'a> {
    pub is_client: bool,
    /// Its own and the peer's.
    pub ports: [u16; 2],
    /// The address at the far end, and the node that has it, if that has pqsim.
    pub address: &'a str,
    pub peer: Option<NodeId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Treatment {
    Protected,
    Counted,
    Untouched,
    Refused,
}

/// What a socket that is protected or counted reports.
#[derive(Debug)]
pub enum FromSocket<'a> {
    /// TCP's own handshake is over.
    Connected,
    /// The application has written these.
    Written(&'a [u8]),
    /// It has read these.
    Read(&'a [u8]),
    /// It writes no more.
    Shut,
    /// TCP has delivered these records.
    Arrived(&'a [u8]),
    /// TCP has delivered all that the peer sent.
    Finished,
    /// TCP has let go of the connection.
    Gone,
}

/// A server, and the algorithms of some of its clients.
pub(super) type Audience = (NodeId, (String, String));

impl World {
    pub fn judge_tcp(&self, id: NodeId, ends: &TcpEnds) -> Treatment {
        let enabled = self.is_enabled(id) == Some(true);
        match ends.peer {
            peer if peer == Some(id) || self.is_exempt(id, ends.ports) => Treatment::Untouched,
            Some(peer) if self.understand(id, peer) && enabled => Treatment::Protected,
            Some(peer) if self.understand(id, peer) => Treatment::Counted,
            _ if enabled && !self.nodes[&id].cx.settings.embedding.allow_plain_peers => Treatment::Refused,
            _ => Treatment::Untouched,
        }
    }

    pub(in crate::world) fn open_socket(&mut self, now: Time, id: NodeId, ends: &TcpEnds) -> Result<()> {
        let (treatment, enabled) = (self.judge_tcp(id, ends), self.is_enabled(id) == Some(true));
        let (Treatment::Protected | Treatment::Counted, Some(peer)) = (treatment, ends.peer) else {
            if self.is_exempt(id, ends.ports) {
                self.outputs.push((id, Output::Unprotected(Exemption::Port)));
            } else if enabled && ends.peer != Some(id) {
                self.refuses_plain_peer(id, ends.address, "TCP");
            }
            return Ok(());
        };
        let (side, mut both) =
            (if ends.is_client { CLIENT } else { SERVER }, [(id, ends.ports[0]), (peer, ends.ports[1])]);
        both.rotate_left(side);
        let [(client, _), (server, _)] = both;
        if enabled {
            self.provision(client, server)?;
            self.embedding().has_protected = true;
        }
        let mutual = enabled.then(|| self.nodes[&server].cx.settings.security.tls.client_certificates);
        let Accounts { sockets, recorder, .. } = self.accounts();
        let connection = sockets.open(recorder, now, both, side, mutual);
        self.outputs.push((id, Output::Adopted(connection)));
        Ok(())
    }

    fn audience_of(&self, client: NodeId, server: NodeId) -> Audience {
        (server, self.nodes[&client].cx.settings.algorithms().names())
    }

    /// The client chooses the KEM, each end signs with its own scheme, and the server's attributes decide the rest.
    fn provision(&mut self, client: NodeId, server: NodeId) -> Result<()> {
        let key = self.audience_of(client, server);
        let settings = self.nodes[&server].cx.settings.clone();
        let of_client = self.nodes[&client].cx.settings.algorithms();
        let mut suites = vec![Algorithms { signer: settings.algorithms().signer, ..of_client.clone() }];
        suites.extend(
            (settings.security.tls.client_certificates && of_client.signer != suites[0].signer)
                .then_some(of_client),
        );
        // Each end presents the chain that the other prefers.
        let (forwards, backwards) =
            (Vec::from_iter(0..suites.len()), Vec::from_iter((0..suites.len()).rev()));
        let embedding = self.embedding();
        if !embedding.provisioned.insert((client, server)) {
            return Ok(());
        }
        let tls = settings.security.tls.resolve(false).context("Authorities")?;
        let sessions = match embedding.sessions.entry(key) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                suites.iter().try_for_each(|suite| tls::check_sizes(&tls, &suite.kem, &suite.signer))?;
                let mut sessions: Box<dyn StreamSessions> =
                    TLS13.streams.and_then(|make| make(&settings, &suites)).expect("TLS runs over TCP");
                sessions.support(server, true, &backwards);
                new.insert(sessions)
            }
        };
        sessions.support(client, false, &forwards);
        let signers = suites.iter().flat_map(|suite| tls.levels(&suite.signer).chain([&suite.signer]));
        let schemes =
            Vec::from_iter(signers.flat_map(|signer| signer.parts()).chain(suites[0].kem.parts()).copied());
        [client, server].into_iter().try_for_each(|id| self.check_fit(id, &schemes))
    }

    pub(in crate::world) fn handle_socket(
        &mut self,
        now: Time,
        id: NodeId,
        connection: ConnectionId,
        input: FromSocket,
    ) -> Result<()> {
        let (enabled, end) = (self.is_enabled(id) == Some(true), (id, connection));
        let Accounts { sockets, recorder, .. } = self.accounts();
        let input = match input {
            FromSocket::Read(bytes) => {
                sockets.read(recorder, now, end, bytes);
                return Ok(());
            }
            FromSocket::Connected if enabled => {
                let ((client, server), purpose) = sockets.connected(now, id, connection);
                let key = self.audience_of(client, server);
                let sessions = &*self.embedding.as_ref().context("the world is a scenario's")?.sessions[&key];
                let start = SocketInput::Start { sessions, is_client: id == client, purpose };
                self.nodes
                    .get_mut(&id)
                    .context("the node is gone")?
                    .handle(now, Input::Socket(connection, start));
                return self.drain(now, id);
            }
            FromSocket::Connected => return Ok(()),
            FromSocket::Written(bytes) => {
                SocketInput::Write(sockets.written(recorder, now, end, bytes), bytes)
            }
            FromSocket::Arrived(bytes) => SocketInput::Data(bytes, sockets.arrival_purpose(id, connection)),
            FromSocket::Shut => SocketInput::Shut,
            FromSocket::Finished => SocketInput::Finished,
            FromSocket::Gone => SocketInput::Gone,
        };
        match input {
            _ if enabled => self.pass(now, id, Input::Socket(connection, input))?,
            SocketInput::Gone => self.report_socket(now, id, connection, SocketEvent::Ended),
            _ => {}
        }
        Ok(())
    }

    pub(in crate::world) fn report_socket(
        &mut self,
        now: Time,
        id: NodeId,
        connection: ConnectionId,
        event: SocketEvent,
    ) {
        if let Some(((client, peer), failure, took)) =
            self.accounts().observe_socket(now, (id, connection), &event)
        {
            let outcome = failure.map_or("completed".to_owned(), |cause| cause.to_string());
            self.outputs.push((client, Output::HandshakeEnded { peer, outcome, took: Some([took; 2]) }));
        }
        self.outputs.push((id, Output::Socket(connection, event)));
    }
}
