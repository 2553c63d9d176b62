//! Creating entities, zeroed or from bundles.

use super::store::Store;
use crate::error::{Error, Result};
use crate::id::{Entity, EntityArchetype};
use crate::raw::{ArchetypeId, Bundle, BundleKey, ChunkId, ErasedBundle, PlanId};

/// Notes a chunk's new entities when it is dropped, since an iterator of bundles may panic (H8).
struct Arrivals<'a> {
    store: &'a mut Store,
    chunk: ChunkId,
    len_before: usize,
}

impl Drop for Arrivals<'_> {
    #[inline]
    fn drop(&mut self) {
        let count = self.store.chunk(self.chunk).len() - self.len_before;
        self.store.note_arrivals(self.chunk, count);
    }
}

impl Store {
    /// The archetype, if entities can be created in it without values.
    #[inline]
    pub(crate) fn zeroable_archetype(&self, handle: EntityArchetype) -> Result<ArchetypeId> {
        let id = self.archetype_id(handle)?;
        if self.archetype(id).is_residue {
            return Err(Error::ResidueTag);
        }
        self.types().check_zeroable(self.archetype(id).first_managed).map(|()| id)
    }

    /// Creates `count` entities with zeroed components (CMP-2), and adds them to `created`.
    pub(crate) fn create_many_of(
        &mut self,
        archetype: EntityArchetype,
        mut count: usize,
        created: &mut Vec<Entity>,
    ) -> Result<()> {
        let archetype = self.zeroable_archetype(archetype)?;
        self.check_room(archetype, count)?;
        created.reserve(count);
        self.raw.reserve_ids(count);
        while count > 0 {
            let chunk = self.chunk_with_room_in(archetype, None);
            let rows = self.raw.create_zeroed(chunk, count, &mut std::iter::empty());
            self.note_arrivals(chunk, rows.len);
            created.extend_from_slice(&self.chunk(chunk).entities()[rows.start..]);
            count -= rows.len;
        }
        Ok(())
    }

    /// The archetype has no managed type.
    #[inline]
    pub(crate) fn create_one_of(&mut self, archetype: ArchetypeId) -> Result<Entity> {
        let chunk = self.chunk_for_new_entity(archetype, None)?;
        let entity = self.raw.create_one_zeroed(chunk);
        self.note_arrivals(chunk, 1);
        Ok(entity)
    }

    #[inline]
    pub(crate) fn create_one_from<B: Bundle>(&mut self, bundle: B) -> Result<Entity> {
        let plan = self.raw.bundle_plan(BundleKey::of::<B>())?;
        let archetype = self.archetype_of_plan(plan)?;
        let chunk = self.chunk_for_new_entity(archetype, None)?;
        let entity = self.raw.create_from_bundle(plan, chunk, bundle);
        self.note_arrivals(chunk, 1);
        Ok(entity)
    }

    /// Creates an entity from each bundle, and adds it to `created`.
    #[inline]
    pub(crate) fn create_many_from<B: Bundle>(
        &mut self,
        mut bundles: impl Iterator<Item = B>,
        created: &mut Vec<Entity>,
    ) -> Result<()> {
        self.raw.reserve_ids(bundles.size_hint().0);
        while let Some(first) = bundles.next() {
            let plan = self.raw.bundle_plan(BundleKey::of::<B>())?;
            let archetype = self.archetype_of_plan(plan)?;
            let chunk = self.chunk_for_new_entity(archetype, None)?;
            let len_before = self.chunk(chunk).len();
            Arrivals { store: self, chunk, len_before }.store.raw.create_from_bundles(
                plan,
                chunk,
                first,
                &mut bundles,
            );
            created.extend_from_slice(&self.chunk(chunk).entities()[len_before..]);
            let has_run_out = self.chunk(chunk).room() > 0 && self.ids_left() > 0;
            if has_run_out {
                break;
            }
        }
        Ok(())
    }

    /// Creates an entity from the plan's bundle. `archetype` has its types, and any others are zeroed.
    #[inline]
    pub(crate) fn create_one_from_erased(
        &mut self,
        plan: PlanId,
        bundle: ErasedBundle,
        archetype: ArchetypeId,
    ) -> Result<Entity> {
        let chunk = self.chunk_for_new_entity(archetype, None)?;
        let entity = self.raw.create_from_erased(plan, chunk, bundle);
        self.note_arrivals(chunk, 1);
        Ok(entity)
    }

    /// Like `chunk_with_room_in`, but it first refuses a world that is full.
    #[inline(always)]
    pub(super) fn chunk_for_new_entity(
        &mut self,
        archetype: ArchetypeId,
        like: Option<ChunkId>,
    ) -> Result<ChunkId> {
        match self.archetype(archetype).with_room.first_unshared() {
            Some(first) if self.ids_left() > 0 => Ok(first),
            _ => {
                self.check_room(archetype, 1).map(|()| self.shared_or_new_chunk_in(archetype, like))
            }
        }
    }

    /// The archetype is marked as used once it gets a chunk.
    #[inline]
    pub(crate) fn archetype_of_plan(&mut self, plan: PlanId) -> Result<ArchetypeId> {
        match self.plan_archetype(plan) {
            Some(archetype) => Ok(archetype),
            None => self.find_archetype_of_plan(plan),
        }
    }

    #[cold]
    fn find_archetype_of_plan(&mut self, plan: PlanId) -> Result<ArchetypeId> {
        let keys = Vec::from_iter(self.types_of_plan(plan).map(|index| self.types()[index].key));
        self.intern_named(&keys).inspect(|&archetype| self.raw.set_plan_archetype(plan, archetype))
    }
}
