//! Packing a [`Field`] that need not be a component.

use std::any::TypeId;
use std::cell::RefCell;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Deref;
use std::rc::Rc;
use std::slice;

use super::field::Field;
use super::packing::{InvalidBytes, Packing};
use super::{Bytes, bytes_of_slice};
use crate::map::Map;
use crate::remapping::IdMapping;

/// The packing of `T`, which each thread works out once.
pub(crate) struct FieldPacking<T>(Rc<Packing>, PhantomData<fn(T) -> T>);

impl<T: Field> FieldPacking<T> {
    pub(crate) fn get() -> Self {
        thread_local! {
            static KNOWN: RefCell<Map<TypeId, Rc<Packing>>> = RefCell::default();
        }
        let known = KNOWN.try_with(|known| known.borrow().get(&TypeId::of::<T>()).cloned());
        let packing = known.ok().flatten().unwrap_or_else(|| {
            let packing = Rc::new(Packing::new(&T::field_type(), size_of::<T>()));
            _ = KNOWN
                .try_with(|known| known.borrow_mut().insert(TypeId::of::<T>(), packing.clone()));
            packing
        });
        Self(packing, PhantomData)
    }

    /// The values' packed form, if that is how they lie in memory.
    pub(crate) fn as_packed<'a>(&self, values: &'a [T]) -> Option<&'a [u8]> {
        // SAFETY: the bytes are whole `T`s, and the packing is that of `T`.
        unsafe { self.0.as_packed(bytes_of_slice(values)) }
    }

    pub(crate) fn pack(&self, values: &[T], packed: &mut Vec<u8>) {
        // SAFETY: the bytes are whole `T`s, and the packing is that of `T`.
        unsafe { self.0.pack(bytes_of_slice(values), packed) }
    }

    /// Checks `count` packed values.
    pub(crate) fn unpack_many(&self, packed: &[u8], count: usize) -> Result<Vec<T>, InvalidBytes> {
        if self.size.checked_mul(count) != Some(packed.len()) {
            return Err(InvalidBytes);
        }
        let mut values = Vec::<T>::with_capacity(count);
        self.0.unpack_into(packed, bytes_of_uninit(&mut values.spare_capacity_mut()[..count]))?;
        // SAFETY: so many values were written that are valid by the table, and so valid `T`s (T1).
        unsafe { values.set_len(count) };
        Ok(values)
    }

    pub(crate) fn unpack(&self, packed: &[u8]) -> Result<T, InvalidBytes> {
        let mut value = MaybeUninit::<T>::zeroed();
        self.0.unpack_one(packed, bytes_of_uninit(slice::from_mut(&mut value)))?;
        // SAFETY: the bytes are one value that is valid by the table, and so a valid `T` (T1).
        Ok(unsafe { value.assume_init() })
    }

    /// The zero value or, for a type that has none, some other valid one.
    pub(crate) fn blank(&self) -> T {
        self.unpack(&self.0.packed_blank()).expect("a blank value is valid")
    }

    pub(super) fn map_ids(&self, value: &mut T, mapping: &mut dyn IdMapping) {
        let mut copy = MaybeUninit::new(*value);
        // SAFETY: the bytes are one `T` and the packing is that of `T`, so they stay one (T1).
        unsafe {
            self.0.map_ids_in_memory(bytes_of_uninit(slice::from_mut(&mut copy)), mapping);
            *value = copy.assume_init();
        }
    }
}

fn bytes_of_uninit<T>(values: &mut [MaybeUninit<T>]) -> &mut Bytes {
    // SAFETY: a `MaybeUninit` may hold any bytes, and the slice borrows all of them.
    unsafe { slice::from_raw_parts_mut(values.as_mut_ptr().cast(), size_of_val(values)) }
}

impl<T> Deref for FieldPacking<T> {
    type Target = Packing;

    fn deref(&self) -> &Packing {
        &self.0
    }
}
