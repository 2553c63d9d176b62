//! The chunks that a borrowed query goes through, and the filter that picks their rows.

use std::marker::PhantomData;
use std::sync::Arc;

use ashlar_jobs::host::RecycledBox;

use super::chunk_list::{ChunkList, ListedChunk};
use crate::raw::memory::Address;

/// With no list it has no chunks, and with no filter every row matches. Each is borrowed for `'a`, or
/// lies on the heap and belongs to `_owner`, so neither moves or changes while this lives.
pub(crate) struct QueryChunks<'a, F> {
    list: Option<Address<ChunkList>>,
    filter: Option<Address<F>>,
    _owner: Owner<F>,
    _borrows: PhantomData<(&'a ChunkList, &'a F)>,
}

/// It has no lifetime, so that a query's borrow of the world ends at its last use, and not its scope.
/// It is one pointer, dropped by value: an iterator stays in registers only if no function is given
/// its address.
struct Owner<F>(Option<RecycledBox<Owned<F>>>);

struct Owned<F> {
    list: Option<Arc<ChunkList>>,
    filter: Option<F>,
}

impl<'a, F> QueryChunks<'a, F> {
    #[inline(always)]
    pub(crate) fn borrowed(list: Option<&'a ChunkList>, filter: Option<&'a F>) -> Self {
        Self {
            list: address(list),
            filter: address(filter),
            _owner: Owner(None),
            _borrows: PhantomData,
        }
    }

    #[inline(always)]
    pub(crate) fn shared(list: Arc<ChunkList>, filter: Option<F>) -> Self {
        Self::owning(None, Owned { list: Some(list), filter })
    }

    #[inline(always)]
    pub(crate) fn with_own_filter(list: &'a ChunkList, filter: Option<F>) -> Self {
        match filter {
            Some(_) => Self::owning(Some(list), Owned { list: None, filter }),
            None => Self::borrowed(Some(list), None),
        }
    }

    #[inline(always)]
    fn owning(list: Option<&'a ChunkList>, owner: Owned<F>) -> Self {
        let owner = RecycledBox::new(owner);
        let (list, filter) =
            (address(list.or(owner.list.as_deref())), address(owner.filter.as_ref()));
        Self { list, filter, _owner: Owner(Some(owner)), _borrows: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn reborrow(&self) -> QueryChunks<'_, F> {
        QueryChunks::borrowed(self.list(), self.filter())
    }

    #[inline(always)]
    pub(crate) fn list(&self) -> Option<&ChunkList> {
        // SAFETY: it is borrowed for `'a`, or `_owner` keeps it.
        self.list.map(|list| unsafe { list.0.as_ref() })
    }

    #[inline(always)]
    pub(crate) fn listed(&self) -> &[ListedChunk] {
        self.list().map_or(&[], ChunkList::listed)
    }

    #[inline(always)]
    pub(crate) fn filter(&self) -> Option<&F> {
        // SAFETY: it is borrowed for `'a`, or lies in `_owner`'s block, which is never lent mutably.
        self.filter.map(|filter| unsafe { filter.0.as_ref() })
    }
}

#[inline(always)]
fn address<T>(value: Option<&T>) -> Option<Address<T>> {
    value.map(|value| Address(value.into()))
}

impl<F> Drop for Owner<F> {
    #[inline(always)]
    fn drop(&mut self) {
        #[inline(never)]
        fn release<F>(_: RecycledBox<Owned<F>>) {}

        if let Some(owned) = self.0.take() {
            release(owned);
        }
    }
}
