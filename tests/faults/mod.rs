//! Faults that once gave a wrong result with no error. `docs/testing.md` says what each id means.

mod commands;
mod common;
mod containers;
mod counters;
mod dependencies;
mod fields;
mod files;
mod groups;
mod layouts;
mod loading;
mod local;
mod managed;
mod mods;
mod prefabs;
mod remapping;
mod replication;
mod saves;
mod time;
