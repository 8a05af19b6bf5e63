//! One end of a TCP connection: its session, and how far the CPU has got with it.

use pqsim_base::time::Time;
use pqsim_device::cpu::Job;
use pqsim_protocols::tls::Output;

use crate::session::StreamSession;

#[derive(Default)]
pub struct End {
    /// Plain TCP has none.
    pub session: Option<Box<dyn StreamSession>>,
    /// When the CPU has caught up with this connection. Whatever the end does next comes after that.
    pub ready: Time,
    /// It writes no more.
    pub closing: bool,
    /// It reads no more either.
    pub done: bool,
    pub socket_closed: bool,
    /// An alert has refused its handshake, which for a client's certificate comes after the client has keys.
    pub refused: bool,
}

impl End {
    pub fn read(&mut self, now: Time, job: &mut Job, bytes: &[u8]) -> Output {
        let output = match &mut self.session {
            Some(session) => session.open(now, job, bytes),
            None => Output { plaintext: bytes.to_vec(), ..Output::default() },
        };
        self.wait_for(job);
        output
    }

    pub fn write(&mut self, now: Time, job: &mut Job, plaintext: &[u8]) -> Vec<u8> {
        let bytes = match &mut self.session {
            Some(session) => session.seal(now, job, plaintext),
            None => plaintext.to_vec(),
        };
        self.wait_for(job);
        bytes
    }

    pub fn wait_for(&mut self, job: &Job) {
        self.ready = self.ready.max(job.done());
    }

    pub fn is_handshaking(&self) -> bool {
        self.session.as_ref().is_some_and(|session| session.is_handshaking())
    }

    pub fn finish(&mut self) {
        (self.closing, self.done, self.session) = (true, true, None);
    }
}
