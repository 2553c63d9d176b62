//! Creating entities, zeroed or from bundles.

use std::ptr::NonNull;

use super::archetype::{ArchetypeId, Member};
use super::chunk::ChunkId;
use super::columns::{copy_bytes, zero_bytes};
use super::entities::Location;
use super::selection::Run;
use super::store::Store;
use super::table::Column;
use crate::error::{Error, Result};
use crate::id::{Entity, EntityArchetype};
use crate::raw::{Bundle, BundleKey, Bytes, TypeIndex};

/// A bundle type, resolved in one store.
pub(super) struct BundlePlan {
    /// `None` until an entity needs it, so that a failed creation makes no archetype.
    pub(super) archetype: Option<ArchetypeId>,
    /// Each part's type, offset and size, in the bundle's order.
    parts: Box<[(TypeIndex, usize, usize)]>,
    /// The offsets of the bundle's `Entity` fields.
    entity_fields: Box<[usize]>,
}

/// A place among a store's bundle plans.
#[derive(Clone, Copy)]
pub(crate) struct PlanId(usize);

/// Rows past a chunk's end whose values are written. They become entities when this is dropped, so
/// that those are kept even if the iterator which supplies them panics (H8).
struct FilledRows<'a> {
    store: &'a mut Store,
    chunk: ChunkId,
    count: usize,
}

impl Drop for FilledRows<'_> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: so many rows were written, within the chunk's room and the ids that are left.
        unsafe { self.store.create_unwritten(self.chunk, self.count) };
    }
}

impl Store {
    /// The archetype, if entities can be created in it without values.
    #[inline]
    pub(crate) fn zeroable_archetype(&self, handle: EntityArchetype) -> Result<ArchetypeId> {
        let id = self.archetype_id(handle)?;
        let archetype = &self.archetypes[id.as_usize()];
        if archetype.is_residue {
            return Err(Error::ResidueTag);
        }
        self.types.check_zeroable(archetype.first_managed).map(|()| id)
    }

    /// Creates `count` entities with zeroed components (CMP-2), and adds them to `created`.
    pub(crate) fn create_zeroed(
        &mut self,
        archetype: EntityArchetype,
        mut count: usize,
        created: &mut Vec<Entity>,
    ) -> Result<()> {
        let archetype = self.zeroable_archetype(archetype)?;
        self.check_room(archetype, count)?;
        created.reserve(count);
        self.entities.reserve(count);
        while count > 0 {
            let chunk = self.chunk_with_room_in(archetype, None);
            // SAFETY: there is room, and the archetype has no managed type.
            let run = unsafe {
                let run = self.create_unwritten(chunk, count);
                self.zero_rows(archetype, run);
                run
            };
            created.extend_from_slice(&self.chunks[chunk.as_usize()].entities()[run.start..]);
            count -= run.len;
        }
        Ok(())
    }

    /// Panics if the archetype has a managed type.
    #[inline]
    pub(crate) fn create_one_zeroed(&mut self, archetype: ArchetypeId) -> Result<Entity> {
        assert!(self.archetypes[archetype.as_usize()].first_managed.is_none());
        // SAFETY: the row is written at once, and the archetype has no managed type.
        unsafe {
            let (entity, location) = self.create_one_unwritten(archetype, None)?;
            self.zero_rows(archetype, Run::of_one(location));
            Ok(entity)
        }
    }

    /// # Safety
    /// The run is new, and of this archetype. That has no managed type, so zero is valid for each.
    #[inline(always)]
    unsafe fn zero_rows(&mut self, archetype: ArchetypeId, run: Run) {
        // SAFETY: the caller's promise.
        unsafe {
            for &Member { index, row_size, .. } in &self.archetypes[archetype.as_usize()].members {
                let first = self.stamped_column(index, run.chunk).row(run.start, row_size);
                zero_bytes(first, row_size * run.len);
            }
        }
    }

    /// Makes as many of `wanted` entities as fit in the chunk.
    ///
    /// # Safety
    /// The chunk is in use, and there are ids enough. The caller has written the rows' values, or
    /// does so at once.
    pub(super) unsafe fn create_unwritten(&mut self, chunk: ChunkId, wanted: usize) -> Run {
        // SAFETY: the entities are written here, and the caller writes the values.
        unsafe {
            let archetype = self.open(chunk).0.archetype;
            let run = self.append_rows(archetype, chunk, wanted);
            let first = self.chunks[chunk.as_usize()].entities.add(run.start);
            let rows = NonNull::slice_from_raw_parts(first.cast(), run.len).as_mut();
            self.entities.create_many(Location::new(chunk, run.start), rows);
            self.enable_rows(archetype, run);
            self.open(chunk).1.types().for_each(|index| _ = self.stamped_column(index, chunk));
            run
        }
    }

    /// # Safety
    /// The caller writes the row's values at once, through [`stamped_column`](Self::stamped_column)
    /// for each of the archetype's types.
    #[inline(always)]
    pub(super) unsafe fn create_one_unwritten(
        &mut self,
        archetype: ArchetypeId,
        like: Option<ChunkId>,
    ) -> Result<(Entity, Location)> {
        let chunk = match self.archetypes[archetype.as_usize()].with_room.first_unshared() {
            Some(first) if self.entities.room() > 0 => first,
            _ => {
                self.check_room(archetype, 1)?;
                self.shared_or_new_chunk_in(archetype, like)
            }
        };
        // SAFETY: the chunk is the archetype's. The entity is written here, and the caller writes
        // the values.
        unsafe {
            let run = self.append_rows(archetype, chunk, 1);
            let location = Location::new(chunk, run.start);
            let entity = self.entities.create(location);
            self.open(chunk).0.entities.add(run.start).write(entity);
            self.enable_rows(archetype, run);
            Ok((entity, location))
        }
    }

    /// ENB-1.
    #[inline(always)]
    fn enable_rows(&self, archetype: ArchetypeId, run: Run) {
        for &index in &self.archetypes[archetype.as_usize()].enableable_types {
            self.set_bits(index, run, u128::MAX);
        }
    }

    /// A creation stamps every type (VER-7).
    ///
    /// # Safety
    /// As for [`own_column`](Self::own_column).
    #[inline(always)]
    pub(super) unsafe fn stamped_column(&self, index: TypeIndex, chunk: ChunkId) -> Column<'_> {
        // SAFETY: the caller's promise.
        let column = unsafe { self.own_column(index, chunk) };
        column.set_stamp(self.now);
        column
    }

    #[inline]
    pub(crate) fn create_one_from<B: Bundle>(&mut self, bundle: B) -> Result<Entity> {
        let plan = self.bundle_plan(BundleKey::of::<B>())?;
        let archetype = self.archetype_of_plan(plan)?;
        // SAFETY: the plan is `B`'s, and its parts are all of the chunk's types.
        unsafe {
            let (entity, location) = self.create_one_unwritten(archetype, None)?;
            bundle.write(self.bundle_columns::<B>(plan, location.chunk()), location.row());
            Ok(entity)
        }
    }

    /// Creates an entity from each bundle, and adds it to `created`.
    #[inline]
    pub(crate) fn create_from<B: Bundle>(
        &mut self,
        mut bundles: impl Iterator<Item = B>,
        created: &mut Vec<Entity>,
    ) -> Result<()> {
        self.entities.reserve(bundles.size_hint().0);
        while let Some(first) = bundles.next() {
            let plan = self.bundle_plan(BundleKey::of::<B>())?;
            let archetype = self.archetype_of_plan(plan)?;
            self.check_room(archetype, 1)?;
            let chunk = self.chunk_with_room_in(archetype, None);
            let start = self.chunks[chunk.as_usize()].len();
            let capacity = self.archetypes[archetype.as_usize()].capacity;
            let room = self.entities.room().min(capacity - start);

            // SAFETY: the plan is `B`'s, the chunk is of its archetype, and the rows are free ones.
            // The iterator cannot reach the store, so the columns stay where they are.
            let count = unsafe {
                let columns = self.bundle_columns::<B>(plan, chunk);
                first.write(columns, start);
                let mut filled = FilledRows { store: self, chunk, count: 1 };
                while filled.count < room
                    && let Some(bundle) = bundles.next()
                {
                    bundle.write(columns, start + filled.count);
                    filled.count += 1;
                }
                filled.count
            };
            created.extend_from_slice(&self.chunks[chunk.as_usize()].entities()[start..]);
            if count < room {
                break;
            }
        }
        Ok(())
    }

    /// # Safety
    /// The plan is `B`'s, and the chunk is in use and has its types.
    #[inline(always)]
    unsafe fn bundle_columns<B: Bundle>(&self, plan: PlanId, chunk: ChunkId) -> B::Columns {
        let mut parts = self.bundle_plans[plan.0].parts.iter();
        B::columns(&mut || {
            // SAFETY: the caller's promise, and the plan has a part for each of `B`'s columns.
            unsafe { self.stamped_column(parts.next().unwrap_unchecked().0, chunk) }.address
        })
    }

    /// Creates an entity of `archetype` with the bundle's values. Any further types are zeroed.
    ///
    /// # Safety
    /// `bundle` is a valid value of the plan's type. The archetype has the plan's types, and no
    /// managed one.
    #[inline]
    pub(crate) unsafe fn create_from_bytes(
        &mut self,
        plan: PlanId,
        bundle: &Bytes,
        archetype: ArchetypeId,
    ) -> Result<Entity> {
        // SAFETY: by the caller's promise, each part's bytes are a value of its type, and zero is
        // valid for the other types.
        unsafe {
            let (entity, location) = self.create_one_unwritten(archetype, None)?;
            if self.bundle_plans[plan.0].archetype != Some(archetype) {
                self.zero_rows(archetype, Run::of_one(location));
            }
            for &(index, offset, size) in &self.bundle_plans[plan.0].parts {
                let row = self.stamped_column(index, location.chunk()).row(location.row(), size);
                copy_bytes(NonNull::from(bundle).cast().add(offset), row, size);
            }
            Ok(entity)
        }
    }

    #[inline]
    pub(crate) fn archetype_of_plan(&mut self, plan: PlanId) -> Result<ArchetypeId> {
        match self.bundle_plans[plan.0].archetype {
            Some(archetype) => Ok(archetype),
            None => self.give_plan_an_archetype(plan),
        }
    }

    #[cold]
    fn give_plan_an_archetype(&mut self, plan: PlanId) -> Result<ArchetypeId> {
        let parts = self.bundle_plans[plan.0].parts.iter();
        let keys: Vec<_> = parts.map(|part| self.types[part.0].key).collect();
        let archetype = self.archetype_named(&keys)?;
        Ok(*self.bundle_plans[plan.0].archetype.insert(archetype))
    }

    #[inline]
    pub(crate) fn entity_fields_of(&self, plan: PlanId) -> &[usize] {
        &self.bundle_plans[plan.0].entity_fields
    }

    #[inline]
    pub(crate) fn bundle_plan(&mut self, key: &BundleKey) -> Result<PlanId> {
        match self.bundle_plan_by_type.get(key.id) {
            Some(plan) => Ok(plan),
            None => self.plan_new_bundle(key),
        }
    }

    #[cold]
    fn plan_new_bundle(&mut self, key: &BundleKey) -> Result<PlanId> {
        let parts: Box<[_]> = (key.parts)()
            .into_iter()
            .map(|part| Ok((self.types.register(part.key)?, part.offset, part.size)))
            .collect::<Result<_>>()?;
        let fields_of = |&(index, offset, _): &(TypeIndex, usize, usize)| {
            self.types[index].fields.entities.iter().map(move |field| offset + field)
        };
        let entity_fields = parts.iter().flat_map(fields_of).collect();
        let plan = PlanId(self.bundle_plans.len());
        self.bundle_plans.push(BundlePlan { archetype: None, parts, entity_fields });
        self.bundle_plan_by_type.insert(key.id, plan);
        Ok(plan)
    }
}
