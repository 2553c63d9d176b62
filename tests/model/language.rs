//! What both sides are asked to do, and what they answer. `E` is how entities are named.

use crate::model::types::{Kit, Set, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Id {
    Real { index: u32, version: u32 },
    Placeholder(usize),
}

impl Id {
    pub const NULL: Self = Self::Real { index: 0, version: 0 };
    /// A placeholder that a playback left in the world (ECB-14). Its number is opaque.
    pub const STRAY: Self = Self::Placeholder(usize::MAX);

    pub fn or_stray(self) -> Self {
        if let Self::Placeholder(_) = self { Self::STRAY } else { self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value<E = Id> {
    /// `None`, or a variant without data.
    Nothing,
    Number(u32),
    Entity(E),
    Pair(E, E),
    /// A link with data.
    Weighted(E, u32),
}

/// For each of the kit's types: no value for a tag, any number for a buffer, and otherwise one.
#[derive(Clone, Debug)]
pub struct Bundle<E = Id> {
    pub kit: Kit,
    pub values: Vec<Vec<Value<E>>>,
}

#[derive(Clone, Debug)]
pub enum Op<E = Id> {
    CreateArchetype(Set),
    CreateZeroed { set: Set, count: usize },
    CreateWith { bundle: Bundle<E>, count: usize },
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
    Relate(E, Type, Value<E>),
    Unrelate(E, Type, E),
    // Sets the data of each of a source's links.
    Reweigh(E, Type, u32),
    // Adds one to a number of each entity that an iterator gives, or of only so many.
    Count(Loop, Option<usize>),
    Signal(Vec<(E, Value<E>)>),
    // The `try_` form of a command.
    Try(Box<Op<E>>),
}

/// The query data of an iterator. The engine takes it as a type, so the choice is fixed.
#[derive(Clone, Copy, Debug)]
pub enum Loop {
    Unflagged,
    Stocked,
    Leaves,
    Dormant,
}

#[derive(Clone, Debug)]
pub enum Targets<E = Id> {
    One(E),
    List(Vec<E>),
    Matches(Query),
}

#[derive(Clone, Debug)]
pub enum Change<E = Id> {
    Destroy,
    AddZeroed(Set),
    Remove(Set),
    Add(Type, Value<E>),
    AddBundle(Bundle<E>),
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

#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    Done,
    Changed(bool),
    Created(Vec<Id>),
    Visited(Vec<Id>),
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
    LinkBorrowed,
    RelationCycle,
    /// The change is made all the same.
    Observer,
}

pub type Outcome<T = Reply> = Result<T, Refusal>;

impl<E: Copy> Value<E> {
    pub fn rename<F>(self, name: impl Fn(E) -> F) -> Value<F> {
        match self {
            Self::Nothing => Value::Nothing,
            Self::Number(number) => Value::Number(number),
            Self::Entity(entity) => Value::Entity(name(entity)),
            Self::Pair(first, second) => Value::Pair(name(first), name(second)),
            Self::Weighted(target, weight) => Value::Weighted(name(target), weight),
        }
    }

    pub fn entities(self) -> Vec<E> {
        match self {
            Self::Nothing | Self::Number(_) => Vec::new(),
            Self::Entity(entity) | Self::Weighted(entity, _) => vec![entity],
            Self::Pair(first, second) => vec![first, second],
        }
    }
}

impl<E: Copy> Bundle<E> {
    pub fn parts(&self) -> impl Iterator<Item = (Type, Vec<Value<E>>)> {
        self.kit.types().iter().copied().zip(self.values.clone())
    }

    fn rename<F>(&self, name: &dyn Fn(E) -> F) -> Bundle<F> {
        let rename = |values: &Vec<Value<E>>| values.iter().map(|it| it.rename(name)).collect();
        Bundle { kit: self.kit, values: self.values.iter().map(rename).collect() }
    }
}

impl Query {
    pub fn of(terms: Vec<(Clause, Type)>) -> Self {
        let description = Description {
            terms,
            include_prefab: false,
            include_disabled: false,
            ignore_bits: false,
        };
        Self { descriptions: vec![description], shared_filters: Vec::new() }
    }
}

impl<E: Copy> Op<E> {
    /// Whether recording it gives a placeholder.
    pub fn creates(&self) -> bool {
        match self {
            Op::Try(op) => op.creates(),
            op => matches!(
                op,
                Op::CreateZeroed { .. } | Op::CreateWith { .. } | Op::Instantiate { .. }
            ),
        }
    }

    /// Staged elements have a naming of their own, since they may refer forwards (ECB-5).
    pub fn rename<F>(&self, name: impl Fn(E) -> F, name_staged: impl Fn(E) -> F) -> Op<F> {
        self.rename_by(&name, &name_staged)
    }

    fn rename_by<F>(&self, name: &dyn Fn(E) -> F, name_staged: &dyn Fn(E) -> F) -> Op<F> {
        match self.clone() {
            Op::CreateArchetype(set) => Op::CreateArchetype(set),
            Op::CreateZeroed { set, count } => Op::CreateZeroed { set, count },
            Op::CreateWith { bundle, count } => {
                Op::CreateWith { bundle: bundle.rename(name), count }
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
                    Change::AddBundle(bundle) => Change::AddBundle(bundle.rename(name)),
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
                let elements = elements.iter().map(|value| value.rename(name_staged)).collect();
                Op::Fill { entity: name(entity), buffer, add, elements }
            }
            Op::Relate(source, ty, link) => Op::Relate(name(source), ty, link.rename(name)),
            Op::Unrelate(source, ty, target) => Op::Unrelate(name(source), ty, name(target)),
            Op::Reweigh(source, ty, weight) => Op::Reweigh(name(source), ty, weight),
            Op::Count(over, limit) => Op::Count(over, limit),
            Op::Signal(signals) => Op::Signal(
                signals.iter().map(|&(about, it)| (name(about), it.rename(name))).collect(),
            ),
            Op::Try(op) => Op::Try(Box::new(op.rename_by(name, name_staged))),
        }
    }
}

impl<E> Recording<E> {
    pub fn of(op: Op<E>) -> Self {
        Self { parallel: Vec::new(), serial: vec![op], playbacks: 1 }
    }

    /// Each command with its sort key, in the order in which placeholders are numbered.
    pub fn commands(&self) -> impl Iterator<Item = (usize, &Op<E>)> {
        let parallel = self.parallel.iter().flatten().map(|(key, op)| (*key, op));
        parallel.chain(self.serial.iter().map(|op| (usize::MAX, op)))
    }
}
