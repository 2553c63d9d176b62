//! What a loop or a job borrows, checked for aliasing and resolved in one store.

use std::any::TypeId;

use ashlar_jobs::Access;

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

/// A type's values and its enable bits are stored apart, so one loop may borrow both.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Values,
    Bits,
    /// Whether the type is there, and when it was written. This is copied, never borrowed.
    Metadata,
}

/// The terms of one `QueryData`. They do not alias.
pub(crate) struct TermPlan {
    pub(in crate::raw) data: TypeId,
    pub(crate) terms: Box<[(Term, TypeIndex)]>,
    /// Each type once, with the strongest access that a term has to it.
    pub(crate) accesses: Box<[(TypeIndex, Access)]>,
}

/// The number of one of a store's term plans. Numbers are given out in order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct TermPlanId(pub(crate) usize);

/// Two terms may borrow the same thing only if both read (H1).
pub(in crate::raw) fn refuse_aliasing(terms: &[Term]) -> Result<()> {
    for (count, term) in terms.iter().enumerate() {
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
        list_terms: fn(&mut Vec<Term>),
    ) -> Result<TermPlanId> {
        match self.term_plan_by_type.get(data) {
            Some(plan) => Ok(plan),
            None => self.plan_new_terms(data, list_terms),
        }
    }

    #[cold]
    fn plan_new_terms(&mut self, data: TypeId, list: fn(&mut Vec<Term>)) -> Result<TermPlanId> {
        let (mut listed, mut terms) = (Vec::new(), Vec::new());
        list(&mut listed);
        refuse_aliasing(&listed)?;
        let mut accesses: Vec<(TypeIndex, Access)> = Vec::new();
        for term in listed {
            let index = self.register(term.key)?;
            terms.push((term, index));
            match accesses.iter_mut().find(|(earlier, _)| *earlier == index) {
                Some((_, access)) => *access = term.access.max(*access),
                None => accesses.push((index, term.access)),
            }
        }
        let id = TermPlanId(self.term_plans.len());
        self.term_plans.push(TermPlan { data, terms: terms.into(), accesses: accesses.into() });
        self.term_plan_by_type.insert(data, id);
        Ok(id)
    }
}
