//! A limit on the memory that loading collections may take. A few bytes of a save can stand for a
//! large element, all of whose fields are blank.

use std::cell::RefCell;

use super::context::with_context;

thread_local! {
    /// `None` while there is no limit.
    static BYTES_LEFT: RefCell<Option<u64>> = const { RefCell::new(None) };
}

/// Runs `load` with `limit` bytes for collections, and gives how many it asked for. If that is more
/// than the limit, a collection has failed to load.
pub(crate) fn metered<R>(limit: u64, load: impl FnOnce() -> R) -> (R, u64) {
    // One more, so that 0 can mean that the limit was exceeded.
    let granted = limit.saturating_add(1);
    let (loaded, left) = with_context(&BYTES_LEFT, granted, load);
    (loaded, granted - left)
}

/// Counts a collection's bytes. False if they exceed the limit.
#[inline]
pub(crate) fn charge(bytes: usize) -> bool {
    BYTES_LEFT.with_borrow_mut(|left| {
        *left = left.map(|left| left.saturating_sub(bytes as u64));
        *left != Some(0)
    })
}
