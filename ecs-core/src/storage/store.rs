//! The store's parts, and its bookkeeping of types, archetypes and chunks.

use std::any::TypeId;

use super::archetype::{Archetype, ArchetypeId, Member, window_columns};
use super::chunk::{Chunk, ChunkId};
use super::entities::{Entities, Location, Record, locate};
use super::free_set::FreeSet;
use super::slab::SlabPool;
use super::stamp::{Stamp, Version};
use super::table::{Table, TableView};
use super::values::BundlePlan;
use crate::error::{Error, Result};
use crate::id::{Entity, EntityArchetype, WorldId};
use crate::types::{Map, TypeIndex, TypeKey, TypeRegistry};

pub(crate) struct Store {
    pub(crate) id: WorldId,
    pub(crate) types: TypeRegistry,
    /// What a write is stamped with.
    pub(crate) now: Stamp,
    pub(super) entities: Entities,
    /// Indexed by type. A type that no archetype has may lie past the end.
    pub(super) tables: Vec<Table>,
    pub(super) archetypes: Vec<Archetype>,
    pub(super) chunks: Vec<Chunk>,
    pub(super) bundle_plans: Vec<BundlePlan>,
    pub(super) bundle_plan_by_type: Map<TypeId, usize>,
    archetype_by_types: Map<Box<[TypeIndex]>, ArchetypeId>,
    free_chunks: FreeSet,
    chunks_in_use: usize,
    /// Rises whenever a chunk is made or freed.
    chunk_turnover: u64,
    slab_pools: Vec<SlabPool>,
    /// Archetypes that differ only by tags share their slabs.
    slab_pool_by_columns: Map<(Box<[TypeIndex]>, usize), usize>,
}

impl Store {
    pub(crate) fn new(id: WorldId) -> Self {
        Self {
            id,
            types: TypeRegistry::default(),
            now: Stamp { change_version: Version::new(1), dirty_epoch: 1 },
            entities: Entities::default(),
            tables: Vec::new(),
            archetypes: Vec::new(),
            chunks: Vec::new(),
            bundle_plans: Vec::new(),
            bundle_plan_by_type: Map::default(),
            archetype_by_types: Map::default(),
            free_chunks: FreeSet::default(),
            chunks_in_use: 0,
            chunk_turnover: 0,
            slab_pools: Vec::new(),
            slab_pool_by_columns: Map::default(),
        }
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

    /// Finds or creates the archetype of `types`, which may be in any order (CMP-1).
    pub(crate) fn archetype_of(&mut self, mut types: Vec<TypeIndex>) -> Result<ArchetypeId> {
        self.types.sort(&mut types)?;
        if let Some(&id) = self.archetype_by_types.get(types.as_slice()) {
            return Ok(id);
        }
        let find_pool = |sized: &[Member], capacity| {
            let key = (sized.iter().map(|member| member.index).collect(), capacity);
            *self.slab_pool_by_columns.entry(key).or_insert_with(|| {
                self.slab_pools.push(SlabPool::new(window_columns(sized, capacity, &self.types)));
                self.slab_pools.len() - 1
            })
        };
        let archetype = Archetype::new(&types, &self.types, find_pool)?;
        let tables =
            types.iter().map(|index| index.as_usize() + 1).fold(self.tables.len(), usize::max);
        self.tables.resize_with(tables, Table::default);

        let id = ArchetypeId(self.archetypes.len() as u32);
        self.archetypes.push(archetype);
        self.archetype_by_types.insert(types.into(), id);
        Ok(id)
    }

    /// The archetype that is `from` with `toggled` added if it lacks it, and removed if it has it.
    #[inline]
    pub(super) fn neighbour(
        &mut self,
        from: ArchetypeId,
        toggled: TypeIndex,
    ) -> Result<ArchetypeId> {
        let archetype = &self.archetypes[from.as_usize()];
        if let Some(&neighbour) = archetype.neighbours.get(&toggled) {
            return Ok(neighbour);
        }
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

    /// Appends an empty chunk to both of the archetype's lists. The caller has checked for room.
    #[cold]
    pub(super) fn create_chunk(&mut self, archetype_id: ArchetypeId) -> ChunkId {
        let archetype = &mut self.archetypes[archetype_id.as_usize()];
        let pool = &mut self.slab_pools[archetype.slab_pool];
        let window = pool.take_window();
        let chunk = Chunk {
            entities: pool.address(window, 0).cast(),
            len: 0,
            archetype: archetype_id,
            order: self.now,
            window,
            place: archetype.chunks.len() as u32,
            place_with_room: archetype.chunks_with_room.len() as u32,
        };
        let number = self.free_chunks.take_lowest().unwrap_or(self.chunks.len());
        match self.chunks.get_mut(number) {
            Some(freed) => *freed = chunk,
            None => self.chunks.push(chunk),
        }

        let id = ChunkId(number as u32);
        let mut column = 0;
        for member in &archetype.members {
            let address = if member.row_size == 0 {
                self.types[member.index].value.dangling_ptr()
            } else {
                column += 1;
                pool.address(window, column)
            };
            self.tables[member.index.as_usize()].attach(id, address, member.enableable);
        }
        archetype.chunks.push(id);
        archetype.chunks_with_room.push(id);
        self.chunks_in_use += 1;
        self.chunk_turnover += 1;
        id
    }

    /// Frees an empty chunk. The archetype's last chunk takes its place (CHK-11).
    #[cold]
    pub(super) fn free_chunk(&mut self, id: ChunkId) {
        self.mark_full(id);
        let Chunk { archetype, place, window, .. } = self.chunks[id.as_usize()];
        let archetype = &mut self.archetypes[archetype.as_usize()];
        archetype.chunks.swap_remove(place as usize);
        if let Some(moved) = archetype.chunks.get(place as usize) {
            self.chunks[moved.as_usize()].place = place;
        }
        archetype.types().for_each(|index| self.tables[index.as_usize()].detach(id));
        self.slab_pools[archetype.slab_pool].return_window(window);
        self.free_chunks.insert(id.as_usize());
        self.chunks_in_use -= 1;
        self.chunk_turnover += 1;
    }

    /// Takes a chunk off the list of those with room, by swap-back (CHK-10).
    pub(super) fn mark_full(&mut self, id: ChunkId) {
        let Chunk { archetype, place_with_room, .. } = self.chunks[id.as_usize()];
        let list = &mut self.archetypes[archetype.as_usize()].chunks_with_room;
        list.swap_remove(place_with_room as usize);
        if let Some(moved) = list.get(place_with_room as usize) {
            self.chunks[moved.as_usize()].place_with_room = place_with_room;
        }
    }

    /// Appends a chunk that was full to the list of those with room (CHK-10).
    pub(super) fn mark_has_room(&mut self, id: ChunkId) {
        let chunk = &mut self.chunks[id.as_usize()];
        let list = &mut self.archetypes[chunk.archetype.as_usize()].chunks_with_room;
        chunk.place_with_room = list.len() as u32;
        list.push(id);
    }
}
