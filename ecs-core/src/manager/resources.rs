//! Resources: values of which a world has one.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;

use super::EntityManager;
use crate::error::{Error, Result};
use crate::hash::StateHasher;
use crate::types::Map;

/// A value that belongs to the world as a whole, and is part of its state hash. Keep here whatever
/// a system carries from one frame to the next.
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
pub trait Resource: Clone + Send + 'static {
    /// The name that orders and hashes the resource. It is unique within a world.
    fn stable_name() -> String;

    /// Hashes each field that shapes the future.
    fn hash_state(&self, hasher: &mut StateHasher<'_>);
}

trait AnyResource: Any + Send {
    fn hash(&self, hasher: &mut StateHasher<'_>);
}

impl<R: Resource> AnyResource for R {
    fn hash(&self, hasher: &mut StateHasher<'_>) {
        self.hash_state(hasher);
    }
}

#[derive(Default)]
pub(super) struct Resources {
    values: Map<TypeId, Box<dyn AnyResource>>,
    by_name: BTreeMap<String, TypeId>,
}

impl Drop for Resources {
    /// By name, since destructors can be observed.
    fn drop(&mut self) {
        self.by_name.values().for_each(|id| drop(self.values.remove(id)));
    }
}

impl EntityManager {
    /// Gives the world a resource, and returns the one that it replaces.
    ///
    /// # Errors
    /// If a resource of another type has the same stable name.
    pub fn insert_resource<R: Resource>(&mut self, resource: R) -> Result<Option<R>> {
        if let Ok(present) = self.resource_mut::<R>() {
            return Ok(Some(std::mem::replace(present, resource)));
        }
        let name = R::stable_name();
        if self.resources.by_name.contains_key(&name) {
            return Err(Error::NameTaken { name });
        }
        self.resources.by_name.insert(name, TypeId::of::<R>());
        self.resources.values.insert(TypeId::of::<R>(), Box::new(resource));
        Ok(None)
    }

    /// Takes a resource out of the world.
    pub fn remove_resource<R: Resource>(&mut self) -> Option<R> {
        let resource: Box<dyn Any> = self.resources.values.remove(&TypeId::of::<R>())?;
        self.resources.by_name.retain(|_, id| *id != TypeId::of::<R>());
        resource.downcast().ok().map(|resource| *resource)
    }

    /// Borrows a resource. Jobs are given copies of what they need from it.
    ///
    /// # Errors
    /// If the world has none of this type.
    pub fn resource<R: Resource>(&self) -> Result<&R> {
        let resource = self.resources.values.get(&TypeId::of::<R>());
        resource
            .and_then(|resource| (&**resource as &dyn Any).downcast_ref())
            .ok_or_else(missing::<R>)
    }

    /// Borrows a resource for writing.
    ///
    /// # Errors
    /// If the world has none of this type.
    pub fn resource_mut<R: Resource>(&mut self) -> Result<&mut R> {
        let resource = self.resources.values.get_mut(&TypeId::of::<R>());
        resource
            .and_then(|resource| (&mut **resource as &mut dyn Any).downcast_mut())
            .ok_or_else(missing::<R>)
    }

    pub(super) fn hash_resources(&self, hasher: &mut StateHasher<'_>) {
        hasher.number(self.resources.by_name.len() as u64);
        for (name, id) in &self.resources.by_name {
            hasher.text(name);
            self.resources.values[id].hash(hasher);
        }
    }
}

fn missing<R: Resource>() -> Error {
    Error::MissingResource { resource: R::stable_name() }
}
