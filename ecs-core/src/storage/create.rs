//! Creating entities, zeroed or from plain bundles.

use ashlar_jobs::host::{LoopRun, with_vectors};

use super::store::Store;
use crate::error::{Error, Result};
use crate::id::{Entity, EntityArchetype};
use crate::raw::{ArchetypeId, BundleKey, ChunkId, ErasedBundle, PlainBundle, PlanId};

/// Notes a chunk's new entities when it is dropped, since an iterator of bundles may panic (H8).
struct Arrivals<'a> {
    store: &'a mut Store,
    chunk: ChunkId,
    len_before: usize,
}

impl Drop for Arrivals<'_> {
    #[inline]
    fn drop(&mut self) {
        let after = self.store.chunk(self.chunk).occupancy(self.chunk);
        self.store.note_new_entities(after, after.len - self.len_before);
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
        self.types().check_zeroable(self.archetype(id).first_without_zero).map(|()| id)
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
            let new = self.raw.create_zeroed(chunk, count, &mut std::iter::empty());
            let rows = self.note_creation(new).rows;
            created.extend_from_slice(&self.chunk(chunk).entities()[rows.start..]);
            count -= rows.len;
        }
        Ok(())
    }

    /// The archetype has no managed type.
    #[inline]
    pub(crate) fn create_one_of(&mut self, archetype: ArchetypeId) -> Result<Entity> {
        let chunk = self.chunk_for_new_entity(archetype, None)?;
        let created = self.raw.create_zeroed(chunk, 1, &mut std::iter::empty());
        Ok(self.note_creation(created).first)
    }

    #[inline]
    pub(crate) fn create_one_from<B: PlainBundle>(&mut self, bundle: B) -> Result<Entity> {
        loop {
            let chunk_with_room =
                |id: ArchetypeId| self.archetypes[id.as_usize()].with_room.first_unshared();
            match self.raw.create_from_bundle(bundle, chunk_with_room) {
                Some(created) => return Ok(self.note_creation(created).first),
                None => self.make_room_for(BundleKey::of::<B>())?,
            }
        }
    }

    /// Sees to it that the bundle has a plan, and its archetype a chunk with room, or else refuses it.
    #[cold]
    #[inline(never)]
    fn make_room_for(&mut self, bundle: &BundleKey) -> Result<()> {
        let plan = self.bundle_plan(bundle)?;
        self.chunk_for_new_entity(plan.archetype, None)?;
        Ok(())
    }

    /// Creates an entity from each bundle, and adds it to `created`.
    #[inline]
    pub(crate) fn create_many_from<B: PlainBundle>(
        &mut self,
        mut bundles: impl Iterator<Item = B>,
        created: &mut Vec<Entity>,
    ) -> Result<()> {
        self.raw.reserve_ids(bundles.size_hint().0);
        with_vectors!(LoopRun::untuned().vectors(), |_vectors| {
            while let Some(first) = bundles.next() {
                let plan = self.bundle_plan(BundleKey::of::<B>())?;
                let chunk = self.chunk_for_new_entity(plan.archetype, None)?;
                let len_before = self.chunk(chunk).len();
                let arrivals = Arrivals { store: self, chunk, len_before };
                arrivals.store.raw.create_from_bundles(plan, chunk, first, &mut bundles);
                drop(arrivals);
                created.extend_from_slice(&self.chunk(chunk).entities()[len_before..]);
                let has_run_out = self.chunk(chunk).room() > 0 && self.ids_left() > 0;
                if has_run_out {
                    break;
                }
            }
            Ok(())
        })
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
        let created = self.raw.create_from_erased(plan, chunk, bundle);
        Ok(self.note_creation(created).first)
    }

    /// How many entities [`create_run`](Self::create_run) can take. 0 if anything watches them.
    #[inline]
    pub(crate) fn room_for_run(&self, plan: PlanId) -> usize {
        let archetype = self.archetype(plan.archetype);
        let chunk = archetype.with_room.first_unshared().filter(|_| !archetype.is_watched);
        chunk.map_or(0, |chunk| self.chunk(chunk).room().min(self.ids_left()))
    }

    /// Creates an entity from each of the plan's bundles, in one chunk that exists, and gives them.
    #[inline]
    pub(crate) fn create_run(&mut self, plan: PlanId, bundles: &[ErasedBundle]) -> &[Entity] {
        let chunk = self.chunk_with_room_in(plan.archetype, None);
        let created = self.raw.create_from_erased_list(plan, chunk, bundles);
        let rows = self.note_creation(created).rows;
        &self.chunk(chunk).entities()[rows.start..]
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

    /// The plan's archetype is marked as used only once it gets a chunk.
    #[inline(always)]
    pub(crate) fn bundle_plan(&mut self, key: &BundleKey) -> Result<PlanId> {
        match self.find_bundle_plan(key) {
            Some(plan) => Ok(plan),
            None => self.plan_new_bundle(key),
        }
    }

    #[cold]
    fn plan_new_bundle(&mut self, key: &BundleKey) -> Result<PlanId> {
        let archetype = self.intern_named(&key.types())?;
        Ok(self.raw.add_bundle_plan(key, archetype))
    }
}
