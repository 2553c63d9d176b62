//! The snapshots of the last few frames: one whole copy, and what each frame replaced in it.

use std::collections::VecDeque;
use std::fmt;

use super::image::WorldImage;
use crate::error::{Error, Result};
use crate::raw::{HistoryEdit, Step};
use crate::systems::World;

/// The latest snapshots of one world, by frame, for rollback.
///
/// It holds one copy of the world and, for each older snapshot, the columns that were written
/// since. Taking a snapshot and restoring one both copy only what differs.
///
/// ```
/// # use ashlar_ecs::{Component, SnapshotRing, World};
/// # #[derive(Component, Clone, Copy)] struct Age(u32);
/// # let mut world = World::new();
/// let (oak, mut ring) = (world.create_entity(Age(0))?, SnapshotRing::new(4));
/// for _ in 0..10 {
///     ring.push(&mut world)?;
///     world.get_component_mut::<Age>(oak)?.0 += 1;
///     world.update()?;
/// }
/// assert!(ring.frames().eq(6..10));
///
/// ring.restore(&mut world, 7)?;
/// assert_eq!((world.frame(), world.get_component::<Age>(oak)?.0), (7, 7));
/// # Ok::<(), ashlar_ecs::Error>(())
/// ```
pub struct SnapshotRing {
    capacity: usize,
    /// `None` until the first snapshot.
    image: Option<WorldImage>,
    /// Each frame with the step that copied it, oldest first.
    snapshots: VecDeque<(u64, Step)>,
}

impl SnapshotRing {
    /// A ring that keeps this many snapshots, and at least one.
    pub fn new(capacity: usize) -> Self {
        Self { capacity: capacity.max(1), image: None, snapshots: VecDeque::new() }
    }

    /// The frames that it can restore, oldest first.
    pub fn frames(&self) -> impl DoubleEndedIterator<Item = u64> + ExactSizeIterator {
        self.snapshots.iter().map(|&(frame, _)| frame)
    }

    /// Takes a [snapshot](World::snapshot) of the world's present [frame](World::frame). It replaces
    /// any of that frame and of later ones and, if the ring is full, the oldest.
    ///
    /// # Errors
    /// As for [`World::snapshot`], or if the ring has another world's snapshots. Those of earlier
    /// frames are kept.
    pub fn push(&mut self, world: &mut World) -> Result<()> {
        let Some(image) = &mut self.image else {
            self.image = Some(WorldImage::of(world)?);
            self.snapshots.push_back((world.frame(), 0));
            return Ok(());
        };
        image.check_world(world)?;
        // The new snapshot builds on the newest one that stays. If none stays, the oldest serves as
        // the base, and is dropped afterwards.
        let frame = world.frame();
        self.snapshots.truncate(self.snapshots.partition_point(|&(own, _)| own < frame).max(1));
        let &(_, base) = self.snapshots.back().expect("an image has a snapshot");
        image.apply(HistoryEdit::Seek(base));
        image.apply(HistoryEdit::DiscardLater);
        image.update(world, base + 1)?;

        self.snapshots.pop_back_if(|&mut (own, _)| own >= frame);
        self.snapshots.push_back((frame, base + 1));
        self.snapshots.drain(..self.snapshots.len().saturating_sub(self.capacity));
        image.apply(HistoryEdit::DiscardBefore(self.snapshots[0].1));
        Ok(())
    }

    /// [Restores](World::restore) the snapshot of `frame`. The later ones stay until the next
    /// [`push`](Self::push), so a debugger can step both ways, though not forwards over the
    /// creation of a system.
    ///
    /// # Errors
    /// As for [`World::restore`], or if the ring does not have that frame.
    pub fn restore(&mut self, world: &mut World, frame: u64) -> Result<()> {
        let found = self.snapshots.binary_search_by_key(&frame, |&(own, _)| own).ok();
        let (Some(image), Some(position)) = (&mut self.image, found) else {
            return Err(Error::NoSnapshot { frame });
        };
        image.apply(HistoryEdit::Seek(self.snapshots[position].1));
        let failures = image.restore(world)?;
        image.mark_in_sync();
        Error::gather(failures)
    }
}

impl fmt::Debug for SnapshotRing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SnapshotRing")
            .field("frames", &Vec::from_iter(self.frames()))
            .finish_non_exhaustive()
    }
}
