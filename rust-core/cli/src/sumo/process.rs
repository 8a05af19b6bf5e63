//! A SUMO process that ends with the run, however that ends.

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rustix::process::{Signal, set_parent_process_death_signal};

use super::traci::Connection;

pub struct Process(Child);

impl Process {
    pub fn start(sumo: &mut Command) -> Result<(Self, Connection)> {
        let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?;
        sumo.arg(format!("--remote-port={}", address.port())).stdin(Stdio::null()).stdout(Stdio::null());
        // SAFETY: the closure makes one system call, and touches no memory of the parent's.
        unsafe { sumo.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
        let mut process = Self(sumo.spawn().context("cannot run sumo")?);
        loop {
            if let Some(status) = process.0.try_wait()? {
                bail!("SUMO stopped before the run began ({status})");
            }
            match TcpStream::connect(address) {
                Ok(stream) => {
                    stream.set_nodelay(true)?;
                    return Ok((process, Connection(stream)));
                }
                Err(error) if error.kind() == std::io::ErrorKind::ConnectionRefused => {
                    std::thread::sleep(Duration::from_millis(20))
                }
                Err(error) => return Err(error).context("cannot reach SUMO on the loopback interface"),
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
