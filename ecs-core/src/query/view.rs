//! A query that is borrowed, and its iterator.

use std::any::type_name;
use std::fmt;

use crate::error::{Error, Result};

use crate::matching::Matcher;
use crate::raw::{
    AnyQueryData, QueryAccess, QueryChunks, QueryData, QueryFilter, RowData, RowIter,
};
use crate::type_names::without_paths;

/// The query data of a `Query<Q, F>`.
pub(crate) type Data<Q, F> = <F as QueryFilter>::Apply<<Q as AnyQueryData>::Data>;
pub(super) type Item<'a, Q, F> = <Data<Q, F> as QueryData>::Item<'a>;
type ReadOnly<Q, F> = <Data<Q, F> as QueryData>::ReadOnly;
pub(super) type ReadOnlyItem<'a, Q, F> = <ReadOnly<Q, F> as QueryData>::Item<'a>;

/// The entities that match the [query data](QueryData) `Q`, borrowed: to iterate over, or to reach
/// by id. It is a [`Param`](crate::Param), so a system, a loop or a job can hold it beside others.
///
/// Filters go in `Q`, where their items are `()`, or in `F`. Through `&self` it only reads, and
/// gives `&T` where `Q` has `&mut T`.
///
/// ```
/// # use ashlar_ecs::{Component, Entity, Query, With, Without, World};
/// # #[derive(Component, Clone, Copy)] struct Health(u32);
/// # #[derive(Component, Clone, Copy)] struct Bites(Entity);
/// # let mut world = World::new();
/// let sheep = world.create_entity(Health(10))?;
/// let wolf = world.create_entity((Health(5), Bites(sheep)))?;
///
/// // No entity can be in both, so each may write `Health`.
/// let (mut wolves, mut prey) =
///     world.borrow::<(Query<(&mut Health, &Bites)>, Query<&mut Health, Without<Bites>>)>()?;
/// for (health, bites) in &mut wolves {
///     prey.get_mut(bites.0)?.0 -= 2;
///     health.0 += 2;
/// }
/// assert_eq!(wolves.get(wolf)?.0.0, 7);
/// assert!(!prey.contains(wolf));
/// # Ok::<(), ashlar_ecs::Error>(())
/// ```
#[doc(alias = "SystemAPI.Query")]
pub struct Query<'w, Q: AnyQueryData, F: QueryFilter = ()> {
    pub(super) access: QueryAccess<'w, Data<Q, F>>,
    pub(super) chunks: QueryChunks<'w, Matcher>,
}

impl<'w, Q: AnyQueryData, F: QueryFilter> Query<'w, Q, F> {
    #[inline(always)]
    pub(crate) fn new(
        access: QueryAccess<'w, Data<Q, F>>,
        chunks: QueryChunks<'w, Matcher>,
    ) -> Self {
        Self { access, chunks }
    }

    /// Every match, for reading, in query order (QRY-6).
    #[inline(always)]
    pub fn iter(&self) -> QueryIter<'_, ReadOnly<Q, F>> {
        QueryIter(RowIter::reading(self.access.as_read_only(), self.chunks.reborrow()))
    }

    /// Every match, for writing. A chunk is stamped when the iterator reaches it (VER-5).
    #[inline(always)]
    pub fn iter_mut(&mut self) -> QueryIter<'_, Data<Q, F>>
    where
        Data<Q, F>: RowData,
    {
        QueryIter(RowIter::writing(self.access.reborrow(), self.chunks.reborrow()))
    }

    /// Calls `visit` for each match. Unlike an iterator, it can lend any query data.
    #[inline(always)]
    pub fn for_each(&mut self, visit: impl FnMut(Item<'_, Q, F>)) {
        self.access.reborrow().for_each(self.chunks.listed(), self.chunks.filter(), visit);
    }

    /// Like [`for_each`](Self::for_each), but it stops at the first error, and returns that.
    #[inline(always)]
    pub fn try_for_each<E>(
        &mut self,
        visit: impl FnMut(Item<'_, Q, F>) -> Result<(), E>,
    ) -> Result<(), E> {
        RowIter::try_for_each(self.access.reborrow(), self.chunks.reborrow(), visit)
    }

    /// The one match, for reading.
    ///
    /// # Errors
    /// If there is none, or there are several.
    pub fn single(&self) -> Result<ReadOnlyItem<'_, Q, F>> {
        self.require_single().map(|()| self.iter().next().expect("there is one"))
    }

    /// The one match, for writing. It fails as [`single`](Self::single) does.
    pub fn single_mut(&mut self) -> Result<Item<'_, Q, F>>
    where
        Data<Q, F>: RowData,
    {
        self.require_single().map(|()| self.iter_mut().next().expect("there is one"))
    }

    /// The number of matches.
    pub fn count(&self) -> usize {
        self.iter().count()
    }

    /// Whether nothing matches.
    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    fn require_single(&self) -> Result<()> {
        match self.count() {
            1 => Ok(()),
            count => Err(Error::NotSingleton { query: without_paths(type_name::<Self>()), count }),
        }
    }
}

impl<Q: AnyQueryData, F: QueryFilter> fmt::Debug for Query<'_, Q, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&without_paths(type_name::<Self>()))
    }
}

impl<'a, Q: AnyQueryData, F: QueryFilter> IntoIterator for &'a Query<'_, Q, F> {
    type Item = ReadOnlyItem<'a, Q, F>;
    type IntoIter = QueryIter<'a, ReadOnly<Q, F>>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, Q: AnyQueryData, F: QueryFilter> IntoIterator for &'a mut Query<'_, Q, F>
where
    Data<Q, F>: RowData,
{
    type Item = Item<'a, Q, F>;
    type IntoIter = QueryIter<'a, Data<Q, F>>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl<'w, Q: AnyQueryData, F: QueryFilter> IntoIterator for Query<'w, Q, F>
where
    Data<Q, F>: RowData,
{
    type Item = Item<'w, Q, F>;
    type IntoIter = QueryIter<'w, Data<Q, F>>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        QueryIter(RowIter::writing(self.access, self.chunks))
    }
}

/// An iterator over a query's matches, in query order (QRY-6).
///
/// `for_each`, `fold`, `sum` and the other calls that consume it whole run as vector loops (G4).
#[must_use = "an iterator does nothing until it is consumed"]
pub struct QueryIter<'a, Q: QueryData>(pub(super) RowIter<'a, Q, Matcher>);

impl<'a, Q: QueryData> Iterator for QueryIter<'a, Q> {
    type Item = Q::Item<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.0.next()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }

    #[inline(always)]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, init: B, visit: F) -> B {
        self.0.fold(init, visit)
    }
}

impl<Q: QueryData> fmt::Debug for QueryIter<'_, Q> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "QueryIter<{}>", type_name::<Q>())
    }
}
