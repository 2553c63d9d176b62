//! Buffers whose elements name entities that the playback has yet to create (ECB-5).
//!
//! They are resolved when the playback ends, or before a command that would read them.

use super::placeholder::Resolver;
use crate::id::Entity;
use crate::map::Map;
use crate::raw::{TypeKey, TypeKeys};
use crate::storage::{Store, Strictness};

/// For each entity, the types of its buffers that may hold placeholders. Each entity is resolved by
/// itself, so their order does not matter.
#[derive(Default)]
pub(super) struct UnresolvedBuffers(Map<Entity, TypeKeys>);

impl UnresolvedBuffers {
    pub(super) fn insert(&mut self, entity: Entity, key: &'static TypeKey) {
        let keys = self.0.entry(entity).or_default();
        if !keys.iter().any(|known| known.is(key)) {
            keys.push(key);
        }
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Resolves every placeholder whose entity has been created.
    pub(super) fn resolve_all(&mut self, store: &mut Store, resolver: &Resolver) {
        self.0.retain(|&entity, keys| resolve(store, resolver, entity, keys).is_some_left);
    }

    /// The same for one entity and its linked group. True if they hold no placeholder afterwards.
    #[inline(always)]
    pub(super) fn resolve_group(
        &mut self,
        store: &mut Store,
        resolver: &Resolver,
        root: Entity,
    ) -> bool {
        self.0.is_empty() || self.resolve_in_rounds(store, resolver, root)
    }

    /// A group that was resolved may gain members, which takes another round.
    #[cold]
    fn resolve_in_rounds(&mut self, store: &mut Store, resolver: &Resolver, root: Entity) -> bool {
        loop {
            let (mut has_changed, mut is_resolved) = (false, true);
            // If the root does not exist, the command itself says so.
            for &part in store.parts_of(root, Strictness::Lenient).unwrap_or_default().iter() {
                let Some(keys) = self.0.get(&part) else { continue };
                let progress = resolve(store, resolver, part, keys);
                has_changed |= progress.has_changed;
                is_resolved &= !progress.is_some_left;
                if !progress.is_some_left {
                    self.0.remove(&part);
                }
            }
            if !has_changed {
                return is_resolved;
            }
        }
    }
}

#[derive(Default)]
struct Progress {
    has_changed: bool,
    is_some_left: bool,
}

fn resolve(store: &mut Store, resolver: &Resolver, entity: Entity, keys: &TypeKeys) -> Progress {
    let mut progress = Progress::default();
    for key in keys {
        store.remap_buffer(entity, key, |named| {
            let resolved = resolver.resolve_pending(named);
            progress.has_changed |= resolved != named;
            progress.is_some_left |= resolved.is_placeholder();
            resolved
        });
    }
    progress
}
