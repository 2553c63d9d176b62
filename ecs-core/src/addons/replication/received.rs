//! A client's copy of the server's state. Its world will not do, since that can be written to and
//! rolled back.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::delta::{Delta, EntityDelta};
use crate::raw::Descriptor;

/// By the index of the server's entity.
#[derive(Clone, Debug, Default)]
pub(super) struct Received(pub(super) BTreeMap<u32, Original>);

/// An entity of the server's.
#[derive(Clone, Debug)]
pub(super) struct Original {
    pub(super) version: u32,
    /// By their places among the replicated types.
    pub(super) components: Vec<ReceivedComponent>,
}

#[derive(Clone, Debug)]
pub(super) struct ReceivedComponent {
    pub(super) place: usize,
    pub(super) enabled: bool,
    /// It has not been written to the world since it arrived.
    pub(super) is_new: bool,
    /// With the server's entities, and the client's archetypes.
    pub(super) bytes: SmallVec<[u8; 16]>,
}

impl Received {
    /// Gives the indices at which an entity may have begun or ended. `types` are the replicated ones.
    pub(super) fn merge(&mut self, delta: Delta, types: &[&Descriptor]) -> Vec<u32> {
        let mut replaced = Vec::new();
        if delta.base == 0 {
            replaced.extend(std::mem::take(&mut self.0).into_keys());
        }
        for change in delta.entities {
            let (index, version) = (change.entity.index, change.entity.version);
            if change.is_whole && version != 0 {
                let components = Vec::with_capacity(change.components.len());
                let mut original = Original { version, components };
                original.merge(change, types);
                self.0.insert(index, original);
            } else if let Some(original) =
                self.0.get_mut(&index).filter(|own| own.version == version)
            {
                original.merge(change, types);
                continue;
            } else {
                self.0.remove(&index);
            }
            replaced.push(index);
        }
        replaced
    }
}

impl Original {
    pub(super) fn find(&self, place: usize) -> Result<usize, usize> {
        self.components.binary_search_by_key(&place, |component| component.place)
    }

    fn merge(&mut self, change: EntityDelta, types: &[&Descriptor]) {
        for (place, component) in change.components {
            let found = self.find(place);
            let earlier = found.map(|position| self.components.remove(position).bytes);
            let Some(component) = component else { continue };
            let bytes = if component.buffer.is_some() {
                let earlier = earlier.unwrap_or_default().into_vec();
                SmallVec::from_vec(component.patched(earlier, types[place].packing.size))
            } else {
                SmallVec::from_slice(&component.bytes)
            };
            let (Ok(position) | Err(position)) = found;
            let enabled = component.enabled;
            self.components
                .insert(position, ReceivedComponent { place, enabled, is_new: true, bytes });
        }
    }
}
