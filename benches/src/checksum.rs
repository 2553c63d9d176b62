//! Boils a world down to one number, to show that all contestants did the same work.

use crate::data::*;

/// Checksums are added as integers, so the order of a walk does not matter.
pub trait Checksum {
    fn checksum(&self) -> u64;
}

impl Checksum for u32 {
    fn checksum(&self) -> u64 {
        u64::from(*self)
    }
}

impl Checksum for f32 {
    fn checksum(&self) -> u64 {
        self.to_bits().checksum()
    }
}

impl<T: Checksum, const N: usize> Checksum for [T; N] {
    fn checksum(&self) -> u64 {
        self.iter().map(T::checksum).sum()
    }
}

impl<const CHAIN: usize> Checksum for Counter<CHAIN> {
    fn checksum(&self) -> u64 {
        self.0.checksum()
    }
}

macro_rules! checksum_fields {
    ($($component:ident($($field:tt)+))*) => {$(
        impl Checksum for $component {
            /// Even a value of zero counts, so that a missing component shows.
            fn checksum(&self) -> u64 {
                1 $(+ self.$field.checksum())+
            }
        }
    )*};
}

checksum_fields! {
    Pos(x y z) Vel(x y z) Force(x y z)
    Rotation(0) Matrix(0) Health(0) Armour(0) Mass(0) Heat(0)
    Mood(0) Sprite(0) Luck(0) GlobalTransform(0)
}

/// Adds up `$sum::<T>($world)` for each component type `T` that holds a value. A library that
/// stores counters differently names a second function for them.
macro_rules! sum_over_types {
    ($sum:ident($world:expr)) => {
        sum_over_types!($sum($world), $sum)
    };
    ($sum:ident($world:expr), $sum_counters:ident) => {
        sum_over_types!($sum($world): Pos, Vel, Force, Rotation, Matrix, Health, Armour, Mass, Heat)
            + sum_over_types!($sum($world): Mood, Sprite, Luck, GlobalTransform)
            + sum_over_types!(
                $sum_counters($world):
                Counter<0>, Counter<1>, Counter<2>, Counter<3>, Counter<4>,
                Counter<5>, Counter<6>, Counter<7>, Counter<8>, Counter<9>
            )
    };
    ($sum:ident($world:expr): $($component:ty),*) => {
        0 $(+ $sum::<$component>($world))*
    };
}
pub(crate) use sum_over_types;
