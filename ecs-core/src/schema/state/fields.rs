//! A [`Field`] is state by its table.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::ptr::NonNull;
use std::rc::Rc;

use super::handles::{HandleCollector, Holds};
use super::hasher::StateHasher;
use super::values::State;
use crate::id::Entity;
use crate::map::Map;
use crate::raw::{Field, Packing};
use crate::remapping::{IdMapping, Remapping};
use crate::schema::value::{Mismatch, Value};

impl<T: Field> State for T {
    fn to_state(&self) -> Value {
        let (packing, mut packed) = (packing_of::<T>(), Vec::new());
        // SAFETY: the packing is `T`'s, and the value is borrowed.
        unsafe { packing.pack(NonNull::from(self).cast(), 1, &mut packed) };
        Value::unpack(&packing.table, &packed).expect("a `T` is valid by its table")
    }

    fn from_state(value: &Value) -> Result<Self, Mismatch> {
        let (packing, mut packed, mut bytes) = (packing_of::<T>(), Vec::new(), Vec::new());
        value.pack(&packing.table, packing.size, &mut packed)?;
        packing.unpack(&packed, 1, &mut bytes).expect("it was packed by this table");
        // SAFETY: `unpack` gave one valid value of `T`.
        Ok(unsafe { bytes.as_ptr().cast::<T>().read_unaligned() })
    }

    fn blank_state() -> Self {
        // SAFETY: zero is valid for a `Field`.
        unsafe { std::mem::zeroed() }
    }

    fn hash_state(&self, hasher: &mut StateHasher<'_>) {
        let packing = packing_of::<T>();
        // SAFETY: the packing is `T`'s, and the value is borrowed.
        hasher.packed(&packing, |packed| unsafe {
            packing.pack(NonNull::from(self).cast(), 1, packed)
        });
    }

    fn describe(holds: &mut Holds) {
        holds.ids |= T::HAS_IDS;
    }

    fn visit_handles(&self, _: &mut HandleCollector) {}

    fn map_ids(&mut self, mapping: &mut Remapping<'_>) {
        if let Some(entity) = (self as &mut dyn Any).downcast_mut::<Entity>() {
            *entity = mapping.entity(*entity);
        } else if T::HAS_IDS {
            let mut value = self.to_state();
            value.map_ids(mapping);
            *self = Self::from_state(&value).expect("only its ids have changed");
        }
    }
}

/// Kept, since a collection asks once for each element.
fn packing_of<T: Field>() -> Rc<Packing> {
    thread_local! {
        static KNOWN: RefCell<Map<TypeId, Rc<Packing>>> = RefCell::default();
    }
    let known = KNOWN.try_with(|known| known.borrow().get(&TypeId::of::<T>()).cloned());
    known.ok().flatten().unwrap_or_else(|| {
        let packing = Rc::new(Packing::new(&T::field_type(), size_of::<T>()));
        _ = KNOWN
            .try_with(|known| known.borrow_mut().insert(TypeId::of::<T>(), Rc::clone(&packing)));
        packing
    })
}
