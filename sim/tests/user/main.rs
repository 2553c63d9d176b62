//! Scenario files and the `ashlar` command, as their users meet them.

mod bad_input;
#[cfg(unix)]
mod browser;
mod command_line;
mod folder;
mod mods;
mod outputs;
mod reading;
mod sample;
mod saves;
#[cfg(unix)]
mod terminal;
