//! What runs in place of the update of a system that is hooked or muted.

use std::any::Any;
use std::sync::Arc;

use super::chain::Chain;
use super::cursor::Positions;
use crate::error::Result;
use crate::systems::{
    Callback, Entry, Interceptor, System, SystemHandle, SystemResult, SystemState, World,
};

/// What mods keep with one system.
#[derive(Default)]
pub(super) struct SystemHooks {
    pub(super) chain: Option<Arc<Chain>>,
    /// Its own update is left out.
    is_muted: bool,
    pub(super) positions: Positions,
}

impl SystemHooks {
    pub(super) fn of(entry: &mut Entry) -> &mut Self {
        if entry.interceptor.is_none() {
            entry.interceptor = Some(Box::new(Self::default()));
            entry.refresh_fast_path();
        }
        let hooks = entry.interceptor.as_deref_mut().map(|hooks| hooks as &mut dyn Any);
        hooks.and_then(<dyn Any>::downcast_mut).expect("only mods intercept updates")
    }

    /// If `edit` leaves nothing to keep, the system returns to the fast path.
    pub(super) fn edit(entry: &mut Entry, edit: impl FnOnce(&mut Self)) {
        let hooks = Self::of(entry);
        edit(hooks);
        if hooks.chain.is_none() && !hooks.is_muted && hooks.positions.is_empty() {
            entry.interceptor = None;
            entry.refresh_fast_path();
        }
    }
}

impl Interceptor for SystemHooks {
    fn before_update(&mut self) {
        self.positions.clear();
    }

    fn update(&self) -> Callback {
        if self.chain.is_some() || self.is_muted { update_hooked } else { System::on_update }
    }
}

fn update_hooked(system: &mut (dyn System + 'static), state: &mut SystemState<'_>) -> SystemResult {
    let hooks = SystemHooks::of(state.entry_and_manager().0);
    let (Some(chain), is_muted) = (hooks.chain.clone(), hooks.is_muted) else { return Ok(()) };
    chain.update(state, &mut |state| {
        // A hook may have destroyed what the system requires (H16).
        let should_run = !is_muted && state.entry().requirements.are_met(state)?;
        if should_run { system.on_update(state) } else { Ok(()) }
    })
}

impl World {
    /// Leaves out a system's own update, while its [hooks](crate::mods) still run. A client mutes the
    /// systems whose results it gets from its server. This is no part of the world's state.
    ///
    /// # Errors
    /// If there is no such system.
    pub fn set_system_muted(&mut self, system: SystemHandle, muted: bool) -> Result<()> {
        let index = self.systems.index_of(system)?;
        SystemHooks::edit(&mut self.systems.entries[index], |hooks| hooks.is_muted = muted);
        Ok(())
    }
}
