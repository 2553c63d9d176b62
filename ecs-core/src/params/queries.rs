//! Queries as views.

use std::sync::Arc;

use ashlar_jobs::{Access, Ticket};

use super::param::{JobParam, Lender, Param, ReadOnlyParam, SingleParam};
use crate::error::Result;
use crate::manager::EntityManager;
use crate::matching::{Matcher, QueryIndex, Since};
use crate::query::{Data, Query, changes_of};
use crate::raw::{
    AnyQueryData, ChunkFilter, Features, OpenQuery, QueryChunks, QueryData, QueryFilter,
    QueryTicket, ReadOnlyData, TermPlanId,
};

#[derive(Clone, Copy)]
pub struct QueryPlan {
    terms: TermPlanId,
    pub(crate) query: QueryIndex,
    since: Since,
}

impl<Q: AnyQueryData, F: QueryFilter> SingleParam for Query<'_, Q, F> {}

impl<Q: AnyQueryData, F: QueryFilter> Param for Query<'_, Q, F> {
    type Item<'w> = Query<'w, Q, F>;
    type Plan = QueryPlan;

    #[inline]
    fn plan(manager: &mut EntityManager) -> Result<QueryPlan> {
        let terms = manager.store.plan::<Data<Q, F>>()?;
        let filtered = manager.query_for::<Data<Q, F>>(terms, None)?;
        let EntityManager { store, queries, jobs, .. } = manager;
        jobs.before_loop(store, terms, Some(filtered.index))?;
        let matcher = queries.get_mut(filtered.index, store).matcher(&filtered, store);
        jobs.declare_and_wait_for_filter(store, &matcher)?;
        jobs.with_running_system(|system| system.keep_view(store.id(), &filtered));
        Ok(QueryPlan { terms, query: filtered.index, since: filtered.since })
    }

    #[inline(always)]
    fn prepare(plan: &mut QueryPlan, manager: &mut EntityManager) -> Result<()> {
        if Data::<Q, F>::FEATURES.has(Features::CHANGED) {
            plan.since = manager.since_last_update()?;
        }
        manager.queries.get_mut(plan.query, &manager.store);
        if manager.store.in_flight().is_empty() { Ok(()) } else { wait_for_jobs(plan, manager) }
    }

    #[inline(always)]
    fn lend<'w>(plan: QueryPlan, lender: &mut Lender<'w>) -> Result<Query<'w, Q, F>> {
        let (access, cached) = (lender.store.query(plan.terms)?, lender.queries.get(plan.query));
        if !Data::<Q, F>::FEATURES.has(Features::CHANGED) {
            return Ok(Query::new(
                access,
                QueryChunks::borrowed(Some(&*cached.chunks), cached.matcher_of_bits()),
            ));
        }
        let matcher =
            cached.matcher_of_changes(changes_of(lender.store.term_plan(plan.terms)), plan.since);
        Ok(Query::new(access, QueryChunks::with_own_filter(&cached.chunks, Some(matcher))))
    }
}

#[inline]
#[cold]
fn wait_for_jobs(plan: &QueryPlan, manager: &EntityManager) -> Result<()> {
    let EntityManager { store, queries, jobs, .. } = manager;
    let (terms, cached) = (store.term_plan(plan.terms), queries.get(plan.query, store));
    let changed = changes_of(terms);
    let deciding =
        changed.iter().chain(cached.enableable_types()).map(|&index| (index, Access::Read));
    let mut accesses = terms.accesses.iter().copied().chain(deciding);
    accesses.try_for_each(|(index, access)| jobs.wait(store, index, access))
}

impl<Q: AnyQueryData, F: QueryFilter> ReadOnlyParam for Query<'_, Q, F> where
    Data<Q, F>: ReadOnlyData
{
}

impl<Q: AnyQueryData + 'static, F: QueryFilter> JobParam for Query<'static, Q, F> {
    type Ticket = QueryTicket<Data<Q, F>, Matcher>;

    fn ticket(manager: &mut EntityManager) -> Result<Self::Ticket> {
        let terms = manager.store.plan::<Data<Q, F>>()?;
        let query = manager.query_for::<Data<Q, F>>(terms, None)?;
        let cached = manager.queries.get_mut(query.index, &manager.store);
        Ok(QueryTicket::new(Arc::clone(&cached.chunks), cached.matcher(&query, &manager.store)))
    }

    #[inline]
    fn open<'job>(view: <Self::Ticket as Ticket>::View<'job>) -> Query<'job, Q, F> {
        let OpenQuery { access, chunks, filter } = view;
        let filter = (!filter.passes_everything()).then_some(filter);
        Query::new(access, QueryChunks::borrowed(Some(chunks), filter))
    }
}
