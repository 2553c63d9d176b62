//! Queries and structural changes by resolved type.

use super::component_type::ComponentType;
use crate::commands::CommandWriter;
use crate::error::Result;
use crate::id::Entity;
use crate::manager::EntityManager;
use crate::query::QueryBuilder;
use crate::storage::Change;
use crate::types::TypeKeys;

fn keys(types: &[&ComponentType]) -> TypeKeys {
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
        self.change_by_key(entity, of.0.key, true);
    }

    /// See [`remove_component`](Self::remove_component).
    #[track_caller]
    pub fn remove_type(&mut self, entity: Entity, of: &ComponentType) {
        self.change_by_key(entity, of.0.key, false);
    }
}
