//! The order in which archetypes are walked: that of their first use (QRY-6).
//!
//! An archetype and its handle last for good, but its place is part of the world's state. One that
//! was first used in frames that have been rolled back has none, until it is next used.

use super::archetype::{Archetype, ArchetypeId};
use super::store::Store;

impl Store {
    pub(crate) fn archetypes_in_order(
        &self,
    ) -> impl ExactSizeIterator<Item = (ArchetypeId, &Archetype)> {
        self.order.iter().map(|&id| (id, &self.archetypes[id.as_usize()]))
    }

    /// Puts an archetype last, unless it has a place.
    #[inline]
    pub(super) fn give_place(&mut self, id: ArchetypeId) {
        let archetype = &mut self.archetypes[id.as_usize()];
        if archetype.place.is_none() {
            archetype.place = Some(self.order.len() as u32);
            self.order.push(id);
        }
    }

    /// Takes every archetype's place and chunks away. The short cuts to archetypes go too, so that
    /// the next use of each is noticed.
    pub(super) fn forget_order(&mut self) {
        for id in self.order.drain(..) {
            let archetype = &mut self.archetypes[id.as_usize()];
            if !archetype.chunks.is_empty() {
                self.occupied.remove(id);
            }
            archetype.chunks.clear();
            archetype.with_room.clear();
            archetype.neighbours.clear();
            (archetype.place, archetype.order_changes) = (None, 0);
            (archetype.of_clones, archetype.of_residues) = Default::default();
        }
        self.bundle_plans.iter_mut().for_each(|plan| plan.archetype = None);
    }
}
