//! A query as state: what it consists of, for snapshots and saves.

use std::sync::Arc;

use super::entity_query::EntityQuery;
use crate::error::Result;
use crate::manager::{EntityManager, LastVersion};
use crate::matching::{Description, Filter};
use crate::state::Handle;
use crate::state::references::{LoadedHandle, state_of_handle};

#[derive(Default)]
pub(crate) struct QueryParts {
    /// They are normalised. There are none for another world's query.
    pub(crate) descriptions: Vec<Description>,
    pub(crate) filter: Filter,
    pub(crate) owners_last_version: Option<LastVersion>,
    pub(crate) is_built_in_update: bool,
}

impl EntityQuery {
    pub(crate) fn to_parts(&self, manager: &EntityManager) -> QueryParts {
        let Ok(index) = self.index_in(manager) else { return QueryParts::default() };
        QueryParts {
            descriptions: manager.queries.get(index, &manager.store).descriptions.to_vec(),
            filter: self.filter.get().as_deref().cloned().unwrap_or_default(),
            owners_last_version: self.owners_last_version.clone(),
            is_built_in_update: self.is_built_in_update,
        }
    }

    pub(crate) fn from_parts(manager: &EntityManager, parts: QueryParts) -> Self {
        if parts.descriptions.is_empty() {
            return Self::default();
        }
        let index = manager.queries.intern(&parts.descriptions, &manager.store);
        let query = Self::new(&manager.store, index, parts.owners_last_version);
        query.filter.set(Some(parts.filter));
        Self { is_built_in_update: parts.is_built_in_update, ..query }
    }

    /// Whether it belongs to no world, as the default does.
    pub(crate) fn is_unbuilt(&self) -> bool {
        self.world == Default::default()
    }
}

state_of_handle! {
    /// Its state is its filter, which its clones share.
    EntityQuery
}

impl Handle for EntityQuery {
    fn identity(&self) -> u64 {
        self.filter.address() as u64
    }

    fn share(&self) -> Arc<dyn Handle> {
        Arc::new(self.clone())
    }

    fn copy(&self) -> Result<Arc<dyn Handle>> {
        Ok(Arc::new(Self { filter: self.filter.copy(), ..self.clone() }))
    }

    fn exchange(&self, other: &dyn Handle) -> Result<()> {
        self.filter.exchange(&other.downcast::<Self>().expect("it is of this type").filter);
        Ok(())
    }
}

impl LoadedHandle for EntityQuery {
    const EXPECTED: &'static str = "a query";

    /// A query that the program builds when it starts stays as the program has it, even if the saved
    /// one names other types.
    fn can_stand_for(&self, loaded: &Self) -> bool {
        let is_the_programs = !self.is_built_in_update && !loaded.is_built_in_update;
        match loaded.is_unbuilt() {
            true => is_the_programs,
            false => self.world == loaded.world && (is_the_programs || self.index == loaded.index),
        }
    }
}
