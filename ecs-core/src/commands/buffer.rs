//! The command buffer, as its owner sees it.

use std::fmt;

use ashlar_jobs::host::RecycledArc;
use ashlar_jobs::sync::{AtomicBool, Ordering};
use ashlar_jobs::{JobError, NativeBox, WriteGuard};

use super::command::{Argument, Attachment, Command};
use super::created::CreatedEntities;
use super::playback::play;
use super::recording::Recording;
use super::writer::{CommandWriter, StreamRef};
use crate::error::{Error, Result};
use crate::manager::EntityManager;

/// Changes to a world that are recorded now, in a loop or a job, and made later. Clones refer to
/// the same commands.
///
/// A buffer is a container: while a job holds a ticket for it, its owner can neither record nor
/// play it (ECB-16). If such a job panics or is skipped, the whole buffer is discarded.
///
/// ```
/// # use ashlar_ecs::{ChunkIndex, Component, Entity, EntityCommandBuffer, World};
/// # #[derive(Component, Clone, Copy)] struct Health(u32);
/// # let mut world = World::new();
/// world.create_entities([Health(3), Health(0), Health(0)])?;
///
/// let commands = EntityCommandBuffer::new();
/// world
///     .entity_job::<(Entity, &Health, ChunkIndex)>()
///     .with(commands.parallel_writer())
///     .schedule_parallel(|(entity, health, chunk), commands| {
///         if health.0 == 0 {
///             commands.with_key(chunk).destroy_entity(entity);
///         }
///     })?
///     .complete()?;
///
/// commands.playback(&mut world)?;
/// assert_eq!(world.entity_count(), 1);
/// # Ok::<(), ashlar_ecs::Error>(())
/// ```
#[derive(Clone)]
pub struct EntityCommandBuffer {
    pub(super) recording: NativeBox<Recording>,
    pub(super) played: Played,
}

/// Whether a buffer has been played. It is outside the recording, so that scheduling can read it
/// while a job holds the recording.
#[derive(Clone, Default)]
pub(super) struct Played(RecycledArc<AtomicBool>);

impl Played {
    pub(super) fn get(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    pub(super) fn set(&self, was_played: bool) {
        self.0.store(was_played, Ordering::Relaxed);
    }

    pub(super) fn refuse(&self) -> Result<()> {
        if self.get() { Err(Error::AlreadyPlayed) } else { Ok(()) }
    }
}

impl EntityCommandBuffer {
    /// An empty buffer. A system usually gets one from a
    /// [barrier](crate::EntityCommandBufferSystem) instead.
    #[track_caller]
    pub fn new() -> Self {
        Self::with(Recording::new(false))
    }

    /// An empty buffer that can be played any number of times. Each playback creates new entities,
    /// resolves the placeholders afresh, and clones the managed values (ECB-13).
    #[doc(alias = "MultiPlayback")]
    #[track_caller]
    pub fn repeatable() -> Self {
        Self::with(Recording::new(true))
    }

    #[track_caller]
    pub(super) fn with(recording: Recording) -> Self {
        let recording = NativeBox::named("EntityCommandBuffer", recording);
        Self { recording, played: Played::default() }
    }

    /// Records on this thread. These commands play after those of parallel writers (ECB-6).
    ///
    /// # Errors
    /// If a job or another writer holds the buffer, or it has been played.
    pub fn record(&self) -> Result<CommandWriter<'_>> {
        let recording = self.recording.write()?;
        self.played.refuse()?;
        let stream = WriteGuard::map(recording, |recording| &mut recording.serial);
        Ok(CommandWriter::new(StreamRef::OfOwner(stream)))
    }

    /// Whether no command has been recorded.
    ///
    /// # Errors
    /// If a job or a writer holds the buffer.
    #[doc(alias = "IsEmpty")]
    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.recording.read()?.len() == 0)
    }

    /// While this is false, a playback does nothing (ECB-15).
    ///
    /// # Errors
    /// If a job or a writer holds the buffer.
    #[doc(alias = "ShouldPlayback")]
    pub fn set_should_playback(&self, should_playback: bool) -> Result<()> {
        self.recording.write()?.should_playback = should_playback;
        Ok(())
    }

    /// Drops the commands now, and refuses every later use. Without this call they are dropped with
    /// the last clone or ticket.
    ///
    /// # Errors
    /// If a job or a writer holds the buffer (ECB-16).
    #[doc(alias = "Dispose")]
    pub fn dispose(&self) -> Result<()> {
        Ok(self.recording.dispose()?)
    }

    /// Plays the commands, and gives the entity that each creating command made, in their order.
    /// Unless the buffer is empty this is a structural change (ECB-15). Empty or not, it takes no
    /// more commands afterwards (ECB-12).
    ///
    /// # Errors
    /// If a job or a writer holds the buffer, or it was discarded, or it was played and is not
    /// [`repeatable`](Self::repeatable). If a command fails,
    /// the earlier ones stay applied and the later ones never run (ECB-14).
    #[doc(alias = "Playback")]
    pub fn playback(&self, world: &mut EntityManager) -> Result<CreatedEntities> {
        let mut created = CreatedEntities::default();
        self.play_into(world, &mut created).map(|()| created)
    }

    /// Plays the buffer for the last time. It is closed even if it should not play, so that a late
    /// command is refused rather than lost.
    pub(crate) fn play_and_close(
        &self,
        world: &mut EntityManager,
        created: &mut CreatedEntities,
    ) -> Result<()> {
        let outcome = self.play_into(world, created);
        self.close();
        outcome
    }

    /// Refuses every later command.
    pub(crate) fn close(&self) {
        self.played.set(true);
    }

    /// Shows `visit` the commands that a first playback would play, in that order.
    pub(crate) fn try_for_each_waiting(
        &self,
        mut visit: impl FnMut(Command, Argument, &[Attachment]) -> Result<()>,
    ) -> Result<()> {
        let mut recording = match self.recording.write() {
            Err(JobError::Disposed { .. }) => return Ok(()),
            recording => recording?,
        };
        if self.played.get() || recording.discarded || !recording.should_playback {
            return Ok(());
        }
        recording.try_for_each_segment(|mut commands, _, attachments, _| {
            commands.try_for_each(|(command, argument)| visit(command, argument, attachments))
        })
    }

    fn play_into(&self, world: &mut EntityManager, created: &mut CreatedEntities) -> Result<()> {
        let mut recording = self.recording.write()?;
        if !recording.is_repeatable {
            self.played.refuse()?;
        }
        if recording.discarded {
            return Err(Error::Discarded);
        }
        if !recording.should_playback {
            return Ok(());
        }
        if recording.len() == 0 {
            self.close();
            return Ok(());
        }
        world.store_at_sync_point()?;
        self.close();
        play(&mut recording, world, &mut created.0)
    }
}

impl Default for EntityCommandBuffer {
    #[track_caller]
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for EntityCommandBuffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.recording.fmt(f)
    }
}
