//! Creating entities, zeroed or from bundles.

use super::archetype::ArchetypeId;
use super::chunk::ChunkId;
use super::entities::Location;
use super::selection::Run;
use super::store::Store;
use crate::error::{Error, Result};
use crate::id::{Entity, EntityArchetype};
use crate::types::{Bundle, BundleKey, Bytes, TypeIndex, bytes_of};

/// A bundle type, resolved in one store.
pub(super) struct BundlePlan {
    archetype: ArchetypeId,
    /// Each part's type, offset and size, in the bundle's order.
    parts: Box<[(TypeIndex, usize, usize)]>,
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
        if let Some(index) = self.archetypes[archetype.as_usize()].first_managed {
            return Err(Error::NoZeroValue { component: self.types[index].name.clone() });
        }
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
    /// The caller has checked for room, and writes the rows' values at once.
    #[inline]
    pub(super) unsafe fn create_unwritten(&mut self, chunk: ChunkId, wanted: usize) -> Run {
        // SAFETY: the entities are written here, and the caller writes the values.
        let run = unsafe { self.append_rows(chunk, wanted) };
        for location in run.locations() {
            let entity = self.entities.create(location);
            // SAFETY: the row was just appended.
            unsafe { self.write_entity(location, entity) };
        }
        for member in &self.archetype_of_chunk(chunk).members {
            self.column(member, chunk).set_stamp(self.now);
            self.set_bits(member, run, u128::MAX);
        }
        run
    }

    /// Creates an entity from each bundle, and shows it to `created`.
    #[inline]
    pub(crate) fn create_from<B: Bundle>(
        &mut self,
        bundles: impl IntoIterator<Item = B>,
        mut created: impl FnMut(Entity),
    ) -> Result<()> {
        let mut known_plan = None;
        for bundle in bundles {
            // Not before the first bundle: creating no entity makes no archetype (ENT-6).
            let plan = known_plan.map_or_else(|| self.bundle_plan(BundleKey::of::<B>()), Ok)?;
            known_plan = Some(plan);
            // SAFETY: each of the plan's parts is written below.
            let (entity, location) = unsafe { self.create_for_plan(plan)? };
            let (parts, mut place) = (&self.bundle_plans[plan].parts, 0);
            // Visiting the type, rather than the plan, gives each copy a constant size.
            B::each_value(0, &mut |part| {
                let value = &bytes_of(&bundle)[part.offset..][..part.size];
                // SAFETY: the plan was made from this same sequence of parts.
                unsafe { self.write_plain(parts[place].0, location, value) };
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
        // SAFETY: each of the plan's parts is written below.
        let (entity, location) = unsafe { self.create_for_plan(plan)? };
        for &(index, offset, size) in &self.bundle_plans[plan].parts {
            // SAFETY: by the plan and the caller's promise, these bytes are a value of the type.
            unsafe { self.write_plain(index, location, &bundle[offset..][..size]) };
        }
        Ok(entity)
    }

    /// # Safety
    /// The caller writes each of the plan's parts at once.
    #[inline]
    unsafe fn create_for_plan(&mut self, plan: usize) -> Result<(Entity, Location)> {
        let archetype = self.bundle_plans[plan].archetype;
        self.check_room(archetype, 1)?;
        let destination = self.destination(archetype, |_, _| None);
        let chunk = self.chunk_with_room(&destination);
        // SAFETY: the caller's promise; the archetype has exactly the plan's types.
        let row = unsafe { self.create_unwritten(chunk, 1) }.start;
        Ok((self.chunks[chunk.as_usize()].entities()[row], Location::new(chunk, row)))
    }

    #[inline]
    pub(crate) fn has_planned(&self, key: &BundleKey) -> bool {
        self.bundle_plan_by_type.contains_key(&key.id)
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
        let parts = (key.parts)();
        let keys: Vec<_> = parts.iter().map(|part| part.key).collect();
        let archetype = self.archetype_named(&keys)?;
        let types = self.types.register_all(&keys)?;
        let parts =
            types.into_iter().zip(parts).map(|(index, part)| (index, part.offset, part.size));
        self.bundle_plans.push(BundlePlan { archetype, parts: parts.collect() });
        self.bundle_plan_by_type.insert(key.id, self.bundle_plans.len() - 1);
        Ok(self.bundle_plans.len() - 1)
    }
}
