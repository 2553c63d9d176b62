//! Faults that once gave a wrong result with no error. `docs/testing.md` says what each id means.

mod commands;
mod counters;
mod dependencies;
mod files;
mod layouts;
mod prefabs;
mod replication;
