//! What both sides are asked to do, and what they answer. `E` is how entities are named.

use crate::model::types::{Set, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Id {
    Real { index: u32, version: u32 },
    Placeholder(usize),
}

impl Id {
    pub const NULL: Self = Self::Real { index: 0, version: 0 };
    /// A placeholder that a playback left in the world (ECB-14). Its number is opaque.
    pub const STRAY: Self = Self::Placeholder(usize::MAX);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value<E = Id> {
    Number(u32),
    Entity(E),
}

#[derive(Clone, Debug)]
pub enum Op<E = Id> {
    CreateArchetype(Set),
    CreateZeroed { set: Set, count: usize },
    CreateWith { plain: u32, link: E, count: usize },
    Instantiate { original: E, count: usize },
    Copy { originals: Vec<E>, keep_prefab: bool },
    Change(Targets<E>, Change<E>),
    SetArchetype(E, Set),
    SetEntityEnabled(E, bool),
    Write(E, Type, Value<E>),
    Toggle(E, Type, bool),
    ToggleMatches(Query, Type, bool),
    Push(E, Type, Value<E>),
    Edit(E, Type, Edit),
    Fill { entity: E, buffer: Type, add: bool, elements: Vec<Value<E>> },
}

#[derive(Clone, Debug)]
pub enum Targets<E = Id> {
    One(E),
    List(Vec<E>),
    Matches(Query),
}

#[derive(Clone, Copy, Debug)]
pub enum Change<E = Id> {
    Destroy,
    AddZeroed(Set),
    Remove(Set),
    Add(Type, Value<E>),
    SetShared(Type, Value<E>),
}

#[derive(Clone, Copy, Debug)]
pub enum Edit {
    Resize(usize),
    RemoveSwapBack(usize),
    TrimExcess,
}

#[derive(Clone, Debug)]
pub struct Query {
    pub descriptions: Vec<Description>,
    pub shared_filters: Vec<(Type, u32)>,
}

#[derive(Clone, Debug)]
pub struct Description {
    pub terms: Vec<(Clause, Type)>,
    pub include_prefab: bool,
    pub include_disabled: bool,
    pub ignore_bits: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Clause {
    All,
    Any,
    None,
    Disabled,
    Present,
    Absent,
}

/// What to record in one command buffer: a script for each index of a parallel job, and one for
/// the buffer's owner. Placeholders are numbered through `parallel` and then `serial`.
#[derive(Clone, Debug)]
pub struct Recording<E = Id> {
    pub parallel: Vec<Vec<(usize, Op<E>)>>,
    pub serial: Vec<Op<E>>,
    pub playbacks: usize,
}

#[derive(Debug, PartialEq)]
pub enum Reply {
    Done,
    Changed(bool),
    Created(Vec<Id>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    DeadEntity,
    Placeholder,
    UnresolvedPlaceholder,
    MissingComponent,
    TagHasNoValue,
    NoZeroValue,
    RootNotFirst,
    UnmatchedLink,
    Residue,
    ResidueTag,
    DropsCleanup,
    OutOfRange,
}

pub type Outcome<T = Reply> = Result<T, Refusal>;

impl<E: Copy> Value<E> {
    pub fn rename<F>(self, name: impl FnOnce(E) -> F) -> Value<F> {
        match self {
            Self::Number(number) => Value::Number(number),
            Self::Entity(entity) => Value::Entity(name(entity)),
        }
    }
}

impl<E: Copy> Op<E> {
    /// Whether recording it gives a placeholder.
    pub fn creates(&self) -> bool {
        matches!(self, Op::CreateZeroed { .. } | Op::CreateWith { .. } | Op::Instantiate { .. })
    }

    /// Staged elements have a naming of their own, since they may refer forwards (ECB-5).
    pub fn rename<F>(&self, name: impl Fn(E) -> F, name_staged: impl Fn(E) -> F) -> Op<F> {
        let name = &name;
        match self.clone() {
            Op::CreateArchetype(set) => Op::CreateArchetype(set),
            Op::CreateZeroed { set, count } => Op::CreateZeroed { set, count },
            Op::CreateWith { plain, link, count } => {
                Op::CreateWith { plain, link: name(link), count }
            }
            Op::Instantiate { original, count } => {
                Op::Instantiate { original: name(original), count }
            }
            Op::Copy { originals, keep_prefab } => {
                Op::Copy { originals: originals.into_iter().map(name).collect(), keep_prefab }
            }
            Op::Change(targets, change) => {
                let targets = match targets {
                    Targets::One(entity) => Targets::One(name(entity)),
                    Targets::List(list) => Targets::List(list.into_iter().map(name).collect()),
                    Targets::Matches(query) => Targets::Matches(query),
                };
                let change = match change {
                    Change::Destroy => Change::Destroy,
                    Change::AddZeroed(set) => Change::AddZeroed(set),
                    Change::Remove(set) => Change::Remove(set),
                    Change::Add(ty, value) => Change::Add(ty, value.rename(name)),
                    Change::SetShared(ty, value) => Change::SetShared(ty, value.rename(name)),
                };
                Op::Change(targets, change)
            }
            Op::SetArchetype(entity, set) => Op::SetArchetype(name(entity), set),
            Op::SetEntityEnabled(entity, enabled) => Op::SetEntityEnabled(name(entity), enabled),
            Op::Write(entity, ty, value) => Op::Write(name(entity), ty, value.rename(name)),
            Op::Toggle(entity, ty, enabled) => Op::Toggle(name(entity), ty, enabled),
            Op::ToggleMatches(query, ty, enabled) => Op::ToggleMatches(query, ty, enabled),
            Op::Push(entity, ty, value) => Op::Push(name(entity), ty, value.rename(name)),
            Op::Edit(entity, ty, edit) => Op::Edit(name(entity), ty, edit),
            Op::Fill { entity, buffer, add, elements } => {
                let elements = elements.iter().map(|value| value.rename(&name_staged)).collect();
                Op::Fill { entity: name(entity), buffer, add, elements }
            }
        }
    }
}

impl<E> Recording<E> {
    /// Each command with its sort key, in the order in which placeholders are numbered.
    pub fn commands(&self) -> impl Iterator<Item = (usize, &Op<E>)> {
        let parallel = self.parallel.iter().flatten().map(|(key, op)| (*key, op));
        parallel.chain(self.serial.iter().map(|op| (usize::MAX, op)))
    }
}
