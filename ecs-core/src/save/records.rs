//! The part of a save that is one [`Value`]: all but the entities.
//!
//! The names of these fields are part of the format. One that is added loads as blank.

use ashlar_macros::State;

use crate::commands::Verb;
use crate::id::{Entity, EntityArchetype};
use crate::value::Value;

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
}

#[derive(State)]
pub(super) struct SystemRecord {
    pub(super) name: String,
    pub(super) enabled: bool,
    pub(super) running: bool,
    pub(super) last_version: u32,
    /// Its own, if they decide whether it runs (SYS-4).
    pub(super) queries: Option<Vec<Vec<DescriptionRecord>>>,
    /// A struct.
    pub(super) fields: Value,
    /// The commands of each buffer that waits at it.
    pub(super) waiting: Vec<Vec<CommandRecord>>,
}

/// At most one of the four subjects is there.
#[derive(State)]
pub(super) struct CommandRecord {
    pub(super) verb: Verb,
    pub(super) entity: Option<Entity>,
    pub(super) entities: Option<Vec<Entity>>,
    pub(super) archetype: Option<EntityArchetype>,
    pub(super) query: Option<QueryRecord>,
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
