//! Prefetching for a list of entities whose rows are about to be moved or removed.
//!
//! Each such change waits for three cache misses, of which each needs the one before: the entity's
//! record, its row and its chunk's last row, and the record of the entity in that last row. So those
//! are asked for in three stages, some entities ahead.

use super::RawStore;
use super::chunk::{Chunk, Location};
use super::entities::prefetch_record;
use crate::id::Entity;
use crate::raw::memory::prefetch;

/// The entities between two stages.
const STAGE: usize = 4;

/// A world of fewer entities is likely in the cache, where prefetching only adds work.
pub(in crate::raw) const FEWEST_TO_PREFETCH: usize = 1 << 14;

impl RawStore {
    #[inline]
    pub(crate) fn is_worth_prefetching(&self) -> bool {
        self.entities.records().len() >= FEWEST_TO_PREFETCH
    }

    /// Call it before each change, with the entities whose changes are still to come.
    #[inline(never)]
    pub(crate) fn prefetch_rows(&self, upcoming: &[Entity]) {
        if let Some(&entity) = upcoming.get(4 * STAGE) {
            self.prefetch_record(entity);
        }
        if let Some((location, chunk)) = self.find_upcoming(upcoming, 2 * STAGE) {
            prefetch(chunk.entities.0.as_ptr().wrapping_add(location.row()));
            prefetch(chunk.entities.0.as_ptr().wrapping_add(chunk.len() - 1));
            for ([row, last], _) in chunk.addresses_of([location.row(), chunk.len() - 1]) {
                prefetch(row);
                prefetch(last);
            }
        }
        if let Some((_, chunk)) = self.find_upcoming(upcoming, STAGE) {
            chunk.entities().last().inspect(|&&last| self.prefetch_record(last));
        }
    }

    #[inline(always)]
    pub(crate) fn prefetch_record(&self, entity: Entity) {
        prefetch_record(self.entities.records(), entity);
    }

    #[inline(always)]
    fn find_upcoming(&self, upcoming: &[Entity], ahead: usize) -> Option<(Location, &Chunk)> {
        let location = self.location_of(*upcoming.get(ahead)?)?;
        Some((location, self.chunk(location.chunk())))
    }
}
