//! Lets safe code give a ticket a name and a view of its own.
//!
//! 1. The macro declares the struct, so `ticket` is a real field and not the result of a `Deref`.
//!    It passes each step of the protocol on to that field.
//! 2. The user's functions are safe ones. They get the wrapper by shared reference, so they cannot
//!    replace the field between two steps. They do not choose the view's lifetime, so cannot keep it.

/// Declares a ticket that wraps another, maps its view, and may refuse to be scheduled. It is a
/// [`ParallelTicket`](crate::ParallelTicket) if the wrapped one is. The first field must be
/// `ticket`.
///
/// ```
/// #![forbid(unsafe_code)]
/// use ashlar_jobs::{JobError, NativeBox, ReadOnly, Scheduler};
///
/// ashlar_jobs::host::wrapper_ticket! {
///     /// Opens into one of the names.
///     pub struct Name {
///         ticket: ReadOnly<Vec<String>>,
///         index: usize,
///     }
///     type View<'job> = &'job str;
///     open = Name::pick;
///     check = Name::check => JobError;
/// }
///
/// impl Name {
///     fn pick<'job>(&self, names: &'job Vec<String>) -> &'job str {
///         &names[self.index]
///     }
///
///     fn check(&self) -> Result<(), JobError> {
///         Ok(())
///     }
/// }
///
/// let names = NativeBox::new(vec!["mill".to_owned(), "quarry".to_owned()]);
/// let second = Name { ticket: names.read_only(), index: 1 };
/// assert_eq!(Scheduler::default().job(second).run(|name| name.len())?, 6);
/// # Ok::<(), JobError>(())
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __wrapper_ticket {
    (
        $(#[doc $($doc:tt)*])*
        $vis:vis struct $name:ident {
            $ticket_vis:vis ticket: $inner:ty
            $(, $field_vis:vis $field:ident: $type:ty)* $(,)?
        }
        type View<$job:lifetime> = $view:ty;
        open = $open:path;
        check = $check:path => $error:ty;
    ) => {
        $(#[doc $($doc)*])*
        $vis struct $name {
            $ticket_vis ticket: $inner,
            $($field_vis $field: $type,)*
        }

        // SAFETY: the view is made by safe code from the wrapped ticket's (invariant 2).
        unsafe impl $crate::Ticket for $name {
            type View<$job> = $view;

            unsafe fn start(&mut self, plan: $crate::host::Plan) {
                // SAFETY: the wrapped ticket starts when this one does (invariant 1).
                unsafe { $crate::Ticket::start(&mut self.ticket, plan) }
            }

            #[inline(always)]
            unsafe fn open<$job>(&$job self, batch: &$crate::Batch) -> Self::View<$job> {
                let open: fn(&$job Self, _) -> $view = $open;
                // SAFETY: the wrapped ticket is opened when this one is (invariant 1).
                open(self, unsafe { $crate::Ticket::open(&self.ticket, batch) })
            }

            unsafe fn finish(&mut self, succeeded: bool) {
                // SAFETY: the wrapped ticket finishes when this one does (invariant 1).
                unsafe { $crate::Ticket::finish(&mut self.ticket, succeeded) }
            }
        }

        // The unused lifetime defers the bounds, so that a ticket which is not parallel compiles.
        #[diagnostic::do_not_recommend]
        #[allow(private_bounds)]
        // SAFETY: the wrapped ticket's views do not race, and the other fields are only shared.
        unsafe impl $crate::ParallelTicket for $name
        where
            for<'unused> $inner: $crate::ParallelTicket,
            for<'unused> Self: ::core::marker::Sync,
        {
        }

        #[diagnostic::do_not_recommend]
        #[allow(private_bounds)]
        // SAFETY: the wrapped ticket claims all that the view reaches.
        unsafe impl<AshlarHost: $crate::Host> $crate::Bind<AshlarHost> for $name
        where
            $inner: $crate::Bind<AshlarHost>,
            AshlarHost::Error: ::core::convert::From<$error>,
        {
            unsafe fn bind(
                &mut self,
                host: &mut AshlarHost,
                claims: &mut $crate::host::Claims,
            ) -> ::core::result::Result<(), AshlarHost::Error> {
                let check: fn(&Self) -> ::core::result::Result<(), $error> = $check;
                check(self)?;
                // SAFETY: the wrapped ticket is bound when this one is.
                unsafe { $crate::Bind::bind(&mut self.ticket, host, claims) }
            }
        }
    };
}
