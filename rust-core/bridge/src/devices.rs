//! A device as users name it: a built-in profile, or a measurement file.

use std::path::Path;

use anyhow::{Context, Result, bail};
use pqsim_core::device::{ImportOptions, Profile};

use crate::files::{MAX_CSV_BYTES, read_text};

/// `None` if `name` is a file's, relative to `folder`.
pub fn builtin(name: &str, folder: &Path) -> Result<Option<Profile>> {
    match Profile::builtin(name) {
        Err(unknown) if !name.contains(['.', '/']) && !folder.join(name).is_file() => {
            bail!("{unknown}, and no file has that name")
        }
        found => Ok(found.ok()),
    }
}

/// The profile takes the file's name, whose extension keeps it apart from the built-in ones.
pub fn import(path: &Path, text: &str, options: &ImportOptions) -> Result<Profile> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    Profile::from_measurements(&name, text, options).with_context(|| path.display().to_string())
}

pub fn load(device: &Path, options: &ImportOptions) -> Result<Profile> {
    let name = device.to_string_lossy();
    match builtin(&name, Path::new(""))? {
        Some(profile) if *options == ImportOptions::default() => Ok(profile),
        Some(_) => {
            bail!("--extends and --clock are for measurement files, and `{name}` is a built-in profile")
        }
        None => import(device, &read_text(device, MAX_CSV_BYTES).context(name.into_owned())?, options),
    }
}
