//! Resources: values of which a world has one.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;

use super::EntityManager;
use crate::error::{Error, Result};
use crate::state::{AnyState, State, StateHasher};
use crate::storage::Epoch;
use crate::types::Map;
use crate::value::{Mismatch, Value};

/// A value that belongs to the world as a whole. It is part of the state hash, of snapshots and of
/// saves.
///
/// ```
/// use ashlar_ecs::{Resource, World};
///
/// #[derive(Resource, Clone)]
/// struct Scores { names: Vec<String>, best: u32 }
///
/// let mut world = World::new();
/// world.insert_resource(Scores { names: Vec::new(), best: 0 })?;
/// let before = world.state_hash()?;
/// world.resource_mut::<Scores>()?.best = 9;
/// assert_ne!(world.state_hash()?, before);
/// # Ok::<(), ashlar_ecs::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a resource",
    note = "add `#[derive(Resource, Clone)]`"
)]
pub trait Resource: State + Clone + Send + 'static {
    /// The name by which the resource is hashed and saved. It is unique within a world.
    fn stable_name() -> String;
}

/// A type of resource that the world has met. It keeps its place for good.
pub(crate) struct ResourceSlot {
    pub(crate) value: Option<Box<dyn AnyState>>,
    /// When the value was last handed out for writing, inserted or removed.
    pub(crate) dirty_epoch: Epoch,
    pub(crate) load: fn(&Value) -> Result<Box<dyn AnyState>, Mismatch>,
}

impl ResourceSlot {
    pub(crate) fn swap(&mut self, value: &mut Option<Box<dyn AnyState>>, dirty_epoch: Epoch) {
        std::mem::swap(&mut self.value, value);
        self.dirty_epoch = dirty_epoch;
    }
}

#[derive(Default)]
pub(crate) struct Resources {
    pub(crate) slots: Vec<ResourceSlot>,
    pub(crate) by_name: BTreeMap<String, usize>,
    by_type: Map<TypeId, usize>,
}

impl Resources {
    /// Those that the world has, by name.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &dyn AnyState)> {
        let named = self.by_name.iter();
        named.filter_map(|(name, &slot)| Some((name.as_str(), self.slots[slot].value.as_deref()?)))
    }

    pub(super) fn hash_state(&self, hasher: &mut StateHasher<'_>) {
        hasher.number(self.iter().count() as u64);
        for (name, resource) in self.iter() {
            hasher.text(name);
            resource.hash(hasher);
        }
    }
}

impl Drop for Resources {
    /// By name, since destructors can be observed.
    fn drop(&mut self) {
        self.by_name.values().for_each(|&slot| self.slots[slot].value = None);
    }
}

impl EntityManager {
    /// Makes a type of resource known, so that a save which has it can be loaded. Inserting one
    /// does this too.
    ///
    /// # Errors
    /// If the world has met another type of resource with the same stable name.
    pub fn register_resource<R: Resource>(&mut self) -> Result<()> {
        let Resources { slots, by_name, by_type } = &mut self.resources;
        if by_type.contains_key(&TypeId::of::<R>()) {
            return Ok(());
        }
        let name = R::stable_name();
        if by_name.contains_key(&name) {
            return Err(Error::NameTaken { name });
        }
        by_name.insert(name, slots.len());
        by_type.insert(TypeId::of::<R>(), slots.len());
        let load = |value: &Value| Ok(Box::new(R::from_state(value)?) as _);
        slots.push(ResourceSlot { value: None, dirty_epoch: Epoch::NEVER, load });
        Ok(())
    }

    /// Gives the world a resource, and returns the one that it replaces.
    ///
    /// # Errors
    /// As for [`register_resource`](Self::register_resource).
    pub fn insert_resource<R: Resource>(&mut self, resource: R) -> Result<Option<R>> {
        if let Ok(present) = self.resource_mut::<R>() {
            return Ok(Some(std::mem::replace(present, resource)));
        }
        self.register_resource::<R>()?;
        *self.resource_slot_mut::<R>().expect("it is registered") = Some(Box::new(resource));
        Ok(None)
    }

    /// Takes a resource out of the world.
    pub fn remove_resource<R: Resource>(&mut self) -> Option<R> {
        let resource: Box<dyn Any> = self.resource_slot_mut::<R>()?.take()?;
        resource.downcast().ok().map(|resource| *resource)
    }

    /// Borrows a resource. Jobs are given copies of what they need from it.
    ///
    /// # Errors
    /// If the world has none of this type.
    pub fn resource<R: Resource>(&self) -> Result<&R> {
        let slot = self.resources.by_type.get(&TypeId::of::<R>());
        let resource = slot.and_then(|&slot| self.resources.slots[slot].value.as_deref());
        resource.and_then(|resource| (resource as &dyn Any).downcast_ref()).ok_or_else(missing::<R>)
    }

    /// Borrows a resource for writing.
    ///
    /// # Errors
    /// If the world has none of this type.
    pub fn resource_mut<R: Resource>(&mut self) -> Result<&mut R> {
        let resource = self.resource_slot_mut::<R>().and_then(|slot| slot.as_deref_mut());
        resource
            .and_then(|resource| (resource as &mut dyn Any).downcast_mut())
            .ok_or_else(missing::<R>)
    }

    fn resource_slot_mut<R: Resource>(&mut self) -> Option<&mut Option<Box<dyn AnyState>>> {
        let slot = &mut self.resources.slots[*self.resources.by_type.get(&TypeId::of::<R>())?];
        slot.dirty_epoch = self.store.dirty_epoch();
        Some(&mut slot.value)
    }
}

fn missing<R: Resource>() -> Error {
    Error::MissingResource { resource: R::stable_name() }
}
