//! Query data that borrows components' values.

use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::NonNull;
use std::slice;

use ashlar_jobs::Access;
use ashlar_jobs::host::InstructionSet;

use super::{AnyQueryData, Features, QueryData, ReadOnlyData, RowData};
use crate::raw::access::accessors::{BufferAccessor, BufferAccessorMut};
use crate::raw::access::chunk_list::ArchetypeChunk;
use crate::raw::access::lookahead::prefetch_row;
use crate::raw::access::row_type::{AsBuffer, AsChunkValue, AsValue, InRows, RowType};
use crate::raw::store::{Part, Stamp, StoreView, TableView, Term, Terms};
use crate::raw::types::{
    BufferElement, ChunkComponent, Component, ComponentData, SharedComponent, TypeKey,
};
use crate::raw::values::DynamicBuffer;

/// Query data: the chunk's value of the shared component `T`.
#[doc(alias = "SharedComponentTypeHandle")]
pub struct Shared<T>(PhantomData<fn() -> T>);

/// Query data: the chunk's value of [`ChunkComponent<T>`], for writing.
pub struct ChunkComponentMut<T>(PhantomData<fn() -> T>);

/// Implements `QueryData` for data whose fetch is the address of one type's column.
macro_rules! values_data {
    (
        impl<T: $bound:ident> $any:ty as $data:ty: $access:ident $component:ty, read as $read_only:ty,
        |$column:ident, $count:ident|
        $item:ty = $row_type:expr => $lend:ident every $row_size:expr,
        $whole:ty = $lend_whole:expr $(, $more:item)?
    ) => {
        impl<T: $bound> AnyQueryData for $any {
            type Data = $data;
        }

        // SAFETY: it uses the one table that its term names, with that access.
        unsafe impl<T: $bound> QueryData for $data {
            type Item<'a> = $item;
            type Column<'a> = $whole;
            type Fetch = NonNull<u8>;
            const FEATURES: Features = Features::of(Access::$access);
            uses_table!($component, $access, Part::Values, optional: false, read_only: $read_only);
            fits_if!(present);

            #[inline(always)]
            fn try_fetch(table: &Self::Tables<'_>, chunk: &ArchetypeChunk<'_>, now: Stamp) -> Option<NonNull<u8>> {
                let column = table.column(chunk.id())?;
                if Access::$access == Access::Write {
                    column.set_stamp(now);
                }
                Some(column.address)
            }

            #[inline(always)]
            fn prefetch(fetch: Self::Fetch, row: usize) {
                let size: usize = $row_size;
                prefetch_row(fetch.as_ptr().wrapping_add(row * size), size);
            }

            #[inline(always)]
            unsafe fn item<'a>(column: NonNull<u8>, row: usize) -> Self::Item<'a> {
                // SAFETY: the row is live in a column of the term's type, which the caller has.
                unsafe { $row_type.$lend(column, row) }
            }

            #[inline]
            unsafe fn column<'a>($column: NonNull<u8>, $count: usize) -> Self::Column<'a> {
                // SAFETY: so many rows are live in a column of the term's type, which the caller has.
                unsafe { $lend_whole }
            }

            $($more)?
        }
    };
}

values_data!(impl<T: ComponentData> &T as &'static T: Read T, read as Self, |column, rows|
    &'a T = AsValue::<T>::NEW => row every AsValue::<T>::ROW_SIZE,
    &'a [T] = slice::from_raw_parts(column.cast().as_ptr(), rows));

values_data!(impl<T: ComponentData> &mut T as &'static mut T: Write T, read as &'static T, |column, rows|
    &'a mut T = AsValue::<T>::NEW => row_mut every AsValue::<T>::ROW_SIZE,
    &'a mut [T] = slice::from_raw_parts_mut(column.cast().as_ptr(), rows),
    #[inline(always)]
    unsafe fn lend<R>(
        vectors: impl InstructionSet,
        column: NonNull<u8>,
        rows: Range<usize>,
        body: impl FnOnce(NonNull<u8>) -> R,
    ) -> R {
        let first = column.cast::<T>().as_ptr().wrapping_add(rows.start);
        // SAFETY: the caller has these live rows for writing, and `body` reaches them through this slice.
        let run = unsafe { slice::from_raw_parts_mut(first, rows.len()) };
        vectors.run(run, #[inline(always)] move |run| {
            // SAFETY: the column starts `rows.start` values earlier, in the same allocation. The result is derived
// from the slice, so it may reach exactly these rows.
body(unsafe { NonNull::from(run).cast::<T>().sub(rows.start) }.cast())
        })
    }
);

values_data!(impl<T: BufferElement> &[T] as &'static [T]: Read T, read as Self, |column, rows|
    &'a [T] = AsBuffer::<T>::NEW => row every AsBuffer::<T>::ROW_SIZE,
    BufferAccessor<'a, T> = BufferAccessor::new(column, rows),
    #[inline(always)]
    unsafe fn prefetch_elements(column: NonNull<u8>, row: usize) {
        // SAFETY: the caller has the row, and the loan ends here.
        AsBuffer::<T>::prefetch_elements(unsafe { AsBuffer::<T>::NEW.row(column, row) });
    }
);

values_data!(impl<T: BufferElement> DynamicBuffer<'_, T> as DynamicBuffer<'static, T>: Write T,
    read as &'static [T], |column, rows|
    DynamicBuffer<'a, T> = AsBuffer::<T>::NEW => row_mut every AsBuffer::<T>::ROW_SIZE,
    BufferAccessorMut<'a, T> = BufferAccessorMut(BufferAccessor::new(column, rows)),
    #[inline(always)]
    unsafe fn prefetch_elements(column: NonNull<u8>, row: usize) {
        // SAFETY: the caller has the row, and the loan ends here.
        AsBuffer::<T>::prefetch_elements(unsafe { AsBuffer::<T>::NEW.row(column, row) });
    }
);

values_data!(impl<T: SharedComponent> Shared<T> as Shared<T>: Read T, read as Self, |column, _rows|
    &'a T = AsChunkValue::<T>::SHARED => row every 0,
    &'a T = Self::item(column, 0));

values_data!(impl<T: Component> ChunkComponent<T> as ChunkComponent<T>: Read Self,
    read as Self, |column, _rows|
    &'a T = AsChunkValue::<T>::PER_CHUNK => row every 0,
    &'a T = Self::item(column, 0));

values_data!(impl<T: Component> ChunkComponentMut<T> as ChunkComponentMut<T>: Write ChunkComponent<T>,
    read as ChunkComponent<T>, |column, _rows|
    &'a mut T = AsChunkValue::<T>::PER_CHUNK => row_mut every 0,
    &'a mut T = Self::item(column, 0));

reads_only!(
    [T: ComponentData] &'static T,
    [T: BufferElement] &'static [T],
    [T: SharedComponent] Shared<T>,
    [T: Component] ChunkComponent<T>
);

// SAFETY: it borrows only its own row.
unsafe impl<T: ComponentData> RowData for &'static mut T {}
// SAFETY: it borrows only its own row, and the heap memory that belongs to that (S3).
unsafe impl<T: BufferElement> RowData for DynamicBuffer<'static, T> {}
