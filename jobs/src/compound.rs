//! Tickets that are made of other tickets, and pass each step on to them.

use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

use crate::safety::Claims;
use crate::ticket::{Batch, Bind, Host, ParallelTicket, Plan, Ticket};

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

macro_rules! collection_tickets {
    ($collection:ident, $views:ident, $gather:expr) => {
        // SAFETY: each step is passed on to every member.
        unsafe impl<T: Ticket> Ticket for $collection<T> {
            type View<'job> = $views<T::View<'job>>;

            unsafe fn start(&mut self, plan: Plan) {
                // SAFETY: the caller's promise holds for each member.
                self.iter_mut().for_each(|member| unsafe { member.start(plan) });
            }

            #[inline]
            unsafe fn open<'job>(&'job self, batch: &Batch) -> Self::View<'job> {
                // SAFETY: the caller's promise holds for each member.
                $gather(self.iter().map(|member| unsafe { member.open(batch) }))
            }

            unsafe fn finish(&mut self, succeeded: bool) {
                // SAFETY: the caller's promise holds for each member.
                self.iter_mut().for_each(|member| unsafe { member.finish(succeeded) });
            }
        }

        // SAFETY: no member races with itself, and members that could alias are refused (JOB-9).
        unsafe impl<T: ParallelTicket> ParallelTicket for $collection<T> {}

        // SAFETY: every member is bound.
        unsafe impl<H: Host, T: Bind<H>> Bind<H> for $collection<T> {
            unsafe fn bind(&mut self, host: &mut H, claims: &mut Claims) -> Result<(), H::Error> {
                // SAFETY: the caller's promise holds for each member.
                self.iter_mut().try_for_each(|member| unsafe { member.bind(host, claims) })
            }
        }
    };
}

collection_tickets!(Option, Option, Iterator::last);
collection_tickets!(Vec, Views, |views| Views(SmallVec::from_iter(views)));

macro_rules! tuple_tickets {
    ($($member:ident $place:tt),*) => {
        // SAFETY: each step is passed on to every member.
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        unsafe impl<$($member: Ticket),*> Ticket for ($($member,)*) {
            type View<'job> = ($($member::View<'job>,)*);

            unsafe fn start(&mut self, plan: Plan) {
                // SAFETY: the caller's promise holds for each member.
                unsafe { $(self.$place.start(plan);)* }
            }

            #[inline]
            unsafe fn open<'job>(&'job self, batch: &Batch) -> Self::View<'job> {
                // SAFETY: the caller's promise holds for each member.
                unsafe { ($(self.$place.open(batch),)*) }
            }

            unsafe fn finish(&mut self, succeeded: bool) {
                // SAFETY: the caller's promise holds for each member.
                unsafe { $(self.$place.finish(succeeded);)* }
            }
        }

        // SAFETY: no member races with itself, and members that could alias are refused (JOB-9).
        unsafe impl<$($member: ParallelTicket),*> ParallelTicket for ($($member,)*) {}

        // SAFETY: every member is bound.
        #[allow(unused_variables, unused_unsafe)]
        unsafe impl<Through: Host, $($member: Bind<Through>),*> Bind<Through> for ($($member,)*) {
            unsafe fn bind(
                &mut self,
                host: &mut Through,
                claims: &mut Claims,
            ) -> Result<(), Through::Error> {
                // SAFETY: the caller's promise holds for each member.
                unsafe { $(self.$place.bind(host, claims)?;)* }
                Ok(())
            }
        }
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
