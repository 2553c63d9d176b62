//! Whether this thread is running code that must not change a world's state.

use std::cell::Cell;
use std::marker::PhantomData;

use crate::sync::thread_local;

#[cfg(not(loom))]
thread_local!(static IS_LOCAL: Cell<bool> = const { Cell::new(false) });
#[cfg(loom)]
thread_local!(static IS_LOCAL: Cell<bool> = Cell::new(false));

/// While it lives, this thread can neither write a container that is state, nor schedule a job that
/// does.
#[must_use]
pub struct LocalScope {
    was_local: bool,
    _stays_on_its_thread: PhantomData<*const ()>,
}

impl LocalScope {
    /// Begins one, which may lie within another.
    pub fn begin() -> Self {
        let was_local = IS_LOCAL.with(|is_local| is_local.replace(true));
        Self { was_local, _stays_on_its_thread: PhantomData }
    }

    pub(crate) fn is_active() -> bool {
        IS_LOCAL.with(Cell::get)
    }
}

impl Drop for LocalScope {
    fn drop(&mut self) {
        IS_LOCAL.with(|is_local| is_local.set(self.was_local));
    }
}
