//! What a loop or a job borrows from each entity.
//!
//! Borrowing goes in three steps: `tables` once for a walk, `window` once for a chunk, and then
//! `item` for each row or `column` for all of them.

#[macro_use]
mod shorthand;

mod bits;
mod per_chunk;
mod per_row;

use super::vectors::Vectors;
use crate::matching::{ArchetypeChunk, Term};
use crate::raw::{Stamp, TableView};
pub use bits::{Enabled, EnabledMut};
pub use per_chunk::{ChangeVersion, ChunkComponentMut, ChunkIndex, Has, Shared};

/// What a loop or a job borrows from each entity: one of these, or a tuple of up to twelve.
///
/// | data | for a row | for a chunk | an entity must |
/// | --- | --- | --- | --- |
/// | `&T`, `&mut T` | the same | `&[T]`, `&mut [T]` | have `T`, enabled |
/// | `&[T]`, `DynamicBuffer<T>` | the same | [`BufferAccessor`](crate::BufferAccessor), [`BufferAccessorMut`](crate::BufferAccessorMut) | have the buffer, enabled |
/// | [`Enabled<T>`] | `bool` | [`ChunkMask`](crate::ChunkMask) | |
/// | [`EnabledMut<T>`] | [`EnabledBit`](crate::EnabledBit) | [`EnabledBits`](crate::EnabledBits) | have `T` |
/// | [`Shared<T>`], [`ChunkComponent<T>`](crate::ChunkComponent) | the chunk's `&T` | the same | have the type |
/// | [`ChunkComponentMut<T>`] | the chunk's `&mut T` | the same | have the type |
/// | [`ChangeVersion<T>`] | the chunk's [`Version`](crate::Version) of `T` | the same | have `T` |
/// | [`Has<T>`] | `bool` | `bool` | |
/// | `Option<Q>` | `None` where a type of `Q` is absent | the same | |
/// | [`Entity`](crate::Entity) | the same | `&[Entity]` | |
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
    /// the caller has the access that `terms` names, and borrows that row, or its chunk's one value,
    /// no second time.
    #[doc(hidden)]
    unsafe fn item<'a>(window: Self::Window, row: usize) -> Self::Item<'a>;

    /// # Safety
    /// As for `item`, for every row below `rows`.
    #[doc(hidden)]
    unsafe fn column<'a>(window: Self::Window, rows: usize) -> Self::Column<'a>;

    /// Gives `walk` the same window, having told the optimiser which columns overlap nothing.
    ///
    /// # Safety
    /// As for `column`, until this returns.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn lend(
        _: Vectors,
        window: Self::Window,
        _rows: usize,
        walk: impl FnOnce(Self::Window),
    ) {
        walk(window);
    }
}

mod sealed {
    pub trait Sealed {}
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

/// Nests the members' calls of `lend`, with `$walk` innermost.
macro_rules! lend_each {
    ($vectors:ident, $window:ident, $rows:ident, $walk:ident,) => {
        $walk($window)
    };
    ($vectors:ident, $window:ident, $rows:ident, $walk:ident, $member:ident $place:tt $($others:tt)*) => {
        $member::lend($vectors, $window.$place, $rows, #[inline(always)] move |lent| {
            $window.$place = lent;
            lend_each!($vectors, $window, $rows, $walk, $($others)*)
        })
    };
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

            #[inline(always)]
            #[allow(unused_mut)]
            unsafe fn lend(
                vectors: Vectors,
                mut window: Self::Window,
                rows: usize,
                walk: impl FnOnce(Self::Window),
            ) {
                // SAFETY: the caller's promise holds for each member.
                unsafe { lend_each!(vectors, window, rows, walk, $($member $place)*) }
            }
        }
    };
}

tuple_data!();
ashlar_jobs::for_each_tuple!(tuple_data);
