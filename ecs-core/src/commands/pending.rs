//! Commands that have one owner, and so need none of a buffer's locks.

use ashlar_jobs::host::RecycledVec;

use super::buffer::EntityCommandBuffer;
use super::playback::play;
use super::recording::Recording;
use super::writer::{CommandWriter, StreamRef};
use crate::error::Result;
use crate::manager::EntityManager;
use crate::raw::FreeIds;
use crate::storage::ReservedIds;

pub(crate) struct PendingCommands(Box<Recording>);

impl Default for PendingCommands {
    fn default() -> Self {
        Self(Box::new(Recording::new(false)))
    }
}

impl PendingCommands {
    /// With `ids` its creations get real ids. Then it must be played or discarded before any other
    /// structural change.
    #[inline]
    pub(crate) fn writer<'w>(&'w mut self, ids: Option<FreeIds<'w>>) -> CommandWriter<'w> {
        let mut writer = CommandWriter::new(StreamRef::Borrowed(&mut self.0.serial));
        writer.ids = ids;
        writer
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.serial.len == 0
    }

    fn take(&mut self) -> Recording {
        std::mem::replace(&mut self.0, Recording::new(false))
    }

    /// Moves the commands into a buffer.
    pub(crate) fn take_buffer(&mut self) -> EntityCommandBuffer {
        EntityCommandBuffer::with(self.take())
    }

    /// If the sync point fails, the commands stay, to be discarded.
    pub(crate) fn play(&mut self, manager: &mut EntityManager) -> Result<()> {
        manager.store_at_sync_point()?;
        play(&mut self.take(), manager, &mut RecycledVec::new())
    }

    /// Drops the commands. Ending their real ids is a sync point.
    pub(crate) fn discard(&mut self, manager: &mut EntityManager) -> Result<()> {
        let recording = self.take();
        if let count @ 1.. = recording.serial.real_ids() {
            let store = manager.store_at_sync_point()?;
            ReservedIds::new(store, count).release(store);
        }
        Ok(())
    }
}
