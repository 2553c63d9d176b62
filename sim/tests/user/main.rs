//! Scenario files and the `ashlar` command, as their users meet them.

mod bad_input;
mod command_line;
mod folder;
mod reading;
mod sample;
mod saves;
