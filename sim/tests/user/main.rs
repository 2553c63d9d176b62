//! Scenario files and the `ashlar` command, as their users meet them.

mod bad_input;
mod command_line;
mod reading;
mod sample;
