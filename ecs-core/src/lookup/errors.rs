//! What lookups of every kind check, and the errors that they give.

use crate::error::{Error, Result};
use crate::id::Entity;
use crate::raw::{AnyComponent, Locator};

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
        let (mask, row) = self.bit(entity).ok_or_else(|| self.no_bit::<T>(entity))?;
        Ok(mask.bit(row))
    }

    pub(super) fn set_enabled<T: AnyComponent>(self, entity: Entity, enabled: bool) -> Result<()> {
        self.find_and_stamp(entity);
        let (mask, row) = self.bit(entity).ok_or_else(|| self.no_bit::<T>(entity))?;
        mask.set_bit(row, enabled);
        Ok(())
    }

    #[cold]
    fn no_bit<T: AnyComponent>(self, entity: Entity) -> Error {
        match self.find(entity) {
            Some(_) => Error::NotEnableable { component: T::stable_name() },
            None => self.failure::<T>(entity),
        }
    }
}
