//! The `pqsim` command.

mod costs;
mod failure;
mod table;

use std::process::ExitCode;

use clap::Parser;

use failure::Failure;

/// What post-quantum cryptography does to your network, on your hardware
#[derive(Debug, Parser)]
#[command(version)]
enum Command {
    #[command(flatten)]
    Costs(costs::Command),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Costs(command) => command.execute(),
    };
    let (status, error) = match outcome {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Failed(error)) => (1, error),
        Err(Failure::BadInput(error)) => (2, error),
    };
    eprintln!("error: {error:#}");
    ExitCode::from(status)
}
