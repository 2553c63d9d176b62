//! Making the [records](super::records) of a world's queries and handles.

use std::collections::BTreeMap;

use super::records::{DescriptionRecord, LaterRequirements, QueryRecord, Referent};
use crate::addons::encoding::ArchetypeList;
use crate::error::Result;
use crate::id::{Entity, EntityArchetype};
use crate::map::Map;
use crate::matching::Description;
use crate::query::{EntityQuery, QueryParts};
use crate::raw::{Descriptor, Identity, TypeIndex, TypeKey};
use crate::remapping::IdMapping;
use crate::schema::state::Found;
use crate::schema::value::Value;
use crate::systems::{Entry, SystemHandle, World};

/// Use it while the handles that it is given are [numbered](crate::schema::state::numbering).
pub(crate) struct Writer<'a, 'w> {
    pub(crate) world: &'w World,
    pub(crate) archetypes: &'a mut ArchetypeList<'w>,
    /// Of the types that commands name, which the world need not have registered.
    pub(super) descriptors: Map<Identity, Descriptor>,
    /// The saved form of each placeholder of the buffer that is being written.
    pub(super) placeholders: Map<Entity, Entity>,
    /// An error here stops a save, but not a hash.
    pub(crate) can_be_loaded: Result<()>,
    /// The types that commands name, and that the world has not met.
    pub(crate) unmet_types: BTreeMap<String, &'static TypeKey>,
}

impl IdMapping for Writer<'_, '_> {
    fn entity(&mut self, entity: Entity) -> Entity {
        self.placeholders.get(&entity).copied().unwrap_or_else(|| self.archetypes.entity(entity))
    }

    fn archetype(&mut self, archetype: EntityArchetype) -> EntityArchetype {
        self.archetypes.archetype(archetype)
    }
}

impl<'a, 'w> Writer<'a, 'w> {
    pub(crate) fn new(world: &'w World, archetypes: &'a mut ArchetypeList<'w>) -> Self {
        let (descriptors, placeholders, unmet_types) = Default::default();
        Self { world, archetypes, descriptors, placeholders, can_be_loaded: Ok(()), unmet_types }
    }

    /// The requirements that were added after `on_create`, and so are state.
    pub(crate) fn later_requirements(&self, entry: &Entry) -> LaterRequirements {
        let world = self.world;
        let described =
            |query: &EntityQuery| descriptions(world, &query.to_parts(world).descriptions);
        let lists = entry.requirements.lists[entry.as_created.requirements..].iter();
        LaterRequirements {
            lists: lists.map(|queries| queries.iter().map(described).collect()).collect(),
            has_matching_queries: entry.requirements.has_matching_queries
                && !entry.as_created.requires_matching_queries,
        }
    }

    /// The record of a handle that is not a container.
    pub(crate) fn query_or_system(&mut self, found: &Found) -> Referent {
        let systems = &self.world.systems;
        let handle = found.handle.downcast().filter(|&&own| own != SystemHandle::default());
        let system = handle.and_then(|&own| systems.ranks()(systems.index_of(own).ok()?));
        Referent {
            container: None,
            query: found.handle.downcast().map(|query| self.query(query)),
            system,
            is_gone: handle.is_some() && system.is_none(),
        }
    }

    fn query(&mut self, query: &EntityQuery) -> QueryRecord {
        let world = self.world;
        let QueryParts {
            descriptions: described,
            filter,
            owners_last_version,
            is_filter_set_later,
        } = query.to_parts(world);
        let mut shared_filter = Vec::new();
        for shared in filter.shared.iter() {
            let descriptor = &world.store.types()[shared.index];
            let mut packed = Vec::new();
            shared.value.value().pack(descriptor, &mut packed);
            let mut value = Value::unpack(&descriptor.packing.table, &packed)
                .expect("it is valid by its table");
            value.map_ids(self.archetypes);
            shared_filter.push((descriptor.name.clone(), value));
        }
        let owner = owners_last_version.as_ref().and_then(|version| {
            world.systems.stateful().position(|(_, entry, _)| entry.last_version.is_same(version))
        });
        QueryRecord {
            descriptions: descriptions(world, &described),
            changed_filter: names(world, &filter.changed),
            order_filter: filter.order,
            shared_filter,
            owner,
            since: owners_last_version.map_or(0, |version| version.get().get()),
            has_first_filter: !is_filter_set_later,
        }
    }
}

pub(crate) fn descriptions(world: &World, descriptions: &[Description]) -> Vec<DescriptionRecord> {
    let record = |description: &Description| DescriptionRecord {
        all: names(world, &description.all),
        any: names(world, &description.any),
        none: names(world, &description.none),
        disabled: names(world, &description.disabled),
        present: names(world, &description.present),
        absent: names(world, &description.absent),
        written: names(world, &description.written),
        options: description.options.0,
    };
    descriptions.iter().map(record).collect()
}

fn names(world: &World, types: &[TypeIndex]) -> Vec<String> {
    types.iter().map(|&index| world.store.types()[index].name.clone()).collect()
}
