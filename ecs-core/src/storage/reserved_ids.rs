//! Ids that were handed out while commands were recorded, before their entities exist (G9).

use ashlar_jobs::host::RecycledVec;

use super::store::Store;
use crate::id::Entity;

/// Keeps ids for the creations of one playback. Whatever else is created meanwhile gets others.
#[derive(Default)]
pub(crate) struct ReservedIds {
    /// Ascending, which is the order of their creations.
    ids: RecycledVec<Entity>,
    /// How many have had their turn.
    turns: usize,
    /// Those of lower slots that the playback has freed. A creation would take them first (ENT-3).
    withheld: RecycledVec<Entity>,
}

impl ReservedIds {
    /// Reserves the ids that the next `count` creations would get.
    #[inline]
    pub(crate) fn new(store: &mut Store, count: usize) -> Self {
        Self { ids: (0..count).map(|_| store.raw.set_id_aside()).collect(), ..Self::default() }
    }

    /// Which of the reserved ids this is, if any.
    #[inline]
    pub(crate) fn position(&self, id: Entity) -> Option<usize> {
        self.ids.binary_search(&id).ok()
    }

    /// Has the next `count` creations get the next reserved ids, and gives the first one's position.
    #[inline]
    pub(crate) fn use_next(&mut self, store: &mut Store, count: usize) -> usize {
        let ids = &self.ids[self.turns..][..count];
        while ids.last().is_some_and(|last| store.free_ids().has_any_below(last.index)) {
            self.withheld.push(store.raw.set_id_aside());
        }
        ids.iter().for_each(|&id| store.raw.give_id_back(id));
        self.turns += count;
        self.turns - count
    }

    /// Leaves the next reserved id unused, and gives its position.
    pub(crate) fn skip_next(&mut self) -> usize {
        self.turns += 1;
        self.turns - 1
    }

    /// The program may have kept an id that no entity got, so that id is dead for good.
    #[inline]
    pub(crate) fn release(self, store: &mut Store) {
        self.ids.iter().for_each(|&id| store.raw.end_id_if_unused(id));
        self.withheld.iter().for_each(|&id| store.raw.give_id_back(id));
    }
}
