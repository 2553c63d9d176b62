//! Where a layer above can step into updates. Mods do.

use std::any::Any;

use super::state::SystemState;
use super::system::{System, SystemResult};
use crate::error::Result;
use crate::manager::EntityManager;

/// A system's own update.
pub(crate) type Original<'a> = &'a mut dyn FnMut(&mut SystemState<'_>) -> SystemResult;

/// Runs in place of one system's update.
pub(crate) trait Interceptor: Send + Sync {
    fn update(&self, state: &mut SystemState<'_>, original: Original<'_>) -> SystemResult;
}

/// What that layer keeps in the world.
pub(crate) trait Extension: Any + Send {
    /// Runs when the world has updated a frame, or one system.
    fn after_update(&mut self, manager: &EntityManager) -> Result<()>;
}

pub(super) fn update_intercepted(
    system: &mut (dyn System + 'static),
    state: &mut SystemState<'_>,
) -> SystemResult {
    let mut original = |state: &mut SystemState<'_>| {
        // What ran before it may have destroyed what it requires (H16).
        let entry = state.entry();
        if entry.is_muted || !entry.meets_requirements(state)? {
            return Ok(());
        }
        system.on_update(state)
    };
    match state.entry().interceptor.clone() {
        Some(interceptor) => interceptor.update(state, &mut original),
        None => original(state),
    }
}
