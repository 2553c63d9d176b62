//! The command buffers that a barrier has handed out and not yet played.

use ashlar_jobs::JobHandle;
use ashlar_jobs::host::HandleList;
use ashlar_jobs::recording::SyncReason;

use crate::commands::EntityCommandBuffer;
use crate::error::Result;
use crate::manager::EntityManager;

#[derive(Default)]
pub struct WaitingCommands {
    pub(crate) buffers: Vec<EntityCommandBuffer>,
    pub(super) producers: HandleList,
}

impl WaitingCommands {
    #[inline]
    pub(crate) fn complete_producers(&self, manager: &EntityManager) -> Result<()> {
        if self.producers.is_clear() {
            return Ok(());
        }
        let producers = JobHandle::combine(self.producers.iter());
        manager.store.in_flight().complete(&producers, &|| SyncReason::Barrier)
    }
}
