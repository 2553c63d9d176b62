//! Tickets that are made of other tickets, and pass each step on to them.
//!
//! 1. Every member takes each step of the [protocol](super::ticket) when the whole does.
//! 2. Two members that could alias are refused when their claims are checked (JOB-9). Members
//!    that claim parts of one resource have their host keep those apart.

use std::any::Any;
use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

use super::claims::Claims;
use super::ticket::{Batch, Bind, Host, ParallelTicket, Plan, Ticket};

/// What a `Vec` of tickets opens into. It dereferences to a slice of their views.
///
/// ```
/// # use ashlar_jobs::{NativeBox, Scheduler};
/// let counters = [1, 2, 3].map(NativeBox::new);
/// let tickets: Vec<_> = counters.iter().map(NativeBox::read_only).collect();
/// let sum: u32 = Scheduler::default().job(tickets).run(|views| views.iter().copied().sum())?;
/// assert_eq!(sum, 6);
/// # Ok::<(), ashlar_jobs::JobError>(())
/// ```
pub struct Views<View>(SmallVec<[View; 8]>);

impl<View> Deref for Views<View> {
    type Target = [View];

    fn deref(&self) -> &[View] {
        &self.0
    }
}

impl<View> DerefMut for Views<View> {
    fn deref_mut(&mut self) -> &mut [View] {
        &mut self.0
    }
}

/// Takes the type, its view, a list of its members, and an expression that makes the view by calling
/// `open!` on each member.
macro_rules! compound_ticket {
    (
        impl<$($member:ident),*> for $type:ty, $view:ty,
        |$this:ident| [$($place:expr $(=> for $each:ident in $all:expr)?),*],
        |$open:ident| $gather:expr
    ) => {
        // SAFETY: a view is made of the members' views (invariant 1).
        #[allow(unused_variables, unused_macros, clippy::unused_unit)]
        unsafe impl<$($member: Ticket),*> Ticket for $type {
            type View<'job> = $view;

            #[inline(always)]
            fn prepare(&mut self, world: &mut dyn Any) {
                let $this = self;
                $($(for $each in $all)? { $place.prepare(world) })*
            }

            unsafe fn start(&mut self, plan: Plan) {
                let $this = self;
                // SAFETY: each member starts when the whole does (invariant 1).
                $($(for $each in $all)? { unsafe { $place.start(plan) } })*
            }

            #[inline(always)]
            unsafe fn open<'job>(&'job self, batch: &Batch) -> Self::View<'job> {
                let $this = self;
                macro_rules! $open {
                    ($ticket:expr) => {
                        // SAFETY: each member is opened when the whole is (invariant 1).
                        unsafe { $ticket.open(batch) }
                    };
                }
                $gather
            }

            unsafe fn finish(&mut self, succeeded: bool) {
                let $this = self;
                // SAFETY: each member finishes when the whole does (invariant 1).
                $($(for $each in $all)? { unsafe { $place.finish(succeeded) } })*
            }
        }

        // SAFETY: no member races with itself, nor with another (invariant 2).
        unsafe impl<$($member: ParallelTicket),*> ParallelTicket for $type {}

        // SAFETY: every member makes its own claims (invariant 1).
        #[allow(unused_variables)]
        unsafe impl<Via: Host, $($member: Bind<Via>),*> Bind<Via> for $type {
            unsafe fn bind(&mut self, host: &mut Via, claims: &mut Claims) -> Result<(), Via::Error> {
                let $this = self;
                // SAFETY: each member is bound when the whole is (invariant 1).
                $($(for $each in $all)? { unsafe { $place.bind(host, claims)? } })*
                Ok(())
            }
        }
    };
}

compound_ticket!(
    impl<T> for Option<T>, Option<T::View<'job>>,
    |this| [member => for member in this.iter_mut()],
    |open| this.as_ref().map(|member| open!(member))
);

compound_ticket!(
    impl<T> for Vec<T>, Views<T::View<'job>>,
    |this| [member => for member in this],
    |open| Views(this.iter().map(|member| open!(member)).collect())
);

macro_rules! tuple_tickets {
    ($($member:ident $place:tt),*) => {
        compound_ticket!(
            impl<$($member),*> for ($($member,)*), ($($member::View<'job>,)*),
            |this| [$(this.$place),*],
            |open| ($(open!(this.$place),)*)
        );
    };
}

tuple_tickets!();
crate::for_each_tuple!(tuple_tickets);

/// Calls a macro for the tuples of 1 to 12 members, with each member's type name and place.
#[doc(hidden)]
#[macro_export]
macro_rules! for_each_tuple {
    ($each:ident) => {
        $each!(A 0);
        $each!(A 0, B 1);
        $each!(A 0, B 1, C 2);
        $each!(A 0, B 1, C 2, D 3);
        $each!(A 0, B 1, C 2, D 3, E 4);
        $each!(A 0, B 1, C 2, D 3, E 4, F 5);
        $each!(A 0, B 1, C 2, D 3, E 4, F 5, G 6);
        $each!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);
        $each!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8);
        $each!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9);
        $each!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10);
        $each!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10, L 11);
    };
}
