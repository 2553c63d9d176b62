//! The observers and systems that a world is set up with, as data, and what they report.

use crate::model::language::{Bundle, Change, Id, Op, Outcome, Targets, Value};
use crate::model::types::{Kit, Set, Type};

/// Observers only watch once the journal has so many entries that are state, so that loops end.
pub const MOST_REACTIONS: usize = 12;

/// That of the one type of event. It is small, so that readers stall.
pub const BACKLOG: usize = 4;

/// Each list is in the order of registration.
#[derive(Clone, Debug, Default)]
pub struct Game {
    pub observers: Vec<Observer>,
    pub systems: Vec<System>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Happening {
    Destroyed,
    Removed,
    Added,
}

#[derive(Clone, Copy, Debug)]
pub struct Observer {
    pub happening: Happening,
    pub ty: Type,
    pub reaction: Reaction,
    /// Whether it makes its change through a command buffer of its own.
    pub records: bool,
}

/// What an observer does, beside making an entry in the journal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reaction {
    Watch,
    WatchLocally,
    Fail,
    Destroy,
    /// Destroys the first entity that the removed value names.
    DestroyNamed,
    Add(Type),
    Remove(Type),
    CreateChild,
    Instantiate,
    Signal,
}

impl Observer {
    pub fn is_local(self) -> bool {
        self.reaction == Reaction::WatchLocally
    }

    pub fn op(self, (entity, removed): &Item) -> Option<Op> {
        let change = |entity, change| Op::Change(Targets::One(entity), change);
        let mut named = removed.iter().flat_map(|value| value.entities());
        Some(match self.reaction {
            Reaction::Watch | Reaction::WatchLocally | Reaction::Fail => return None,
            Reaction::Destroy => change(*entity, Change::Destroy),
            Reaction::DestroyNamed => change(named.find(|&id| id != Id::STRAY)?, Change::Destroy),
            Reaction::Add(ty) => change(*entity, Change::AddZeroed(Set::Only(ty))),
            Reaction::Remove(ty) => change(*entity, Change::Remove(Set::Only(ty))),
            Reaction::CreateChild => {
                let values = vec![vec![Value::Entity(*entity)], vec![Value::Number(7)]];
                Op::CreateWith { bundle: Bundle { kit: Kit::Child, values }, count: 1 }
            }
            Reaction::Instantiate => Op::Instantiate { original: *entity, count: 1 },
            Reaction::Signal => Op::Signal(vec![(*entity, Value::Nothing)]),
        })
    }
}

/// It updates on the frames where `frame % interval == offset`.
#[derive(Clone, Copy, Debug)]
pub struct System {
    pub role: Role,
    pub interval: u32,
    pub offset: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum Role {
    /// A parallel job that writes a signal for each entity with a `Plain` and an enabled `Flag`.
    Writer,
    /// It reads at most `appetite` items in an update.
    Reader { feed: Feed, appetite: usize, is_local: bool },
}

impl System {
    pub fn is_local(self) -> bool {
        matches!(self.role, Role::Reader { is_local: true, .. })
    }
}

/// A queue that can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Feed {
    Signals,
    Added(Type),
    Removed(Type),
    RemovedValues(Type),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reader {
    System(usize),
    Host(Feed),
    /// A replication server, which reads signals.
    Server,
}

/// An entity, with the value of its signal or the values that it lost.
pub type Item = (Id, Vec<Value>);

/// One line of the journal, which both sides keep so that their orders can be compared.
#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    Observed { observer: usize, item: Item, outcome: Option<Outcome> },
    Read { reader: Reader, items: Vec<Item>, left: usize, lost: u64 },
}
