//! Making the [records](super::records) of a world's queries, handles and waiting commands.

use std::collections::BTreeMap;

use super::records::{
    CommandRecord, DescriptionRecord, LaterRequirements, QueryRecord, Referent, saved_placeholder,
};
use crate::addons::encoding::ArchetypeList;
use crate::commands::{Carried, Descriptors, EntityCommandBuffer, ListedCommand, Subject, Verb};
use crate::error::Result;
use crate::id::{Entity, EntityArchetype};
use crate::map::Map;
use crate::matching::Description;
use crate::query::{EntityQuery, QueryParts};
use crate::raw::{TypeIndex, TypeKey};
use crate::remapping::IdMapping;
use crate::schema::state::{Found, State};
use crate::schema::value::Value;
use crate::systems::{Body, Entry, SystemHandle, World};

/// Use it while the handles that it is given are [numbered](crate::schema::state::numbering).
pub(crate) struct Writer<'a, 'w> {
    pub(crate) world: &'w World,
    pub(crate) archetypes: &'a mut ArchetypeList<'w>,
    descriptors: Descriptors,
    /// The saved form of each placeholder of the buffer that is being written.
    placeholders: Map<Entity, Entity>,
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

    /// The commands of each buffer that waits at a system.
    pub(crate) fn waiting(&mut self, body: &Body) -> Result<Vec<Vec<CommandRecord>>> {
        let buffers = body.system.waiting_commands().into_iter().flat_map(|own| &own.buffers);
        let mut waiting =
            buffers.map(|buffer| self.commands(buffer)).collect::<Result<Vec<_>>>()?;
        waiting.retain(|commands| !commands.is_empty());
        Ok(waiting)
    }

    fn commands(&mut self, buffer: &EntityCommandBuffer) -> Result<Vec<CommandRecord>> {
        let listed = buffer.list(&mut self.descriptors, |key, value| match key.is_local {
            true => Ok(Value::UNIT),
            false => self.world.codecs.of(key)?.encode(value),
        })?;
        let created = listed.iter().filter_map(|&(_, placeholder)| placeholder);
        self.placeholders = created.zip((0..).map(saved_placeholder)).collect();
        listed.into_iter().map(|(command, _)| self.command(command)).collect()
    }

    fn command(
        &mut self,
        ListedCommand { verb, subject, parts }: ListedCommand<Value>,
    ) -> Result<CommandRecord> {
        let (entity, entities, archetype, query) = (None, None, None, None);
        let mut record =
            CommandRecord { verb, entity, entities, archetype, query, parts: Vec::new() };
        match subject {
            Subject::Nothing => {}
            Subject::Entity(entity) => record.entity = Some(self.entity(entity)),
            Subject::Entities(all) => {
                record.entities = Some(all.into_iter().map(|one| self.entity(one)).collect())
            }
            Subject::Archetype(archetype) => record.archetype = Some(self.archetype(archetype)),
            Subject::Query(query) => record.query = Some(query.to_state()),
        }
        for (key, carried) in parts {
            let descriptor = self.descriptors.of(key);
            let packing = &descriptor.packing;
            let unpack = |packed: &[u8]| Value::unpack(&packing.table, packed);
            let mut value = match carried {
                Carried::Nothing => None,
                _ if key.is_local => {
                    if self.can_be_loaded.is_ok() {
                        self.can_be_loaded = descriptor.check_blank_value();
                    }
                    Some(Value::UNIT)
                }
                Carried::Managed(value) => Some(value),
                Carried::Packed(elements) if matches!(verb, Verb::AddBuffer | Verb::SetBuffer) => {
                    Some(Value::List(
                        elements
                            .chunks(packing.size.max(1))
                            .map(unpack)
                            .collect::<Result<_, _>>()?,
                    ))
                }
                Carried::Packed(packed) => Some(unpack(&packed)?),
            };
            value.iter_mut().for_each(|value| value.map_ids(self));
            record.parts.push((key.name(), value));
            if self.world.store.types().find(key).is_none() {
                self.unmet_types.insert(key.name(), key);
            }
        }
        Ok(record)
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
