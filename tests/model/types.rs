//! The component types under test, as data.

use std::collections::BTreeSet;

use Type::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Type {
    Plain,
    Switch,
    Link,
    Tag,
    NarrowTag,
    Flag,
    Items,
    Group,
    Team,
    Owner,
    ChunkPlain,
    Managed,
    CleanupLink,
    CleanupItems,
    CleanupTeam,
    ChunkCleanup,
    Prefab,
    Disabled,
    Residue,
    Maybe,
    Order,
    Count,
    Plans,
    Escort,
    Banner,
    // Each relation, and then its list.
    Aims,
    Aimers,
    Bound,
    Bonds,
    ChildOf,
    Children,
    Likes,
    Fans,
    Needs,
    Dependants,
    Under,
    Subordinates,
}

pub type Types = BTreeSet<Type>;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Data,
    Empty,
    Buffer,
    Shared,
    PerChunk,
}

/// Which [values](crate::model::language::Value) a type can have.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Number,
    Entity,
    /// Nothing, or an entity.
    Option,
    /// Nothing, a number, an entity or a pair.
    Enum,
    Weighted,
}

/// It is to many targets if its link is a buffer.
#[derive(Clone, Copy)]
pub struct Relation {
    pub link: Type,
    pub list: Type,
    pub is_hierarchy: bool,
    pub destroys_source: bool,
}

/// In the order of their stable names.
pub const RELATIONS: [Relation; 6] = [
    Relation { link: Aims, list: Aimers, is_hierarchy: false, destroys_source: false },
    Relation { link: Bound, list: Bonds, is_hierarchy: false, destroys_source: true },
    Relation { link: ChildOf, list: Children, is_hierarchy: true, destroys_source: true },
    Relation { link: Likes, list: Fans, is_hierarchy: false, destroys_source: false },
    Relation { link: Needs, list: Dependants, is_hierarchy: false, destroys_source: true },
    Relation { link: Under, list: Subordinates, is_hierarchy: true, destroys_source: false },
];

impl Type {
    #[rustfmt::skip]
    pub const ALL: [Self; 37] = [
        Plain, Switch, Link, Tag, NarrowTag, Flag, Items, Group, Team, Owner, ChunkPlain, Managed,
        CleanupLink, CleanupItems, CleanupTeam, ChunkCleanup, Prefab, Disabled, Residue,
        Maybe, Order, Count, Plans, Escort, Banner, Aims, Aimers, Bound, Bonds, ChildOf, Children,
        Likes, Fans, Needs, Dependants, Under, Subordinates,
    ];

    pub fn kind(self) -> Kind {
        match self {
            Plain | Switch | Link | Managed | CleanupLink => Kind::Data,
            Maybe | Order | Count | Aims | Bound | ChildOf | Under => Kind::Data,
            Tag | NarrowTag | Flag | Prefab | Disabled | Residue => Kind::Empty,
            Items | Group | CleanupItems | Plans | Likes | Needs => Kind::Buffer,
            Aimers | Bonds | Children | Fans | Dependants | Subordinates => Kind::Buffer,
            Team | Owner | CleanupTeam | Escort | Banner => Kind::Shared,
            ChunkPlain | ChunkCleanup => Kind::PerChunk,
        }
    }

    pub fn is_per_entity(self) -> bool {
        !matches!(self.kind(), Kind::Shared | Kind::PerChunk)
    }

    pub fn is_enableable(self) -> bool {
        matches!(self, Switch | Flag | Items)
    }

    pub fn is_cleanup(self) -> bool {
        matches!(self, CleanupLink | CleanupItems | CleanupTeam | ChunkCleanup)
    }

    pub fn is_managed(self) -> bool {
        matches!(self, Managed | Banner)
    }

    pub fn has_zero_value(self) -> bool {
        !self.is_managed() && self != Count
    }

    pub fn is_link(self) -> bool {
        matches!(self, Aims | Bound | ChildOf | Likes | Needs | Under)
    }

    pub fn is_list(self) -> bool {
        matches!(self, Aimers | Bonds | Children | Fans | Dependants | Subordinates)
    }

    /// Only its order matters. The tests' own types are all in one module, which comes after `ashlar::`.
    pub fn stable_name(self) -> String {
        match (self, RELATIONS.iter().find(|relation| relation.list == self)) {
            (_, Some(relation)) => format!("ashlar::Sources<{}>", relation.link.stable_name()),
            (Prefab | Disabled, _) => format!("ashlar::{self:?}"),
            (Group, _) => "ashlar::LinkedEntityGroup".into(),
            (Residue, _) => "ashlar::CleanupEntity".into(),
            _ => format!("model::{self:?}"),
        }
    }

    pub fn shape(self) -> Shape {
        match self {
            Link | Items | Group | Owner | Managed | CleanupLink | ChunkCleanup => Shape::Entity,
            Banner | Bound | ChildOf | Needs | Under => Shape::Entity,
            Maybe | Escort => Shape::Option,
            Order | Plans => Shape::Enum,
            Aims | Likes => Shape::Weighted,
            _ => Shape::Number,
        }
    }

    /// The types are so small that only this limits a chunk (CHK-3, CHK-4).
    pub fn max_chunk_capacity(self) -> usize {
        match self {
            NarrowTag | CleanupItems => 3,
            Plain | CleanupLink | Order | Bound => 4,
            Switch | Link | Items | Team | CleanupTeam => 5,
            Maybe | Count | Plans | Aims | ChildOf | Likes | Needs | Under => 6,
            _ => 128,
        }
    }

    pub fn internal_capacity(self) -> usize {
        match self {
            Items | Plans => 2,
            CleanupItems => 5,
            _ => 0,
        }
    }
}

/// Types that one call names together. The engine takes them as tuples, so the choice is fixed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Set {
    Only(Type),
    Unit,
    Squad,
    Template,
    Tracked,
    Hoard,
    Labels,
    Cleanups,
    Ties,
    Nothing,
}

impl Set {
    pub fn types(self) -> Types {
        match self {
            Self::Only(only) => [only].into(),
            Self::Unit => [Plain, Switch, Flag].into(),
            Self::Squad => [Switch, Team, Items].into(),
            Self::Template => [Link, Items, Prefab].into(),
            Self::Tracked => [Plain, Flag, Team, CleanupLink].into(),
            Self::Hoard => [Switch, Owner, CleanupItems, CleanupTeam, ChunkCleanup].into(),
            Self::Labels => [Tag, Team, ChunkPlain].into(),
            Self::Cleanups => [CleanupLink, CleanupItems, CleanupTeam, ChunkCleanup].into(),
            Self::Ties => [Order, ChildOf, Children, Likes, Fans].into(),
            Self::Nothing => [].into(),
        }
    }
}

/// The types of a bundle. Like sets, they are a fixed choice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kit {
    Linked,
    Converted,
    Mixed,
    Army,
    Child,
    Social,
    Bonded,
}

impl Kit {
    pub fn types(self) -> &'static [Type] {
        match self {
            Self::Linked => &[Plain, Link, Flag],
            Self::Converted => &[Maybe, Order, Count],
            Self::Mixed => &[Switch, Managed, Team, Items],
            Self::Army => &[Escort, Banner, Plans],
            Self::Child => &[ChildOf, Plain],
            Self::Social => &[Aims, Likes, Needs, Under],
            Self::Bonded => &[Bound, CleanupItems, Team, Tag],
        }
    }
}
