//! From a save's records to command buffers and queries.

use super::loader::Loader;
use crate::addons::state_hash::records::{CommandRecord, DescriptionRecord, QueryRecord};
use crate::commands::{BufferImage, Carried, EntityCommandBuffer, ListedCommand, Subject, Verb};
use crate::error::{Error, Result};
use crate::manager::{EntityManager, LastVersion};
use crate::matching::{Description, Filter, QueryIndex, QueryOptions, Types};
use crate::query::{EntityQuery, QueryParts};
use crate::raw::{Boxed, ErasedVec, Shape, Version};
use crate::remapping::IdMapping;
use crate::schema::state::State;
use crate::schema::value::{Malformed, Value};

/// About what a new command buffer or query takes.
const BUFFER_BYTES: u64 = 4096;

impl Loader<'_> {
    pub(super) fn buffer(
        &mut self,
        world: &mut EntityManager,
        commands: &[CommandRecord],
    ) -> Result<BufferImage> {
        self.budget.spend(1, BUFFER_BYTES)?;
        let buffer = EntityCommandBuffer::new();
        let creations = commands.iter().filter(|command| command.verb.creates());
        self.ids.placeholders =
            (0..).zip(creations).map(|(earlier, _)| buffer.placeholder_after(earlier)).collect();
        for record in commands {
            let Some(command) = self.command(world, record)? else { continue };
            let first_type = command.parts.first().map(|&(key, _)| key);
            buffer.record_listed(command, &mut self.descriptors).map_err(
                |cause| match first_type {
                    Some(key) => Error::conversion(&key.name(), cause.0),
                    None => cause.into(),
                },
            )?;
        }
        self.ids.placeholders.clear();
        Ok(BufferImage::taking(buffer))
    }

    /// `None` if it needs something that is discarded.
    fn command(
        &mut self,
        world: &mut EntityManager,
        record: &CommandRecord,
    ) -> Result<Option<ListedCommand<Boxed>>> {
        let subject = match *record {
            CommandRecord { entity: Some(entity), .. } => Subject::Entity(self.ids.entity(entity)),
            CommandRecord { archetype: Some(saved), .. } => {
                Subject::Archetype(self.ids.archetype(saved))
            }
            CommandRecord { entities: Some(ref all), .. } => {
                Subject::Entities(all.iter().map(|&one| self.ids.entity(one)).collect())
            }
            CommandRecord { query: Some(ref saved), .. } if !record.verb.creates() => {
                match EntityQuery::from_state(saved) {
                    Ok(query) if query.is_unbuilt() => return Ok(None),
                    Ok(query) => Subject::Query(query),
                    Err(_) => return Err(Malformed("a command's query is no query").into()),
                }
            }
            _ => Subject::Nothing,
        };
        let mut parts = Vec::new();
        for (name, value) in &record.parts {
            let Some(index) = self.type_named(world, name)? else { continue };
            let descriptor = &world.store.types()[index];
            let carried = match value.clone() {
                None => Carried::Nothing,
                Some(_) if descriptor.key.is_local => match descriptor.shape {
                    Shape::Managed => Carried::Managed(descriptor.blank_managed()?()),
                    _ if matches!(record.verb, Verb::AddBuffer | Verb::SetBuffer) => {
                        Carried::Packed(Vec::new())
                    }
                    _ => {
                        self.budget.spend(1, descriptor.packing.size as u64)?;
                        Carried::Packed(vec![0; descriptor.packing.size])
                    }
                },
                Some(value) if descriptor.shape == Shape::Managed => {
                    let (codec, value) =
                        (world.codecs.of(descriptor.key)?, self.migrated(name, value)?);
                    Carried::Managed(self.budget.meter(|| codec.decode(&value))??)
                }
                Some(Value::List(elements))
                    if matches!(record.verb, Verb::AddBuffer | Verb::SetBuffer) =>
                {
                    Carried::Packed(self.packed(name, elements, descriptor)?)
                }
                Some(value) => Carried::Packed(self.packed(name, [value], descriptor)?),
            };
            parts.push((descriptor.key, carried));
        }
        let is_left_empty = parts.is_empty() && !record.parts.is_empty() && !record.verb.creates();
        Ok((!is_left_empty).then_some(ListedCommand { verb: record.verb, subject, parts }))
    }

    /// `None` if it can match nothing, or its filter names what is discarded. `owners` has the last
    /// version of each saved system that the world has.
    pub(super) fn query(
        &mut self,
        world: &mut EntityManager,
        saved: &QueryRecord,
        owners: &[Option<LastVersion>],
    ) -> Result<Option<EntityQuery>> {
        let descriptions = self.descriptions(world, &saved.descriptions)?;
        let changed = self.types_named(world, &saved.changed_filter)?;
        if changed.len() < saved.changed_filter.len()
            || descriptions.is_empty() != saved.descriptions.is_empty()
        {
            return Ok(None);
        }
        let mut filter = Filter {
            changed: changed.into_iter().collect(),
            order: saved.order_filter,
            ..Filter::default()
        };
        for (name, value) in &saved.shared_filter {
            let Some(index) = self.type_named(world, name)? else { return Ok(None) };
            let descriptor = &world.store.types()[index];
            if descriptor.shape != Shape::Shared {
                return Err(Error::conversion(
                    name,
                    "a waiting command filters by it, and it is no longer shared",
                ));
            }
            let value =
                ErasedVec::unpack_row(descriptor, &self.packed(name, [value.clone()], descriptor)?)
                    .map_err(Malformed::from)?;
            filter.shared.push(world.store.shared_value_with_bits(value.as_slice())?);
        }
        let owner = saved.owner.and_then(|place| owners.get(place)?.clone());
        let owners_last_version = owner.or_else(|| {
            let of_lost_owner = LastVersion::default();
            of_lost_owner.set(Version::new(saved.since));
            world.keep_comparable(&of_lost_owner);
            (saved.since != 0).then_some(of_lost_owner)
        });
        Ok(Some(EntityQuery::from_parts(
            world,
            QueryParts {
                descriptions,
                filter,
                owners_last_version,
                is_filter_set_later: !saved.has_first_filter,
            },
        )))
    }

    /// A query without filters. `None` if it can match nothing.
    pub(super) fn required_query(
        &self,
        world: &EntityManager,
        saved: &[DescriptionRecord],
    ) -> Result<Option<EntityQuery>> {
        let parts =
            QueryParts { descriptions: self.descriptions(world, saved)?, ..QueryParts::default() };
        Ok(Some(EntityQuery::from_parts(world, parts)).filter(|query| !query.is_unbuilt()))
    }

    pub(super) fn own_queries(
        &self,
        world: &EntityManager,
        saved: &[Vec<DescriptionRecord>],
    ) -> Result<Vec<QueryIndex>> {
        let intern = |saved: &Vec<_>| {
            Ok(world.queries.intern(&self.descriptions(world, saved)?, &world.store))
        };
        saved.iter().map(intern).collect()
    }

    /// Without those that require what is discarded.
    fn descriptions(
        &self,
        world: &EntityManager,
        saved: &[DescriptionRecord],
    ) -> Result<Vec<Description>> {
        self.budget.spend(saved.len() + 1, BUFFER_BYTES)?;
        let mut descriptions = Vec::new();
        for saved in saved {
            let description = Description {
                all: self.types_named(world, &saved.all)?,
                any: self.types_named(world, &saved.any)?,
                none: self.types_named(world, &saved.none)?,
                disabled: self.types_named(world, &saved.disabled)?,
                present: self.types_named(world, &saved.present)?,
                absent: self.types_named(world, &saved.absent)?,
                written: self.types_named(world, &saved.written)?,
                options: QueryOptions(saved.options),
            };
            let required = saved.all.len() + saved.disabled.len() + saved.present.len();
            if description.required().count() == required
                && description.any.is_empty() == saved.any.is_empty()
            {
                descriptions.push(description.normalised(world.store.types())?);
            }
        }
        Ok(descriptions)
    }

    /// Without those that are discarded.
    fn types_named(&self, world: &EntityManager, saved: &[String]) -> Result<Types> {
        saved.iter().filter_map(|name| self.type_named(world, name).transpose()).collect()
    }
}
