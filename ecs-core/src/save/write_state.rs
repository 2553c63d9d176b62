//! Writing a save's resources and systems, and the commands that wait at barriers.

use super::archetype_list::ArchetypeList;
use super::records::{
    CommandRecord, DescriptionRecord, QueryRecord, SystemRecord, WorldRecord, saved_placeholder,
};
use crate::commands::{Carried, Descriptors, EntityCommandBuffer, ListedCommand, Subject, Verb};
use crate::error::{Error, Result};
use crate::id::{Entity, EntityArchetype};
use crate::matching::Description;
use crate::query::{EntityQuery, QueryParts};
use crate::state::{AnyState, State};
use crate::systems::{FieldRef, World};
use crate::types::{IdMapping, Map, TypeIndex};
use crate::value::Value;

pub(super) fn world_record<'w>(
    world: &'w World,
    archetypes: &mut ArchetypeList<'w>,
) -> Result<WorldRecord> {
    let mut writer = Writer {
        world,
        archetypes,
        descriptors: Descriptors::default(),
        placeholders: Map::default(),
    };
    let mut resources = Vec::new();
    for (name, resource) in world.resources.iter() {
        resources.push((name.to_owned(), writer.state(name, resource)?));
    }
    let mut systems = Vec::new();
    for (_, entry, body) in world.systems.existing() {
        let mut fields = Vec::new();
        for (name, field) in body.system.state_fields() {
            let value = match field.as_field() {
                FieldRef::State(state) => writer.state(&entry.name, state)?,
                FieldRef::Query(query) => writer.query(query).to_state(),
            };
            fields.push((name.to_owned(), value));
        }
        let descriptions =
            |&query| descriptions(world, &world.queries.get(query, &world.store).descriptions);
        let buffers =
            body.system.waiting_commands().into_iter().flat_map(|waiting| &waiting.buffers);
        let waiting = buffers.map(|buffer| writer.commands(buffer)).collect::<Result<Vec<_>>>()?;
        systems.push(SystemRecord {
            name: entry.name.to_string(),
            enabled: entry.enabled,
            running: entry.running,
            last_version: entry.last_version.get().get(),
            queries: entry
                .requires_matching_queries
                .then(|| body.jobs.queries.iter().map(descriptions).collect()),
            fields: Value::Struct(fields),
            waiting: waiting.into_iter().filter(|commands| !commands.is_empty()).collect(),
        });
    }
    let (time, maximum_delta_time) = (world.time(), world.systems.maximum_delta_time);
    Ok(WorldRecord {
        frame: world.frame(),
        elapsed: time.elapsed,
        delta: time.delta,
        maximum_delta_time,
        resources,
        systems,
    })
}

struct Writer<'a, 'w> {
    world: &'w World,
    archetypes: &'a mut ArchetypeList<'w>,
    descriptors: Descriptors,
    /// Those of the buffer that is being written.
    placeholders: Map<Entity, Entity>,
}

impl IdMapping for Writer<'_, '_> {
    fn entity(&mut self, entity: Entity) -> Entity {
        self.placeholders.get(&entity).copied().unwrap_or_else(|| self.archetypes.entity(entity))
    }

    fn archetype(&mut self, archetype: EntityArchetype) -> EntityArchetype {
        self.archetypes.archetype(archetype)
    }
}

impl Writer<'_, '_> {
    fn state(&mut self, owner: &str, state: &dyn AnyState) -> Result<Value> {
        let mut value = state.save();
        value.check_depth().map_err(|cause| Error::conversion(owner, cause.0))?;
        value.map_ids(self.archetypes);
        Ok(value)
    }

    fn commands(&mut self, buffer: &EntityCommandBuffer) -> Result<Vec<CommandRecord>> {
        let listed = buffer
            .list(&mut self.descriptors, |key, value| self.world.codecs.of(key)?.encode(value))?;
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
            Subject::Query(query) => record.query = Some(self.query(&query)),
        }
        for (key, carried) in parts {
            let packing = &self.descriptors.of(key).packing;
            let unpack = |packed: &[u8]| Value::unpack(&packing.table, packed);
            let mut value = match carried {
                Carried::Nothing => None,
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
        }
        Ok(record)
    }

    fn query(&mut self, query: &EntityQuery) -> QueryRecord {
        let world = self.world;
        let QueryParts { descriptions: described, filter, owners_last_version } =
            query.to_parts(world);
        let mut shared_filter = Vec::new();
        for shared in filter.shared.iter() {
            let descriptor = &world.store.types[shared.index];
            let mut value = world.store.value_of_shared(shared);
            value.map_ids(self.archetypes);
            shared_filter.push((descriptor.name.clone(), value));
        }
        let owner = owners_last_version.as_ref().and_then(|version| {
            world.systems.existing().position(|(_, entry, _)| entry.last_version.is_same(version))
        });
        QueryRecord {
            descriptions: descriptions(world, &described),
            changed_filter: names(world, &filter.changed),
            order_filter: filter.order,
            shared_filter,
            owner,
            since: owners_last_version.map_or(0, |version| version.get().get()),
        }
    }
}

fn descriptions(world: &World, descriptions: &[Description]) -> Vec<DescriptionRecord> {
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
    types.iter().map(|&index| world.store.types[index].name.clone()).collect()
}
