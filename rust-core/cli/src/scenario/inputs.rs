//! The files and profiles that a scenario names, each read once however many runs use it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result};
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
    profiles: BTreeMap<String, Rc<Profile>>,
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
        let key = |device: &Device| format!("{device:?}");
        let profile = match device {
            Device::Named(name) => {
                match self.profiles.get(name).cloned().map_or_else(|| Profile::builtin(name).map(Rc::new), Ok)
                {
                    Ok(profile) => {
                        self.profiles.insert(name.clone(), Rc::clone(&profile));
                        *name = profile.name().to_owned();
                        return Ok(profile);
                    }
                    Err(unknown) if !name.contains(['.', '/']) && !self.folder.join(&name).is_file() => {
                        return Err(unknown.into());
                    }
                    Err(_) => {
                        *device =
                            Device::Measured(Measurements { file: name.clone(), extends: None, clock: None });
                        return self.profile(device);
                    }
                }
            }
            Device::Measured(Measurements { file, extends, clock }) => {
                let given = self.folder.join(&file);
                let options =
                    ImportOptions { extends: extends.clone(), clock_hz: clock.map(|clock| clock.0) };
                let text = self.file(file).with_context(|| given.display().to_string())?;
                if let Some(profile) = self.profiles.get(&key(device)) {
                    return Ok(Rc::clone(profile));
                }
                let name = given.file_stem().unwrap_or_default().to_string_lossy();
                Rc::new(
                    Profile::from_measurements(&name, &text, &options)
                        .with_context(|| given.display().to_string())?,
                )
            }
        };
        self.profiles.insert(key(device), Rc::clone(&profile));
        Ok(profile)
    }
}
