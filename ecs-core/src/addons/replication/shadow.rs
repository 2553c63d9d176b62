//! What the server last saw of each replicated entity, and the tick at which each part changed.

use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::delta::{BLOCK_LEN, ComponentDelta, EntityDelta};
use crate::id::Entity;

/// So many slots share a tick, so that a delta passes over the quiet ones quickly.
const SLOTS_IN_A_GROUP: usize = 64;

#[derive(Default)]
pub(super) struct Shadow {
    /// By the server's index.
    slots: Vec<Slot>,
    group_ticks: Vec<u64>,
    /// The hash of every change so far. Two shadows with the same one have the same contents.
    pub(super) digest: u64,
}

#[derive(Default)]
struct Slot {
    /// 0 unless a replicated entity has it.
    version: u32,
    /// The highest version that was seen, alive or in a reference.
    newest_version: u32,
    /// When `version` last changed.
    entered: u64,
    /// By their places among the replicated types.
    cells: Vec<Cell>,
}

#[derive(Default)]
pub(super) struct Cell {
    pub(super) place: usize,
    changed: u64,
    /// `None` once it has been removed.
    enabled: Option<bool>,
    pub(super) bytes: SmallVec<[u8; 16]>,
    /// For a buffer of more than one block, when each changed.
    block_ticks: Box<[u64]>,
}

impl Shadow {
    pub(super) fn has(&self, entity: Entity) -> bool {
        self.slots.get(entity.index as usize).is_some_and(|slot| slot.version == entity.version)
    }

    /// Notes an entity that is alive or is referred to. True if it, or a later version, was noted before.
    pub(super) fn note(&mut self, entity: Entity) -> bool {
        let Some(slot) = self.slots.get_mut(entity.index as usize) else { return false };
        let is_known = entity.version <= slot.newest_version;
        slot.newest_version = slot.newest_version.max(entity.version);
        is_known
    }

    pub(super) fn make_room(&mut self, slots: usize) {
        self.slots.resize_with(slots.max(self.slots.len()), Slot::default);
        self.group_ticks.resize(self.slots.len().div_ceil(SLOTS_IN_A_GROUP), 0);
    }

    /// Gives a slot to another entity, or with version 0 to none.
    pub(super) fn replace(&mut self, entity: Entity, tick: u64) {
        let slot = &mut self.slots[entity.index as usize];
        (slot.version, slot.entered, slot.cells) = (entity.version, tick, Vec::new());
        add_change(&mut self.digest, entity, 0, None, &entity.version.to_le_bytes());
        self.group_ticks[entity.index as usize / SLOTS_IN_A_GROUP] = tick;
    }

    pub(super) fn remove_cells(
        &mut self,
        entity: Entity,
        tick: u64,
        is_gone: impl Fn(usize) -> bool,
    ) {
        for cell in &mut self.slots[entity.index as usize].cells {
            if cell.enabled.is_some() && is_gone(cell.place) {
                *cell = Cell::removed(cell.place, tick);
                add_change(&mut self.digest, entity, cell.place, None, &[]);
                self.group_ticks[entity.index as usize / SLOTS_IN_A_GROUP] = tick;
            }
        }
    }

    /// True if that is a change. `element_size` is given for a buffer.
    pub(super) fn set_cell(
        &mut self,
        entity: Entity,
        place: usize,
        enabled: bool,
        bytes: &[u8],
        element_size: Option<usize>,
        tick: u64,
    ) -> bool {
        let cells = &mut self.slots[entity.index as usize].cells;
        let found = cells.binary_search_by_key(&place, |cell| cell.place).unwrap_or_else(|gap| {
            cells.reserve_exact(1);
            cells.insert(gap, Cell::removed(place, tick));
            gap
        });
        let cell = &mut cells[found];
        if cell.enabled == Some(enabled) && *cell.bytes == *bytes {
            return false;
        }
        cell.block_ticks = match element_size.map(|size| size * BLOCK_LEN) {
            Some(size) if bytes.len() > size => {
                let mut earlier = cell.bytes.chunks(size);
                let tick_of = |(number, block)| match earlier.next() == Some(block) {
                    true => cell.tick_of(number),
                    false => tick,
                };
                bytes.chunks(size).enumerate().map(tick_of).collect()
            }
            _ => Box::default(),
        };
        (cell.enabled, cell.changed) = (Some(enabled), tick);
        add_change(&mut self.digest, entity, place, Some(enabled), bytes);
        cell.bytes.clear();
        cell.bytes.extend_from_slice(bytes);
        self.group_ticks[entity.index as usize / SLOTS_IN_A_GROUP] = tick;
        true
    }

    /// Marks the cells that `is_affected` picks as changed, so that they are sent again in full.
    pub(super) fn touch_cells(&mut self, tick: u64, mut is_affected: impl FnMut(&Cell) -> bool) {
        for (index, slot) in self.slots.iter_mut().enumerate() {
            let present = slot.cells.iter_mut().filter(|cell| cell.enabled.is_some());
            for cell in present.filter(|cell| is_affected(cell)) {
                cell.changed = tick;
                cell.block_ticks.fill(tick);
                self.group_ticks[index / SLOTS_IN_A_GROUP] = tick;
            }
        }
    }

    /// What changed after the tick `base`, with the server's ids.
    pub(super) fn changes(
        &self,
        base: u64,
        element_size: impl Fn(usize) -> Option<usize>,
    ) -> Vec<EntityDelta> {
        let groups = self.slots.chunks(SLOTS_IN_A_GROUP).enumerate();
        let groups = groups.filter(|&(group, _)| self.group_ticks[group] > base);
        let slots =
            groups.flat_map(|(group, slots)| ((group * SLOTS_IN_A_GROUP) as u32..).zip(slots));
        let change = |(index, slot): (u32, &Slot)| {
            let is_whole = slot.entered > base;
            // A whole entity lacks whatever it does not list, so it needs no removals.
            let is_sent =
                |cell: &&Cell| cell.changed > base && !(is_whole && cell.enabled.is_none());
            let delta = |cell: &Cell| (cell.place, cell.delta(base, element_size(cell.place)));
            let components = Vec::from_iter(slot.cells.iter().filter(is_sent).map(delta));
            // A full state need not list the dead: the client ends whatever it does not list.
            let is_news =
                if slot.version == 0 { is_whole && base > 0 } else { !components.is_empty() };
            let entity = Entity { index, version: slot.version };
            is_news.then_some(EntityDelta { entity, is_whole, components })
        };
        slots.filter_map(change).collect()
    }
}

fn add_change(digest: &mut u64, entity: Entity, place: usize, enabled: Option<bool>, bytes: &[u8]) {
    let state = enabled.map_or(0, |enabled| 1 + u64::from(enabled));
    let subject = u64::from(entity.index) << 32 | (place as u64) << 2 | state;
    *digest = xxh3_64_with_seed(bytes, *digest ^ subject);
}

impl Cell {
    fn removed(place: usize, tick: u64) -> Self {
        Self { place, changed: tick, ..Self::default() }
    }

    fn tick_of(&self, block: usize) -> u64 {
        self.block_ticks.get(block).copied().unwrap_or(self.changed)
    }

    fn delta(&self, base: u64, element_size: Option<usize>) -> Option<ComponentDelta> {
        let enabled = self.enabled?;
        let Some(size) = element_size else {
            return Some(ComponentDelta { enabled, bytes: self.bytes.to_vec(), buffer: None });
        };
        let blocks = self.bytes.chunks(size * BLOCK_LEN).enumerate();
        let (numbers, blocks): (_, Vec<_>) =
            blocks.filter(|&(number, _)| self.tick_of(number) > base).unzip();
        let buffer = Some((self.bytes.len() / size, numbers));
        Some(ComponentDelta { enabled, bytes: blocks.concat(), buffer })
    }
}
