//! The files and profiles that a scenario names, each read once however many runs use it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result};
use pqsim_bridge::devices;
use pqsim_bridge::files::{MAX_CSV_BYTES, read_text};
use pqsim_core::device::{ImportOptions, Profile};
use pqsim_core::mesh::layout::Position;
use sha2::{Digest, Sha256};

use super::positions;
use super::schema::{Device, Measurements};

#[derive(Debug)]
pub struct Inputs {
    folder: PathBuf,
    /// Each file's text, by where a result folder keeps its copy. That path holds a hash of the text.
    pub files: BTreeMap<String, Rc<str>>,
    kept_as: BTreeMap<String, String>,
    /// By the device as it was given: its resolved form, and its profile.
    profiles: BTreeMap<String, (Device, Rc<Profile>)>,
    positions: BTreeMap<String, Rc<[Position]>>,
}

impl Inputs {
    /// Relative paths start at `folder`.
    pub fn new(folder: &Path) -> Self {
        let (files, kept_as, profiles, positions) = Default::default();
        Self { folder: folder.to_owned(), files, kept_as, profiles, positions }
    }

    /// Returns the text, and rewrites `path` to lead from a run's folder to the copy.
    fn file(&mut self, path: &mut String) -> Result<Rc<str>> {
        if !self.kept_as.contains_key(path) {
            let full = self.folder.join(&path);
            let text = read_text(&full, MAX_CSV_BYTES)?;
            let name = full.file_name().unwrap_or_default().to_string_lossy();
            let copy = format!("inputs/{}/{name}", hex::encode(&Sha256::digest(&text)[..8]));
            self.files.insert(copy.clone(), text.into());
            self.kept_as.insert(path.clone(), copy);
        }
        let copy = &self.kept_as[path];
        *path = format!("../../{copy}");
        Ok(Rc::clone(&self.files[copy]))
    }

    pub fn positions(&mut self, path: &mut String) -> Result<Rc<[Position]>> {
        let given = self.folder.join(&path).display().to_string();
        let text = self.file(path).context(given.clone())?;
        if !self.positions.contains_key(path) {
            self.positions.insert(path.clone(), positions::read(&text).context(given)?.into());
        }
        Ok(Rc::clone(&self.positions[path]))
    }

    /// Also rewrites `device` in its resolved form.
    pub fn profile(&mut self, device: &mut Device) -> Result<Rc<Profile>> {
        let given = format!("{device:?}");
        if !self.profiles.contains_key(&given) {
            let mut resolved = device.clone();
            let profile = Rc::new(self.load(&mut resolved)?);
            self.profiles.insert(given.clone(), (resolved, profile));
        }
        let (resolved, profile) = &self.profiles[&given];
        *device = resolved.clone();
        Ok(Rc::clone(profile))
    }

    fn load(&mut self, device: &mut Device) -> Result<Profile> {
        match device {
            Device::Named(name) => {
                if let Some(profile) = devices::builtin(name, &self.folder)? {
                    *name = profile.name().to_owned();
                    return Ok(profile);
                }
                *device = Device::Measured(Measurements { file: name.clone(), extends: None, clock: None });
                self.load(device)
            }
            Device::Measured(Measurements { file, extends, clock }) => {
                let path = self.folder.join(&file);
                let text = self.file(file).with_context(|| path.display().to_string())?;
                devices::import(
                    &path,
                    &text,
                    &ImportOptions { extends: extends.clone(), clock_hz: clock.map(|clock| clock.0) },
                )
            }
        }
    }
}
