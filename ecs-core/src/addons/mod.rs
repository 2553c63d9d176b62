//! What is built on the core, each behind the Cargo feature of its name. The core imports none of it.

// From the bottom up. `encoding` and `restore` are no add-ons, but code that several of them share.
#[cfg(any(feature = "state-hash", feature = "replication"))]
#[forbid(unsafe_code)]
mod encoding;
#[cfg(feature = "reflect")]
#[forbid(unsafe_code)]
pub mod reflect;
#[cfg(feature = "proptest")]
#[forbid(unsafe_code)]
pub mod strategies;

#[cfg(feature = "mods")]
#[forbid(unsafe_code)]
pub mod mods;
#[cfg(feature = "replication")]
#[forbid(unsafe_code)]
pub(crate) mod replication;
#[cfg(feature = "state-hash")]
#[forbid(unsafe_code)]
pub(crate) mod state_hash;

#[cfg(any(feature = "snapshot", feature = "save"))]
#[forbid(unsafe_code)]
mod restore;

#[cfg(feature = "save")]
#[forbid(unsafe_code)]
pub(crate) mod save;
#[cfg(feature = "snapshot")]
#[forbid(unsafe_code)]
pub(crate) mod snapshot;
