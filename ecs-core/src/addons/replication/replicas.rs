//! Which entity of a client's world stands for which of the server's.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use ashlar_macros::{Resource, State};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::error::Result;
use crate::id::Entity;
use crate::manager::EntityManager;
use crate::map::Map;

/// One list for each replication client. It is a resource, so a restore or a load brings back the
/// lists that belong to the entities which it brings back. A load registers the type, so a
/// client's save loads before there is a client.
#[derive(Resource, Clone, Default)]
#[resource(name = "ashlar::Replicas")]
pub(crate) struct ReplicaLists {
    lists: Vec<ReplicaList>,
}

#[derive(State, Clone, Debug, Default)]
struct ReplicaList {
    /// The hash of the replicated types' names.
    types: u64,
    /// The hash of every change so far, so that two lists are compared in one step.
    revision: u64,
    /// By the index of the server's entity: its version, and its replica.
    replicas: BTreeMap<u32, (u32, Entity)>,
    /// The client that owns the list. After a load there is none.
    #[state(skip)]
    owner: Weak<()>,
}

/// The client's copy of its [list in the world](ReplicaLists). The world's is the true one: after a
/// restore, an id in this copy may belong to any other entity.
#[derive(Clone, Debug)]
pub(super) struct Replicas {
    list: ReplicaList,
    /// By replica.
    originals: Map<Entity, Entity>,
    /// The index of the list among the world's.
    list_index: usize,
    /// Stands for the client and its clones, and tells others whether any of them is left.
    owner: Arc<()>,
}

impl Replicas {
    /// `types` is the hash of the replicated types' names.
    pub(super) fn new(types: u64) -> Self {
        let list = ReplicaList { types, ..Default::default() };
        Self { list, originals: Map::default(), list_index: 0, owner: Arc::new(()) }
    }

    /// The indices of the server's entities that have one.
    pub(super) fn indices(&self) -> impl Iterator<Item = u32> {
        self.list.replicas.keys().copied()
    }

    /// The version of the server's entity at an index, and its replica.
    pub(super) fn at(&self, index: u32) -> Option<(u32, Entity)> {
        self.list.replicas.get(&index).copied()
    }

    pub(super) fn replica_of(&self, original: Entity) -> Option<Entity> {
        let (version, replica) = self.at(original.index)?;
        (version == original.version).then_some(replica)
    }

    pub(super) fn original_of(&self, replica: Entity) -> Option<Entity> {
        self.originals.get(&replica).copied()
    }

    /// Makes this equal to the world's list. True if it was not, as after a restore or a load.
    pub(super) fn follow(&mut self, world: &mut EntityManager) -> Result<bool> {
        let is_own = |list: &ReplicaList| list.owner.as_ptr() == Arc::as_ptr(&self.owner);
        let Ok(ReplicaLists { lists }) = world.resource() else {
            world.insert_resource(ReplicaLists::default())?;
            return self.follow(world);
        };
        let is_same = |list: &ReplicaList| is_own(list) && list.revision == self.list.revision;
        if lists.get(self.list_index).is_some_and(is_same) {
            return Ok(false);
        }

        // If the world has no list of this client's, it takes over a list that was loaded, or whose client is gone.
        let ReplicaLists { lists } = world.resource_mut()?;
        let is_free =
            |list: &ReplicaList| list.types == self.list.types && list.owner.strong_count() == 0;
        let found = (lists.iter().position(is_own))
            .or(lists.get(self.list_index).is_some_and(is_free).then_some(self.list_index))
            .or(lists.iter().position(is_free));
        self.list_index = found.unwrap_or_else(|| {
            lists.push(ReplicaList { types: self.list.types, ..Default::default() });
            lists.len() - 1
        });
        let list = &mut lists[self.list_index];
        list.owner = Arc::downgrade(&self.owner);
        self.originals.clear();
        // A forged save can list an entity twice.
        list.replicas.retain(|&index, &mut (version, replica)| {
            let original = Entity { index, version };
            *self.originals.entry(replica).or_insert(original) == original
        });
        self.list = list.clone();
        Ok(true)
    }

    /// Gives an index a version and a replica, or none, here and in the world that it has followed.
    pub(super) fn set(
        &mut self,
        world: &mut EntityManager,
        index: u32,
        entry: Option<(u32, Entity)>,
    ) -> Result<()> {
        let (version, replica) = entry.unwrap_or((0, Entity::NULL));
        let words = [index, version, replica.index, replica.version].map(u32::to_le_bytes);
        let revision = xxh3_64_with_seed(words.as_flattened(), self.list.revision);
        let change = |list: &mut ReplicaList| {
            list.revision = revision;
            match entry {
                Some(entry) => list.replicas.insert(index, entry),
                None => list.replicas.remove(&index),
            }
        };
        change(&mut world.resource_mut::<ReplicaLists>()?.lists[self.list_index]);
        if let Some((_, earlier)) = change(&mut self.list) {
            self.originals.remove(&earlier);
        }
        self.originals.extend(entry.map(|_| (replica, Entity { index, version })));
        Ok(())
    }
}
