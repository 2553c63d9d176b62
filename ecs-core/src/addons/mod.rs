//! What is built on the core. The core imports none of it.

pub mod reflect;

pub(crate) mod save;
pub(crate) mod snapshot;

pub mod mods;
pub(crate) mod replication;
#[cfg(feature = "proptest")]
pub mod strategies;
