//! One snapshot.

use std::fmt;

use super::image::WorldImage;
use crate::error::{Error, Result};
use crate::systems::World;

/// A world as it was between two updates. It belongs to that world, which can return to it any
/// number of times. For one in every frame use a [`SnapshotRing`](crate::SnapshotRing), and for
/// another world or process a [`Save`](crate::Save).
///
/// ```
/// # use ashlar_ecs::{Component, World};
/// # #[derive(Component, Clone, Copy)] struct Health(u32);
/// # let mut world = World::new();
/// let knight = world.create_entity(Health(10))?;
/// let (snapshot, hash) = (world.snapshot()?, world.state_hash()?);
///
/// world.destroy_entity(knight)?;
/// world.restore(&snapshot)?;
/// assert_eq!(world.get_component::<Health>(knight)?.0, 10);
/// assert_eq!(world.state_hash()?, hash);
/// # Ok::<(), ashlar_ecs::Error>(())
/// ```
pub struct Snapshot {
    frame: u64,
    image: WorldImage,
}

impl Snapshot {
    /// The frame that was to be updated next.
    pub fn frame(&self) -> u64 {
        self.frame
    }
}

impl World {
    /// Completes every job, and copies all that shapes the world's future: what the
    /// [state hash](Self::state_hash) covers.
    ///
    /// # Errors
    /// As for the state hash, or if a managed component is `no_clone`.
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        Ok(Snapshot { frame: self.frame(), image: WorldImage::of(self)? })
    }

    /// Completes every job, and returns to a snapshot by copying back what has changed.
    ///
    /// Queries, archetypes and systems that were made before the snapshot stay valid, and so do
    /// later queries and archetypes. Later systems are destroyed, unless they are local. No other
    /// system is called.
    ///
    /// # Errors
    /// If the snapshot is another world's, one of its systems has been destroyed, the mods differ,
    /// or a guard holds one of its containers. Nothing has changed then. If a later system's
    /// `on_destroy` fails, the world is restored all the same.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<()> {
        Error::gather(snapshot.image.restore(self)?)
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").field("frame", &self.frame).finish_non_exhaustive()
    }
}
