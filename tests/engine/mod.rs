//! What Ashlar promises beyond the rules of DOTS.

mod concurrency;
mod conveniences;
mod described;
mod fields;
mod gate;
mod growth;
mod hazards;
mod intervals;
mod kept_digests;
mod loops;
mod managed;
mod misuse;
mod panics;
mod placeholders;
mod rare_types;
mod replication;
mod resources;
mod shared_values;
mod snapshots;
mod state_hash;
mod strategies;
mod structure;
mod systems;
