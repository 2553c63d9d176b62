//! Editing one target's list of sources, in constant time on average and without disturbing its order.
//!
//! A short list is searched and closed up. In a long one a source leaves a gap, and the gaps are
//! closed once they are half of it. Its index is a cache, which follows from the list alone.

use ashlar_jobs::host::RecycledVec;

use super::relation::{Relation, SHORT, Sources};
use crate::id::Entity;
use crate::map::Map;
use crate::raw::{BufferElement, DynamicBuffer};
use crate::storage::remap::Positions;

/// Where a long list's sources are. It is empty until a removal needs it.
#[derive(Default)]
pub(super) struct ListIndex(Map<Entity, u32>);

impl ListIndex {
    #[inline]
    pub(super) fn note_append(&mut self, source: Entity, position: usize) {
        if !self.0.is_empty() {
            self.0.insert(source, position as u32);
        }
    }

    /// Does nothing if the source is not listed.
    pub(super) fn remove<R: Relation>(
        &mut self,
        list: &mut DynamicBuffer<Sources<R>>,
        source: Entity,
    ) {
        if self.0.is_empty() {
            let sources = list.iter().zip(0..).filter(|(own, _)| !own.is_gap());
            self.0.extend(sources.map(|(own, position)| (own.source, position)));
        }
        let Some(position) = self.0.remove(&source) else { return };
        list[position as usize].source = Entity::NULL;
        let known = list[0].leading_gaps as usize;
        list[0].leading_gaps += list[known..].iter().take_while(|own| own.is_gap()).count() as u32;
        list.resize(list.iter().rposition(|own| !own.is_gap()).map_or(0, |last| last + 1));
        if list.len() <= SHORT || self.0.len() <= list.len() / 2 {
            close_gaps(list);
            self.0.clear();
        }
    }
}

/// Does nothing if the source is not listed.
pub(super) fn remove_from_short<R: Relation>(list: &mut DynamicBuffer<Sources<R>>, source: Entity) {
    if let Some(position) = list.iter().position(|own| own.source == source) {
        list.remove_at(position).expect("it was just found");
    }
}

/// For a list that the engine did not write, so its count of leading gaps is not trusted.
pub(super) fn order_of<R: Relation>(list: &[Sources<R>]) -> Positions {
    let sources = list.iter().filter(|own| !own.is_gap()).map(|own| own.source);
    Positions::of(&RecycledVec::<Entity, 4>::from_iter(sources))
}

pub(super) fn close_gaps<R: Relation>(list: &mut DynamicBuffer<Sources<R>>) {
    list.retain(|own| !own.is_gap());
}
