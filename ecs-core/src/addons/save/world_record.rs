//! The part of a save that is one [`Value`]: everything but the entities.
//!
//! The names of these fields are part of the format. One that is added loads as blank.

use std::collections::BTreeSet;

use ashlar_macros::State;

use crate::addons::restore::ModSwitch;
use crate::addons::state_hash::records::{
    CommandRecord, DescriptionRecord, LaterRequirements, Referent,
};
use crate::addons::state_hash::{Writer, descriptions};
use crate::error::{Error, Result};
use crate::schema::state::{Found, State as _, packing_lists};
use crate::schema::value::Value;
use crate::systems::{Body, Creator, Entry, Timing};

#[derive(State)]
pub(super) struct WorldRecord {
    pub(super) frame: u64,
    pub(super) elapsed: f64,
    pub(super) delta: f32,
    pub(super) maximum_delta_time: f32,
    /// By name, with the queues of events and of changes among them.
    pub(super) resources: Vec<(String, Value)>,
    /// In the order of their creation.
    pub(super) systems: Vec<SystemRecord>,
    /// The names and type paths of the systems that the host has destroyed.
    pub(super) destroyed: BTreeSet<(String, String)>,
    /// In the order of loading.
    pub(super) mods: Vec<ModSwitch>,
    /// What each [`Value::Reference`] stands for, by its number.
    pub(super) referents: Vec<Referent>,
    /// Bytes that make the file long enough for the memory that it needs (F10).
    pub(super) padding: Option<Value>,
}

#[derive(State)]
pub(super) struct SystemRecord {
    pub(super) name: String,
    /// That of its Rust type, which tells namesakes apart (F8). Empty in format 1.
    pub(super) path: String,
    pub(super) origin: Creator,
    /// Its number among the systems of its name that were set up.
    pub(super) ordinal: u32,
    /// Whether its groups were changed while the game was running.
    pub(super) is_regrouped: bool,
    pub(super) enabled: bool,
    pub(super) running: bool,
    pub(super) last_version: u32,
    /// `None` in format 1.
    pub(super) group: Option<GroupRecord>,
    /// Its own, if they decide whether it runs (SYS-4).
    pub(super) queries: Option<Vec<Vec<DescriptionRecord>>>,
    pub(super) later: LaterRequirements,
    /// A struct.
    pub(super) fields: Value,
    /// Those whose queries are not the ones that `on_create` left there.
    pub(super) fields_with_other_queries: Vec<String>,
    /// The commands of each buffer that waits at it.
    pub(super) waiting: Vec<Vec<CommandRecord>>,
}

#[derive(State)]
pub(super) struct GroupRecord {
    /// Each with its place among the systems, in the order of adding or, if unsorted, of updating.
    pub(super) members: Vec<(usize, Timing)>,
    pub(super) is_sorting_off: bool,
    /// Whether that was switched while the game was running.
    pub(super) is_sorting_changed: bool,
    pub(super) ticks: u64,
}

impl Writer<'_> {
    pub(super) fn world_record(&mut self, handles: &[&Found]) -> Result<WorldRecord> {
        let (world, rank) = (self.world, self.world.systems.ranks());
        let mut resources = Vec::new();
        for (name, resource) in world.resource_states() {
            resources.push((
                name.to_owned(),
                self.state(name, packing_lists(true, || resource.save()))?,
            ));
        }
        for queue in world.queue_states() {
            let record = queue.to_record(world)?.to_state();
            resources.push((queue.name.to_owned(), self.state(queue.name, record)?));
        }
        resources.sort_by(|(one, _), (other, _)| one.cmp(other));
        let systems =
            world.systems.stateful().map(|(_, entry, body)| self.system(entry, body, &rank));
        let systems = systems.collect::<Result<_>>()?;
        std::mem::replace(&mut self.can_be_loaded, Ok(()))?;
        let referent = |found: &&Found| match packing_lists(true, || found.handle.save_contents()) {
            Some(contents) => {
                let container = Some(self.state("a shared container", contents)?);
                Ok(Referent { container, ..Referent::default() })
            }
            None => self.query_or_system(found),
        };
        Ok(WorldRecord {
            frame: world.frame(),
            elapsed: world.time().elapsed,
            delta: world.time().delta,
            maximum_delta_time: world.systems.maximum_delta_time,
            resources,
            systems,
            destroyed: world.systems.destroyed.iter().cloned().collect(),
            mods: ModSwitch::all_of(world),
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
            fields.push((
                name.to_owned(),
                self.state(&entry.name, packing_lists(true, || field.save()))?,
            ));
        }
        let descriptions =
            |&query| descriptions(world, &world.queries.get(query, &world.store).descriptions);
        let queries = || body.jobs.queries.iter().map(descriptions).collect();
        let changed_fields = entry.changed_fields(body, true);
        Ok(SystemRecord {
            name: entry.name.to_string(),
            path: body.system.type_path().to_owned(),
            origin: entry.status.creator,
            ordinal: entry.status.ordinal,
            is_regrouped: entry.status.is_regrouped,
            enabled: entry.status.enabled,
            running: entry.status.running,
            last_version: entry.last_version.get().get(),
            group: Some(GroupRecord {
                members: entry.members.to_records(rank),
                is_sorting_off: entry.members.is_sorting_off,
                is_sorting_changed: entry.members.is_sorting_changed,
                ticks: entry.status.ticks,
            }),
            queries: entry.requirements.has_matching_queries.then(queries),
            later: self.later_requirements(entry),
            fields: Value::Struct(fields),
            fields_with_other_queries: changed_fields.map(str::to_owned).collect(),
            waiting: self.waiting(body)?,
        })
    }

    fn state(&mut self, owner: &str, mut value: Value) -> Result<Value> {
        value.check_depth().map_err(|cause| Error::conversion(owner, cause.0))?;
        value.map_ids(&mut self.ids);
        Ok(value)
    }
}
