//! What is built on the core, each behind the Cargo feature of its name. The core imports none of it.

// From the bottom up. `encoding`, `queues` and `restore` are no add-ons, but code that several of them share.
#[cfg(any(feature = "state-hash", feature = "replication"))]
mod encoding;
#[cfg(feature = "reflect")]
pub mod reflect;
#[cfg(feature = "scene")]
pub(crate) mod scene;
#[cfg(feature = "proptest")]
pub mod strategies;

#[cfg(feature = "mods")]
pub mod mods;
#[cfg(feature = "state-hash")]
mod queues;
#[cfg(feature = "replication")]
pub(crate) mod replication;
#[cfg(feature = "state-hash")]
pub(crate) mod state_hash;

#[cfg(any(feature = "snapshot", feature = "save"))]
mod restore;

#[cfg(feature = "save")]
pub(crate) mod save;
#[cfg(feature = "snapshot")]
pub(crate) mod snapshot;
