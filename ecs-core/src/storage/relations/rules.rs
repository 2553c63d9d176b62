//! The relations that a store has met, with their types erased.

use std::ops::Range;

use ashlar_jobs::host::RecycledVec;

use super::list::ListIndex;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::map::Map;
use crate::raw::{ErasedSlice, TypeIndex, TypeKey};
use crate::storage::Store;

/// One relation's types in one store.
#[derive(Clone, Copy)]
pub(super) struct Sides {
    pub(super) links: TypeIndex,
    pub(super) sources: TypeIndex,
    pub(super) rules: &'static dyn Rules,
}

#[derive(Default)]
pub(crate) struct Relations {
    /// Those that an archetype has, in the order of their names.
    pub(super) known: Vec<Sides>,
    /// By the type of the list, and its target.
    pub(super) indices: Map<(TypeIndex, Entity), ListIndex>,
    /// Counts the links that were dropped, and the sources that were destroyed, by the engine.
    pub(crate) policies_applied: u64,
}

impl Relations {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.known.is_empty()
    }

    /// For when the lists have been replaced.
    pub(crate) fn forget_indices(&mut self) {
        self.indices.clear();
    }
}

/// What is left to do once every relation's lists are right.
#[derive(Default)]
pub(super) struct Fallout {
    /// The relation, the source and the target of each link that is to go.
    pub(super) dropped: RecycledVec<(Sides, Entity, Entity)>,
    pub(super) destroyed: RecycledVec<Entity, 4>,
    pub(super) errors: Vec<Error>,
}

/// What only a relation's Rust type can do.
pub(super) trait Rules: Sync {
    fn links_key(&self) -> &'static TypeKey;

    fn sources_key(&self) -> &'static TypeKey;

    /// One round of every relation's upkeep. It is here so that only users of relations compile it.
    fn round(&self, store: &mut Store, entries: Range<usize>, errors: &mut Vec<Error>);

    /// The whole round for one added link, if all that it needs is to be listed. Otherwise this does
    /// nothing and gives false.
    fn list_added(&self, store: &mut Store, sides: Sides, source: Entity) -> bool;

    /// Brings the lists in step with these entries of the log.
    fn keep(&self, store: &mut Store, sides: Sides, entries: Range<usize>, fallout: &mut Fallout);

    /// Takes a source's links to these targets away. False if it has none.
    fn unrelate(&self, store: &mut Store, source: Entity, targets: &[Entity]) -> Result<bool>;

    /// Plays a recorded `relate` if `value` is a link, and `unrelate` if it is a `Sources`, which
    /// then names the target.
    fn play(&self, store: &mut Store, source: Entity, value: ErasedSlice) -> Result<()>;

    /// Refuses to give `source` this value, of either side, if that would close a cycle.
    fn refuse_cycle(&self, store: &Store, source: Entity, value: ErasedSlice) -> Result<()>;

    fn each_source(
        &self,
        store: &Store,
        sides: Sides,
        target: Entity,
        visit: &mut dyn FnMut(Entity),
    );

    /// Puts a target's list in the order of another, which `order` is. `index` is their type's.
    #[cfg(feature = "replication")]
    fn reorder(&self, store: &mut Store, index: TypeIndex, target: Entity, order: ErasedSlice);

    /// Makes null each link by which one of these new entities would be a part of a prefab.
    fn detach_from_prefabs(&self, store: &mut Store, sides: Sides, instances: &[Entity]);

    fn check(&self, store: &Store, sides: Sides) -> Result<()>;
}

/// `None` unless the type is one side of a relation.
#[inline(always)]
pub(super) fn rules_of(key: &TypeKey) -> Option<&'static dyn Rules> {
    (key.relation?.rules)().downcast_ref::<&'static dyn Rules>().copied()
}
