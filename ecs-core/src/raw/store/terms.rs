//! What a loop or a job borrows, checked for aliasing and resolved in one store.

use std::any::TypeId;

use ashlar_jobs::Access;
use smallvec::SmallVec;

use super::RawStore;
use crate::error::{Error, Result};
use crate::raw::types::{TypeIndex, TypeKey};

/// One element of a [`QueryData`](crate::QueryData).
#[derive(Clone, Copy)]
pub struct Term {
    pub(crate) key: &'static TypeKey,
    pub(crate) access: Access,
    pub(crate) part: Part,
    pub(crate) optional: bool,
}

/// Long enough that listing the terms of an ordinary query allocates nothing.
pub type Terms = SmallVec<[Term; 8]>;

/// What a term wants of its type. Values and enable bits are stored apart, so one loop may borrow
/// both.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Values,
    Bits,
    /// Whether the type is there, and when it was written. This is copied, never borrowed.
    Metadata,
    /// The values of every entity but the one that is visited.
    OtherRows,
    /// A filter: the type is there, and enabled.
    With,
    /// A filter: the type, which has no enable bit, is not there.
    Absent,
    /// A filter: the type is not there, or is disabled.
    NotEnabled,
    /// A filter: the type was written since the system last ran.
    Changed,
}

impl Term {
    /// Whether fetching panics for a chunk that lacks the type.
    #[inline]
    pub(crate) fn is_required(&self) -> bool {
        !self.optional
            && matches!(self.part, Part::Values | Part::Bits | Part::Metadata | Part::With)
    }

    /// A filter borrows nothing.
    #[inline]
    pub(crate) fn is_filter(&self) -> bool {
        matches!(self.part, Part::With | Part::Absent | Part::NotEnabled | Part::Changed)
    }

    #[inline]
    pub(in crate::raw) fn borrows_values(&self) -> bool {
        matches!(self.part, Part::Values | Part::OtherRows)
    }
}

/// The terms of one `QueryData`. They do not alias.
pub(crate) struct TermPlan {
    pub(in crate::raw) data: TypeId,
    pub(crate) terms: Box<[(Term, TypeIndex)]>,
    /// Each type that is no mere filter, once, with the strongest access that a term has to it.
    pub(crate) accesses: Box<[(TypeIndex, Access)]>,
    pub(in crate::raw) summary: AccessSummary,
}

/// The types whose values are borrowed, as one bit for each. Types may share a bit, so two
/// summaries that clash need a closer look.
#[derive(Clone, Copy, Default)]
pub(in crate::raw) struct AccessSummary {
    used: u64,
    written: u64,
}

impl AccessSummary {
    #[inline]
    pub(in crate::raw) fn of(index: TypeIndex, access: Access) -> Self {
        let used = 1 << (index.as_usize() % 64);
        Self { used, written: if access == Access::Write { used } else { 0 } }
    }

    #[inline]
    pub(in crate::raw) fn with(self, other: Self) -> Self {
        Self { used: self.used | other.used, written: self.written | other.written }
    }

    #[inline]
    pub(in crate::raw) fn may_clash(self, other: Self) -> bool {
        self.used & other.written | self.written & other.used != 0
    }
}

impl TermPlan {
    /// Whether both could reach one entity's value of a type (H1). They cannot if one requires a
    /// type that the other excludes, since no chunk then passes the fetches of both.
    #[inline]
    pub(in crate::raw) fn may_meet(&self, other: &Self, index: TypeIndex) -> bool {
        let excludes = |one: &Self, another: &Self| {
            let mut absent = one.terms.iter().filter(|(term, _)| term.part == Part::Absent);
            absent.any(|&(term, index)| !term.optional && another.requires(index))
        };
        self.reads_other_rows(index)
            || other.reads_other_rows(index)
            || !(excludes(self, other) || excludes(other, self))
    }

    #[inline]
    pub(in crate::raw) fn reads_other_rows(&self, index: TypeIndex) -> bool {
        self.terms.iter().any(|&(term, own)| own == index && term.part == Part::OtherRows)
    }

    #[inline]
    fn requires(&self, index: TypeIndex) -> bool {
        self.terms.iter().any(|&(term, own)| own == index && term.is_required())
    }
}

/// The number of one of a store's term plans. Numbers are given out in order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct TermPlanId(pub(crate) usize);

/// What the main thread has borrowed beside other things.
#[derive(Clone, Copy)]
pub(in crate::raw) enum Loan {
    Query(TermPlanId),
    Table(TypeIndex, Access),
}

/// Two terms may borrow the same thing only if both read (H1), and none may write a relation (G16).
pub(in crate::raw) fn refuse_aliasing(terms: &[Term]) -> Result<()> {
    for (count, term) in terms.iter().enumerate() {
        term.key.check_loan(term.access)?;
        let aliases = |earlier: &Term| {
            earlier.key.is(term.key)
                && earlier.part == term.part
                && earlier.access.max(term.access) == Access::Write
        };
        if terms[..count].iter().any(aliases) {
            return Err(Error::RepeatedType { component: term.key.name() });
        }
    }
    Ok(())
}

impl RawStore {
    #[inline(always)]
    pub(crate) fn term_plan(&self, id: TermPlanId) -> &TermPlan {
        &self.term_plans[id.0]
    }

    /// `list_terms` gives the terms of the type `data`.
    #[inline(always)]
    pub(in crate::raw) fn plan_terms(
        &mut self,
        data: TypeId,
        list_terms: fn(&mut Terms),
    ) -> Result<TermPlanId> {
        match self.term_plan_by_type.get(data) {
            Some(plan) => Ok(plan),
            None => self.plan_new_terms(data, list_terms),
        }
    }

    #[cold]
    fn plan_new_terms(&mut self, data: TypeId, list: fn(&mut Terms)) -> Result<TermPlanId> {
        let (mut listed, mut terms) = (Terms::new(), Vec::new());
        list(&mut listed);
        refuse_aliasing(&listed)?;
        let mut accesses: Vec<(TypeIndex, Access)> = Vec::new();
        let mut summary = AccessSummary::default();
        for &term in listed.iter() {
            let index = self.register(term.key)?;
            terms.push((term, index));
            if term.borrows_values() {
                summary = summary.with(AccessSummary::of(index, term.access));
            }
            match accesses.iter_mut().find(|(earlier, _)| *earlier == index) {
                _ if term.is_filter() => {}
                Some((_, access)) => *access = term.access.max(*access),
                None => accesses.push((index, term.access)),
            }
        }
        let (id, terms) = (TermPlanId(self.term_plans.len()), terms.into());
        self.term_plans.push(TermPlan { data, terms, accesses: accesses.into(), summary });
        self.term_plan_by_type.insert(data, id);
        Ok(id)
    }
}
