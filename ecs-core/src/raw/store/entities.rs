//! Which ids are alive, and where their rows are.

use std::cell::Cell;
use std::mem::MaybeUninit;

use super::chunk::Location;
use super::epochs::Epoch;
use crate::id::Entity;
use crate::raw::memory::{Advice, FreeSet, HUGE_PAGE, advise, prefetch, prefetch_range};

#[derive(Clone, Copy, Debug)]
pub(in crate::raw) struct Record {
    /// Odd while the slot is occupied (ENT-2).
    pub(super) version: u32,
    location: Location,
}

/// The location in the entity's record. A dead one gets none, or one in a chunk that no table has.
#[inline(always)]
pub(in crate::raw) fn recorded_location(records: &[Record], entity: Entity) -> Option<Location> {
    let record = *records.get(entity.index as usize)?;
    (record.version == entity.version).then_some(record.location)
}

#[inline(always)]
pub(in crate::raw) fn prefetch_record(records: &[Record], entity: Entity) {
    prefetch(records.as_ptr().wrapping_add(entity.index as usize));
}

/// Where `entity` is, if it is alive.
#[inline]
pub(in crate::raw) fn locate(records: &[Record], entity: Entity) -> Option<Location> {
    let location = recorded_location(records, entity)?;
    (location != Location::NOWHERE).then_some(location)
}

/// Whether a slot that is not alive can take a new entity.
fn is_reusable(version: u32) -> bool {
    version.is_multiple_of(2) && version != 0
}

#[derive(Clone, Copy)]
pub(in crate::raw) struct DeadSlot {
    pub(in crate::raw) index: u32,
    pub(in crate::raw) version: u32,
}

#[derive(Clone, Copy, Default)]
pub(in crate::raw) struct SlotCounts {
    pub(in crate::raw) all: usize,
    pub(in crate::raw) alive: usize,
    pub(in crate::raw) retired: usize,
}

impl SlotCounts {
    /// So many slots share a dirty epoch.
    pub(in crate::raw) const IN_A_PAGE: usize = 512;

    pub(in crate::raw) fn pages(self) -> usize {
        self.all.div_ceil(Self::IN_A_PAGE)
    }
}

#[derive(Default)]
pub(in crate::raw) struct Entities {
    records: Vec<Record>,
    free: FreeSet,
    alive: usize,
    /// Slots that are neither alive nor free: they have used up their versions, or are set aside.
    retired: usize,
    /// For each page, the last dirty epoch in which its dead slots changed. It may be short.
    page_epochs: Vec<Epoch>,
    /// The epoch in which all slots were last replaced, and so all pages marked.
    reset_epoch: Option<Epoch>,
    /// The store's present epoch.
    pub(in crate::raw) dirty_epoch: Cell<Epoch>,
}

impl Entities {
    pub(in crate::raw) fn new(dirty_epoch: Epoch) -> Self {
        let entities = Self::default();
        entities.dirty_epoch.set(dirty_epoch);
        entities
    }

    #[inline]
    pub(in crate::raw) fn records(&self) -> &[Record] {
        &self.records
    }

    /// How many more entities can be alive at once.
    #[inline]
    pub(in crate::raw) fn room(&self) -> usize {
        Entity::INDEX_LIMIT as usize - self.alive - self.retired
    }

    /// Makes room for `count` more entities, so that the records are copied at most once.
    pub(in crate::raw) fn reserve(&mut self, count: usize) {
        self.reserve_records(count.min(self.room()).saturating_sub(self.free_count()));
    }

    #[inline]
    fn free_count(&self) -> usize {
        self.records.len() - self.alive - self.retired
    }

    #[inline(always)]
    fn reserve_records(&mut self, count: usize) {
        if count > self.records.capacity() - self.records.len() {
            self.grow_records(count);
        }
    }

    /// Every lookup reads a record at random, so many records get huge pages. Those must be asked
    /// for before the memory is first written.
    #[cold]
    fn grow_records(&mut self, count: usize) {
        let needed = self.records.len() + count;
        assert!(needed <= Entity::INDEX_LIMIT as usize, "a world holds at most 2^31 entities");
        let capacity = needed.max(2 * self.records.capacity());
        if capacity * size_of::<Record>() < 2 * HUGE_PAGE {
            return self.records.reserve(count);
        }
        let mut records = Vec::with_capacity(capacity);
        advise(records.spare_capacity_mut(), Advice::UseHugePages);
        records.extend_from_slice(&self.records);
        self.records = records;
    }

    /// Prefetches where the records of so many new slots will lie.
    #[inline]
    pub(super) fn prefetch_new_records(&self, count: usize) {
        prefetch_range(self.records.as_ptr_range().end, count);
    }

    /// Takes the lowest free index (ENT-3).
    #[inline(always)]
    pub(in crate::raw) fn create(&mut self, location: Location) -> Entity {
        let Some(index) = self.free.take_lowest() else {
            self.reserve_records(1);
            self.alive += 1;
            self.records.push(Record { version: 1, location });
            return Entity { index: self.records.len() as u32 - 1, version: 1 };
        };
        self.alive += 1;
        self.mark_dirty(index / SlotCounts::IN_A_PAGE);
        let record = &mut self.records[index];
        *record = Record { version: record.version + 1, location };
        Entity { index: index as u32, version: record.version }
    }

    /// Like `create`, for each of `rows`, which lie in one chunk from `first` on.
    #[inline(always)]
    pub(super) fn create_many(&mut self, first: Location, mut rows: &mut [MaybeUninit<Entity>]) {
        // This may panic, so it comes before any record names a row.
        self.reserve_records(rows.len().saturating_sub(self.free_count()));
        let mut location = first.0;
        while self.free_count() > 0
            && let Some(row) = rows.split_off_first_mut()
        {
            row.write(self.create(Location(location)));
            location += 1;
        }
        // No slot is free, so the others get consecutive numbers, in loops that can be vectorised.
        let (first_index, count) = (self.records.len() as u32, rows.len() as u32);
        for (row, step) in rows.iter_mut().zip(0..count) {
            row.write(Entity { index: first_index + step, version: 1 });
        }
        let record = |step| Record { version: 1, location: Location(location + step) };
        self.records.extend((0..count).map(record));
        self.alive += rows.len();
    }

    /// Replaces all slots, of which none may be alive. Those with odd versions are set aside.
    pub(super) fn reset(&mut self, versions: &[u32]) {
        assert_eq!(self.alive, 0);
        let old_pages = self.counts().pages();
        self.reserve_records(versions.len().saturating_sub(self.records.len()));
        (self.free, self.retired) = (FreeSet::default(), versions.len());
        self.records.clear();
        self.records.extend(
            versions.iter().map(|&version| Record { version, location: Location::NOWHERE }),
        );
        // Most pages have no dead slot, which a vector loop can tell.
        for (page, versions) in versions.chunks(SlotCounts::IN_A_PAGE).enumerate() {
            if versions.iter().fold(1, |all, version| all & version) == 0 {
                let slots = (page * SlotCounts::IN_A_PAGE..).zip(versions);
                for (index, _) in slots.filter(|&(_, &version)| is_reusable(version)) {
                    self.free.insert(index);
                    self.retired -= 1;
                }
            }
        }
        self.reset_epoch = Some(self.dirty_epoch.get());
        (0..old_pages.max(self.counts().pages())).for_each(|page| self.mark_dirty(page));
    }

    /// Brings slots that were set aside to life in `rows`, which lie in one chunk from `first` on.
    /// It stops at one that is not set aside, and gives how many rows it has filled.
    pub(super) fn create_in(
        &mut self,
        slots: &[u32],
        first: Location,
        rows: &mut [MaybeUninit<Entity>],
    ) -> usize {
        assert!(self.reset_epoch == Some(self.dirty_epoch.get()), "their pages are marked");
        let (records, mut count) = (&mut *self.records, 0);
        for (&index, row) in slots.iter().zip(rows) {
            let is_set_aside = |record: &&mut Record| {
                record.location == Location::NOWHERE && record.version % 2 == 1
            };
            let Some(record) = records.get_mut(index as usize).filter(is_set_aside) else { break };
            row.write(Entity { index, version: record.version });
            record.location = Location(first.0 + count as u32);
            count += 1;
        }
        (self.alive, self.retired) = (self.alive + count, self.retired - count);
        count
    }

    /// The ids that the next `count` creations will get.
    pub(in crate::raw) fn preview(&mut self, count: usize) -> Vec<Entity> {
        let reused: Vec<_> = std::iter::from_fn(|| self.free.take_lowest()).take(count).collect();
        reused.iter().for_each(|&index| self.free.insert(index));
        let version = |index: usize| self.records.get(index).map_or(1, |record| record.version + 1);
        let indices = reused.into_iter().chain(self.records.len()..).take(count);
        indices.map(|index| Entity { index: index as u32, version: version(index) }).collect()
    }

    /// Whether the free set and the counts agree with the records.
    pub(super) fn slots_agree(&self) -> bool {
        let agrees = |(index, record): (usize, &Record)| match record.location {
            Location::NOWHERE => self.free.contains(index) == is_reusable(record.version),
            _ => !self.free.contains(index) && record.version % 2 == 1,
        };
        let living = self.records.iter().filter(|record| record.location != Location::NOWHERE);
        self.records.iter().enumerate().all(agrees) && living.count() == self.alive
    }

    #[inline]
    pub(in crate::raw) fn relocate(&mut self, entity: Entity, location: Location) {
        let record = &mut self.records[entity.index as usize];
        prefetch(record);
        record.location = location;
    }

    /// A slot whose versions have run out is never used again, so old ids stay dead (H9).
    #[inline]
    pub(in crate::raw) fn destroy(&mut self, index: u32) {
        let record = &mut self.records[index as usize];
        let version = record.version.wrapping_add(1);
        *record = Record { version, location: Location::NOWHERE };
        self.alive -= 1;
        match version {
            0 => self.retired += 1,
            _ => self.free.insert(index as usize),
        }
        self.mark_dirty(index as usize / SlotCounts::IN_A_PAGE);
    }

    #[inline(always)]
    fn mark_dirty(&mut self, page: usize) {
        match self.page_epochs.get_mut(page) {
            Some(epoch) => *epoch = self.dirty_epoch.get(),
            None => self.mark_new_page_dirty(page),
        }
    }

    #[cold]
    fn mark_new_page_dirty(&mut self, page: usize) {
        self.page_epochs.resize(page.max(self.counts().pages()) + 1, Epoch::NEVER);
        self.page_epochs[page] = self.dirty_epoch.get();
    }
}

impl Drop for Entities {
    /// An allocator may keep freed memory for itself, so the pages of many records go back to the system.
    fn drop(&mut self) {
        self.records.clear();
        advise(self.records.spare_capacity_mut(), Advice::Discard);
    }
}

/// Tells which ids the next creations will get.
#[derive(Clone, Copy)]
pub(crate) struct FreeIds<'w>(pub(in crate::raw) &'w Entities);

impl FreeIds<'_> {
    #[inline]
    pub(crate) fn has_any_below(self, index: u32) -> bool {
        self.0.free.lowest().is_some_and(|lowest| lowest < index as usize)
    }

    /// The id that a creation would get if no slot below `start` were free.
    #[inline]
    pub(crate) fn first_from(self, start: u32) -> Entity {
        let Entities { free, records, .. } = self.0;
        let index = free.lowest_from(start as usize).unwrap_or(records.len().max(start as usize));
        assert!(index < Entity::INDEX_LIMIT as usize, "a world holds at most 2^31 entities");
        let version = records.get(index).map_or(1, |record| record.version + 1);
        Entity { index: index as u32, version }
    }
}

/// For ids that are known before their entities are created.
impl Entities {
    /// Takes the id that the next creation would get, and keeps it from all creations.
    #[inline]
    pub(super) fn set_aside(&mut self) -> Entity {
        let id = self.create(Location::NOWHERE);
        (self.alive, self.retired) = (self.alive - 1, self.retired + 1);
        self.mark_dirty(id.index as usize / SlotCounts::IN_A_PAGE);
        id
    }

    /// Frees an id that is set aside, so that its slot's next entity gets it. Any other is ignored.
    #[inline]
    pub(super) fn give_back(&mut self, id: Entity) {
        if id.version % 2 == 1 && self.is_vacant(id.index, id.version) {
            self.records[id.index as usize].version -= 1;
            self.retired -= 1;
            self.free.insert(id.index as usize);
            self.mark_dirty(id.index as usize / SlotCounts::IN_A_PAGE);
        }
    }

    /// Ends an id that is set aside or was given back, as if its entity had been created and
    /// destroyed. Any other is ignored.
    #[inline]
    pub(super) fn end_unused(&mut self, id: Entity) {
        self.give_back(id);
        let index = id.index as usize;
        if self.is_vacant(id.index, id.version.wrapping_sub(1)) && self.free.contains(index) {
            self.free.remove(index);
            self.records[index].version = id.version;
            self.alive += 1;
            self.destroy(id.index);
        }
    }

    #[inline]
    fn is_vacant(&self, index: u32, version: u32) -> bool {
        let record = self.records.get(index as usize);
        record.is_some_and(|own| own.version == version && own.location == Location::NOWHERE)
    }
}

/// For images of the store.
impl Entities {
    pub(in crate::raw) fn counts(&self) -> SlotCounts {
        SlotCounts { all: self.records.len(), alive: self.alive, retired: self.retired }
    }

    /// Those with an epoch of `since` or later, and those below `known` that have none yet.
    pub(in crate::raw) fn pages_written(
        &self,
        since: Epoch,
        known: usize,
    ) -> impl Iterator<Item = usize> {
        let written =
            (0..self.page_epochs.len()).filter(move |&page| self.page_epochs[page] >= since);
        written.chain(self.page_epochs.len()..known)
    }

    pub(in crate::raw) fn dead_slots(&self, page: usize) -> impl Iterator<Item = DeadSlot> {
        let indices = page * SlotCounts::IN_A_PAGE..(page + 1) * SlotCounts::IN_A_PAGE;
        // Most pages are alive throughout, which shows without reading their records.
        let has_none = self.retired == 0 && !self.free.has_any_in(indices.clone());
        let records = self.records.get(indices.start..).filter(|_| !has_none).unwrap_or_default();
        let dead = indices.zip(records).filter(|(_, record)| record.location == Location::NOWHERE);
        dead.map(|(index, record)| DeadSlot { index: index as u32, version: record.version })
    }

    /// Gives these pages exactly these dead slots. The caller restores the living entities whose
    /// records differ.
    pub(in crate::raw) fn restore<'a>(
        &mut self,
        counts: SlotCounts,
        pages: impl Iterator<Item = (usize, &'a [DeadSlot])>,
    ) {
        self.reserve_records(counts.all.saturating_sub(self.records.len()));
        let lost_pages = counts.all / SlotCounts::IN_A_PAGE..self.counts().pages();
        if counts.all < self.records.len() {
            // Another image may have dead slots there, which new entities would now take unnoticed.
            lost_pages.for_each(|page| self.mark_dirty(page));
        }
        self.records.resize(counts.all, Record { version: 0, location: Location::NOWHERE });
        (self.alive, self.retired) = (counts.alive, counts.retired);
        for (page, dead) in pages {
            self.mark_dirty(page);
            self.free
                .remove_range(page * SlotCounts::IN_A_PAGE..(page + 1) * SlotCounts::IN_A_PAGE);
            for &DeadSlot { index, version } in dead {
                self.records[index as usize] = Record { version, location: Location::NOWHERE };
                if is_reusable(version) {
                    self.free.insert(index as usize);
                }
            }
        }
    }

    #[inline]
    pub(in crate::raw) fn restore_living(&mut self, entity: Entity, location: Location) {
        self.records[entity.index as usize] = Record { version: entity.version, location };
    }
}

#[cfg(test)]
mod tests {
    use super::super::chunk::ChunkId;
    use super::*;

    #[test]
    fn h9_a_slot_is_retired_when_its_versions_run_out() {
        let (mut entities, here) = (Entities::default(), Location::new(ChunkId(0), 0));
        let first = entities.create(here);
        entities.destroy(first.index);
        entities.records[0].version = u32::MAX - 1;

        let last = entities.create(here);
        assert_eq!((last.index, last.version), (0, u32::MAX));
        entities.destroy(last.index);

        assert_eq!(entities.create(here).index, 1);
        for dead in [first, last, Entity::NULL] {
            assert_eq!(locate(entities.records(), dead), None);
        }
    }
}
