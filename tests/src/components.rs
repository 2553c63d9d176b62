//! A component or two of each kind.

use ashlar_ecs::{BufferElement, Component, Entity, SharedComponent};

/// A plain component.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Health(pub u32);

/// Another plain component.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Armor(pub u32);

/// A component that refers to an entity.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Target(pub Entity);

/// A component whose chunks hold four entities, so that a few entities make several chunks.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(max_chunk_capacity = 4)]
pub struct Seat(pub u32);

/// A tag.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Undead;

/// An enableable component.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(enableable)]
pub struct Shield(pub u32);

/// An enableable tag.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(enableable)]
pub struct Stunned;

/// A buffer element of which two fit in the chunk.
#[derive(BufferElement, Clone, Copy, Debug, PartialEq)]
#[component(internal_capacity = 2)]
pub struct Item(pub u32);

/// A buffer element that refers to an entity.
#[derive(BufferElement, Clone, Copy, Debug, PartialEq)]
pub struct Follower(pub Entity);

/// The element of an enableable buffer.
#[derive(BufferElement, Clone, Copy, Debug, PartialEq)]
#[component(enableable)]
pub struct Quest(pub u32);

/// A shared component.
#[derive(SharedComponent, Clone, Copy, Debug, PartialEq)]
pub struct Team(pub u32);

/// A component that the tests keep once for a chunk.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Radius(pub u32);

/// A cleanup component.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(cleanup)]
pub struct Grave(pub u32);
