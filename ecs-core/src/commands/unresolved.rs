//! Buffers whose elements name entities that the playback has yet to create (ECB-5).
//!
//! Each such element is resolved by the command that creates its entity, so no later command, policy
//! or reader of removed values can meet the placeholder of an entity that exists.

use smallvec::SmallVec;

use super::placeholder::Resolver;
use crate::id::Entity;
use crate::map::Map;
use crate::raw::{ErasedSlice, Scratch, TypeIndex, TypeKey, TypeKeys};
use crate::storage::{Store, Strictness};

/// Where a placeholder was put. A later command may have replaced that element.
struct Place {
    owner: Entity,
    key: &'static TypeKey,
    position: usize,
}

#[derive(Default)]
pub(super) struct UnresolvedBuffers {
    /// By pending placeholder.
    places: Map<Entity, SmallVec<[Place; 1]>>,
    /// For each entity, the types of its buffers that have been given a placeholder.
    owners: Map<Entity, TypeKeys>,
    has_links: bool,
}

impl UnresolvedBuffers {
    /// Notes the pending placeholders among the elements that `owner` is being given.
    pub(super) fn insert(
        &mut self,
        store: &Store,
        owner: Entity,
        index: TypeIndex,
        elements: ErasedSlice,
    ) {
        let (key, mut scratch) = (elements.key(), Scratch::default());
        self.has_links |= key.relation.is_some();
        let keys = self.owners.entry(owner).or_default();
        if !keys.iter().any(|known| known.is(key)) {
            keys.push(key);
        }
        for (position, element) in elements.iter().enumerate() {
            let Ok(_) = scratch.replace_in_values(element, &store.types()[index], |named| {
                if named.is_placeholder() {
                    self.places.entry(named).or_default().push(Place { owner, key, position });
                }
                Ok::<_, std::convert::Infallible>(named)
            });
        }
    }

    /// Whether any buffer has been given a placeholder in this playback.
    #[inline]
    pub(super) fn has_begun(&self) -> bool {
        !self.owners.is_empty()
    }

    /// Whether a creation may give a link its target, and so move the new entity.
    #[inline]
    pub(super) fn has_links(&self) -> bool {
        self.has_links
    }

    /// Resolves the elements that name a placeholder which `resolver` has just defined.
    #[inline(always)]
    pub(super) fn resolve(&mut self, store: &mut Store, resolver: &Resolver, placeholder: Entity) {
        if !self.places.is_empty() {
            self.resolve_places(store, resolver, placeholder);
        }
    }

    #[inline(never)]
    fn resolve_places(&mut self, store: &mut Store, resolver: &Resolver, placeholder: Entity) {
        let pending = resolver.to_pending(placeholder).expect("it is of this buffer");
        for Place { owner, key, position } in self.places.remove(&pending).unwrap_or_default() {
            // Unlinking moves links up. Any other element stays in its place until it is replaced.
            let positions =
                if key.relation.is_some() { 0..usize::MAX } else { position..position + 1 };
            store.remap_buffer(owner, key, positions, |named| resolver.resolve_pending(named));
        }
    }

    /// Whether an entity or one of its parts still has a placeholder in a buffer.
    #[inline(always)]
    pub(super) fn is_in_parts_of(&self, store: &mut Store, root: Entity) -> bool {
        !self.places.is_empty() && self.search_parts(store, root)
    }

    #[cold]
    fn search_parts(&self, store: &mut Store, root: Entity) -> bool {
        let mut is_found = false;
        // If the root does not exist, the command itself says so.
        for &part in store.parts_of(root, Strictness::Lenient).unwrap_or_default().iter() {
            for key in self.owners.get(&part).into_iter().flatten() {
                let Ok((index, row)) = store.locate_with(part, key) else { continue };
                let elements = store.value(index, row).expect("it has the type").values();
                let descriptor = &store.types()[index];
                let refuse =
                    |named: Entity| if named.is_placeholder() { Err(()) } else { Ok(named) };
                is_found |=
                    Scratch::default().replace_in_values(elements, descriptor, refuse).is_err();
            }
        }
        is_found
    }
}
