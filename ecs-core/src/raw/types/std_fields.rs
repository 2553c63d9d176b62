//! Options, tuples and the standard library's small types as fields (G1).

use std::mem::offset_of;
use std::num::NonZero;
use std::time::Duration;

use super::conversion::{Convert, PackedParts, Parts, converted_field};
use super::field::{Field, FieldInfo, FieldType};
use super::nominal::NominalLayout;

converted_field!([T: Field] Option<T>,
    counts_as: NominalLayout::data_enum(&[&[], &[T::NOMINAL]]), has_ids: T::HAS_IDS);

impl<T: Field> Convert for Option<T> {
    fn table() -> FieldType {
        FieldType::option(&T::field_type())
    }

    fn split(&mut self, parts: &mut Parts<'_>) {
        parts.variant(self.is_some().into(), 2);
        self.iter_mut().for_each(|inner| parts.field(inner));
    }

    fn join(parts: &mut PackedParts<'_>) -> Option<Self> {
        match parts.variant(2)? {
            0 => Some(None),
            1 => parts.field().map(Some),
            _ => None,
        }
    }
}

/// Implements `Field` for a type that is packed as another, which has no ids.
macro_rules! packed_as {
    ($field:ty as $packed:ty, table: $table:expr, $to:expr, $from:expr) => {
        converted_field!([] $field, counts_as: <$packed>::NOMINAL, has_ids: false);

        impl Convert for $field {
            #[inline]
            fn table() -> FieldType {
                $table
            }

            #[inline]
            fn split(&mut self, parts: &mut Parts<'_>) {
                let to: fn(Self) -> $packed = $to;
                parts.field(&mut to(*self));
            }

            #[inline]
            fn join(parts: &mut PackedParts<'_>) -> Option<Self> {
                parts.field::<$packed>().and_then($from)
            }
        }
    };
}

packed_as!(char as u32, table: FieldType::Char, u32::from, char::from_u32);
packed_as!(usize as u64, table: u64::field_type(), |own| own as u64, |wide| wide.try_into().ok());
packed_as!(isize as i64, table: i64::field_type(), |own| own as i64, |wide| wide.try_into().ok());

packed_as!(Duration as (u64, u32),
    table: FieldType::named(&[("secs", u64::field_type()), ("nanos", u32::field_type())]),
    |own| (own.as_secs(), own.subsec_nanos()),
    |(secs, nanos)| (nanos < 1_000_000_000).then(|| Duration::new(secs, nanos)));

macro_rules! non_zero_fields {
    ($($integer:ty),+) => {$(
        packed_as!(NonZero<$integer> as $integer,
            table: FieldType::NonZero(Box::new(<$integer>::field_type())), NonZero::get, NonZero::new);
    )+};
}

non_zero_fields!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);

macro_rules! tuple_fields {
    ($($member:ident $place:tt),*) => {
        // SAFETY: the table has each member with its own table, at the offset that the compiler gives.
        unsafe impl<$($member: Field),*> Field for ($($member,)*) {
            const NOMINAL: NominalLayout = NominalLayout::rust_struct(&[$($member::NOMINAL),*]);
            const HAS_IDS: bool = false $(|| $member::HAS_IDS)*;
            const IS_ZEROED: bool = true $(&& $member::IS_ZEROED)*;

            #[inline]
            fn field_type() -> FieldType {
                FieldType::Struct(vec![$(
                    FieldInfo::new(stringify!($place), offset_of!(Self, $place), $member::field_type())
                ),*])
            }
        }
    };
}

tuple_fields!();
ashlar_jobs::for_each_tuple!(tuple_fields);
