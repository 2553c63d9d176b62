//! Lookups, and the tickets that open into them. The lookups' methods are in `lookup`.

use ashlar_jobs::host::{Bind, Claims, Host};
use ashlar_jobs::{Access, Batch, ParallelTicket, Ticket};

use super::host::{Binding, WorldHost};
use super::row_type::{AsBuffer, AsLinks, AsValue};
use super::table_access::{TableAccess, TableReader};
use crate::error::Result;
use crate::raw::types::{AnyComponent, BufferElement, ComponentData};

/// Reads the `T` of any entity.
///
/// A job gets one from a [`ReadLookup`] ticket, and the main thread from
/// [`component_lookup`](crate::EntityManager::component_lookup). Unlike Unity's it needs no
/// `Update`: it cannot outlive a structural change (LKP-5). It is `Copy`.
pub struct ComponentLookup<'a, T>(pub(crate) TableReader<'a, AsValue<T>>);

/// Reads and writes the `T` of any entity.
///
/// Lending a value for writing stamps its chunk, even if nothing is written (LKP-3).
pub struct ComponentLookupMut<'a, T>(pub(crate) TableAccess<'a, AsValue<T>>);

/// Reads the buffer of `T` of any entity, as a slice.
///
/// A job gets one from a [`ReadBufferLookup`] ticket, and the main thread from
/// [`buffer_lookup`](crate::EntityManager::buffer_lookup).
pub struct BufferLookup<'a, T>(pub(crate) TableReader<'a, AsBuffer<T>>);

/// Reads and writes the buffer of `T` of any entity.
///
/// Every buffer that it finds has its chunk stamped, even if it is only read (LKP-3).
pub struct BufferLookupMut<'a, T>(pub(crate) TableAccess<'a, AsBuffer<T>>);

/// Reads the links of any entity, for a [`Related`](crate::Related).
#[derive(Clone, Copy)]
pub struct LinkLookup<'a, T>(pub(crate) TableReader<'a, AsLinks<T>>);

/// Reads and writes them, for a [`RelatedMut`](crate::RelatedMut).
pub struct LinkLookupMut<'a, T>(pub(crate) TableAccess<'a, AsLinks<T>>);

macro_rules! lookup_ticket {
    (
        $(#[$docs:meta])*
        $ticket:ident<T: $kind:ident>: $access:ident $rows:ident => $view:ident = $wrap:expr
    ) => {
        $(#[$docs])*
        pub struct $ticket<T> {
            binding: Binding,
            rows: $rows<T>,
        }

        impl<T: $kind> $ticket<T> {
            /// A ticket for whichever world schedules it.
            pub fn new() -> Self {
                Self { binding: Binding::default(), rows: $rows::NEW }
            }
        }

        impl<T: $kind> Default for $ticket<T> {
            fn default() -> Self {
                Self::new()
            }
        }

        ticket!(impl[T: $kind] $ticket<T> => $view<'job, T>, |_, open| {
            // SAFETY: that is the claim made below. One for writing is parallel only as `Unrestricted`.
            $wrap(unsafe { open.table($rows::NEW, Access::$access) })
        });
        bind!(impl[Scope, T: $kind] $ticket<T>, in Scope, |ticket, host, claims|
            chunks = None,
            ticket.binding.claim(host, ticket.rows, Access::$access, claims));
    };
}

lookup_ticket! {
    /// A ticket that opens into a [`ComponentLookup`].
    #[doc(alias = "GetComponentLookup")]
    ReadLookup<T: ComponentData>: Read AsValue =>
        ComponentLookup = |table| ComponentLookup(TableAccess::into_reader(table))
}

lookup_ticket! {
    /// A ticket that opens into a [`ComponentLookupMut`]. A parallel job cannot hold it (LKP-6).
    WriteLookup<T: ComponentData>: Write AsValue =>
        ComponentLookupMut = ComponentLookupMut
}

lookup_ticket! {
    /// A ticket that opens into a [`BufferLookup`].
    #[doc(alias = "GetBufferLookup")]
    ReadBufferLookup<T: BufferElement>: Read AsBuffer =>
        BufferLookup = |table| BufferLookup(TableAccess::into_reader(table))
}

lookup_ticket! {
    /// A ticket that opens into a [`BufferLookupMut`]. A parallel job cannot hold it (LKP-6).
    WriteBufferLookup<T: BufferElement>: Write AsBuffer =>
        BufferLookupMut = BufferLookupMut
}

lookup_ticket! {
    /// A ticket that opens into a [`LinkLookup`].
    ReadLinks<T: AnyComponent>: Read AsLinks =>
        LinkLookup = |table| LinkLookup(TableAccess::into_reader(table))
}

lookup_ticket! {
    /// A ticket that opens into a [`LinkLookupMut`].
    WriteLinks<T: AnyComponent>: Write AsLinks => LinkLookupMut = LinkLookupMut
}

// SAFETY: readers do not race.
unsafe impl<T: AnyComponent> ParallelTicket for ReadLinks<T> {}
// SAFETY: readers do not race.
unsafe impl<T: ComponentData> ParallelTicket for ReadLookup<T> {}
// SAFETY: readers do not race.
unsafe impl<T: BufferElement> ParallelTicket for ReadBufferLookup<T> {}

/// A writable lookup ticket that a parallel job may hold. Its batches must not race.
#[doc(alias = "NativeDisableParallelForRestriction")]
pub struct Unrestricted<L>(L);

macro_rules! unrestricted {
    ($ticket:ident<T: $kind:ident>) => {
        impl<T: $kind> $ticket<T> {
            /// Lets a parallel job hold this ticket (LKP-6).
            ///
            /// # Safety
            /// If one batch of the job borrows an entity's `T` for writing, or sets its enable bit,
            /// no other batch uses that entity's `T`. A stream such as `join_mut` reads ahead, so each
            /// entity that it is given counts as borrowed, even if a panic keeps it from being visited.
            pub unsafe fn unrestricted(self) -> Unrestricted<Self> {
                Unrestricted(self)
            }
        }

        // SAFETY: the caller of `unrestricted` keeps the batches' entities apart. Stamps and bits are atomic.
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
        // SAFETY: the inner ticket is opened when this one is. Its views may exist side by side,
        // since the caller of `unrestricted` keeps their entities apart.
        unsafe { self.0.open(batch) }
    }
}

// SAFETY: the inner ticket makes the claim.
unsafe impl<H: Host, L: Bind<H>> Bind<H> for Unrestricted<L> {
    unsafe fn bind(&mut self, host: &mut H, claims: &mut Claims) -> Result<(), H::Error> {
        // SAFETY: the inner ticket is bound for the same job as this one, and dropped with it.
        unsafe { self.0.bind(host, claims) }
    }
}
