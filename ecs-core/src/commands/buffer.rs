//! The command buffer, as its owner sees it.

use std::fmt;
use std::sync::Arc;

use ashlar_jobs::sync::{AtomicBool, Ordering};
use ashlar_jobs::{NativeBox, WriteGuard};

use super::playback::play;
use super::recording::Recording;
use super::writer::{CommandWriter, StreamRef};
use crate::error::{Error, Result};
use crate::id::Entity;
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

/// Outside the recording, so that it can be asked while a job holds that.
#[derive(Clone, Default)]
pub(super) struct Played(Arc<AtomicBool>);

impl Played {
    pub(super) fn refuse(&self) -> Result<()> {
        if self.0.load(Ordering::Relaxed) { Err(Error::AlreadyPlayed) } else { Ok(()) }
    }
}

impl EntityCommandBuffer {
    /// An empty buffer. A system usually gets one from a
    /// [barrier](crate::EntityCommandBufferSystem) instead.
    #[track_caller]
    pub fn new() -> Self {
        let recording = NativeBox::named("EntityCommandBuffer", Recording::new());
        Self { recording, played: Played::default() }
    }

    /// Records on this thread. These commands play after those of parallel writers (ECB-6).
    ///
    /// # Errors
    /// If a job or another writer holds the buffer, or it has been played.
    pub fn record(&self) -> Result<CommandWriter<'_>> {
        let recording = self.recording.write()?;
        self.played.refuse()?;
        let stream = WriteGuard::map(recording, |recording| &mut recording.in_order);
        Ok(CommandWriter::new(StreamRef::OfOwner(stream)))
    }

    /// Whether no command has been recorded.
    ///
    /// # Errors
    /// If a job or a writer holds the buffer.
    #[doc(alias = "IsEmpty")]
    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.recording.read()?.is_empty())
    }

    /// Plays the commands, once, and gives the entities that they created, in that order.
    /// Unless the buffer is empty this is a structural change (ECB-15).
    ///
    /// # Errors
    /// If a job or a writer holds the buffer, or it was played or discarded. If a command fails,
    /// the earlier ones stay applied and the later ones never run (ECB-14).
    #[doc(alias = "Playback")]
    pub fn playback(&self, world: &mut EntityManager) -> Result<Vec<Entity>> {
        let mut created = Vec::new();
        self.play_into(world, &mut created).map(|()| created)
    }

    pub(crate) fn play_into(
        &self,
        world: &mut EntityManager,
        created: &mut Vec<Entity>,
    ) -> Result<()> {
        let recording = self.recording.write()?;
        self.played.refuse()?;
        if recording.discarded {
            return Err(Error::Discarded);
        }
        let store =
            (!recording.is_empty()).then(|| world.store_for_structural_change()).transpose()?;
        self.played.0.store(true, Ordering::Relaxed);
        store.map_or(Ok(()), |store| play(&recording, store, created))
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
