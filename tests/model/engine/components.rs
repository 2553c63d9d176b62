//! The Rust type behind each [`Type`](crate::model::types::Type) and [`Set`](crate::types::Set).

use std::num::NonZeroU32;
use std::time::Duration;

use ashlar_ecs::{
    BufferElement, Bundle, ChunkComponent, Component, Elements, Entity, ManagedComponent, Relation,
    SharedComponent, Sources, World, buffer,
};
pub use ashlar_ecs::{CleanupEntity as Residue, Disabled, LinkedEntityGroup as Group, Prefab};

use super::game::{Journal, Signal};
use super::observe::id_of;
use crate::model::language::Value;

#[derive(Component, Clone, Copy)]
#[component(max_chunk_capacity = 4)]
pub struct Plain(pub u32);

#[derive(Component, Clone, Copy)]
#[component(enableable, max_chunk_capacity = 5)]
pub struct Switch(pub u32);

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

#[derive(Component, Clone, Copy)]
#[component(max_chunk_capacity = 6)]
pub struct Maybe(Option<Entity>);

#[derive(Component, Clone, Copy)]
#[component(max_chunk_capacity = 4)]
pub enum Order {
    Idle,
    Wait(Duration),
    Attack { target: Entity, weapon: Option<(char, Entity)> },
}

#[derive(Component, Clone, Copy)]
#[component(max_chunk_capacity = 6)]
pub struct Count(NonZeroU32);

#[derive(BufferElement, Clone, Copy)]
#[component(internal_capacity = 2, max_chunk_capacity = 6)]
pub struct Plans(Order);

#[derive(SharedComponent, Clone, Copy, PartialEq)]
pub struct Escort(Option<Entity>);

/// A managed shared component.
#[derive(SharedComponent, Clone, PartialEq)]
pub struct Banner(Vec<Entity>);

#[derive(Relation, Clone, Copy)]
#[component(max_chunk_capacity = 6)]
pub struct Aims(Entity, pub u32);

#[derive(Relation, Clone, Copy)]
#[relation(destroy_source)]
#[component(max_chunk_capacity = 4)]
pub struct Bound(Entity);

#[derive(Relation, Clone, Copy)]
#[relation(hierarchy, destroy_source)]
#[component(max_chunk_capacity = 6)]
pub struct ChildOf(Entity);

#[derive(Relation, Clone, Copy)]
#[relation(many)]
#[component(internal_capacity = 2, max_chunk_capacity = 6)]
pub struct Likes(Entity, pub u32);

#[derive(Relation, Clone, Copy)]
#[relation(many, destroy_source)]
#[component(max_chunk_capacity = 6)]
pub struct Needs(Entity);

#[derive(Relation, Clone, Copy)]
#[relation(hierarchy)]
#[component(max_chunk_capacity = 6)]
pub struct Under(Entity);

pub type Aimers = Sources<Aims>;
pub type Bonds = Sources<Bound>;
pub type Children = Sources<ChildOf>;
pub type Fans = Sources<Likes>;
pub type Dependants = Sources<Needs>;
pub type Subordinates = Sources<Under>;

pub type ChunkPlain = ChunkComponent<Plain>;
pub type ChunkCleanup = ChunkComponent<CleanupLink>;

pub type Unit = (Plain, Switch, Flag);
pub type Squad = (Switch, Team, Items);
pub type Template = (Link, Items, Prefab);
pub type Tracked = (Plain, Flag, Team, CleanupLink);
pub type Hoard = (Switch, Owner, CleanupItems, CleanupTeam, ChunkCleanup);
pub type Labels = (Tag, Team, ChunkPlain);
pub type Cleanups = (CleanupLink, CleanupItems, CleanupTeam, ChunkCleanup);
pub type Ties = (Order, ChildOf, Children, Likes, Fans);
pub type Nothing = ();

#[derive(Bundle, Clone)]
pub struct Mixed {
    pub data: (Switch, Managed),
    pub team: Team,
    pub items: Elements<Items>,
}

/// Every kind that can be, with some types left out.
pub type Replicated = (
    (Plain, Switch, Link, Flag, Items, Group),
    (Team, Owner, Managed, CleanupLink, CleanupItems),
    (Maybe, Order, Count, Plans, Escort, Banner),
    (Aims, Bound, ChildOf, Children, Likes, Fans, Needs, Under),
);

pub fn register_all(world: &mut World) -> ashlar_ecs::Result<()> {
    world.register_resource::<Journal>()?;
    world.register_event::<Signal>()?;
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
convert!(Entity: Link Items Group Owner CleanupLink Bound ChildOf Needs Under);

/// Both conversions from one list of cases, each of which reads as a pattern and as an expression.
macro_rules! convert_cases {
    ($($name:ident)* => $cases:tt) => {$(convert_cases!(@one $name $cases);)*};
    (@one $name:ident { $(($($own:tt)*) = ($($value:tt)*)),* }) => {
        impl FromValue for $name {
            fn from_value(value: Value<Entity>) -> Self {
                match value {
                    $($($value)* => $($own)*,)*
                    _ => panic!("{value:?} is of another type"),
                }
            }
        }

        impl ToValue for $name {
            fn to_value(&self) -> Value<Entity> {
                match *self {
                    $($($own)* => $($value)*,)*
                }
            }
        }
    };
}

convert_cases!(Maybe Escort => { (Self(None)) = (Value::Nothing), (Self(Some(it))) = (Value::Entity(it)) });
convert_cases!(Aims Likes => { (Self(target, weight)) = (Value::Weighted(target, weight)) });

/// Both conversions, by way of a simpler type.
macro_rules! convert_through {
    ($($name:ident)*: $simpler:ident, |$from:ident| $wrap:expr, |$to:ident| $unwrap:expr) => {$(
        impl FromValue for $name {
            fn from_value(value: Value<Entity>) -> Self {
                let $from = $simpler::from_value(value);
                Self($wrap)
            }
        }

        impl ToValue for $name {
            fn to_value(&self) -> Value<Entity> {
                let $to = &self.0;
                $unwrap.to_value()
            }
        }
    )*};
}

convert_through!(Managed Banner: Link, |link| vec![link.0], |list| Link(list.first().copied().unwrap_or(Entity::NULL)));
convert_through!(Count: Plain, |plain| NonZeroU32::MIN.saturating_add(plain.0), |it| Plain(it.get() - 1));
convert_through!(Plans: Order, |order| order, |order| order);

impl FromValue for Order {
    fn from_value(value: Value<Entity>) -> Self {
        match value {
            Value::Nothing => Self::Idle,
            Value::Number(number) => Self::Wait(Duration::from_millis(u64::from(number) * 300)),
            Value::Entity(target) => Self::Attack { target, weapon: None },
            Value::Pair(target, weapon) => Self::Attack { target, weapon: Some(('†', weapon)) },
            Value::Weighted(..) => panic!("{value:?} is of another type"),
        }
    }
}

impl ToValue for Order {
    fn to_value(&self) -> Value<Entity> {
        match *self {
            Self::Idle => Value::Nothing,
            Self::Wait(time) => Value::Number((time.as_millis() / 300) as u32),
            Self::Attack { target, weapon: Some(('†', weapon)) } => Value::Pair(target, weapon),
            Self::Attack { target, .. } => Value::Entity(target),
        }
    }
}

/// A removed value, in the model's terms.
pub trait Shown {
    fn shown(&self) -> Vec<Value> {
        Vec::new()
    }
}

impl<T: ToValue> Shown for T {
    fn shown(&self) -> Vec<Value> {
        vec![self.to_value().rename(id_of)]
    }
}

impl<T: Shown> Shown for [T] {
    fn shown(&self) -> Vec<Value> {
        self.iter().flat_map(T::shown).collect()
    }
}

impl Shown for Tag {}
impl Shown for Disabled {}
impl Shown for Residue {}
impl<R: Relation> Shown for Sources<R> {}

/// One part of a bundle, which is a tag if it has no values.
pub fn one<T: FromValue>(values: &[Value<Entity>]) -> T {
    T::from_value(values.first().copied().unwrap_or(Value::Nothing))
}

pub fn elements<T: FromValue + BufferElement>(values: &[Value<Entity>]) -> Elements<T> {
    buffer(values.iter().copied().map(T::from_value))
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
            Maybe Order Count Plans Escort Banner Aims Aimers Bound Bonds ChildOf Children
            Likes Fans Needs Dependants Under Subordinates
        ] $T => $body)
    };
    ($ty:expr, data $T:ident => $body:expr) => {
        with_type!($ty, [
            Plain Switch Link CleanupLink Managed Maybe Order Count Aims Bound ChildOf Under
        ] $T => $body)
    };
    ($ty:expr, data_or_tag $T:ident => $body:expr) => {
        match $ty.kind() {
            Kind::Data => with_type!($ty, data $T => $body),
            _ => with_type!($ty, [Tag NarrowTag Flag Prefab Disabled] $T => $body),
        }
    };
    ($ty:expr, link $T:ident => $body:expr) => {
        with_type!($ty, [Aims Bound ChildOf Likes Needs Under] $T => $body)
    };
    ($ty:expr, observed $T:ident => $body:expr) => {
        with_type!($ty, [
            Plain Tag Items Team Banner Managed Order CleanupLink Disabled Residue
            Bound ChildOf Children Likes Fans
        ] $T => $body)
    };
    ($ty:expr, listed $T:ident => $body:expr) => {
        with_type!($ty, [Plain Items Team Managed Children] $T => $body)
    };
    ($ty:expr, buffer $T:ident => $body:expr) => {
        with_type!($ty, [Items Group CleanupItems Plans Likes Needs] $T => $body)
    };
    ($ty:expr, shared $T:ident => $body:expr) => {
        with_type!($ty, [Team Owner CleanupTeam Escort Banner] $T => $body)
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
        with_set!($set, [Unit Squad Template Tracked Hoard Labels Cleanups Ties Nothing] $S => $body)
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

/// Evaluates `$body` with `$made` as the Rust value of `$bundle`.
macro_rules! with_bundle {
    ($bundle:expr, $made:ident => $body:expr) => {{
        use $crate::model::engine::components::*;
        use $crate::model::types::Kit;
        let parts = &$bundle.values;
        match $bundle.kit {
            Kit::Linked => {
                let $made: (Plain, Link, Flag) = (one(&parts[0]), one(&parts[1]), Flag);
                $body
            }
            Kit::Converted => {
                let $made: (Maybe, Order, Count) = (one(&parts[0]), one(&parts[1]), one(&parts[2]));
                $body
            }
            Kit::Mixed => {
                let data = (one(&parts[0]), one(&parts[1]));
                let $made = Mixed { data, team: one(&parts[2]), items: elements(&parts[3]) };
                $body
            }
            Kit::Army => {
                let shared: (Escort, Banner) = (one(&parts[0]), one(&parts[1]));
                let $made = (shared, elements::<Plans>(&parts[2]));
                $body
            }
            Kit::Child => {
                let $made: (ChildOf, Plain) = (one(&parts[0]), one(&parts[1]));
                $body
            }
            Kit::Social => {
                let many = (elements::<Likes>(&parts[1]), elements::<Needs>(&parts[2]));
                let $made = (one::<Aims>(&parts[0]), many, one::<Under>(&parts[3]));
                $body
            }
            Kit::Bonded => {
                let items = elements::<CleanupItems>(&parts[1]);
                let $made = (one::<Bound>(&parts[0]), items, one::<Team>(&parts[2]), Tag);
                $body
            }
        }
    }};
}
