//! One end of one connection.
//!
//! It uses rustls' unbuffered interface. The buffered one holds 64 KiB of a whole flight, and not of each message.

use std::sync::Arc;

use pqsim_base::random::Stream;
use pqsim_base::time::Time;
use pqsim_device::cpu::Job;
use rustls::AlertDescription::BadRecordMac;
use rustls::client::UnbufferedClientConnection;
use rustls::pki_types::ServerName;
use rustls::server::UnbufferedServerConnection;
use rustls::unbuffered::{ConnectionState, UnbufferedStatus};
use rustls::{CertificateError, CommonState, Error, HandshakeKind, PeerMisbehaved};

use super::environment::Environment;
use super::{Client, SERVER_NAME, Server};
use crate::HandshakeFailure;

/// The largest record: 16 KiB, its header, and what protection may add (RFC 8446 §5.2).
const MAX_RECORD: usize = 5 + (1 << 14) + 256;

enum Side {
    Client(Box<UnbufferedClientConnection>),
    Server(Box<UnbufferedServerConnection>),
}

pub struct Session {
    side: Side,
    random: Stream,
    /// What rustls has not finished with.
    incoming: Vec<u8>,
}

/// None of it may be acted on before the job is done.
#[derive(Debug, Default)]
pub struct Output {
    /// For the peer.
    pub records: Vec<u8>,
    pub plaintext: Vec<u8>,
    /// The peer has sent close_notify.
    pub peer_closed: bool,
    /// The session is over, and must not be called again.
    pub failure: Option<Failure>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Failure {
    /// This end found the fault. Its alert is among the records.
    Found(HandshakeFailure),
    /// The peer sent an alert. Most of them refuse the handshake, and one rejects a record.
    Told { is_refusal: bool },
}

#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Negotiated {
    pub kem: String,
    /// That of the server's certificate, which a resumed handshake neither sends nor uses.
    pub signature: String,
    pub resumed: bool,
    /// The server asked for another key share, which cost a round trip.
    pub retried: bool,
}

#[derive(Clone, Copy)]
enum Write<'a> {
    Nothing,
    Data(&'a [u8]),
    CloseNotify,
}

impl Session {
    /// The output has the ClientHello.
    pub fn connect(client: &Client, mut random: Stream, now: Time, job: &mut Job) -> (Self, Output) {
        let name = ServerName::try_from(SERVER_NAME).expect("it is a DNS name");
        let connection = Environment { job, random: &mut random, now }
            .during(|| UnbufferedClientConnection::new(Arc::clone(&client.config), name))
            .expect("the configuration is complete");
        let mut session = Self { side: Side::Client(Box::new(connection)), random, incoming: Vec::new() };
        let hello = session.run(now, job, Write::Nothing);
        (session, hello)
    }

    pub fn accept(server: &Server, random: Stream) -> Self {
        let connection =
            UnbufferedServerConnection::new(Arc::clone(&server.0)).expect("the configuration is complete");
        Self { side: Side::Server(Box::new(connection)), random, incoming: Vec::new() }
    }

    pub fn receive(&mut self, now: Time, job: &mut Job, bytes: &[u8]) -> Output {
        self.incoming.extend(bytes);
        self.run(now, job, Write::Nothing)
    }

    /// The records that carry `plaintext`. There are none during the handshake.
    pub fn send(&mut self, now: Time, job: &mut Job, plaintext: &[u8]) -> Vec<u8> {
        self.run(now, job, Write::Data(plaintext)).records
    }

    pub fn close(&mut self, now: Time, job: &mut Job) -> Vec<u8> {
        self.run(now, job, Write::CloseNotify).records
    }

    pub fn is_handshaking(&self) -> bool {
        self.state().is_handshaking()
    }

    /// What a finished handshake of `client`'s agreed on.
    pub fn negotiated(&self, client: &Client) -> Option<Negotiated> {
        let state = self.state();
        let group = state.negotiated_key_exchange_group()?.name();
        let (_, kem) = client.groups.iter().find(|(code, _)| *code == group)?;
        let (scheme, _) = client.trust.key_of(state.peer_certificates()?.first()?)?;
        Some(Negotiated {
            kem: kem.clone(),
            signature: scheme.signer.to_string(),
            resumed: state.handshake_kind()? == HandshakeKind::Resumed,
            retried: state.handshake_kind()? == HandshakeKind::FullWithHelloRetryRequest,
        })
    }

    fn state(&self) -> &CommonState {
        match &self.side {
            Side::Client(connection) => connection,
            Side::Server(connection) => connection,
        }
    }

    fn run(&mut self, now: Time, job: &mut Job, write: Write) -> Output {
        let Self { side, random, incoming } = self;
        let mut output = Output::default();
        Environment { job, random, now }.during(|| {
            loop {
                let (discard, more, unsent) = match side {
                    Side::Client(end) => {
                        let (discard, more) = step(end.process_tls_records(incoming), write, &mut output);
                        (discard, more, end.wants_write())
                    }
                    Side::Server(end) => {
                        let (discard, more) = step(end.process_tls_records(incoming), write, &mut output);
                        (discard, more, end.wants_write())
                    }
                };
                incoming.drain(..discard);
                // After a failure, only its alert is left to fetch.
                if !(if output.failure.is_some() { unsent } else { more }) {
                    break;
                }
            }
        });
        output
    }
}

/// Returns how many incoming bytes are finished with, and whether there is more to do.
fn step<Data>(status: UnbufferedStatus<Data>, write: Write, output: &mut Output) -> (usize, bool) {
    let mut append = |room: usize, fill: &mut dyn FnMut(&mut [u8]) -> Option<usize>| {
        let start = output.records.len();
        output.records.resize(start + room, 0);
        let written = fill(&mut output.records[start..]).expect("there is room for the records");
        output.records.truncate(start + written);
    };
    match status.state {
        Ok(ConnectionState::EncodeTlsData(mut record)) => {
            append(MAX_RECORD, &mut |room| record.encode(room).ok())
        }
        Ok(ConnectionState::TransmitTlsData(records)) => records.done(),
        Ok(ConnectionState::ReadTraffic(mut records)) => {
            while let Some(Ok(record)) = records.next_record() {
                output.plaintext.extend(record.payload);
            }
        }
        Ok(ConnectionState::PeerClosed) => output.peer_closed = true,
        Ok(ConnectionState::WriteTraffic(mut writer)) => {
            match write {
                Write::Nothing => {}
                Write::Data(data) => {
                    append(2 * data.len() + 256, &mut |room| writer.encrypt(data, room).ok())
                }
                Write::CloseNotify => append(256, &mut |room| writer.queue_close_notify(room).ok()),
            }
            return (status.discard, false);
        }
        Ok(_) => return (status.discard, false),
        Err(error) => _ = output.failure.get_or_insert(failure(&error)),
    }
    (status.discard, true)
}

fn failure(error: &Error) -> Failure {
    Failure::Found(match error {
        Error::AlertReceived(alert) => return Failure::Told { is_refusal: *alert != BadRecordMac },
        Error::InvalidCertificate(CertificateError::Expired) => HandshakeFailure::ExpiredCertificate,
        Error::InvalidCertificate(CertificateError::NotValidForName) => HandshakeFailure::WrongName,
        Error::InvalidCertificate(CertificateError::UnknownIssuer) => HandshakeFailure::UnknownIssuer,
        Error::InvalidCertificate(CertificateError::BadSignature) => HandshakeFailure::BadSignature,
        Error::InvalidCertificate(_) => HandshakeFailure::BadCertificate,
        // A client sends no certificate when the server accepts none of its algorithms.
        Error::PeerIncompatible(_) | Error::NoCertificatesPresented => HandshakeFailure::NoCommonSuite,
        Error::PeerMisbehaved(PeerMisbehaved::InvalidKeyShare) => HandshakeFailure::BadKeyShare,
        Error::DecryptError | Error::PeerMisbehaved(PeerMisbehaved::IncorrectBinder) => {
            HandshakeFailure::BadTag
        }
        _ => HandshakeFailure::Malformed,
    })
}
