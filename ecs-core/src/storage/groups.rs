//! Linked groups: finding an entity's parts, and enabling or disabling them together.

use std::cell::LazyCell;

use ashlar_jobs::host::RecycledVec;

use super::built_in::LinkedEntityGroup;
use super::change::Change;
use super::remap::Positions;
use super::selection::Selection;
use super::store::Store;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::map::Map;
use crate::raw::{Location, TypeIndex};

/// How much a walk over linked groups demands of them.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Strictness {
    /// It passes over members that do not exist.
    Lenient,
    /// Every member exists.
    Alive,
    /// And no part is listed only as a first element, which destroying would pass over (ENT-11).
    WellFormed,
}

/// Entities in the order in which they were met, each once.
#[derive(Default)]
struct Parts {
    in_order: RecycledVec<Entity>,
    /// Those after the first few, among which a plain search is faster.
    later: Map<Entity, ()>,
}

impl Parts {
    const FEW: usize = 16;

    /// False if it was there already.
    fn insert(&mut self, entity: Entity) -> bool {
        let first_few = &self.in_order[..self.in_order.len().min(Self::FEW)];
        let is_new = !first_few.contains(&entity)
            && (first_few.len() < Self::FEW || self.later.insert(entity, ()).is_none());
        if is_new {
            self.in_order.push(entity);
        }
        is_new
    }
}

impl Store {
    /// The group of the entity in a live row.
    pub(super) fn linked_group(&self, location: Location) -> Option<&[LinkedEntityGroup]> {
        self.value(TypeIndex::LINKED_ENTITY_GROUP, location).map(|row| row.buffer())
    }

    /// The root, the members of its group, the sources that it owns (G16), then theirs and so on:
    /// breadth first, and each once (ENT-8).
    pub(crate) fn parts_of(
        &self,
        root: Entity,
        strictness: Strictness,
    ) -> Result<RecycledVec<Entity>> {
        let (mut parts, mut next) = (Parts::default(), 0);
        parts.insert(root);
        while let Some(&owner) = parts.in_order.get(next) {
            next += 1;
            let group = self.linked_group(self.locate(owner)?);
            if let (Some(group), Strictness::WellFormed) = (group, strictness) {
                let is_headed = match group.first() {
                    Some(first) => !parts.insert(first.0),
                    None => owner != root,
                };
                if !is_headed {
                    return Err(Error::RootNotFirst { root: owner });
                }
            }
            for &LinkedEntityGroup(member) in group.unwrap_or_default() {
                if self.location_of(member).is_some() {
                    parts.insert(member);
                } else if strictness >= Strictness::Alive {
                    return Err(Error::DeadLink { root: owner, member });
                }
            }
            self.each_owned_source(owner, |source| _ = parts.insert(source));
        }
        Ok(parts.in_order)
    }

    /// Takes out of each clone's group whatever is not one of the clones. Otherwise destroying a
    /// clone would destroy parts of its original (ENT-10).
    pub(crate) fn unlink_from_originals(&mut self, clones: &[Entity]) {
        let positions = LazyCell::new(|| Positions::of(clones));
        for &clone in clones {
            let location = self.location_of(clone).expect("it was just created");
            if let Some(row) = self.raw.value_mut(TypeIndex::LINKED_ENTITY_GROUP, location) {
                row.into_buffer().retain(|&LinkedEntityGroup(own)| positions.find(own).is_some());
            }
        }
    }

    /// ENT-13.
    pub(crate) fn set_entity_enabled(&mut self, entity: Entity, enabled: bool) -> Result<()> {
        let location = self.locate(entity)?;
        if self.has(location.chunk(), TypeIndex::DISABLED) != enabled {
            return Ok(());
        }
        let strictness = if enabled { Strictness::Lenient } else { Strictness::Alive };
        let mut parts = self.parts_of(entity, strictness)?;
        // Queries would pass over a disabled residue, and so it would never be cleaned up.
        let is_residue = |part| {
            self.location_of(part).is_some_and(|at| self.archetype_of_chunk(at.chunk()).is_residue)
        };
        parts.retain(|&part| enabled || part == entity || !is_residue(part));

        let toggle = if enabled { Change::remove } else { Change::add };
        let change = toggle(self, &[self.types()[TypeIndex::DISABLED].key])?;
        self.change_selection(&Selection::Entities(&parts), &change, |_| {})
    }
}
