//! Which of a world's entities are replicas of a server's.

use std::collections::BTreeMap;
use std::sync::Weak;

use ashlar_macros::{Resource, State};

use crate::id::Entity;

/// One list for each replication client. It is a resource, so a restore or a load brings back the
/// lists that belong to the entities which it brings back. Every world knows the type, so a
/// client's save loads before there is a client.
#[derive(Resource, Clone, Default)]
#[resource(name = "ashlar::Replicas")]
pub(crate) struct ReplicaLists {
    pub(crate) lists: Vec<ReplicaList>,
}

#[derive(State, Clone, Debug, Default)]
pub(crate) struct ReplicaList {
    /// The hash of the replicated types' names.
    pub(crate) types: u64,
    /// The hash of every change so far, so that two lists are compared in one step.
    pub(crate) revision: u64,
    /// By the index of the server's entity: its version, and its replica.
    pub(crate) replicas: BTreeMap<u32, (u32, Entity)>,
    /// The client that keeps the list. After a load there is none.
    #[state(skip)]
    pub(crate) keeper: Weak<()>,
}
