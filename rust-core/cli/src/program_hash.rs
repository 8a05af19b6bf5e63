//! What tells one build of a user's program from another.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use pqsim_sim::settings::Program;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

/// The kinds of file that describe an OMNeT++ project, its roads and its buildings.
const PROJECT_FILES: [&str; 5] = ["ini", "ned", "xml", "cfg", "sumocfg"];
const MOST_FILES: usize = 100_000;

/// A hash of the program and of the libraries that it loads, or of a project's files and libraries.
pub fn of(program: &Program) -> Result<String> {
    let mut hash = Sha256::new();
    let binaries = program.command.iter().chain(program.libraries.iter().flat_map(|list| &list.0));
    for file in binaries.clone().map(PathBuf::from).chain(project_files(program)?) {
        hash.update(Sha256::digest(
            fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?,
        ));
    }
    // A simulator's libraries are too large to read for every run.
    for library in binaries.flat_map(|binary| libraries(binary)) {
        let file = library.metadata()?;
        hash.update(format!("{} {:?}", file.len(), file.modified()?));
    }
    Ok(hex::encode(&hash.finalize()[..8]))
}

/// A script has none.
fn libraries(binary: &str) -> Vec<PathBuf> {
    let listing = Command::new("ldd").arg(binary).stdin(Stdio::null()).output().map(|output| output.stdout);
    let path = |line: &str| Some(PathBuf::from(line.split_once(" => ")?.1.rsplit_once(" (")?.0));
    // The system's own differ between the machines of a cluster.
    let is_own =
        |path: &PathBuf| path.is_file() && !path.starts_with("/lib") && !path.starts_with("/usr/lib");
    String::from_utf8_lossy(&listing.unwrap_or_default()).lines().filter_map(path).filter(is_own).collect()
}

fn project_files(program: &Program) -> Result<Vec<PathBuf>> {
    let beside = program.ini.iter().filter_map(|ini| Path::new(ini).parent());
    let mut files = Vec::new();
    for folder in beside.chain(program.ned.iter().flat_map(|list| &list.0).map(Path::new)) {
        let holds_results =
            |path: &Path| path != folder && (path.ends_with("results") || path.join("runs").is_dir());
        let entries = WalkDir::new(folder)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| !holds_results(entry.path()));
        for (count, entry) in entries.enumerate() {
            ensure!(
                count < MOST_FILES,
                "{} has more than {MOST_FILES} files; give the project a folder of its own",
                folder.display()
            );
            let path = entry?.into_path();
            let describes =
                path.extension().is_some_and(|end| PROJECT_FILES.iter().any(|known| end == *known));
            files.extend((describes && path.is_file()).then_some(path));
        }
    }
    Ok(files)
}
