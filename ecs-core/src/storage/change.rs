//! Adding and removing types, and setting shared values: for one entity, a list or a query.

use smallvec::{SmallVec, smallvec};

use super::archetype::capacity;
use super::chunk_lists::Destination;
use super::selection::Selection;
use super::store::Store;
use crate::error::{Error, Result};
use crate::id::{Entity, EntityArchetype};
use crate::raw::{
    ArchetypeId, ChunkId, ChunkMask, ErasedSlice, Location, RowRange, SharedValue, TypeIndex,
    TypeKey, TypeList,
};

/// The longest list that is changed one entity at a time (CHK-8).
const ONE_BY_ONE: usize = 10;

/// What is to become of each entity. The values of the types that it adds are passed beside it.
pub(crate) struct Change {
    direction: Direction,
    types: SmallVec<[TypeIndex; 12]>,
    shared: SmallVec<[SharedValue; 1]>,
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Add,
    Remove,
    /// Only a shared value is set, so each entity must have its type.
    Keep,
}

impl Change {
    #[inline]
    pub(crate) fn add(store: &mut Store, keys: &[&TypeKey]) -> Result<Self> {
        let change = Self::of_types(Direction::Add, store, keys)?;
        store.types().check_zeroable(change.types.iter().copied()).map(|()| change)
    }

    #[inline]
    pub(crate) fn remove(store: &mut Store, keys: &[&TypeKey]) -> Result<Self> {
        Self::of_types(Direction::Remove, store, keys)
    }

    /// Adds the type where it is missing, and sets the value everywhere (SHR-2).
    pub(crate) fn add_shared(value: SharedValue) -> Self {
        Self { direction: Direction::Add, ..Self::set_shared(value) }
    }

    /// Adds types whose values are given. `shared` has those of the shared ones.
    #[inline]
    pub(super) fn add_given(
        store: &mut Store,
        keys: &[&TypeKey],
        shared: SmallVec<[SharedValue; 1]>,
    ) -> Result<Self> {
        Ok(Self { shared, ..Self::of_types(Direction::Add, store, keys)? })
    }

    /// Adds these types, whose values are given, or removes them.
    pub(super) fn of_set(store: &mut Store, keys: &[&TypeKey], adds: bool) -> Result<Self> {
        Self::of_types(if adds { Direction::Add } else { Direction::Remove }, store, keys)
    }

    pub(super) fn types(&self) -> impl Iterator<Item = TypeIndex> {
        self.types.iter().copied()
    }

    pub(crate) fn set_shared(value: SharedValue) -> Self {
        Self { direction: Direction::Keep, types: smallvec![value.index], shared: smallvec![value] }
    }

    #[inline]
    fn of_types(direction: Direction, store: &mut Store, keys: &[&TypeKey]) -> Result<Self> {
        let mut types = SmallVec::new();
        for key in keys {
            match store.changeable_type(key)? {
                index if types.contains(&index) => {
                    return Err(Error::RepeatedType { component: key.name() });
                }
                index => types.push(index),
            }
        }
        Ok(Self { direction, types, shared: SmallVec::new() })
    }
}

impl Store {
    /// True if the entity gained or lost a type (CMP-3, CMP-4). It always moves (CHK-12).
    #[inline]
    pub(crate) fn change_entity(&mut self, entity: Entity, change: &Change) -> Result<bool> {
        self.change_entity_with(entity, change, &[])
    }

    /// The same, where `given` has the values of plain components that are added.
    #[inline]
    fn change_entity_with(
        &mut self,
        entity: Entity,
        change: &Change,
        given: &[ErasedSlice],
    ) -> Result<bool> {
        let Some(location) = self.locate_for(entity, change)? else { return Ok(false) };
        let before = self.chunk(location.chunk()).archetype;
        let Some(destination) = self.destination_after(location.chunk(), change)? else {
            return Ok(false);
        };
        self.send_rows(RowRange::one(location), &destination, given, |_| {});
        Ok(destination.archetype != before)
    }

    /// Changes all of a selection or, on an error, none. Shows `arrived` the chunks that they end
    /// up in, some of them several times.
    pub(crate) fn change_selection(
        &mut self,
        selection: &Selection,
        change: &Change,
        arrived: impl FnMut(ChunkId),
    ) -> Result<()> {
        self.change_selection_with(selection, change, &[], arrived)
    }

    /// The same, where `given` has the values of plain components that are added.
    pub(super) fn change_selection_with(
        &mut self,
        selection: &Selection,
        change: &Change,
        given: &[ErasedSlice],
        mut arrived: impl FnMut(ChunkId),
    ) -> Result<()> {
        self.check_selection(selection, change)?;
        match selection {
            Selection::Entities(entities) if entities.len() <= ONE_BY_ONE => {
                for &entity in entities.iter() {
                    self.change_entity_with(entity, change, given)?;
                    self.location_of(entity).inspect(|location| arrived(location.chunk()));
                }
            }
            Selection::Entities(entities) => {
                let chunks = self.group_by_chunk_backwards(entities);
                self.change_chunks(&chunks, change, given, false, arrived)?;
            }
            Selection::Chunks(chunks) => {
                self.change_chunks(chunks, change, given, true, arrived)?
            }
        }
        Ok(())
    }

    /// Rows arrive only in chunks that the change would leave alone, so the rows of the chunks
    /// still to come stay where the selection saw them.
    fn change_chunks(
        &mut self,
        mut chunks: &[(ChunkId, ChunkMask)],
        change: &Change,
        given: &[ErasedSlice],
        may_relabel: bool,
        mut arrived: impl FnMut(ChunkId),
    ) -> Result<()> {
        while let Some(&(first, _)) = chunks.first() {
            // Chunks of one archetype are bound for the same place, unless their shared values differ.
            let archetype = self.chunk(first).archetype;
            let most = if self.shared_types(archetype).is_empty() { chunks.len() } else { 1 };
            let is_alike = |(chunk, _): &&(ChunkId, _)| self.chunk(*chunk).archetype == archetype;
            let alike;
            (alike, chunks) = chunks.split_at(chunks[..most].iter().take_while(is_alike).count());

            let Some(to) = self.destination_after(first, change)? else {
                alike.iter().for_each(|&(chunk, _)| arrived(chunk));
                continue;
            };
            let may_relabel = may_relabel
                && self.can_relabel(first, to.archetype)
                && !self.archetype(to.archetype).is_spent();
            for &(chunk, rows) in alike {
                let every_row = ChunkMask::first(self.chunk(chunk).len());
                if may_relabel && rows == every_row {
                    self.relabel(chunk, &to);
                    arrived(chunk);
                    continue;
                }
                for range in RowRange::last_to_first(chunk, rows) {
                    self.send_rows(range, &to, given, &mut arrived);
                }
            }
        }
        Ok(())
    }

    pub(super) fn check_selection(&self, selection: &Selection, change: &Change) -> Result<()> {
        let (mut last_checked, adds) = (None, change.direction == Direction::Add);
        let mut check = |entity| {
            let Some(location) = self.locate_for(entity, change)? else { return Ok(()) };
            let archetype = self.chunk(location.chunk()).archetype;
            if adds && last_checked.replace(archetype) != Some(archetype) {
                capacity(&self.types_after(archetype, change), self.types())?;
            }
            Ok(())
        };
        match selection {
            Selection::Entities(entities) => entities.iter().copied().try_for_each(check),
            Selection::Chunks(chunks) => {
                let archetype_of = |chunk: ChunkId| self.chunk(chunk).archetype;
                // Checking one entity of each archetype is enough.
                let alike = chunks.chunk_by(|a, b| archetype_of(a.0) == archetype_of(b.0));
                alike.map(|alike| alike[0]).try_for_each(|(chunk, rows)| {
                    check(self.chunk(chunk).entities()[rows.0.trailing_zeros() as usize])
                })
            }
        }
    }

    /// `None` for a dead entity that the change may pass over (CMP-4).
    #[inline]
    fn locate_for(&self, entity: Entity, change: &Change) -> Result<Option<Location>> {
        match change.direction {
            Direction::Add => self.locate(entity).map(Some),
            Direction::Keep => {
                Ok(Some(self.locate_with(entity, self.types()[change.types[0]].key)?.1))
            }
            Direction::Remove if entity.is_placeholder() => Err(Error::Placeholder),
            Direction::Remove => Ok(self.location_of(entity)),
        }
    }

    /// `None` if the change leaves this chunk's entities as they are.
    #[inline]
    pub(super) fn destination_after(
        &mut self,
        chunk: ChunkId,
        change: &Change,
    ) -> Result<Option<Destination>> {
        let from = self.chunk(chunk).archetype;
        let should_have = change.direction != Direction::Remove;
        let mut toggled =
            change.types.iter().filter(|&&index| self.has(chunk, index) != should_have);
        let archetype = match (toggled.next(), toggled.next()) {
            (None, _) if change.shared.iter().all(|value| self.has_shared_value(chunk, value)) => {
                return Ok(None);
            }
            (None, _) => from,
            (Some(&only), None) => self.follow_edge(from, only)?,
            _ => self.archetype_of(self.types_after(from, change))?,
        };
        Ok(Some(self.destination(archetype, |store, index| {
            let given = change.shared.iter().find(|value| value.index == index);
            given.cloned().or_else(|| store.shared_value_in(chunk, index))
        })))
    }

    pub(super) fn types_after(&self, archetype: ArchetypeId, change: &Change) -> TypeList {
        let others =
            self.archetype(archetype).types().filter(|index| !change.types.contains(index));
        let named = change.types.iter().copied().filter(|_| change.direction != Direction::Remove);
        others.chain(named).collect()
    }

    /// Any type but the residue's tag.
    #[inline(always)]
    pub(super) fn changeable_type(&mut self, key: &TypeKey) -> Result<TypeIndex> {
        match self.raw.register(key)? {
            TypeIndex::CLEANUP_ENTITY => Err(Error::ResidueTag),
            index => Ok(index),
        }
    }

    /// CMP-7.
    pub(crate) fn set_archetype(
        &mut self,
        entity: Entity,
        archetype: EntityArchetype,
    ) -> Result<()> {
        let (location, id) = (self.locate(entity)?, self.archetype_id(archetype)?);
        let (old, new) = (self.archetype_of_chunk(location.chunk()), self.archetype(id));
        let is_lost = |&index: &TypeIndex| self.types()[index].cleanup && !new.has(index);
        if let Some(lost) = old.types().find(is_lost) {
            return Err(Error::DropsCleanup { entity, component: self.types()[lost].name.clone() });
        }
        if old.is_residue != new.is_residue {
            return Err(Error::ResidueTag);
        }
        self.types().check_zeroable(new.types().filter(|&index| !old.has(index)))?;
        if id != self.chunk(location.chunk()).archetype {
            self.send_one(location, id, &mut std::iter::empty());
        }
        Ok(())
    }
}
