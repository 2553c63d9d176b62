//! Packing a [`Field`] that need not be a component.

use std::any::TypeId;
use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::Deref;
use std::rc::Rc;

use super::slice::bytes_of;
use crate::map::Map;
use crate::raw::types::{Field, InvalidBytes, Packing};

pub(crate) fn zeroed<T: Field>() -> T {
    // SAFETY: zero is valid for a `Field` (T1).
    unsafe { std::mem::zeroed() }
}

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
        let bytes = self.0.unpack(packed, 1)?;
        // SAFETY: the bytes are one value that is valid by the table, and so a valid `T` (T1).
        Ok(unsafe { bytes.as_ptr().cast::<T>().read_unaligned() })
    }
}

impl<T> Deref for FieldPacking<T> {
    type Target = Packing;

    fn deref(&self) -> &Packing {
        &self.0
    }
}
