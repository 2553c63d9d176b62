//! Boxes, tuples and arrays of state.

use super::form::Form;
use super::handles::{HandleCollector, Holds};
use super::hasher::StateHasher;
use super::lists::{elements_of, packed_list};
use super::unpacker::Unpacker;
use super::values::{State, check_memory, element};
use crate::remapping::Remapping;
use crate::schema::memory_limit;
use crate::schema::value::{MOST_UNPACKED_ELEMENTS, Mismatch, Value};

/// It is saved as what it holds, so a field can be boxed without a migration.
impl<T: State> State for Box<T> {
    const IS_BY_HAND: bool = false;

    fn to_state(&self) -> Value {
        memory_limit::charge(size_of::<T>());
        T::to_part(self)
    }

    fn from_state(value: &Value) -> Result<Self, Mismatch> {
        check_memory(size_of::<T>(), value)?;
        T::box_from_part(value)
    }

    fn blank_state() -> Self {
        memory_limit::charge(size_of::<T>());
        Self::new(T::blank_state())
    }

    fn hash_state(&self, hasher: &mut StateHasher<'_>) {
        hasher.will_allocate(size_of::<T>());
        T::hash_state(self, hasher);
    }

    fn unpack_state(bytes: &mut Unpacker<'_>) -> Option<Self> {
        memory_limit::charge(size_of::<T>()).then(|| T::unpack_box(bytes))?
    }

    fn form() -> Form {
        T::form()
    }

    fn describe(holds: &mut Holds) {
        T::describe(holds);
    }

    fn visit_handles(&self, collector: &mut HandleCollector) {
        T::visit_handles(self, collector);
    }

    fn map_ids(&mut self, mapping: &mut Remapping<'_>) {
        T::map_ids(self, mapping);
    }
}

fn not_a_list_of(len: usize, found: &Value) -> Mismatch {
    Mismatch::new(&format!("a list of {len}"), found)
}

impl<T: State, const N: usize> State for [T; N] {
    const IS_BY_HAND: bool = false;

    fn to_state(&self) -> Value {
        let packed = packed_list::<T>(N, |hasher| self.hash_state(hasher));
        packed.unwrap_or_else(|| Value::List(self.iter().map(T::to_part).collect()))
    }

    fn from_state(value: &Value) -> Result<Self, Mismatch> {
        Self::box_from_part(value).map(|array| *array)
    }

    fn box_from_part(value: &Value) -> Result<Box<Self>, Mismatch> {
        if value.list_len() != Some(N) {
            return Err(not_a_list_of(N, value));
        }
        elements_of(value)?.try_into().map_err(|_| not_a_list_of(N, value))
    }

    fn blank_state() -> Self {
        std::array::from_fn(|_| T::blank_state())
    }

    fn hash_state(&self, hasher: &mut StateHasher<'_>) {
        T::hash_slice(self, hasher);
    }

    fn hash_slice(values: &[Self], hasher: &mut StateHasher<'_>) {
        match size_of::<T>() {
            // There may be too many of those to flatten.
            0 => values.iter().for_each(|value| value.hash_state(hasher)),
            _ => T::hash_slice(values.as_flattened(), hasher),
        }
    }

    fn unpack_state(bytes: &mut Unpacker<'_>) -> Option<Self> {
        if N > MOST_UNPACKED_ELEMENTS {
            return Self::unpack_box(bytes).map(|array| *array);
        }
        let mut is_valid = true;
        let array = std::array::from_fn(|_| {
            T::unpack_state(bytes).unwrap_or_else(|| {
                is_valid = false;
                T::blank_state()
            })
        });
        is_valid.then_some(array)
    }

    fn unpack_box(bytes: &mut Unpacker<'_>) -> Option<Box<Self>> {
        T::unpack_vec(N, bytes)?.try_into().ok()
    }

    fn form() -> Form {
        Form::List(T::form, Some(N))
    }

    fn describe(holds: &mut Holds) {
        T::describe(holds);
    }

    fn visit_handles(&self, collector: &mut HandleCollector) {
        self.iter().for_each(|element| element.visit_handles(collector));
    }

    fn map_ids(&mut self, mapping: &mut Remapping<'_>) {
        self.iter_mut().for_each(|element| element.map_ids(mapping));
    }
}

/// One of a tuple's `len` members. A tuple that was saved in a plain component is a struct.
fn member<T: State>(tuple: &Value, place: usize, len: usize) -> Result<T, Mismatch> {
    let found = match tuple {
        Value::List(members) if members.len() == len => members.get(place),
        Value::Struct(members) if members.len() == len => tuple.field(&place.to_string()),
        _ => None,
    };
    element(place, found.ok_or_else(|| not_a_list_of(len, tuple))?)
}

macro_rules! tuple_state {
    ($($member:ident $place:tt),+) => {
        impl<$($member: State),+> State for ($($member,)+) {
            const IS_BY_HAND: bool = false;

            fn to_state(&self) -> Value {
                Value::List(vec![$(self.$place.to_part()),+])
            }

            fn from_state(value: &Value) -> Result<Self, Mismatch> {
                let len = [$($place),+].len();
                Ok(($(member(value, $place, len)?,)+))
            }

            fn blank_state() -> Self {
                ($($member::blank_state(),)+)
            }

            fn hash_state(&self, hasher: &mut StateHasher<'_>) {
                $(self.$place.hash_state(hasher);)+
            }

            fn unpack_state(bytes: &mut Unpacker<'_>) -> Option<Self> {
                Some(($($member::unpack_state(bytes)?,)+))
            }

            fn form() -> Form {
                Form::Tuple(vec![$($member::form),+])
            }

            fn describe(holds: &mut Holds) {
                $($member::describe(holds);)+
            }

            fn visit_handles(&self, collector: &mut HandleCollector) {
                $(self.$place.visit_handles(collector);)+
            }

            fn map_ids(&mut self, mapping: &mut Remapping<'_>) {
                $(self.$place.map_ids(mapping);)+
            }
        }
    };
}

ashlar_jobs::for_each_tuple!(tuple_state);
