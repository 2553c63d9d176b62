//! Creating an entity from a bundle that has managed values, buffers or shared values, by moving
//! each straight into its row. Whatever this cannot do goes through a [`BundleValues`](super::BundleValues).

use std::any::TypeId;

use smallvec::SmallVec;

use super::bundle::{Bundle, SharedVisitor};
use super::one_shared::Hashed;
use super::store::Store;
use crate::id::Entity;
use crate::raw::{
    AnyComponent, ArchetypeId, ChunkId, ErasedSlice, Shape, SharedValue, TypeKey, keys_of,
};

/// Where an entity is about to be created.
pub(crate) struct Place {
    plan: u32,
    chunk: ChunkId,
}

/// Finds the chunk for a bundle's shared values, which are plain data.
struct ChunkFinder<'a> {
    store: &'a mut Store,
    archetype: ArchetypeId,
    /// The last value that was shown.
    hashed: Option<Hashed>,
    /// The chunk, if a hint has led to it.
    found: Option<ChunkId>,
    values: SmallVec<[SharedValue; 2]>,
}

impl SharedVisitor for ChunkFinder<'_> {
    #[inline(always)]
    fn visit<T: AnyComponent>(&mut self, value: &T) {
        let Self { store, archetype, .. } = self;
        if let &[index] = store.shared_types(*archetype) {
            let hashed = *self.hashed.insert(Hashed::new(index, value));
            let example = store.last_chunk_with(hashed, value);
            self.found = example.and_then(|own| store.chunk_like(own, hashed, *archetype, None));
        }
        if self.found.is_none() {
            self.values.extend(store.shared_value(ErasedSlice::of(value)));
        }
    }
}

impl Store {
    /// The caller creates the entity at once. `None` if it would be refused, or needs the slower way.
    #[inline(always)]
    pub(crate) fn place_for<B: Bundle>(&mut self, bundle: &B) -> Option<Place> {
        let plan = match self.row_plan_by_bundle.get(TypeId::of::<B>()) {
            Some(known) => known?,
            None => self.plan_new_row(TypeId::of::<B>(), &keys_of::<B>())?,
        };
        let archetype = self.row_plans[plan as usize].archetype();
        let chunk = match self.archetype(archetype).has_shared {
            true => self.chunk_for_shared(archetype, bundle)?,
            false => self.chunk_for_new_entity(archetype, None).ok()?,
        };
        Some(Place { plan, chunk })
    }

    #[inline(always)]
    pub(crate) fn create_in(
        &mut self,
        Place { plan, chunk }: Place,
        bundle: impl Bundle,
    ) -> Entity {
        let plan = &self.row_plans[plan as usize];
        let created = self.raw.create_written(
            plan,
            chunk,
            #[inline(always)]
            |row| bundle.give_to(row),
        );
        self.note_creation(created).first
    }

    #[inline(always)]
    fn chunk_for_shared(
        &mut self,
        archetype: ArchetypeId,
        bundle: &impl Bundle,
    ) -> Option<ChunkId> {
        self.check_room(archetype, 1).ok()?;
        let mut finder = ChunkFinder {
            store: self,
            archetype,
            hashed: None,
            found: None,
            values: SmallVec::new(),
        };
        bundle.show_shared(&mut finder);
        let ChunkFinder { hashed, found, values, .. } = finder;
        if found.is_some() || values.len() < self.shared_types(archetype).len() {
            return found;
        }
        let chunk = self.chunk_with_room_for(archetype, &values, None);
        hashed.inspect(|&hashed| self.note_last_chunk(hashed, chunk));
        Some(chunk)
    }

    /// A relation's buffer is logged as it is written, and a managed shared value is dropped after the
    /// change. So a bundle with either gets no plan.
    #[cold]
    fn plan_new_row(&mut self, bundle: TypeId, keys: &[&TypeKey]) -> Option<u32> {
        let archetype = self.intern_named(keys).ok()?;
        let needs_more =
            |key: &&TypeKey| key.relation.is_some() || key.is_managed && key.shape == Shape::Shared;
        let plan = (!keys.iter().any(needs_more)).then(|| {
            self.row_plans.push(self.raw.plan_row(archetype, keys));
            self.row_plans.len() as u32 - 1
        });
        self.row_plan_by_bundle.insert(bundle, plan);
        plan
    }
}
