//! What the engine does with a value whose Rust type it does not know.

use std::any::Any;
use std::ptr::NonNull;

use super::component::AnyComponent;
use crate::remapping::Remapping;

/// A managed value outside any row.
pub(crate) type Boxed = Box<dyn Any + Send + Sync>;

/// Takes two aligned, valid values of its type.
pub(crate) type Equality = unsafe fn(NonNull<u8>, NonNull<u8>) -> bool;

/// # Safety
/// Both addresses lead to a `T` that nobody writes.
pub(super) unsafe fn equal_as<T: PartialEq>(a: NonNull<u8>, b: NonNull<u8>) -> bool {
    // SAFETY: the caller's promise.
    unsafe { a.cast::<T>().as_ref() == b.cast::<T>().as_ref() }
}

/// What the derive has found out about a managed type.
#[derive(Clone, Copy, Debug, Default)]
pub struct ManagedInfo {
    /// `None` if its values hold no ids or containers.
    pub(crate) map_ids: Option<fn(&mut dyn Any, &mut Remapping<'_>)>,
    pub(crate) default: Option<fn() -> Boxed>,
    /// Its `StateCodec`, if it is state. That type belongs to a layer above this one.
    pub(crate) state: Option<&'static (dyn Any + Send + Sync)>,
}

/// Each takes the aligned address of a row of its managed type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ManagedOps {
    /// Moves the value out. It runs none of the user's code, and the row is invalid afterwards.
    pub(crate) take: unsafe fn(NonNull<u8>) -> Boxed,
    /// Moves a value into a row that holds none.
    pub(crate) put: unsafe fn(NonNull<u8>, Boxed),
    /// `None` if the type cannot be cloned.
    pub(crate) clone: unsafe fn(NonNull<u8>) -> Option<Boxed>,
    pub(crate) erase: fn(NonNull<u8>) -> NonNull<dyn Any>,
    pub(crate) info: ManagedInfo,
}

impl ManagedOps {
    pub(super) fn of<T: AnyComponent>() -> Self {
        Self {
            // SAFETY: the caller gives the value up.
            take: |row| Box::new(unsafe { row.cast::<T>().read() }),
            put: |row, value| {
                let value = value.downcast::<T>().expect("it was boxed as this type");
                // SAFETY: the caller gives a row of `T`.
                unsafe { row.cast::<T>().write(*value) }
            },
            // SAFETY: the caller gives a valid `T` that nobody writes.
            clone: |row| Some(Box::new(T::CLONE?(unsafe { row.cast::<T>().as_ref() }))),
            erase: |row| row.cast::<T>(),
            info: T::managed_info(),
        }
    }
}
