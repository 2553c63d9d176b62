//! Query data with a value in each row.

use std::ptr::NonNull;

use ashlar_jobs::Access;

use super::{QueryData, sealed};
use crate::id::Entity;
use crate::matching::{ArchetypeChunk, Part, Term};
use crate::query::accessors::{BufferAccessor, BufferAccessorMut};
use crate::query::vectors::Vectors;
use crate::raw::{
    AnyComponent, BufferElement, BufferRow, ComponentData, DynamicBuffer, Stamp, TableView, TypeKey,
};

impl<T: AnyComponent> sealed::Sealed for &'static T {}
// SAFETY: it reads the one table that it names.
unsafe impl<T: ComponentData> QueryData for &'static T {
    type Item<'a> = &'a T;
    type Column<'a> = &'a [T];
    one_column!(T, Read);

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
unsafe impl<T: ComponentData> QueryData for &'static mut T {
    type Item<'a> = &'a mut T;
    type Column<'a> = &'a mut [T];
    one_column!(T, Write);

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

    #[inline(always)]
    unsafe fn lend(
        vectors: Vectors,
        column: NonNull<u8>,
        rows: usize,
        walk: impl FnOnce(NonNull<u8>),
    ) {
        // SAFETY: the caller's promise.
        let column = unsafe { Self::column(column, rows) };
        vectors.lend(
            column,
            #[inline(always)]
            move |column| walk(column.cast()),
        );
    }
}

impl<T> sealed::Sealed for &'static [T] {}
// SAFETY: it reads the one table that it names.
unsafe impl<T: BufferElement> QueryData for &'static [T] {
    type Item<'a> = &'a [T];
    type Column<'a> = BufferAccessor<'a, T>;
    one_column!(T, Read);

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
    one_column!(T, Write);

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
