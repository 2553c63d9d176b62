//! From a save's records to command buffers and queries.

use std::any::Any;

use super::loader::Loader;
use crate::addons::state_hash::records::{CommandRecord, DescriptionRecord, QueryRecord};
use crate::commands::{
    Action, Argument, Attachment, BufferImage, CommandWriter, EntityCommandBuffer, Operand, Target,
};
use crate::error::{Error, Result};
use crate::manager::{EntityManager, LastVersion};
use crate::matching::{Description, Filter, QueryIndex, QueryOptions, Types};
use crate::query::{EntityQuery, QueryParts};
use crate::raw::{Descriptor, ErasedVec, Payload, Shape, TypeKey, Version};
use crate::remapping::IdMapping;
use crate::schema::state::State;
use crate::schema::value::{Malformed, Value};
use crate::storage::{BundlePart, BundleValues};

/// About what a new command buffer or query takes.
const BUFFER_BYTES: u64 = 4096;

fn creates(action: Action) -> bool {
    matches!(action, Action::CreateOf | Action::Create | Action::Instantiate)
}

impl Loader<'_> {
    pub(super) fn buffer(
        &mut self,
        world: &mut EntityManager,
        commands: &[CommandRecord],
    ) -> Result<BufferImage> {
        self.budget.spend(1, BUFFER_BYTES)?;
        let buffer = EntityCommandBuffer::new();
        let mut writer = buffer.record()?;
        let mut placeholders = writer.stream().placeholders.clone();
        let creations = commands.iter().filter(|command| creates(command.verb));
        self.ids.placeholders = creations.map(|_| placeholders.take()).collect();
        commands.iter().try_for_each(|saved| self.command(world, saved, &mut writer))?;
        self.ids.placeholders.clear();
        Ok(BufferImage::taking(buffer.clone()))
    }

    /// Records a saved command, unless it needs something that is discarded. It refuses one that no
    /// writer could have recorded.
    fn command(
        &mut self,
        world: &EntityManager,
        saved: &CommandRecord,
        writer: &mut CommandWriter,
    ) -> Result<()> {
        use Action::*;
        let (action, stream) = (saved.verb, writer.stream());
        let entity = saved.entity.map(|entity| self.ids.entity(entity));
        let many = match (&saved.entities, &saved.query) {
            (Some(all), _) => {
                Some(Attachment::Entities(all.iter().map(|&one| self.ids.entity(one)).collect()))
            }
            (_, Some(query)) if !creates(action) => match EntityQuery::from_state(query) {
                Ok(query) if query.is_unbuilt() => return Ok(()),
                Ok(query) => Some(Attachment::Query(query)),
                Err(_) => return Err(Malformed("a command's query is not a query").into()),
            },
            _ => None,
        };

        let (mut keys, mut values) = (Vec::new(), BundleValues::default());
        for (name, value) in &saved.parts {
            let Some(index) = self.type_named(world, name)? else { continue };
            let descriptor = &world.store.types()[index];
            let key = descriptor.key;
            keys.push(key);
            let Some(value) = value.clone() else { continue };
            if !key.is_managed {
                values.push_plain(self.plain_values(action, name, value, descriptor)?.as_slice());
            } else if key.is_local {
                values.push_managed(key, descriptor.blank_managed()?());
            } else {
                let (codec, value) = (world.codecs.of(key)?, self.migrated(name, value)?);
                values.push_managed(key, self.budget.meter(|| codec.decode(&value))??);
            }
        }
        if keys.is_empty() && !saved.parts.is_empty() && !creates(action) {
            return Ok(());
        }

        let unsuited = || {
            let cause = Malformed("a command does not suit its types");
            keys.first().map_or_else(|| cause.into(), |key| Error::conversion(&key.name(), cause.0))
        };
        let suits = |part: &BundlePart| match (part, part.key().shape) {
            (BundlePart::Managed(key, value), _)
                if value.as_deref().is_none_or(|value| Any::type_id(value) != key.id) =>
            {
                false
            }
            (_, Shape::Tag | Shape::Value | Shape::Managed) => matches!(action, Create | Add | Set),
            (_, Shape::Shared) => matches!(action, Create | Add | AddShared | SetShared),
            (_, Shape::Buffer { .. }) => {
                matches!(action, Create | Add | Append | AddBuffer | SetBuffer | Relate | Unrelate)
            }
            (_, Shape::PerChunk) => false,
        };
        let has_values = values.parts.len() == keys.len() && values.parts.iter().all(suits);
        let has_no_values = values.parts.is_empty();
        let can_change_many =
            matches!(action, Destroy | AddZeroed | Add | Remove | AddShared | SetShared);
        let mut attach = |attachment| Argument::attached(stream.attach(attachment));
        let argument = match (action, &*keys) {
            (CreateOf, []) if let Some(archetype) = saved.archetype => {
                Payload::Other(Operand::Archetype(self.ids.archetype(archetype)))
            }
            (Instantiate, []) if let Some(entity) = entity => {
                Payload::Other(Operand::Original(entity))
            }
            (Destroy | EnableEntity | DisableEntity, []) => Argument::NONE,
            (AddZeroed | Remove | Enable | Disable, [key]) if has_no_values => {
                Argument::of_type(key)
            }
            (AddZeroed | Remove, _) if has_no_values => attach(Attachment::Types(keys.clone())),
            (Add | Set, [TypeKey { shape: Shape::Tag | Shape::Value, .. }])
            | (Append | AddShared | SetShared | Relate | Unrelate, [_])
                if has_values && let [BundlePart::Plain(value)] = &*values.parts =>
            {
                Payload::Value(value.as_slice())
            }
            (Create | Add, _) | (Set | AddShared | SetShared | AddBuffer | SetBuffer, [_])
                if has_values =>
            {
                attach(Attachment::Bundle(values))
            }
            _ => return Err(unsuited()),
        };
        match (entity, many) {
            (_, None) if creates(action) => {
                _ = stream.push_creation(action, saved.may_miss, argument, None)
            }
            (Some(entity), None) => {
                stream.push(action, Target::One(entity), saved.may_miss, argument)
            }
            (None, Some(many)) if can_change_many => {
                let targets = Target::Many(stream.attach(many));
                stream.push(action, targets, saved.may_miss, argument);
            }
            _ => return Err(unsuited()),
        }
        Ok(())
    }

    /// One value, or the elements that fill a buffer. A local type's are blank.
    fn plain_values(
        &mut self,
        action: Action,
        name: &str,
        saved: Value,
        descriptor: &Descriptor,
    ) -> Result<ErasedVec> {
        let fills_buffer = action.fills_buffer(descriptor.key);
        let (count, packed) = match saved {
            _ if descriptor.key.is_local => {
                let count = usize::from(!fills_buffer);
                self.budget.spend(count, descriptor.packing.size as u64)?;
                (count, descriptor.packing.packed_blank().repeat(count))
            }
            Value::List(all) if fills_buffer => (all.len(), self.packed(name, all, descriptor)?),
            _ if fills_buffer => {
                return Err(Error::conversion(name, "a command does not suit its types"));
            }
            value => (1, self.packed(name, [value], descriptor)?),
        };
        Ok(ErasedVec::unpack(descriptor, &packed, count)?)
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
        let has_lost_filter = changed.len() < saved.changed_filter.len();
        if has_lost_filter || descriptions.is_empty() != saved.descriptions.is_empty() {
            return Ok(None);
        }
        let changed = changed.into_iter().collect();
        let mut filter = Filter { changed, order: saved.order_filter, ..Filter::default() };
        for (name, value) in &saved.shared_filter {
            let Some(index) = self.type_named(world, name)? else { return Ok(None) };
            let descriptor = &world.store.types()[index];
            if descriptor.shape != Shape::Shared {
                let cause = "a waiting command filters by it, and it is no longer shared";
                return Err(Error::conversion(name, cause));
            }
            if descriptor.key.is_managed {
                let codec = world.codecs.of(descriptor.key)?;
                let value = self.migrated(name, value.clone())?;
                let value = self.budget.meter(|| codec.decode(&value))??;
                let value = world.store.new_managed_shared(index, value);
                filter.shared.push(world.store.remember_shared(value));
                continue;
            }
            let packed = self.packed(name, [value.clone()], descriptor)?;
            let value = ErasedVec::unpack_row(descriptor, &packed)?;
            filter.shared.push(world.store.shared_value_with_bits(value.as_slice())?);
        }
        let owner = saved.owner.and_then(|place| owners.get(place)?.clone());
        let owners_last_version = owner.or_else(|| {
            let of_lost_owner = LastVersion::default();
            of_lost_owner.set(Version::new(saved.since));
            world.keep_comparable(&of_lost_owner);
            (saved.since != 0).then_some(of_lost_owner)
        });
        let is_filter_set_later = !saved.has_first_filter;
        let parts = QueryParts { descriptions, filter, owners_last_version, is_filter_set_later };
        Ok(Some(EntityQuery::from_parts(world, parts)))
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
            let has_any = description.any.is_empty() == saved.any.is_empty();
            if has_any && description.required().count() == required {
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
