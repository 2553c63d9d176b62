//! A ticket that is made from its world at the moment when its job is scheduled.

use std::any::Any;

use ashlar_jobs::host::{Bind, Claims, Plan};
use ashlar_jobs::{Batch, ParallelTicket, Ticket};

use super::host::WorldHost;
use crate::error::{Error, Result};

/// How to make a ticket from a world, and how to dress its view. All of it is safe code.
#[diagnostic::on_unimplemented(
    message = "a job cannot hold `{Self}`",
    note = "name `Query`, `Res`, `ResMut`, a lookup, another view of the world, or a tuple of them"
)]
pub trait MakeTicket: 'static {
    type Inner: Ticket;
    type View<'job>;

    fn make(world: &mut dyn Any) -> Result<Self::Inner>;

    fn view<'job>(inner: <Self::Inner as Ticket>::View<'job>) -> Self::View<'job>;
}

/// A ticket that opens into the view `P`. Get one from [`ticket`](crate::ticket).
pub struct ParamTicket<P: MakeTicket>(Option<Result<P::Inner, Box<Error>>>);

impl<P: MakeTicket> Default for ParamTicket<P> {
    fn default() -> Self {
        Self(None)
    }
}

// SAFETY: the view is made by safe code from the inner ticket's, which takes each step with this one.
unsafe impl<P: MakeTicket> Ticket for ParamTicket<P> {
    type View<'job> = P::View<'job>;

    #[inline]
    fn prepare(&mut self, world: &mut dyn Any) {
        if let Ok(inner) = self.0.insert(P::make(world).map_err(Box::new)) {
            inner.prepare(world);
        }
    }

    unsafe fn start(&mut self, plan: Plan) {
        if let Some(Ok(inner)) = &mut self.0 {
            // SAFETY: the inner ticket was bound with this one, and starts with it.
            unsafe { inner.start(plan) }
        }
    }

    #[inline]
    unsafe fn open<'job>(&'job self, batch: &Batch) -> Self::View<'job> {
        let Some(Ok(inner)) = &self.0 else { unreachable!("binding would have failed") };
        // SAFETY: the inner ticket is opened when this one is.
        P::view(unsafe { inner.open(batch) })
    }

    unsafe fn finish(&mut self, succeeded: bool) {
        if let Some(Ok(inner)) = &mut self.0 {
            // SAFETY: the inner ticket's views were part of this one's, which have ended.
            unsafe { inner.finish(succeeded) }
        }
    }
}

// SAFETY: the inner ticket's views do not race.
unsafe impl<P: MakeTicket<Inner: ParallelTicket>> ParallelTicket for ParamTicket<P> {}

// SAFETY: the inner ticket claims all that the view reaches.
unsafe impl<'w, Scope, P> Bind<WorldHost<'w, Scope>> for ParamTicket<P>
where
    P: MakeTicket<Inner: Bind<WorldHost<'w, Scope>>>,
{
    unsafe fn bind(&mut self, host: &mut WorldHost<'w, Scope>, claims: &mut Claims) -> Result<()> {
        let made = self.0.take().expect("a world prepares the tickets that it binds");
        let Ok(inner) = self.0.insert(Ok(made.map_err(|error| *error)?)) else { unreachable!() };
        // SAFETY: the inner ticket is bound for the same job as this one, and dropped with it.
        unsafe { inner.bind(host, claims) }
    }
}
