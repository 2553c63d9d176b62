//! What lookups of every kind check, and the errors that they give.

use crate::error::{Error, Result};
use crate::id::Entity;
use crate::raw::{AnyComponent, Locator};

/// Indexes a lookup by its `try_get`, and panics where that finds nothing.
macro_rules! index_by_entity {
    ($lookup:ident<T: $kind:ident> => $output:ty, |$this:ident| $table:expr) => {
        impl<T: $kind> std::ops::Index<Entity> for $lookup<'_, T> {
            type Output = $output;

            #[inline]
            #[track_caller]
            fn index(&self, entity: Entity) -> &$output {
                let $this = self;
                let Some(found) = self.try_get(entity) else {
                    $table.locator().not_found::<T>(entity)
                };
                found
            }
        }
    };
}
pub(super) use index_by_entity;

/// A derive would ask for `T: Copy`.
macro_rules! copy_lookup {
    ($lookup:ident) => {
        impl<T> Clone for $lookup<'_, T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $lookup<'_, T> {}
    };
}
pub(super) use copy_lookup;

impl Locator<'_> {
    /// Why `entity` was not found.
    #[cold]
    pub(crate) fn failure<T: AnyComponent>(self, entity: Entity) -> Error {
        if self.exists(entity) {
            return Error::MissingComponent { entity, component: T::stable_name() };
        }
        Error::not_alive(entity)
    }

    #[cold]
    #[track_caller]
    pub(super) fn not_found<T: AnyComponent>(self, entity: Entity) -> ! {
        panic!("{}", self.failure::<T>(entity))
    }

    /// Refuses entities that are not all different, or that do not all have `T`.
    pub(super) fn check_disjoint<T: AnyComponent>(self, entities: &[Entity]) -> Result<()> {
        for (count, &entity) in entities.iter().enumerate() {
            self.find(entity).ok_or_else(|| self.failure::<T>(entity))?;
            if entities[..count].contains(&entity) {
                return Err(Error::RepeatedEntity { entity });
            }
        }
        Ok(())
    }

    pub(super) fn is_enabled<T: AnyComponent>(self, entity: Entity) -> Result<bool> {
        self.bit(entity).map(|(mask, row)| mask.bit(row)).ok_or_else(|| self.no_bit::<T>(entity))
    }

    pub(super) fn set_enabled<T: AnyComponent>(self, entity: Entity, enabled: bool) -> Result<()> {
        let bit = self.find_and_stamp(entity).and(self.bit(entity));
        bit.map(|(mask, row)| mask.set_bit(row, enabled)).ok_or_else(|| self.no_bit::<T>(entity))
    }

    #[cold]
    fn no_bit<T: AnyComponent>(self, entity: Entity) -> Error {
        match self.find(entity) {
            Some(_) => Error::NotEnableable { component: T::stable_name() },
            None => self.failure::<T>(entity),
        }
    }
}
