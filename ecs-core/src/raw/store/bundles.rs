//! Creating entities from bundles, at the end of a chunk.

use std::any::TypeId;
use std::ops::Range;

use super::RawStore;
use super::chunk::{ChunkId, Created, RowRange};
use super::entities::Entities;
use super::layout::{ArchetypeId, Member};
use super::open::OpenChunk;
use crate::raw::memory::{copy_value, prefetch_range};
use crate::raw::types::{BundleKey, Packing, PlainBundle, TypeIndex};
use crate::raw::values::ErasedBundle;

/// A bundle type, resolved in one store.
pub(super) struct BundlePlan {
    bundle: TypeId,
    /// It has exactly the parts' types.
    archetype: ArchetypeId,
    /// Each part's type, offset and size, in the bundle's order.
    parts: Box<[(TypeIndex, usize, usize)]>,
    /// The offsets of the bundle's `Entity` fields. `None` if some are in converted fields.
    entity_fields: Option<Box<[usize]>>,
}

/// Names one of a store's bundle plans.
#[derive(Clone, Copy)]
pub(crate) struct PlanId {
    index: u32,
    pub(crate) archetype: ArchetypeId,
}

/// Spare rows whose values are written. They become entities when this is dropped, so that those
/// are kept even if the iterator which supplies them panics (H8).
struct FilledRows<'a>(OpenChunk<'a>, RowRange, &'a mut Entities);

impl Drop for FilledRows<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: `create_from_bundles` counts a spare row here once it has written all of it.
        unsafe { self.0.add_entities(self.1, self.2) };
    }
}

impl RawStore {
    #[inline(always)]
    pub(crate) fn find_bundle_plan(&self, key: &BundleKey) -> Option<PlanId> {
        self.bundle_plan_by_type.get(key.id)
    }

    /// The archetype must have exactly the bundle's types.
    pub(crate) fn add_bundle_plan(&mut self, key: &BundleKey, archetype: ArchetypeId) -> PlanId {
        let index_of = |key| self.types.find(key).expect("an archetype's types are registered");
        let parts =
            (key.parts)().into_iter().map(|part| (index_of(part.key), part.offset, part.key.size));
        let (parts, members): (Box<[_]>, _) = (parts.collect(), self.members(archetype));
        let is_a_part = |member: &Member| parts.iter().any(|&(index, ..)| index == member.index);
        assert!(members.len() == parts.len() && members.iter().all(is_a_part));
        let fields_of = |&(index, offset, _): &(TypeIndex, usize, usize)| {
            self.types[index].packing.entities.iter().map(move |field| offset + field)
        };
        let are_fixed = parts.iter().all(|part| !self.types[part.0].packing.has_converted_ids());
        let entity_fields = are_fixed.then(|| parts.iter().flat_map(fields_of).collect());
        let plan = PlanId { index: self.bundle_plans.len() as u32, archetype };
        self.bundle_plans.push(BundlePlan { bundle: key.id, archetype, parts, entity_fields });
        self.bundle_plan_by_type.insert(key.id, plan);
        plan
    }

    /// The offsets of the bundle's `Entity` fields, if they are fixed. Panics if there are any and `plan` is another's.
    #[inline]
    pub(in crate::raw) fn entity_fields_of(
        &self,
        plan: PlanId,
        key: &BundleKey,
    ) -> Option<&[usize]> {
        let BundlePlan { bundle, entity_fields, .. } = &self.bundle_plans[plan.index as usize];
        let has_none = entity_fields.as_ref().is_some_and(|fields| fields.is_empty());
        assert!(has_none || *bundle == key.id, "the plan is of another bundle");
        entity_fields.as_deref()
    }

    /// Each part's packing, and where it lies in the bundle.
    pub(in crate::raw) fn parts_of_plan(
        &self,
        plan: PlanId,
    ) -> impl Iterator<Item = (&Packing, Range<usize>)> {
        let parts = self.bundle_plans[plan.index as usize].parts.iter();
        parts.map(|&(index, offset, size)| (&self.types[index].packing, offset..offset + size))
    }

    /// Creates an entity in the chunk that `choose` gives for the archetype of the bundle's plan. `None`
    /// if there is no plan, no chunk or no id.
    #[inline(always)]
    pub(crate) fn create_from_bundle<B: PlainBundle>(
        &mut self,
        bundle: B,
        choose: impl FnOnce(ArchetypeId) -> Option<ChunkId>,
    ) -> Option<Created> {
        let plan = self.find_bundle_plan(BundleKey::of::<B>()).filter(|_| self.ids_left() > 0)?;
        let (mut chunk, outside) = self.open(choose(plan.archetype)?);
        let row = chunk.spare_rows(1);
        assert!(plan.archetype == chunk.header.archetype);
        // SAFETY: the plan was found under `B`, and the chunk is of its archetype. So the bundle has
        // a value for each of the chunk's columns, and the row is spare.
        unsafe {
            let plan = outside.bundle_plans.get_unchecked(plan.index as usize);
            bundle.write(plan.stamp_columns::<B>(&chunk), row.start);
            Some(chunk.add_entities(row, outside.entities))
        }
    }

    /// Creates an entity from `first`, and from as many of `others` as there are rows and ids for.
    /// The plan must be `B`'s, and the chunk of its archetype.
    #[inline(always)]
    pub(crate) fn create_from_bundles<B: PlainBundle>(
        &mut self,
        plan: PlanId,
        id: ChunkId,
        first: B,
        others: &mut impl Iterator<Item = B>,
    ) {
        let (chunk, outside) = self.open(id);
        let spare = chunk.spare_rows(outside.entities.room());
        let plan = &outside.bundle_plans[plan.index as usize];
        assert!(plan.bundle == TypeId::of::<B>() && plan.archetype == chunk.header.archetype);
        // SAFETY: the plan is `B`'s, the chunk is of its archetype, and the row is spare.
        let columns = unsafe {
            let columns = plan.stamp_columns::<B>(&chunk);
            first.write(columns, spare.start);
            columns
        };
        // The ids are written last, so their cache misses can overlap with writing the values.
        prefetch_range(chunk.entity_at(spare.start), spare.len);
        outside.entities.prefetch_new_records(spare.len);
        let mut filled = FilledRows(chunk, RowRange { len: 1, ..spare }, outside.entities);
        while filled.1.len < spare.len
            && let Some(bundle) = others.next()
        {
            // SAFETY: the row is spare. The iterator cannot reach the store, so the columns stay.
            unsafe { bundle.write(columns, filled.1.end()) };
            filled.1.len += 1;
        }
    }

    /// The plan must be the bundle's, and the chunk must have its types. Any others are blank (T1).
    #[inline(always)]
    pub(crate) fn create_from_erased(
        &mut self,
        plan: PlanId,
        id: ChunkId,
        bundle: ErasedBundle,
    ) -> Created {
        let (mut chunk, outside) = self.open(id);
        let (row, plan) = (chunk.spare_rows(1), &outside.bundle_plans[plan.index as usize]);
        assert!(plan.bundle == bundle.key.id);
        if plan.archetype != chunk.header.archetype {
            let has = |index| chunk.columns.table(index).column(id).is_some();
            assert!(plan.parts.iter().all(|&(index, ..)| has(index)));
            for (member, column) in chunk.columns.iter() {
                if plan.parts.iter().all(|&(index, ..)| index != member.index) {
                    // SAFETY: the row is spare, and the column is the member's.
                    unsafe { chunk.write_blank(member, column, row, &[], &mut std::iter::empty()) };
                }
            }
        }
        // SAFETY: the chunk has each part's type, and the part's bytes are a value of it (V1). The
        // row is spare, and any other columns were just written.
        unsafe {
            for &(index, offset, size) in &plan.parts {
                let column = chunk.columns.own(index);
                column.set_stamp(*chunk.now);
                let value = bundle.bytes.as_ptr().add(offset);
                copy_value(value.cast(), column.row(row.start, size), size);
            }
            chunk.add_entities(row, outside.entities)
        }
    }

    /// Creates an entity from each of the plan's bundles. The chunk must be of its archetype, and
    /// have room for them all.
    #[inline]
    pub(crate) fn create_from_erased_list(
        &mut self,
        plan: PlanId,
        id: ChunkId,
        bundles: &[ErasedBundle],
    ) -> Created {
        let (mut chunk, outside) = self.open(id);
        let (rows, plan) =
            (chunk.spare_rows(bundles.len()), &outside.bundle_plans[plan.index as usize]);
        assert!(rows.len == bundles.len() && plan.archetype == chunk.header.archetype);
        assert!(bundles.iter().all(|bundle| bundle.key.id == plan.bundle));
        // SAFETY: the parts are exactly the chunk's types, and each part's bytes are a value of its
        // type (V1). The rows are spare.
        unsafe {
            for &(index, offset, size) in &plan.parts {
                let column = chunk.columns.own(index);
                column.set_stamp(*chunk.now);
                for (row, bundle) in (rows.start..).zip(bundles) {
                    copy_value(
                        bundle.bytes.as_ptr().add(offset).cast(),
                        column.row(row, size),
                        size,
                    );
                }
            }
            chunk.add_entities(rows, outside.entities)
        }
    }
}

impl BundlePlan {
    /// # Safety
    /// This is `B`'s plan, and the chunk is of its archetype.
    #[inline(always)]
    unsafe fn stamp_columns<B: PlainBundle>(&self, chunk: &OpenChunk) -> B::Columns {
        let (mut parts, now) = (self.parts.iter(), *chunk.now);
        B::columns(&mut || {
            // SAFETY: the plan has a part for each of `B`'s columns, and the chunk has its type.
            let column = unsafe { chunk.columns.own(parts.next().unwrap_unchecked().0) };
            column.set_stamp(now);
            column.address
        })
    }
}
