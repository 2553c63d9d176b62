//! Resolved types as the tickets of a job (M14).

use std::marker::PhantomData;

use ashlar_jobs::host::{Bind, Claims};
use ashlar_jobs::{Access, Batch, ParallelTicket, Ticket};

use super::values::ComponentType;
use crate::error::Result;
use crate::id::Entity;
use crate::raw::access::host::{Binding, OverChunks, WorldHost};
use crate::raw::access::table_access::{RowKey, TableAccess};
use crate::raw::types::Descriptor;

/// Inside a job: one resolved type, by [`Entity`] or by the row of the job's chunk.
pub struct Reader<'job, Key>(pub(crate) TableAccess<'job, &'job Descriptor, Key>);

/// The same for writing. It dereferences to a [`Reader`].
pub struct Writer<'job, Key>(pub(crate) Reader<'job, Key>);

macro_rules! resolved_ticket {
    ($(#[$docs:meta])* $ticket:ident: $access:ident => $view:ident = $wrap:expr) => {
        $(#[$docs])*
        pub struct $ticket<Key> {
            binding: Binding,
            component: ComponentType,
            _key: PhantomData<fn(Key)>,
        }

        impl<Key> $ticket<Key> {
            pub(crate) fn new(component: &ComponentType) -> Self {
                Self { binding: Binding::default(), component: component.clone(), _key: PhantomData }
            }

            pub(crate) fn component(&self) -> &ComponentType {
                &self.component
            }
        }

        ticket!(impl[Key: RowKey] $ticket<Key> => $view<'job, Key>, |ticket, open| {
            // SAFETY: that is the claim made below. One for writing is parallel only by row.
            $wrap(unsafe { open.table(&*ticket.component.0, Access::$access) })
        });
        bind!(impl[Scope] $ticket<Entity>, in Scope, |ticket, host, claims|
            chunks = None,
            ticket.binding.claim(host, &*ticket.component.0, Access::$access, claims));
        bind!(impl[] $ticket<usize>, in OverChunks<'_>, |ticket, host, claims|
            chunks = Some(&host.scope),
            ticket.binding.claim(host, &*ticket.component.0, Access::$access, claims));
    };
}

resolved_ticket! {
    /// A ticket that opens into a [`Reader`].
    ReadTicket: Read => Reader = Reader
}

resolved_ticket! {
    /// A ticket that opens into a [`Writer`].
    WriteTicket: Write => Writer = |table| Writer(Reader(table))
}

// SAFETY: readers do not race.
unsafe impl<Key: RowKey> ParallelTicket for ReadTicket<Key> {}
// SAFETY: each batch has its own chunk (A3).
unsafe impl ParallelTicket for WriteTicket<usize> {}
