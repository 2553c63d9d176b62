//! What operations may be made of. The fuzz targets draw from it too.

use crate::model::language::{Clause, Description, Query, Value};
use crate::model::picks::Pick;
use crate::model::types::Set::{self, *};
use crate::model::types::Type::{self, *};

pub const PLAIN: &[Type] =
    &[Plain, Switch, Link, CleanupLink, Tag, NarrowTag, Flag, Prefab, Disabled];
pub const WRITABLE: &[Type] = &[Plain, Switch, Link, CleanupLink, Managed, Tag];
pub const SHARED: &[Type] = &[Team, Team, Owner, CleanupTeam];
pub const PER_CHUNK: &[Type] = &[ChunkPlain, ChunkCleanup];
pub const BUFFERS: &[Type] = &[Items, Items, CleanupItems, Group];
pub const ENABLEABLE: &[Type] = &[Switch, Flag, Items];
pub const TUPLES: &[Set] =
    &[Unit, Unit, Squad, Squad, Tracked, Tracked, Template, Hoard, Labels, Cleanups, Nothing];

pub fn value(ty: Type, number: u32, pick: Pick) -> Value<Pick> {
    match ty {
        Team | CleanupTeam => Value::Number(number % 3),
        _ if ty.holds_entity() => Value::Entity(pick),
        _ => Value::Number(number),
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
