//! Structural changes: entities arrive in rows, leave them, and move between archetypes.
//!
//! Each function checks first and cannot fail afterwards, and none runs a user's code while a row
//! is half written (H8).

use std::ptr::NonNull;

use super::archetype::{ArchetypeId, Member};
use super::buffer::RawBuffer;
use super::chunk::ChunkId;
use super::entities::{Location, locate};
use super::stamp::Stamp;
use super::store::Store;
use super::table::Column;
use crate::error::Result;
use crate::id::{Entity, EntityArchetype};
use crate::types::{Shape, TypeIndex, TypeKey};

impl Store {
    /// Creates `count` entities with zeroed components (CMP-2), and shows each to `created`.
    pub(crate) fn create_zeroed(
        &mut self,
        archetype: ArchetypeId,
        count: usize,
        mut created: impl FnMut(Entity),
    ) -> Result<()> {
        self.check_room(archetype, count)?;
        for _ in 0..count {
            // SAFETY: every column is zeroed below, and zero is valid for each type.
            let (entity, location) = unsafe { self.create_unwritten(archetype) };
            for member in &self.archetypes[archetype.as_usize()].members {
                // SAFETY: the row was just made, in a chunk that has this member.
                unsafe { self.row(member, location).write_bytes(0, member.row_size) };
            }
            created(entity);
        }
        Ok(())
    }

    pub(crate) fn create_one_zeroed(&mut self, archetype: EntityArchetype) -> Result<Entity> {
        let mut created = Entity::NULL;
        self.create_zeroed(self.archetype_id(archetype)?, 1, |entity| created = entity)?;
        Ok(created)
    }

    /// Makes an entity whose types are all enabled and stamped (ENB-1, VER-7).
    ///
    /// # Safety
    /// The caller has checked for room, and writes a value to each column at once.
    #[inline]
    pub(super) unsafe fn create_unwritten(&mut self, archetype: ArchetypeId) -> (Entity, Location) {
        let location = self.append_row(archetype);
        let entity = self.entities.create(location);
        // SAFETY: the row was just appended.
        unsafe { self.write_entity(location, entity) };
        for member in &self.archetypes[archetype.as_usize()].members {
            self.column(member, location.chunk()).set_stamp(self.now);
            self.set_enabled(member, location, true);
        }
        (entity, location)
    }

    /// False if the entity was dead already (ENT-4).
    pub(crate) fn destroy(&mut self, entity: Entity) -> bool {
        let Some(location) = locate(self.records(), entity) else { return false };
        for member in self.members_of(location.chunk()) {
            // SAFETY: the row is live, and is removed next.
            unsafe { self.release(member, location) };
        }
        self.remove_row(location);
        self.entities.destroy(entity);
        true
    }

    /// Adds a zeroed value. False if the entity has the type already (CMP-3).
    pub(crate) fn add_type(&mut self, entity: Entity, key: &TypeKey) -> Result<bool> {
        let location = self.locate(entity)?;
        let index = self.types.register(key)?;
        let lacks_it = self.table(index).column(location.chunk()).is_none();
        if lacks_it {
            self.toggle_type(entity, location, index)?;
        }
        Ok(lacks_it)
    }

    /// False if the entity is dead or lacks the type (CMP-4).
    pub(crate) fn remove_type(&mut self, entity: Entity, key: &TypeKey) -> Result<bool> {
        let Some(location) = locate(self.records(), entity) else { return Ok(false) };
        let Some(index) = self.find_in(location, key) else { return Ok(false) };
        self.toggle_type(entity, location, index)?;
        Ok(true)
    }

    fn toggle_type(&mut self, entity: Entity, from: Location, index: TypeIndex) -> Result<()> {
        let archetype = self.neighbour(self.chunks[from.chunk().as_usize()].archetype, index)?;
        self.check_room(archetype, 1)?;
        self.move_entity(entity, from, archetype);
        Ok(())
    }

    /// Moves a live entity to another archetype. Common types keep their values and bits.
    fn move_entity(&mut self, entity: Entity, from: Location, archetype: ArchetypeId) {
        let to = self.append_row(archetype);
        // SAFETY: the row was just appended.
        unsafe { self.write_entity(to, entity) };
        for member in self.members_of(to.chunk()) {
            let destination = self.column(member, to.chunk());
            let Some(source) = self.table(member.index).column(from.chunk()) else {
                // SAFETY: the row is in a chunk that has this member, and zero is valid.
                unsafe { self.row(member, to).write_bytes(0, member.row_size) };
                self.set_enabled(member, to, true);
                destination.set_stamp(self.now);
                continue;
            };
            // SAFETY: both chunks have this member, and the source row is removed below.
            unsafe { self.move_value(member, from, to) };
            // VER-8: the source's version, unless the destination was in use and is newer.
            let (carried, present) =
                (source.stamp().change_version, destination.stamp().change_version);
            let change_version =
                if to.row() > 0 && present.is_newer_than(carried) { present } else { carried };
            destination.set_stamp(Stamp { change_version, ..self.now });
        }
        for member in self.members_of(from.chunk()) {
            if self.table(member.index).column(to.chunk()).is_none() {
                // SAFETY: the value was not carried, and its row is removed next.
                unsafe { self.release(member, from) };
            }
        }
        self.remove_row(from);
        self.entities.relocate(entity, to);
    }

    /// Lengthens the first chunk that has room, or a new one (CHK-10). The row is not written.
    #[inline]
    fn append_row(&mut self, archetype_id: ArchetypeId) -> Location {
        let archetype = &self.archetypes[archetype_id.as_usize()];
        let capacity = archetype.capacity;
        let id = match archetype.chunks_with_room.first() {
            Some(&id) => id,
            None => self.create_chunk(archetype_id),
        };
        let chunk = &mut self.chunks[id.as_usize()];
        let row = chunk.len();
        chunk.len += 1;
        chunk.order = self.now;
        if row + 1 == capacity {
            self.mark_full(id);
        }
        Location::new(id, row)
    }

    /// Fills a row, whose values were moved or released, with the chunk's last (CHK-5).
    fn remove_row(&mut self, gap: Location) {
        let id = gap.chunk();
        let chunk = &self.chunks[id.as_usize()];
        let was_full = chunk.len() == self.archetypes[chunk.archetype.as_usize()].capacity;
        let last = Location::new(id, chunk.len() - 1);
        let last_entity = chunk.entities()[last.row()];
        for member in self.members_of(id) {
            if gap != last {
                // SAFETY: both rows are in this chunk, and the last is cut off below.
                unsafe { self.move_value(member, last, gap) };
            }
            self.set_enabled(member, last, false);
            self.column(member, id).mark_dirty(self.now.dirty_epoch);
        }
        if gap != last {
            // SAFETY: the gap is a row of this chunk.
            unsafe { self.write_entity(gap, last_entity) };
            self.entities.relocate(last_entity, gap);
        }

        let chunk = &mut self.chunks[id.as_usize()];
        chunk.len -= 1;
        chunk.order = self.now;
        if was_full {
            self.mark_has_room(id);
        }
        if last.row() == 0 {
            self.free_chunk(id);
        }
    }

    /// Moves a value with its enable bit.
    ///
    /// # Safety
    /// The rows differ and both have `member`. The caller takes `from` out of use.
    #[inline]
    unsafe fn move_value(&self, member: &Member, from: Location, to: Location) {
        // SAFETY: the caller's promise; rows do not overlap.
        unsafe {
            self.row(member, from).copy_to_nonoverlapping(self.row(member, to), member.row_size)
        };
        if member.enableable {
            let enabled = self
                .table(member.index)
                .mask(from.chunk())
                .is_some_and(|mask| mask.bit(from.row()));
            self.set_enabled(member, to, enabled);
        }
    }

    /// Frees what a value owns.
    ///
    /// # Safety
    /// The row is live and has `member`, and the caller takes it out of use.
    #[inline]
    unsafe fn release(&self, member: &Member, location: Location) {
        if let Shape::Buffer { internal_capacity } = member.shape {
            let element = self.types[member.index].value;
            // SAFETY: the caller's promise, and invariant 4.
            unsafe {
                RawBuffer::new(self.row(member, location), element, internal_capacity).free()
            };
        }
    }

    #[inline]
    fn set_enabled(&self, member: &Member, location: Location, enabled: bool) {
        if member.enableable
            && let Some(mask) = self.table(member.index).mask(location.chunk())
        {
            mask.set_bit(location.row(), enabled);
        }
    }

    /// # Safety
    /// The row is below its chunk's capacity.
    #[inline]
    unsafe fn write_entity(&mut self, location: Location, entity: Entity) {
        let entities = self.chunks[location.chunk().as_usize()].entities;
        // SAFETY: the caller's promise.
        unsafe { entities.add(location.row()).write(entity) };
    }

    #[inline]
    fn members_of(&self, chunk: ChunkId) -> &[Member] {
        &self.archetypes[self.chunks[chunk.as_usize()].archetype.as_usize()].members
    }

    #[inline]
    fn column(&self, member: &Member, chunk: ChunkId) -> Column<'_> {
        self.table(member.index).column(chunk).expect("a chunk has its archetype's types")
    }

    /// # Safety
    /// The row is below its chunk's capacity.
    #[inline]
    unsafe fn row(&self, member: &Member, location: Location) -> NonNull<u8> {
        // SAFETY: the caller's promise, and the size is the member's own.
        unsafe { self.column(member, location.chunk()).row(location.row(), member.row_size) }
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        for archetype in &self.archetypes {
            let is_buffer = |member: &&Member| matches!(member.shape, Shape::Buffer { .. });
            for member in archetype.members.iter().filter(is_buffer) {
                for &chunk in &archetype.chunks {
                    for row in 0..self.chunks[chunk.as_usize()].len() {
                        // SAFETY: the row is live, and the store is going away.
                        unsafe { self.release(member, Location::new(chunk, row)) };
                    }
                }
            }
        }
    }
}
