//! The store, and its graph of archetypes.

use std::any::TypeId;
use std::ops::{Deref, DerefMut};

use super::archetype::Archetype;
use super::archetype_set::ArchetypeSet;
use super::built_in::BuiltInTypes;
use super::group_index::GroupIndex;
use super::log::ChangeLog;
use super::relations::Relations;
use super::shared_values::SharedValues;
use crate::error::{Error, Result};
use crate::id::EntityArchetype;
use crate::map::Map;
use crate::raw::{
    ArchetypeId, ChunkId, Edge, RawStore, RowPlan, SeveralTypes, TypeIndex, TypeKey, TypeList,
    TypeMap, keys_of,
};

pub(crate) struct Store {
    pub(super) raw: RawStore,
    pub(super) archetypes: Vec<Archetype>,
    by_types: Map<Box<[TypeIndex]>, ArchetypeId>,
    /// The archetypes that have been used, in the order of their first use. Queries follow it (QRY-6).
    pub(super) order: Vec<ArchetypeId>,
    /// Those that have a chunk.
    pub(super) occupied: ArchetypeSet,
    /// By chunk number.
    pub(super) positions: Vec<ChunkPosition>,
    /// Rises whenever a chunk is made, freed or re-labelled.
    pub(super) chunks_version: u64,
    /// The archetypes that may have a spare chunk.
    pub(super) with_spares: Vec<ArchetypeId>,
    /// For bundles that are not plain. `None` for one that has to go through a `BundleValues`.
    pub(super) row_plan_by_bundle: TypeMap<Option<u32>>,
    pub(super) row_plans: Vec<RowPlan>,
    /// By a tuple's type, an archetype's number and whether the tuple is added. `None` if there is no edge.
    pub(super) wide_edge_by_set: Map<(TypeId, u32, bool), Option<u32>>,
    pub(super) wide_edges: Vec<Edge<SeveralTypes>>,
    /// By type.
    pub(super) shared_values: Vec<Option<Box<SharedValues>>>,
    pub(super) group_indices: Map<ChunkId, GroupIndex>,
    pub(crate) log: ChangeLog,
    pub(crate) relations: Relations,
}

/// Where a chunk is in its archetype's lists.
#[derive(Clone, Copy, Default)]
pub(super) struct ChunkPosition {
    pub(super) in_archetype: u32,
    /// It counts only while the chunk has room.
    pub(super) with_room: u32,
}

impl Store {
    pub(crate) fn new() -> Self {
        let mut raw = RawStore::new();
        raw.register_all(&keys_of::<BuiltInTypes>()).expect("the built-in types are supported");
        let (archetypes, by_types, order, occupied, positions, chunks_version, shared_values) =
            Default::default();
        Self {
            raw,
            archetypes,
            by_types,
            order,
            occupied,
            positions,
            chunks_version,
            with_spares: Vec::new(),
            row_plan_by_bundle: TypeMap::default(),
            row_plans: Vec::new(),
            wide_edge_by_set: Map::default(),
            wide_edges: Vec::new(),
            shared_values,
            group_indices: Map::default(),
            log: ChangeLog::default(),
            relations: Relations::default(),
        }
    }

    #[inline]
    pub(crate) fn chunks_version(&self) -> u64 {
        self.chunks_version
    }

    /// By their numbers.
    #[inline]
    pub(crate) fn archetypes(&self) -> &[Archetype] {
        &self.archetypes
    }

    #[inline]
    pub(crate) fn archetype(&self, id: ArchetypeId) -> &Archetype {
        &self.archetypes[id.as_usize()]
    }

    #[inline]
    pub(crate) fn archetype_of_chunk(&self, id: ChunkId) -> &Archetype {
        self.archetype(self.chunk(id).archetype)
    }

    pub(crate) fn archetypes_in_order(
        &self,
    ) -> impl ExactSizeIterator<Item = (ArchetypeId, &Archetype)> {
        self.order.iter().map(|&id| (id, self.archetype(id)))
    }

    #[inline]
    pub(crate) fn occupied_archetypes(&self) -> &ArchetypeSet {
        &self.occupied
    }

    pub(crate) fn archetype_handle(&self, id: ArchetypeId) -> EntityArchetype {
        EntityArchetype { world: self.id(), index: id.0 }
    }

    #[inline]
    pub(crate) fn archetype_id(&self, handle: EntityArchetype) -> Result<ArchetypeId> {
        if handle.world != self.id() || handle.index as usize >= self.archetypes.len() {
            return Err(Error::WrongWorld { what: "archetype" });
        }
        Ok(ArchetypeId(handle.index))
    }

    /// The archetype of types that a user has named.
    pub(crate) fn archetype_named(&mut self, keys: &[&TypeKey]) -> Result<ArchetypeId> {
        self.intern_named(keys).inspect(|&id| self.mark_used(id))
    }

    /// The same for `count` zeroed entities. It is not marked as used if they would be refused.
    pub(crate) fn archetype_for_zeroed(
        &mut self,
        keys: &[&TypeKey],
        count: usize,
    ) -> Result<ArchetypeId> {
        let id = self.intern_named(keys)?;
        self.types().check_zeroable(self.archetype(id).first_without_zero)?;
        self.check_room(id, count)?;
        self.mark_used(id);
        Ok(id)
    }

    pub(crate) fn intern_named(&mut self, keys: &[&TypeKey]) -> Result<ArchetypeId> {
        let types = self.raw.register_all(keys)?;
        if types.contains(&TypeIndex::CLEANUP_ENTITY) {
            return Err(Error::ResidueTag);
        }
        self.intern_archetype(types)
    }

    /// The archetype of `types`, which may be in any order (CMP-1). It is marked as used.
    pub(crate) fn archetype_of(&mut self, types: TypeList) -> Result<ArchetypeId> {
        self.intern_archetype(types).inspect(|&id| self.mark_used(id))
    }

    /// Finds or creates an archetype. A program cannot observe it until it is marked as used.
    pub(crate) fn intern_archetype(&mut self, mut types: TypeList) -> Result<ArchetypeId> {
        self.types().sort(&mut types)?;
        if let Some(&id) = self.by_types.get(types.as_slice()) {
            return Ok(id);
        }
        let mut archetype = Archetype::new(&types, self.types())?;
        types.iter().try_for_each(|&index| self.meet_relation(index))?;
        archetype.find_watched(|index| self.log.watches(index), self.types());
        let id = self.raw.add_layout(&types, archetype.capacity);
        self.archetypes.push(archetype);
        self.by_types.insert(types.as_slice().into(), id);
        Ok(id)
    }

    /// Puts an archetype last in the order, unless it is there already. The order is state, so one
    /// that was first used in frames which have been rolled back is unused again.
    #[inline]
    pub(super) fn mark_used(&mut self, id: ArchetypeId) {
        let archetype = &mut self.archetypes[id.as_usize()];
        if archetype.position.is_none() {
            archetype.position = Some(self.order.len() as u32);
            self.order.push(id);
        }
    }

    /// The archetype that is `from` with `toggled` added if it lacks it, and removed if it has it.
    /// That edge becomes the last one of `from`.
    #[inline]
    pub(super) fn follow_edge(
        &mut self,
        from: ArchetypeId,
        toggled: TypeIndex,
    ) -> Result<ArchetypeId> {
        match &self.archetype(from).last_edge {
            Some(edge) if edge.toggled() == toggled => Ok(edge.to()),
            _ => self.find_edge(from, toggled),
        }
    }

    #[inline(never)]
    fn find_edge(&mut self, from: ArchetypeId, toggled: TypeIndex) -> Result<ArchetypeId> {
        let edge = match self.archetype(from).edges.get(&toggled) {
            Some(&edge) => edge,
            None => self.add_edge(from, toggled)?,
        };
        Ok(self.archetypes[from.as_usize()].last_edge.insert(edge).to())
    }

    #[cold]
    fn add_edge(&mut self, from: ArchetypeId, toggled: TypeIndex) -> Result<Edge> {
        let archetype = self.archetype(from);
        let added = (!archetype.has(toggled)).then_some(toggled);
        let types = archetype.types().filter(|&index| index != toggled).chain(added).collect();
        let to = self.archetype_of(types)?;
        let edge = self.raw.edge(from, to, toggled);
        self.archetypes[from.as_usize()].edges.insert(toggled, edge);
        Ok(edge)
    }

    #[inline]
    pub(crate) fn check_room_for_ids(&self, count: usize) -> Result<()> {
        if count > self.ids_left() { Err(Error::Full { what: "entities" }) } else { Ok(()) }
    }

    /// Refuses to take `count` more entities into `archetype` if ids or chunk numbers could run out.
    #[inline]
    pub(super) fn check_room(&self, archetype: ArchetypeId, count: usize) -> Result<()> {
        self.check_room_for_ids(count)?;
        if count > self.chunks_left() * self.archetype(archetype).capacity {
            return Err(Error::Full { what: "chunks" });
        }
        Ok(())
    }
}

impl Deref for Store {
    type Target = RawStore;

    #[inline(always)]
    fn deref(&self) -> &RawStore {
        &self.raw
    }
}

/// Whoever adds or removes rows or chunks through this must then set an [`Outline`](super::Outline).
impl DerefMut for Store {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut RawStore {
        &mut self.raw
    }
}

impl Drop for Store {
    /// Destructors can be observed, so managed values go in the order of iteration.
    fn drop(&mut self) {
        // Inside a job this cannot wait, and the raw store leaks instead.
        if self.in_flight().complete_all().is_err() {
            return;
        }
        let archetypes = self.order.iter().map(|id| &self.archetypes[id.as_usize()]);
        let with_managed = archetypes.filter(|archetype| archetype.first_managed.is_some());
        for &chunk in with_managed.flat_map(|archetype| &archetype.chunks) {
            self.raw.delete_rows(self.raw.rows_of(chunk));
        }
    }
}
