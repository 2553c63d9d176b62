//! Removed values, as their Rust types.

use std::sync::Arc;

use ashlar_jobs::host::RecycledVec;

use crate::manager::EntityManager;
use crate::raw::{
    AnyComponent, BufferElement, Component, ComponentSet, ManagedComponent, SharedComponent,
    SharedValue, TypeKey, kind,
};
use crate::storage::{LogEntry, RemovedValue};

/// What an observer of a removal is shown: a `T`, a buffer's `[T]`, or `()` for a chunk component.
pub type RemovedValueOf<T> = <<T as AnyComponent>::Kind as RemovedAs<T>>::Value;

/// How a kind of component shows a removed `T`. Every kind has it.
pub trait RemovedAs<T> {
    /// See [`RemovedValueOf`].
    type Value: ?Sized + 'static;

    /// A copy or a share of the value, since an observer may add to the log.
    #[doc(hidden)]
    type Held;

    #[doc(hidden)]
    fn hold(removal: Removal) -> Self::Held;

    #[doc(hidden)]
    fn show(held: &Self::Held) -> &Self::Value;
}

/// A component type or a tuple of them, whose values [`on_destroy`](EntityManager::on_destroy) shows.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component type or a tuple of them",
    note = "name the types without `&`; for more than twelve, nest tuples"
)]
pub trait LastValues: ComponentSet {
    /// A reference to a [`RemovedValueOf`] for a type, and a tuple of those for a tuple.
    type Values<'a>;

    /// The type among whose observers this set's run.
    #[doc(hidden)]
    type First: AnyComponent;

    #[doc(hidden)]
    type Held;

    /// `None` if the destroyed entity lacked one of the types.
    #[doc(hidden)]
    fn hold(destruction: Removal) -> Option<Self::Held>;

    #[doc(hidden)]
    fn show(held: &Self::Held) -> Self::Values<'_>;
}

/// An entry of a manager's log, for a type whose values it keeps.
#[derive(Clone, Copy)]
pub struct Removal<'a>(pub(super) &'a EntityManager, pub(super) LogEntry);

impl Removal<'_> {
    #[inline]
    fn value(&self) -> RemovedValue<'_> {
        self.0.store.log.removed_value(&self.1).expect("the type's values are kept")
    }
}

impl<T: AnyComponent<Kind: RemovedAs<T>>> LastValues for T {
    type Values<'a> = &'a RemovedValueOf<T>;
    type First = T;
    type Held = <T::Kind as RemovedAs<T>>::Held;

    fn hold(Removal(world, entry): Removal) -> Option<Self::Held> {
        let index = world.store.types().find(TypeKey::of::<T>())?;
        let own = world.store.log.destroyed_with(entry, index)?;
        Some(<T::Kind as RemovedAs<T>>::hold(Removal(world, own)))
    }

    fn show(held: &Self::Held) -> Self::Values<'_> {
        <T::Kind as RemovedAs<T>>::show(held)
    }
}

macro_rules! tuple_last_values {
    ($($member:ident $place:tt),+) => {
        impl<$($member: LastValues),+> LastValues for ($($member,)+) {
            type Values<'a> = ($($member::Values<'a>,)+);
            type First = A::First;
            type Held = ($($member::Held,)+);

            fn hold(destruction: Removal) -> Option<Self::Held> {
                Some(($($member::hold(destruction)?,)+))
            }

            fn show(held: &Self::Held) -> Self::Values<'_> {
                ($($member::show(&held.$place),)+)
            }
        }
    };
}

ashlar_jobs::for_each_tuple!(tuple_last_values);

impl<T: Component> RemovedAs<T> for kind::Plain {
    type Value = T;
    type Held = T;

    fn hold(removal: Removal) -> T {
        let RemovedValue::Plain(value) = removal.value() else { unreachable!("it is plain") };
        value.read()
    }

    fn show(held: &T) -> &T {
        held
    }
}

impl<T: BufferElement> RemovedAs<T> for kind::Buffer {
    type Value = [T];
    type Held = RecycledVec<T>;

    fn hold(removal: Removal) -> RecycledVec<T> {
        let RemovedValue::Plain(elements) = removal.value() else { unreachable!("it is plain") };
        elements.iter().map(|element| element.read::<T>()).filter(|own| !own.is_gap()).collect()
    }

    fn show(held: &RecycledVec<T>) -> &[T] {
        held
    }
}

impl<T: ManagedComponent> RemovedAs<T> for kind::Managed {
    type Value = T;
    type Held = Arc<T>;

    fn hold(removal: Removal) -> Arc<T> {
        let RemovedValue::Managed(value) = removal.value() else { unreachable!("it is managed") };
        Arc::clone(value).downcast().expect("the entry is of this type")
    }

    fn show(held: &Arc<T>) -> &T {
        held
    }
}

/// Keeps a shared value alive.
pub struct HeldShared(SharedValue);

impl<T: SharedComponent> RemovedAs<T> for kind::Shared {
    type Value = T;
    type Held = HeldShared;

    fn hold(removal: Removal) -> HeldShared {
        let RemovedValue::Shared(shared) = removal.value() else { unreachable!("it is shared") };
        HeldShared(shared.clone())
    }

    fn show(held: &HeldShared) -> &T {
        held.0.value.get()
    }
}

impl<T> RemovedAs<T> for kind::PerChunk {
    type Value = ();
    type Held = ();

    fn hold(_: Removal) {}

    fn show(held: &()) -> &() {
        held
    }
}
