//! The traits that the derives implement.

use super::field::Field;

/// A type that entities can have, of any kind. Derive [`Component`] or [`BufferElement`] for it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component type",
    note = "add `#[derive(Component, Clone, Copy)]` or `#[derive(BufferElement, Clone, Copy)]`"
)]
pub trait ComponentType: Field {
    /// How an entity holds it.
    type Kind: kind::Kind;

    /// Whether each entity has a bit that switches it off.
    const ENABLEABLE: bool = false;

    /// The most entities that a chunk with this type may hold (CHK-4).
    #[doc(alias = "MaximumChunkCapacity")]
    const MAX_CHUNK_CAPACITY: usize = 128;

    /// For a buffer element, how many are kept in the chunk itself (BUF-1).
    #[doc(alias = "InternalBufferCapacity")]
    const INTERNAL_CAPACITY: usize = match size_of::<Self>() {
        0 => 0,
        size => 128 / size,
    };

    /// The name that orders and hashes the type. It is unique within a world.
    fn stable_name() -> String;
}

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
    note = "add `#[derive(Component, Clone, Copy)]`; a buffer is reached through the buffer methods"
)]
pub trait Component: ComponentType<Kind = kind::Plain> {}

/// Plain data, of which an entity has a [`DynamicBuffer`](crate::DynamicBuffer).
#[doc(alias = "IBufferElementData")]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a buffer element",
    note = "add `#[derive(BufferElement, Clone, Copy)]`"
)]
pub trait BufferElement: ComponentType<Kind = kind::Buffer> {}

/// A type that each entity can switch off without a structural change (ENB-1, ENB-2).
#[doc(alias = "IEnableableComponent")]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not enableable",
    note = "mark it `#[component(enableable)]`"
)]
pub trait Enableable: ComponentType {}

/// The kinds of [`ComponentType`].
pub mod kind {
    use crate::types::sealed::Sealed;

    /// A kind of component type.
    pub trait Kind: Sealed {
        #[doc(hidden)]
        const IS_BUFFER: bool;
    }

    /// The kind of a [`Component`](crate::Component).
    pub enum Plain {}

    /// The kind of a [`BufferElement`](crate::BufferElement).
    pub enum Buffer {}

    impl Sealed for Plain {}
    impl Kind for Plain {
        const IS_BUFFER: bool = false;
    }

    impl Sealed for Buffer {}
    impl Kind for Buffer {
        const IS_BUFFER: bool = true;
    }
}
