//! Saves: their format, their files, and loading them into a program that has changed.

mod additions;
mod comparing;
mod everything;
mod evolution;
mod files;
mod format;
mod lists;
mod memory;
mod refusals;
mod rings;
