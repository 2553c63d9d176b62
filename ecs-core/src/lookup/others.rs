//! Lookups of the entities that a loop is not visiting (G8).

use std::ops::Index;

use crate::error::{Error, Result};
use crate::id::Entity;
use crate::raw::{ComponentData, Others};

impl<'a, T: ComponentData> Others<'a, T> {
    /// Another entity's component.
    ///
    /// # Errors
    /// If it has none, does not exist, or is the visited one. Indexing panics instead.
    #[inline]
    pub fn get(&self, entity: Entity) -> Result<&'a T> {
        self.try_get(entity).ok_or_else(|| match self.locator().find(entity) {
            Some(_) => Error::OwnRow { entity, component: T::stable_name() },
            None => self.locator().failure::<T>(entity),
        })
    }
}

impl<T: ComponentData> Index<Entity> for Others<'_, T> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, entity: Entity) -> &T {
        match self.get(entity) {
            Ok(found) => found,
            Err(error) => panic!("{error}"),
        }
    }
}
