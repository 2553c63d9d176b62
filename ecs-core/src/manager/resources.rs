//! Resources: values of which a world has one.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;

use super::EntityManager;
use crate::error::{Error, Result};
use crate::map::Map;
use crate::raw::Epoch;
use crate::schema::state::{AnyState, State};
use crate::schema::value::{Mismatch, Value};

/// A value that belongs to the world as a whole. It is part of the state hash, of snapshots and of
/// saves. For one that must not be, such as a camera, see [`AnyResource`].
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

/// A [`Resource`], or a type that derives it with `#[resource(local)]`.
///
/// A local resource is not part of the world's state: it is not hashed or saved, and a restore or a
/// load leaves it alone. So it need be neither `State` nor `Clone`.
///
/// ```
/// use ashlar_ecs::{Resource, World};
///
/// #[derive(Resource)]
/// #[resource(local)]
/// struct Camera { zoom: f32 }
///
/// let mut world = World::new();
/// let snapshot = world.snapshot()?;
/// world.insert_resource(Camera { zoom: 2.0 })?;
/// world.restore(&snapshot)?;
/// assert_eq!(world.resource::<Camera>()?.zoom, 2.0);
/// # Ok::<(), ashlar_ecs::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a resource",
    note = "add `#[derive(Resource, Clone)]`"
)]
pub trait AnyResource: Sized + Send + 'static {
    /// `None` if it is local.
    #[doc(hidden)]
    const STATE: Option<ResourceState<Self>> = None;

    #[doc(hidden)]
    fn resource_name() -> String;
}

/// How a resource that is state is type-erased and loaded.
pub struct ResourceState<R> {
    erase: fn(R) -> Box<dyn AnyState>,
    load: fn(&Value) -> Result<Box<dyn AnyState>, Mismatch>,
}

#[diagnostic::do_not_recommend]
impl<R: Resource> AnyResource for R {
    const STATE: Option<ResourceState<R>> = Some(ResourceState {
        erase: |resource| Box::new(resource),
        load: |value| Ok(Box::new(R::from_state(value)?)),
    });

    fn resource_name() -> String {
        R::stable_name()
    }
}

/// A type of resource that is state, and that the world has met. Its slot is never removed.
pub(crate) struct ResourceSlot {
    pub(crate) value: Option<Box<dyn AnyState>>,
    /// When the value was last handed out for writing, inserted or removed.
    pub(crate) dirty_epoch: Epoch,
    pub(crate) load: fn(&Value) -> Result<Box<dyn AnyState>, Mismatch>,
}

#[derive(Default)]
pub(crate) struct Resources {
    pub(crate) slots: Vec<ResourceSlot>,
    pub(crate) by_name: BTreeMap<String, usize>,
    local: Vec<Option<Box<dyn Any + Send>>>,
    pub(crate) local_by_name: BTreeMap<String, usize>,
    /// An index among `slots` or, for a local type, among `local`.
    by_type: Map<TypeId, usize>,
}

impl Resources {
    /// Those that the world has and that are state, by name.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &dyn AnyState)> {
        let named = self.by_name.iter();
        named.filter_map(|(name, &slot)| Some((name.as_str(), self.slots[slot].value.as_deref()?)))
    }
}

impl Drop for Resources {
    /// By name, since destructors can be observed.
    fn drop(&mut self) {
        self.by_name.values().for_each(|&slot| self.slots[slot].value = None);
        self.local_by_name.values().for_each(|&index| self.local[index] = None);
    }
}

impl EntityManager {
    /// Makes a type of resource known, so that a save which has it can be loaded. Inserting one
    /// does this too.
    ///
    /// # Errors
    /// If the world has met another type of resource with the same stable name.
    pub fn register_resource<R: AnyResource>(&mut self) -> Result<()> {
        let Resources { slots, by_name, local, local_by_name, by_type } = &mut self.resources;
        if by_type.contains_key(&TypeId::of::<R>()) {
            return Ok(());
        }
        let name = R::resource_name();
        if by_name.contains_key(&name) || local_by_name.contains_key(&name) {
            return Err(Error::NameTaken { name });
        }
        if let Some(ResourceState { load, .. }) = R::STATE {
            by_name.insert(name, slots.len());
            by_type.insert(TypeId::of::<R>(), slots.len());
            slots.push(ResourceSlot { value: None, dirty_epoch: Epoch::NEVER, load });
        } else {
            local_by_name.insert(name, local.len());
            by_type.insert(TypeId::of::<R>(), local.len());
            local.push(None);
        }
        Ok(())
    }

    /// Gives the world a resource, and returns the one that it replaces.
    ///
    /// # Errors
    /// As for [`register_resource`](Self::register_resource), or if a local system would change state.
    pub fn insert_resource<R: AnyResource>(&mut self, resource: R) -> Result<Option<R>> {
        self.register_resource::<R>()?;
        let index = self.index_to_write::<R>()?.expect("it is registered");
        if let Ok(present) = self.resource_mut::<R>() {
            return Ok(Some(std::mem::replace(present, resource)));
        }
        match R::STATE {
            Some(state) => self.resources.slots[index].value = Some((state.erase)(resource)),
            None => self.resources.local[index] = Some(Box::new(resource)),
        }
        Ok(None)
    }

    /// Takes a resource out of the world. A local system that tries to take state gets `None`, and
    /// its update fails.
    pub fn remove_resource<R: AnyResource>(&mut self) -> Option<R> {
        let index = self.index_to_write::<R>().unwrap_or_else(|refusal| {
            self.jobs.local.allows(Err(refusal));
            None
        })?;
        let resource: Box<dyn Any> = match R::STATE {
            Some(_) => self.resources.slots[index].value.take()?,
            None => self.resources.local[index].take()?,
        };
        resource.downcast().ok().map(|resource| *resource)
    }

    /// Borrows a resource. Jobs are given copies of what they need from it.
    ///
    /// # Errors
    /// If the world has none of this type.
    pub fn resource<R: AnyResource>(&self) -> Result<&R> {
        let Resources { slots, local, by_type, .. } = &self.resources;
        let resource = by_type.get(&TypeId::of::<R>()).and_then(|&index| match R::STATE {
            Some(_) => Some(slots[index].value.as_deref()? as &dyn Any),
            None => Some(local[index].as_deref()? as &dyn Any),
        });
        resource.and_then(<dyn Any>::downcast_ref).ok_or_else(missing::<R>)
    }

    /// Borrows a resource for writing.
    ///
    /// # Errors
    /// If the world has none of this type, or a local system would change state.
    pub fn resource_mut<R: AnyResource>(&mut self) -> Result<&mut R> {
        let index = self.index_to_write::<R>()?;
        let Resources { slots, local, .. } = &mut self.resources;
        let resource = index.and_then(|index| match R::STATE {
            Some(_) => Some(slots[index].value.as_deref_mut()? as &mut dyn Any),
            None => Some(local[index].as_deref_mut()? as &mut dyn Any),
        });
        resource.and_then(<dyn Any>::downcast_mut).ok_or_else(missing::<R>)
    }

    /// `None` if the type is not registered. One that is state is marked as written.
    fn index_to_write<R: AnyResource>(&mut self) -> Result<Option<usize>> {
        let index = self.resources.by_type.get(&TypeId::of::<R>()).copied();
        if let (Some(index), Some(_)) = (index, R::STATE) {
            self.jobs.local.refuse(|| format!("write the resource `{}`", R::resource_name()))?;
            self.resources.slots[index].dirty_epoch = self.store.dirty_epoch();
        }
        Ok(index)
    }
}

fn missing<R: AnyResource>() -> Error {
    Error::MissingResource { resource: R::resource_name() }
}
