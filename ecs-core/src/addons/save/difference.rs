//! One thing in which two saves differ.

use std::fmt;

use crate::id::Entity;
use crate::schema::value::Value;

/// One thing in which two saves differ. It prints as one line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// What it is about.
    pub subject: DifferenceSubject,
    /// The path to the field, such as `bounds.min` or `3.target`. Empty for the subject as a whole.
    pub field: String,
    /// What the first save has there. `None` if it has nothing.
    pub left: Option<Value>,
    /// What the second has.
    pub right: Option<Value>,
}

/// What a [`Difference`] is about. The names are the stable ones.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum DifferenceSubject {
    /// An entity that only one save has. Its value is the list of its types' names.
    Entity(Entity),
    /// An entity's component.
    Component(Entity, String),
    /// The frame, the time, the global version, the mods, a query, a shared container or the order
    /// of systems.
    World,
    /// A resource.
    Resource(String),
    /// A system, or the commands that wait at it.
    System(String),
    /// The version that a free index has.
    FreeSlot(u32),
    /// The place of the archetype with these types, or the order and versions of its chunks.
    Archetype(Vec<String>),
    /// The same values are held by types that are declared differently.
    Types,
}

impl fmt::Display for DifferenceSubject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Entity(entity) => write!(f, "{entity}"),
            Self::Component(entity, name) => write!(f, "{entity} {name}"),
            Self::World => f.write_str("world"),
            Self::Resource(name) => write!(f, "resource {name}"),
            Self::System(name) => write!(f, "system {name}"),
            Self::FreeSlot(index) => write!(f, "free slot {index}"),
            Self::Archetype(names) => write!(f, "archetype ({})", names.join(", ")),
            Self::Types => f.write_str("the declarations of types"),
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let side =
            |side: &Option<Value>| side.as_ref().map_or("(absent)".to_owned(), Value::to_string);
        let comma = if self.field.is_empty() { "" } else { ", " };
        let Self { subject, field, left, right } = self;
        write!(f, "{subject}{comma}{field}: {} | {}", side(left), side(right))
    }
}
