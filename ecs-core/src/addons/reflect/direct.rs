//! The main thread's access by entity and resolved type.

use ashlar_jobs::Access;

use super::component_type::ComponentType;
use super::data::{Data, DataMut};
use super::field::TypedField;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::manager::{EntityManager, HookScope};
use crate::raw::{Column, Field, TypeIndex};

/// Components by [resolved type](ComponentType). These calls first complete the jobs that conflict,
/// and inside a system or a hook the type joins the system's read or write set (M5, M8).
impl EntityManager {
    /// An entity's component or buffer. `None` if it has none, or does not exist.
    #[inline]
    pub fn component<'a>(
        &'a self,
        entity: Entity,
        of: &'a ComponentType,
    ) -> Result<Option<Data<'a>>> {
        Ok(self.find_data(entity, of, Access::Read)?.map(|(data, ..)| data))
    }

    /// The same for writing. It marks the component as changed.
    #[inline]
    pub fn component_mut<'a>(
        &'a mut self,
        entity: Entity,
        of: &'a ComponentType,
    ) -> Result<Option<DataMut<'a>>> {
        let Some((data, column, _)) = self.find_data(entity, of, Access::Write)? else {
            return Ok(None);
        };
        of.stamp(column, self.store.now());
        // SAFETY: no job uses the type, and `&mut self` rules out other views.
        Ok(Some(unsafe { data.into_mut() }))
    }

    /// Like [`component_mut`](Self::component_mut), but change filters do not see the write.
    /// Snapshots do (M7).
    ///
    /// If the type is [replicated](Self::mark_replicated), a hook must call
    /// [`mark_changed`](Self::mark_changed) before it returns or calls `Next`. Otherwise the engine
    /// does, and turns the mod off.
    #[cfg_attr(not(feature = "replication"), allow(unused_variables))]
    pub fn component_unmarked<'a>(
        &'a mut self,
        entity: Entity,
        of: &'a ComponentType,
    ) -> Result<Option<DataMut<'a>>> {
        let Some((data, column, index)) = self.find_data(entity, of, Access::Write)? else {
            return Ok(None);
        };
        column.mark_dirty(self.store.now().dirty_epoch);
        #[cfg(feature = "replication")]
        if self.replicates(index) {
            self.in_hook(|hook| hook.unmarked.insert((entity, of.hash()), index));
        }
        // SAFETY: no job uses the type, and `&mut self` rules out other views.
        Ok(Some(unsafe { data.into_mut() }))
    }

    /// Marks a component as changed, for change filters and for clients (M7). False if the entity
    /// has none.
    pub fn mark_changed(&mut self, entity: Entity, of: &ComponentType) -> Result<bool> {
        let Some((_, column, _)) = self.find_data(entity, of, Access::Write)? else {
            return Ok(false);
        };
        of.stamp(column, self.store.now());
        self.in_hook(|hook| hook.unmarked.remove(&(entity, of.hash())));
        Ok(true)
    }

    /// Whether the type is [replicated](Self::mark_replicated).
    #[cfg(feature = "replication")]
    pub fn is_replicated(&self, of: &ComponentType) -> bool {
        self.store.types().find(of.0.key).is_some_and(|index| self.replicates(index))
    }

    /// One field of an entity's component.
    ///
    /// # Errors
    /// If the entity does not exist or lacks the component, or that is a buffer.
    #[inline]
    pub fn get_field<T: Field>(&self, entity: Entity, field: &TypedField<T>) -> Result<T> {
        let of = field.component();
        self.component(entity, of)?.ok_or_else(|| self.lacks(entity, of))?.get(field)
    }

    /// Overwrites one field of an entity's component, and marks that as changed. It fails as
    /// [`get_field`](Self::get_field) does, or if the component is shared.
    #[inline]
    pub fn set_field<T: Field>(
        &mut self,
        entity: Entity,
        field: &TypedField<T>,
        value: T,
    ) -> Result<()> {
        match self.component_mut(entity, field.component())? {
            Some(mut data) => data.set(field, value),
            None => Err(self.lacks(entity, field.component())),
        }
    }

    #[cold]
    fn lacks(&self, entity: Entity, of: &ComponentType) -> Error {
        match self.exists(entity) {
            true => Error::MissingComponent { entity, component: of.name().to_owned() },
            false => Error::not_alive(entity),
        }
    }

    #[inline]
    fn find_data<'a>(
        &'a self,
        entity: Entity,
        of: &'a ComponentType,
        access: Access,
    ) -> Result<Option<(Data<'a>, Column<'a>, TypeIndex)>> {
        let Some(index) = self.store.types().find(of.0.key) else { return Ok(None) };
        self.wait_for(index, access)?;
        let Some(row) = self.store.location_of(entity) else { return Ok(None) };
        // SAFETY: the row is live, no job writes the type, and whatever does so on this thread takes
        // `&mut self`.
        let found = unsafe { Data::at(of, self.store.table(index), row) };
        Ok(found.map(|(data, column)| (data, column, index)))
    }

    fn in_hook<R>(&self, note: impl FnOnce(&mut HookScope) -> R) {
        self.jobs.with_running_system(|system| system.hook.as_mut().map(note));
    }

    /// Marks what a hook has left unmarked, and gives the first of it that is still there.
    pub(crate) fn mark_leftovers(
        &mut self,
        hook: &mut HookScope,
    ) -> Result<Option<(Entity, String)>> {
        let mut first = None;
        for ((entity, _), index) in std::mem::take(&mut hook.unmarked) {
            self.wait_for(index, Access::Write)?;
            let chunk = self.store.location_of(entity).map(|row| row.chunk());
            if let Some(column) = chunk.and_then(|chunk| self.store.table(index).column(chunk)) {
                column.set_stamp(self.store.now());
                first.get_or_insert_with(|| (entity, self.store.types()[index].name.clone()));
            }
        }
        Ok(first)
    }
}
