//! Systems written as closures.

use std::sync::{Arc, Mutex};

use ashlar_ecs::{Result, System, SystemResult, SystemState, World, state_fields};

use crate::TestResult;

/// A system whose update is a closure.
pub struct Script<F>(F);

impl<F: FnMut(&mut SystemState) -> SystemResult + Send + 'static> Script<F> {
    /// A system that calls `update` each frame.
    pub fn new(update: F) -> Self {
        Self(update)
    }
}

impl<F: FnMut(&mut SystemState) -> SystemResult + Send + 'static> System for Script<F> {
    state_fields!(local: 0);

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        self.0(state)
    }
}

/// Adds a system that calls `look` each frame, and logs what it returns.
pub fn observe<T: Send + 'static>(
    world: &mut World,
    mut look: impl FnMut(&mut SystemState) -> TestResult<T> + Send + 'static,
) -> Result<Log<T>> {
    let log = Log::default();
    let seen = log.clone();
    world.add_system(Script::new(move |state| look(state).map(|sight| seen.push(sight))))?;
    Ok(log)
}

/// A list that systems and jobs append to. Clones share it.
pub struct Log<T>(Arc<Mutex<Vec<T>>>);

impl<T> Log<T> {
    /// Appends an entry.
    pub fn push(&self, entry: T) {
        self.0.lock().unwrap().push(entry);
    }

    /// The entries since the last call.
    pub fn take(&self) -> Vec<T> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

impl<T> Default for Log<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T> Clone for Log<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}
