//! An array that one system's job writes and other systems' jobs read.
//!
//! As in the game, the owner hands out its writer's handle with the array, and is told the handles of
//! the readers. Systems' jobs would be ordered without that (G11), but a job outside a system is not.

use ashlar_ecs::{JobHandle, NativeArray, ReadOnly, ReadWrite};

#[derive(Debug)]
pub(super) struct JobOutput {
    array: NativeArray<i32>,
    writer: JobHandle,
    readers: JobHandle,
}

impl JobOutput {
    pub(super) fn zeroed(len: usize) -> Self {
        Self {
            array: NativeArray::filled(len, 0),
            writer: JobHandle::default(),
            readers: JobHandle::default(),
        }
    }

    /// A ticket, and the handle that its job must follow.
    pub(super) fn for_reading(&self) -> (ReadOnly<[i32]>, JobHandle) {
        (self.array.read_only(), self.writer.clone())
    }

    /// A ticket, and the handle that its job must follow.
    pub(super) fn for_writing(&self) -> (ReadWrite<[i32]>, JobHandle) {
        (self.array.read_write(), JobHandle::combine([&self.writer, &self.readers]))
    }

    pub(super) fn add_reader(&mut self, reader: &JobHandle) {
        self.readers = JobHandle::combine([&self.readers, reader]);
    }

    pub(super) fn set_writer(&mut self, writer: &JobHandle) {
        (self.writer, self.readers) = (writer.clone(), JobHandle::default());
    }
}
