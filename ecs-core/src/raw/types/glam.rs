//! glam's types as fields. Their tables name their parts, so a save loads into a struct of one's own
//! that has the same.
//!
//! glam does not say what the fourth lane of a `Vec3A` is, so the types that hold one are converted.

use super::conversion::{Convert, PackedParts, Parts, converted_field};
use super::field::{Field, FieldInfo, FieldType};
use super::nominal::NominalLayout;
use crate::eq_hash::{EqHash, EqHasher};

/// glam's `==` compares these parts.
macro_rules! hash_parts {
    (@one [$($name:ident)+] $whole:ident) => {
        impl EqHash for $whole {
            #[inline]
            fn eq_hash(&self, hasher: &mut EqHasher) {
                $(self.$name.eq_hash(hasher);)+
            }
        }
    };
    ($names:tt $($whole:ident)+) => {
        $(hash_parts!(@one $names $whole);)+
    };
}

macro_rules! side_by_side {
    ([$($name:ident)+] $($whole:ident $((align $align:literal))? of $part:ty),+) => {
        side_by_side!(@each [$(stringify!($name)),+], $($whole, $part, [$($align)?]),+);
        hash_parts!([$($name)+] $($whole)+);
    };
    (@each $names:expr, $($whole:ident, $part:ty, [$($align:literal)?]),+) => {$(
        const _: () = assert!(size_of::<$whole>() == $names.len() * size_of::<$part>());

        // SAFETY: glam lays these parts out in this order, with or without SIMD, and by the assertion
        // there is no padding. Any bits are valid for them.
        unsafe impl Field for $whole {
            // As with glam's default features. `scalar-math` and `cuda` change the real alignment.
            const NOMINAL: NominalLayout = <$part>::NOMINAL.array($names.len())$(.aligned($align))?;
            const HAS_IDS: bool = false;
            const IS_ZEROED: bool = true;

            fn field_type() -> FieldType {
                fields_of::<$part>(&$names)
            }
        }
    )+};
}

fn fields_of<Part: Field>(names: &[&str]) -> FieldType {
    let field = |(place, name): (usize, &&str)| {
        FieldInfo::new(name, place * size_of::<Part>(), Part::field_type())
    };
    FieldType::Struct(names.iter().enumerate().map(field).collect())
}

/// For a type that is packed as its public fields, and that `$new` makes from them.
macro_rules! by_parts {
    ($whole:ident = $new:expr, [$($name:ident: $part:ty),+]) => {
        converted_field!([] $whole,
            counts_as: NominalLayout::rust_struct(&[$(<$part>::NOMINAL),+]).aligned(16), has_ids: false);

        hash_parts!([$($name)+] $whole);

        impl Convert for $whole {
            #[inline]
            fn table() -> FieldType {
                FieldType::named(&[$((stringify!($name), <$part>::field_type())),+])
            }

            #[inline]
            fn split(&mut self, parts: &mut Parts<'_>) {
                $(parts.field(&mut self.$name);)+
            }

            #[inline]
            fn join(parts: &mut PackedParts<'_>) -> Option<Self> {
                let new = $new;
                Some(new($(parts.field::<$part>()?),+))
            }
        }
    };
}

macro_rules! fields_of_version {
    ($glam:ident) => {
        const _: () = {
            use $glam::*;
            side_by_side!([x y] Vec2 of f32, DVec2 of f64, IVec2 of i32, UVec2 of u32, I64Vec2 of i64, U64Vec2 of u64);
            side_by_side!([x y] I16Vec2 of i16, U16Vec2 of u16, I8Vec2 of i8, U8Vec2 of u8);
            side_by_side!([x y z] Vec3 of f32, DVec3 of f64, IVec3 of i32, UVec3 of u32, I64Vec3 of i64, U64Vec3 of u64);
            side_by_side!([x y z] I16Vec3 of i16, U16Vec3 of u16, I8Vec3 of i8, U8Vec3 of u8);
            side_by_side!([x y z w] Vec4 (align 16) of f32, DVec4 of f64, IVec4 of i32, UVec4 of u32, I64Vec4 of i64, U64Vec4 of u64);
            side_by_side!([x y z w] I16Vec4 of i16, U16Vec4 of u16, I8Vec4 of i8, U8Vec4 of u8, Quat (align 16) of f32, DQuat of f64);
            side_by_side!([x_axis y_axis] Mat2 (align 16) of Vec2, DMat2 of DVec2);
            side_by_side!([x_axis y_axis z_axis] Mat3 of Vec3, DMat3 of DVec3);
            side_by_side!([x_axis y_axis z_axis w_axis] Mat4 of Vec4, DMat4 of DVec4);
            by_parts!(Vec3A = Vec3A::new, [x: f32, y: f32, z: f32]);
            by_parts!(Mat3A = Mat3A::from_cols, [x_axis: Vec3A, y_axis: Vec3A, z_axis: Vec3A]);
            by_parts!(Affine3A = |matrix3, translation| Affine3A { matrix3, translation }, [matrix3: Mat3A, translation: Vec3A]);
        };
    };
}

#[cfg(feature = "glam")]
fields_of_version!(glam);
#[cfg(feature = "glam-033")]
fields_of_version!(glam_033);
