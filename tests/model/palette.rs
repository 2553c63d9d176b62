//! What operations may be made of. The fuzz targets draw from it too.

use crate::model::game::{Feed, Observer, Reaction};
use crate::model::language::{
    Bundle, Change, Clause, Description, Loop, Op, Query, Targets, Value,
};
use crate::model::picks::Pick;
use crate::model::types::Set::{self, *};
use crate::model::types::Type::{self, *};
use crate::model::types::{Kind, Kit, Shape};

pub const PLAIN: &[Type] = &[
    Plain,
    Switch,
    Link,
    CleanupLink,
    Tag,
    NarrowTag,
    Flag,
    Prefab,
    Disabled,
    Maybe,
    Order,
    Count,
];
pub const WRITABLE: &[Type] =
    &[Plain, Switch, Link, CleanupLink, Managed, Tag, Maybe, Order, Count, Aims, ChildOf];
pub const SHARED: &[Type] = &[Team, Team, Owner, CleanupTeam, Escort, Banner];
pub const PER_CHUNK: &[Type] = &[ChunkPlain, ChunkCleanup];
pub const BUFFERS: &[Type] = &[Items, Items, CleanupItems, Group, Plans, Likes, Needs];
pub const ENABLEABLE: &[Type] = &[Switch, Flag, Items];
pub const TO_ONE: &[Type] = &[ChildOf, ChildOf, Under, Aims, Bound];
pub const TO_MANY: &[Type] = &[Likes, Needs];
pub const LINKS: &[Type] = &[ChildOf, Under, Aims, Bound, Likes, Needs];
pub const LISTS: &[Type] = &[Children, Children, Subordinates, Aimers, Bonds, Fans, Dependants];
pub const WEIGHTED: &[Type] = &[Aims, Likes];
pub const TUPLES: &[Set] =
    &[Unit, Unit, Squad, Squad, Tracked, Tracked, Template, Hoard, Labels, Cleanups, Ties, Nothing];
pub const KITS: &[Kit] =
    &[Kit::Linked, Kit::Converted, Kit::Mixed, Kit::Army, Kit::Child, Kit::Social, Kit::Bonded];
pub const LOOPS: &[Loop] = &[Loop::Unflagged, Loop::Stocked, Loop::Leaves, Loop::Dormant];

/// The types that observers may watch.
#[rustfmt::skip]
pub const OBSERVED: &[Type] = &[
    Plain, Plain, Tag, Items, Team, Banner, Managed, Order, CleanupLink, Disabled, Residue, Bound,
    ChildOf, Children, Likes, Fans,
];

#[rustfmt::skip]
pub const REACTIONS: &[Reaction] = {
    use Reaction::*;
    &[
        Watch, Watch, WatchLocally, WatchLocally, WatchLocally, Fail, Destroy, DestroyNamed, Add(Tag),
        Add(Plain), Add(CleanupLink), Remove(Plain), Remove(Items), Remove(CleanupLink),
        Remove(Children), Remove(ChildOf), CreateChild, Instantiate, Signal,
    ]
};

/// Half of all readers read signals, and the others each feed of each type that can be listed.
pub fn feed(number: usize) -> Feed {
    let ty = [Plain, Items, Team, Managed, Children][number / 6 % 5];
    match number % 6 {
        0..3 => Feed::Signals,
        3 => Feed::Added(ty),
        4 => Feed::Removed(ty),
        _ => Feed::RemovedValues(ty),
    }
}

/// A signal cannot be recorded.
pub fn valid_observer(observer: Observer) -> Observer {
    Observer { records: observer.records && observer.reaction != Reaction::Signal, ..observer }
}

pub fn value(ty: Type, number: u32, pick: Pick) -> Value<Pick> {
    match (ty.shape(), number % 4) {
        _ if matches!(ty, Team | CleanupTeam) => Value::Number(number % 3),
        (Shape::Option | Shape::Enum, 0) => Value::Nothing,
        (Shape::Number, _) | (Shape::Enum, 1) => Value::Number(number),
        (Shape::Enum, 2) => Value::Pair(pick.after(1), pick),
        (Shape::Weighted, _) => Value::Weighted(pick, number),
        _ => Value::Entity(pick),
    }
}

/// A buffer gets up to four elements, of which the fourth names the entity of the first.
pub fn bundle(kit: Kit, number: u32, pick: Pick) -> Bundle<Pick> {
    let part = |(place, &ty): (u32, &Type)| {
        let len = match ty.kind() {
            Kind::Empty => 0,
            Kind::Buffer => (number + place) % 5,
            _ => 1,
        };
        let nth = |nth| value(ty, number + place + nth, pick.after((place + nth % 3) as usize));
        (0..len).map(nth).collect()
    };
    Bundle { kit, values: (0..).zip(kit.types()).map(part).collect() }
}

/// A source and, mostly, one of its targets.
pub fn unrelate(ty: Type, source: Pick) -> Op<Pick> {
    let target = if let Pick::Living(number) = source {
        Pick::TargetOf(ty, number)
    } else {
        source.after(1)
    };
    Op::Unrelate(having(ty, source), ty, target)
}

/// The `try_` form of a command, if it has one.
pub fn trying(op: Op<Pick>) -> Op<Pick> {
    match op {
        Op::CreateZeroed { .. }
        | Op::CreateWith { .. }
        | Op::Unrelate(..)
        | Op::Change(Targets::One(_), Change::Destroy | Change::Remove(_)) => op,
        _ => Op::Try(Box::new(op)),
    }
}

pub fn having(ty: Type, pick: Pick) -> Pick {
    if let Pick::Living(number) = pick { Pick::Having(ty, number) } else { pick }
}

pub fn requiring(required: Type, mut query: Query) -> Query {
    for Description { terms, .. } in &mut query.descriptions {
        match terms.iter_mut().find(|(_, ty)| *ty == required) {
            Some((Clause::Disabled | Clause::Present, _)) => {}
            Some((clause, _)) => *clause = Clause::All,
            None => terms.push((Clause::All, required)),
        }
    }
    query
}

pub fn valid_terms(mut terms: Vec<(Clause, Type)>) -> Vec<(Clause, Type)> {
    terms.retain(|&(clause, ty)| clause != Clause::Disabled || ty.is_enableable());
    terms.sort_by_key(|&(_, ty)| ty);
    terms.dedup_by_key(|&mut (_, ty)| ty);
    terms
}
