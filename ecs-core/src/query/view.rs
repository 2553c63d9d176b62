//! A query that is borrowed, and its iterator.

use std::any::type_name;
use std::fmt;

use crate::error::{Error, Result};
use crate::id::Entity;
use crate::matching::Matcher;
use crate::raw::{
    AnyQueryData, ChunkFilter, ListedChunk, QueryAccess, QueryChunks, QueryData, QueryFilter,
    RowData, RowIter, TypeIndex,
};
use crate::type_names::without_paths;

/// The query data of a `Query<Q, F>`.
pub(crate) type Data<Q, F> = <F as QueryFilter>::Apply<<Q as AnyQueryData>::Data>;
type Item<'a, Q, F> = <Data<Q, F> as QueryData>::Item<'a>;
type ReadOnly<Q, F> = <Data<Q, F> as QueryData>::ReadOnly;
type ReadOnlyItem<'a, Q, F> = <ReadOnly<Q, F> as QueryData>::Item<'a>;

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
    access: QueryAccess<'w, Data<Q, F>>,
    chunks: QueryChunks<'w, Matcher>,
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

    /// Whether iterating would visit `entity`.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        let Some(location) = self.access.find(entity) else { return false };
        let store = self.access.store();
        let chunk = ListedChunk { id: location.chunk(), description: 0 };
        let is_asked_for =
            |tag| self.chunks.list().is_some_and(|list| list.required.contains(&tag));
        let is_hidden_by = |tag| store.table(tag).column(chunk.id).is_some() && !is_asked_for(tag);
        let passes =
            |filter: &Matcher| filter.matching_rows(&store, chunk).contains(location.row());
        !is_hidden_by(TypeIndex::PREFAB)
            && !is_hidden_by(TypeIndex::DISABLED)
            && self.chunks.filter().is_none_or(passes)
    }

    /// One entity's item, for reading.
    ///
    /// # Errors
    /// Unless the query [`contains`](Self::contains) it. Making the error allocates nothing.
    #[inline]
    pub fn get(&self, entity: Entity) -> Result<ReadOnlyItem<'_, Q, F>> {
        self.require(entity)?;
        Ok(self.access.as_read_only().into_item(entity).expect("it was found"))
    }

    /// One entity's item, for writing. It fails as [`get`](Self::get) does.
    #[inline]
    pub fn get_mut(&mut self, entity: Entity) -> Result<Item<'_, Q, F>> {
        self.require(entity)?;
        Ok(self.access.reborrow().into_item(entity).expect("it was found"))
    }

    /// Several entities' items at once, for writing.
    ///
    /// # Errors
    /// If an entity is there twice, or does not match.
    pub fn get_disjoint_mut<const N: usize>(
        &mut self,
        entities: [Entity; N],
    ) -> Result<[Item<'_, Q, F>; N]>
    where
        Data<Q, F>: RowData,
    {
        for (count, &entity) in entities.iter().enumerate() {
            self.require(entity)?;
            if entities[..count].contains(&entity) {
                return Err(Error::RepeatedEntity { entity });
            }
        }
        Ok(self.access.reborrow().into_disjoint(entities))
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

    #[inline(always)]
    fn require(&self, entity: Entity) -> Result<()> {
        match self.contains(entity) {
            true => Ok(()),
            false if self.access.store().exists(entity) => {
                Err(Error::NotMatched { entity, query: type_name::<Self>() })
            }
            false => Err(Error::not_alive(entity)),
        }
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
