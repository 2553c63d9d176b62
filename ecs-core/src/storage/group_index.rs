//! Adding to a long linked group without searching it.
//!
//! A group is a buffer that anyone may write, so a set of its members is only a cache. It holds
//! until the groups of its chunk are written by anything but `link`, which their dirty epoch shows.

use super::built_in::LinkedEntityGroup;
use super::store::Store;
use crate::error::Result;
use crate::id::Entity;
use crate::map::Map;
use crate::raw::{ChunkId, DynamicBuffer, Epoch, TypeIndex};

/// A group of up to so many is searched.
const SHORT: usize = 64;

/// The members of some long groups of one chunk.
pub(crate) struct GroupIndex {
    chunk: ChunkId,
    /// It is out of date if the chunk was written in this epoch or later.
    since: Epoch,
    members_by_root: Map<Entity, Map<Entity, ()>>,
}

impl GroupIndex {
    /// Adds those of `root` and `members` that its group lacks, the root at the front.
    #[inline]
    pub(crate) fn link(
        &mut self,
        root: Entity,
        mut group: DynamicBuffer<LinkedEntityGroup>,
        members: &[Entity],
    ) -> Result<()> {
        let mut set = None;
        if group.len() + members.len() > SHORT || self.members_by_root.contains_key(&root) {
            let of_group = || group.iter().map(|member| (member.0, ())).collect();
            set = Some(self.members_by_root.entry(root).or_insert_with(of_group));
        }
        for &entity in [root].iter().chain(members) {
            let is_new = match &mut set {
                Some(set) => set.insert(entity, ()).is_none(),
                None => group.iter().all(|member| member.0 != entity),
            };
            if is_new {
                let position = if entity == root { 0 } else { group.len() };
                group.insert(position, LinkedEntityGroup(entity))?;
            }
        }
        Ok(())
    }
}

impl Store {
    /// The index for the chunk of `root`, or an empty one. Take it before borrowing the group.
    #[inline]
    pub(crate) fn take_group_index(&mut self, root: Entity) -> Result<GroupIndex> {
        let chunk = self.locate(root)?.chunk();
        let kept = self.group_indices.remove(&chunk).filter(|index| self.is_current(index));
        let empty = || GroupIndex { chunk, since: Epoch::NEVER, members_by_root: Map::default() };
        Ok(kept.unwrap_or_else(empty))
    }

    #[inline]
    pub(crate) fn keep_group_index(&mut self, index: GroupIndex) {
        if index.members_by_root.is_empty() {
            return;
        }
        let mut indices = std::mem::take(&mut self.group_indices);
        if indices.len() == indices.capacity() {
            indices.retain(|_, own| self.is_current(own));
            indices.reserve(indices.len());
        }
        indices.insert(index.chunk, GroupIndex { since: self.begin_dirty_epoch(), ..index });
        self.group_indices = indices;
    }

    #[inline]
    fn is_current(&self, index: &GroupIndex) -> bool {
        let column = self.table(TypeIndex::LINKED_ENTITY_GROUP).column(index.chunk);
        column.is_some_and(|column| column.stamp().dirty_epoch < self.lowest_stamp(index.since))
    }
}
