//! The two ends of a connection, and the readings in its stream. Each reading has a two-byte length before it.

use std::collections::VecDeque;

use pqsim_base::ids::MessageId;

use crate::tcp::History;
use crate::transport::end::End;

const LENGTH_BYTES: usize = size_of::<u16>();

pub fn framed(reading: &[u8]) -> Vec<u8> {
    let length = u16::try_from(reading.len()).expect("a reading is at most `MAX_PAYLOAD`");
    [&length.to_be_bytes(), reading].concat()
}

#[derive(Default)]
pub struct Connection {
    /// The client's and the server's.
    pub ends: [End; 2],
    /// The client may send readings.
    pub established: bool,
    pub history: History,
    /// For the accounts: the readings that the client has written and the server has not read, with their sizes.
    unread: VecDeque<(MessageId, usize)>,
    unread_bytes: usize,
    /// What the server has of its next reading.
    partial: Vec<u8>,
}

impl Connection {
    pub fn new(history: History) -> Self {
        Self { history, ..Self::default() }
    }

    /// Whether neither end will do anything more. The server knows nothing of a connection that never opened.
    pub fn is_over(&self) -> bool {
        let [client, server] = self.ends.each_ref().map(|end| end.done && end.socket_closed);
        client && (server || self.history.opened.is_none())
    }

    pub fn unread_bytes(&self) -> usize {
        self.unread_bytes
    }

    pub fn note_written(&mut self, message: MessageId, bytes: usize) {
        self.unread.push_back((message, bytes));
        self.unread_bytes += bytes;
    }

    pub fn take_unread(&mut self) -> Option<MessageId> {
        let (message, bytes) = self.unread.pop_front()?;
        self.unread_bytes -= bytes;
        Some(message)
    }

    /// The readings that `plaintext` completes at the server.
    pub fn split(&mut self, plaintext: &[u8]) -> Vec<(MessageId, Vec<u8>)> {
        self.partial.extend(plaintext);
        let mut readings = Vec::new();
        while let Some((length, rest)) = self.partial.split_first_chunk()
            && let Some(reading) = rest.get(..u16::from_be_bytes(*length).into()).map(<[u8]>::to_vec)
        {
            self.partial.drain(..LENGTH_BYTES + reading.len());
            readings.extend(self.take_unread().map(|message| (message, reading)));
        }
        readings
    }
}
