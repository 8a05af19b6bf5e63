//! `pqsim validate`: the whole report, the files that users give it, and that its checks can fail.

mod inputs;
mod spoiled;

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::campaign::browser;
use crate::support::{Row, Sandbox, read_csv};

/// NIST's vectors, which are kept beside the repository, or a visible skip.
#[allow(clippy::explicit_write, reason = "`eprintln!` is captured")]
fn nist_vectors() -> Option<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/reference/acvp");
    if !folder.is_dir() {
        writeln!(std::io::stderr(), "\nSKIP: NIST's vectors: there is no ../shared/reference/acvp").unwrap();
    }
    Some(folder).filter(|folder| folder.is_dir())
}

/// The exit status, and the rows of `validation.csv`.
fn validate(sandbox: &Sandbox, flags: &[&str]) -> (Option<i32>, Vec<Row>) {
    let output = sandbox.pqsim(&[&["validate", "--out", "out"], flags].concat());
    assert!(sandbox.path("out/validation.html").exists(), "{}", String::from_utf8_lossy(&output.stderr));
    (output.status.code(), read_csv(sandbox.path("out/validation.csv")))
}

fn checks_with<'a>(rows: &'a [Row], verdict: &str) -> Vec<&'a str> {
    rows.iter().filter(|row| row.text("verdict") == verdict).map(|row| row.text("check")).collect()
}

#[test]
#[allow(clippy::explicit_write, reason = "`eprintln!` is captured")]
fn every_check_passes_and_the_page_draws() {
    let (sandbox, vectors) = (Sandbox::new(), nist_vectors());
    let flags = vectors.iter().flat_map(|folder| ["--vectors", folder.to_str().unwrap()]);
    let (status, rows) = validate(&sandbox, &flags.collect::<Vec<_>>());
    let told = |verdict: &str| {
        let rows =
            rows.iter().filter(|row| row.text("verdict") == verdict && row.text("section") != "measurements");
        rows.map(|row| format!("{}: {}", row.text("check"), row.text("observed"))).collect::<Vec<_>>()
    };
    assert_eq!((status, told("fail")), (Some(0), vec![]));
    told("skipped").iter().for_each(|reason| writeln!(std::io::stderr(), "\nSKIP: {reason}").unwrap());

    let count = |section: &str, verdict: &str| {
        rows.iter().filter(|row| (row.text("section"), row.text("verdict")) == (section, verdict)).count()
    };
    assert_eq!(
        (count("esp32-p4", "pass"), count("estimates", "pass"), count("fragmentation", "pass")),
        (5, 4, 18)
    );
    assert_eq!(count("cryptography", "pass"), if vectors.is_some() { 26 } else { 0 });
    assert!(count("claims", "info") >= 12 && count("claims", "pass") == 0);
    for row in rows.iter().filter(|row| row.text("verdict") == "pass") {
        assert!(row.columns().all(|column| !row.text(column).is_empty()), "{}", row.text("check"));
    }
    // What the manual says of the estimator.
    for row in
        rows.iter().filter(|row| row.text("section") == "estimates" && row.text("check").ends_with("error"))
    {
        assert!(row.text("observed").ends_with("(better)"), "{}", row.text("check"));
    }
    if let Some(page) = browser::open(&sandbox.path("out/validation.html")) {
        assert!(page.plots >= 8 && page.text.contains("Not validated"));
    }
}
