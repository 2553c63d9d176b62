//! Creating entities, zeroed or from bundles.

use std::ops::Range;
use std::ptr::NonNull;

use smallvec::SmallVec;

use super::archetype::ArchetypeId;
use super::chunk::ChunkId;
use super::chunk_lists::Destination;
use super::entities::Location;
use super::selection::Run;
use super::store::Store;
use crate::error::{Error, Result};
use crate::id::{Entity, EntityArchetype};
use crate::types::{Bundle, BundleKey, Bytes, TypeIndex, bytes_of};

/// A bundle type, resolved in one store.
pub(super) struct BundlePlan {
    /// `None` until an entity needs it, so that a failed creation makes no archetype.
    archetype: Option<ArchetypeId>,
    /// Each part's type, offset and size, in the bundle's order.
    parts: Box<[(TypeIndex, usize, usize)]>,
}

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
        // SAFETY: so many rows were written, within the room that `room_for_plan` gave.
        unsafe { self.store.create_unwritten(self.chunk, self.count) };
    }
}

/// Visiting the bundle's type, rather than its plan, gives each copy a constant size.
///
/// # Safety
/// `column` gives the column of each of `B`'s parts, by its place, in a chunk that has room for `row`.
#[inline(always)]
unsafe fn write_bundle<B: Bundle>(bundle: &B, column: impl Fn(usize) -> NonNull<u8>, row: usize) {
    let mut place = 0;
    B::each_value(0, &mut |part| {
        let value = &bytes_of(bundle)[part.offset..][..part.size];
        // SAFETY: the caller's promise; a plain type's rows are as long as its values.
        unsafe {
            column(place)
                .add(row * part.size)
                .copy_from_nonoverlapping(NonNull::from(value).cast(), part.size)
        };
        place += 1;
    });
}

impl Store {
    /// Creates `count` entities with zeroed components (CMP-2), and shows each to `created`.
    pub(crate) fn create_zeroed(
        &mut self,
        archetype: EntityArchetype,
        mut count: usize,
        mut created: impl FnMut(Entity),
    ) -> Result<()> {
        let archetype = self.archetype_id(archetype)?;
        self.check_room(archetype, count)?;
        if self.archetypes[archetype.as_usize()].is_residue {
            return Err(Error::ResidueTag);
        }
        self.types.check_zeroable(self.archetypes[archetype.as_usize()].first_managed)?;
        let destination = self.destination(archetype, |_, _| None);
        while count > 0 {
            let chunk = self.chunk_with_room(&destination);
            // SAFETY: every column is zeroed, and zero is valid for a type that is not managed.
            let run = unsafe {
                let run = self.create_unwritten(chunk, count);
                for member in &self.archetype_of_chunk(chunk).members {
                    self.first_row(member, run).write_bytes(0, member.row_size * run.len);
                }
                run
            };
            self.chunks[chunk.as_usize()].entities()[run.start..]
                .iter()
                .copied()
                .for_each(&mut created);
            count -= run.len;
        }
        Ok(())
    }

    pub(crate) fn create_one_zeroed(&mut self, archetype: EntityArchetype) -> Result<Entity> {
        let mut created = Entity::NULL;
        self.create_zeroed(archetype, 1, |entity| created = entity)?;
        Ok(created)
    }

    /// Makes as many of `wanted` entities as fit in the chunk, with their types all enabled and
    /// stamped (ENB-1, VER-7).
    ///
    /// # Safety
    /// The caller has checked for room, and has written the rows' values or does so at once.
    #[inline]
    pub(super) unsafe fn create_unwritten(&mut self, chunk: ChunkId, wanted: usize) -> Run {
        // SAFETY: the entities are written here, and the caller writes the values.
        let run = unsafe { self.append_rows(chunk, wanted) };
        let column = self.chunks[chunk.as_usize()].entities;
        for location in run.locations() {
            // SAFETY: the row was just appended.
            unsafe { column.add(location.row()).write(self.entities.create(location)) };
        }
        for member in &self.archetype_of_chunk(chunk).members {
            self.column(member.index, chunk).set_stamp(self.now);
            self.set_bits(member, run, u128::MAX);
        }
        run
    }

    #[inline]
    pub(crate) fn create_one_from<B: Bundle>(&mut self, bundle: &B) -> Result<Entity> {
        let plan = self.bundle_plan(BundleKey::of::<B>())?;
        let (chunk, Range { start: row, .. }) = self.room_for_plan(plan)?;
        let parts = &self.bundle_plans[plan].parts;
        // SAFETY: the columns are those of the bundle's parts, which are all of the chunk's types.
        unsafe {
            write_bundle(bundle, |place| self.column(parts[place].0, chunk).address, row);
            self.create_unwritten(chunk, 1);
        }
        Ok(self.chunks[chunk.as_usize()].entities()[row])
    }

    /// Creates an entity from each bundle, and shows it to `created`.
    #[inline]
    pub(crate) fn create_from<B: Bundle>(
        &mut self,
        bundles: impl IntoIterator<Item = B>,
        mut created: impl FnMut(Entity),
    ) -> Result<()> {
        let mut bundles = bundles.into_iter().fuse();
        while let Some(first) = bundles.next() {
            let plan = self.bundle_plan(BundleKey::of::<B>())?;
            let (chunk, rows) = self.room_for_plan(plan)?;
            let parts = self.bundle_plans[plan].parts.iter();
            let columns: SmallVec<[_; 8]> =
                parts.map(|part| self.column(part.0, chunk).address).collect();
            let columns = columns.as_slice();

            let mut filled = FilledRows { store: self, chunk, count: 0 };
            for (row, bundle) in rows.clone().zip(std::iter::once(first).chain(&mut bundles)) {
                // SAFETY: the columns are those of the bundle's parts, and the row is a free one.
                unsafe { write_bundle(&bundle, |place| columns[place], row) };
                filled.count += 1;
            }
            drop(filled);
            self.chunks[chunk.as_usize()].entities()[rows.start..]
                .iter()
                .copied()
                .for_each(&mut created);
        }
        Ok(())
    }

    /// # Safety
    /// `bundle` is a valid value of the key's type.
    pub(crate) unsafe fn create_from_bytes(
        &mut self,
        key: &BundleKey,
        bundle: &Bytes,
    ) -> Result<Entity> {
        let plan = self.bundle_plan(key)?;
        let (chunk, Range { start: row, .. }) = self.room_for_plan(plan)?;
        // SAFETY: by the plan and the caller's promise, each part's bytes are a value of its type,
        // and the parts are all of the chunk's types.
        unsafe {
            for &(index, offset, size) in &self.bundle_plans[plan].parts {
                self.write_plain(index, Location::new(chunk, row), &bundle[offset..][..size]);
            }
            self.create_unwritten(chunk, 1);
        }
        Ok(self.chunks[chunk.as_usize()].entities()[row])
    }

    /// The chunk that takes the plan's next entity, and the free rows that there are ids for.
    /// The caller creates at least one entity there at once.
    #[inline]
    fn room_for_plan(&mut self, plan: usize) -> Result<(ChunkId, Range<usize>)> {
        let archetype = match self.bundle_plans[plan].archetype {
            Some(archetype) => archetype,
            None => self.give_plan_an_archetype(plan)?,
        };
        self.check_room(archetype, 1)?;
        // A bundle has no shared components.
        let chunk = self.chunk_with_room(&Destination { archetype, shared: SmallVec::new() });
        let (len, capacity) =
            (self.chunks[chunk.as_usize()].len(), self.archetypes[archetype.as_usize()].capacity);
        Ok((chunk, len..capacity.min(len + self.entities.room())))
    }

    #[cold]
    fn give_plan_an_archetype(&mut self, plan: usize) -> Result<ArchetypeId> {
        let parts = self.bundle_plans[plan].parts.iter();
        let keys: Vec<_> = parts.map(|part| self.types[part.0].key).collect();
        let archetype = self.archetype_named(&keys)?;
        Ok(*self.bundle_plans[plan].archetype.insert(archetype))
    }

    /// The offsets of the `Entity` fields in a bundle.
    pub(crate) fn entity_fields_of(
        &mut self,
        key: &BundleKey,
    ) -> Result<impl Iterator<Item = usize>> {
        let plan = self.bundle_plan(key)?;
        Ok(self.bundle_plans[plan].parts.iter().flat_map(|&(index, offset, _)| {
            self.types[index].fields.entities.iter().map(move |field| offset + field)
        }))
    }

    #[inline]
    fn bundle_plan(&mut self, key: &BundleKey) -> Result<usize> {
        match self.bundle_plan_by_type.get(&key.id) {
            Some(&plan) => Ok(plan),
            None => self.plan_new_bundle(key),
        }
    }

    #[cold]
    fn plan_new_bundle(&mut self, key: &BundleKey) -> Result<usize> {
        let parts = (key.parts)()
            .into_iter()
            .map(|part| Ok((self.types.register(part.key)?, part.offset, part.size)))
            .collect::<Result<_>>()?;
        self.bundle_plans.push(BundlePlan { archetype: None, parts });
        self.bundle_plan_by_type.insert(key.id, self.bundle_plans.len() - 1);
        Ok(self.bundle_plans.len() - 1)
    }
}
