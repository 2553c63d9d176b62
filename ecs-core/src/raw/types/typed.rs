//! Packing a [`Field`] that need not be a component.

use std::any::TypeId;
use std::cell::RefCell;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Deref;
use std::rc::Rc;

use super::field::Field;
use super::packing::{InvalidBytes, Packing};
use super::{Bytes, bytes_of};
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

    pub(crate) fn pack(&self, value: &T, packed: &mut Vec<u8>) {
        // SAFETY: the bytes are one `T`, and the packing is that of `T`.
        unsafe { self.0.pack(bytes_of(value), packed) }
    }

    pub(crate) fn unpack(&self, packed: &[u8]) -> Result<T, InvalidBytes> {
        let mut value = MaybeUninit::<T>::zeroed();
        self.0.unpack_one(packed, bytes_of_uninit(&mut value))?;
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
            self.0.map_ids_in_memory(bytes_of_uninit(&mut copy), mapping);
            *value = copy.assume_init();
        }
    }
}

fn bytes_of_uninit<T>(value: &mut MaybeUninit<T>) -> &mut Bytes {
    // SAFETY: a `MaybeUninit` may hold any bytes, and the slice borrows all of it.
    unsafe { std::slice::from_raw_parts_mut(value.as_mut_ptr().cast(), size_of::<T>()) }
}

impl<T> Deref for FieldPacking<T> {
    type Target = Packing;

    fn deref(&self) -> &Packing {
        &self.0
    }
}
