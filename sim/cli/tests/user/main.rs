//! Scenario files and the `ashlar` command, as their users meet them.

mod bad_input;
#[cfg(unix)]
mod browser;
mod command_line;
mod folder;
mod mods;
#[cfg(target_os = "linux")]
mod mods_in_c;
mod outputs;
mod reading;
mod sample;
mod saves;
#[cfg(unix)]
mod terminal;
