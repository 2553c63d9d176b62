//! Views of resources, and the tickets that open into them. They cite the invariants of the
//! [store's resources](crate::raw::store).

use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use ashlar_jobs::host::{Bind, Claims};
use ashlar_jobs::{Access, Batch, ParallelTicket, Ticket};

use super::host::WorldHost;
use crate::error::{Error, Result};
use crate::raw::memory::Address;
use crate::raw::store::Epoch;
use crate::raw::types::TypeKey;

/// Reads a resource: in a function system, beside a loop, or in a job.
///
/// It is an error if the world has none; `Option<Res<R>>` allows that. A job can read only a resource
/// that is `Sync`.
pub struct Res<'a, R>(pub(crate) &'a R);

/// Reads and writes a resource: in a function system, beside a loop, or in a job on one thread.
///
/// It is an error if the world has none; `Option<ResMut<R>>` allows that. On the main thread, the next
/// snapshot copies the resource only if this was dereferenced mutably.
pub struct ResMut<'a, R> {
    pub(super) value: &'a mut R,
    /// Where to note a write, and the present epoch. A job's write is noted when it is scheduled.
    pub(super) written: Option<(&'a Cell<Epoch>, Epoch)>,
}

impl<'a, R> Res<'a, R> {
    /// The reference, for as long as the loan lasts.
    pub fn into_inner(self) -> &'a R {
        self.0
    }
}

impl<'a, R> ResMut<'a, R> {
    /// The reference, for as long as the loan lasts. This counts as a write.
    pub fn into_inner(self) -> &'a mut R {
        self.note_write();
        self.value
    }

    #[inline]
    fn note_write(&self) {
        self.written.inspect(|(written, now)| written.set(*now));
    }
}

impl<R> Clone for Res<'_, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R> Copy for Res<'_, R> {}

impl<R> Deref for Res<'_, R> {
    type Target = R;

    #[inline]
    fn deref(&self) -> &R {
        self.0
    }
}

impl<R> Deref for ResMut<'_, R> {
    type Target = R;

    #[inline]
    fn deref(&self) -> &R {
        self.value
    }
}

impl<R> DerefMut for ResMut<'_, R> {
    #[inline]
    fn deref_mut(&mut self) -> &mut R {
        self.note_write();
        self.value
    }
}

impl<R: fmt::Debug> fmt::Debug for Res<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        R::fmt(self, f)
    }
}

impl<R: fmt::Debug> fmt::Debug for ResMut<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        R::fmt(self, f)
    }
}

/// Where to look for a resource. A wrong one finds nothing, since the value's type is checked.
#[derive(Clone, Copy)]
pub(crate) struct ResourceKey {
    pub(crate) stand_in: &'static TypeKey,
    pub(crate) name: fn() -> String,
}

impl ResourceKey {
    #[cold]
    pub(crate) fn missing(self) -> Error {
        Error::MissingResource { resource: (self.name)() }
    }
}

/// What a ticket knows of its resource.
pub(super) struct ResourceBinding<R> {
    pub(super) key: ResourceKey,
    /// `None` until it is bound, and if the world has no such resource.
    pub(super) value: Option<Address<R>>,
    _invariant: PhantomData<fn(R) -> R>,
}

impl<R: 'static> ResourceBinding<R> {
    pub(super) fn new(key: ResourceKey) -> Self {
        Self { key, value: None, _invariant: PhantomData }
    }

    /// Claims the resource even if it is absent, so that it stays so until the job has finished (R2).
    pub(super) fn claim<Scope>(
        &mut self,
        host: &mut WorldHost<'_, Scope>,
        access: Access,
        claims: &mut Claims,
    ) -> Result<()> {
        let index = host.store.register(self.key.stand_in)?;
        let cell = host.store.resources.get(index);
        self.value = cell.and_then(|cell| cell.address()).map(Address);
        if let Some(cell) = cell.filter(|_| access == Access::Write) {
            cell.written.set(host.store.dirty_epoch());
        }
        claims.add(host.record(index, access), access);
        Ok(())
    }

    /// # Safety
    /// The claim was granted, and the result ends with its job.
    #[inline]
    unsafe fn read(&self) -> Option<Res<'_, R>> {
        // SAFETY: it is an `R` (R1), and nobody writes or replaces it while the claim lasts (R2).
        self.value.map(|value| Res(unsafe { value.0.as_ref() }))
    }

    /// # Safety
    /// As for `read`. The claim is for writing, and no earlier result is in use.
    #[inline]
    pub(super) unsafe fn write(&self) -> Option<ResMut<'_, R>> {
        // SAFETY: it is an `R` (R1), and nobody else uses it while the claim lasts (R2).
        self.value.map(|mut value| ResMut { value: unsafe { value.0.as_mut() }, written: None })
    }
}

macro_rules! resource_ticket {
    ($(#[$docs:meta])* $ticket:ident<R: $shared:ident>: $access:ident, $open:ident => $view:ident) => {
        $(#[$docs])*
        pub struct $ticket<R>(ResourceBinding<R>);

        impl<R: 'static> $ticket<R> {
            pub(crate) fn new(key: ResourceKey) -> Self {
                Self(ResourceBinding::new(key))
            }
        }

        // SAFETY: the view reaches only the claimed resource, with the claimed access.
        unsafe impl<R: 'static> Ticket for $ticket<R> {
            type View<'job> = Option<$view<'job, R>>;

            #[inline]
            unsafe fn open<'job>(&'job self, _: &Batch) -> Self::View<'job> {
                // SAFETY: a ticket is opened only in its job. One that writes is not parallel, and
                // so has one view at a time.
                unsafe { self.0.$open() }
            }
        }

        // SAFETY: it claims the resource, whose type allows this access from another thread (R3).
        unsafe impl<Scope, R: $shared + 'static> Bind<WorldHost<'_, Scope>> for $ticket<R> {
            unsafe fn bind(&mut self, host: &mut WorldHost<'_, Scope>, claims: &mut Claims) -> Result<()> {
                self.0.claim(host, Access::$access, claims)
            }
        }
    };
}

resource_ticket! {
    /// The ticket behind [`Res`].
    ReadResource<R: Sync>: Read, read => Res
}

resource_ticket! {
    /// The ticket behind [`ResMut`]. A parallel job cannot hold it.
    WriteResource<R: Send>: Write, write => ResMut
}

// SAFETY: the views only read, and the value is `Sync`.
unsafe impl<R: Sync + 'static> ParallelTicket for ReadResource<R> {}
