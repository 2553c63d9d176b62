//! Cloning entities, within a store or from another.
//!
//! The originals are read in place while the clones are appended. That is sound because slabs never
//! move, and appending moves no row.

use std::ptr::NonNull;

use super::buffer::RawBuffer;
use super::chunk_lists::Destination;
use super::destroy::blame_link;
use super::entities::Location;
use super::remap::{Remap, places_of};
use super::selection::Run;
use super::shared::SharedValue;
use super::store::Store;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::types::{Boxed, Shape, TypeIndex};

/// What one entity's clones are made from.
struct Original {
    location: Location,
    parts: Vec<Part>,
}

struct Part {
    index: TypeIndex,
    value: NonNull<u8>,
    enabled: bool,
    /// For a managed type, a value for each clone. They are made before anything changes (H8).
    clones: Vec<Boxed>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum PrefabTag {
    Drop,
    Keep,
}

impl Store {
    /// Makes `count` instances of an entity and its linked group, and gives the roots (ENT-8).
    pub(crate) fn instantiate(&mut self, root: Entity, count: usize) -> Result<Vec<Entity>> {
        let group = match self.linked_group(self.locate(root)?) {
            None => vec![root],
            Some(group) if group.first().is_some_and(|first| first.0 == root) => {
                group.iter().map(|member| member.0).collect()
            }
            Some(_) => return Err(Error::RootNotFirst { root }),
        };
        let mut clones = self
            .clone_entities(&group, count, PrefabTag::Drop)
            .map_err(|error| blame_link(root, &group, error))?;
        clones.truncate(count);
        Ok(clones)
    }

    /// Makes `count` clones of each entity in turn. Within each set of clones, references to the
    /// originals lead to that set's; other references are kept (ENT-9).
    pub(crate) fn clone_entities(
        &mut self,
        entities: &[Entity],
        count: usize,
        prefab: PrefabTag,
    ) -> Result<Vec<Entity>> {
        let total = entities.len().saturating_mul(count);
        self.check_room_for_ids(total)?;
        let originals = self.originals(entities, count, prefab)?;
        let (places, clones) = (places_of(entities), self.entities.preview(total));
        for mut original in originals.into_iter().filter(|_| count > 0) {
            // This cannot fail: a clone is no larger than its original.
            let archetype =
                self.archetype_of(original.parts.iter().map(|part| part.index).collect())?;
            let chunk = original.location.chunk();
            let destination =
                self.destination(archetype, |store, index| store.shared_value_in(chunk, index));
            for set in 0..count {
                let entity =
                    |named| places.get(&named).map_or(named, |place| clones[place * count + set]);
                // SAFETY: the original is live in this store, and the destination has its types.
                unsafe {
                    self.create_clone(
                        &mut original,
                        &destination,
                        &Remap { entity, archetypes: &[] },
                    )
                };
            }
        }
        Ok(clones)
    }

    /// Clones entities of `source`. References to any others become null (WLD-6).
    ///
    /// # Safety
    /// No job is writing `source`.
    pub(crate) unsafe fn copy_entities_from(
        &mut self,
        source: &Store,
        entities: &[Entity],
    ) -> Result<Vec<Entity>> {
        self.check_room_for_ids(entities.len())?;
        let mut originals = source.originals(entities, 1, PrefabTag::Keep)?;
        let mut named = Vec::new();
        for Original { location, parts } in &mut originals {
            let types = || parts.iter().map(|part| part.index);
            // SAFETY: the original is live and has these types.
            unsafe { source.find_named_archetypes(types(), *location, &mut named) };
            let own_types = self.import_types(source, types())?;
            parts.iter_mut().zip(own_types).for_each(|(part, own)| part.index = own);
        }
        let archetypes = &self.import_archetypes(source, &named)?;
        let (places, clones) = (places_of(entities), self.entities.preview(entities.len()));
        let entity = |named| places.get(&named).map_or(Entity::NULL, |&place| clones[place]);
        let remap = Remap { entity, archetypes };

        let mut destinations = Vec::new();
        for Original { parts, .. } in &originals {
            let mut shared: Vec<SharedValue> = Vec::new();
            for part in parts {
                if self.types[part.index].shape == Shape::Shared {
                    // SAFETY: the value is the source's, of this same Rust type.
                    shared.push(unsafe { self.import_shared(part.index, part.value, &remap) });
                }
            }
            let archetype = self.archetype_of(parts.iter().map(|part| part.index).collect())?;
            destinations.push(self.destination(archetype, |_, index| {
                shared.iter().find(|value| value.index == index).cloned()
            }));
        }
        for (original, destination) in originals.iter_mut().zip(&destinations) {
            // SAFETY: the original is live in `source`, and the destination has its Rust types.
            unsafe { self.create_clone(original, destination, &remap) };
        }
        Ok(clones)
    }

    /// What clones get: all but cleanup components and, perhaps, the prefab tag (ENT-7).
    /// Only structural changes call this, so no job is writing the entities.
    fn originals(
        &self,
        entities: &[Entity],
        count: usize,
        prefab: PrefabTag,
    ) -> Result<Vec<Original>> {
        let original = |&entity: &Entity| {
            let location = self.locate(entity)?;
            let archetype = self.archetype_of_chunk(location.chunk());
            if archetype.is_residue {
                return Err(Error::Residue { entity });
            }
            let is_cloned = |&index: &TypeIndex| {
                !self.types[index].cleanup
                    && (index != TypeIndex::PREFAB || prefab == PrefabTag::Keep)
            };
            let part = |index| {
                let descriptor = &self.types[index];
                // SAFETY: the row is live.
                let value = unsafe { self.row(index, location) };
                let mut clones = Vec::new();
                for managed in descriptor.managed.iter().cycle().take(count) {
                    let not_clone = || Error::NotClone { component: descriptor.name.clone() };
                    // SAFETY: the value is of this managed type.
                    clones.push(unsafe { (managed.clone)(value) }.ok_or_else(not_clone)?);
                }
                // They are popped, and the first clone should get the first.
                clones.reverse();
                let enabled = self
                    .table(index)
                    .mask(location.chunk())
                    .is_none_or(|mask| mask.bit(location.row()));
                Ok(Part { index, value, enabled, clones })
            };
            Ok(Original {
                location,
                parts: archetype.types().filter(is_cloned).map(part).collect::<Result<_>>()?,
            })
        };
        entities.iter().map(original).collect()
    }

    /// # Safety
    /// The original's values are valid, and its parts are the destination's types, in their order.
    /// There is room for an entity, and each managed part has a clone left.
    unsafe fn create_clone(
        &mut self,
        original: &mut Original,
        destination: &Destination,
        remap: &Remap<impl Fn(Entity) -> Entity>,
    ) {
        let chunk = self.chunk_with_room(destination);
        // SAFETY: each column is written below, from a valid value that stays the original's.
        unsafe {
            let run: Run = self.create_unwritten(chunk, 1);
            let location = Location::new(chunk, run.start);
            for (member, part) in
                self.archetype_of_chunk(chunk).members.iter().zip(&mut original.parts)
            {
                debug_assert_eq!(member.index, part.index);
                let (descriptor, row) = (&self.types[member.index], self.first_row(member, run));
                match (member.shape, descriptor.managed) {
                    (_, Some(managed)) => {
                        (managed.put)(row, part.clones.pop().expect("one was made for it"))
                    }
                    // BUF-7.
                    (Shape::Buffer { internal_capacity }, _) => {
                        row.write_bytes(0, member.row_size);
                        let elements =
                            RawBuffer::new(part.value, descriptor.value, internal_capacity);
                        self.raw_buffer(member.index, location).assign(elements.bytes());
                    }
                    _ => part.value.copy_to_nonoverlapping(row, member.row_size),
                }
                self.set_bits(member, run, part.enabled.into());
            }
            self.remap_row(location, remap);
        }
    }
}
