//! Lookups of many entities in a row, which prefetch.

use std::borrow::Borrow;

use crate::id::Entity;
use crate::raw::{
    BufferElement, BufferLookup, BufferLookupMut, ComponentData, ComponentLookup,
    ComponentLookupMut, DynamicBuffer, prefetch_slice,
};

impl<'a, T: ComponentData> ComponentLookup<'a, T> {
    /// The component of each of `entities` that has one, in their order.
    ///
    /// In a large world this is several times as fast as a [`try_get`](Self::try_get) for each, because
    /// it prefetches. To do so it takes up to 128 entities ahead of the one that it gives.
    ///
    /// ```
    /// # use ashlar_ecs::{Component, World};
    /// # #[derive(Component, Clone, Copy)] struct Health(u32);
    /// # let mut world = World::new();
    /// let mut party = world.create_entities([7, 3, 9].map(Health))?;
    /// party.push(world.create_entity(())?);
    ///
    /// let healths = world.component_lookup::<Health>()?;
    /// assert_eq!(healths.iter_many(&party).map(|health| health.0).sum::<u32>(), 19);
    /// # Ok::<(), ashlar_ecs::Error>(())
    /// ```
    #[inline(always)]
    pub fn iter_many<I>(&self, entities: I) -> impl Iterator<Item = &'a T> + use<'a, T, I>
    where
        I: IntoIterator<Item: Borrow<Entity>>,
    {
        self.join(entities, |entity| *entity.borrow()).filter_map(|(_, found)| found)
    }

    /// Pairs each of `items` with the component of the entity that it refers to, if that has one. It
    /// prefetches like [`iter_many`](Self::iter_many).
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
    /// for (order, price) in prices.join(orders, |order| order.product) {
    ///     order.total += price.map_or(0, |price| price.0);
    /// }
    /// assert_eq!(world.get_component::<Order>(order)?.total, 7);
    /// # Ok::<(), ashlar_ecs::Error>(())
    /// ```
    #[inline(always)]
    pub fn join<I: IntoIterator, Key: Fn(&I::Item) -> Entity>(
        &self,
        items: I,
        entity_of: Key,
    ) -> impl Iterator<Item = (I::Item, Option<&'a T>)> + use<'a, T, I, Key> {
        self.0.join(items.into_iter(), entity_of)
    }

    /// Starts to load the components of `entities` into the cache, and changes nothing. In a world of
    /// fewer than 16,384 entities it does nothing at all.
    ///
    /// A stream does this by itself. Use it where references go several levels deep, as from buildings
    /// to households to people: take a block of a few hundred through one level after another.
    ///
    /// ```
    /// # use ashlar_ecs::{Component, World};
    /// # #[derive(Component, Clone, Copy)] struct Health(u32);
    /// # let mut world = World::new();
    /// let party = world.create_entities([7, 3, 9].map(Health))?;
    /// let healths = world.component_lookup::<Health>()?;
    /// healths.prefetch(&party);
    /// assert_eq!(healths[party[2]].0 - healths[party[1]].0, 6);
    /// # Ok::<(), ashlar_ecs::Error>(())
    /// ```
    #[inline(always)]
    pub fn prefetch(&self, entities: impl IntoIterator<Item: Borrow<Entity>, IntoIter: Clone>) {
        self.0.prefetch(entities.into_iter().map(|entity| *entity.borrow()));
    }
}

impl<'a, T: BufferElement> BufferLookup<'a, T> {
    /// The buffer of each of `entities` that has one. See [`ComponentLookup::iter_many`].
    #[inline(always)]
    pub fn iter_many<I>(&self, entities: I) -> impl Iterator<Item = &'a [T]> + use<'a, T, I>
    where
        I: IntoIterator<Item: Borrow<Entity>>,
    {
        self.join(entities, |entity| *entity.borrow()).filter_map(|(_, found)| found)
    }

    /// Pairs each of `items` with the buffer of the entity that it refers to. See [`ComponentLookup::join`].
    #[inline(always)]
    pub fn join<I: IntoIterator, Key: Fn(&I::Item) -> Entity>(
        &self,
        items: I,
        entity_of: Key,
    ) -> impl Iterator<Item = (I::Item, Option<&'a [T]>)> + use<'a, T, I, Key> {
        self.0.join(items.into_iter(), entity_of)
    }

    /// Starts to load the buffers of `entities` into the cache. See [`ComponentLookup::prefetch`].
    #[inline(always)]
    pub fn prefetch(&self, entities: impl IntoIterator<Item: Borrow<Entity>, IntoIter: Clone>) {
        let entities = entities.into_iter().map(|entity| *entity.borrow());
        self.0.prefetch(entities.clone());
        // Other buffers mostly have their elements in the row.
        if T::INTERNAL_CAPACITY == 0 {
            entities.filter_map(|entity| self.try_get(entity)).for_each(prefetch_slice);
        }
    }
}

macro_rules! writing_streams {
    ($lookup:ident<T: $kind:ident> => $lent:ty) => {
        impl<T: $kind> $lookup<'_, T> {
            /// Like [`ComponentLookup::iter_many`], for writing. An entity may come more than once.
            #[inline(always)]
            pub fn for_each_many(
                &mut self,
                entities: impl IntoIterator<Item: Borrow<Entity>>,
                mut visit: impl FnMut($lent),
            ) {
                self.join_mut(
                    entities,
                    |entity| *entity.borrow(),
                    |_, found| _ = found.map(&mut visit),
                );
            }

            /// Like [`ComponentLookup::join`], for writing. An entity may come more than once.
            #[inline(always)]
            pub fn join_mut<I: IntoIterator>(
                &mut self,
                items: I,
                entity_of: impl Fn(&I::Item) -> Entity,
                visit: impl FnMut(I::Item, Option<$lent>),
            ) {
                self.0.join_mut(items.into_iter(), entity_of, visit);
            }
        }
    };
}

writing_streams!(ComponentLookupMut<T: ComponentData> => &mut T);
writing_streams!(BufferLookupMut<T: BufferElement> => DynamicBuffer<'_, T>);
