//! Reading and writing one entity's side of a relation.

use super::list::close_gaps;
use super::relation::{Relation, SHORT, Sources, descendants, listed};
use super::rules::Sides;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::raw::{BufferElement, DynamicBuffer, ErasedSlice, Shape, TypeIndex, TypeKey};
use crate::storage::Store;
use crate::storage::remap::Positions;

pub(super) const fn is_many<R: Relation>() -> bool {
    matches!(TypeKey::of::<R>().shape, Shape::Buffer { .. })
}

/// A null link leads nowhere, and so does one to an entity that a playback has yet to create.
#[inline]
pub(super) fn leads_nowhere(target: Entity) -> bool {
    target == Entity::NULL || target.is_placeholder()
}

pub(super) fn targets_in<R: Relation>(links: ErasedSlice) -> impl Iterator<Item = Entity> {
    let count = links.bytes().len() / size_of::<R>();
    (0..count).map(move |position| links.value_at(position).read::<R>().target())
}

impl Store {
    /// Whether it exists and is no residue.
    #[inline]
    pub(super) fn can_be_target(&self, entity: Entity) -> bool {
        self.location_of(entity).is_some_and(|row| !self.archetype_of_chunk(row.chunk()).is_residue)
    }

    /// `index` is that of `R`.
    #[inline]
    pub(super) fn targets<R: Relation>(
        &self,
        index: TypeIndex,
        source: Entity,
    ) -> impl Iterator<Item = Entity> {
        let row = self.location_of(source).and_then(|row| self.value(index, row));
        targets_in::<R>(row.map_or(ErasedSlice::new::<R>(&[]), |row| row.values()))
    }

    /// Whether it has too many to search them once for each. `index` is that of the links' type.
    #[inline]
    pub(super) fn has_many_links(&self, index: TypeIndex, source: Entity) -> bool {
        let row = self.location_of(source).and_then(|row| self.value(index, row));
        row.is_some_and(|row| row.values().iter().len() > SHORT)
    }

    /// `index` is that of the list's type. An entity that has none, or is dead, gives an empty one.
    #[inline]
    pub(super) fn list<R: Relation>(&self, index: TypeIndex, target: Entity) -> &[Sources<R>] {
        let row = self.location_of(target).and_then(|row| self.value(index, row));
        row.map_or(&[], |row| row.buffer())
    }

    /// Stamps the buffer, and logs nothing.
    #[inline]
    pub(super) fn buffer_mut<T: BufferElement>(
        &mut self,
        index: TypeIndex,
        entity: Entity,
    ) -> Option<DynamicBuffer<'_, T>> {
        let row = self.location_of(entity)?;
        self.table(index).column(row.chunk())?.set_stamp(self.now());
        Some(self.row_mut(index, row).into_buffer())
    }

    /// Refuses a link that would make `source` its own ancestor. Links of entities for which
    /// `is_pending` are not in the lists yet, and are checked when their turn comes.
    ///
    /// If `target` is `n` levels below `source`, then `source` has at least `n` descendants. So the
    /// walk up from `target` ends with them, and costs the less of the depth and their number.
    #[inline]
    pub(super) fn check_ancestry<R: Relation>(
        &self,
        (links, sources): (TypeIndex, TypeIndex),
        (source, target): (Entity, Entity),
        is_pending: impl Fn(Entity) -> bool,
    ) -> Result<()> {
        if source != target && self.list::<R>(sources, source).is_empty() {
            return Ok(());
        }
        let mut below = descendants(source, |entity| self.list::<R>(sources, entity));
        let mut ancestor = target;
        while ancestor != source {
            let parent = below.next().filter(|_| !is_pending(ancestor));
            match parent.and_then(|_| self.targets::<R>(links, ancestor).next()) {
                Some(parent) => ancestor = parent,
                None => return Ok(()),
            }
        }
        Err(Error::RelationCycle { relation: R::stable_name(), source, target })
    }

    /// Appends a source to the list of a living target. On an error nothing has changed.
    #[inline]
    pub(super) fn list_source<R: Relation>(
        &mut self,
        Sides { links, sources, .. }: Sides,
        (source, target): (Entity, Entity),
        is_pending: impl Fn(Entity) -> bool,
    ) -> Result<()> {
        if R::HIERARCHY {
            self.check_ancestry::<R>((links, sources), (source, target), is_pending)?;
        }
        if !self.has(self.locate(target)?.chunk(), sources) {
            self.add_type(target, TypeKey::of::<Sources<R>>())?;
        }
        let mut list = self.buffer_mut(sources, target).expect("the target has a list");
        let position = list.len();
        list.push(Sources::<R>::of(source));
        if position > SHORT
            && let Some(index) = self.relations.indices.get_mut(&(sources, target))
        {
            index.note_append(source, position);
        }
        Ok(())
    }

    /// Brings the sources that `order` names to the front of a target's list, in that order.
    pub(super) fn reorder<R: Relation>(
        &mut self,
        index: TypeIndex,
        target: Entity,
        order: &Positions,
    ) {
        let rank = |source| order.find(source).unwrap_or(usize::MAX);
        if !listed(self.list::<R>(index, target)).is_sorted_by_key(rank) {
            let mut list = self.buffer_mut::<Sources<R>>(index, target).expect("it has sources");
            close_gaps(&mut list);
            list.sort_by_key(|own| rank(own.source));
            self.relations.indices.remove(&(index, target));
        }
    }

    /// Gives `source` the link, in place of any to the same target. False if it had one.
    pub(crate) fn relate<R: Relation>(&mut self, source: Entity, link: R) -> Result<bool> {
        let (key, link_bytes) = (TypeKey::of::<R>(), ErasedSlice::of(&link));
        self.add_type(source, key)?;
        let mut row = self.row_for_writing(source, key)?;
        let same = targets_in::<R>(row.as_ref().values()).position(|own| own == link.target());
        match same {
            Some(position) => row.set_value(position, link_bytes),
            None => row.extend(link_bytes),
        }
        Ok(same.is_none())
    }

    /// Takes the links from `source` to `target` away. False if it has none, or does not exist.
    pub(crate) fn unrelate<R: Relation>(&mut self, source: Entity, target: Entity) -> Result<bool> {
        self.unrelate_where::<R>(source, |own| own == target)
    }

    /// The same for all the targets that `is_lost` picks, in one pass.
    pub(super) fn unrelate_where<R: Relation>(
        &mut self,
        source: Entity,
        is_lost: impl Fn(Entity) -> bool,
    ) -> Result<bool> {
        if source.is_placeholder() {
            return Err(Error::Placeholder);
        }
        let key = TypeKey::of::<R>();
        let index = self.register(key)?;
        if !self.targets::<R>(index, source).any(&is_lost) {
            return Ok(false);
        }
        if !is_many::<R>() {
            return self.remove_type(source, key);
        }
        let (mut row, mut kept) = (self.row_for_writing(source, key)?, 0);
        let len = row.as_ref().values().iter().len();
        for position in 0..len {
            let link = row.as_ref().values().value_at(position).read::<R>();
            if !is_lost(link.target()) {
                row.set_value(kept, ErasedSlice::of(&link));
                kept += 1;
            }
        }
        row.resize(kept);
        Ok(true)
    }
}
