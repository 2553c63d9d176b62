//! The name of a system in a world.

use std::sync::Arc;

use crate::id::WorldId;
use crate::schema::state::Handle;
use crate::schema::state::references::{Fate, LoadedHandle, state_of_handle};

/// Names one system in one world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SystemHandle {
    pub(crate) world: WorldId,
    pub(crate) index: usize,
}

impl SystemHandle {
    /// What a load makes of a destroyed system's handle. Different numbers give unequal handles.
    pub(crate) fn of_no_system(number: usize) -> Self {
        Self { world: WorldId::default(), index: number + 1 }
    }
}

state_of_handle! {
    /// After a load it names the system that took the saved one's state.
    SystemHandle
}

impl Handle for SystemHandle {
    fn identity(&self) -> u64 {
        u64::from(self.world.to_bits()) << 32 | self.index as u64
    }

    fn share(&self) -> Arc<dyn Handle> {
        Arc::new(*self)
    }
}

impl LoadedHandle for SystemHandle {
    const EXPECTED: &'static str = "a system's handle";

    fn fate(&self, _: &Self, _: bool) -> Fate {
        Fate::Replaced
    }
}
