//! A [`Field`] is state by its table.

use std::any::Any;

use super::handles::{HandleCollector, Holds};
use super::hasher::StateHasher;
use super::values::State;
use crate::id::Entity;
use crate::raw::{Field, FieldPacking, zeroed};
use crate::remapping::{IdMapping, Remapping};
use crate::schema::value::{Mismatch, Value};

impl<T: Field> State for T {
    fn to_state(&self) -> Value {
        let (packing, mut packed) = (FieldPacking::<T>::get(), Vec::new());
        packing.pack(self, &mut packed);
        Value::unpack(&packing.table, &packed).expect("a `T` is valid by its table")
    }

    fn from_state(value: &Value) -> Result<Self, Mismatch> {
        let (packing, mut packed) = (FieldPacking::<T>::get(), Vec::new());
        value.pack(&packing.table, packing.size, &mut packed)?;
        Ok(packing.unpack(&packed).expect("it was packed by this table"))
    }

    fn blank_state() -> Self {
        zeroed()
    }

    fn hash_state(&self, hasher: &mut StateHasher<'_>) {
        let packing = FieldPacking::<T>::get();
        hasher.packed(&packing, |packed| packing.pack(self, packed));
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
