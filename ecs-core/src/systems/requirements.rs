//! What must exist for a system to update.

use crate::error::Result;
use crate::manager::EntityManager;
use crate::query::EntityQuery;

#[derive(Clone, Default)]
pub(crate) struct Requirements {
    /// One query of each list must be non-empty (SYS-3).
    pub(crate) lists: Vec<Vec<EntityQuery>>,
    /// If there are no lists, one of the system's own queries must be non-empty (SYS-4).
    pub(crate) has_matching_queries: bool,
}

impl Requirements {
    /// Whether each list has a query that is not empty.
    pub(crate) fn are_met(&self, manager: &EntityManager) -> Result<bool> {
        for alternatives in &self.lists {
            let mut is_met = false;
            for query in alternatives {
                is_met = is_met || !query.is_empty_ignoring_filters(manager)?;
            }
            if !is_met {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
