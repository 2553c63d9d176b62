//! Where a layer above can step into updates. Mods do.

use std::any::Any;

use super::registry::Entry;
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

    /// Runs when the system in this place is new.
    fn after_creation(&mut self, place: usize, systems: &mut [Entry]);

    /// In the order of loading.
    fn switches(&self) -> Vec<ModSwitch>;

    /// Gives the listed mods that order, and turns them on or off. Any others follow as they are.
    fn set_switches(&mut self, switches: &[ModSwitch], systems: &mut [Entry]);
}

/// A loaded mod, and whether it is on. That is state (F5).
#[derive(ashlar_macros::State, Clone)]
pub(crate) struct ModSwitch {
    pub(crate) name: String,
    pub(crate) is_on: bool,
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
