//! What the engine does with a value whose Rust type it does not know.

use std::any::Any;

use super::component::AnyComponent;
use super::detached::Detached;
use crate::eq_hash::EqHasher;
use crate::remapping::Remapping;

/// A managed value outside any row.
pub(crate) type Boxed = Box<dyn Any + Send + Sync>;

/// How a shared type's values are compared. Each takes aligned, valid values that nobody writes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Equality {
    pub(in crate::raw) equal: unsafe fn(*const u8, *const u8) -> bool,
    pub(in crate::raw) hash: unsafe fn(*const u8) -> u64,
}

impl Equality {
    pub(super) fn of<T: AnyComponent + PartialEq>() -> Self {
        Self {
            // SAFETY: the caller gives two values of `T` to read.
            equal: |a, b| unsafe { *a.cast::<T>() == *b.cast::<T>() },
            hash: |value| {
                // SAFETY: the caller gives a value of `T` to read.
                EqHasher::run(|hasher| unsafe { &*value.cast::<T>() }.hash_shared(hasher))
            },
        }
    }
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
    pub(in crate::raw) take: unsafe fn(*mut u8) -> Detached,
    /// The same, to the end of a list. That spares copying the value twice.
    pub(in crate::raw) take_into: unsafe fn(*mut u8, &mut Vec<Detached>),
    /// Moves a value into a row that holds none. Panics first if the value is of another type.
    pub(in crate::raw) put: unsafe fn(*mut u8, Boxed),
    /// The same for a value that is taken out of an `Option`, so that it needs no box.
    pub(in crate::raw) put_from_option: unsafe fn(*mut u8, &mut dyn Any),
    pub(in crate::raw) erase: fn(*mut u8) -> *mut (dyn Any + Send + Sync),
    /// Clones so many adjacent rows, which nobody writes. `None` if the type cannot be cloned.
    #[cfg(feature = "snapshot")]
    pub(in crate::raw) clone_rows: unsafe fn(*const u8, usize) -> Option<Box<dyn ManagedVec>>,
    pub(crate) info: ManagedInfo,
}

/// The values of a managed column, outside their chunk.
#[cfg(feature = "snapshot")]
pub(in crate::raw) trait ManagedVec: Send + Sync {
    fn len(&self) -> usize;

    /// `None` if the type cannot be cloned.
    fn try_clone(&self) -> Option<Box<dyn ManagedVec>>;

    /// It runs none of the user's code.
    ///
    /// # Safety
    /// As many rows of its type begin at `first`, and hold no value.
    unsafe fn move_to(self: Box<Self>, first: *mut u8);
}

#[cfg(feature = "snapshot")]
fn clone_all<T: AnyComponent>(values: &[T]) -> Option<Box<dyn ManagedVec>> {
    // An archetype may keep an empty chunk, which any type can copy.
    let clones =
        if values.is_empty() { Vec::new() } else { values.iter().map(T::CLONE?).collect() };
    Some(Box::new(clones))
}

#[cfg(feature = "snapshot")]
impl<T: AnyComponent> ManagedVec for Vec<T> {
    fn len(&self) -> usize {
        self.len()
    }

    fn try_clone(&self) -> Option<Box<dyn ManagedVec>> {
        clone_all(self)
    }

    unsafe fn move_to(mut self: Box<Self>, first: *mut u8) {
        // SAFETY: the caller gives rows for the values, which the list then forgets.
        unsafe {
            first.cast::<T>().copy_from_nonoverlapping(self.as_ptr(), Vec::len(&self));
            self.set_len(0);
        }
    }
}

impl ManagedOps {
    pub(super) fn of<T: AnyComponent>() -> Self {
        Self {
            // SAFETY: the caller gives a valid `T`, and does not use it again.
            take: |row| Detached::new(unsafe { row.cast::<T>().read() }),
            take_into: |row, list| {
                list.reserve(1);
                // SAFETY: the caller gives a valid `T`, and does not use it again.
                list.push(Detached::new(unsafe { row.cast::<T>().read() }));
            },
            put: |row, value| {
                let value = value.downcast::<T>().expect("a managed value is of its column's type");
                // SAFETY: the caller gives a row of `T` to write.
                unsafe { row.cast::<T>().write(*value) }
            },
            put_from_option: |row, option| {
                let value = option.downcast_mut().and_then(Option::<T>::take);
                // SAFETY: the caller gives a row of `T` to write.
                unsafe {
                    row.cast::<T>().write(value.expect("a value of the column's type is given"))
                }
            },
            erase: |row| row.cast::<T>(),
            #[cfg(feature = "snapshot")]
            // SAFETY: the caller gives so many values of `T` to read.
            clone_rows: |first, len| clone_all::<T>(unsafe { std::slice::from_raw_parts(first.cast(), len) }),
            info: T::managed_info(),
        }
    }
}
