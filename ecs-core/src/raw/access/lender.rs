//! Several borrows of one store at once, on the main thread (G6).

use ashlar_jobs::Access;

use super::query_access::QueryAccess;
use super::query_data::QueryData;
use super::resources::{Res, ResMut};
use super::row_type::RowType;
use super::table_access::{Locator, TableAccess};
use crate::error::{Error, Result};
use crate::raw::store::{
    AccessSummary, FreeIds, Loan, RawStore, ResourceCell, TermPlan, TermPlanId,
};
use crate::raw::types::TypeIndex;

/// Borrows a store mutably, and lends parts of it for all that time. A loan that could alias an
/// earlier one is refused (A3). Each call panics if a job conflicts with it.
pub(crate) struct StoreLender<'w> {
    /// It is never handed out, since it could read what has been lent for writing.
    store: &'w RawStore,
    lent: AccessSummary,
    /// The earlier loans are listed in the store, so a lender with one loan compiles to nothing.
    latest: Option<Loan>,
    earlier: usize,
}

impl<'w> StoreLender<'w> {
    #[inline(always)]
    pub(crate) fn new(store: &'w mut RawStore) -> Self {
        Self { store, lent: AccessSummary::default(), latest: None, earlier: 0 }
    }

    #[inline(always)]
    pub(crate) fn term_plan(&self, id: TermPlanId) -> &'w TermPlan {
        self.store.term_plan(id)
    }

    /// It is no loan, since nothing that is lent can create or destroy an entity.
    #[inline(always)]
    pub(crate) fn free_ids(&self) -> FreeIds<'w> {
        self.store.free_ids()
    }

    /// Panics unless the plan is that of `Q`.
    #[inline(always)]
    pub(crate) fn query<Q: QueryData>(&mut self, id: TermPlanId) -> Result<QueryAccess<'w, Q>> {
        let plan = self.store.term_plan(id);
        let tables = self.store.idle_tables::<Q>(plan);
        self.add(Loan::Query(id), plan.summary)?;
        // SAFETY: no job conflicts, the store stays borrowed (A1), and no other loan does (A3).
        Ok(unsafe { QueryAccess::new(tables, self.store.view()) })
    }

    #[inline(always)]
    pub(crate) fn table<R: RowType + 'w>(
        &mut self,
        row_type: R,
        access: Access,
    ) -> Result<TableAccess<'w, R>> {
        row_type.check_loan(access)?;
        let index = self.store.types.find(row_type.key());
        if let Some(index) = index {
            self.store.in_flight.assert_no_conflict(index, access);
            self.add(Loan::Table(index, access), AccessSummary::of(index, access))?;
        }
        let locator = Locator::new(self.store.view(), index, None);
        // SAFETY: no job conflicts, the store stays borrowed (A1), and no other loan does (A3).
        Ok(unsafe { TableAccess::new(locator, row_type, access) })
    }

    /// `None` unless an `R` is filed under `index`.
    #[inline(always)]
    pub(crate) fn resource<R: 'static>(&mut self, index: TypeIndex) -> Result<Option<Res<'w, R>>> {
        let value = self.resource_cell(index, Access::Read)?.and_then(ResourceCell::address);
        // SAFETY: it is an `R` (R1), and no job or other loan writes it while the store is borrowed
        // (R2, A3). A job reads it only if it is `Sync` (R3).
        Ok(value.map(|value| Res(unsafe { value.as_ref() })))
    }

    #[inline(always)]
    pub(crate) fn resource_mut<R: 'static>(
        &mut self,
        index: TypeIndex,
    ) -> Result<Option<ResMut<'w, R>>> {
        let Some(cell) = self.resource_cell(index, Access::Write)? else { return Ok(None) };
        let written = Some((&cell.written, self.store.dirty_epoch()));
        // SAFETY: it is an `R` (R1), and no job or other loan uses it while the store is borrowed (R2, A3).
        Ok(cell.address().map(|mut value| ResMut { value: unsafe { value.as_mut() }, written }))
    }

    #[inline(always)]
    fn resource_cell(
        &mut self,
        index: TypeIndex,
        access: Access,
    ) -> Result<Option<&'w ResourceCell>> {
        self.store.in_flight.assert_no_conflict(index, access);
        self.add(Loan::Table(index, access), AccessSummary::of(index, access))?;
        Ok(self.store.resources.get(index))
    }

    #[inline(always)]
    fn add(&mut self, loan: Loan, summary: AccessSummary) -> Result<()> {
        if let Some(latest) = self.latest {
            let mut earlier = self.store.loans.borrow_mut();
            earlier.truncate(self.earlier);
            earlier.push(latest);
            self.earlier += 1;
            if self.lent.may_clash(summary) {
                refuse_clash(self.store, &earlier, loan)?;
            }
        }
        (self.lent, self.latest) = (self.lent.with(summary), Some(loan));
        Ok(())
    }
}

#[inline]
#[cold]
fn refuse_clash(store: &RawStore, earlier: &[Loan], new: Loan) -> Result<()> {
    match earlier.iter().find_map(|earlier| earlier.clash(new, store)) {
        Some(index) => Err(Error::BorrowedTwice { component: store.types[index].name.clone() }),
        None => Ok(()),
    }
}

impl Loan {
    /// A type of which both could borrow one entity's value, one of them for writing.
    #[inline]
    fn clash(self, other: Self, store: &RawStore) -> Option<TypeIndex> {
        let clashes = |&(index, access): &(TypeIndex, Access)| {
            other.values(store).any(|(its, own)| its == index && own.max(access) == Access::Write)
                && match (self, other) {
                    (Self::Query(one), Self::Query(another)) => {
                        store.term_plan(one).may_meet(store.term_plan(another), index)
                    }
                    _ => true,
                }
        };
        self.values(store).find(clashes).map(|(index, _)| index)
    }

    #[inline]
    fn values(self, store: &RawStore) -> impl Iterator<Item = (TypeIndex, Access)> {
        let (terms, table) = match self {
            Self::Query(plan) => (&*store.term_plan(plan).terms, None),
            Self::Table(index, access) => (&[][..], Some((index, access))),
        };
        let borrowed = terms.iter().filter(|(term, _)| term.borrows_values());
        borrowed.map(|&(term, index)| (index, term.access)).chain(table)
    }
}
