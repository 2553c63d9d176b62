//! Reaching a borrowed query's matches by id: one, a few, or a stream of them (G7).

use std::any::type_name;
use std::borrow::Borrow;

use super::view::{Data, Item, Query, ReadOnlyItem};
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::matching::Matcher;
use crate::raw::{
    AnyQueryData, ChunkFilter, ChunkList, ListedChunk, Location, QueryChunks, QueryFilter, RowData,
    StoreView, TypeIndex,
};

impl<'w, Q: AnyQueryData, F: QueryFilter> Query<'w, Q, F> {
    /// Whether iterating would visit `entity`.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.access.find(entity).is_some_and(admission(self.access.store(), &self.chunks))
    }

    /// One entity's item, for reading.
    ///
    /// # Errors
    /// Unless the query [`contains`](Self::contains) it. Making the error allocates nothing.
    #[inline(always)]
    pub fn get(&self, entity: Entity) -> Result<ReadOnlyItem<'_, Q, F>> {
        let store = self.access.store();
        let item = self.access.as_read_only().into_item(entity, admission(store, &self.chunks));
        item.ok_or_else(|| Self::mismatch(store, entity))
    }

    /// One entity's item, for writing. It fails as [`get`](Self::get) does.
    #[inline(always)]
    pub fn get_mut(&mut self, entity: Entity) -> Result<Item<'_, Q, F>> {
        let store = self.access.store();
        let item = self.access.reborrow().into_item(entity, admission(store, &self.chunks));
        item.ok_or_else(|| Self::mismatch(store, entity))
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
            if !self.contains(entity) {
                return Err(Self::mismatch(self.access.store(), entity));
            }
            if entities[..count].contains(&entity) {
                return Err(Error::RepeatedEntity { entity });
            }
        }
        Ok(self.access.reborrow().into_disjoint(entities))
    }

    /// The item of each of `entities` that matches, for reading. It prefetches all the item's types, like
    /// [`ComponentLookup::iter_many`](crate::ComponentLookup::iter_many).
    ///
    /// ```
    /// # use ashlar_ecs::{Component, Query, World};
    /// # #[derive(Component, Clone, Copy)] struct Health(u32);
    /// # #[derive(Component, Clone, Copy)] struct Armour(u32);
    /// # let mut world = World::new();
    /// let party = [world.create_entity((Health(7), Armour(2)))?, world.create_entity(Health(5))?];
    ///
    /// let armoured = world.borrow::<Query<(&Health, &Armour)>>()?;
    /// let strengths = armoured.iter_many(party).map(|(health, armour)| health.0 + armour.0);
    /// assert_eq!(strengths.collect::<Vec<_>>(), [9]);
    /// # Ok::<(), ashlar_ecs::Error>(())
    /// ```
    #[inline(always)]
    pub fn iter_many(
        &self,
        entities: impl IntoIterator<Item: Borrow<Entity>>,
    ) -> impl Iterator<Item = ReadOnlyItem<'_, Q, F>> {
        self.join(entities, |entity| *entity.borrow()).filter_map(|(_, found)| found)
    }

    /// Pairs each of `items` with the item of the entity that it refers to, if that matches. See
    /// [`ComponentLookup::join`](crate::ComponentLookup::join).
    #[inline(always)]
    pub fn join<I: IntoIterator>(
        &self,
        items: I,
        entity_of: impl Fn(&I::Item) -> Entity,
    ) -> impl Iterator<Item = (I::Item, Option<ReadOnlyItem<'_, Q, F>>)> {
        let admits = admission(self.access.store(), &self.chunks);
        self.access.as_read_only().join(
            items.into_iter(),
            entity_of,
            admits,
            self.chunks.filter().is_none(),
        )
    }

    /// Like [`iter_many`](Self::iter_many), for writing. An entity may come more than once.
    #[inline(always)]
    pub fn for_each_many(
        &mut self,
        entities: impl IntoIterator<Item: Borrow<Entity>>,
        mut visit: impl FnMut(Item<'_, Q, F>),
    ) {
        self.join_mut(entities, |entity| *entity.borrow(), |_, found| _ = found.map(&mut visit));
    }

    /// Like [`join`](Self::join), for writing. An entity may come more than once.
    #[inline(always)]
    pub fn join_mut<I: IntoIterator>(
        &mut self,
        items: I,
        entity_of: impl Fn(&I::Item) -> Entity,
        visit: impl FnMut(I::Item, Option<Item<'_, Q, F>>),
    ) {
        let admits = admission(self.access.store(), &self.chunks);
        self.access.reborrow().join_mut(items.into_iter(), entity_of, admits, visit);
    }

    #[inline(always)]
    fn mismatch(store: StoreView<'_>, entity: Entity) -> Error {
        match store.exists(entity) {
            true => Error::NotMatched { entity, query: type_name::<Self>() },
            false => Error::not_alive(entity),
        }
    }
}

/// The test of whether a query would visit a row that has the right types.
#[inline(always)]
fn admission<'a>(
    store: StoreView<'a>,
    chunks: &'a QueryChunks<'_, Matcher>,
) -> impl Fn(Location) -> bool {
    let (list, filter) = (chunks.list(), chunks.filter());
    // Prefabs are usually made first, and so lie in chunks with low numbers.
    let needs_no_test_from = match filter {
        Some(_) => usize::MAX,
        None => {
            store.table(TypeIndex::PREFAB).bound().max(store.table(TypeIndex::DISABLED).bound())
        }
    };
    #[inline(always)]
    move |location| {
        location.chunk().as_usize() >= needs_no_test_from
            || admits(&store.copied(), list, filter, location)
    }
}

#[inline(never)]
fn admits(
    store: &StoreView<'_>,
    list: Option<&ChunkList>,
    filter: Option<&Matcher>,
    location: Location,
) -> bool {
    let chunk = ListedChunk { id: location.chunk(), description: 0 };
    let is_asked_for = |tag| list.is_some_and(|list| list.required.contains(&tag));
    let is_hidden_by = |tag| store.table(tag).column(chunk.id).is_some() && !is_asked_for(tag);
    !is_hidden_by(TypeIndex::PREFAB)
        && !is_hidden_by(TypeIndex::DISABLED)
        && filter.is_none_or(|filter| filter.matching_rows(store, chunk).contains(location.row()))
}
