//! The `ashlar` command.

mod city_summary;
mod diff;
mod event_log;
mod failure;
mod files;
mod inspect;
mod interrupt;
mod list;
mod modding;
mod named_mod;
mod observers;
mod options;
mod progress;
mod report;
mod run;
mod speed;
mod summary;
mod trace;
mod units;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::failure::Failure;

/// Runs a city on the Ashlar ECS.
#[derive(Parser)]
#[command(name = "ashlar", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Runs a scenario or a save, and prints a summary that ends with the state hash
    #[command(
        after_help = "Exit status: 0 when done, 2 for bad input or usage, 130 after Ctrl-C, 1 for \
                      any other failure. Ctrl-C ends the run at a frame's end, and still \
                      writes its outputs."
    )]
    Run(Box<options::Options>),

    /// Lists the bundled mods, and the city's systems and components
    List,

    /// Lists a save's archetypes, chunks and memory, or shows one entity's fields
    Inspect(inspect::Options),

    /// Names the first entities, components and fields in which two saves differ
    #[command(
        after_help = "Exit status: 0 if they are equal, 1 if they differ, 2 for any failure."
    )]
    Diff(diff::Options),
}

fn main() -> ExitCode {
    let outcome = match Arguments::try_parse() {
        Ok(Arguments { command: Command::Run(options) }) => run::run(&options),
        Ok(Arguments { command: Command::List }) => list::run().map(|()| ExitCode::SUCCESS),
        Ok(Arguments { command: Command::Inspect(options) }) => {
            inspect::run(&options).map(|()| ExitCode::SUCCESS)
        }
        Ok(Arguments { command: Command::Diff(options) }) => {
            return match diff::run(&options) {
                Ok(diff::Verdict::Equal) => ExitCode::SUCCESS,
                Ok(diff::Verdict::Different) => ExitCode::FAILURE,
                Err(failure) => {
                    failure.report();
                    ExitCode::from(2)
                }
            };
        }
        Err(usage) if usage.use_stderr() => usage.exit(),
        // `exit` would report success even if the help could not be written.
        Err(help) => help
            .print()
            .map(|()| ExitCode::SUCCESS)
            .map_err(|cause| Failure::Output { destination: "the help".to_owned(), cause }),
    };
    outcome.unwrap_or_else(|failure| {
        failure.report();
        failure.exit_code()
    })
}
