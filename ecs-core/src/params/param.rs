//! The traits of a view, and the calls that take one.

use std::any::Any;

use ashlar_jobs::Ticket;

use crate::error::{Error, Result};
use crate::events::Channels;
use crate::manager::EntityManager;
use crate::matching::CachedQueries;
use crate::raw::{MakeTicket, ParamTicket, StoreLender};

/// A view of a part of a world, or a tuple of up to twelve.
///
/// The same types serve a loop, through [`borrow`](EntityManager::borrow), a job, through
/// [`ticket`], and a function that is a system, as its parameters.
///
/// | view | it lends |
/// | --- | --- |
/// | [`Query<Q>`](crate::Query) | the entities that match `Q` |
/// | [`Res<R>`](crate::Res), [`ResMut<R>`](crate::ResMut), and an `Option` of either | a resource |
/// | [`ComponentLookup<T>`](crate::ComponentLookup), [`BufferLookup<T>`](crate::BufferLookup), and their `Mut` twins | the `T` of any entity |
/// | [`Related<R>`](crate::Related), [`RelatedMut<R>`](crate::RelatedMut) | both sides of a relation |
/// | [`EventWriter<E>`](crate::EventWriter), [`EventReader<E>`](crate::EventReader), [`EventReaderWriter<E>`](crate::EventReaderWriter) | the events of a type |
/// | [`Added<T>`](crate::Added), [`Removed<T>`](crate::Removed), [`RemovedValues<T>`](crate::RemovedValues) | the entities that gained or lost `T` |
///
/// Only Ashlar implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be borrowed from a world",
    note = "name `Query<Q>`, `Res<R>`, `ResMut<R>`, a lookup, another `Param`, or a tuple of them"
)]
pub trait Param {
    /// This view, for as long as a world is borrowed.
    type Item<'w>;

    /// Where its parts are in one world.
    #[doc(hidden)]
    type Plan: Copy + Send + 'static;

    /// Once for a world: registers its types, and adds them to the running system's sets.
    #[doc(hidden)]
    fn plan(manager: &mut EntityManager) -> Result<Self::Plan>;

    /// Before each use: waits for the jobs that conflict, and brings caches up to date.
    #[doc(hidden)]
    fn prepare(plan: &mut Self::Plan, manager: &mut EntityManager) -> Result<()>;

    /// After every view has been prepared.
    #[doc(hidden)]
    fn lend<'w>(plan: Self::Plan, lender: &mut Lender<'w>) -> Result<Self::Item<'w>>;

    /// Takes the loans of `lend`, only to see whether they conflict. A resource may still be missing.
    #[doc(hidden)]
    fn check_loans(plan: Self::Plan, lender: &mut Lender<'_>) -> Result<()> {
        match Self::lend(plan, lender) {
            Ok(_) | Err(Error::MissingResource { .. }) => Ok(()),
            Err(refusal) => Err(refusal),
        }
    }
}

/// A [`Param`] that is no tuple. A function system takes tuples apart itself, since they may hold more.
pub trait SingleParam: Param {}

/// A [`Param`] that changes nothing.
#[diagnostic::on_unimplemented(message = "`{Self}` writes, and here the world may only be read")]
pub trait ReadOnlyParam: Param {}

/// A [`Param`] that a job can hold.
#[diagnostic::on_unimplemented(
    message = "a job cannot hold `{Self}`",
    note = "name `Query<Q>`, `Res<R>`, `ResMut<R>`, a lookup, another `Param`, or a tuple of them"
)]
pub trait JobParam: Param + 'static {
    #[doc(hidden)]
    type Ticket: Ticket;

    /// Called just before the job is scheduled. It waits for nothing.
    #[doc(hidden)]
    fn ticket(manager: &mut EntityManager) -> Result<Self::Ticket>;

    #[doc(hidden)]
    fn open<'job>(view: <Self::Ticket as Ticket>::View<'job>) -> Self::Item<'job>;
}

/// The parts of a world that views are made from. The store checks each loan against the others.
pub struct Lender<'w> {
    pub(crate) store: StoreLender<'w>,
    pub(crate) queries: CachedQueries<'w>,
    pub(crate) channels: &'w Channels,
}

impl<'w> Lender<'w> {
    #[inline(always)]
    pub(crate) fn new(manager: &'w mut EntityManager) -> Self {
        Self {
            store: StoreLender::new(&mut manager.store),
            channels: &manager.channels,
            queries: manager.queries.as_they_are(),
        }
    }
}

impl EntityManager {
    /// Borrows several views at once, after waiting for the jobs that conflict with them.
    ///
    /// ```
    /// # use ashlar_ecs::{Component, ComponentLookup, Entity, Query, World};
    /// # #[derive(Component, Clone, Copy)] struct Price(u32);
    /// #[derive(Component, Clone, Copy)]
    /// struct Order { product: Entity, total: u32 }
    ///
    /// # let mut world = World::new();
    /// let product = world.create_entity(Price(7))?;
    /// let order = world.create_entity(Order { product, total: 0 })?;
    ///
    /// let (orders, prices) = world.borrow::<(Query<&mut Order>, ComponentLookup<Price>)>()?;
    /// for order in orders {
    ///     order.total += prices.get(order.product)?.0;
    /// }
    /// assert_eq!(world.get_component::<Order>(order)?.total, 7);
    /// # Ok::<(), ashlar_ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If two of them could reach one value, and one of them writes it (H1).
    #[inline]
    pub fn borrow<P: Param>(&mut self) -> Result<P::Item<'_>> {
        let mut plan = P::plan(self)?;
        P::prepare(&mut plan, self)?;
        P::lend(plan, &mut Lender::new(self))
    }
}

/// A ticket that opens, in a job of any world, into the view `P`.
///
/// A parallel job can hold the views that only read. Its own loop may write a type that a
/// [`Query`](crate::Query) reads, if no entity can be in both (G8).
///
/// ```
/// # use ashlar_ecs::{Component, Query, With, Without, World, ticket};
/// # #[derive(Component, Clone, Copy)] struct Position(f32);
/// # #[derive(Component, Clone, Copy)] struct Leader;
/// # let mut world = World::new();
/// world.create_entity((Position(9.0), Leader))?;
/// let follower = world.create_entity(Position(0.0))?;
///
/// world
///     .entity_job::<(&mut Position, Without<Leader>)>()
///     .with(ticket::<Query<&Position, With<Leader>>>())
///     .schedule_parallel(|(position, ()), leaders| {
///         position.0 = leaders.iter().map(|leader| leader.0).sum();
///     })?;
/// assert_eq!(world.get_component::<Position>(follower)?.0, 9.0);
/// # Ok::<(), ashlar_ecs::Error>(())
/// ```
pub fn ticket<P: JobParam>() -> ParamTicket<P> {
    ParamTicket::default()
}

#[diagnostic::do_not_recommend]
impl<P: JobParam> MakeTicket for P {
    type Inner = P::Ticket;
    type View<'job> = P::Item<'job>;

    #[inline]
    fn make(world: &mut dyn Any) -> Result<P::Ticket> {
        P::ticket(world.downcast_mut().expect("only a manager prepares tickets"))
    }

    #[inline(always)]
    fn view<'job>(inner: <P::Ticket as Ticket>::View<'job>) -> P::Item<'job> {
        P::open(inner)
    }
}
