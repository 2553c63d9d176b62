//! The tickets that open into lookups.
//!
//! A ticket belongs to no world. It takes its addresses and its version when its job is scheduled.

use ashlar_jobs::host::{Bind, Claims, Host};
use ashlar_jobs::{Access, Batch, ParallelTicket, Ticket};

use super::buffers::{BufferLookup, BufferLookupMut};
use super::components::{ComponentLookup, ComponentLookupMut};
use super::finder::Finder;
use crate::error::Result;
use crate::manager::WorldHost;
use crate::raw::{BufferElement, ComponentData, TypeKey};

macro_rules! lookup_ticket {
    ($(#[$docs:meta])* $ticket:ident<T: $kind:ident>, $access:ident, $view:ident, $open:expr) => {
        $(#[$docs])*
        pub struct $ticket<T>(Finder<'static, T>);

        impl<T: $kind> $ticket<T> {
            /// A ticket for whichever world schedules it.
            pub fn new() -> Self {
                Self(Finder::default())
            }
        }

        impl<T: $kind> Default for $ticket<T> {
            fn default() -> Self {
                Self::new()
            }
        }

        // SAFETY: the view reaches only `T`, and writes it only if `bind` claimed it for writing.
        unsafe impl<T: $kind> Ticket for $ticket<T> {
            type View<'job> = $view<'job, T>;

            #[inline]
            unsafe fn open<'job>(&'job self, _: &Batch) -> Self::View<'job> {
                $open(self.0)
            }
        }

        // SAFETY: the claim is for the table that the finder is given.
        unsafe impl<Scope, T: $kind> Bind<WorldHost<'_, Scope>> for $ticket<T> {
            unsafe fn bind(&mut self, host: &mut WorldHost<'_, Scope>, claims: &mut Claims) -> Result<()> {
                let index = host.manager.store.register(TypeKey::of::<T>())?;
                host.claim(index, Access::$access, claims);
                let store = &host.manager.store;
                // SAFETY: the finder is used only in the job. The claim keeps conflicting users
                // away then, and the manager makes no structural change until it has finished.
                self.0 = unsafe { Finder::new(store, store.table(index)).outlive() };
                Ok(())
            }
        }
    };
}

lookup_ticket! {
    /// A ticket that opens into a [`ComponentLookup`].
    #[doc(alias = "GetComponentLookup")]
    ReadLookup<T: ComponentData>, Read, ComponentLookup, ComponentLookup
}

lookup_ticket! {
    /// A ticket that opens into a [`ComponentLookupMut`]. A parallel job cannot hold it (LKP-6).
    WriteLookup<T: ComponentData>, Write, ComponentLookupMut, |finder| ComponentLookupMut(ComponentLookup(finder))
}

lookup_ticket! {
    /// A ticket that opens into a [`BufferLookup`].
    #[doc(alias = "GetBufferLookup")]
    ReadBufferLookup<T: BufferElement>, Read, BufferLookup, BufferLookup
}

lookup_ticket! {
    /// A ticket that opens into a [`BufferLookupMut`]. A parallel job cannot hold it (LKP-6).
    WriteBufferLookup<T: BufferElement>, Write, BufferLookupMut, |finder| BufferLookupMut(BufferLookup(finder))
}

// SAFETY: readers do not race.
unsafe impl<T: ComponentData> ParallelTicket for ReadLookup<T> {}
// SAFETY: readers do not race.
unsafe impl<T: BufferElement> ParallelTicket for ReadBufferLookup<T> {}

/// A writable lookup ticket that a parallel job may hold. Its batches answer for not racing.
#[doc(alias = "NativeDisableParallelForRestriction")]
pub struct Unrestricted<L>(L);

macro_rules! unrestricted {
    ($ticket:ident<T: $kind:ident>) => {
        impl<T: $kind> $ticket<T> {
            /// Lets a parallel job hold this ticket (LKP-6).
            ///
            /// # Safety
            /// If one batch of the job borrows an entity's `T` for writing, or sets its enable bit,
            /// no other batch uses that entity's `T`.
            pub unsafe fn unrestricted(self) -> Unrestricted<Self> {
                Unrestricted(self)
            }
        }

        // SAFETY: the promise made to `unrestricted`. Stamps and bits are atomic.
        unsafe impl<T: $kind> ParallelTicket for Unrestricted<$ticket<T>> {}
    };
}

unrestricted!(WriteLookup<T: ComponentData>);
unrestricted!(WriteBufferLookup<T: BufferElement>);

// SAFETY: it is the inner ticket, which as a lookup's has nothing to start or finish.
unsafe impl<L: Ticket> Ticket for Unrestricted<L> {
    type View<'job> = L::View<'job>;

    #[inline]
    unsafe fn open<'job>(&'job self, batch: &Batch) -> Self::View<'job> {
        // SAFETY: the caller's promise, and the one made to `unrestricted`.
        unsafe { self.0.open(batch) }
    }
}

// SAFETY: the inner ticket makes the claim.
unsafe impl<H: Host, L: Bind<H>> Bind<H> for Unrestricted<L> {
    unsafe fn bind(&mut self, host: &mut H, claims: &mut Claims) -> Result<(), H::Error> {
        // SAFETY: the caller's promise.
        unsafe { self.0.bind(host, claims) }
    }
}
