//! The log of structural changes. It is written only for watched types, and read by the manager
//! once the store is whole. It is empty between calls, so it is no part of the state.
//!
//! Every creation, move, re-labelling and deletion of rows passes through here. A restore and a
//! load replace rows through [`RawStore`], and so write nothing.

use std::any::Any;
use std::sync::Arc;

use ashlar_jobs::host::RecycledVec;

use super::store::Store;
use crate::error::Result;
use crate::id::Entity;
use crate::map::Map;
use crate::raw::{
    ArchetypeId, Boxed, ChunkId, ErasedSlice, ErasedVec, Location, RawStore, RowRange, Shape,
    SharedValue, TypeIndex, drop_each,
};

/// What became of one type on one entity. One move logs them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ChangeKind {
    /// The entity had the type when it was destroyed, or moved to another world. The entry has the value.
    Destroyed,
    Removed,
    Added,
    /// A side of a relation was overwritten. The entry has the earlier value.
    Written,
}

#[derive(Clone, Copy)]
pub(crate) struct LogEntry {
    pub(crate) entity: Entity,
    pub(crate) index: TypeIndex,
    pub(crate) kind: ChangeKind,
    /// Whether the engine made the change to keep a relation's lists.
    pub(super) is_upkeep: bool,
    /// Its position in the log.
    position: u32,
    /// Where its removed value is among its type's, and of how many elements.
    value: (u32, u32),
}

/// What an entity had of a type when it lost it.
#[derive(Clone, Copy)]
pub(crate) enum RemovedValue<'a> {
    /// A plain component's value, or a buffer's elements.
    Plain(ErasedSlice<'a>),
    Managed(&'a Arc<dyn Any + Send + Sync>),
    Shared(&'a SharedValue),
}

/// The removed values of one type. Its shape decides which list is used.
struct KeptValues {
    shape: Shape,
    /// `None` for a managed type.
    plain: Option<ErasedVec>,
    plain_count: usize,
    managed: Vec<Arc<dyn Any + Send + Sync>>,
    shared: Vec<SharedValue>,
}

#[derive(Default)]
pub(crate) struct ChangeLog {
    /// Whether any type is watched.
    pub(super) is_on: bool,
    /// Whether several changes are being made as one, so that it is not to be read yet.
    pub(crate) is_held: bool,
    entries: Vec<LogEntry>,
    /// The entries before this have been put in order and handed out.
    read: usize,
    /// By type.
    is_watched: Vec<bool>,
    /// By type.
    values: Vec<Option<KeptValues>>,
    /// The types that have values in `values`.
    filled: Vec<TypeIndex>,
    /// The long buffers that have an unread entry for being written.
    written: Map<(Entity, TypeIndex), ()>,
}

impl ChangeLog {
    #[inline]
    pub(crate) fn entries(&self) -> &[LogEntry] {
        &self.entries
    }

    #[inline(always)]
    pub(crate) fn has_unread(&self) -> bool {
        self.entries.len() > self.read
    }

    /// Whether the engine has done its part for every change so far, and will for the next.
    #[inline]
    pub(super) fn is_settled(&self) -> bool {
        !self.is_held && !self.has_unread()
    }

    #[inline]
    pub(super) fn mark_as_upkeep(&mut self, from: usize) {
        self.entries[from..].iter_mut().for_each(|entry| entry.is_upkeep = true);
    }

    #[inline]
    pub(super) fn push_addition(&mut self, entity: Entity, index: TypeIndex) {
        self.push(entity, index, ChangeKind::Added, NO_VALUE);
    }

    /// The positions of the entries that are new since the last call. They are sorted by their
    /// entities' indices first, so that no reader's order depends on where rows lay.
    #[inline]
    pub(crate) fn read_next(&mut self) -> std::ops::Range<usize> {
        let unread = std::mem::replace(&mut self.read, self.entries.len())..self.read;
        if !self.written.is_empty() {
            self.written.clear();
        }
        let entries = &mut self.entries[unread.clone()];
        if !entries.is_sorted_by_key(|entry| entry.entity.index) {
            entries.sort_unstable_by_key(|entry| (entry.entity.index, entry.position));
            entries.iter_mut().zip(unread.start as u32..).for_each(|(own, at)| own.position = at);
        }
        unread
    }

    /// The value that an entry of a removal has, if its type's values are kept.
    #[inline]
    pub(crate) fn removed_value(&self, entry: &LogEntry) -> Option<RemovedValue<'_>> {
        let (start, len) = (entry.value.0 as usize, entry.value.1 as usize);
        let kept = self.values.get(entry.index.as_usize())?.as_ref();
        let kept = kept.filter(|_| entry.value != NO_VALUE)?;
        Some(match kept.shape {
            Shape::Managed => RemovedValue::Managed(kept.managed.get(start)?),
            Shape::Shared => RemovedValue::Shared(&kept.shared[start]),
            _ => RemovedValue::Plain(kept.plain.as_ref()?.as_slice().range(start, len)),
        })
    }

    /// The entry for one type of the entity whose destruction `entry` tells of, if it had that type.
    /// The entries of one destruction lie side by side.
    #[inline]
    pub(crate) fn destroyed_with(&self, entry: LogEntry, index: TypeIndex) -> Option<LogEntry> {
        let (before, after) = self.entries.split_at(entry.position as usize);
        let is_same = |own: &&LogEntry| (own.entity, own.kind) == (entry.entity, entry.kind);
        let mut all =
            after.iter().take_while(is_same).chain(before.iter().rev().take_while(is_same));
        all.find(|own| own.index == index).copied()
    }

    /// Empties the log, and then drops the managed values that it kept.
    #[inline]
    pub(crate) fn clear(&mut self) {
        self.entries.clear();
        self.read = 0;
        if !self.filled.is_empty() {
            self.clear_values();
        }
    }

    fn clear_values(&mut self) {
        let mut managed = Vec::new();
        for index in self.filled.drain(..) {
            let kept = self.values[index.as_usize()].as_mut().expect("it has values");
            kept.plain.as_mut().map(ErasedVec::clear);
            kept.plain_count = 0;
            kept.shared.clear();
            managed.append(&mut kept.managed);
        }
        drop_each(managed);
    }

    #[inline]
    pub(super) fn watches(&self, index: TypeIndex) -> bool {
        self.is_watched.get(index.as_usize()) == Some(&true)
    }

    fn kept(&mut self, index: TypeIndex) -> Option<&mut KeptValues> {
        self.values.get_mut(index.as_usize())?.as_mut()
    }

    #[inline]
    fn push(&mut self, entity: Entity, index: TypeIndex, kind: ChangeKind, value: (u32, u32)) {
        let position = self.entries.len() as u32;
        self.entries.push(LogEntry { entity, index, kind, is_upkeep: false, position, value });
    }

    /// Copies a row's value, if its type's are kept. A managed value arrives once the row has gone,
    /// after those of `earlier` other rows.
    #[inline]
    fn keep(
        &mut self,
        raw: &RawStore,
        index: TypeIndex,
        row: Location,
        earlier: usize,
    ) -> (u32, u32) {
        if self.kept(index).is_none() {
            return NO_VALUE;
        }
        if !self.filled.contains(&index) {
            self.filled.push(index);
        }
        let kept = self.kept(index).expect("its values are kept");
        let (start, len) = match raw.types()[index].shape {
            Shape::Managed => (kept.managed.len() + earlier, 1),
            Shape::Shared => {
                kept.shared.extend(raw.shared_value_in(row.chunk(), index));
                (kept.shared.len() - 1, 1)
            }
            shape => {
                let values = raw.value(index, row).expect("the row has the type").values();
                let start = kept.plain_count;
                let len = if shape == Shape::Value { 1 } else { values.iter().len() };
                kept.plain.as_mut().expect("the type is plain data").extend(values);
                kept.plain_count += len;
                (start, len)
            }
        };
        let narrow =
            |count| u32::try_from(count).expect("one call removes under 2^32 values of a type");
        (narrow(start), narrow(len))
    }
}

const NO_VALUE: (u32, u32) = (u32::MAX, 0);

/// Copying a buffer of more elements costs more than noting that it has been copied.
const LONG_BUFFER: usize = 64;

impl Store {
    /// Logs every later change of a type. With `keeps_values`, a removal's entry has the value.
    #[inline]
    pub(crate) fn watch(&mut self, index: TypeIndex, keeps_values: bool) {
        let (log, count) = (&mut self.log, self.raw.types().len());
        log.is_on = true;
        log.is_watched.resize(count, false);
        log.values.resize_with(count, || None);
        if keeps_values {
            log.values[index.as_usize()].get_or_insert_with(|| KeptValues {
                shape: self.raw.types()[index].shape,
                plain: ErasedVec::empty(self.raw.types()[index].key),
                plain_count: 0,
                managed: Vec::new(),
                shared: Vec::new(),
            });
        }
        if !std::mem::replace(&mut log.is_watched[index.as_usize()], true) {
            for archetype in self.archetypes.iter_mut().filter(|own| own.has(index)) {
                archetype.find_watched(|index| self.log.watches(index), self.raw.types());
            }
        }
    }

    /// Logs the entities that were just created in the last `count` rows of a chunk.
    #[inline(never)]
    pub(super) fn log_creation(&mut self, chunk: ChunkId, count: usize) {
        let chunk = self.raw.chunk(chunk);
        for &entity in &chunk.entities()[chunk.len() - count..] {
            for &index in &self.archetypes[chunk.archetype.as_usize()].watched {
                self.log.push_addition(entity, index);
            }
        }
    }

    /// Logs that a side of a relation is about to be overwritten, if the row has it.
    #[inline(never)]
    pub(super) fn log_write(&mut self, index: TypeIndex, row: Location) {
        let Some(earlier) = self.value(index, row) else { return };
        let is_long = earlier.values().iter().len() > LONG_BUFFER;
        let entity = self.chunk(row.chunk()).entities()[row.row()];
        // Only the first entry is used. A copy for each link that it loses would take quadratic memory.
        if !is_long || self.log.written.insert((entity, index), ()).is_none() {
            let value = self.log.keep(&self.raw, index, row, 0);
            self.log.push(entity, index, ChangeKind::Written, value);
        }
    }

    /// Logs that all of `rows` go to the archetype `to`, or end, and has `change` do that.
    #[inline(always)]
    pub(super) fn logged<R>(
        &mut self,
        rows: RowRange,
        to: Option<ArchetypeId>,
        change: impl FnOnce(&mut RawStore) -> R,
    ) -> R {
        self.logged_in_store(
            rows,
            to,
            #[inline(always)]
            |store| change(&mut store.raw),
        )
    }

    /// The same for a change that needs more of the store.
    #[inline(always)]
    pub(super) fn logged_in_store<R>(
        &mut self,
        rows: RowRange,
        to: Option<ArchetypeId>,
        change: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let earlier_removed = if self.log.is_on { self.log_rows(rows, to) } else { None };
        let outcome = change(self);
        if let Some(earlier) = earlier_removed {
            self.keep_managed_values(earlier);
        }
        outcome
    }

    /// If the rows may lose managed values, it gives how many the store has set aside so far.
    #[inline(never)]
    fn log_rows(&mut self, rows: RowRange, to: Option<ArchetypeId>) -> Option<usize> {
        let Self { raw, archetypes, log, .. } = self;
        let chunk = raw.chunk(rows.chunk);
        let (from, to) =
            (&archetypes[chunk.archetype.as_usize()], to.map(|id| &archetypes[id.as_usize()]));
        let (before, after) = (&*from.watched, to.map_or(&[][..], |to| &to.watched));
        if before.is_empty() && after.is_empty() {
            return None;
        }
        let is_destroyed = !from.is_residue && to.is_none_or(|to| to.is_residue);
        for (earlier, row) in rows.locations().enumerate() {
            let entity = chunk.entities()[row.row()];
            let first = log.entries.len();
            for &index in before.iter().filter(|_| is_destroyed) {
                // A residue keeps its managed values, and the log cannot share them.
                let stays = after.contains(&index) && raw.types()[index].shape == Shape::Managed;
                let value = if stays { NO_VALUE } else { log.keep(raw, index, row, earlier) };
                log.push(entity, index, ChangeKind::Destroyed, value);
            }
            for (place, &index) in before.iter().enumerate().filter(|own| !after.contains(own.1)) {
                let value = match is_destroyed {
                    true => log.entries[first + place].value,
                    false => log.keep(raw, index, row, earlier),
                };
                log.push(entity, index, ChangeKind::Removed, value);
            }
            for &index in after.iter().filter(|index| !before.contains(index)) {
                log.push_addition(entity, index);
            }
        }
        from.first_managed.map(|_| raw.removed_values().len())
    }

    /// Takes those that are kept from the managed values that were set aside after the first `earlier`.
    #[cold]
    fn keep_managed_values(&mut self, earlier: usize) {
        let mut values: RecycledVec<_, 1> = self.raw.removed_values().drain(earlier..).collect();
        for value in values.drain() {
            if let Some(not_kept) = self.keep_managed(value.into_boxed()) {
                self.raw.drop_later(not_kept);
            }
        }
    }

    fn keep_managed(&mut self, value: Boxed) -> Option<Boxed> {
        let is_its_type =
            |index: &&TypeIndex| self.raw.types()[**index].key.id == (*value).type_id();
        let Some(&index) = self.log.filled.iter().find(is_its_type) else { return Some(value) };
        self.log.kept(index).expect("it has values").managed.push(value.into());
        None
    }

    /// The managed values of a chunk that leaves for another world go with it, so the log keeps
    /// clones. This runs a user's code, and so comes before any change.
    #[inline]
    pub(super) fn clone_kept_values(&self, chunk: ChunkId) -> Result<Vec<Boxed>> {
        let mut clones = Vec::new();
        for &index in &self.archetype_of_chunk(chunk).watched {
            let descriptor = &self.types()[index];
            if descriptor.shape == Shape::Managed && self.log.values[index.as_usize()].is_some() {
                for row in self.rows_of(chunk).locations() {
                    clones.push(descriptor.key.clone_value(self.managed(index, row))?);
                }
            }
        }
        Ok(clones)
    }

    /// Logs that a chunk is about to leave for another world.
    #[inline]
    pub(super) fn log_departure(&mut self, chunk: ChunkId, clones: Vec<Boxed>) {
        self.logged(self.rows_of(chunk), None, |raw| {
            clones.into_iter().for_each(|clone| raw.drop_later(clone));
        });
    }
}
