//! The scheduler under every interleaving that loom can find.

#![cfg(loom)]

mod model;

mod batches;
mod completion;
mod dependencies;
mod host;
mod panics;
mod shutdown;
mod sleep;
