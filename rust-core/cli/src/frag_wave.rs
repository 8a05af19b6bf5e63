//! What `pqsim frag` needs for 802.11p.

use anyhow::{Context, Result, ensure};
use pqsim_protocols::credentials::Credentials;
use pqsim_protocols::frag::wave::{RATES_MBPS, Wave};
use pqsim_sim::exchange::{Exchange, Part};
use pqsim_sim::session::dot2::{Breakdown, break_down};
use pqsim_sim::settings::quantity::Share;
use pqsim_sim::settings::{Certificates, Radio};

/// The columns that say whether a message fits one of LTE-V2X's reference transport blocks, of 3,496 and 6,968 bits
/// (3GPP TS 36.521-1, Table A.8.2-1), each with the room beside WSMP's header.
pub const LTE_V2X_BLOCKS: [(&str, usize); 2] =
    [("fits_lte_v2x_10mhz", 437 - 5), ("fits_lte_v2x_20mhz", 871 - 5)];

#[derive(Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "802.11p")]
pub struct WaveArgs {
    /// The data rate in Mb/s [default: 6]
    #[arg(long, value_name = "MBPS")]
    rate: Option<f64>,
    /// The largest MSDU [default: 2304]
    #[arg(long, value_name = "BYTES", value_parser = clap::value_parser!(u16).range(256..=2304))]
    largest_frame: Option<u16>,
    /// Add this share of erasure-coded fragments
    #[arg(long, value_name = "SHARE")]
    repair_fragments: Option<Share>,
    /// With --signature ECDSA-P256: an implicit certificate
    #[arg(long, requires = "signature", conflicts_with = "kem")]
    implicit: bool,
}

impl WaveArgs {
    pub fn link(&self) -> Result<Wave> {
        let (rate, mut radio) = (self.rate.unwrap_or(6.0), Radio::default());
        let mut link =
            Wave::at_rate(rate).with_context(|| format!("--rate: {rate} is not one of {RATES_MBPS:?}"))?;
        radio.largest_frame.0 = self.largest_frame.map_or(radio.largest_frame.0, f64::from);
        radio.repair_fragments = self.repair_fragments.unwrap_or(radio.repair_fragments);
        let share = radio.repair_fragments;
        ensure!(
            (0.0..=1.0).contains(&share.0),
            "--repair-fragments: {share} is out of range; it must be from 0 to 1"
        );
        link.splitting = radio.splitting();
        Ok(link)
    }

    /// IEEE 1609.2 signed data. By reference, it names its certificate by the digest.
    pub fn signed_message(&self, exchange: &Exchange, payload_bytes: usize) -> Result<Part> {
        let certificates = Certificates { implicit: self.implicit, ..Certificates::default() };
        certificates.check(&exchange.security.signature.0).context("--implicit")?;
        let form = (exchange.security.credentials == Credentials::ByValue).then(|| certificates.form());
        let Breakdown { bytes, certificate_bytes, signature_bytes } =
            break_down(&exchange.security.signature.0, form, payload_bytes);
        Ok(Part { bytes, certificate_bytes, signature_bytes, ..Part::default() })
    }
}
