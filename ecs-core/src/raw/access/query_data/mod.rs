//! What a loop or a job borrows from each entity.
//!
//! Borrowing goes in three steps: `tables` once for a loop, `fetch` once for a chunk, and then
//! `item` for each row or `column` for all of them.

/// The items of `QueryData` that say which table it uses: one, or none.
macro_rules! uses_table {
    ($component:ty, $access:ident, $part:ident, optional: $optional:literal) => {
        type Tables<'a> = TableView<'a>;

        fn terms(terms: &mut Vec<Term>) {
            let (key, access, part) = (TypeKey::of::<$component>(), Access::$access, Part::$part);
            terms.push(Term { key, access, part, optional: $optional });
        }

        #[inline]
        fn tables<'a>(next: &mut impl FnMut() -> TableView<'a>) -> Self::Tables<'a> {
            next()
        }

        #[inline]
        fn fits(table: &Self::Tables<'_>, chunk: &ArchetypeChunk<'_>) -> bool {
            $optional || table.column(chunk.id()).is_some()
        }
    };
    () => {
        type Tables<'a> = ();

        fn terms(_: &mut Vec<Term>) {}

        fn tables<'a>(_: &mut impl FnMut() -> TableView<'a>) -> Self::Tables<'a> {}

        fn fits(_: &Self::Tables<'_>, _: &ArchetypeChunk<'_>) -> bool {
            true
        }
    };
}

mod metadata;
mod values;

use super::chunk_list::ArchetypeChunk;
use super::vectors::Vectors;
use crate::raw::store::{Stamp, TableView, Term};
pub use metadata::{ChangeVersion, ChunkIndex, Enabled, EnabledMut, Has};
pub use values::{ChunkComponentMut, Shared};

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
    type Tables<'a>: Copy + Send + Sync;
    #[doc(hidden)]
    type Fetch: Copy;

    #[doc(hidden)]
    fn terms(terms: &mut Vec<Term>);

    #[doc(hidden)]
    fn tables<'a>(next: &mut impl FnMut() -> TableView<'a>) -> Self::Tables<'a>;

    /// Whether the chunk has every type that is not optional.
    #[doc(hidden)]
    fn fits(tables: &Self::Tables<'_>, chunk: &ArchetypeChunk<'_>) -> bool;

    /// Stamps what is written. Panics unless the chunk `fits`.
    #[doc(hidden)]
    fn fetch(tables: &Self::Tables<'_>, chunk: &ArchetypeChunk<'_>, now: Stamp) -> Self::Fetch;

    /// # Safety
    /// The tables were those of `terms`, and `row` is a live row of the fetched chunk. For `'a`
    /// the caller has the types that `terms` names, and borrows that row, or its chunk's one value,
    /// no second time.
    #[doc(hidden)]
    unsafe fn item<'a>(fetch: Self::Fetch, row: usize) -> Self::Item<'a>;

    /// # Safety
    /// As for `item`, for every row below `rows`.
    #[doc(hidden)]
    unsafe fn column<'a>(fetch: Self::Fetch, rows: usize) -> Self::Column<'a>;

    /// Gives `body` the same fetch, having told the optimiser which columns overlap nothing.
    ///
    /// # Safety
    /// As for `column`, until this returns.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn lend(_: Vectors, fetch: Self::Fetch, _rows: usize, body: impl FnOnce(Self::Fetch)) {
        body(fetch);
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
    type Tables<'a> = Q::Tables<'a>;
    type Fetch = Option<Q::Fetch>;

    fn terms(terms: &mut Vec<Term>) {
        let first = terms.len();
        Q::terms(terms);
        terms[first..].iter_mut().for_each(|term| term.optional = true);
    }

    #[inline]
    fn tables<'a>(next: &mut impl FnMut() -> TableView<'a>) -> Self::Tables<'a> {
        Q::tables(next)
    }

    fn fits(_: &Self::Tables<'_>, _: &ArchetypeChunk<'_>) -> bool {
        true
    }

    #[inline(always)]
    fn fetch(tables: &Self::Tables<'_>, chunk: &ArchetypeChunk<'_>, now: Stamp) -> Self::Fetch {
        Q::fits(tables, chunk).then(|| Q::fetch(tables, chunk, now))
    }

    #[inline(always)]
    unsafe fn item<'a>(fetch: Self::Fetch, row: usize) -> Self::Item<'a> {
        // SAFETY: `Q` has the same terms, and its fetch is of the caller's chunk.
        fetch.map(|fetch| unsafe { Q::item(fetch, row) })
    }

    #[inline]
    unsafe fn column<'a>(fetch: Self::Fetch, rows: usize) -> Self::Column<'a> {
        // SAFETY: `Q` has the same terms, and its fetch is of the caller's chunk.
        fetch.map(|fetch| unsafe { Q::column(fetch, rows) })
    }
}

/// Nests the members' calls of `lend`, with `$body` innermost.
macro_rules! lend_each {
    ($vectors:ident, $fetch:ident, $rows:ident, $body:ident,) => {
        $body($fetch)
    };
    ($vectors:ident, $fetch:ident, $rows:ident, $body:ident, $member:ident $position:tt $($others:tt)*) => {
        $member::lend($vectors, $fetch.$position, $rows, #[inline(always)] move |lent| {
            $fetch.$position = lent;
            lend_each!($vectors, $fetch, $rows, $body, $($others)*)
        })
    };
}

macro_rules! tuple_data {
    ($($member:ident $position:tt),*) => {
        impl<$($member),*> sealed::Sealed for ($($member,)*) {}
        // SAFETY: it borrows what its members do, in their order.
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        unsafe impl<$($member: QueryData),*> QueryData for ($($member,)*) {
            type Item<'a> = ($($member::Item<'a>,)*);
            type Column<'a> = ($($member::Column<'a>,)*);
            type Tables<'a> = ($($member::Tables<'a>,)*);
            type Fetch = ($($member::Fetch,)*);

            fn terms(terms: &mut Vec<Term>) {
                $($member::terms(terms);)*
            }

            #[inline]
            fn tables<'a>(next: &mut impl FnMut() -> TableView<'a>) -> Self::Tables<'a> {
                ($($member::tables(next),)*)
            }

            #[inline]
            fn fits(tables: &Self::Tables<'_>, chunk: &ArchetypeChunk<'_>) -> bool {
                true $(&& $member::fits(&tables.$position, chunk))*
            }

            #[inline(always)]
            fn fetch(tables: &Self::Tables<'_>, chunk: &ArchetypeChunk<'_>, now: Stamp) -> Self::Fetch {
                ($($member::fetch(&tables.$position, chunk, now),)*)
            }

            #[inline(always)]
            unsafe fn item<'a>(fetch: Self::Fetch, row: usize) -> Self::Item<'a> {
                // SAFETY: each member's terms are among the tuple's, which do not alias (A3).
                unsafe { ($($member::item(fetch.$position, row),)*) }
            }

            #[inline]
            unsafe fn column<'a>(fetch: Self::Fetch, rows: usize) -> Self::Column<'a> {
                // SAFETY: each member's terms are among the tuple's, which do not alias (A3).
                unsafe { ($($member::column(fetch.$position, rows),)*) }
            }

            #[inline(always)]
            #[allow(unused_mut)]
            unsafe fn lend(
                vectors: Vectors,
                mut fetch: Self::Fetch,
                rows: usize,
                body: impl FnOnce(Self::Fetch),
            ) {
                // SAFETY: each member's terms are among the tuple's, which do not alias (A3).
                unsafe { lend_each!(vectors, fetch, rows, body, $($member $position)*) }
            }
        }
    };
}

tuple_data!();
ashlar_jobs::for_each_tuple!(tuple_data);
