//! Stops local systems, which run on one machine only, from writing containers that are world state.

use std::cell::Cell;
use std::marker::PhantomData;

use crate::sync::const_thread_local;

const_thread_local!(WORLD: Cell<Option<u32>> = Cell::new(None));

/// While it lives, this thread can neither write a container that is part of the given world's state,
/// nor schedule a job that does.
#[must_use]
pub struct LocalScope {
    outer: Option<u32>,
    _stays_on_its_thread: PhantomData<*const ()>,
}

impl LocalScope {
    /// Begins a scope for the world that has this number. Scopes may nest.
    pub fn begin(world: u32) -> Self {
        let outer = WORLD.with(|own| own.replace(Some(world)));
        Self { outer, _stays_on_its_thread: PhantomData }
    }
}

impl Drop for LocalScope {
    fn drop(&mut self) {
        WORLD.with(|own| own.set(self.outer));
    }
}

/// Records which world's state a value is part of. A world finds its values only when it is hashed,
/// copied or saved, so an earlier write from a [`LocalScope`] is remembered and reported then.
#[derive(Default)]
pub struct StateMark {
    world: Option<u32>,
    written_in_scope_of: Option<u32>,
}

impl StateMark {
    /// Whether this thread may write the value.
    #[inline]
    pub fn allows_write(&self) -> bool {
        self.world.is_none() || self.world != WORLD.with(Cell::get)
    }

    /// Notes that this thread writes the value, or schedules a job that does.
    #[inline]
    pub fn note_write(&mut self) {
        self.written_in_scope_of = WORLD.with(Cell::get).or(self.written_in_scope_of);
    }

    /// Marks the value as part of `world`'s state. False if that world's local code has written it
    /// since the last call.
    #[must_use]
    pub fn claim(&mut self, world: u32) -> bool {
        self.world = Some(world);
        self.written_in_scope_of.take() != self.world
    }
}
