//! Commands that have one owner, and so need none of a buffer's locks while they are recorded.

use super::buffer::EntityCommandBuffer;
use super::recording::Recording;
use super::writer::{CommandWriter, StreamRef};

pub struct PendingCommands(Box<Recording>);

impl Default for PendingCommands {
    fn default() -> Self {
        Self(Box::new(Recording::new(false)))
    }
}

impl PendingCommands {
    #[inline]
    pub(crate) fn writer(&mut self) -> CommandWriter<'_> {
        CommandWriter::new(StreamRef::Borrowed(&mut self.0.serial))
    }

    /// Moves the commands into a buffer, unless there are none.
    #[inline]
    pub(crate) fn take(&mut self) -> Option<EntityCommandBuffer> {
        let take = |recording| std::mem::replace(recording, Recording::new(false));
        (self.0.serial.len > 0).then(|| EntityCommandBuffer::with(take(&mut *self.0)))
    }
}
