//! Setting a query's filters.

use super::entity_query::EntityQuery;
use crate::error::{Error, Result};
use crate::manager::EntityManager;
use crate::matching::Filter;
use crate::raw::{ComponentSet, SharedComponent, keys_of};

/// Filters pass or skip whole chunks. A `set_` call first clears the filters of every kind, and an
/// `add_` call keeps them (QRY-8). A chunk must have every shared value, and pass any one of the
/// version filters (QRY-9, VER-9).
///
/// A filtered type must be one that the query requires, or for a change one of its `any` types.
/// Clones of a query share their filters.
/// Every call takes the world, so that a job cannot change a filter under the main thread.
impl EntityQuery {
    /// Passes only the chunks in which a type of `S` was handed out for writing since the last
    /// update of the system that built the query.
    ///
    /// # Errors
    /// If no system built the query, since then there is no last update (VER-10).
    #[doc(alias("SetChangedVersionFilter", "WithChangeFilter"))]
    pub fn set_changed_filter<S: ComponentSet>(&self, world: &EntityManager) -> Result<()> {
        self.replace_filter(world, Some(self.changed_filter::<S>(world)?))
    }

    /// Like [`set_changed_filter`](Self::set_changed_filter), beside the present filters.
    #[doc(alias = "AddChangedVersionFilter")]
    pub fn add_changed_filter<S: ComponentSet>(&self, world: &EntityManager) -> Result<()> {
        let Filter { changed, .. } = self.changed_filter::<S>(world)?;
        self.edit_filter(world, |filter| {
            filter.changed.retain(|index| !changed.contains(index));
            filter.changed.extend_from_slice(&changed);
        })
    }

    /// Passes only the chunks that entities have entered or left since that same update.
    #[doc(alias = "SetOrderVersionFilter")]
    pub fn set_order_filter(&self, world: &EntityManager) -> Result<()> {
        self.require_owner(world)?;
        self.replace_filter(world, Some(Filter { order: true, ..Filter::default() }))
    }

    /// Like [`set_order_filter`](Self::set_order_filter), beside the present filters.
    #[doc(alias = "AddOrderVersionFilter")]
    pub fn add_order_filter(&self, world: &EntityManager) -> Result<()> {
        self.require_owner(world)?;
        self.edit_filter(world, |filter| filter.order = true)
    }

    /// Passes only the chunks that have this shared value.
    #[doc(alias = "SetSharedComponentFilter")]
    pub fn set_shared_filter<T: SharedComponent>(
        &self,
        world: &mut EntityManager,
        value: T,
    ) -> Result<()> {
        let filter = self.shared_filter(world, value)?;
        self.replace_filter(world, Some(filter))
    }

    /// Like [`set_shared_filter`](Self::set_shared_filter), beside the present filters.
    #[doc(alias = "AddSharedComponentFilter")]
    pub fn add_shared_filter<T: SharedComponent>(
        &self,
        world: &mut EntityManager,
        value: T,
    ) -> Result<()> {
        let Filter { shared, .. } = self.shared_filter(world, value)?;
        self.edit_filter(world, |filter| filter.shared.extend(shared.iter().cloned()))
    }

    /// Clears the filters of every kind.
    #[doc(alias = "ResetFilter")]
    pub fn reset_filter(&self, world: &EntityManager) -> Result<()> {
        self.index_in(world)?;
        self.replace_filter(world, None)
    }

    fn replace_filter(&self, world: &EntityManager, filter: Option<Filter>) -> Result<()> {
        let written = self.filter.with_mark(|mark| mark.allows_write().then(|| mark.note_write()));
        written.ok_or_else(|| Error::NotLocal { action: "set the filter of this query".into() })?;
        if world.jobs.with_running_system(|system| system.is_new) != Some(true) {
            self.filter.note_set_later(true);
        }
        self.filter.set(filter);
        Ok(())
    }

    fn edit_filter(&self, world: &EntityManager, edit: impl FnOnce(&mut Filter)) -> Result<()> {
        let mut filter = self.filter.get().as_deref().cloned().unwrap_or_default();
        edit(&mut filter);
        self.replace_filter(world, Some(filter))
    }

    fn require_owner(&self, world: &EntityManager) -> Result<()> {
        self.index_in(world)?;
        self.owners_last_version.as_ref().map(drop).ok_or(Error::FilterOutsideSystem)
    }

    fn changed_filter<S: ComponentSet>(&self, world: &EntityManager) -> Result<Filter> {
        let is_optional = |index: &_| {
            let query = self.cached_in(world);
            query.is_ok_and(|query| query.descriptions.iter().any(|own| own.any.contains(index)))
        };
        let required = |&key| match world.store.types().find(key).filter(is_optional) {
            Some(index) => Ok(index),
            None => self.required(world, key),
        };
        let changed = keys_of::<S>().iter().map(required).collect::<Result<_>>()?;
        self.require_owner(world).map(|()| Filter { changed, ..Filter::default() })
    }

    fn shared_filter<T: SharedComponent>(
        &self,
        world: &mut EntityManager,
        value: T,
    ) -> Result<Filter> {
        self.required(world, keys_of::<T>()[0])?;
        let shared = [world.store.shared_value_of(value)?].into_iter().collect();
        world.store.drop_removed_values();
        Ok(Filter { shared, ..Filter::default() })
    }
}
