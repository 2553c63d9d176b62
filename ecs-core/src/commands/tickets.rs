//! The tickets through which jobs record. Both hold the whole recording for writing, so jobs on
//! one buffer follow one another (ECB-16). A job that fails discards the buffer.

use ashlar_jobs::Batch;
use ashlar_jobs::host::{Lane, LaneMut, Lanes, OnFailure, Plan, wrapper_ticket};

use super::buffer::{EntityCommandBuffer, Played};
use super::recording::{CommandLane, Recording};
use super::writer::{CommandWriter, ParallelWriter, StreamRef};
use crate::error::{Error, Result};

impl EntityCommandBuffer {
    /// A ticket with which a job on one thread records.
    pub fn writer(&self) -> Commands {
        let discard = |recording: &mut Recording| recording.discarded = true;
        let ticket = OnFailure::new(self.recording.read_write(), discard);
        Commands { ticket, played: self.played.clone() }
    }

    /// A ticket with which a parallel job records.
    #[doc(alias = "AsParallelWriter")]
    pub fn parallel_writer(&self) -> ParallelCommands {
        let ticket = Lanes::new(self.recording.read_write());
        ParallelCommands { ticket, played: self.played.clone() }
    }
}

wrapper_ticket! {
    /// A ticket that opens into a [`CommandWriter`].
    pub struct Commands {
        ticket: OnFailure<Recording>,
        played: Played,
    }
    type View<'job> = CommandWriter<'job>;
    open = Commands::view;
    check = Commands::check => Error;
}

impl Commands {
    #[inline]
    fn view<'job>(&self, recording: &'job mut Recording) -> CommandWriter<'job> {
        CommandWriter::new(StreamRef::Borrowed(&mut recording.serial))
    }

    fn check(&self) -> Result<()> {
        self.played.refuse()
    }
}

wrapper_ticket! {
    /// A ticket that opens into a [`ParallelWriter`].
    pub struct ParallelCommands {
        ticket: Lanes<CommandLane>,
        played: Played,
    }
    type View<'job> = ParallelWriter<'job>;
    open = ParallelCommands::view;
    check = ParallelCommands::check => Error;
}

impl ParallelCommands {
    #[inline]
    fn view<'job>(&self, lane: LaneMut<'job, CommandLane>) -> ParallelWriter<'job> {
        ParallelWriter(lane)
    }

    fn check(&self) -> Result<()> {
        self.played.refuse()
    }
}

/// The lanes go back as they are, and are only put in order when they are read.
impl Lane for CommandLane {
    type Container = Recording;
    type View<'job> = LaneMut<'job, Self>;

    fn split(recording: &mut Recording, plan: Plan) -> impl Iterator<Item = Self> {
        recording.prepare_lanes(plan);
        recording.lanes.drain()
    }

    #[inline]
    fn open<'job>(mut lane: LaneMut<'job, Self>, batch: &Batch) -> Self::View<'job> {
        lane.begin_batch(batch.index());
        lane
    }

    fn merge(recording: &mut Recording, lanes: impl Iterator<Item = Self>, succeeded: bool) {
        recording.lanes.extend(lanes);
        recording.discarded |= !succeeded;
    }
}
