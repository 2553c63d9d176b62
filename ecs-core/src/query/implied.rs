//! The query that a loop or a job means by its query data (G5).

use ashlar_jobs::host::RecycledArc;

use super::entity_query::EntityQuery;
use crate::error::{Error, Result};
use crate::manager::EntityManager;
use crate::matching::{Changes, Filtered, QueryIndex, Since};
use crate::raw::{Features, Part, QueryData, TermPlan, TermPlanId};

impl EntityManager {
    /// The entities that have what `Q` asks for, and match `within` if there is one.
    #[inline(always)]
    pub(crate) fn query_for<Q: QueryData>(
        &mut self,
        plan: TermPlanId,
        within: Option<&EntityQuery>,
    ) -> Result<Filtered> {
        let implied = self.queries.implied_by(plan, &self.store)?;
        let mut query = self.narrow(implied, within)?;
        if Q::FEATURES.has(Features::CHANGED) {
            self.filter_changes(&mut query, &changes_of(self.store.term_plan(plan)))?;
        }
        Ok(query)
    }

    #[inline(always)]
    pub(super) fn narrow(
        &self,
        implied: QueryIndex,
        within: Option<&EntityQuery>,
    ) -> Result<Filtered> {
        let Some(within) = within else { return Ok(implied.into()) };
        let query = within.filtered_in(self)?;
        Ok(Filtered { index: self.queries.narrowed(query.index, implied, &self.store)?, ..query })
    }

    #[inline]
    pub(super) fn filter_changes(&self, query: &mut Filtered, changed: &Changes) -> Result<()> {
        let mut filter = query.filter.as_deref().cloned().unwrap_or_default();
        filter.changed.extend_from_slice(changed);
        (query.filter, query.since) = (Some(RecycledArc::new(filter)), self.since_last_update()?);
        Ok(())
    }

    /// What [`Changed`](crate::Changed) compares against (VER-10).
    #[inline]
    pub(crate) fn since_last_update(&self) -> Result<Since> {
        let since = self.jobs.with_running_system(|system| system.last_version.since(&self.store));
        since.ok_or(Error::FilterOutsideSystem)
    }
}

/// The types that a plan names in [`Changed`](crate::Changed).
#[inline]
pub(crate) fn changes_of(plan: &TermPlan) -> Changes {
    let filters = plan.terms.iter().filter(|(term, _)| term.part == Part::Changed);
    filters.map(|&(_, index)| index).collect()
}
