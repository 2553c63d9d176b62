//! The traits that the derives implement.

use std::any::{Any, TypeId};
use std::marker::PhantomData;

use super::descriptor::TypeKey;
use super::erased::{Boxed, ManagedInfo};
use super::field::Field;
use super::kind;
use super::shape::Describes;
use crate::eq_hash::EqHasher;

/// A type that entities can have, of any kind. Derive [`Component`], [`BufferElement`],
/// [`SharedComponent`] or [`ManagedComponent`] for it. Implementations by hand may break in any
/// version.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component type",
    note = "add `#[derive(Component, Clone, Copy)]` or `#[derive(BufferElement, Clone, Copy)]`"
)]
pub trait AnyComponent: Sized + Send + Sync + 'static {
    /// How an entity holds it.
    #[doc(hidden)]
    type Kind: kind::Kind<Self>;

    /// Whether each entity has a bit that switches it off.
    const ENABLEABLE: bool = false;

    /// Whether it stays, on a residue, when its entity is destroyed (CLN-1).
    #[doc(alias("ICleanupComponentData", "ICleanupBufferElementData"))]
    const CLEANUP: bool = false;

    /// Whether its values and enable bits are no part of the world's state. They are not hashed,
    /// saved or replicated, and a [local system](crate::System::is_local) may write them. Which
    /// entities have it is still state.
    const LOCAL: bool = false;

    /// The most entities that a chunk with this type may hold (CHK-4).
    #[doc(alias = "MaximumChunkCapacity")]
    const MAX_CHUNK_CAPACITY: usize = 128;

    /// For a buffer element, how many are kept in the chunk itself (BUF-1).
    #[doc(alias = "InternalBufferCapacity")]
    const INTERNAL_CAPACITY: usize = <Self::Kind as Describes<Self>>::DEFAULT_INTERNAL_CAPACITY;

    /// For a managed component, how it is cloned, if it can be.
    #[doc(hidden)]
    const CLONE: Option<fn(&Self) -> Self> = None;

    /// For a shared component, the proof that it is plain data. Without it, it is managed.
    #[doc(hidden)]
    const PLAIN_DATA: Option<kind::PlainData<Self>> = None;

    /// For either side of a relation.
    #[doc(hidden)]
    const RELATION: Option<RelationSide> = None;

    /// Gives the state of its `Default`, if it has one.
    #[doc(hidden)]
    const DEFAULT_STATE: Option<fn() -> Boxed> = None;

    /// The name that orders and hashes the type. It is unique within a world.
    fn stable_name() -> String;

    /// For a managed component, whether it is state, and how its ids are replaced.
    #[doc(hidden)]
    fn managed_info() -> ManagedInfo {
        ManagedInfo::default()
    }

    /// For a shared component. Values that are `==` feed it the same.
    #[doc(hidden)]
    fn hash_shared(&self, _: &mut EqHasher) {}

    /// The types in whose write groups this one is (QRY-15).
    #[doc(hidden)]
    fn write_groups() -> Vec<WriteGroup> {
        Vec::new()
    }
}

/// Marks a type as a relation's link, or as its list of sources. Memory safety does not rest on it.
#[derive(Clone, Copy)]
pub struct RelationSide {
    pub(crate) is_reverse: bool,
    pub(crate) is_hierarchy: bool,
    /// Whether a source is a part of its target, and so is cloned with it.
    pub(crate) has_parts: bool,
    pub(crate) other: fn() -> &'static TypeKey,
    /// For `storage`, which alone knows their type.
    pub(crate) rules: fn() -> &'static dyn Any,
}

/// The write group of one type.
#[derive(Clone, Copy, Debug)]
pub struct WriteGroup {
    pub(crate) owner: TypeId,
    /// The groups that the owner is in. They count even if no world has met the owner (MSC-12).
    pub(crate) outer: fn() -> Vec<WriteGroup>,
}

impl WriteGroup {
    /// That of `T`.
    pub fn of<T: AnyComponent>() -> Self {
        Self { owner: TypeId::of::<T>(), outer: T::write_groups }
    }
}

/// A type of which each entity has one value: a [`Component`] or a [`ManagedComponent`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component with a value for each entity",
    note = "add `#[derive(Component, Clone, Copy)]`, or `#[derive(ManagedComponent, Clone)]` if it holds a `String` or a `Vec`",
    note = "a query borrows a buffer as `&[T]` or `DynamicBuffer<T>`, and a shared component as `Shared<T>`"
)]
pub trait ComponentData: AnyComponent<Kind: kind::InRow + kind::InBundle<Self>> {}

/// Plain data, of which an entity has one value. A component of no size is a tag.
///
/// ```
/// use ashlar_ecs::{Component, World};
///
/// #[derive(Component, Clone, Copy)]
/// struct Health(u32);
///
/// #[derive(Component, Clone, Copy)]
/// #[component(name = "game::Stunned", enableable)]
/// struct Stunned;
///
/// let mut world = World::new();
/// let knight = world.create_entity((Health(10), Stunned))?;
/// world.set_component_enabled::<Stunned>(knight, false)?;
/// assert_eq!(world.get_component::<Health>(knight)?.0, 10);
/// # Ok::<(), ashlar_ecs::Error>(())
/// ```
#[doc(alias = "IComponentData")]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a plain component",
    note = "add `#[derive(Component, Clone, Copy)]`; borrow a managed one with `get::<&T>`, and a buffer with `get_buffer`"
)]
pub trait Component: ComponentData + AnyComponent<Kind = kind::Plain> + Field {}

/// Plain data, of which an entity has a [`DynamicBuffer`](crate::DynamicBuffer).
#[doc(alias = "IBufferElementData")]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a buffer element",
    note = "add `#[derive(BufferElement, Clone, Copy)]`"
)]
pub trait BufferElement: AnyComponent<Kind = kind::Buffer> + Field {
    /// Whether it only holds a place, in a list that the engine keeps.
    #[doc(hidden)]
    #[inline]
    fn is_gap(&self) -> bool {
        false
    }
}

/// A value that sorts entities into chunks: all in one chunk have equal values (SHR-1).
///
/// One that is `Copy` and made of [fields](Field) is plain data. Its default is its zero value, and two
/// are the same if their fields have the same bits, with all NaNs alike, or if `==` says so. Any other
/// is *managed* (MSC-16): it has no default, goes by `==` alone, and is state as a
/// [`ManagedComponent`] is. Of equal values the first is kept.
///
/// A value is found by a hash if `PartialEq` is in the same `derive` as this trait. If you write `==`
/// by hand, give the type a `Hash` that agrees with it and `#[component(hash)]`, or each new value is
/// compared with all in use.
///
/// ```
/// use ashlar_ecs::{SharedComponent, World};
///
/// #[derive(SharedComponent, Clone, Copy, PartialEq)]
/// struct District(u32);
///
/// let mut world = World::new();
/// let houses = world.create_entities([(); 5])?;
/// world.each(&houses[..2]).add_shared_component(District(1))?;
/// world.each(&houses[2..]).add_shared_component(District(2))?;
///
/// let query = world.query().all::<District>().build()?;
/// query.set_shared_filter(&mut world, District(2))?;
/// assert_eq!(query.count(&world)?, 3);
/// # Ok::<(), ashlar_ecs::Error>(())
/// ```
#[doc(alias = "ISharedComponentData")]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a shared component",
    note = "add `#[derive(SharedComponent, Clone, PartialEq)]`"
)]
pub trait SharedComponent: AnyComponent<Kind = kind::Shared> + Clone + PartialEq {}

/// Any value that is `Send` and `Sync`, of which an entity has one. Queries, lookups and jobs reach
/// it as they do a plain component, and it is dropped once, when it leaves the world.
///
/// It has no zero value, so it is added only with [`add_component`]. If it implements
/// [`State`](crate::State), or all its fields do, it is hashed, rolled back, saved, replicated and
/// remapped like a plain component. Otherwise its world cannot be hashed, copied or saved until it
/// has a [codec](crate::EntityManager::register_codec) or is marked `#[component(local)]`.
///
/// ```
/// use ashlar_ecs::{ManagedComponent, World};
///
/// #[derive(ManagedComponent, Clone)]
/// struct Name(String);
///
/// let mut world = World::new();
/// let ship = world.create_entity(())?;
/// world.add_component(ship, Name("Argo".into()))?;
/// world.for_each::<&mut Name>(|name| name.0.push_str(" II"))?;
/// assert_eq!(world.get_component_ref::<Name>(ship)?.0, "Argo II");
/// # Ok::<(), ashlar_ecs::Error>(())
/// ```
///
/// [`add_component`]: crate::EntityManager::add_component
pub trait ManagedComponent: ComponentData + AnyComponent<Kind = kind::Managed> {}

/// A type that each entity can switch off without a structural change (ENB-1, ENB-2).
#[doc(alias = "IEnableableComponent")]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not enableable",
    note = "mark it `#[component(enableable)]`"
)]
pub trait Enableable: AnyComponent {}

/// The component `T`, held once for a whole chunk. It is a type of its own, beside `T` (CHC-1).
///
/// As [query data](crate::QueryData) it lends the chunk's `&T`.
///
/// ```
/// # use ashlar_ecs::{ChunkComponent, Component, World};
/// #[derive(Component, Clone, Copy)]
/// struct Radius(f32);
///
/// let mut world = World::new();
/// let trees = world.create_entities([(); 2])?;
/// world.each(&trees).add_chunk_component(Radius(8.0))?;
///
/// assert_eq!(world.get_chunk_component::<Radius>(trees[1])?.0, 8.0);
/// assert!(world.has_component::<ChunkComponent<Radius>>(trees[1]));
/// assert!(!world.has_component::<Radius>(trees[1]));
/// # Ok::<(), ashlar_ecs::Error>(())
/// ```
pub struct ChunkComponent<T>(PhantomData<fn() -> T>);

impl<T: Component> AnyComponent for ChunkComponent<T> {
    type Kind = kind::PerChunk;
    const CLEANUP: bool = T::CLEANUP;
    const LOCAL: bool = T::LOCAL;
    const DEFAULT_STATE: Option<fn() -> Boxed> = T::DEFAULT_STATE;

    fn stable_name() -> String {
        name_per_chunk(&T::stable_name())
    }
}

/// The stable name of a component's chunk component.
pub(crate) fn name_per_chunk(component: &str) -> String {
    format!("ChunkComponent<{component}>")
}

/// The inverse of [`name_per_chunk`].
pub(crate) fn chunk_component_of(name: &str) -> Option<&str> {
    name.strip_prefix("ChunkComponent<")?.strip_suffix('>')
}
