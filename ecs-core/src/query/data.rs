//! What a loop or a job borrows from each entity.
//!
//! Borrowing goes in three steps: `tables` once for a walk, `window` once for a chunk, and then
//! `item` for each row or `column` for all of them.

use std::marker::PhantomData;
use std::ptr::NonNull;

use ashlar_jobs::Access;

use super::accessors::{BufferAccessor, BufferAccessorMut, EnabledBit, EnabledBits};
use crate::id::Entity;
use crate::matching::{ArchetypeChunk, Part, Term};
use crate::storage::{BufferRow, ChunkMask, DynamicBuffer, MaskCell, Stamp, TableView};
use crate::types::{BufferElement, Component, ComponentType, Enableable, TypeKey};

/// What a loop or a job borrows from each entity: one of these, or a tuple of up to twelve.
///
/// | data | for a row | for a chunk | an entity must |
/// | --- | --- | --- | --- |
/// | `&T`, `&mut T` | the same | `&[T]`, `&mut [T]` | have `T`, enabled |
/// | `&[T]`, `DynamicBuffer<T>` | the same | [`BufferAccessor`], [`BufferAccessorMut`] | have the buffer, enabled |
/// | [`Enabled<T>`] | `bool` | [`ChunkMask`] | |
/// | [`EnabledMut<T>`] | [`EnabledBit`] | [`EnabledBits`] | have `T` |
/// | `Option<Q>` | `None` where a type of `Q` is absent | the same | |
/// | [`Entity`] | the same | `&[Entity]` | |
/// | [`ChunkIndex`] | `usize` | `usize` | |
///
/// Whatever is borrowed for writing is stamped in each chunk that is visited (VER-5).
///
/// # Safety
/// The trait is sealed. `terms` names every table that is used, in the order `tables` takes them,
/// with `Access::Write` for those that are written.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be borrowed from an entity",
    note = "use `&T` or `&mut T` for a component, and `&[T]` or `DynamicBuffer<T>` for a buffer"
)]
pub unsafe trait QueryData: sealed::Sealed + 'static {
    /// What is borrowed from one row.
    type Item<'a>;
    /// What is borrowed from a whole chunk.
    type Column<'a>;

    #[doc(hidden)]
    type Tables: Copy + Default + Send + Sync;
    #[doc(hidden)]
    type Window: Copy;

    #[doc(hidden)]
    fn terms(terms: &mut Vec<Term>);

    #[doc(hidden)]
    fn tables(next: &mut impl FnMut() -> TableView<'static>) -> Self::Tables;

    /// Whether the chunk has every type that is not optional.
    #[doc(hidden)]
    fn fits(tables: &Self::Tables, chunk: &ArchetypeChunk<'_>) -> bool;

    /// Stamps what is written. Panics unless the chunk `fits`.
    #[doc(hidden)]
    fn window(tables: &Self::Tables, chunk: &ArchetypeChunk<'_>, now: Stamp) -> Self::Window;

    /// # Safety
    /// The tables were those of `terms`, and `row` is a live row of the window's chunk. For `'a`
    /// the caller has the access that `terms` names, and borrows that row no second time.
    #[doc(hidden)]
    unsafe fn item<'a>(window: Self::Window, row: usize) -> Self::Item<'a>;

    /// # Safety
    /// As for `item`, for every row below `rows`.
    #[doc(hidden)]
    unsafe fn column<'a>(window: Self::Window, rows: usize) -> Self::Column<'a>;
}

mod sealed {
    pub trait Sealed {}
}

/// Query data: whether the entity has `T` and it is enabled.
#[doc(alias = "EnabledRefRO")]
pub struct Enabled<T>(PhantomData<fn() -> T>);

/// Query data: the enable bit of `T`, for writing.
pub struct EnabledMut<T>(PhantomData<fn() -> T>);

/// Query data: the [unfiltered index](ArchetypeChunk::unfiltered_index) of the entity's chunk,
/// which is the usual sort key for commands.
#[doc(alias = "ChunkIndexInQuery")]
pub enum ChunkIndex {}

/// The items of `QueryData` that are alike for all data that uses one type's table.
macro_rules! one_table {
    ($access:ident, $part:ident, optional: $optional:literal) => {
        type Tables = TableView<'static>;

        fn terms(terms: &mut Vec<Term>) {
            let (access, part) = (Access::$access, Part::$part);
            terms.push(Term { key: TypeKey::of::<T>(), access, part, optional: $optional });
        }

        #[inline]
        fn tables(next: &mut impl FnMut() -> TableView<'static>) -> Self::Tables {
            next()
        }

        #[inline]
        fn fits(table: &Self::Tables, chunk: &ArchetypeChunk<'_>) -> bool {
            $optional || table.column(chunk.id).is_some()
        }
    };
}

/// The same, for data whose window is the address of its column.
macro_rules! one_column {
    ($access:ident) => {
        one_table!($access, Values, optional: false);
        type Window = NonNull<u8>;

        #[inline(always)]
        fn window(table: &Self::Tables, chunk: &ArchetypeChunk<'_>, now: Stamp) -> NonNull<u8> {
            let column = table.column(chunk.id).expect("the query requires the type");
            if Access::$access == Access::Write {
                column.set_stamp(now);
            }
            column.address
        }
    };
}

/// The same, for data that uses no table.
macro_rules! no_table {
    () => {
        type Tables = ();

        fn terms(_: &mut Vec<Term>) {}

        fn tables(_: &mut impl FnMut() -> TableView<'static>) {}

        fn fits(_: &(), _: &ArchetypeChunk<'_>) -> bool {
            true
        }
    };
}

impl<T: ComponentType> sealed::Sealed for &'static T {}
// SAFETY: it reads the one table that it names.
unsafe impl<T: Component> QueryData for &'static T {
    type Item<'a> = &'a T;
    type Column<'a> = &'a [T];
    one_column!(Read);

    #[inline(always)]
    unsafe fn item<'a>(column: NonNull<u8>, row: usize) -> &'a T {
        // SAFETY: the caller's promise.
        unsafe { column.cast().add(row).as_ref() }
    }

    #[inline]
    unsafe fn column<'a>(column: NonNull<u8>, rows: usize) -> &'a [T] {
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts(column.cast().as_ptr(), rows) }
    }
}

impl<T> sealed::Sealed for &'static mut T {}
// SAFETY: it writes the one table that it names.
unsafe impl<T: Component> QueryData for &'static mut T {
    type Item<'a> = &'a mut T;
    type Column<'a> = &'a mut [T];
    one_column!(Write);

    #[inline(always)]
    unsafe fn item<'a>(column: NonNull<u8>, row: usize) -> &'a mut T {
        // SAFETY: the caller's promise.
        unsafe { column.cast().add(row).as_mut() }
    }

    #[inline]
    unsafe fn column<'a>(column: NonNull<u8>, rows: usize) -> &'a mut [T] {
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts_mut(column.cast().as_ptr(), rows) }
    }
}

impl<T> sealed::Sealed for &'static [T] {}
// SAFETY: it reads the one table that it names.
unsafe impl<T: BufferElement> QueryData for &'static [T] {
    type Item<'a> = &'a [T];
    type Column<'a> = BufferAccessor<'a, T>;
    one_column!(Read);

    #[inline(always)]
    unsafe fn item<'a>(column: NonNull<u8>, row: usize) -> &'a [T] {
        // SAFETY: the caller's promise.
        unsafe { BufferRow::at(column, row).as_slice() }
    }

    #[inline]
    unsafe fn column<'a>(column: NonNull<u8>, rows: usize) -> Self::Column<'a> {
        // SAFETY: the caller's promise.
        unsafe { BufferAccessor::new(column, rows) }
    }
}

impl<T: BufferElement> sealed::Sealed for DynamicBuffer<'static, T> {}
// SAFETY: it writes the one table that it names.
unsafe impl<T: BufferElement> QueryData for DynamicBuffer<'static, T> {
    type Item<'a> = DynamicBuffer<'a, T>;
    type Column<'a> = BufferAccessorMut<'a, T>;
    one_column!(Write);

    #[inline(always)]
    unsafe fn item<'a>(column: NonNull<u8>, row: usize) -> Self::Item<'a> {
        // SAFETY: the caller's promise.
        unsafe { DynamicBuffer::new(BufferRow::at(column, row)) }
    }

    #[inline]
    unsafe fn column<'a>(column: NonNull<u8>, rows: usize) -> Self::Column<'a> {
        // SAFETY: the caller's promise.
        BufferAccessorMut(unsafe { BufferAccessor::new(column, rows) })
    }
}

impl<T> sealed::Sealed for Enabled<T> {}
// SAFETY: it reads the one table that it names.
unsafe impl<T: Enableable> QueryData for Enabled<T> {
    type Item<'a> = bool;
    type Column<'a> = ChunkMask;
    type Window = ChunkMask;
    one_table!(Read, Bits, optional: true);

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
    one_table!(Write, Bits, optional: false);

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

impl sealed::Sealed for Entity {}
// SAFETY: the entity column changes only in a structural change.
unsafe impl QueryData for Entity {
    type Item<'a> = Entity;
    type Column<'a> = &'a [Entity];
    type Window = NonNull<Entity>;
    no_table!();

    #[inline(always)]
    fn window(_: &(), chunk: &ArchetypeChunk<'_>, _: Stamp) -> Self::Window {
        NonNull::from(chunk.entities()).cast()
    }

    #[inline(always)]
    unsafe fn item<'a>(entities: Self::Window, row: usize) -> Self::Item<'a> {
        // SAFETY: the caller's promise.
        unsafe { entities.add(row).read() }
    }

    unsafe fn column<'a>(entities: Self::Window, rows: usize) -> &'a [Entity] {
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts(entities.as_ptr(), rows) }
    }
}

impl sealed::Sealed for ChunkIndex {}
// SAFETY: it borrows nothing.
unsafe impl QueryData for ChunkIndex {
    type Item<'a> = usize;
    type Column<'a> = usize;
    type Window = usize;
    no_table!();

    #[inline(always)]
    fn window(_: &(), chunk: &ArchetypeChunk<'_>, _: Stamp) -> usize {
        chunk.unfiltered_index()
    }

    #[inline(always)]
    unsafe fn item<'a>(index: usize, _: usize) -> Self::Item<'a> {
        index
    }

    unsafe fn column<'a>(index: usize, _: usize) -> Self::Column<'a> {
        index
    }
}

impl<Q> sealed::Sealed for Option<Q> {}
// SAFETY: it borrows what `Q` does, or nothing.
unsafe impl<Q: QueryData> QueryData for Option<Q> {
    type Item<'a> = Option<Q::Item<'a>>;
    type Column<'a> = Option<Q::Column<'a>>;
    type Tables = Q::Tables;
    type Window = Option<Q::Window>;

    fn terms(terms: &mut Vec<Term>) {
        let first = terms.len();
        Q::terms(terms);
        terms[first..].iter_mut().for_each(|term| term.optional = true);
    }

    #[inline]
    fn tables(next: &mut impl FnMut() -> TableView<'static>) -> Self::Tables {
        Q::tables(next)
    }

    fn fits(_: &Self::Tables, _: &ArchetypeChunk<'_>) -> bool {
        true
    }

    #[inline(always)]
    fn window(tables: &Self::Tables, chunk: &ArchetypeChunk<'_>, now: Stamp) -> Self::Window {
        Q::fits(tables, chunk).then(|| Q::window(tables, chunk, now))
    }

    #[inline(always)]
    unsafe fn item<'a>(window: Self::Window, row: usize) -> Self::Item<'a> {
        // SAFETY: the caller's promise.
        window.map(|window| unsafe { Q::item(window, row) })
    }

    #[inline]
    unsafe fn column<'a>(window: Self::Window, rows: usize) -> Self::Column<'a> {
        // SAFETY: the caller's promise.
        window.map(|window| unsafe { Q::column(window, rows) })
    }
}

macro_rules! tuple_data {
    ($($member:ident $place:tt),*) => {
        impl<$($member),*> sealed::Sealed for ($($member,)*) {}
        // SAFETY: it borrows what its members do, in their order.
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        unsafe impl<$($member: QueryData),*> QueryData for ($($member,)*) {
            type Item<'a> = ($($member::Item<'a>,)*);
            type Column<'a> = ($($member::Column<'a>,)*);
            type Tables = ($($member::Tables,)*);
            type Window = ($($member::Window,)*);

            fn terms(terms: &mut Vec<Term>) {
                $($member::terms(terms);)*
            }

            #[inline]
            fn tables(next: &mut impl FnMut() -> TableView<'static>) -> Self::Tables {
                ($($member::tables(next),)*)
            }

            #[inline]
            fn fits(tables: &Self::Tables, chunk: &ArchetypeChunk<'_>) -> bool {
                true $(&& $member::fits(&tables.$place, chunk))*
            }

            #[inline(always)]
            fn window(tables: &Self::Tables, chunk: &ArchetypeChunk<'_>, now: Stamp) -> Self::Window {
                ($($member::window(&tables.$place, chunk, now),)*)
            }

            #[inline(always)]
            unsafe fn item<'a>(window: Self::Window, row: usize) -> Self::Item<'a> {
                // SAFETY: the caller's promise holds for each member.
                unsafe { ($($member::item(window.$place, row),)*) }
            }

            #[inline]
            unsafe fn column<'a>(window: Self::Window, rows: usize) -> Self::Column<'a> {
                // SAFETY: the caller's promise holds for each member.
                unsafe { ($($member::column(window.$place, rows),)*) }
            }
        }
    };
}

tuple_data!();
ashlar_jobs::for_each_tuple!(tuple_data);
