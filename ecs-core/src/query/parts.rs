//! What a query consists of, for snapshots and saves.

use ashlar_jobs::host::RecycledArc;

use super::entity_query::EntityQuery;
use crate::manager::{EntityManager, LastVersion};
use crate::matching::{Description, Filter, FilterCell};
use crate::state::{State, StateHasher};

pub(crate) struct QueryParts {
    /// They are normalised. There are none for another world's query.
    pub(crate) descriptions: Vec<Description>,
    pub(crate) filter: Filter,
    pub(crate) owners_last_version: Option<LastVersion>,
}

impl EntityQuery {
    pub(crate) fn to_parts(&self, manager: &EntityManager) -> QueryParts {
        let Ok(index) = self.index_in(manager) else {
            return QueryParts {
                descriptions: Vec::new(),
                filter: Filter::default(),
                owners_last_version: None,
            };
        };
        QueryParts {
            descriptions: manager.queries.get(index, &manager.store).descriptions.to_vec(),
            filter: self.filter.get().as_deref().cloned().unwrap_or_default(),
            owners_last_version: self.owners_last_version.clone(),
        }
    }

    pub(crate) fn hash_filter(&self, manager: &EntityManager, hasher: &mut StateHasher<'_>) {
        let (filter, store) = (self.to_parts(manager).filter, &manager.store);
        (filter.order, (filter.changed.len(), filter.shared.len())).hash_state(hasher);
        filter.changed.iter().for_each(|&index| hasher.text(&store.types[index].name));
        for shared in filter.shared.iter() {
            hasher.text(&store.types[shared.index].name);
            store.value_of_shared(shared).hash_state(hasher);
        }
    }

    pub(crate) fn from_parts(manager: &EntityManager, parts: QueryParts) -> Self {
        if parts.descriptions.is_empty() {
            return Self::default();
        }
        let index = manager.queries.intern(&parts.descriptions, &manager.store);
        let query = Self::new(&manager.store, index, parts.owners_last_version);
        query.filter.set(Some(parts.filter));
        query
    }
}

/// A query's filter at one moment.
#[derive(Clone)]
pub(crate) struct FilterImage {
    cell: FilterCell,
    filter: Option<RecycledArc<Filter>>,
}

impl FilterImage {
    pub(crate) fn of(query: &EntityQuery) -> Self {
        Self { cell: query.filter.clone(), filter: query.filter.get() }
    }

    /// Gives `query` the filter of `source`, when it is put back.
    pub(crate) fn transferring(source: &EntityQuery, query: &EntityQuery) -> Self {
        Self { cell: query.filter.clone(), filter: source.filter.get() }
    }

    pub(crate) fn put_back(&self) {
        self.cell.set(self.filter.as_deref().cloned());
    }
}
