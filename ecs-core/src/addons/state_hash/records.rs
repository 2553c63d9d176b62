//! Queries, commands and handles as [`Value`]s, which is how they are hashed and saved.
//!
//! The names of these fields are part of the save format. One that is added loads as blank.

use ashlar_macros::State;

use crate::commands::Action;
use crate::id::{Entity, EntityArchetype};
use crate::schema::value::Value;

/// At most one of the three options is there. With none, it is the handle of no system.
#[derive(State, Default)]
pub(crate) struct Referent {
    /// Its contents.
    pub(crate) container: Option<Value>,
    pub(crate) query: Option<QueryRecord>,
    /// A place among the systems.
    pub(crate) system: Option<usize>,
    /// Whether that handle is a destroyed system's, and not the default.
    pub(crate) is_gone: bool,
}

/// What a system has required for update since its `on_create`.
#[derive(State)]
pub(crate) struct LaterRequirements {
    /// For each requirement, the descriptions of each of its queries.
    pub(crate) lists: Vec<Vec<Vec<DescriptionRecord>>>,
    pub(crate) has_matching_queries: bool,
}

/// A command, field by field. It has at most one of the four options: its targets, or else what it
/// creates from.
#[derive(State)]
pub(crate) struct CommandRecord {
    pub(crate) verb: Action,
    /// Whether it is a `try_` form.
    pub(crate) may_miss: bool,
    pub(crate) entity: Option<Entity>,
    pub(crate) entities: Option<Vec<Entity>>,
    pub(crate) archetype: Option<EntityArchetype>,
    /// A reference.
    pub(crate) query: Option<Value>,
    /// The types that it names, each with its value if it carries one.
    pub(crate) parts: Vec<(String, Option<Value>)>,
}

#[derive(State)]
pub(crate) struct QueryRecord {
    pub(crate) descriptions: Vec<DescriptionRecord>,
    pub(crate) changed_filter: Vec<String>,
    pub(crate) order_filter: bool,
    pub(crate) shared_filter: Vec<(String, Value)>,
    /// The place among the saved systems of the one whose last version the filters go by.
    pub(crate) owner: Option<usize>,
    /// That version, for when there is no such system.
    pub(crate) since: u32,
    /// Whether its filters were never set but in `on_create`.
    pub(crate) has_first_filter: bool,
}

#[derive(State)]
pub(crate) struct DescriptionRecord {
    pub(crate) all: Vec<String>,
    pub(crate) any: Vec<String>,
    pub(crate) none: Vec<String>,
    pub(crate) disabled: Vec<String>,
    pub(crate) present: Vec<String>,
    pub(crate) absent: Vec<String>,
    pub(crate) written: Vec<String>,
    pub(crate) options: u8,
}
