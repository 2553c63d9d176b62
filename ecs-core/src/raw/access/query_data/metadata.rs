//! Query data that borrows no component's value: ids, enable bits, versions and the like.

use std::marker::PhantomData;
use std::ptr::NonNull;

use ashlar_jobs::Access;

use super::{AnyQueryData, Features, QueryData, ReadOnlyData, RowData};
use crate::id::Entity;
use crate::raw::access::accessors::{EnabledBit, EnabledBits};
use crate::raw::access::chunk_list::ArchetypeChunk;
use crate::raw::memory::prefetch;
use crate::raw::store::{
    ChunkMask, MaskCell, Part, Stamp, StoreView, TableView, Term, Terms, Version,
};
use crate::raw::types::{AnyComponent, Enableable, TypeKey};

/// Query data: whether the entity has `T` and it is enabled.
#[doc(alias = "EnabledRefRO")]
pub struct Enabled<T>(PhantomData<fn() -> T>);

/// Query data: the enable bit of `T`, for writing.
pub struct EnabledMut<T>(PhantomData<fn() -> T>);

/// How [`EnabledMut`] is read: like [`Enabled`], but the entity must have `T`.
pub struct OwnBit<T>(PhantomData<fn() -> T>);

/// Query data: when `T` was last handed out for writing in the chunk. To see the version from
/// before this visit, put it ahead of a `&mut T` in the tuple.
#[doc(alias("GetChangeVersion", "DidChange"))]
pub struct ChangeVersion<T>(PhantomData<fn() -> T>);

/// Query data: whether the entity has `T`, of any kind, enabled or not.
pub struct Has<T>(PhantomData<fn() -> T>);

/// Query data: the [unfiltered index](ArchetypeChunk::unfiltered_index) of the entity's chunk,
/// which is the usual sort key for commands. It is 0 for an entity that is reached by its id.
#[doc(alias = "ChunkIndexInQuery")]
pub enum ChunkIndex {}

/// Implements `QueryData` for data that is copied out of a chunk, and is its own column.
macro_rules! copied_data {
    (
        impl[$($generics:tt)*] $data:ty: ($($table_use:tt)*) $(fits $fits:ident)?,
        |$table:pat_param, $chunk:ident| $column:ty = $fetch:expr,
        |$copy:ident, $row:pat_param| $item:ty = $pick:expr
    ) => {
        impl<$($generics)*> AnyQueryData for $data {
            type Data = Self;
        }

        reads_only!([$($generics)*] $data);

        // SAFETY: it borrows nothing.
        unsafe impl<$($generics)*> QueryData for $data {
            type Item<'a> = $item;
            type Column<'a> = $column;
            type Fetch = $column;
            uses_table!($($table_use)*);
            $(fits_if!($fits);)?

            #[inline(always)]
            fn try_fetch($table: &Self::Tables<'_>, $chunk: &ArchetypeChunk<'_>, _: Stamp) -> Option<$column> {
                Some($fetch)
            }

            #[inline(always)]
            unsafe fn item<'a>($copy: $column, $row: usize) -> Self::Item<'a> {
                $pick
            }

            #[inline(always)]
            unsafe fn column<'a>(copy: $column, _: usize) -> Self::Column<'a> {
                copy
            }
        }
    };
}

copied_data!(impl[T: Enableable] Enabled<T>:
    (T, Read, Part::Bits, optional: true, read_only: Self) fits always,
    |table, chunk| ChunkMask = table.mask(chunk.id()).map(MaskCell::get).unwrap_or_default(),
    |mask, row| bool = mask.contains(row));

copied_data!(impl[T: Enableable] OwnBit<T>:
    (T, Read, Part::Bits, optional: false, read_only: Self) fits present,
    |table, chunk| ChunkMask = {
        table.column(chunk.id())?;
        table.mask(chunk.id()).map(MaskCell::get).unwrap_or_default()
    },
    |mask, row| bool = mask.contains(row));

copied_data!(impl[T: AnyComponent] ChangeVersion<T>:
    (T, Read, Part::Metadata, optional: false, read_only: Self) fits present,
    |table, chunk| Version =
        table.column(chunk.id())?.stamp().change_version,
    |version, _| Version = version);

copied_data!(impl[T: AnyComponent] Has<T>:
    (T, Read, Part::Metadata, optional: true, read_only: Self) fits always,
    |table, chunk| bool = table.column(chunk.id()).is_some(),
    |has, _| bool = has);

copied_data!(impl[] ChunkIndex: (),
    |_, chunk| usize = chunk.unfiltered_index(),
    |index, _| usize = index);

/// The fetch of [`EnabledMut`].
#[derive(Clone, Copy)]
pub struct MaskFetch(NonNull<MaskCell>);

impl<T: Enableable> AnyQueryData for EnabledMut<T> {
    type Data = Self;
}

// SAFETY: an item sets only its own bit, and atomically.
unsafe impl<T: Enableable> RowData for EnabledMut<T> {}

// SAFETY: it uses the one table that its term names.
unsafe impl<T: Enableable> QueryData for EnabledMut<T> {
    type Item<'a> = EnabledBit<'a>;
    type Column<'a> = EnabledBits<'a>;
    type Fetch = MaskFetch;
    const FEATURES: Features = Features::WRITES;
    uses_table!(T, Write, Part::Bits, optional: false, read_only: OwnBit<T>);
    fits_if!(present);

    #[inline]
    fn try_fetch(
        table: &Self::Tables<'_>,
        chunk: &ArchetypeChunk<'_>,
        now: Stamp,
    ) -> Option<MaskFetch> {
        table.column(chunk.id())?.set_stamp(now);
        Some(MaskFetch(table.mask(chunk.id()).expect("the type is enableable").into()))
    }

    #[inline(always)]
    unsafe fn item<'a>(mask: MaskFetch, row: usize) -> Self::Item<'a> {
        // SAFETY: the mask is in the table, which stays as it is while the caller has the type (S4).
        EnabledBit::new(unsafe { mask.0.as_ref() }, row)
    }

    unsafe fn column<'a>(mask: MaskFetch, rows: usize) -> Self::Column<'a> {
        // SAFETY: the mask is in the table, which stays as it is while the caller has the type (S4).
        EnabledBits { mask: unsafe { mask.0.as_ref() }, rows }
    }
}

impl AnyQueryData for Entity {
    type Data = Self;
}

reads_only!([] Entity);

// SAFETY: it reads only the entity column, which nothing but a structural change writes (S4).
unsafe impl QueryData for Entity {
    type Item<'a> = Entity;
    type Column<'a> = &'a [Entity];
    type Fetch = NonNull<Entity>;
    uses_table!();

    #[inline(always)]
    fn try_fetch(
        _: &Self::Tables<'_>,
        chunk: &ArchetypeChunk<'_>,
        _: Stamp,
    ) -> Option<Self::Fetch> {
        Some(NonNull::from(chunk.entities()).cast())
    }

    #[inline(always)]
    fn prefetch(fetch: Self::Fetch, row: usize) {
        prefetch(fetch.as_ptr().wrapping_add(row));
    }

    #[inline(always)]
    unsafe fn item<'a>(entities: Self::Fetch, row: usize) -> Self::Item<'a> {
        // SAFETY: the row is live, so it holds its entity (S1).
        unsafe { entities.add(row).read() }
    }

    unsafe fn column<'a>(entities: Self::Fetch, rows: usize) -> &'a [Entity] {
        // SAFETY: so many rows are live, and each holds its entity (S1).
        unsafe { std::slice::from_raw_parts(entities.as_ptr(), rows) }
    }
}
