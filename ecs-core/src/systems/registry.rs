//! A world's systems.

use std::any::{Any, TypeId};
use std::collections::BTreeSet;
use std::sync::Arc;

use super::cursor::Walks;
use super::factory::Factory;
use super::fields::SystemField;
use super::handle::SystemHandle;
use super::intercept::{Extension, Interceptor, ModSwitch};
use super::members::Members;
use super::order::OrderWarning;
use super::origin::{AsCreated, Origin};
use super::system::{System, short_type_name};
use super::time::Time;
use crate::error::{Error, Result};
use crate::id::WorldId;
use crate::manager::{EntityManager, LastVersion, SystemJobs};
use crate::map::Map;
use crate::query::EntityQuery;
use crate::schema::state::{AnyState, State, StateHasher};

pub(crate) struct Entry {
    /// Taken out during the system's own calls, so that they can borrow the other systems.
    pub(super) body: Option<Body>,
    pub(super) type_id: TypeId,
    pub(crate) name: Arc<str>,
    pub(crate) is_local: bool,
    pub(crate) origin: Origin,
    pub(crate) as_created: AsCreated,
    /// Whether an update has changed its groups, or the host after a frame. Then they are state.
    pub(crate) is_regrouped: bool,
    /// False once it is destroyed, or if its creation failed.
    pub(crate) exists: bool,
    pub(crate) enabled: bool,
    pub(crate) running: bool,
    pub(crate) last_version: LastVersion,
    /// One query of each list must be non-empty (SYS-3).
    pub(crate) requirements: Vec<Vec<EntityQuery>>,
    /// SYS-4.
    pub(crate) requires_matching_queries: bool,
    /// Empty unless the system is a group.
    pub(crate) members: Members,
    /// For a group with its own rate, how often it has updated its members (F12).
    pub(crate) ticks: u64,
    /// Set whenever it updates members. A chain of hooks clears it, to see whether one does.
    pub(super) has_updated_members: bool,
    /// What runs in place of its update.
    pub(crate) interceptor: Option<Arc<dyn Interceptor>>,
    /// Its own update is left out.
    pub(super) is_muted: bool,
    /// The cursors of this update. `None` until it has used one.
    pub(super) walks: Option<Walks>,
    /// Whether it is not local and has no requirement, hook or cursor. Most pay one test for all that.
    is_plain: bool,
}

pub(crate) struct Body {
    pub(crate) system: Box<dyn System>,
    pub(crate) jobs: Box<SystemJobs>,
}

pub(crate) struct Systems {
    pub(super) world: WorldId,
    /// In the order of their creation.
    pub(crate) entries: Vec<Entry>,
    first_of_type: Map<TypeId, usize>,
    pub(crate) frame: u64,
    /// Inside a group with its own rate, the number of its tick. Intervals go by it (F12).
    pub(super) tick: Option<u64>,
    /// The bits of that number, or of the frame's, that the enclosing groups' intervals have tested.
    pub(super) tested_bits: u32,
    pub(super) is_updating: bool,
    /// How many there were at the end of the last frame. The host is still setting up the later ones.
    pub(super) settled: usize,
    pub(super) factories: Vec<Factory>,
    /// The names and type paths of those that the host has destroyed.
    pub(crate) destroyed: BTreeSet<(String, String)>,
    /// Those that were created to be updated by a group, and have not joined one yet (F20).
    pub(crate) ungrouped: Vec<usize>,
    pub(crate) time: Time,
    pub(crate) maximum_delta_time: f32,
    /// The failures of this update so far.
    pub(super) errors: Vec<Error>,
    pub(super) warnings: Vec<OrderWarning>,
    pub(crate) extension: Option<Box<dyn Extension>>,
}

impl Entry {
    /// Whether it is the same code under the same name.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        self.type_id == other.type_id && self.name == other.name
    }

    /// Whether it is running, and nothing has to be asked before it runs again.
    #[inline]
    pub(super) fn simply_runs_on(&self) -> bool {
        self.running && self.exists && self.enabled && self.is_plain
    }

    /// Call it after a change to any of the fields that it reads.
    pub(crate) fn review_if_plain(&mut self) {
        let is_unconditional = self.requirements.is_empty() && !self.requires_matching_queries;
        self.is_plain =
            is_unconditional && !self.is_local && !self.is_intercepted() && self.walks.is_none();
    }

    #[inline]
    pub(super) fn is_intercepted(&self) -> bool {
        self.is_muted || self.interceptor.is_some()
    }

    /// Whether each list of required queries has one that is not empty (SYS-3).
    pub(super) fn meets_requirements(&self, manager: &EntityManager) -> Result<bool> {
        for alternatives in &self.requirements {
            let mut is_met = false;
            for query in alternatives {
                is_met = is_met || !query.is_empty_ignoring_filters(manager)?;
            }
            if !is_met {
                return Ok(false);
            }
        }
        Ok(true)
    }

    #[cold]
    pub(super) fn busy(&self) -> Error {
        Error::SystemBusy { system: self.name.to_string() }
    }
}

impl Systems {
    pub(super) fn new(world: WorldId) -> Self {
        Self {
            world,
            entries: Vec::new(),
            first_of_type: Map::default(),
            frame: 0,
            tick: None,
            tested_bits: 0,
            is_updating: false,
            settled: 0,
            factories: Vec::new(),
            destroyed: BTreeSet::new(),
            ungrouped: Vec::new(),
            time: Time::default(),
            maximum_delta_time: 1.0 / 3.0,
            errors: Vec::new(),
            warnings: Vec::new(),
            extension: None,
        }
    }

    pub(super) fn insert(&mut self, system: Box<dyn System>) -> usize {
        let (index, type_id) = (self.entries.len(), (&*system as &dyn Any).type_id());
        let is_local = system.is_local();
        let last_version = LastVersion::new(is_local);
        self.entries.push(Entry {
            type_id,
            name: system.name().into(),
            body: Some(Body { system, jobs: SystemJobs::new(self.world, last_version.clone()) }),
            is_local,
            origin: match self.is_updating {
                true => Origin::Game,
                false if self.has_begun() => Origin::Host,
                false => Origin::SetUp,
            },
            as_created: AsCreated::default(),
            is_regrouped: false,
            exists: true,
            enabled: true,
            running: false,
            last_version,
            requirements: Vec::new(),
            requires_matching_queries: false,
            members: Members::default(),
            ticks: 0,
            has_updated_members: false,
            interceptor: None,
            is_muted: false,
            walks: None,
            is_plain: !is_local,
        });
        self.first_of_type.entry(type_id).or_insert(index);
        index
    }

    /// Notes that the host is about to destroy a system, which a later program would create again.
    pub(super) fn note_destruction(&mut self, index: usize) -> Result<()> {
        let Entry { ref name, is_local, .. } = self.entries[index];
        if is_local {
            return Ok(());
        }
        let (name, path) = (Arc::clone(name), self.body(index)?.system.type_path());
        self.destroyed.insert((name.to_string(), path.to_owned()));
        // A load pairs namesakes by their order, so each may then need another's place in a group.
        let namesakes = self.entries.iter_mut().filter(|entry| entry.name == name);
        namesakes.for_each(|entry| entry.is_regrouped = true);
        Ok(())
    }

    /// Its place is kept, so that its handle stays dead.
    pub(crate) fn remove(&mut self, index: usize) {
        self.entries.iter_mut().for_each(|group| _ = group.members.remove(index));
        let Entry { type_id, .. } = self.entries[index];
        self.entries[index].exists = false;
        self.ungrouped.retain(|&other| other != index);
        match self.entries.iter().position(|entry| entry.exists && entry.type_id == type_id) {
            Some(next) => self.first_of_type.insert(type_id, next),
            None => self.first_of_type.remove(&type_id),
        };
        self.entries[index].body = None;
    }

    /// The systems that exist, with their places. None is in one of its own calls.
    pub(crate) fn existing(&self) -> impl Iterator<Item = (usize, &Entry, &Body)> {
        let entries = self.entries.iter().enumerate().filter(|(_, entry)| entry.exists);
        entries.filter_map(|(place, entry)| Some((place, entry, entry.body.as_ref()?)))
    }

    /// Those of them that are state.
    pub(crate) fn stateful(&self) -> impl Iterator<Item = (usize, &Entry, &Body)> {
        self.existing().filter(|(_, entry, _)| !entry.is_local)
    }

    /// Gives each place's number among the systems that are state. Places themselves would differ
    /// between peers, and between a run and its replay, which makes its later systems again.
    pub(crate) fn ranks(&self) -> impl Fn(usize) -> Option<usize> + use<> {
        let places = Vec::from_iter(self.stateful().map(|(place, ..)| place));
        move |place| places.binary_search(&place).ok()
    }

    /// Whether the game is running, so that a change to the systems is state and not set-up.
    pub(super) fn has_begun(&self) -> bool {
        self.frame > 0 || self.is_updating
    }

    /// Refuses a system that could run but never would (F20).
    pub(super) fn refuse_ungrouped(&self) -> Result<()> {
        match self.ungrouped.iter().map(|&index| &self.entries[index]).find(|entry| entry.enabled) {
            Some(entry) => Err(Error::Ungrouped { system: entry.name.to_string() }),
            None => Ok(()),
        }
    }

    /// Refuses a field that has changed although no copy is made of it (F1).
    pub(crate) fn refuse_changed_constants(&self) -> Result<()> {
        self.stateful().try_for_each(|(_, entry, body)| {
            let refusal =
                |field| Err(Error::ChangedConstant { system: entry.name.to_string(), field });
            entry.as_created.changed_constant(body).map_or(Ok(()), refusal)
        })
    }

    /// The loaded mods, in the order of loading.
    pub(crate) fn mod_switches(&self) -> Vec<ModSwitch> {
        self.extension.as_ref().map_or(Vec::new(), |mods| mods.switches())
    }

    pub(crate) fn handle(&self, index: usize) -> SystemHandle {
        SystemHandle { world: self.world, index }
    }

    pub(crate) fn index_of(&self, handle: SystemHandle) -> Result<usize> {
        if handle.world != self.world {
            return Err(Error::WrongWorld { what: "system" });
        }
        let entry = &self.entries[handle.index];
        if entry.exists {
            Ok(handle.index)
        } else {
            Err(Error::MissingSystem { system: entry.name.to_string() })
        }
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
        let system: &dyn Any = &*self.body(self.require::<S>()?)?.system;
        Ok(system.downcast_ref().expect("it was found by its type"))
    }

    pub(super) fn get_mut<S: System>(&mut self) -> Result<&mut S> {
        let index = self.require::<S>()?;
        self.body(index)?;
        let system =
            self.entries[index].body.as_mut().map(|body| &mut *body.system as &mut dyn Any);
        Ok(system.and_then(<dyn Any>::downcast_mut).expect("it was found by its type"))
    }

    pub(super) fn set_enabled(&mut self, handle: SystemHandle, enabled: bool) -> Result<()> {
        self.index_of(handle).map(|index| self.entries[index].enabled = enabled)
    }

    pub(crate) fn hash_state(&self, hasher: &mut StateHasher<'_>) {
        (self.frame, self.time.elapsed).hash_state(hasher);
        [self.time.delta, self.maximum_delta_time].hash_state(hasher);
        let rank = self.ranks();
        for (_, entry, body) in self.stateful() {
            hasher.text(&entry.name);
            ([entry.enabled, entry.running], entry.last_version.get().get()).hash_state(hasher);
            (entry.ticks, entry.members.to_records(&rank)).hash_state(hasher);
            body.state().for_each(|(_, field)| field.hash(hasher));
        }
    }
}

impl Body {
    /// The system's fields that are not local, by name.
    pub(super) fn fields(&self) -> impl Iterator<Item = (&'static str, &dyn SystemField)> {
        let fields = self.system.declared_fields().into_iter().flatten();
        fields.filter_map(|(name, field)| Some((name, field?)))
    }

    /// Those of them that hold state.
    pub(crate) fn state(&self) -> impl Iterator<Item = (&'static str, &dyn AnyState)> {
        self.fields().filter_map(|(name, field)| Some((name, field.as_state()?)))
    }
}
