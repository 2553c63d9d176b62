//! The store's parts, and its bookkeeping of types, archetypes and chunks.

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};

use super::archetype::{Archetype, ArchetypeId, Member, window_columns};
use super::archetype_set::ArchetypeSet;
use super::chunk::{Chunk, ChunkId};
use super::create::{BundlePlan, PlanId};
use super::entities::{Entities, Location, Record, locate};
use super::epochs::Epoch;
use super::free_set::FreeSet;
use super::shared::SharedValues;
use super::slab_pools::{PoolId, SlabPools};
use super::stamp::{Stamp, Version};
use super::table::{Table, TableView};
use crate::error::{Error, Result};
use crate::id::{Entity, EntityArchetype, WorldId};
use crate::map::Map;
use crate::raw::{Boxed, TypeIndex, TypeKey, TypeList, TypeMap, TypeRegistry};

pub(crate) struct Store {
    pub(super) id: WorldId,
    pub(super) types: TypeRegistry,
    /// What a write is stamped with.
    pub(super) now: Stamp,
    /// What the dirty epochs in stamps count from.
    pub(super) epoch_base: Epoch,
    pub(super) entities: Entities,
    /// Indexed by type. A type that no archetype has may lie past the end.
    pub(super) tables: Vec<Table>,
    pub(super) archetypes: Vec<Archetype>,
    /// Those that have a place, in the order of iteration.
    pub(super) order: Vec<ArchetypeId>,
    /// Those that have a chunk.
    pub(super) occupied: ArchetypeSet,
    pub(super) chunks: Vec<Chunk>,
    pub(super) bundle_plans: Vec<BundlePlan>,
    pub(super) bundle_plan_by_type: TypeMap<PlanId>,
    pub(super) shared_values: Map<TypeIndex, SharedValues>,
    /// Managed values that have left their rows, and are dropped once the change is over.
    pub(super) retired_values: VecDeque<Boxed>,
    archetype_by_types: Map<Box<[TypeIndex]>, ArchetypeId>,
    pub(super) free_chunks: FreeSet,
    pub(super) chunks_in_use: usize,
    /// Rises whenever a chunk is made, freed or re-labelled.
    pub(super) chunk_turnover: u64,
    pub(super) slabs: SlabPools,
    /// Archetypes that differ only by tags share their slabs.
    slab_pool_by_columns: Map<(Box<[TypeIndex]>, usize), PoolId>,
}

impl Store {
    pub(crate) fn new(id: WorldId) -> Self {
        Self {
            id,
            types: TypeRegistry::new(),
            now: Stamp { change_version: Version::new(1), dirty_epoch: 1 },
            epoch_base: Epoch::NEVER,
            entities: Entities::new(Epoch::FIRST),
            tables: Vec::new(),
            archetypes: Vec::new(),
            order: Vec::new(),
            occupied: ArchetypeSet::default(),
            chunks: Vec::new(),
            bundle_plans: Vec::new(),
            bundle_plan_by_type: TypeMap::default(),
            shared_values: Map::default(),
            retired_values: VecDeque::new(),
            archetype_by_types: Map::default(),
            free_chunks: FreeSet::default(),
            chunks_in_use: 0,
            chunk_turnover: 0,
            slabs: SlabPools::default(),
            slab_pool_by_columns: Map::default(),
        }
    }

    #[inline]
    pub(crate) fn id(&self) -> WorldId {
        self.id
    }
    #[inline]
    pub(crate) fn types(&self) -> &TypeRegistry {
        &self.types
    }
    #[inline]
    pub(crate) fn now(&self) -> Stamp {
        self.now
    }
    #[inline]
    pub(crate) fn set_version(&mut self, version: Version) {
        self.now.change_version = version;
    }
    #[inline(always)]
    pub(crate) fn register(&mut self, key: &TypeKey) -> Result<TypeIndex> {
        self.types.register(key)
    }
    pub(crate) fn register_all(&mut self, keys: &[&TypeKey]) -> Result<TypeList> {
        self.types.register_all(keys)
    }
    pub(crate) fn set_managed_info(&mut self, index: TypeIndex, info: crate::raw::ManagedInfo) {
        self.types.set_managed_info(index, info)
    }

    #[inline]
    pub(crate) fn records(&self) -> &[Record] {
        self.entities.records()
    }

    pub(crate) fn entity_count(&self) -> usize {
        self.entities.alive()
    }

    #[inline]
    pub(crate) fn locate(&self, entity: Entity) -> Result<Location> {
        locate(self.records(), entity).ok_or_else(|| Error::not_alive(entity))
    }

    #[inline]
    pub(crate) fn table(&self, index: TypeIndex) -> TableView<'_> {
        self.tables.get(index.as_usize()).map(Table::view).unwrap_or_default()
    }

    /// The type's index, if the entity at `location` has it.
    #[inline]
    pub(crate) fn find_in(&self, location: Location, key: &TypeKey) -> Option<TypeIndex> {
        self.types.find(key).filter(|&index| self.table(index).column(location.chunk()).is_some())
    }

    #[inline]
    pub(crate) fn chunks(&self) -> &[Chunk] {
        &self.chunks
    }

    #[inline]
    pub(crate) fn chunk_turnover(&self) -> u64 {
        self.chunk_turnover
    }

    #[inline]
    pub(crate) fn archetypes(&self) -> &[Archetype] {
        &self.archetypes
    }

    #[inline]
    pub(crate) fn occupied_archetypes(&self) -> &ArchetypeSet {
        &self.occupied
    }

    #[inline]
    pub(crate) fn archetype_of_chunk(&self, id: ChunkId) -> &Archetype {
        &self.archetypes[self.chunks[id.as_usize()].archetype.as_usize()]
    }

    /// Drops the managed values that the last changes removed. If destructors panic, the store
    /// is whole, the others are still dropped, and the first panic goes on to the caller (H7).
    #[inline]
    pub(crate) fn drop_retired_values(&mut self) {
        if !self.retired_values.is_empty() {
            self.drop_each_retired_value();
        }
    }

    #[inline(never)]
    fn drop_each_retired_value(&mut self) {
        drop_each(self.retired_values.drain(..));
    }

    /// Retires a value that a failed change was given, and passes the error on. An error that is
    /// being returned would leak if the value were dropped then, and panicked.
    #[cold]
    pub(super) fn refuse_value<T>(&mut self, value: Boxed, error: Error) -> Result<T> {
        self.retired_values.push_back(value);
        Err(error)
    }

    pub(crate) fn archetype_handle(&self, id: ArchetypeId) -> EntityArchetype {
        EntityArchetype { world: self.id, index: id.0 }
    }

    #[inline]
    pub(crate) fn archetype_id(&self, handle: EntityArchetype) -> Result<ArchetypeId> {
        if handle.world != self.id || handle.index as usize >= self.archetypes.len() {
            return Err(Error::WrongWorld { what: "archetype" });
        }
        Ok(ArchetypeId(handle.index))
    }

    /// The archetype of types that a user has named.
    pub(crate) fn archetype_named(&mut self, keys: &[&TypeKey]) -> Result<ArchetypeId> {
        self.unused_archetype_named(keys).inspect(|&id| self.give_place(id))
    }

    /// The same for `count` zeroed entities. If they would be refused, nothing shows.
    pub(crate) fn archetype_for_zeroed(
        &mut self,
        keys: &[&TypeKey],
        count: usize,
    ) -> Result<ArchetypeId> {
        let id = self.unused_archetype_named(keys)?;
        self.types.check_zeroable(self.archetypes[id.as_usize()].first_managed)?;
        self.check_room(id, count)?;
        self.give_place(id);
        Ok(id)
    }

    fn unused_archetype_named(&mut self, keys: &[&TypeKey]) -> Result<ArchetypeId> {
        let types = self.types.register_all(keys)?;
        if types.contains(&TypeIndex::CLEANUP_ENTITY) {
            return Err(Error::ResidueTag);
        }
        self.unused_archetype_of(types)
    }

    /// Finds or creates the archetype of `types`, which may be in any order (CMP-1).
    pub(crate) fn archetype_of(&mut self, types: TypeList) -> Result<ArchetypeId> {
        self.unused_archetype_of(types).inspect(|&id| self.give_place(id))
    }

    /// Like `archetype_of`, but this does not count as a use, so nothing shows.
    pub(crate) fn unused_archetype_of(&mut self, mut types: TypeList) -> Result<ArchetypeId> {
        self.types.sort(&mut types)?;
        if let Some(&id) = self.archetype_by_types.get(types.as_slice()) {
            return Ok(id);
        }
        let find_pool = |sized: &[Member], capacity| {
            let key = (sized.iter().map(|member| member.index).collect(), capacity);
            *self.slab_pool_by_columns.entry(key).or_insert_with(|| {
                self.slabs.add_pool(window_columns(sized, capacity, &self.types))
            })
        };
        let archetype = Archetype::new(&types, &self.types, find_pool)?;
        let tables =
            types.iter().map(|index| index.as_usize() + 1).fold(self.tables.len(), usize::max);
        self.tables.resize_with(tables, Table::default);

        let id = ArchetypeId(self.archetypes.len() as u32);
        self.archetypes.push(archetype);
        self.archetype_by_types.insert(types.as_slice().into(), id);
        Ok(id)
    }

    /// The archetype that is `from` with `toggled` added if it lacks it, and removed if it has it.
    #[inline]
    pub(super) fn neighbour(
        &mut self,
        from: ArchetypeId,
        toggled: TypeIndex,
    ) -> Result<ArchetypeId> {
        match self.archetypes[from.as_usize()].neighbours.get(&toggled) {
            Some(&neighbour) => Ok(neighbour),
            None => self.new_neighbour(from, toggled),
        }
    }

    #[cold]
    fn new_neighbour(&mut self, from: ArchetypeId, toggled: TypeIndex) -> Result<ArchetypeId> {
        let archetype = &self.archetypes[from.as_usize()];
        let added = (!archetype.has(toggled)).then_some(toggled);
        let types = archetype.types().filter(|&index| index != toggled).chain(added).collect();
        let neighbour = self.archetype_of(types)?;
        self.archetypes[from.as_usize()].neighbours.insert(toggled, neighbour);
        Ok(neighbour)
    }

    #[inline]
    pub(crate) fn check_room_for_ids(&self, count: usize) -> Result<()> {
        if count > self.entities.room() { Err(Error::Full { what: "entities" }) } else { Ok(()) }
    }

    /// Refuses to take `count` more entities into `archetype` if ids or chunk numbers could run out.
    #[inline]
    pub(super) fn check_room(&self, archetype: ArchetypeId, count: usize) -> Result<()> {
        self.check_room_for_ids(count)?;
        let capacity = self.archetypes[archetype.as_usize()].capacity;
        if count > (ChunkId::LIMIT - self.chunks_in_use) * capacity {
            return Err(Error::Full { what: "chunks" });
        }
        Ok(())
    }
}

/// Drops every value, however many of them panic, and then passes the first panic on.
pub(crate) fn drop_each<T>(values: impl IntoIterator<Item = T>) {
    let mut first_panic = None;
    for value in values {
        let dropped = panic::catch_unwind(AssertUnwindSafe(|| drop(value)));
        first_panic = first_panic.or(dropped.err());
    }
    if let Some(payload) = first_panic {
        panic::resume_unwind(payload);
    }
}
