//! Query data for enable bits.

use std::marker::PhantomData;
use std::ptr::NonNull;

use ashlar_jobs::Access;

use super::{QueryData, sealed};
use crate::matching::{ArchetypeChunk, Part, Term};
use crate::query::accessors::{EnabledBit, EnabledBits};
use crate::raw::{ChunkMask, Enableable, MaskCell, Stamp, TableView, TypeKey};

/// Query data: whether the entity has `T` and it is enabled.
#[doc(alias = "EnabledRefRO")]
pub struct Enabled<T>(PhantomData<fn() -> T>);

/// Query data: the enable bit of `T`, for writing.
pub struct EnabledMut<T>(PhantomData<fn() -> T>);

impl<T> sealed::Sealed for Enabled<T> {}
// SAFETY: it reads the one table that it names.
unsafe impl<T: Enableable> QueryData for Enabled<T> {
    type Item<'a> = bool;
    type Column<'a> = ChunkMask;
    type Window = ChunkMask;
    one_table!(T, Read, Bits, optional: true);

    #[inline]
    fn window(table: &Self::Tables, chunk: &ArchetypeChunk<'_>, _: Stamp) -> ChunkMask {
        table.mask(chunk.id).map(MaskCell::get).unwrap_or_default()
    }

    #[inline(always)]
    unsafe fn item<'a>(mask: ChunkMask, row: usize) -> Self::Item<'a> {
        mask.contains(row)
    }

    unsafe fn column<'a>(mask: ChunkMask, _: usize) -> Self::Column<'a> {
        mask
    }
}

/// The window of [`EnabledMut`].
#[derive(Clone, Copy)]
pub struct MaskWindow(NonNull<MaskCell>);

impl<T> sealed::Sealed for EnabledMut<T> {}
// SAFETY: it writes the one table that it names.
unsafe impl<T: Enableable> QueryData for EnabledMut<T> {
    type Item<'a> = EnabledBit<'a>;
    type Column<'a> = EnabledBits<'a>;
    type Window = MaskWindow;
    one_table!(T, Write, Bits, optional: false);

    #[inline]
    fn window(table: &Self::Tables, chunk: &ArchetypeChunk<'_>, now: Stamp) -> MaskWindow {
        table.column(chunk.id).expect("the query requires the type").set_stamp(now);
        MaskWindow(table.mask(chunk.id).expect("the type is enableable").into())
    }

    #[inline(always)]
    unsafe fn item<'a>(window: MaskWindow, row: usize) -> Self::Item<'a> {
        // SAFETY: the caller has the table for `'a`.
        EnabledBit::new(unsafe { window.0.as_ref() }, row)
    }

    unsafe fn column<'a>(window: MaskWindow, rows: usize) -> Self::Column<'a> {
        // SAFETY: the caller has the table for `'a`.
        EnabledBits { mask: unsafe { window.0.as_ref() }, rows }
    }
}
