//! A [`Field`](crate::Field) is state by its table.

use std::num::NonZero;
use std::time::Duration;

use crate::id::{Entity, EntityArchetype};
use crate::schema::value::{Mismatch, Value};

/// The methods of [`State`](crate::State) for a [`Field`](trait@crate::Field).
#[allow(missing_docs, reason = "they are those of `State`")]
pub mod by_table {
    use crate::raw::{Field, FieldPacking, map_ids_in};
    use crate::remapping::Remapping;
    use crate::schema::state::lists::may_pack;
    use crate::schema::state::{Holds, State, StateHasher, Unpacker};
    use crate::schema::value::{MOST_UNPACKED_ELEMENTS, Mismatch, Value};

    pub fn to_state<T: Field>(field: &T) -> Value {
        let (packing, mut packed) = (FieldPacking::<T>::get(), Vec::new());
        packing.pack(std::slice::from_ref(field), &mut packed);
        let is_long = packing.size > MOST_UNPACKED_ELEMENTS && may_pack();
        let unpack = if is_long { Value::unpack_but_lists } else { Value::unpack };
        unpack(&packing.table, &packed).expect("a `T` is valid by its table")
    }

    pub fn from_state<T: Field>(value: &Value) -> Result<T, Mismatch> {
        let (packing, mut packed) = (FieldPacking::<T>::get(), Vec::new());
        value.pack(&packing.table, packing.size, &mut packed)?;
        packing.unpack(&packed).map_err(|_| Mismatch::out_of_range(value))
    }

    pub fn blank_state<T: Field>() -> T {
        FieldPacking::get().blank()
    }

    pub fn hash_state<T: Field>(field: &T, hasher: &mut StateHasher<'_>) {
        hasher.fields(std::slice::from_ref(field));
    }

    #[inline]
    pub fn hash_slice<T: Field + State>(fields: &[T], hasher: &mut StateHasher<'_>) {
        // A few numbers are hashed sooner than their table is found.
        match fields.len() {
            ..8 => fields.iter().for_each(|field| field.hash_state(hasher)),
            _ => hasher.fields(fields),
        }
    }

    pub fn unpack_state<T: Field>(bytes: &mut Unpacker<'_>) -> Option<T> {
        bytes.field()
    }

    pub fn unpack_vec<T: Field>(count: usize, bytes: &mut Unpacker<'_>) -> Option<Vec<T>> {
        bytes.fields(count)
    }

    pub fn describe<T: Field>(holds: &mut Holds) {
        holds.ids |= T::HAS_IDS;
    }

    pub fn map_ids<T: Field>(field: &mut T, mapping: &mut Remapping<'_>) {
        map_ids_in(field, mapping);
    }
}

/// The body of `impl State` for a [`Field`](crate::Field). A blanket impl would overlap those of
/// options, tuples and arrays.
#[doc(hidden)]
#[macro_export]
macro_rules! __state_by_table {
    () => {
        #[inline]
        fn to_state(&self) -> $crate::Value {
            $crate::__private::by_table::to_state(self)
        }

        #[inline]
        fn from_state(value: &$crate::Value) -> ::core::result::Result<Self, $crate::Mismatch> {
            $crate::__private::by_table::from_state(value)
        }

        #[inline]
        fn blank_state() -> Self {
            $crate::__private::by_table::blank_state()
        }

        #[inline]
        fn hash_state(&self, hasher: &mut $crate::StateHasher<'_>) {
            $crate::__private::by_table::hash_state(self, hasher);
        }

        #[inline]
        fn unpack_state(
            bytes: &mut $crate::__private::Unpacker<'_>,
        ) -> ::core::option::Option<Self> {
            $crate::__private::by_table::unpack_state(bytes)
        }

        $crate::__state_by_table!(but_for_single_values);
    };
    (but_for_single_values) => {
        const IS_BY_HAND: bool = false;

        #[inline]
        fn hash_slice(values: &[Self], hasher: &mut $crate::StateHasher<'_>) {
            $crate::__private::by_table::hash_slice(values, hasher);
        }

        #[inline]
        fn unpack_vec(
            count: usize,
            bytes: &mut $crate::__private::Unpacker<'_>,
        ) -> ::core::option::Option<::std::vec::Vec<Self>> {
            $crate::__private::by_table::unpack_vec(count, bytes)
        }

        #[inline]
        fn form() -> $crate::__private::Form {
            $crate::__private::Form::Table(<Self as $crate::Field>::field_type())
        }

        #[inline]
        fn describe(holds: &mut $crate::__private::Holds) {
            $crate::__private::by_table::describe::<Self>(holds);
        }

        #[inline]
        fn visit_handles(&self, _: &mut $crate::__private::HandleCollector) {}

        #[inline]
        fn map_ids(&mut self, mapping: &mut $crate::Remapping<'_>) {
            $crate::__private::by_table::map_ids(self, mapping);
        }
    };
}

macro_rules! state_by_table {
    ($($field:ty),+) => {$(
        impl crate::State for $field {
            __state_by_table!();
        }
    )+};
}

state_by_table!((), char, Duration, EntityArchetype);

/// The commonest fields are converted without their tables, to the same values and bytes. Each is
/// held in the `$variant` of a `Value` as a `$wide`.
macro_rules! scalar {
    (
        $scalar:ty as $wide:ty, $variant:ident,
        |$own:ident, $hasher:pat_param| $to_bytes:expr, |$bytes:ident| $unpack:expr
    ) => {
        impl crate::State for $scalar {
            #[inline]
            fn to_state(&self) -> Value {
                Value::$variant(*self as $wide)
            }

            #[inline]
            fn from_state(value: &Value) -> Result<Self, Mismatch> {
                let own =
                    if let &Value::$variant(own) = value { Self::try_from(own).ok() } else { None };
                own.map_or_else(|| by_table::from_state(value), Ok)
            }

            #[inline]
            fn blank_state() -> Self {
                Self::default()
            }

            #[inline]
            fn hash_state(&self, hasher: &mut crate::StateHasher<'_>) {
                let ($own, $hasher) = (*self as $wide, &*hasher);
                let bytes = $to_bytes;
                hasher.bytes(&bytes);
            }

            #[inline]
            fn unpack_state($bytes: &mut super::Unpacker<'_>) -> Option<Self> {
                Self::try_from($unpack?).ok()
            }

            __state_by_table!(but_for_single_values);
        }
    };
}

scalar!(bool as bool, Bool, |own, _| [u8::from(own)], |bytes| bytes.flag());
scalar!(
    Entity as Entity,
    Entity,
    |own, hasher| if hasher.is_portable() { own.or_stray() } else { own }.to_packed(),
    |bytes| bytes.array().map(Entity::from_packed)
);

macro_rules! floats {
    ($($float:ty: $variant:ident),+) => {$(
        scalar!(
            $float as $float,
            $variant,
            |own, hasher| if own.is_nan() && hasher.is_portable() { [u8::MAX; _] } else { own.to_le_bytes() },
            |bytes| bytes.array().map(Self::from_le_bytes)
        );
    )+};
}

floats!(f32: F32, f64: F64);

macro_rules! integers {
    ($($integer:ty as $wide:ty: $variant:ident),+) => {$(
        scalar!(
            $integer as $wide,
            $variant,
            |own, _| own.to_le_bytes(),
            |bytes| bytes.array().map(<$wide>::from_le_bytes)
        );

        state_by_table!(NonZero<$integer>);
    )+};
}

integers!(u8 as u8: U8, u16 as u16: U16, u32 as u32: U32, u64 as u64: U64, u128 as u128: U128);
integers!(i8 as i8: I8, i16 as i16: I16, i32 as i32: I32, i64 as i64: I64, i128 as i128: I128);
integers!(usize as u64: U64, isize as i64: I64);

#[cfg(any(feature = "glam", feature = "glam-033"))]
macro_rules! glam_state {
    ($glam:ident) => {
        const _: () = {
            use $glam::*;
            state_by_table!(
                Vec2, DVec2, IVec2, UVec2, I64Vec2, U64Vec2, I16Vec2, U16Vec2, I8Vec2, U8Vec2
            );
            state_by_table!(
                Vec3, DVec3, IVec3, UVec3, I64Vec3, U64Vec3, I16Vec3, U16Vec3, I8Vec3, U8Vec3
            );
            state_by_table!(
                Vec4, DVec4, IVec4, UVec4, I64Vec4, U64Vec4, I16Vec4, U16Vec4, I8Vec4, U8Vec4
            );
            state_by_table!(
                Quat, DQuat, Mat2, DMat2, Mat3, DMat3, Mat4, DMat4, Vec3A, Mat3A, Affine3A
            );
        };
    };
}

#[cfg(feature = "glam")]
glam_state!(glam);
#[cfg(feature = "glam-033")]
glam_state!(glam_033);
