//! The main thread's access by entity and resolved type.

use ashlar_jobs::Access;

use super::data::{Data, DataMut};
use super::field::TypedField;
use crate::error::Result;
use crate::id::Entity;
use crate::manager::{EntityManager, HookScope};
use crate::raw::{ComponentType, Descriptor, Field, TableAccess};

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
        let table = self.store.read_table(&*of.0, |store, index| {
            index.map_or(Ok(()), |index| self.jobs.declare_and_wait(store, index, Access::Read))
        })?;
        let bit = table.locator().bit(entity);
        Ok(table.into_ref(entity).map(|row| Data::new(row, bit)))
    }

    /// The same for writing. It marks the component as changed.
    #[inline]
    pub fn component_mut<'a>(
        &'a mut self,
        entity: Entity,
        of: &'a ComponentType,
    ) -> Result<Option<DataMut<'a>>> {
        let table = self.write_resolved(of)?;
        let bit = table.locator().bit(entity);
        Ok(table.into_mut(entity, true).map(|row| DataMut::new(row, bit)))
    }

    /// Like [`component_mut`](Self::component_mut), but change filters do not see the write.
    /// Snapshots do (M7).
    ///
    /// If the type is [replicated](Self::mark_replicated), a hook must call
    /// [`mark_changed`](Self::mark_changed) before it returns or calls `Next`. Otherwise the engine
    /// does, and turns the mod off.
    pub fn component_unmarked<'a>(
        &'a mut self,
        entity: Entity,
        of: &'a ComponentType,
    ) -> Result<Option<DataMut<'a>>> {
        #[cfg(feature = "replication")]
        if let Ok((index, _)) = self.store.locate_with(entity, of.0.key)
            && self.replicates(index)
        {
            self.jobs.declare_and_wait(&self.store, index, Access::Write)?;
            self.in_hook(|hook| hook.unmarked.insert((entity, of.hash()), index));
        }
        let dirty_epoch = self.store.now().dirty_epoch;
        let table = self.write_resolved(of)?;
        table.locator().find(entity).inspect(|(column, _)| column.mark_dirty(dirty_epoch));
        let bit = table.locator().bit(entity);
        Ok(table.into_mut(entity, false).map(|row| DataMut::new(row, bit)))
    }

    /// Marks a component as changed, for change filters and for clients (M7). False if the entity
    /// has none.
    pub fn mark_changed(&mut self, entity: Entity, of: &ComponentType) -> Result<bool> {
        if self.component_mut(entity, of)?.is_none() {
            return Ok(false);
        }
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
        self.component(entity, of)?.ok_or_else(|| self.store.missing(entity, of.0.key))?.get(field)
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
            None => Err(self.store.missing(entity, field.component().0.key)),
        }
    }

    #[inline]
    fn write_resolved<'a>(
        &'a mut self,
        of: &'a ComponentType,
    ) -> Result<TableAccess<'a, &'a Descriptor>> {
        self.store.write_table(&*of.0, |store, index| {
            index.map_or(Ok(()), |index| self.jobs.declare_and_wait(store, index, Access::Write))
        })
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
            self.jobs.declare_and_wait(&self.store, index, Access::Write)?;
            let chunk = self.store.location_of(entity).map(|row| row.chunk());
            if let Some(column) = chunk.and_then(|chunk| self.store.table(index).column(chunk)) {
                column.set_stamp(self.store.now());
                first.get_or_insert_with(|| (entity, self.store.types()[index].name.clone()));
            }
        }
        Ok(first)
    }
}
