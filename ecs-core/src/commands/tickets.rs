//! The tickets through which jobs record. Both hold the whole recording for writing, so jobs on
//! one buffer follow one another (ECB-16).

use std::ptr::NonNull;

use ashlar_jobs::host::{Bind, Claims, Plan};
use ashlar_jobs::{Batch, ParallelTicket, ReadWrite, Ticket};

use super::buffer::{EntityCommandBuffer, Played};
use super::recording::{Lane, Recording};
use super::writer::{CommandWriter, ParallelWriter, StreamRef};
use crate::error::Result;
use crate::raw::WorldHost;

impl EntityCommandBuffer {
    /// A ticket with which a job on one thread records.
    pub fn writer(&self) -> Commands {
        Commands { recording: self.recording.read_write(), played: self.played.clone() }
    }

    /// A ticket with which a parallel job records.
    #[doc(alias = "AsParallelWriter")]
    pub fn parallel_writer(&self) -> ParallelCommands {
        let lanes = NonNull::slice_from_raw_parts(NonNull::dangling(), 0);
        ParallelCommands { whole: self.writer(), first_segment: 0, lanes }
    }
}

/// A ticket that opens into a [`CommandWriter`].
pub struct Commands {
    recording: ReadWrite<Recording>,
    played: Played,
}

// SAFETY: the view is part of the inner ticket's.
unsafe impl Ticket for Commands {
    type View<'job> = CommandWriter<'job>;

    #[inline]
    unsafe fn open<'job>(&'job self, batch: &Batch) -> Self::View<'job> {
        // SAFETY: the caller's promise.
        CommandWriter::new(StreamRef::InJob(&mut unsafe { self.recording.open(batch) }.in_order))
    }

    unsafe fn finish(&mut self, succeeded: bool) {
        if !succeeded {
            // SAFETY: the claim lasts until this call returns, and the other views have ended.
            unsafe { self.recording.open(&Batch::WHOLE) }.discarded = true;
        }
    }
}

// SAFETY: the inner ticket makes the claim.
unsafe impl<Scope> Bind<WorldHost<'_, Scope>> for Commands {
    unsafe fn bind(&mut self, host: &mut WorldHost<'_, Scope>, claims: &mut Claims) -> Result<()> {
        self.played.refuse()?;
        // SAFETY: the caller's promise.
        unsafe { self.recording.bind(host, claims) }
    }
}

/// A ticket that opens into a [`ParallelWriter`].
pub struct ParallelCommands {
    whole: Commands,
    first_segment: usize,
    /// Taken once, at the start, so that no batch ever borrows the whole recording.
    lanes: NonNull<[Lane]>,
}

// SAFETY: `lanes` points into the recording, which is `Send`.
unsafe impl Send for ParallelCommands {}
// SAFETY: a shared ticket gives nothing but through `open`, whose views are disjoint.
unsafe impl Sync for ParallelCommands {}

// SAFETY: the view is part of the recording that the inner ticket claims.
unsafe impl Ticket for ParallelCommands {
    type View<'job> = ParallelWriter<'job>;

    unsafe fn start(&mut self, plan: Plan) {
        // SAFETY: the claim was granted, and no view exists yet.
        let recording = unsafe { self.whole.recording.open(&Batch::WHOLE) };
        let (first_segment, lanes) = recording.begin_parallel(plan.batches, plan.lanes);
        (self.first_segment, self.lanes) = (first_segment, lanes.into());
    }

    #[inline]
    unsafe fn open<'job>(&'job self, batch: &Batch) -> Self::View<'job> {
        assert!(batch.lane() < self.lanes.len());
        // SAFETY: the lane exists, and no other running batch has it.
        let lane = unsafe { self.lanes.cast::<Lane>().add(batch.lane()).as_mut() };
        lane.begin_segment(self.first_segment + batch.index());
        ParallelWriter::new(lane)
    }

    unsafe fn finish(&mut self, succeeded: bool) {
        // SAFETY: the caller's promise.
        unsafe { self.whole.finish(succeeded) }
    }
}

// SAFETY: each view has its own lane.
unsafe impl ParallelTicket for ParallelCommands {}

// SAFETY: the inner ticket makes the claim.
unsafe impl<Scope> Bind<WorldHost<'_, Scope>> for ParallelCommands {
    unsafe fn bind(&mut self, host: &mut WorldHost<'_, Scope>, claims: &mut Claims) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.whole.bind(host, claims) }
    }
}
