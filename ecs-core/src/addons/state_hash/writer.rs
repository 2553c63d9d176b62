//! Making the [records](super::records) of a world's queries and handles.

use std::collections::BTreeMap;

use super::records::{DescriptionRecord, LaterRequirements, QueryRecord, Referent};
use crate::addons::encoding::WrittenIds;
use crate::error::Result;
use crate::map::Map;
use crate::matching::Description;
use crate::query::EntityQuery;
use crate::raw::{Descriptor, Identity, TypeIndex, TypeKey};
use crate::schema::state::Found;
use crate::schema::value::Value;
use crate::systems::{Entry, SystemHandle, World};

/// Use it while the handles that it is given are [numbered](crate::schema::state::numbering).
pub(crate) struct Writer<'w> {
    pub(crate) world: &'w World,
    pub(crate) ids: WrittenIds<'w>,
    /// Of the types that commands name, which the world need not have registered.
    pub(super) descriptors: Map<Identity, Descriptor>,
    /// An error here stops a save, but not a hash.
    pub(crate) can_be_loaded: Result<()>,
    /// The types that commands name, and that the world has not met.
    pub(crate) unmet_types: BTreeMap<String, &'static TypeKey>,
}

impl<'w> Writer<'w> {
    pub(crate) fn new(world: &'w World) -> Self {
        let (ids, descriptors) = (WrittenIds::new(&world.store), Map::default());
        Self { world, ids, descriptors, can_be_loaded: Ok(()), unmet_types: BTreeMap::new() }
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
    pub(crate) fn query_or_system(&mut self, found: &Found) -> Result<Referent> {
        let systems = &self.world.systems;
        let handle = found.handle.downcast().filter(|&&own| own != SystemHandle::default());
        let system = handle.and_then(|&own| systems.ranks()(systems.index_of(own).ok()?));
        let query = found.handle.downcast().map(|query| self.query(query)).transpose()?;
        Ok(Referent {
            container: None,
            query,
            system,
            is_gone: handle.is_some() && system.is_none(),
        })
    }

    fn query(&mut self, query: &EntityQuery) -> Result<QueryRecord> {
        let (world, parts) = (self.world, query.to_parts(self.world));
        let mut shared_filter = Vec::new();
        for shared in parts.filter.shared.iter() {
            let descriptor = &world.store.types()[shared.index];
            let mut value = match descriptor.key.is_managed {
                true => world.codecs.of(descriptor.key)?.encode(shared.value.managed())?,
                false => Value::of(shared.value.value(), descriptor),
            };
            value.map_ids(&mut self.ids);
            shared_filter.push((descriptor.name.clone(), value));
        }
        let owner = parts.owners_last_version.as_ref().and_then(|version| {
            world.systems.stateful().position(|(_, entry, _)| entry.last_version.is_same(version))
        });
        Ok(QueryRecord {
            descriptions: descriptions(world, &parts.descriptions),
            changed_filter: names(world, &parts.filter.changed),
            order_filter: parts.filter.order,
            shared_filter,
            owner,
            since: parts.owners_last_version.map_or(0, |version| version.get().get()),
            has_first_filter: !parts.is_filter_set_later,
        })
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
