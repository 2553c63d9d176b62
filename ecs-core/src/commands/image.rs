//! A copy of a command buffer's contents, for snapshots.

use std::mem::swap;

use ashlar_jobs::JobError;

use super::buffer::EntityCommandBuffer;
use super::recording::Recording;
use crate::error::Result;

pub(crate) struct BufferImage {
    /// A system may hold a clone and go on recording, so the contents return to this very buffer.
    buffer: EntityCommandBuffer,
    /// `None` leaves the buffer as it is, as for one that was disposed.
    recording: Option<Recording>,
    was_played: bool,
}

impl BufferImage {
    pub(crate) fn of(buffer: &EntityCommandBuffer) -> Result<Self> {
        let recording = match buffer.recording.read() {
            Err(JobError::Disposed { .. }) => None,
            recording => Some(recording?.try_clone()?),
        };
        Ok(Self { buffer: buffer.clone(), recording, was_played: buffer.played.get() })
    }

    /// For a new buffer that nothing else holds, whose contents need no copy.
    pub(crate) fn taking(buffer: EntityCommandBuffer) -> Self {
        Self { buffer, recording: None, was_played: false }
    }

    pub(crate) fn try_clone(&self) -> Result<Self> {
        let recording = self.recording.as_ref().map(Recording::try_clone).transpose()?;
        Ok(Self { buffer: self.buffer.clone(), recording, ..*self })
    }

    /// Swaps the copied contents with the buffer's own, and gives the buffer.
    pub(crate) fn put_back(&mut self) -> EntityCommandBuffer {
        let Some(recording) = &mut self.recording else { return self.buffer.clone() };
        // A buffer that has been disposed since, or is borrowed, is replaced by a new one.
        let is_usable = self.buffer.recording.write().is_ok();
        let buffer = if is_usable { self.buffer.clone() } else { EntityCommandBuffer::new() };
        _ = buffer.recording.write().map(|mut present| swap(&mut *present, recording));
        buffer.played.set(self.was_played);
        buffer
    }
}
