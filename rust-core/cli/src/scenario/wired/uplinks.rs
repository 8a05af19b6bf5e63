//! A link and the TLS over it, which a wired network and a backhaul have under different keys.

use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use pqsim_core::crypto::Signer;
use pqsim_core::device::Profile;
use pqsim_core::endpoint::Tamper;
use pqsim_core::security::agility::Algorithms;
use pqsim_core::tls::{self, Defect, TooLarge};
use pqsim_core::wired;

use crate::scenario::quantity::{Rate, Size, Span};
use crate::scenario::range::{MAX_TIME, share, span, within};
use crate::scenario::resolve::Common;
use crate::scenario::schema::city::{Link, Tls};

const MAX_INTERMEDIATES: u32 = 8;

pub struct Keys<'a> {
    /// With its key.
    pub link: (&'a str, &'a Link),
    /// The key above `tls`, `handshake_timeout`, `kem` and `signature`.
    pub section: &'a str,
    pub tls: &'a mut Tls,
    pub handshake_timeout: &'a mut Option<Span>,
    pub secured: bool,
    pub modelled: bool,
    /// With its key.
    pub queue_limit: (&'a str, u32),
}

impl Keys<'_> {
    /// Also writes the defaults into the keys. `devices` are the clients' and the server's.
    pub fn resolve(
        self,
        suites: &[Algorithms],
        devices: [&Rc<Profile>; 2],
        clients: u32,
        common: &mut Common,
    ) -> Result<wired::Settings> {
        let section = self.section;
        let link = link(self.link.0, self.link.1)?;
        let mut tls = tls(&format!("{section}.tls"), self.tls)?;
        for Algorithms { kem, signer } in suites.iter().filter(|_| self.secured) {
            tls::check_sizes(&tls, kem, signer).map_err(|error| {
                let key = if matches!(error, TooLarge::KeyShare { .. }) { "kem" } else { "signature" };
                anyhow::Error::new(error).context(format!("{section}.{key}"))
            })?;
            let signers = tls.levels(signer).chain([signer]).flat_map(Signer::parts);
            devices
                .iter()
                .for_each(|device| common.add_uses(device, kem.parts().iter().chain(signers.clone())));
        }
        let timeout = *self.handshake_timeout.get_or_insert_with(|| {
            let default = |suite| {
                wired::default_handshake_timeout((&link, &tls), suite, (devices[0], devices[1]), clients)
            };
            suites.iter().map(default).max().unwrap_or_default().min(MAX_TIME.duration()).into()
        });
        let key = format!("{section}.tls.messages_per_connection");
        let messages_per_connection =
            self.tls.messages_per_connection.map(|count| within(&key, count, 1, u32::MAX));
        if self.secured && tls.resumption && messages_per_connection.is_none() {
            common.warnings.push(format!(
                "{section}.tls.resumption: a connection stays open, so there is little to resume; set {key}"
            ));
        }
        if self.modelled {
            tls.authorities = tls.authorities.into_iter().map(Signer::modelled).collect();
        }
        Ok(wired::Settings {
            link,
            tls: self.secured.then_some(tls),
            handshake_timeout: span(&format!("{section}.handshake_timeout"), timeout, 1e-3)?,
            messages_per_connection: messages_per_connection.transpose()?,
            queue_limit: within(self.queue_limit.0, self.queue_limit.1, 1, 100_000)? as usize,
            tamper: Tamper::default(),
        })
    }
}

impl Common {
    /// Notes that a device runs some schemes.
    pub fn add_uses<'a>(
        &mut self,
        device: &Rc<Profile>,
        schemes: impl IntoIterator<Item = &'a &'static pqsim_core::crypto::Scheme>,
    ) {
        for &scheme in schemes {
            if !self.uses.iter().any(|(known, used)| Rc::ptr_eq(known, device) && *used == scheme) {
                self.uses.push((Rc::clone(device), scheme));
            }
        }
    }
}

fn link(section: &str, link: &Link) -> Result<wired::Link> {
    let key = |name: &str| format!("{section}.{name}");
    let segment = within(&key("segment_size"), link.segment_size, Size::new(128.0), Size::new(9000.0))?;
    ensure!(segment.0.fract() == 0.0, "{}: {segment} is not a whole number of bytes", key("segment_size"));
    Ok(wired::Link {
        bits_per_second: within(&key("bandwidth"), link.bandwidth, Rate::new(1e3), Rate::new(1e12))?.0.round()
            as u64,
        delay: within(&key("delay"), link.delay, Span::new(0.0), Span::seconds(10.0))?.duration(),
        loss: share(&key("loss"), link.loss)?,
        initial_window_segments: within(&key("initial_window"), link.initial_window, 1, 1000)?,
        segment_bytes: segment.0 as u32,
    })
}

fn tls(section: &str, keys: &mut Tls) -> Result<tls::Settings> {
    let mut authorities = Vec::new();
    for name in keys.authorities.iter_mut().flat_map(|names| &mut names.0) {
        let signer = Signer::from_name(name).with_context(|| format!("{section}.authorities"))?;
        *name = signer.to_string();
        authorities.push(signer);
    }
    let listed = authorities.len() as u32;
    let intermediates = *keys.intermediates.get_or_insert(listed.checked_sub(1).unwrap_or(1));
    within(&format!("{section}.intermediates"), intermediates, 0, MAX_INTERMEDIATES)?;
    ensure!(
        listed <= intermediates + 1,
        "{section}.authorities: it names {listed} signatures, but there are only the root and {intermediates} \
         intermediates"
    );
    match keys.bad_client_certificate {
        Some(_) if !keys.client_certificates => {
            bail!(
                "{section}.bad_client_certificate: clients have none unless {section}.client_certificates is true"
            )
        }
        Some(Defect::WrongName) => {
            bail!("{section}.bad_client_certificate: a server accepts any client's name")
        }
        _ => {}
    }
    Ok(tls::Settings {
        intermediates: intermediates as usize,
        authorities,
        send_intermediates: keys.send_intermediates,
        client_certificates: keys.client_certificates,
        resumption: keys.resumption,
        compression: keys.compression,
        server_defect: keys.bad_certificate,
        client_defect: keys.bad_client_certificate,
    })
}
