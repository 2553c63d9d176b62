//! Tuples of views.

use ashlar_jobs::Ticket;

use super::param::{JobParam, Lender, Param, ReadOnlyParam};
use crate::error::Result;
use crate::manager::EntityManager;

macro_rules! tuple_params {
    ($($member:ident $place:tt),*) => {
        #[allow(unused_variables)]
        impl<$($member: Param),*> Param for ($($member,)*) {
            type Item<'w> = ($($member::Item<'w>,)*);
            type Plan = ($($member::Plan,)*);

            #[inline(always)]
            fn plan(manager: &mut EntityManager) -> Result<Self::Plan> {
                Ok(($($member::plan(manager)?,)*))
            }

            #[inline(always)]
            fn prepare(plan: &mut Self::Plan, manager: &mut EntityManager) -> Result<()> {
                $($member::prepare(&mut plan.$place, manager)?;)*
                Ok(())
            }

            #[inline(always)]
            fn lend<'w>(plan: Self::Plan, lender: &mut Lender<'w>) -> Result<Self::Item<'w>> {
                Ok(($($member::lend(plan.$place, lender)?,)*))
            }

            fn check_loans(plan: Self::Plan, lender: &mut Lender<'_>) -> Result<()> {
                $($member::check_loans(plan.$place, lender)?;)*
                Ok(())
            }
        }

        impl<$($member: ReadOnlyParam),*> ReadOnlyParam for ($($member,)*) {}

        #[allow(unused_variables, clippy::unused_unit)]
        impl<$($member: JobParam),*> JobParam for ($($member,)*) {
            type Ticket = ($($member::Ticket,)*);

            #[inline]
            fn ticket(manager: &mut EntityManager) -> Result<Self::Ticket> {
                Ok(($($member::ticket(manager)?,)*))
            }

            #[inline(always)]
            fn open<'job>(view: <Self::Ticket as Ticket>::View<'job>) -> Self::Item<'job> {
                ($($member::open(view.$place),)*)
            }
        }
    };
}

tuple_params!();
ashlar_jobs::for_each_tuple!(tuple_params);
