//! What a query consists of, for the snapshots and saves of commands that hold one.

use ashlar_jobs::host::RecycledArc;

use super::entity_query::EntityQuery;
use super::filter_cell::FilterCell;
use crate::manager::{EntityManager, LastVersion};
use crate::matching::{Description, Filter};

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

    pub(crate) fn put_back(&self) {
        self.cell.set(self.filter.as_deref().cloned());
    }
}
