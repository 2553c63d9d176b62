//! Creating entities from bundles, at the end of a chunk.

use std::any::TypeId;

use super::RawStore;
use super::chunk::{ChunkId, RowRange};
use super::layout::ArchetypeId;
use crate::error::Result;
use crate::id::Entity;
use crate::raw::memory::copy_bytes;
use crate::raw::types::{Bundle, BundleKey, TypeIndex};
use crate::raw::values::ErasedBundle;

/// A bundle type, resolved in one store.
pub(super) struct BundlePlan {
    bundle: TypeId,
    /// The archetype with exactly the parts' types, once it is known.
    archetype: Option<ArchetypeId>,
    /// Each part's type, offset and size, in the bundle's order.
    parts: Box<[(TypeIndex, usize, usize)]>,
    /// The offsets of the bundle's `Entity` fields.
    entity_fields: Box<[usize]>,
}

/// The number of one of a store's bundle plans.
#[derive(Clone, Copy)]
pub(crate) struct PlanId(usize);

/// Spare rows whose values are written. They become entities when this is dropped, so that those
/// are kept even if the iterator which supplies them panics (H8).
struct FilledRows<'a>(&'a mut RawStore, RowRange);

impl Drop for FilledRows<'_> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: `create_from_bundles` counts a spare row here once it has written all of it.
        unsafe { self.0.add_entities(self.1) };
    }
}

impl RawStore {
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
            .map(|part| Ok((self.types.register(part.key)?, part.offset, part.key.size)))
            .collect::<Result<_>>()?;
        let fields_of = |&(index, offset, _): &(TypeIndex, usize, usize)| {
            self.types[index].packing.entities.iter().map(move |field| offset + field.in_memory)
        };
        let entity_fields = parts.iter().flat_map(fields_of).collect();
        let plan = PlanId(self.bundle_plans.len());
        self.bundle_plans.push(BundlePlan {
            bundle: key.id,
            archetype: None,
            parts,
            entity_fields,
        });
        self.bundle_plan_by_type.insert(key.id, plan);
        Ok(plan)
    }

    pub(crate) fn types_of_plan(&self, plan: PlanId) -> impl ExactSizeIterator<Item = TypeIndex> {
        self.bundle_plans[plan.0].parts.iter().map(|&(index, ..)| index)
    }

    #[inline]
    pub(crate) fn entity_fields_of(&self, plan: PlanId) -> &[usize] {
        &self.bundle_plans[plan.0].entity_fields
    }

    /// `None` until [`set_plan_archetype`](Self::set_plan_archetype) has been called.
    #[inline]
    pub(crate) fn plan_archetype(&self, plan: PlanId) -> Option<ArchetypeId> {
        self.bundle_plans[plan.0].archetype
    }

    /// The archetype must have exactly the plan's types.
    pub(crate) fn set_plan_archetype(&mut self, plan: PlanId, archetype: ArchetypeId) {
        let members = self.members(archetype);
        assert_eq!(members.len(), self.types_of_plan(plan).len());
        assert!(
            members
                .iter()
                .all(|member| self.types_of_plan(plan).any(|index| index == member.index))
        );
        self.bundle_plans[plan.0].archetype = Some(archetype);
    }

    /// The plan must be `B`'s, and the chunk of the plan's archetype.
    #[inline(always)]
    pub(crate) fn create_from_bundle<B: Bundle>(
        &mut self,
        plan: PlanId,
        chunk: ChunkId,
        bundle: B,
    ) -> Entity {
        let row = self.spare_rows(chunk, 1);
        // SAFETY: the row is spare, and the bundle has a value for each of the chunk's columns.
        unsafe {
            bundle.write(self.bundle_columns::<B>(plan, chunk), row.start);
            self.add_entity(row)
        }
    }

    /// The same for `first` and as many of `others` as fit, or as there are ids for.
    #[inline]
    pub(crate) fn create_from_bundles<B: Bundle>(
        &mut self,
        plan: PlanId,
        chunk: ChunkId,
        first: B,
        others: &mut impl Iterator<Item = B>,
    ) {
        let spare = self.spare_rows(chunk, self.ids_left());
        let columns = self.bundle_columns::<B>(plan, chunk);
        // SAFETY: the columns are `B`'s, and the row is spare.
        unsafe { first.write(columns, spare.start) };
        let mut filled = FilledRows(self, RowRange { len: 1, ..spare });
        while filled.1.len < spare.len
            && let Some(bundle) = others.next()
        {
            // SAFETY: the row is spare. The iterator cannot reach the store, so the columns stay.
            unsafe { bundle.write(columns, filled.1.end()) };
            filled.1.len += 1;
        }
    }

    /// Stamps the columns. The chunk is in use.
    #[inline(always)]
    fn bundle_columns<B: Bundle>(&self, plan: PlanId, chunk: ChunkId) -> B::Columns {
        let plan = &self.bundle_plans[plan.0];
        assert!(
            plan.bundle == TypeId::of::<B>() && plan.archetype == Some(self.chunk(chunk).archetype)
        );
        let mut parts = plan.parts.iter();
        B::columns(&mut || {
            // SAFETY: the plan has a part for each of `B`'s columns, and the chunk has its type (S2).
            let column = unsafe { self.column_unchecked(parts.next().unwrap_unchecked().0, chunk) };
            column.set_stamp(self.now);
            column.address
        })
    }

    /// The plan must be the bundle's, and the chunk must have its types. Any others are zeroed.
    #[inline(always)]
    pub(crate) fn create_from_erased(
        &mut self,
        plan: PlanId,
        chunk: ChunkId,
        bundle: ErasedBundle,
    ) -> Entity {
        let (row, plan) = (self.spare_rows(chunk, 1), &self.bundle_plans[plan.0]);
        assert!(plan.bundle == bundle.key.id);
        if plan.archetype != Some(self.chunk(chunk).archetype) {
            assert!(plan.parts.iter().all(|&(index, ..)| self.has(chunk, index)));
            self.write_blank_rows(chunk, 1, &mut std::iter::empty());
        }
        // SAFETY: the chunk has each part's type, and the part's bytes are a value of it (V1). The
        // row is spare, and any other columns were just written.
        unsafe {
            for &(index, offset, size) in &plan.parts {
                let column = self.column_unchecked(index, chunk);
                column.set_stamp(self.now);
                copy_bytes(
                    bundle.bytes.as_ptr().add(offset).cast(),
                    column.row(row.start, size),
                    size,
                );
            }
            self.add_entity(row)
        }
    }
}
