//! A removed value, as its Rust type.

use std::sync::Arc;

use ashlar_jobs::host::RecycledVec;

use crate::manager::EntityManager;
use crate::raw::{AnyComponent, BufferElement, Component, ManagedComponent, SharedComponent, kind};
use crate::storage::{LogEntry, RemovedValue};

/// What an observer of a removal is shown: a `T`, a buffer's `[T]`, or `()` for a chunk component.
pub type RemovedValueOf<T> = <<T as AnyComponent>::Kind as RemovedAs<T>>::Value;

/// How a kind of component shows a removed `T`. Every kind has it.
pub trait RemovedAs<T> {
    /// See [`RemovedValueOf`].
    type Value: ?Sized;

    /// The value is copied or shared first, since `visit` may add to the log.
    #[doc(hidden)]
    fn show<R>(removal: Removal, visit: impl FnOnce(&mut EntityManager, &Self::Value) -> R) -> R;
}

/// An entry of a manager's log, for a type whose values it keeps.
pub struct Removal<'a>(pub(super) &'a mut EntityManager, pub(super) LogEntry);

impl Removal<'_> {
    #[inline]
    fn value(&self) -> RemovedValue<'_> {
        self.0.store.log.removed_value(&self.1).expect("the type's values are kept")
    }
}

impl<T: Component> RemovedAs<T> for kind::Plain {
    type Value = T;

    fn show<R>(removal: Removal, visit: impl FnOnce(&mut EntityManager, &T) -> R) -> R {
        let RemovedValue::Plain(value) = removal.value() else { unreachable!("it is plain") };
        let value = value.read();
        visit(removal.0, &value)
    }
}

impl<T: BufferElement> RemovedAs<T> for kind::Buffer {
    type Value = [T];

    fn show<R>(removal: Removal, visit: impl FnOnce(&mut EntityManager, &[T]) -> R) -> R {
        let RemovedValue::Plain(elements) = removal.value() else { unreachable!("it is plain") };
        let elements: RecycledVec<T> = elements.iter().map(|element| element.read()).collect();
        visit(removal.0, &elements)
    }
}

impl<T: ManagedComponent> RemovedAs<T> for kind::Managed {
    type Value = T;

    fn show<R>(removal: Removal, visit: impl FnOnce(&mut EntityManager, &T) -> R) -> R {
        let RemovedValue::Managed(value) = removal.value() else { unreachable!("it is managed") };
        let value = Arc::clone(value);
        visit(removal.0, value.downcast_ref().expect("the entry is of this type"))
    }
}

impl<T: SharedComponent> RemovedAs<T> for kind::Shared {
    type Value = T;

    fn show<R>(removal: Removal, visit: impl FnOnce(&mut EntityManager, &T) -> R) -> R {
        let RemovedValue::Shared(shared) = removal.value() else { unreachable!("it is shared") };
        let value = Arc::clone(&shared.value);
        visit(removal.0, value.get())
    }
}

impl<T> RemovedAs<T> for kind::PerChunk {
    type Value = ();

    fn show<R>(removal: Removal, visit: impl FnOnce(&mut EntityManager, &()) -> R) -> R {
        visit(removal.0, &())
    }
}
