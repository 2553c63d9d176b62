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

impl Type {
    #[rustfmt::skip]
    pub const ALL: [Self; 19] = [
        Plain, Switch, Link, Tag, NarrowTag, Flag, Items, Group, Team, Owner, ChunkPlain, Managed,
        CleanupLink, CleanupItems, CleanupTeam, ChunkCleanup, Prefab, Disabled, Residue,
    ];

    pub fn kind(self) -> Kind {
        match self {
            Plain | Switch | Link | Managed | CleanupLink => Kind::Data,
            Tag | NarrowTag | Flag | Prefab | Disabled | Residue => Kind::Empty,
            Items | Group | CleanupItems => Kind::Buffer,
            Team | Owner | CleanupTeam => Kind::Shared,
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

    pub fn holds_entity(self) -> bool {
        matches!(self, Link | Items | Group | Owner | Managed | CleanupLink | ChunkCleanup)
    }

    /// The types are so small that only this limits a chunk (CHK-3, CHK-4).
    pub fn max_chunk_capacity(self) -> usize {
        match self {
            NarrowTag | CleanupItems => 3,
            Plain | CleanupLink => 4,
            Switch | Link | Items | Team | CleanupTeam => 5,
            _ => 128,
        }
    }

    pub fn internal_capacity(self) -> usize {
        match self {
            Items => 2,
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
            Self::Nothing => [].into(),
        }
    }
}
