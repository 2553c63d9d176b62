//! A query as state: what it consists of, for snapshots and saves.

use std::sync::Arc;

use super::entity_query::EntityQuery;
use crate::error::Result;
use crate::id::WorldId;
use crate::manager::{EntityManager, LastVersion};
use crate::matching::{Description, Filter, QueryIndex};
use crate::schema::state::Handle;
use crate::schema::state::references::{Fate, LoadedHandle, state_of_handle};

#[derive(Default)]
pub(crate) struct QueryParts {
    /// They are normalised. There are none for a query that is not built.
    pub(crate) descriptions: Vec<Description>,
    pub(crate) filter: Filter,
    pub(crate) owners_last_version: Option<LastVersion>,
    pub(crate) is_filter_set_later: bool,
}

impl EntityQuery {
    pub(crate) fn to_parts(&self, manager: &EntityManager) -> QueryParts {
        let Ok(index) = self.index_in(manager) else { return QueryParts::default() };
        QueryParts {
            descriptions: manager.queries.get_unlisted(index, &manager.store).descriptions.to_vec(),
            filter: self.filter.get().as_deref().cloned().unwrap_or_default(),
            owners_last_version: self.owners_last_version.clone(),
            is_filter_set_later: self.filter.was_set_later(),
        }
    }

    pub(crate) fn from_parts(manager: &EntityManager, parts: QueryParts) -> Self {
        if parts.descriptions.is_empty() {
            return Self::default();
        }
        let index = manager.queries.intern(&parts.descriptions, &manager.store);
        let query = Self::new(&manager.store, index, parts.owners_last_version);
        query.filter.set(Some(parts.filter));
        query.filter.note_set_later(parts.is_filter_set_later);
        query
    }

    /// Whether it belongs to no world, as the default does.
    pub(crate) fn is_unbuilt(&self) -> bool {
        self.world == Default::default()
    }

    /// Equal for queries that have the same descriptions in one world.
    pub(crate) fn meaning(&self) -> (WorldId, QueryIndex) {
        (self.world, self.index)
    }

    /// Whether it is another world's, or a local system built it. A save could describe neither.
    pub(crate) fn is_foreign_to(&self, world: WorldId) -> bool {
        let is_local = self.owners_last_version.as_ref().is_some_and(LastVersion::is_local);
        is_local || !self.is_unbuilt() && self.world != world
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

    fn claim_as_state(&self, world: WorldId) -> bool {
        self.filter.with_mark(|mark| mark.claim(world.to_bits()))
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

    /// One that is the program's stays, even if an earlier program's named other types.
    fn fate(&self, loaded: &Self, is_from_on_create: bool) -> Fate {
        let is_of_same_owner = match (&self.owners_last_version, &loaded.owners_last_version) {
            (Some(own), Some(theirs)) => own.is_same(theirs),
            (own, theirs) => own.is_none() && theirs.is_none(),
        };
        if !is_from_on_create {
            let is_same = is_of_same_owner && self.meaning() == loaded.meaning();
            return if is_same { Fate::Refilled } else { Fate::Replaced };
        }
        // Even in `on_create`, a shared value may have come from a field, which is state.
        let has_value = loaded.filter.get().is_some_and(|filter| !filter.shared.is_empty());
        let is_filter_state =
            has_value || self.filter.was_set_later() || loaded.filter.was_set_later();
        match (is_filter_state, loaded.is_unbuilt()) {
            (_, false) if self.world != loaded.world => Fate::Replaced,
            (true, false) => Fate::Refilled,
            _ => Fate::Untouched,
        }
    }
}
