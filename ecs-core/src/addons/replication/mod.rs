//! Keeping a client's world like a server's, over a link that loses, repeats and reorders.
//!
//! A delta is not a list of changes. It has the present state of whatever has changed since some
//! tick, and the events since then. So it suits a client at that tick or any later one, and a newer
//! delta replaces an older.

// From the bottom up: each module uses only those before it.
mod generation;
mod replicas;
mod role;
mod values;

mod acknowledgement;
mod events;
mod types;

mod delta;

mod received;
mod shadow;

mod mirror;
mod server;

mod client;

pub use acknowledgement::Acknowledgement;
pub use client::{DeltaOutcome, ReplicationClient};
pub(crate) use replicas::ReplicaLists;
pub use role::Role;
pub use server::ReplicationServer;
