//! The part of a save that is one [`Value`]: all but the entities.
//!
//! The names of these fields are part of the format. One that is added loads as blank.

use std::collections::BTreeSet;

use ashlar_macros::State;

use crate::commands::Verb;
use crate::id::{Entity, EntityArchetype};
use crate::schema::value::Value;
use crate::systems::{ModSwitch, Origin, Timing};

#[derive(State)]
pub(super) struct WorldRecord {
    pub(super) frame: u64,
    pub(super) elapsed: f64,
    pub(super) delta: f32,
    pub(super) maximum_delta_time: f32,
    /// By name.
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

/// At most one of the three options is there. With none, it is the handle of no system.
#[derive(State, Default)]
pub(super) struct Referent {
    /// Its contents.
    pub(super) container: Option<Value>,
    pub(super) query: Option<QueryRecord>,
    /// A place among the systems.
    pub(super) system: Option<usize>,
    /// Whether that handle is a destroyed system's, and not the default.
    pub(super) is_gone: bool,
}

#[derive(State)]
pub(super) struct SystemRecord {
    pub(super) name: String,
    /// That of its Rust type, which tells namesakes apart (F8). Empty in format 1.
    pub(super) path: String,
    pub(super) origin: Origin,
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

/// What a system has required for update since its `on_create`.
#[derive(State)]
pub(super) struct LaterRequirements {
    /// For each requirement, the descriptions of each of its queries.
    pub(super) lists: Vec<Vec<Vec<DescriptionRecord>>>,
    pub(super) has_matching_queries: bool,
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

/// At most one of the four subjects is there.
#[derive(State)]
pub(super) struct CommandRecord {
    pub(super) verb: Verb,
    pub(super) entity: Option<Entity>,
    pub(super) entities: Option<Vec<Entity>>,
    pub(super) archetype: Option<EntityArchetype>,
    /// A reference.
    pub(super) query: Option<Value>,
    /// The types that it names, each with its value if it carries one.
    pub(super) parts: Vec<(String, Option<Value>)>,
}

#[derive(State)]
pub(super) struct QueryRecord {
    pub(super) descriptions: Vec<DescriptionRecord>,
    pub(super) changed_filter: Vec<String>,
    pub(super) order_filter: bool,
    pub(super) shared_filter: Vec<(String, Value)>,
    /// The place among the saved systems of the one whose last version the filters go by.
    pub(super) owner: Option<usize>,
    /// That version, for when there is no such system.
    pub(super) since: u32,
    /// Whether its filters were never set but in `on_create`.
    pub(super) has_first_filter: bool,
}

#[derive(State)]
pub(super) struct DescriptionRecord {
    pub(super) all: Vec<String>,
    pub(super) any: Vec<String>,
    pub(super) none: Vec<String>,
    pub(super) disabled: Vec<String>,
    pub(super) present: Vec<String>,
    pub(super) absent: Vec<String>,
    pub(super) written: Vec<String>,
    pub(super) options: u8,
}

/// How a buffer's commands name the entity that it creates after `earlier` ones.
pub(super) fn saved_placeholder(earlier: u32) -> Entity {
    Entity { index: Entity::INDEX_LIMIT, version: earlier }
}
