//! The Rust type behind each [`Type`](crate::model::types::Type) and [`Set`](crate::types::Set).

use ashlar_ecs::{
    BufferElement, ChunkComponent, Component, Entity, ManagedComponent, SharedComponent, World,
};
pub use ashlar_ecs::{CleanupEntity as Residue, Disabled, LinkedEntityGroup as Group, Prefab};

use crate::model::language::Value;

#[derive(Component, Clone, Copy)]
#[component(max_chunk_capacity = 4)]
pub struct Plain(pub u32);

#[derive(Component, Clone, Copy)]
#[component(enableable, max_chunk_capacity = 5)]
pub struct Switch(u32);

#[derive(Component, Clone, Copy)]
#[component(max_chunk_capacity = 5)]
pub struct Link(pub Entity);

#[derive(Component, Clone, Copy, Default)]
pub struct Tag;

#[derive(Component, Clone, Copy, Default)]
#[component(max_chunk_capacity = 3)]
pub struct NarrowTag;

#[derive(Component, Clone, Copy, Default)]
#[component(enableable)]
pub struct Flag;

#[derive(BufferElement, Clone, Copy)]
#[component(enableable, internal_capacity = 2, max_chunk_capacity = 5)]
pub struct Items(Entity);

#[derive(SharedComponent, Clone, Copy, PartialEq)]
#[component(max_chunk_capacity = 5)]
pub struct Team(u32);

#[derive(SharedComponent, Clone, Copy, PartialEq)]
pub struct Owner(Entity);

/// A list of one, on the heap so that a value that is dropped twice or never initialised does not go unnoticed.
#[derive(ManagedComponent, Clone)]
pub struct Managed(Vec<Entity>);

#[derive(Component, Clone, Copy)]
#[component(cleanup, max_chunk_capacity = 4)]
pub struct CleanupLink(Entity);

#[derive(BufferElement, Clone, Copy)]
#[component(cleanup, internal_capacity = 5, max_chunk_capacity = 3)]
pub struct CleanupItems(u32);

#[derive(SharedComponent, Clone, Copy, PartialEq)]
#[component(cleanup, max_chunk_capacity = 5)]
pub struct CleanupTeam(u32);

pub type ChunkPlain = ChunkComponent<Plain>;
pub type ChunkCleanup = ChunkComponent<CleanupLink>;

pub type Unit = (Plain, Switch, Flag);
pub type Squad = (Switch, Team, Items);
pub type Template = (Link, Items, Prefab);
pub type Tracked = (Plain, Flag, Team, CleanupLink);
pub type Hoard = (Switch, Owner, CleanupItems, CleanupTeam, ChunkCleanup);
pub type Labels = (Tag, Team, ChunkPlain);
pub type Cleanups = (CleanupLink, CleanupItems, CleanupTeam, ChunkCleanup);
pub type Nothing = ();

/// Every kind that can be, with some types left out.
pub type Replicated =
    ((Plain, Switch, Link, Flag, Items, Group), (Team, Owner, Managed, CleanupLink, CleanupItems));

pub fn register_all(world: &mut World) -> ashlar_ecs::Result<()> {
    world.register_components::<(Replicated, Tag, NarrowTag, Labels, Cleanups)>()
}

pub trait FromValue {
    fn from_value(value: Value<Entity>) -> Self;
}

pub trait ToValue {
    fn to_value(&self) -> Value<Entity>;
}

macro_rules! convert {
    ($variant:ident: $($name:ident)*) => {$(
        impl FromValue for $name {
            fn from_value(value: Value<Entity>) -> Self {
                let Value::$variant(inner) = value else { panic!("{value:?} is of another type") };
                Self(inner)
            }
        }

        impl ToValue for $name {
            fn to_value(&self) -> Value<Entity> {
                Value::$variant(self.0)
            }
        }
    )*};
}

convert!(Number: Plain Switch Team CleanupItems CleanupTeam);
convert!(Entity: Link Items Group Owner CleanupLink);

impl FromValue for Managed {
    fn from_value(value: Value<Entity>) -> Self {
        Self(vec![Link::from_value(value).0])
    }
}

impl ToValue for Managed {
    fn to_value(&self) -> Value<Entity> {
        Value::Entity(self.0[0])
    }
}

macro_rules! tags {
    ($($name:ident)*) => {$(
        impl FromValue for $name {
            fn from_value(_: Value<Entity>) -> Self {
                Self
            }
        }
    )*};
}

tags!(Tag NarrowTag Flag Prefab Disabled);

/// Evaluates `$body` with `$T` as the Rust type behind `$ty`, which is of the named family.
macro_rules! with_type {
    ($ty:expr, any $T:ident => $body:expr) => {
        with_type!($ty, [
            Plain Switch Link Tag NarrowTag Flag Items Group Team Owner ChunkPlain Managed
            CleanupLink CleanupItems CleanupTeam ChunkCleanup Prefab Disabled Residue
        ] $T => $body)
    };
    ($ty:expr, data $T:ident => $body:expr) => {
        with_type!($ty, [Plain Switch Link CleanupLink Managed] $T => $body)
    };
    ($ty:expr, plain $T:ident => $body:expr) => {
        with_type!($ty, [Plain Switch Link CleanupLink Tag NarrowTag Flag Prefab Disabled] $T => $body)
    };
    ($ty:expr, plain_or_managed $T:ident => $body:expr) => {
        match $ty {
            Type::Managed => with_type!($ty, [Managed] $T => $body),
            _ => with_type!($ty, plain $T => $body),
        }
    };
    ($ty:expr, buffer $T:ident => $body:expr) => {
        with_type!($ty, [Items Group CleanupItems] $T => $body)
    };
    ($ty:expr, shared $T:ident => $body:expr) => {
        with_type!($ty, [Team Owner CleanupTeam] $T => $body)
    };
    ($ty:expr, enableable $T:ident => $body:expr) => {
        with_type!($ty, [Switch Flag Items] $T => $body)
    };
    ($ty:expr, held_by_chunk $T:ident => $body:expr) => {
        with_type!(if $ty == Type::ChunkPlain { Type::Plain } else { Type::CleanupLink }, [Plain CleanupLink] $T => $body)
    };
    ($ty:expr, [$($name:ident)*] $T:ident => $body:expr) => {
        match $ty {
            $(Type::$name => {
                type $T = $crate::model::engine::components::$name;
                $body
            })*
            #[allow(unreachable_patterns)]
            other => unreachable!("{other:?} is of another kind"),
        }
    };
}

/// Evaluates `$body` with `$S` as the type or tuple behind `$set`.
macro_rules! with_set {
    ($set:expr, $S:ident => $body:expr) => {
        with_set!($set, [Unit Squad Template Tracked Hoard Labels Cleanups Nothing] $S => $body)
    };
    ($set:expr, [$($name:ident)*] $S:ident => $body:expr) => {
        match $set {
            Set::Only(ty) => with_type!(ty, any $S => $body),
            $(Set::$name => {
                type $S = $crate::model::engine::components::$name;
                $body
            })*
        }
    };
}
