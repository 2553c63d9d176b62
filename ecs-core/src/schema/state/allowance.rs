//! A bound on the memory that loading collections may take.
//!
//! A few bytes of a save can stand for a large element, all of whose fields are blank.
//! [`State::from_state`](super::State::from_state) takes no context, so the bound is the thread's.

use std::cell::Cell;

thread_local! {
    /// `None` while there is no bound.
    static LEFT: Cell<Option<u64>> = const { Cell::new(None) };
}

/// Runs `load` with so many bytes for collections, and gives how many it asked for. If that is
/// more, it was refused them.
pub(crate) fn metered<R>(bytes: u64, load: impl FnOnce() -> R) -> (R, u64) {
    struct Outer(Option<u64>);

    impl Drop for Outer {
        fn drop(&mut self) {
            LEFT.set(self.0);
        }
    }

    // One more, so that 0 can mean overdrawn.
    let granted = bytes.saturating_add(1);
    let _outer = Outer(LEFT.replace(Some(granted)));
    let loaded = load();
    (loaded, granted - LEFT.get().unwrap_or(0))
}

/// False if there is not so much left.
pub(super) fn take(bytes: usize) -> bool {
    LEFT.set(LEFT.get().map(|left| left.saturating_sub(bytes as u64)));
    LEFT.get() != Some(0)
}
