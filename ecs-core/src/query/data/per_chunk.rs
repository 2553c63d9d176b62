//! Query data with one value for a whole chunk. Each row is given that same value.

use std::marker::PhantomData;
use std::ptr::NonNull;

use ashlar_jobs::Access;

use super::{QueryData, sealed};
use crate::matching::{ArchetypeChunk, Part, Term};
use crate::raw::{
    AnyComponent, ChunkComponent, Component, SharedComponent, Stamp, TableView, TypeKey, Version,
};

/// Query data: the chunk's value of the shared component `T`.
#[doc(alias = "SharedComponentTypeHandle")]
pub struct Shared<T>(PhantomData<fn() -> T>);

/// Query data: the chunk's value of [`ChunkComponent<T>`], for writing.
pub struct ChunkComponentMut<T>(PhantomData<fn() -> T>);

/// Query data: when `T` was last handed out for writing in the chunk. To see the version from
/// before this visit, put it ahead of a `&mut T` in the tuple.
#[doc(alias("GetChangeVersion", "DidChange"))]
pub struct ChangeVersion<T>(PhantomData<fn() -> T>);

/// Query data: whether the entity has `T`, of any kind, enabled or not.
pub struct Has<T>(PhantomData<fn() -> T>);

/// Query data: the [unfiltered index](ArchetypeChunk::unfiltered_index) of the entity's chunk,
/// which is the usual sort key for commands.
#[doc(alias = "ChunkIndexInQuery")]
pub enum ChunkIndex {}

/// The rest of `QueryData`, for data whose window is turned into one value by `$open`.
macro_rules! one_value {
    ($lent:ty, |$window:ident| $open:expr) => {
        type Item<'a> = $lent;
        type Column<'a> = $lent;

        #[inline(always)]
        unsafe fn item<'a>($window: Self::Window, _: usize) -> Self::Item<'a> {
            $open
        }

        #[inline(always)]
        unsafe fn column<'a>($window: Self::Window, _: usize) -> Self::Column<'a> {
            $open
        }
    };
}

impl<T> sealed::Sealed for Shared<T> {}
// SAFETY: it reads the one table that it names, whose addresses lead to a `T`.
unsafe impl<T: SharedComponent> QueryData for Shared<T> {
    one_column!(T, Read);
    one_value!(&'a T, |value| {
        // SAFETY: the caller's promise.
        unsafe { value.cast().as_ref() }
    });
}

impl<T> sealed::Sealed for ChunkComponent<T> {}
// SAFETY: it reads the one table that it names, whose addresses lead to a `T`.
unsafe impl<T: Component> QueryData for ChunkComponent<T> {
    one_column!(Self, Read);
    one_value!(&'a T, |value| {
        // SAFETY: the caller's promise.
        unsafe { value.cast().as_ref() }
    });
}

impl<T> sealed::Sealed for ChunkComponentMut<T> {}
// SAFETY: it writes the one table that it names, whose addresses lead to a `T`.
unsafe impl<T: Component> QueryData for ChunkComponentMut<T> {
    one_column!(ChunkComponent<T>, Write);
    one_value!(&'a mut T, |value| {
        // SAFETY: the caller's promise: one row's item has ended before the next is made.
        unsafe { value.cast().as_mut() }
    });
}

impl<T> sealed::Sealed for ChangeVersion<T> {}
// SAFETY: it reads the one table that it names.
unsafe impl<T: AnyComponent> QueryData for ChangeVersion<T> {
    type Window = Version;
    one_table!(T, Read, Facts, optional: false);
    one_value!(Version, |version| version);

    #[inline]
    fn window(table: &Self::Tables, chunk: &ArchetypeChunk<'_>, _: Stamp) -> Version {
        table.column(chunk.id).expect("the query requires the type").stamp().change_version
    }
}

impl<T> sealed::Sealed for Has<T> {}
// SAFETY: it reads the one table that it names.
unsafe impl<T: AnyComponent> QueryData for Has<T> {
    type Window = bool;
    one_table!(T, Read, Facts, optional: true);
    one_value!(bool, |has| has);

    #[inline]
    fn window(table: &Self::Tables, chunk: &ArchetypeChunk<'_>, _: Stamp) -> bool {
        table.column(chunk.id).is_some()
    }
}

impl sealed::Sealed for ChunkIndex {}
// SAFETY: it borrows nothing.
unsafe impl QueryData for ChunkIndex {
    type Window = usize;
    no_table!();
    one_value!(usize, |index| index);

    #[inline(always)]
    fn window(_: &(), chunk: &ArchetypeChunk<'_>, _: Stamp) -> usize {
        chunk.unfiltered_index()
    }
}
