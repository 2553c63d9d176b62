//! Passing context to [`State`](crate::State)'s methods through the thread.
//!
//! `to_state` and `from_state` take no context, and users write their own around ours. So what a
//! hash, a save or a load needs them to know is kept in a thread-local while that call runs.

use std::cell::RefCell;
use std::thread::LocalKey;

/// Runs `code` with `context` in the slot, and puts back what was there even if it panics.
pub(crate) fn with_context<C, R>(
    slot: &'static LocalKey<RefCell<Option<C>>>,
    context: C,
    code: impl FnOnce() -> R,
) -> (R, C) {
    struct Outer<C: 'static>(&'static LocalKey<RefCell<Option<C>>>, Option<C>);

    impl<C> Drop for Outer<C> {
        fn drop(&mut self) {
            self.0.replace(self.1.take());
        }
    }

    let _outer = Outer(slot, slot.replace(Some(context)));
    (code(), slot.take().expect("inner calls put it back"))
}
