//! What a typed loop or job asks for, checked once against its query and then remembered.

use std::any::TypeId;

use ashlar_jobs::Access;

use super::cache::{QueryCache, QueryIndex};
use super::description::Description;
use crate::error::{Error, Result};
use crate::map::Map;
use crate::raw::{TypeIndex, TypeKey, TypeMap};
use crate::storage::Store;

/// One element of a [`QueryData`](crate::QueryData).
#[derive(Clone, Copy)]
pub struct Term {
    pub(crate) key: &'static TypeKey,
    pub(crate) access: Access,
    pub(crate) part: Part,
    pub(crate) optional: bool,
}

/// A type's values and its enable bits are apart, so one loop may borrow both.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Values,
    Bits,
    /// Whether it is there, and when it was written. This is copied out, never borrowed.
    Facts,
}

pub(crate) struct Prepared {
    pub(crate) query: QueryIndex,
    /// Each term's type, in the terms' order.
    pub(crate) term_types: Box<[TypeIndex]>,
    /// Each type once, with the strongest access that a term has to it.
    pub(crate) accesses: Box<[(TypeIndex, Access)]>,
}

#[derive(Default)]
pub(crate) struct PreparedCache {
    prepared: Vec<Prepared>,
    places: Map<(TypeId, QueryIndex), usize>,
    places_with_own_query: TypeMap<usize>,
}

impl PreparedCache {
    /// Prepares the terms of the type `data`. With no `query`, they make their own.
    #[inline(always)]
    pub(crate) fn prepare(
        &mut self,
        (data, terms): (TypeId, fn(&mut Vec<Term>)),
        query: Option<QueryIndex>,
        queries: &QueryCache,
        store: &mut Store,
    ) -> Result<usize> {
        let known = match query {
            None => self.places_with_own_query.get(data),
            Some(query) => self.places.get(&(data, query)).copied(),
        };
        match known {
            Some(place) => Ok(place),
            None => self.prepare_new((data, terms), query, queries, store),
        }
    }

    #[cold]
    fn prepare_new(
        &mut self,
        (data, terms): (TypeId, fn(&mut Vec<Term>)),
        query: Option<QueryIndex>,
        queries: &QueryCache,
        store: &mut Store,
    ) -> Result<usize> {
        let place = self.prepared.len();
        self.prepared.push(Prepared::new(terms, query, queries, store)?);
        match query {
            None => self.places_with_own_query.insert(data, place),
            Some(query) => _ = self.places.insert((data, query), place),
        }
        Ok(place)
    }

    #[inline]
    pub(crate) fn get(&self, place: usize) -> &Prepared {
        &self.prepared[place]
    }
}

impl Prepared {
    #[cold]
    fn new(
        list_terms: fn(&mut Vec<Term>),
        query: Option<QueryIndex>,
        queries: &QueryCache,
        store: &mut Store,
    ) -> Result<Self> {
        let mut terms = Vec::new();
        list_terms(&mut terms);
        refuse_aliasing(&terms)?;
        let term_types: Box<[_]> =
            terms.iter().map(|term| store.register(term.key)).collect::<Result<_>>()?;
        let typed_terms = || terms.iter().zip(term_types.iter().copied());

        let query = match query {
            Some(query) => query,
            None => queries.intern(&[implied_by(typed_terms()).normalised(store.types())?], store),
        };
        let mut accesses: Vec<(TypeIndex, Access)> = Vec::new();
        for (term, index) in typed_terms() {
            if !term.optional && !queries.get(query, store).requires(index) {
                return Err(Error::NotRequired { component: term.key.name() });
            }
            match accesses.iter_mut().find(|(earlier, _)| *earlier == index) {
                Some((_, access)) => *access = term.access.max(*access),
                None => accesses.push((index, term.access)),
            }
        }
        Ok(Self { query, term_types, accesses: accesses.into() })
    }
}

/// Two terms may borrow the same thing only if both read (H1).
fn refuse_aliasing(terms: &[Term]) -> Result<()> {
    for (place, term) in terms.iter().enumerate() {
        let aliases = |earlier: &Term| {
            (earlier.key.id, earlier.part) == (term.key.id, term.part)
                && earlier.access.max(term.access) == Access::Write
        };
        if terms[..place].iter().any(aliases) {
            return Err(Error::RepeatedType { component: term.key.name() });
        }
    }
    Ok(())
}

/// A borrowed value must be enabled; a borrowed bit need only be there.
fn implied_by<'a>(terms: impl Iterator<Item = (&'a Term, TypeIndex)>) -> Description {
    let mut description = Description::default();
    for (term, index) in terms.filter(|(term, _)| !term.optional) {
        if term.part == Part::Values && !description.all.contains(&index) {
            description.present.retain(|present| *present != index);
            description.all.push(index);
        } else if !description.requires(index) {
            description.present.push(index);
        }
    }
    description
}
