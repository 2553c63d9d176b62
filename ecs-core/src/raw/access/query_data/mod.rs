//! What a loop or a job borrows from each entity.
//!
//! Borrowing goes in three steps: `tables` once for a loop, `fetch` once for a chunk, and then
//! `item` for each row or `column` for all of them.

/// The items of `QueryData` that say which table it uses: one, or none.
macro_rules! uses_table {
    ($component:ty, $access:ident, $part:expr, optional: $optional:literal, read_only: $read_only:ty) => {
        type ReadOnly = $read_only;
        type Tables<'a> = TableView<'a>;

        #[inline(always)]
        fn terms(terms: &mut Terms) {
            let (key, access) = (TypeKey::of::<$component>(), Access::$access);
            terms.push(Term { key, access, part: $part, optional: $optional });
        }

        #[inline(always)]
        fn tables<'a>(
            _: StoreView<'a>,
            next: &mut impl FnMut(&'static TypeKey) -> TableView<'a>,
        ) -> Self::Tables<'a> {
            next(TypeKey::of::<$component>())
        }

        same_tables!();
    };
    () => {
        type ReadOnly = Self;
        type Tables<'a> = ();

        fn terms(_: &mut Terms) {}

        fn tables<'a>(
            _: StoreView<'a>,
            _: &mut impl FnMut(&'static TypeKey) -> TableView<'a>,
        ) -> Self::Tables<'a> {
        }

        same_tables!();
        fits_if!(always);
    };
}

/// The conversions of `Tables`, for query data that is no tuple.
macro_rules! same_tables {
    () => {
        #[inline(always)]
        fn shorten<'long: 'short, 'short>(tables: Self::Tables<'long>) -> Self::Tables<'short> {
            tables
        }

        #[inline(always)]
        fn read_only<'a>(tables: Self::Tables<'a>) -> <Self::ReadOnly as QueryData>::Tables<'a> {
            tables
        }
    };
}

/// `QueryData::fits`.
macro_rules! fits_if {
    (always) => {
        #[inline(always)]
        fn fits(_: &Self::Tables<'_>, _: &ArchetypeChunk<'_>) -> bool {
            true
        }
    };
    (present) => {
        #[inline(always)]
        fn fits(table: &Self::Tables<'_>, chunk: &ArchetypeChunk<'_>) -> bool {
            table.column(chunk.id()).is_some()
        }
    };
}

/// Marks query data that writes nothing, and reads no row that another item could write.
macro_rules! reads_only {
    ($([$($generics:tt)*] $data:ty),+) => {$(
        // SAFETY: its terms only read.
        unsafe impl<$($generics)*> ReadOnlyData for $data {}
        // SAFETY: it writes nothing, and reads only its own row or what no `RowData` writes.
        unsafe impl<$($generics)*> RowData for $data {}
    )+};
}

mod compound;
mod filtered;
mod filters;
mod metadata;
mod others;
mod values;

use std::ops::Range;

use ashlar_jobs::Access;
use ashlar_jobs::host::InstructionSet;

use super::chunk_list::ArchetypeChunk;
use crate::raw::store::{Stamp, StoreView, TableView, Terms};
use crate::raw::types::TypeKey;
pub use filtered::QueryFilter;
pub use filters::{Changed, With, Without};
pub use metadata::{ChangeVersion, ChunkIndex, Enabled, EnabledMut, Has};
pub use others::Others;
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
/// | [`Others<T>`] | the same | refused | |
/// | [`With<T>`], [`Without<T>`], [`Changed<T>`] | `()` | refused | pass the filter |
///
/// Whatever is borrowed for writing is stamped in each chunk that is visited (VER-5).
///
/// # Safety
/// Only Ashlar implements it. `terms` names every table that is used, in the order `tables` takes
/// them, with `Access::Write` for those that are written. `try_fetch` fails for a chunk that lacks a type
/// which a term requires, or has one which a term says is absent. `FEATURES` says whether an item reads
/// other rows than its own. `ReadOnly` fits the same chunks, and reads the same values.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be borrowed from an entity",
    note = "use `&T` or `&mut T` for a component, and `&[T]` or `DynamicBuffer<T>` for a buffer",
    note = "`Added<T>`, `Removed<T>` and `Res<R>` are parameters of their own, beside the query"
)]
pub unsafe trait QueryData: AnyQueryData<Data = Self> + 'static {
    /// What is borrowed from one row.
    type Item<'a>;
    /// What is borrowed from a whole chunk.
    type Column<'a>;
    /// The same data with `&T` for `&mut T`, and so on.
    type ReadOnly: ReadOnlyData;

    #[doc(hidden)]
    const FEATURES: Features = Features::NONE;

    #[doc(hidden)]
    type Tables<'a>: Copy + Send + Sync;
    #[doc(hidden)]
    type Fetch: Copy;

    #[doc(hidden)]
    fn terms(terms: &mut Terms);

    #[doc(hidden)]
    fn tables<'a>(
        store: StoreView<'a>,
        next: &mut impl FnMut(&'static TypeKey) -> TableView<'a>,
    ) -> Self::Tables<'a>;

    #[doc(hidden)]
    fn shorten<'long: 'short, 'short>(tables: Self::Tables<'long>) -> Self::Tables<'short>;

    #[doc(hidden)]
    fn read_only<'a>(tables: Self::Tables<'a>) -> <Self::ReadOnly as QueryData>::Tables<'a>;

    /// Whether the chunk has every type that is required, and none that must be absent.
    #[doc(hidden)]
    fn fits(tables: &Self::Tables<'_>, chunk: &ArchetypeChunk<'_>) -> bool;

    /// Stamps what is written. `None` unless the chunk `fits`, but it may have stamped by then.
    #[doc(hidden)]
    fn try_fetch(
        tables: &Self::Tables<'_>,
        chunk: &ArchetypeChunk<'_>,
        now: Stamp,
    ) -> Option<Self::Fetch>;

    /// Panics unless the chunk `fits`.
    #[doc(hidden)]
    #[inline(always)]
    fn fetch(tables: &Self::Tables<'_>, chunk: &ArchetypeChunk<'_>, now: Stamp) -> Self::Fetch {
        Self::try_fetch(tables, chunk, now).expect("the query matches only chunks that fit")
    }

    /// Like `try_fetch`, but it stamps nothing unless the chunk `fits`.
    #[doc(hidden)]
    #[inline(always)]
    fn fetch_if_fits(
        tables: &Self::Tables<'_>,
        chunk: &ArchetypeChunk<'_>,
        now: Stamp,
    ) -> Option<Self::Fetch> {
        if Self::FEATURES.has(Features::WRITES) && !Self::fits(tables, chunk) {
            return None;
        }
        Self::try_fetch(tables, chunk, now)
    }

    /// Starts to load what `item` will borrow. It reads nothing, so any row will do.
    #[doc(hidden)]
    #[inline(always)]
    fn prefetch(_: Self::Fetch, _row: usize) {}

    /// Starts to load the elements of the buffers that `item` will borrow.
    ///
    /// # Safety
    /// As for `item`, until this returns.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn prefetch_elements(_: Self::Fetch, _row: usize) {}

    /// # Safety
    /// The tables were those of `terms`, and `row` is a live row of the fetched chunk. For `'a`
    /// the caller has the types that `terms` names, and borrows that row, or its chunk's one value,
    /// no second time. If the item reads other rows, no other item that writes them is in use (A5).
    #[doc(hidden)]
    unsafe fn item<'a>(fetch: Self::Fetch, row: usize) -> Self::Item<'a>;

    /// # Safety
    /// As for `item`, for every row below `rows`.
    #[doc(hidden)]
    unsafe fn column<'a>(fetch: Self::Fetch, rows: usize) -> Self::Column<'a>;

    /// Gives `body` the same fetch, having told the optimiser which columns overlap nothing.
    ///
    /// # Safety
    /// As for `item`, for each of the rows, until this returns. `body` reaches the columns that are written
    /// only in those rows, and only through the fetch that it is given.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn lend<R>(
        _: impl InstructionSet,
        fetch: Self::Fetch,
        _rows: Range<usize>,
        body: impl FnOnce(Self::Fetch) -> R,
    ) -> R {
        body(fetch)
    }
}

/// [`QueryData`] whose references have any lifetime, as they do in a function's signature.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be borrowed from an entity",
    note = "use `&T` or `&mut T` for a component, and `&[T]` or `DynamicBuffer<T>` for a buffer",
    note = "`Added<T>`, `Removed<T>` and `Res<R>` are parameters of their own, beside the query"
)]
pub trait AnyQueryData {
    /// The same with `'static` for each lifetime.
    type Data: QueryData;
}

/// [`QueryData`] that writes nothing.
///
/// # Safety
/// Only Ashlar implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not query data that only reads",
    note = "to write, use the `_mut` form of the call; a parallel job can hold only a `Query` that reads"
)]
pub unsafe trait ReadOnlyData: QueryData {}

/// [`QueryData`] whose items for different entities can exist side by side, as an iterator's do.
///
/// # Safety
/// Only Ashlar implements it. Whatever an item writes belongs to its own row, and it reads nothing
/// that belongs to another row. A value for the whole chunk may be read, but not written.
#[diagnostic::on_unimplemented(
    message = "`{Self}` can be lent for only one entity at a time",
    note = "an iterator's items could alias; use `for_each` or `try_for_each`"
)]
pub unsafe trait RowData: QueryData {}

/// What some [`QueryData`] has that most has not. It is a constant, so the rest pays nothing.
#[derive(Clone, Copy)]
pub struct Features(u8);

impl Features {
    const NONE: Self = Self(0);
    pub(crate) const FILTER: Self = Self(1);
    pub(crate) const CHANGED: Self = Self(2);
    pub(crate) const OTHER_ROWS: Self = Self(4);
    const WRITES: Self = Self(8);

    const fn of(access: Access) -> Self {
        if matches!(access, Access::Write) { Self::WRITES } else { Self::NONE }
    }

    const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline(always)]
    pub(crate) const fn has(self, feature: Self) -> bool {
        self.0 & feature.0 != 0
    }
}

#[inline(always)]
pub(crate) fn terms_of<Q: QueryData>() -> Terms {
    let mut terms = Terms::new();
    Q::terms(&mut terms);
    terms
}
