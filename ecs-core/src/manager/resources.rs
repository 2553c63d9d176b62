//! Resources: values of which a world has one.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;

use super::EntityManager;
use crate::error::{Error, Result};
use crate::map::Map;
use crate::raw::Epoch;
use crate::schema::state::{AnyState, State, typed, typed_mut};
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
    const STATE: Option<ResourceState> = None;

    #[doc(hidden)]
    fn resource_name() -> String;
}

type Erased = Box<dyn Any + Send>;

/// How to handle a resource that is state without its type.
#[derive(Clone, Copy)]
pub struct ResourceState {
    as_state: fn(&dyn Any) -> &dyn AnyState,
    pub(crate) load: fn(&Value) -> Result<Box<dyn AnyState>, Mismatch>,
}

#[diagnostic::do_not_recommend]
impl<R: Resource> AnyResource for R {
    const STATE: Option<ResourceState> = Some(ResourceState {
        as_state: |resource| typed::<R>(resource),
        load: |value| Ok(Box::new(R::from_state(value)?)),
    });

    fn resource_name() -> String {
        R::stable_name()
    }
}

/// A type of resource that the world has met. Its slot is never removed.
pub(crate) struct ResourceSlot {
    pub(crate) value: Option<Erased>,
    /// `None` if it is local.
    pub(crate) state: Option<ResourceState>,
    /// When the value was last handed out for writing, inserted or removed.
    pub(crate) dirty_epoch: Epoch,
}

impl ResourceSlot {
    /// `None` if it is empty or local.
    pub(crate) fn as_state(&self) -> Option<&dyn AnyState> {
        Some((self.state?.as_state)(self.value.as_deref()?))
    }
}

#[derive(Default)]
pub(crate) struct Resources {
    pub(crate) slots: Vec<ResourceSlot>,
    pub(crate) by_name: BTreeMap<String, usize>,
    by_type: Map<TypeId, usize>,
}

impl Resources {
    /// Those that the world has and that are state, by name.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &dyn AnyState)> {
        let named = self.by_name.iter();
        named.filter_map(|(name, &slot)| Some((name.as_str(), self.slots[slot].as_state()?)))
    }
}

impl Drop for Resources {
    /// Destructors can be observed, so their order is fixed: by name, and the local ones last.
    fn drop(&mut self) {
        for is_local in [false, true] {
            for &slot in self.by_name.values() {
                let ResourceSlot { value, state, .. } = &mut self.slots[slot];
                value.take_if(|_| state.is_none() == is_local);
            }
        }
    }
}

impl EntityManager {
    /// Makes a type of resource known, so that a save which has it can be loaded. Inserting one
    /// does this too.
    ///
    /// # Errors
    /// If the world has met another type of resource with the same stable name.
    pub fn register_resource<R: AnyResource>(&mut self) -> Result<()> {
        let Resources { slots, by_name, by_type } = &mut self.resources;
        if by_type.contains_key(&TypeId::of::<R>()) {
            return Ok(());
        }
        let name = R::resource_name();
        if by_name.contains_key(&name) {
            return Err(Error::NameTaken { name });
        }
        by_name.insert(name, slots.len());
        by_type.insert(TypeId::of::<R>(), slots.len());
        slots.push(ResourceSlot { value: None, state: R::STATE, dirty_epoch: Epoch::NEVER });
        Ok(())
    }

    /// Gives the world a resource, and returns the one that it replaces.
    ///
    /// # Errors
    /// As for [`register_resource`](Self::register_resource), or if a local system would change state.
    pub fn insert_resource<R: AnyResource>(&mut self, resource: R) -> Result<Option<R>> {
        self.register_resource::<R>()?;
        Ok(match self.value_to_write::<R>()?.expect("it is registered") {
            Some(present) => Some(std::mem::replace(typed_mut(&mut **present), resource)),
            empty => {
                *empty = Some(Box::new(resource));
                None
            }
        })
    }

    /// Takes a resource out of the world. A local system that tries to take state gets `None`, and
    /// its update fails.
    pub fn remove_resource<R: AnyResource>(&mut self) -> Option<R> {
        match self.value_to_write::<R>() {
            Ok(value) => value?.take()?.downcast().ok().map(|resource| *resource),
            Err(refusal) => {
                self.jobs.local.allows(Err(refusal));
                None
            }
        }
    }

    /// Borrows a resource. Jobs are given copies of what they need from it.
    ///
    /// # Errors
    /// If the world has none of this type.
    pub fn resource<R: AnyResource>(&self) -> Result<&R> {
        let Resources { slots, by_type, .. } = &self.resources;
        let value = by_type.get(&TypeId::of::<R>()).and_then(|&slot| slots[slot].value.as_deref());
        value.and_then(|value| value.downcast_ref()).ok_or_else(missing::<R>)
    }

    /// Borrows a resource for writing.
    ///
    /// # Errors
    /// If the world has none of this type, or a local system would change state.
    pub fn resource_mut<R: AnyResource>(&mut self) -> Result<&mut R> {
        let value = self.value_to_write::<R>()?.and_then(Option::as_deref_mut);
        value.and_then(|value| value.downcast_mut()).ok_or_else(missing::<R>)
    }

    /// `None` if the type is not registered. One that is state is marked as written.
    fn value_to_write<R: AnyResource>(&mut self) -> Result<Option<&mut Option<Erased>>> {
        let Resources { slots, by_type, .. } = &mut self.resources;
        let Some(&slot) = by_type.get(&TypeId::of::<R>()) else { return Ok(None) };
        if R::STATE.is_some() {
            self.jobs.local.refuse(|| format!("write the resource `{}`", R::resource_name()))?;
            slots[slot].dirty_epoch = self.store.dirty_epoch();
        }
        Ok(Some(&mut slots[slot].value))
    }
}

fn missing<R: AnyResource>() -> Error {
    Error::MissingResource { resource: R::resource_name() }
}
