//! Ashlar for C and C++. The interface is `include/ashlar.h`, and the manual's `docs/embedding.md` explains it.
//!
//! For Rust there is one thing here: [`SharedMod`] loads a mod that was written against that header.

// Every `unsafe` block of this crate rests on the rules that open the header, which are the caller's
// to keep: a pointer is null or leads to what its type and its count say, a handle is one that the
// library gave and that has not ended, and a callback returns normally. Where a parameter is a
// reference, those rules are what make it valid.
#![allow(unsafe_code)]

// From the bottom up: each module uses only those before it.
mod status;

mod arguments;

mod scheduler;

mod world;

mod types;

mod commands;
mod entities;
mod lookups;
mod snapshots;

mod batch;

mod queries;

mod jobs;
mod systems;

mod hooks;

mod library_file;
mod table;

mod shared_mod;

pub use shared_mod::{OpenError, SharedMod};
