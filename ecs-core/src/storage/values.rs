//! Writing values whose Rust types are known only by their keys, and creating from bundles.

use super::archetype::ArchetypeId;
use super::buffer::RawBuffer;
use super::entities::Location;
use super::store::Store;
use super::table::Column;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::types::{Bundle, BundleKey, Bytes, Shape, TypeIndex, TypeKey, bytes_of};

/// A bundle type, resolved in one store.
pub(super) struct BundlePlan {
    archetype: ArchetypeId,
    /// Each part's type, offset and size, in the bundle's order.
    parts: Box<[(TypeIndex, usize, usize)]>,
}

impl Store {
    /// Creates an entity from each bundle, and shows it to `created`.
    #[inline]
    pub(crate) fn create_from<B: Bundle>(
        &mut self,
        bundles: impl IntoIterator<Item = B>,
        mut created: impl FnMut(Entity),
    ) -> Result<()> {
        let plan = self.bundle_plan(BundleKey::of::<B>())?;
        let archetype = self.bundle_plans[plan].archetype;
        for bundle in bundles {
            self.check_room(archetype, 1)?;
            // SAFETY: the archetype has exactly the bundle's types, and each is written below.
            let (entity, location) = unsafe { self.create_unwritten(archetype) };
            let (parts, mut place) = (&self.bundle_plans[plan].parts, 0);
            // Visiting the type, rather than the plan, gives each copy a constant size.
            B::each_value(0, &mut |part| {
                let value = &bytes_of(&bundle)[part.offset..][..part.size];
                // SAFETY: the plan was made from this same sequence of parts.
                unsafe { self.write_new(parts[place].0, location, value) };
                place += 1;
            });
            created(entity);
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
        let archetype = self.bundle_plans[plan].archetype;
        self.check_room(archetype, 1)?;
        // SAFETY: the archetype has exactly the bundle's types, and each is written below.
        let (entity, location) = unsafe { self.create_unwritten(archetype) };
        for &(index, offset, size) in &self.bundle_plans[plan].parts {
            // SAFETY: by the plan and the caller's promise, these bytes are a value of the type.
            unsafe { self.write_new(index, location, &bundle[offset..][..size]) };
        }
        Ok(entity)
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
        let parts = ((key.parts)().into_iter())
            .map(|part| Ok((self.types.register(part.key)?, part.offset, part.size)))
            .collect::<Result<Box<[_]>>>()?;
        let archetype = self.archetype_of(parts.iter().map(|part| part.0).collect())?;
        self.bundle_plans.push(BundlePlan { archetype, parts });
        self.bundle_plan_by_type.insert(key.id, self.bundle_plans.len() - 1);
        Ok(self.bundle_plans.len() - 1)
    }

    /// # Safety
    /// `value` is a valid value of the plain type `index`, and `location` is a row that has it.
    #[inline(always)]
    unsafe fn write_new(&self, index: TypeIndex, location: Location, value: &Bytes) {
        let column = self.table(index).column(location.chunk()).expect("the row has the type");
        // SAFETY: the caller's promise.
        unsafe { write_row(column, location, value) };
    }

    /// Overwrites a component and stamps it (VER-5).
    ///
    /// # Safety
    /// The key is a plain component's, and `value` is a valid value of it.
    #[inline]
    pub(crate) unsafe fn set_bytes(
        &mut self,
        entity: Entity,
        key: &TypeKey,
        value: &Bytes,
    ) -> Result<()> {
        let (_, location, column) = self.stamp_for_writing(entity, key)?;
        // SAFETY: the caller's promise, and the entity has the type.
        unsafe { write_row(column, location, value) };
        Ok(())
    }

    /// Appends to a buffer and stamps it.
    ///
    /// # Safety
    /// The key is a buffer element's, and `element` is a valid value of it.
    pub(crate) unsafe fn append_bytes(
        &mut self,
        entity: Entity,
        key: &TypeKey,
        element: &Bytes,
    ) -> Result<()> {
        let (index, location, column) = self.stamp_for_writing(entity, key)?;
        let descriptor = &self.types[index];
        let Shape::Buffer { internal_capacity } = descriptor.shape else {
            unreachable!("the caller promised a buffer")
        };
        // SAFETY: the row is live and holds a buffer of this element, and `&mut self` is unique.
        unsafe {
            let row = column.row(location.row(), descriptor.row_size());
            RawBuffer::new(row, descriptor.value, internal_capacity).push(element);
        }
        Ok(())
    }

    /// Sets an enable bit and stamps its type.
    pub(crate) fn set_enabled_bit(
        &mut self,
        entity: Entity,
        key: &TypeKey,
        enabled: bool,
    ) -> Result<()> {
        let (index, location, _) = self.stamp_for_writing(entity, key)?;
        let mask = self.table(index).mask(location.chunk());
        mask.ok_or_else(|| Error::NotEnableable { component: (key.name)() })?
            .set_bit(location.row(), enabled);
        Ok(())
    }

    #[inline]
    fn stamp_for_writing(
        &self,
        entity: Entity,
        key: &TypeKey,
    ) -> Result<(TypeIndex, Location, Column<'_>)> {
        let location = self.locate(entity)?;
        let found = self
            .types
            .find(key)
            .and_then(|index| Some((index, self.table(index).column(location.chunk())?)));
        let (index, column) =
            found.ok_or_else(|| Error::MissingComponent { entity, component: (key.name)() })?;
        column.set_stamp(self.now);
        Ok((index, location, column))
    }
}

/// # Safety
/// `value` is a valid value of the column's plain type, and `location` is a row of its chunk.
#[inline(always)]
unsafe fn write_row(column: Column<'_>, location: Location, value: &Bytes) {
    // SAFETY: a plain type's rows are as long as its values.
    unsafe {
        let row = column.row(location.row(), value.len());
        row.as_ptr().copy_from_nonoverlapping(value.as_ptr().cast(), value.len());
    }
}
