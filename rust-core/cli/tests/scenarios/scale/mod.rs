//! The engine's shortcuts change no result.

mod cache;
mod channel;

use std::fs;

use serde_json::Value;

use crate::support::{Run, Sandbox};

/// Runs a scenario with each value of an `engine` key, and checks that every table and the capture are the same.
fn run_both_ways(scenario: &str, settings: &[&str], key: &str, values: [&str; 2]) -> Vec<[Run; 2]> {
    let sandbox = Sandbox::new();
    let [first, second] = values.map(|value| {
        let engine = format!("engine.{key}={value}");
        sandbox.run(value, scenario, &[settings, &[&engine]].concat())
    });
    assert!(!first.is_empty() && first.len() == second.len());
    let pairs: Vec<_> = first.into_iter().zip(second).map(<[Run; 2]>::from).collect();
    for [one, other] in &pairs {
        assert_eq!(manifest(one)["results"], manifest(other)["results"], "{settings:?}");
        for file in fs::read_dir(&one.folder).unwrap().map(|entry| entry.unwrap().path()) {
            if file.extension().is_some_and(|extension| extension == "csv" || extension == "pcap") {
                let twin = other.folder.join(file.file_name().unwrap());
                assert!(fs::read(&file).unwrap() == fs::read(twin).unwrap(), "{file:?} with {settings:?}");
            }
        }
    }
    pairs
}

fn manifest(run: &Run) -> Value {
    serde_json::from_slice(&fs::read(run.folder.join("manifest.json")).unwrap()).unwrap()
}
