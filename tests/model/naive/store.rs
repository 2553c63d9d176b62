//! Ids, archetypes, chunks and rows, and how rows come and go.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use super::events::{Inbox, Status};
use super::observers::Note;
use super::relations::Sides;
use crate::model::game::{Entry, Game, Happening, Item, Reader};
use crate::model::language::{Id, Outcome, Refusal, Value};
use crate::model::types::{Type, Types};

pub type ChunkId = usize;

#[derive(Clone, Default)]
pub struct Model {
    pub now: u32,
    /// The version of each slot, which is odd while it is occupied (ENT-2).
    pub(super) slots: Vec<u32>,
    pub(super) archetypes: Vec<Archetype>,
    pub(super) chunks: BTreeMap<ChunkId, Chunk>,

    /// The links and the lists as the last round left them.
    pub(super) kept_sides: Sides,

    pub(super) game: Game,
    /// The changes of the present call or round.
    pub(super) notes: Vec<Note>,
    /// Those that wait for their observers.
    pub(super) waiting: VecDeque<Note>,
    pub(super) is_observing: bool,
    pub(super) journal: Vec<Entry>,
    /// How many of the journal's entries are of observers that are not local.
    pub(super) reactions: usize,

    /// Every signal that was ever written.
    pub(super) signals: Vec<Item>,
    /// How many there were as each frame began.
    pub(super) frame_starts: Vec<usize>,
    pub(super) inboxes: BTreeMap<Reader, Inbox>,
    pub(super) statuses: Vec<Status>,
}

#[derive(Clone, Default)]
pub(super) struct Archetype {
    types: Types,
    chunks: Vec<ChunkId>,
    /// One list for each combination of shared values.
    with_room: BTreeMap<BTreeMap<Type, Value>, Vec<ChunkId>>,
}

/// What decides which chunks an entity may be in (SHR-1).
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Label {
    pub types: Types,
    pub shared: BTreeMap<Type, Value>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chunk {
    pub label: Label,
    pub capacity: usize,
    pub order_version: u32,
    pub versions: BTreeMap<Type, u32>,
    pub chunk_values: BTreeMap<Type, Value>,
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub id: Id,
    pub cells: BTreeMap<Type, Cell>,
}

/// A tag has no values, a component one, and a buffer any number.
#[derive(Clone, Debug, PartialEq)]
pub struct Cell {
    pub enabled: bool,
    pub values: Vec<Value>,
    pub capacity: usize,
}

impl Model {
    /// In iteration order (QRY-6).
    pub(super) fn chunk_ids(&self) -> impl Iterator<Item = ChunkId> {
        self.archetypes.iter().flat_map(|archetype| archetype.chunks.iter().copied())
    }

    pub fn chunks(&self) -> impl Iterator<Item = &Chunk> {
        self.chunk_ids().map(|chunk| &self.chunks[&chunk])
    }

    /// The last occupant of each slot that has lost one.
    pub fn destroyed(&self) -> Vec<Id> {
        let reused = (0..).zip(&self.slots).filter(|&(_, &version)| version > 1);
        reused.map(|(index, version)| Id::Real { index, version: version / 2 * 2 - 1 }).collect()
    }

    pub(super) fn locate(&self, id: Id) -> Outcome<(ChunkId, usize)> {
        if let Id::Placeholder(_) = id {
            return Err(Refusal::Placeholder);
        }
        let mut chunks = self.chunks.iter();
        chunks
            .find_map(|(&at, chunk)| Some((at, chunk.rows.iter().position(|row| row.id == id)?)))
            .ok_or(Refusal::DeadEntity)
    }

    pub(super) fn label_of(&self, id: Id) -> Outcome<&Label> {
        Ok(&self.chunks[&self.locate(id)?.0].label)
    }

    pub(super) fn has(&self, id: Id, ty: Type) -> bool {
        self.label_of(id).is_ok_and(|label| label.types.contains(&ty))
    }

    /// By their indices.
    pub fn having(&self, ty: Type) -> Vec<Id> {
        let chunks = self.chunks.values().filter(|chunk| chunk.label.types.contains(&ty));
        let mut ids = Vec::from_iter(chunks.flat_map(|chunk| &chunk.rows).map(|row| row.id));
        ids.sort();
        ids
    }

    pub(super) fn chunk(&mut self, chunk: ChunkId) -> &mut Chunk {
        self.chunks.get_mut(&chunk).unwrap()
    }

    pub(super) fn archetype(&mut self, types: &Types) -> &mut Archetype {
        if !self.archetypes.iter().any(|archetype| archetype.types == *types) {
            self.archetypes.push(Archetype { types: types.clone(), ..Archetype::default() });
        }
        self.archetypes.iter_mut().find(|archetype| archetype.types == *types).unwrap()
    }

    /// CHK-10.
    fn chunk_with_room(&mut self, label: &Label) -> ChunkId {
        self.with_room(label).first().copied().unwrap_or_else(|| self.new_chunk(label))
    }

    fn with_room(&mut self, label: &Label) -> &mut Vec<ChunkId> {
        self.archetype(&label.types).with_room.entry(label.shared.clone()).or_default()
    }

    fn new_chunk(&mut self, label: &Label) -> ChunkId {
        let id = self.chunks.keys().last().map_or(0, |last| last + 1);
        self.chunks.insert(id, Chunk::default());
        self.enlist(id, label);
        id
    }

    fn enlist(&mut self, id: ChunkId, label: &Label) {
        self.archetype(&label.types).chunks.push(id);
        self.give_label(id, label);
    }

    fn give_label(&mut self, id: ChunkId, label: &Label) {
        let now = self.now;
        let chunk = self.chunk(id);
        chunk.take_label(label, now);
        let has_room = chunk.rows.len() < chunk.capacity;
        self.with_room(label).extend(has_room.then_some(id));
    }

    fn delist(&mut self, id: ChunkId) {
        let label = self.chunks[&id].label.clone();
        swap_out(&mut self.archetype(&label.types).chunks, id);
        swap_out(self.with_room(&label), id);
    }

    /// CHK-11, CHK-13.
    fn after_rows_changed(&mut self, id: ChunkId) {
        self.chunk(id).order_version = self.now;
        let Chunk { label, rows, capacity, .. } = &self.chunks[&id];
        let (is_empty, is_full) = (rows.is_empty(), rows.len() == *capacity);
        let with_room = self.with_room(&label.clone());
        if is_empty {
            self.delist(id);
            self.chunks.remove(&id);
        } else if is_full {
            swap_out(with_room, id);
        } else if !with_room.contains(&id) {
            with_room.push(id);
        }
    }

    /// ENT-3, VER-7.
    pub(super) fn create(&mut self, label: &Label, cells: BTreeMap<Type, Cell>) -> Id {
        let index = self.slots.iter().position(|version| version % 2 == 0).unwrap_or_else(|| {
            self.slots.push(0);
            self.slots.len() - 1
        });
        self.slots[index] += 1;
        let mut row =
            Row { id: Id::Real { index: index as u32, version: self.slots[index] }, cells };
        row.fit(&label.types);
        let (id, now, chunk) = (row.id, self.now, self.chunk_with_room(label));
        self.chunk(chunk).rows.push(row);
        self.chunk(chunk).versions.values_mut().for_each(|version| *version = now);
        self.after_rows_changed(chunk);
        self.note(id, Happening::Added, &label.types);
        id
    }

    /// CHK-6.
    fn close_gap(&mut self, chunk: ChunkId, gap: Range<usize>) {
        let rows = &mut self.chunk(chunk).rows;
        let fillers = rows.split_off(gap.end.max(rows.len() - gap.len()));
        rows.splice(gap, fillers);
        self.after_rows_changed(chunk);
    }

    pub(super) fn free_run(&mut self, chunk: ChunkId, run: Range<usize>) {
        for row in &self.chunks[&chunk].rows[run.clone()] {
            let Id::Real { index, .. } = row.id else { unreachable!() };
            self.slots[index as usize] += 1;
        }
        self.close_gap(chunk, run);
    }

    /// CHK-9, CLN-3, VER-8.
    pub(super) fn move_run(&mut self, from: ChunkId, mut run: Range<usize>, label: &Label) {
        self.note_move(from, run.clone(), label);
        if label.is_spent_residue() {
            return self.free_run(from, run);
        }
        while !run.is_empty() {
            let (source, now) = (self.chunks[&from].clone(), self.now);
            // CLN-1: new residues keep their chunk values, in a chunk of their own.
            let is_residue = |label: &Label| label.types.contains(&Type::Residue);
            let mut kept = source.chunk_values.clone();
            kept.retain(|ty, _| ty.is_cleanup() && is_residue(label) && !is_residue(&source.label));
            let to =
                if kept.is_empty() { self.chunk_with_room(label) } else { self.new_chunk(label) };
            let target = self.chunk(to);
            target.chunk_values.append(&mut kept);
            for (ty, version) in &mut target.versions {
                let is_carried = source.label.shared.get(ty) == label.shared.get(ty);
                match source.versions.get(ty).filter(|_| is_carried) {
                    Some(&old) if !target.rows.is_empty() && is_newer(*version, old) => {}
                    Some(&old) => *version = old,
                    None => *version = now,
                }
            }
            let tail = run.end - run.len().min(target.capacity - target.rows.len())..run.end;
            target.rows.extend_from_slice(&source.rows[tail.clone()]);
            target.rows.iter_mut().for_each(|row| row.fit(&label.types));
            self.after_rows_changed(to);
            run.end = tail.start;
            self.close_gap(from, tail);
        }
    }

    /// CHK-12, SHR-4.
    pub(super) fn relabel(&mut self, id: ChunkId, label: &Label) {
        let (now, old) = (self.now, self.chunks[&id].label.clone());
        self.note_move(id, 0..self.chunks[&id].rows.len(), label);
        if old.types == label.types {
            swap_out(self.with_room(&old), id);
            return self.give_label(id, label);
        }
        self.delist(id);
        self.enlist(id, label);
        self.chunk(id).order_version = now;
    }
}

fn swap_out(list: &mut Vec<ChunkId>, chunk: ChunkId) {
    if let Some(place) = list.iter().position(|&listed| listed == chunk) {
        list.swap_remove(place);
    }
}

/// VER-4.
fn is_newer(version: u32, since: u32) -> bool {
    version.wrapping_sub(since).cast_signed() > 0
}
