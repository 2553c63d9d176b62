//! Queries and structural changes by resolved type.

use crate::commands::{Action, Argument, CommandWriter};
use crate::error::Result;
use crate::id::{Entity, EntityArchetype};
use crate::manager::EntityManager;
use crate::query::QueryBuilder;
use crate::raw::{ComponentType, Payload, TypeKeys, Values};
use crate::storage::Change;

pub(crate) fn keys(types: &[&ComponentType]) -> TypeKeys {
    types.iter().map(|of| of.0.key).collect()
}

/// Conditions by [resolved type](ComponentType).
impl QueryBuilder<'_> {
    /// See [`all`](Self::all).
    pub fn all_types(self, types: &[&ComponentType]) -> Self {
        self.add_keys(&keys(types), |description| &mut description.all)
    }

    /// See [`any`](Self::any).
    pub fn any_types(self, types: &[&ComponentType]) -> Self {
        self.add_keys(&keys(types), |description| &mut description.any)
    }

    /// See [`none`](Self::none).
    pub fn none_types(self, types: &[&ComponentType]) -> Self {
        self.add_keys(&keys(types), |description| &mut description.none)
    }

    /// See [`present`](Self::present).
    pub fn present_types(self, types: &[&ComponentType]) -> Self {
        self.add_keys(&keys(types), |description| &mut description.present)
    }
}

/// Structural changes by [resolved type](ComponentType).
impl EntityManager {
    /// See [`create_archetype`](Self::create_archetype).
    pub fn create_archetype_of_types(
        &mut self,
        types: &[&ComponentType],
    ) -> Result<EntityArchetype> {
        self.archetype_of_keys(&keys(types))
    }

    /// See [`create_entities_of`](Self::create_entities_of). A refusal leaves no archetype behind.
    pub fn create_entities_of_types(
        &mut self,
        types: &[&ComponentType],
        count: usize,
    ) -> Result<Vec<Entity>> {
        let id = self.change_structure(|store| store.archetype_for_zeroed(&keys(types), count))?;
        self.create_entities_of(self.store.archetype_handle(id), count)
    }

    /// See [`add_zeroed`](Self::add_zeroed).
    pub fn add_type(&mut self, entity: Entity, of: &ComponentType) -> Result<bool> {
        self.change_entity(entity, |store| Change::add(store, &[of.0.key]))
    }

    /// See [`remove_component`](Self::remove_component).
    pub fn remove_type(&mut self, entity: Entity, of: &ComponentType) -> Result<bool> {
        self.change_entity(entity, |store| Change::remove(store, &[of.0.key]))
    }
}

/// Commands by [resolved type](ComponentType).
impl CommandWriter<'_> {
    /// See [`add_zeroed`](Self::add_zeroed).
    #[track_caller]
    pub fn add_type(&mut self, entity: Entity, of: &ComponentType) {
        self.record(Action::AddZeroed, entity, Argument::of_type(of.0.key));
    }

    /// See [`remove_component`](Self::remove_component).
    #[track_caller]
    pub fn remove_type(&mut self, entity: Entity, of: &ComponentType) {
        self.record(Action::Remove, entity, Argument::of_type(of.0.key));
    }

    /// See [`set_component_enabled`](Self::set_component_enabled). Playback fails if the type has no
    /// enable bit.
    #[track_caller]
    pub fn set_type_enabled(&mut self, entity: Entity, of: &ComponentType, enabled: bool) {
        let action = if enabled { Action::Enable } else { Action::Disable };
        self.record(action, entity, Argument::of_type(of.0.key));
    }

    /// Like [`add_component`](Self::add_component). A buffer is added if it is not there, and
    /// appended to.
    #[track_caller]
    pub fn add_values(&mut self, entity: Entity, values: &Values<'_>) {
        if !values.component().is_buffer() {
            return self.record(Action::Add, entity, Payload::Value(values.as_slice()));
        }
        self.add_type(entity, values.component());
        for element in values.as_slice().iter() {
            self.record(Action::Append, entity, Payload::Value(element));
        }
    }
}
