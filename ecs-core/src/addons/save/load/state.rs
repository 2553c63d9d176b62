//! From a save's records to resources and the systems' state.

use std::sync::Arc;

use super::groups::{Groups, refuse_cycle};
use super::loader::Loader;
use super::pairing::numbers_by_index;
use crate::addons::encoding::require;
use crate::addons::restore::{SystemImage, SystemsImage};
use crate::addons::save::world_record::{SystemRecord, WorldRecord};
use crate::commands::BufferImage;
use crate::error::{Error, Result};
use crate::events::ChannelKind;
use crate::manager::EntityManager;
use crate::raw::Version;
use crate::schema::state::AnyState;
use crate::schema::state::references::Referent;
use crate::schema::state::replacing::replacing;
use crate::schema::value::{Mismatch, Value};
use crate::systems::{Body, Entry, Requirements, Status, SystemHandle, Time, World, is_valid_time};

/// For each saved system, the index of the world's.
type Indices = [Option<usize>];

impl Loader<'_> {
    /// What the save's references stand for in this world.
    pub(super) fn referents(
        &mut self,
        World { systems, manager }: &mut World,
        indices: &Indices,
    ) -> Result<Vec<Referent>> {
        let owner_at = |index: usize| systems.entries[index].last_version.clone();
        let owners = Vec::from_iter(indices.iter().map(|index| index.map(owner_at)));
        let mut referents = Vec::new();
        for (number, saved) in self.contents.state.referents.iter().enumerate() {
            referents.push(match (&saved.container, &saved.query) {
                (Some(contents), _) => {
                    let mut contents = contents.clone();
                    contents.map_ids(&mut self.ids);
                    Referent::Contents(contents)
                }
                (_, Some(query)) => Referent::New(Arc::new(
                    self.query(manager, query, &owners)?.unwrap_or_default(),
                )),
                _ => Referent::New(Arc::new(
                    match saved.system.and_then(|rank| *indices.get(rank)?) {
                        Some(index) => systems.handle(index),
                        None if saved.is_gone || saved.system.is_some() => {
                            SystemHandle::of_no_system(number)
                        }
                        None => SystemHandle::default(),
                    },
                )),
            });
        }
        Ok(referents)
    }

    /// Loads `saved` in the place of `present`, whose containers and queries it keeps.
    fn replace(
        &self,
        name: &str,
        present: Option<&dyn AnyState>,
        saved: &Value,
        is_from_on_create: bool,
        load: impl FnOnce(&Value) -> Result<Box<dyn AnyState>, Mismatch>,
    ) -> Result<Box<dyn AnyState>> {
        let (present, load) = (|| present?.save_if_holder(), || self.budget.meter(|| load(saved)));
        let loaded = replacing(present, saved, is_from_on_create, load)?;
        loaded.map_err(|cause| Error::conversion(name, cause))
    }

    /// By slot.
    pub(super) fn resources(
        &mut self,
        world: &EntityManager,
    ) -> Result<Vec<Option<Box<dyn AnyState>>>> {
        let resources = &world.resources;
        let mut values = vec![None; resources.slots.len()];
        let saved = self.contents.state.resources.iter();
        for (saved, value) in saved.filter(|(name, _)| !name.starts_with(ChannelKind::PREFIX)) {
            let Some(name) = &self.options.name_now(saved) else { continue };
            let &index =
                resources.by_name.get(name).ok_or_else(|| Error::unknown("resource", name))?;
            let slot = &resources.slots[index];
            let Some(state) = slot.state else { continue };
            let value = self.migrated(saved, value.clone())?;
            let loaded =
                self.replace(name, world.resource_state(index), &value, false, state.load)?;
            if values[index].replace(loaded).is_some() {
                let cause = "two saved resources would both be loaded into it";
                return Err(Error::conversion(name, cause));
            }
        }
        Ok(values)
    }

    pub(super) fn systems(&mut self, world: &World, indices: &Indices) -> Result<SystemsImage> {
        let WorldRecord { frame, elapsed, delta, maximum_delta_time, systems: ref records, .. } =
            self.contents.state;
        let times = [elapsed, delta.into(), maximum_delta_time.into()];
        require(times.into_iter().all(is_valid_time), "its time is negative or not finite")?;

        let groups = Groups::new(&world.systems, records, indices);
        let (mut systems, numbers) = (Vec::new(), numbers_by_index(indices));
        for (index, entry, body) in world.systems.stateful() {
            // A system that the save lacks has never run, so its filters see everything as changed.
            let mut image = SystemImage {
                status: Status { ticks: 0, ..entry.status },
                last_version: Version::NEVER,
                queries: body.jobs.queries.clone(),
                fields: Vec::new(),
                members: groups.members_of(index)?,
                requirements: entry.requirements.clone(),
            };
            if let Some(&number) = numbers.get(&index) {
                let saved @ &SystemRecord { enabled, running, origin: creator, ordinal, .. } =
                    &records[number];
                // Format 1 says nothing about groups.
                let (ticks, is_regrouped) = match &saved.group {
                    Some(group) => (group.ticks, saved.is_regrouped),
                    None => (0, entry.status.is_regrouped),
                };
                image.status = Status { enabled, running, ticks, creator, is_regrouped, ordinal };
                image.last_version = Version::new(saved.last_version);
                image.requirements = self.requirements(world, saved, entry)?;
                if let Some(queries) = &saved.queries {
                    image.queries = self.own_queries(world, queries)?;
                }
                image.fields = self.fields(saved, entry, body)?;
            }
            systems.push((index, image));
        }
        let (time, mods) = (Time { elapsed, delta }, self.mods(world)?);
        let (destroyed, ungrouped) = (self.destroyed(), world.systems.ungrouped.clone());
        let image =
            SystemsImage { frame, time, maximum_delta_time, systems, destroyed, ungrouped, mods };
        refuse_cycle(&image, &world.systems).map(|()| image)
    }

    /// Those of the program's `on_create`, and the save's later ones.
    fn requirements(
        &self,
        world: &World,
        saved: &SystemRecord,
        entry: &Entry,
    ) -> Result<Requirements> {
        let mut lists = entry.requirements.lists[..entry.as_created.requirements].to_vec();
        for queries in &saved.later.lists {
            let queries =
                queries.iter().filter_map(|own| self.required_query(world, own).transpose());
            lists.push(queries.collect::<Result<_>>()?);
        }
        let has_matching_queries =
            entry.as_created.requires_matching_queries || saved.later.has_matching_queries;
        Ok(Requirements { lists, has_matching_queries })
    }

    fn fields(
        &mut self,
        saved: &SystemRecord,
        entry: &Entry,
        body: &Body,
    ) -> Result<Vec<Box<dyn AnyState>>> {
        let (name, changed) = (&*entry.name, Vec::from_iter(entry.changed_fields(body, true)));
        let is_from_on_create = |field: &str| {
            !changed.contains(&field)
                && saved.fields_with_other_queries.iter().all(|own| own != field)
        };
        let mut values = self.migrated(self.name_in_options(saved), saved.fields.clone())?;
        let declared = body.system.declared_fields().into_iter().flatten();
        let declared = Vec::from_iter(declared.map(|(name, _)| name));
        if let Value::Struct(fields) = &mut values {
            fields
                .retain(|(name, value)| declared.contains(&&**name) || !self.holds_nothing(value));
        }
        values.refuse_other_fields(&declared).map_err(|cause| Error::conversion(name, cause))?;
        let load = |(field, present): (&str, &dyn AnyState)| match values.field(field) {
            // A field that the save lacks stays as it is.
            None => Ok(present.clone_boxed()),
            Some(value) => {
                self.replace(name, Some(present), value, is_from_on_create(field), |value| {
                    present.load(value).map_err(|cause| cause.within(field))
                })
            }
        };
        body.state().map(load).collect()
    }

    /// The buffers that wait at barriers, each with its barrier's index.
    pub(super) fn waiting_commands(
        &mut self,
        World { systems, manager }: &mut World,
        indices: &Indices,
    ) -> Result<Vec<(usize, BufferImage)>> {
        let (mut buffers, numbers) = (Vec::new(), numbers_by_index(indices));
        for (index, entry, body) in systems.stateful() {
            let Some(&number) = numbers.get(&index) else { continue };
            let waiting = &self.contents.state.systems[number].waiting;
            if !waiting.is_empty() && body.system.waiting_commands().is_none() {
                let cause = "the save has commands waiting at it, but it is not a barrier any more";
                return Err(Error::conversion(&entry.name, cause));
            }
            for commands in waiting {
                buffers.push((index, self.buffer(manager, commands)?));
            }
        }
        Ok(buffers)
    }
}
