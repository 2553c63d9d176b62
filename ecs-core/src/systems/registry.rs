//! A world's systems.

use std::any::{Any, TypeId};
use std::sync::Arc;

use super::fields::SystemField;
use super::handle::SystemHandle;
use super::members::Members;
use super::order::OrderWarning;
use super::provenance::{AsCreated, Creator};
use super::requirements::Requirements;
use super::system::{Callback, System, short_type_name};
use super::time::Time;
use crate::error::{Cause, Error, Result};
use crate::id::WorldId;
use crate::manager::{EntityManager, LastVersion, SystemJobs};
use crate::map::Map;

/// All that a world keeps about one system.
pub(crate) struct Entry {
    /// Taken out during the system's own calls, so that they can borrow the other systems.
    pub(crate) body: Option<Body>,
    pub(crate) type_id: TypeId,
    pub(crate) name: Arc<str>,
    pub(crate) is_local: bool,
    pub(super) has_conditions: bool,
    pub(crate) status: Status,
    pub(crate) as_created: AsCreated,
    /// False once it is destroyed, or if its creation failed.
    pub(crate) exists: bool,
    pub(crate) last_version: LastVersion,
    pub(crate) requirements: Requirements,
    /// Empty unless the system is a group.
    pub(crate) members: Members,
    /// Set whenever it updates members. A chain of hooks clears it, to see whether one does.
    pub(crate) has_updated_members: bool,
    pub(crate) interceptor: Option<Box<dyn Interceptor>>,
    /// Whether it is not local and has no requirement, condition or interceptor: one test for all.
    has_fast_path: bool,
    /// The last system of its name, of those that are not local, that existed when it was created.
    earlier_namesake: Option<usize>,
    /// Whether it and all its earlier namesakes are known to be [`Status::is_regrouped`].
    is_regrouped_with_earlier: bool,
}

/// The plain values among a system's state.
#[derive(Clone, Copy)]
pub(crate) struct Status {
    pub(crate) enabled: bool,
    pub(crate) running: bool,
    /// For a group with its own rate, how often it has updated its members (F12).
    pub(crate) ticks: u64,
    pub(crate) creator: Creator,
    /// Whether its groups have changed while the game was running, which makes them state.
    pub(crate) is_regrouped: bool,
    /// Its number among the systems of its name that were set up. It keeps it when one of those goes.
    pub(crate) ordinal: u32,
}

pub(crate) struct Body {
    pub(crate) system: Box<dyn System>,
    pub(crate) jobs: Box<SystemJobs>,
}

#[derive(Default)]
pub(crate) struct Systems {
    pub(crate) world: WorldId,
    /// In the order of their creation. Those of destroyed systems stay, so go by
    /// [`existing`](Self::existing) to visit all.
    pub(crate) entries: Vec<Entry>,
    /// The indices of those that exist, in order, and of `listed_but_gone` others.
    listed: Vec<usize>,
    listed_but_gone: usize,
    /// The indices of all that have members, in order, and perhaps of some that had.
    groups: Vec<usize>,
    first_of_type: Map<TypeId, usize>,
    /// Of those that are not local. It may have been destroyed.
    last_of_name: Map<Arc<str>, usize>,
    pub(crate) frame: u64,
    /// Inside a group with its own rate, the number of its tick, which intervals then count (F12).
    pub(super) tick: Option<u64>,
    /// The bits of that number, or of the frame's, that the enclosing groups' intervals have tested.
    pub(super) tested_bits: u32,
    pub(crate) is_updating: bool,
    /// How many systems there were at the end of the last frame. The host is still setting up the
    /// later ones.
    pub(crate) configured: usize,
    /// The names and type paths of those that the host has destroyed.
    pub(crate) destroyed: Vec<(String, String)>,
    /// Those that were created to be updated by a group, and have not joined one yet (F20).
    pub(crate) ungrouped: Vec<usize>,
    pub(crate) time: Time,
    pub(crate) maximum_delta_time: f32,
    /// The failures of this update so far.
    pub(super) errors: Vec<Error>,
    pub(super) warnings: Vec<OrderWarning>,
    /// Whether a group has gained or lost a member since the order across groups was found sound.
    pub(super) is_order_unchecked: bool,
    pub(crate) listener: Option<Box<dyn SystemListener>>,
}

/// Lets an add-on step into one system's updates.
pub(crate) trait Interceptor: Any + Send {
    /// Runs before each update, and before `on_start_running`.
    fn before_update(&mut self);

    /// What to call in place of `on_update`.
    fn update(&self) -> Callback;
}

/// Lets an add-on follow what happens to a world's systems.
pub(crate) trait SystemListener: Any + Send {
    /// Runs when the system at `index` is new, before its `on_create`.
    fn after_creation(&mut self, index: usize, systems: &mut [Entry]);

    /// Runs when the world has updated a frame, or one system.
    fn after_update(&mut self, manager: &EntityManager) -> Result<()>;
}

impl Entry {
    /// Whether it is running, and can update again without any further check.
    #[inline]
    pub(super) fn takes_fast_path(&self) -> bool {
        self.status.running && self.exists && self.status.enabled && self.has_fast_path
    }

    /// Call it after changing the requirements or the interceptor.
    pub(crate) fn refresh_fast_path(&mut self) {
        self.has_fast_path = self.always_runs() && !self.is_local && self.interceptor.is_none();
    }

    /// Whether it has no requirement or condition.
    pub(super) fn always_runs(&self) -> bool {
        let Requirements { lists, has_matching_queries } = &self.requirements;
        lists.is_empty() && !has_matching_queries && !self.has_conditions
    }

    /// Its `on_update`, or what runs in place of that.
    pub(super) fn update_callback(&self) -> Callback {
        self.interceptor.as_ref().map_or(System::on_update, |interceptor| interceptor.update())
    }

    /// Records what its `on_create` has left, to tell later changes by.
    pub(super) fn note_created(&mut self) {
        self.body.iter_mut().for_each(|body| body.jobs.is_new = false);
        let fields = self.body.iter().filter(|_| !self.is_local).flat_map(Body::fields);
        self.as_created = AsCreated {
            fingerprints: fields.map(|(_, field)| field.fingerprint()).collect(),
            requirements: self.requirements.lists.len(),
            requires_matching_queries: self.requirements.has_matching_queries,
        };
    }

    #[cold]
    pub(super) fn failure(&self, cause: Cause) -> Error {
        Error::System { system: self.name.to_string(), cause }
    }

    #[cold]
    pub(super) fn busy(&self) -> Error {
        Error::SystemBusy { system: self.name.to_string() }
    }
}

impl Systems {
    pub(super) fn new(world: WorldId) -> Self {
        Self { world, maximum_delta_time: 1.0 / 3.0, ..Self::default() }
    }

    pub(crate) fn insert(&mut self, system: Box<dyn System>) -> usize {
        let (index, type_id) = (self.entries.len(), system.identity());
        let (is_local, has_conditions) = (system.is_local(), system.has_conditions());
        let last_version = LastVersion::new(is_local);
        let creator = match self.is_updating {
            true => Creator::Game,
            false if self.has_begun() => Creator::Host,
            false => Creator::SetUp,
        };
        let name: Arc<str> = system.name().into();
        let earlier_namesake = self.last_existing(&name);
        if !is_local {
            self.last_of_name.insert(Arc::clone(&name), index);
        }
        let earlier = earlier_namesake.filter(|_| creator == Creator::SetUp);
        let ordinal = earlier.map_or(0, |own| self.entries[own].status.ordinal.saturating_add(1));
        let status = Status {
            enabled: true,
            running: false,
            ticks: 0,
            creator,
            is_regrouped: false,
            ordinal,
        };
        self.entries.push(Entry {
            type_id,
            name,
            body: Some(Body {
                system,
                jobs: SystemJobs::new(self.world, index, last_version.clone()),
            }),
            is_local,
            has_conditions,
            status,
            as_created: AsCreated::default(),
            exists: true,
            last_version,
            requirements: Requirements::default(),
            members: Members::default(),
            has_updated_members: false,
            interceptor: None,
            has_fast_path: !is_local && !has_conditions,
            earlier_namesake,
            is_regrouped_with_earlier: false,
        });
        self.listed.push(index);
        self.first_of_type.entry(type_id).or_insert(index);
        index
    }

    /// The newest system of this name that exists and is not local.
    fn last_existing(&mut self, name: &str) -> Option<usize> {
        let last = self.last_of_name.get_mut(name)?;
        while !self.entries[*last].exists {
            *last = self.entries[*last].earlier_namesake?;
        }
        Some(*last)
    }

    /// Notes that the host is about to destroy a system, so that a load destroys it too.
    pub(super) fn note_destruction(&mut self, index: usize) -> Result<()> {
        let Entry { ref name, is_local, .. } = self.entries[index];
        if is_local {
            return Ok(());
        }
        let (name, path) = (Arc::clone(name), self.body(index)?.system.type_path());
        let destroyed = (name.to_string(), path.to_owned());
        if !self.destroyed.contains(&destroyed) {
            self.destroyed.push(destroyed);
        }
        // A load pairs systems of one name by their order, so their groups must come from the save.
        let mut next = self.last_existing(&name);
        while let Some(namesake) = next.map(|index| &mut self.entries[index])
            && !(namesake.exists && namesake.is_regrouped_with_earlier)
        {
            (namesake.status.is_regrouped, namesake.is_regrouped_with_earlier) = (true, true);
            next = namesake.earlier_namesake;
        }
        Ok(())
    }

    /// Its entry is kept, so that its handle never names another system.
    pub(crate) fn remove(&mut self, index: usize) {
        let Self { entries, listed, groups, .. } = self;
        groups.iter().for_each(|&group| _ = entries[group].members.remove(index));
        groups.retain(|&group| !entries[group].members.list().is_empty());
        let Entry { type_id, .. } = entries[index];
        entries[index].exists = false;
        self.ungrouped.retain(|&other| other != index);
        if self.first_of_type.get(&type_id) == Some(&index) {
            let later = &listed[listed.partition_point(|&other| other <= index)..];
            match later.iter().find(|&&own| entries[own].exists && entries[own].type_id == type_id)
            {
                Some(&next) => self.first_of_type.insert(type_id, next),
                None => self.first_of_type.remove(&type_id),
            };
        }
        self.listed_but_gone += 1;
        while listed.pop_if(|last| !entries[*last].exists).is_some() {
            self.listed_but_gone = self.listed_but_gone.saturating_sub(1);
        }
        if self.listed_but_gone > listed.len() / 2 {
            listed.retain(|&own| entries[own].exists);
            self.listed_but_gone = 0;
        }
        entries[index].body = None;
    }

    /// Call it before giving a system a member.
    pub(super) fn note_group(&mut self, index: usize) {
        if let Err(position) = self.groups.binary_search(&index) {
            self.groups.insert(position, index);
        }
    }

    /// Call it after replacing the systems' members or statuses.
    pub(crate) fn note_replacement(&mut self) {
        for position in 0..self.listed.len() {
            let index = self.listed[position];
            self.entries[index].is_regrouped_with_earlier = false;
            if !self.entries[index].members.list().is_empty() {
                self.note_group(index);
            }
        }
    }

    /// The groups that have `system` as a member.
    pub(crate) fn groups_of(&self, system: usize) -> impl Iterator<Item = usize> {
        self.groups().filter(move |&group| self.entries[group].members.has(system))
    }

    /// Among them are all systems that have members.
    pub(super) fn groups(&self) -> impl Iterator<Item = usize> {
        self.groups.iter().copied()
    }

    /// Among them are the indices of all systems that exist. They are in order.
    pub(super) fn listed(&self) -> &[usize] {
        &self.listed
    }

    /// The systems that exist, with their indices. It skips any that is in one of its own calls.
    pub(crate) fn existing(&self) -> impl DoubleEndedIterator<Item = (usize, &Entry, &Body)> {
        let entries = self.listed.iter().map(|&index| (index, &self.entries[index]));
        let entries = entries.filter(|(_, entry)| entry.exists);
        entries.filter_map(|(index, entry)| Some((index, entry, entry.body.as_ref()?)))
    }

    pub(crate) fn exists(&self, index: usize) -> bool {
        self.entries.get(index).is_some_and(|entry| entry.exists)
    }

    /// Whether the game is running, so that a change to the systems is state and not set-up.
    pub(crate) fn has_begun(&self) -> bool {
        self.frame > 0 || self.is_updating
    }

    /// Refuses an enabled system that no group would ever update (F20).
    pub(super) fn refuse_ungrouped(&self) -> Result<()> {
        let mut ungrouped = self.ungrouped.iter().map(|&index| &self.entries[index]);
        match ungrouped.find(|entry| entry.status.enabled) {
            Some(entry) => Err(Error::Ungrouped { system: entry.name.to_string() }),
            None => Ok(()),
        }
    }

    pub(crate) fn handle(&self, index: usize) -> SystemHandle {
        SystemHandle { world: self.world, index }
    }

    pub(crate) fn index_of(&self, handle: SystemHandle) -> Result<usize> {
        if handle.world != self.world {
            return Err(Error::WrongWorld { what: "system" });
        }
        let entry = &self.entries[handle.index];
        let missing = || Error::MissingSystem { system: entry.name.to_string() };
        entry.exists.then_some(handle.index).ok_or_else(missing)
    }

    pub(super) fn find<S: System>(&self) -> Option<SystemHandle> {
        self.first_of_type.get(&TypeId::of::<S>()).map(|&index| self.handle(index))
    }

    pub(super) fn require<S: System>(&self) -> Result<usize> {
        let missing = || Error::MissingSystem { system: short_type_name::<S>() };
        self.find::<S>().map(|handle| handle.index).ok_or_else(missing)
    }

    #[inline]
    pub(crate) fn body(&self, index: usize) -> Result<&Body> {
        self.entries[index].body.as_ref().ok_or_else(|| self.entries[index].busy())
    }

    pub(super) fn get<S: System>(&self) -> Result<&S> {
        let system = &*self.body(self.require::<S>()?)?.system;
        let system: &dyn Any = system.wrapped().unwrap_or(system);
        Ok(system.downcast_ref().expect("it was found by its type"))
    }

    pub(super) fn get_mut<S: System>(&mut self) -> Result<&mut S> {
        let index = self.require::<S>()?;
        self.body(index)?;
        let mut system = &mut *self.entries[index].body.as_mut().expect("it is not busy").system;
        if system.wrapped().is_some() {
            system = system.wrapped_mut().expect("it wraps one");
        }
        Ok((system as &mut dyn Any).downcast_mut().expect("it was found by its type"))
    }

    pub(super) fn set_enabled(&mut self, handle: SystemHandle, enabled: bool) -> Result<()> {
        self.index_of(handle).map(|index| self.entries[index].status.enabled = enabled)
    }
}

impl Body {
    /// The system's fields that are not local, by name.
    pub(crate) fn fields(&self) -> impl Iterator<Item = (&'static str, &dyn SystemField)> {
        let fields = self.system.declared_fields().unwrap_or_default().into_iter();
        fields.filter_map(|(name, field)| Some((name, field?)))
    }
}
