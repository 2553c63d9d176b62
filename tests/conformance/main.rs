//! The ports against the results of the game's own logic.

mod data;
mod flow_utils;
mod scenarios;
mod weather;
