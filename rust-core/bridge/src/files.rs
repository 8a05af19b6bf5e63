//! Reading users' files within a limit, and writing ours in one step.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

pub const MAX_CSV_BYTES: u64 = pqsim_core::sheet::MAX_BYTES as u64;

pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    let file = File::open(path).context("cannot open the file")?;
    let too_large = || format!("the file is larger than the limit of {} MiB", limit >> 20);
    ensure!(file.metadata()?.len() <= limit, too_large());
    // A pipe has no length to check beforehand.
    let text = std::io::read_to_string(file.take(limit + 1)).context("cannot read the file as UTF-8 text")?;
    ensure!(text.len() as u64 <= limit, too_large());
    Ok(text)
}

pub fn create_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))
}

/// No reader ever meets half a file.
pub fn write_file(path: &Path, text: &str) -> Result<()> {
    let draft = path.with_extension(format!("{}.partial", std::process::id()));
    fs::write(&draft, text)
        .and_then(|()| fs::rename(&draft, path))
        .with_context(|| format!("cannot write {}", path.display()))
}
