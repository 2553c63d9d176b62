//! Keeping code that is local to one machine from writing what is a world's state.

use std::cell::Cell;
use std::marker::PhantomData;

use crate::sync::thread_local;

#[cfg(not(loom))]
thread_local!(static WORLD: Cell<Option<u32>> = const { Cell::new(None) });
#[cfg(loom)]
thread_local!(static WORLD: Cell<Option<u32>> = Cell::new(None));

/// While it lives, this thread can neither write a container that is one world's state, nor schedule
/// a job that does.
#[must_use]
pub struct LocalScope {
    outer: Option<u32>,
    _stays_on_its_thread: PhantomData<*const ()>,
}

impl LocalScope {
    /// Begins one for the world that has this number. It may lie within another.
    pub fn begin(world: u32) -> Self {
        Self {
            outer: WORLD.with(|own| own.replace(Some(world))),
            _stays_on_its_thread: PhantomData,
        }
    }
}

impl Drop for LocalScope {
    fn drop(&mut self) {
        WORLD.with(|own| own.set(self.outer));
    }
}

/// Whose state something is. A world finds that out only when it is hashed, copied or saved, so a
/// write from a [`LocalScope`] before then is remembered, and reported at that time.
#[derive(Default)]
pub struct StateMark {
    world: Option<u32>,
    written_in_scope_of: Option<u32>,
}

impl StateMark {
    /// Whether this thread may write it.
    #[inline]
    pub fn allows_write(&self) -> bool {
        self.world.is_none() || self.world != WORLD.with(Cell::get)
    }

    /// This thread writes it, or schedules a job that does.
    #[inline]
    pub fn note_write(&mut self) {
        self.written_in_scope_of = WORLD.with(Cell::get).or(self.written_in_scope_of);
    }

    /// Makes it the state of `world`. False, once, if that world's local code has written it.
    #[must_use]
    pub fn claim(&mut self, world: u32) -> bool {
        self.world = Some(world);
        self.written_in_scope_of.take() != self.world
    }
}
