//! The scheduler and its containers, on real threads.

#![cfg(not(loom))]

#[macro_use]
mod common;

mod chaos;
mod conflicts;
mod disposal;
mod distant;
mod handles;
mod host_api;
mod host_threads;
mod lanes;
mod lists;
mod loops;
mod panics;
mod recording;
mod recycling;
mod struct_jobs;
mod workers;
