//! Resources: values of which a world has one.

use std::any::Any;
use std::collections::BTreeMap;
use std::marker::PhantomData;

use ashlar_jobs::Access;

use super::EntityManager;
use crate::error::{Error, Result};
use crate::map::Map;
use crate::raw::{AnyComponent, Boxed, ResourceKey, ResourcePerBatch, TypeIndex, TypeKey, kind};
use crate::schema::state::{AnyState, FormOf, State, typed};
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
    /// Gives the state of its `Default`, if it has one.
    #[doc(hidden)]
    const DEFAULT_STATE: Option<fn() -> Boxed> = None;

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

/// How to handle a resource that is state without its type.
#[derive(Clone, Copy)]
pub struct ResourceState {
    as_state: fn(&dyn Any) -> &dyn AnyState,
    pub(crate) load: fn(&Value) -> Result<Box<dyn AnyState>, Mismatch>,
    pub(crate) form: FormOf,
    pub(crate) default_state: Option<fn() -> Boxed>,
}

#[diagnostic::do_not_recommend]
impl<R: Resource> AnyResource for R {
    const STATE: Option<ResourceState> = Some(ResourceState {
        as_state: |resource| typed::<R>(resource),
        load: |value| Ok(Box::new(R::from_state(value)?)),
        form: R::form,
        default_state: R::DEFAULT_STATE,
    });

    fn resource_name() -> String {
        R::stable_name()
    }
}

/// How the name of each [`StandIn`] begins, so that lists of types can leave them out.
pub(crate) const RESOURCE_PREFIX: &str = "the resource ";

/// A component type that no entity has. Whatever uses the resource declares and claims this type,
/// which orders it as components are ordered (G11).
struct StandIn<R>(PhantomData<fn() -> R>);

impl<R: AnyResource> AnyComponent for StandIn<R> {
    type Kind = kind::Managed;
    const LOCAL: bool = R::STATE.is_none();

    fn stable_name() -> String {
        format!("{RESOURCE_PREFIX}{}", R::resource_name())
    }
}

impl ResourceKey {
    #[inline]
    pub(crate) fn of<R: AnyResource>() -> Self {
        Self { stand_in: TypeKey::of::<StandIn<R>>(), name: R::resource_name }
    }
}

impl<R: AnyResource, T: Send> ResourcePerBatch<R, T> {
    /// A ticket for the slice that `part` picks when the job starts, such as
    /// `|map: &mut Map| &mut map.heights`. Scheduling it is refused if the world has no `R`.
    pub fn new(part: fn(&mut R) -> &mut [T]) -> Self {
        Self::with_key(ResourceKey::of::<R>(), part)
    }
}

/// A registered type of resource. Its slot is never removed, and its value is in the store.
pub(crate) struct ResourceSlot {
    pub(crate) stand_in: TypeIndex,
    /// `None` if it is local.
    pub(crate) state: Option<ResourceState>,
}

#[derive(Default)]
pub(crate) struct Resources {
    pub(crate) slots: Vec<ResourceSlot>,
    pub(crate) by_name: BTreeMap<String, usize>,
    /// Those of the slots. A ticket makes the store meet a stand-in without registering its resource.
    stand_ins: Map<TypeIndex, ()>,
}

/// Each call waits for the jobs that it would race with: a read for the resource's writer, and
/// anything else for its readers too (G11).
impl EntityManager {
    /// Makes a type of resource known, so that a save which has it can be loaded. Inserting one
    /// does this too, and so does adding a function system that takes it.
    ///
    /// # Errors
    /// If the world has met another type of resource with the same stable name.
    pub fn register_resource<R: AnyResource>(&mut self) -> Result<()> {
        self.register_stand_in(ResourceKey::of::<R>(), R::STATE).map(drop)
    }

    pub(crate) fn register_stand_in(
        &mut self,
        key: ResourceKey,
        state: Option<ResourceState>,
    ) -> Result<TypeIndex> {
        let Resources { slots, by_name, stand_ins } = &mut self.resources;
        let known = self.store.types().find(key.stand_in);
        if let Some(known) = known.filter(|known| stand_ins.contains_key(known)) {
            return Ok(known);
        }
        let name = (key.name)();
        if by_name.contains_key(&name) {
            return Err(Error::NameTaken { name });
        }
        let stand_in = self.store.register(key.stand_in)?;
        by_name.insert(name, slots.len());
        stand_ins.insert(stand_in, ());
        slots.push(ResourceSlot { stand_in, state });
        Ok(stand_in)
    }

    /// Gives the world a resource, and returns the one that it replaces.
    ///
    /// # Errors
    /// As for [`register_resource`](Self::register_resource), or if a local system would change state.
    pub fn insert_resource<R: AnyResource>(&mut self, resource: R) -> Result<Option<R>> {
        if let Some(index) = self.wait_for_resource::<R>(Access::Write)?
            && let Some(present) = self.store.resource_mut(index)
        {
            return Ok(Some(std::mem::replace(present, resource)));
        }
        let index = self.register_stand_in(ResourceKey::of::<R>(), R::STATE)?;
        self.store.replace_resource(index, Some(Box::new(resource)));
        Ok(None)
    }

    /// Takes a resource out of the world. A local system that tries to take state gets `None`, and
    /// its update fails.
    pub fn remove_resource<R: AnyResource>(&mut self) -> Option<R> {
        self.store.types().find(ResourceKey::of::<R>().stand_in)?;
        let index = match self.wait_for_resource::<R>(Access::Write) {
            Err(refusal @ Error::NotLocal { .. }) => {
                self.jobs.local.allows(Err(refusal));
                return None;
            }
            waited => waited.expect("a world's jobs cannot be waited for inside a job")?,
        };
        self.store.replace_resource(index, None)?.downcast().ok().map(|resource| *resource)
    }

    /// Whether the world has a resource of this type. It waits for no job.
    pub fn has_resource<R: AnyResource>(&self) -> bool {
        let index = self.store.types().find(ResourceKey::of::<R>().stand_in);
        index.is_some_and(|index| self.store.has_resource(index))
    }

    /// Borrows a resource. To have it beside a loop or in a job, ask for [`Res`](crate::Res).
    ///
    /// # Errors
    /// If the world has none of this type.
    pub fn resource<R: AnyResource>(&self) -> Result<&R> {
        let index = self.wait_for_resource::<R>(Access::Read)?;
        let value = index.and_then(|index| self.store.resource(index)?.downcast_ref());
        value.ok_or_else(|| ResourceKey::of::<R>().missing())
    }

    /// Borrows a resource for writing.
    ///
    /// # Errors
    /// If the world has none of this type, or a local system would change state.
    pub fn resource_mut<R: AnyResource>(&mut self) -> Result<&mut R> {
        let index = self.wait_for_resource::<R>(Access::Write)?;
        let value = index.and_then(|index| self.store.resource_mut(index));
        value.ok_or_else(|| ResourceKey::of::<R>().missing())
    }

    /// Gives the index of its stand-in, if the world has met that.
    #[inline]
    fn wait_for_resource<R: AnyResource>(&self, access: Access) -> Result<Option<TypeIndex>> {
        if access == Access::Write && R::STATE.is_some() {
            self.jobs.local.refuse(|| format!("write the resource `{}`", R::resource_name()))?;
        }
        let index = self.store.types().find(ResourceKey::of::<R>().stand_in);
        index.map_or(Ok(()), |index| self.jobs.wait(&self.store, index, access))?;
        Ok(index)
    }

    /// The value in a slot, unless it is empty or local. Its writer must have been completed.
    pub(crate) fn resource_state(&self, slot: usize) -> Option<&dyn AnyState> {
        let ResourceSlot { stand_in, state } = self.resources.slots[slot];
        Some((state?.as_state)(self.store.resource(stand_in)?))
    }

    /// The resources that the world has and that are state, by name.
    pub(crate) fn resource_states(&self) -> impl Iterator<Item = (&str, &dyn AnyState)> {
        let named = self.resources.by_name.iter();
        named.filter_map(|(name, &slot)| Some((name.as_str(), self.resource_state(slot)?)))
    }
}
