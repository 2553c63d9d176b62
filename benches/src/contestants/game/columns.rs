//! How every peer saves and hashes: whole columns go to bincode or to xxh3. That is less work than
//! the serialisers that hecs, legion and flecs bring, which also name each archetype's types.

use std::iter::zip;

use bincode::Decode;
use bincode::config::legacy;
use bincode::de::DecoderImpl;
use bincode::de::read::SliceReader;
use xxhash_rust::xxh3::Xxh3Default;

use crate::data::{Health, Pos, Rotation, Unit, Vel};
use crate::workloads::game::state::Persist;
use crate::workloads::structure::Structure;

pub type Columns<'a> = (&'a [u64], &'a [Pos], &'a [Vel], &'a [Rotation], &'a [Health]);

/// A world that holds only units.
pub trait UnitColumns: Structure {
    fn with_columns<R>(&mut self, visit: impl FnOnce(Columns) -> R) -> R;

    /// Only hecs gives the entities their saved ids. The others are spared mapping them.
    fn create_from(&mut self, ids: Vec<u64>, saved: Reader);
}

impl<W: UnitColumns> Persist for W {
    fn save_bytes(&mut self) -> Vec<u8> {
        self.with_columns(|columns| {
            let row = size_of::<(u64, Pos, Vel, Rotation, Health)>();
            let mut bytes = vec![0; columns.0.len() * row + 5 * size_of::<u64>()];
            let length = bincode::encode_into_slice(columns, &mut bytes, legacy()).unwrap();
            bytes.truncate(length);
            bytes
        })
    }

    fn load_bytes(&mut self, bytes: Vec<u8>) {
        let mut saved = Reader(&bytes);
        self.create_from(saved.column().collect(), saved);
    }

    fn digest(&mut self) -> u128 {
        self.with_columns(|(ids, pos, vel, rotation, health)| {
            // SAFETY: these types are numbers, without padding.
            let columns: [&[u8]; 5] =
                unsafe { [cast(ids), cast(pos), cast(vel), cast(rotation), cast(health)] };
            let mut hasher = Xxh3Default::new();
            columns.iter().for_each(|column| hasher.update(column));
            hasher.digest128()
        })
    }
}

/// The columns of a save, in their order. Each is its length and then its values.
pub struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    #[inline]
    pub fn column<T: Saved>(&mut self) -> impl ExactSizeIterator<Item = T> + use<'a, T> {
        let count = decode::<u64>(self.0.split_off(..size_of::<u64>()).unwrap()) as usize;
        let values = self.0.split_off(..count * size_of::<T>()).unwrap();
        values.chunks_exact(size_of::<T>()).map(T::decode)
    }

    pub fn columns(mut self) -> (Vec<Pos>, Vec<Vel>, Vec<Rotation>, Vec<Health>) {
        let (pos, vel) = (self.column().collect(), self.column().collect());
        (pos, vel, self.column().collect(), self.column().collect())
    }

    pub fn rows(mut self) -> impl Iterator<Item = Unit> {
        let rows = zip(zip(self.column(), self.column()), zip(self.column(), self.column()));
        rows.map(|((pos, vel), (rotation, health))| (pos, vel, rotation, health))
    }
}

/// bincode decodes each number from a slice of known size, so the compiler drops its checks. Its
/// derived decoders are slower.
pub trait Saved {
    fn decode(bytes: &[u8]) -> Self;
}

macro_rules! saved {
    ($($type:ty: |$bytes:ident| $value:expr;)*) => {$(
        impl Saved for $type {
            #[inline]
            fn decode($bytes: &[u8]) -> Self {
                $value
            }
        }
    )*};
}

saved! {
    u64: |bytes| decode(bytes);
    Pos: |bytes| Self { x: float(bytes, 0), y: float(bytes, 1), z: float(bytes, 2) };
    Vel: |bytes| Self { x: float(bytes, 0), y: float(bytes, 1), z: float(bytes, 2) };
    Rotation: |bytes| Self([float(bytes, 0), float(bytes, 1), float(bytes, 2), float(bytes, 3)]);
    Health: |bytes| Self(decode(bytes));
}

#[inline(always)]
fn float(bytes: &[u8], index: usize) -> f32 {
    decode(&bytes[4 * index..][..4])
}

#[inline(always)]
fn decode<T: Decode<()>>(bytes: &[u8]) -> T {
    T::decode(&mut DecoderImpl::new(SliceReader::new(bytes), legacy(), ())).unwrap()
}

/// # Safety
/// `From` has no padding, and any bits are a valid `To`.
pub unsafe fn cast<From, To>(items: &[From]) -> &[To] {
    // SAFETY: by those two conditions, the items' bytes are valid values of `To`.
    let (before, cast, after) = unsafe { items.align_to() };
    assert!(before.is_empty() && after.is_empty());
    cast
}
