//! `air.pcap` and `frames.csv` of a vehicular run, written as the frames go out.

use std::fs::File;
use std::io::{BufWriter, Result, Write};
use std::path::Path;
use std::time::Duration;

use pqsim_core::event::NodeId;
use pqsim_core::time::Time;

const NANOSECOND_PCAP: u32 = 0xa1b2_3c4d;
const VERSION_2_4: u32 = 0x0004_0002;
const LARGEST_FRAME: u32 = 0xffff;
const LINKTYPE_IEEE802_11: u32 = 105;

pub struct Capture {
    pcap: BufWriter<File>,
    table: BufWriter<File>,
}

impl Capture {
    pub fn create(pcap: &Path) -> Result<Self> {
        let mut table = BufWriter::new(File::create(pcap.with_file_name("frames.csv"))?);
        writeln!(table, "time_s,node,psdu_bytes,airtime_us")?;
        let mut pcap = BufWriter::new(File::create(pcap)?);
        pcap.write_all(
            [NANOSECOND_PCAP, VERSION_2_4, 0, 0, LARGEST_FRAME, LINKTYPE_IEEE802_11]
                .map(u32::to_le_bytes)
                .as_flattened(),
        )?;
        Ok(Self { pcap, table })
    }

    pub fn add(
        &mut self,
        now: Time,
        node: NodeId,
        frame: &[u8],
        psdu_bytes: usize,
        airtime: Duration,
    ) -> Result<()> {
        let (seconds, nanoseconds, length) =
            (now.0.as_secs() as u32, now.0.subsec_nanos(), frame.len() as u32);
        self.pcap.write_all([seconds, nanoseconds, length, length].map(u32::to_le_bytes).as_flattened())?;
        self.pcap.write_all(frame)?;
        writeln!(
            self.table,
            "{seconds}.{nanoseconds:09},{node},{psdu_bytes},{}",
            airtime.as_nanos() as f64 / 1e3
        )
    }

    pub fn close(mut self) -> Result<()> {
        self.pcap.flush().and(self.table.flush())
    }
}
