//! Writing a save's resources and systems, and the commands that wait at barriers.

use std::collections::BTreeMap;

use super::archetype_list::ArchetypeList;
use super::records::{
    CommandRecord, DescriptionRecord, GroupRecord, LaterRequirements, QueryRecord, Referent,
    SystemRecord, WorldRecord, saved_placeholder,
};
use crate::commands::{Carried, Descriptors, EntityCommandBuffer, ListedCommand, Subject, Verb};
use crate::error::{Error, Result};
use crate::id::{Entity, EntityArchetype};
use crate::map::Map;
use crate::matching::Description;
use crate::query::{EntityQuery, QueryParts};
use crate::raw::{TypeIndex, TypeKey};
use crate::remapping::IdMapping;
use crate::schema::state::{Found, State};
use crate::schema::value::Value;
use crate::systems::{Body, Entry, SystemHandle, World};

/// Use it while the handles that it is given are [numbered](crate::schema::state::references::numbering).
pub(super) struct Writer<'a, 'w> {
    world: &'w World,
    archetypes: &'a mut ArchetypeList<'w>,
    descriptors: Descriptors,
    /// Those of the buffer that is being written.
    placeholders: Map<Entity, Entity>,
    /// An error here stops a save, but not a hash.
    can_be_loaded: Result<()>,
    /// The types that commands name, and that the world has not met.
    pub(super) unmet_types: BTreeMap<String, &'static TypeKey>,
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
    pub(super) fn new(world: &'w World, archetypes: &'a mut ArchetypeList<'w>) -> Self {
        let (descriptors, placeholders, unmet_types) = Default::default();
        Self { world, archetypes, descriptors, placeholders, can_be_loaded: Ok(()), unmet_types }
    }

    pub(super) fn world(&mut self, handles: &[&Found]) -> Result<WorldRecord> {
        let (world, rank) = (self.world, self.world.systems.ranks());
        let mut resources = Vec::new();
        for (name, resource) in world.resources.iter() {
            resources.push((name.to_owned(), self.state(name, resource.save())?));
        }
        let systems =
            world.systems.stateful().map(|(_, entry, body)| self.system(entry, body, &rank));
        let systems = systems.collect::<Result<_>>()?;
        std::mem::replace(&mut self.can_be_loaded, Ok(()))?;
        let referent = |found: &&Found| match found.handle.save_contents() {
            Some(contents) => {
                let container = Some(self.state("a shared container", contents)?);
                Ok(Referent { container, ..Referent::default() })
            }
            None => Ok(self.query_or_system(found)),
        };
        Ok(WorldRecord {
            frame: world.frame(),
            elapsed: world.time().elapsed,
            delta: world.time().delta,
            maximum_delta_time: world.systems.maximum_delta_time,
            resources,
            systems,
            destroyed: world.systems.destroyed.clone(),
            mods: world.systems.mod_switches(),
            referents: handles.iter().map(referent).collect::<Result<_>>()?,
            padding: None,
        })
    }

    fn system(
        &mut self,
        entry: &Entry,
        body: &Body,
        rank: impl Fn(usize) -> Option<usize>,
    ) -> Result<SystemRecord> {
        let (world, mut fields) = (self.world, Vec::new());
        for (name, field) in body.state() {
            fields.push((name.to_owned(), self.state(&entry.name, field.save())?));
        }
        let descriptions =
            |&query| descriptions(world, &world.queries.get(query, &world.store).descriptions);
        Ok(SystemRecord {
            name: entry.name.to_string(),
            path: body.system.type_path().to_owned(),
            origin: entry.origin,
            is_regrouped: entry.is_regrouped,
            enabled: entry.enabled,
            running: entry.running,
            last_version: entry.last_version.get().get(),
            group: Some(GroupRecord {
                members: entry.members.to_records(rank),
                is_sorting_off: entry.members.is_sorting_off,
                is_sorting_changed: entry.members.is_sorting_changed,
                ticks: entry.ticks,
            }),
            queries: entry
                .requires_matching_queries
                .then(|| body.jobs.queries.iter().map(descriptions).collect()),
            later: self.later_requirements(entry),
            fields: Value::Struct(fields),
            fields_with_other_queries: entry
                .as_created
                .with_other_queries(body)
                .into_iter()
                .map(str::to_owned)
                .collect(),
            waiting: self.waiting(body)?,
        })
    }

    pub(super) fn later_requirements(&self, entry: &Entry) -> LaterRequirements {
        let world = self.world;
        let described =
            |query: &EntityQuery| descriptions(world, &query.to_parts(world).descriptions);
        let lists = entry.later_requirements().iter();
        LaterRequirements {
            lists: lists.map(|queries| queries.iter().map(described).collect()).collect(),
            has_matching_queries: entry.requires_matching_queries
                && !entry.as_created.requires_matching_queries,
        }
    }

    /// The record of a handle that is no container.
    pub(super) fn query_or_system(&mut self, found: &Found) -> Referent {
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
    pub(super) fn waiting(&mut self, body: &Body) -> Result<Vec<Vec<CommandRecord>>> {
        let buffers = body.system.waiting_commands().into_iter().flat_map(|own| &own.buffers);
        let mut waiting =
            buffers.map(|buffer| self.commands(buffer)).collect::<Result<Vec<_>>>()?;
        waiting.retain(|commands| !commands.is_empty());
        Ok(waiting)
    }

    fn state(&mut self, owner: &str, mut value: Value) -> Result<Value> {
        value.check_depth().map_err(|cause| Error::conversion(owner, cause.0))?;
        value.map_ids(self.archetypes);
        Ok(value)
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
            let mut value = world.store.value_of_shared(shared);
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
    types.iter().map(|&index| world.store.types()[index].name.clone()).collect()
}
