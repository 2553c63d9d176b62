//! Giving a bundle of any kinds to a new entity, to a living one or to a selection (G3).
//!
//! Each function checks everything, then moves the entity once. Managed values that no row takes
//! are dropped after the change, like those that it replaces.

use smallvec::SmallVec;

use super::bundle::{BundleValues, Part};
use super::change::Change;
use super::chunk_lists::Destination;
use super::room::ValueAddresses;
use super::selection::Selection;
use super::store::Store;
use crate::error::Result;
use crate::id::Entity;
use crate::raw::{
    ArchetypeId, Boxed, ChunkId, ErasedSlice, RowRange, Shape, SharedValue, TypeIndex,
};

type Given<'a> = SmallVec<[ErasedSlice<'a>; 12]>;

impl Store {
    #[inline]
    pub(crate) fn create_from_values(&mut self, bundle: &mut BundleValues) -> Result<Entity> {
        self.consume(bundle, |store, bundle| {
            let archetype = store.intern_named(&bundle.keys())?;
            store.check_room(archetype, 1)?;
            let shared = store.shared_values_in(bundle)?;
            let value_of = |_: &_, index| shared.iter().find(|own| own.index == index).cloned();
            let destination = store.destination(archetype, value_of);

            let managed = &mut store.take_gained(bundle, archetype, None).into_iter();
            let given = Given::from_iter(bundle.plain());
            let chunk = match given.iter().any(is_per_chunk) {
                false => store.chunk_with_room(&destination),
                true => store.chunk_with_values(&destination, &given),
            };
            let created = store.raw.create_with(chunk, &given, managed);
            let entity = store.note_creation(created).first;
            let is_buffer =
                |values: &ErasedSlice| matches!(values.key().shape, Shape::Buffer { .. });
            store.overwrite_all(entity, bundle.plain().filter(is_buffer)).map(|()| entity)
        })
    }

    /// Adds the types that the entity lacks, and overwrites the others. False if it had them all.
    #[inline]
    pub(crate) fn add_bundle(&mut self, entity: Entity, bundle: &mut BundleValues) -> Result<bool> {
        self.consume(bundle, |store, bundle| {
            let from = store.locate(entity)?;
            bundle.plain().try_for_each(|value| store.refuse_cycle(entity, value))?;
            let (change, before) =
                (store.change_adding(bundle)?, store.chunk(from.chunk()).archetype);
            let destination = store.destination_after(from.chunk(), &change)?;
            if let Some(to) = &destination {
                let managed = store.take_gained(bundle, to.archetype, Some(from.chunk()));
                let (chunk, given) = (store.chunk_with_room(to), Given::from_iter(bundle.plain()));
                store.move_last_rows(RowRange::one(from), chunk, &given, &mut managed.into_iter());
            }
            store.overwrite_all(entity, bundle.plain())?;
            for part in bundle.parts.iter_mut() {
                if let Some(value) = part.take_managed() {
                    store.set_managed(entity, part.key(), value)?;
                }
            }
            Ok(destination.is_some_and(|to| to.archetype != before))
        })
    }

    /// The same for all of a selection or, on an error, none. With a managed value, each entity gets
    /// a clone, and they move one by one in the selection's order.
    #[inline]
    pub(crate) fn add_bundle_to_selection(
        &mut self,
        selection: &Selection,
        bundle: &mut BundleValues,
    ) -> Result<()> {
        self.consume(bundle, |store, bundle| {
            for link in bundle.plain().filter(|value| value.key().relation.is_some()) {
                let entities = store.entities_of(selection);
                entities.iter().try_for_each(|&entity| store.locate(entity).map(drop))?;
                entities.iter().try_for_each(|&entity| store.refuse_cycle(entity, link))?;
            }
            if bundle.parts.iter().any(|part| part.key().shape == Shape::Managed) {
                let change = Change::add_given(store, &bundle.keys(), SmallVec::new())?;
                store.check_selection(selection, &change)?;
                let entities = store.entities_of(selection);
                let clones = entities.iter().map(|_| bundle.try_clone());
                let mut clones = clones.collect::<Result<Vec<_>>>()?;
                let mut pairs = entities.iter().zip(&mut clones);
                return pairs
                    .try_for_each(|(&entity, own)| store.add_bundle(entity, own).map(drop));
            }
            let change = store.change_adding(bundle)?;
            // Tags and shared values are in no row, so whole chunks take no time for each entity.
            let given = Given::from_iter(bundle.plain().filter(is_in_rows));
            let entities =
                if given.is_empty() { Default::default() } else { store.entities_of(selection) };
            store.change_selection_with(selection, &change, &given, |_| {})?;
            given.iter().try_for_each(|&values| {
                let index = store.register(values.key())?;
                entities.iter().try_for_each(|&entity| store.overwrite_row(entity, index, values))
            })
        })
    }

    /// The last chunk with room, if it has the values of the chunk components among `given`, or else
    /// a new one with those. Only a scene gives an entity such values.
    #[cold]
    #[inline]
    fn chunk_with_values(&mut self, destination: &Destination, given: &[ErasedSlice]) -> ChunkId {
        let indexed =
            |own: ErasedSlice| self.types().find(own.key()).expect("it is in the archetype");
        let values = given.iter().copied().filter(is_per_chunk);
        let values = Vec::from_iter(values.map(|own| (indexed(own), own)));
        let has_values = |&chunk: &ChunkId| {
            values.iter().all(|&(index, value)| {
                let (mut wanted, mut present) = (Vec::new(), Vec::new());
                value.pack(&self.types()[index], &mut wanted);
                self.pack_column(index, chunk, &mut present);
                wanted == present
            })
        };
        let shared = ValueAddresses::from_iter(destination.shared.iter().map(SharedValue::address));
        let last = self.archetype(destination.archetype).with_room.list(&shared).last().copied();
        last.filter(has_values).unwrap_or_else(|| {
            let chunk = self.add_chunk(destination);
            values
                .iter()
                .for_each(|&(index, value)| self.raw.overwrite_column(index, chunk, value));
            chunk
        })
    }

    /// Has the bundle's managed values dropped after the change.
    #[inline]
    pub(crate) fn discard(&mut self, bundle: &mut BundleValues) {
        bundle.take_managed().for_each(|value| self.raw.drop_later(value));
    }

    #[inline]
    fn consume<R>(
        &mut self,
        bundle: &mut BundleValues,
        change: impl FnOnce(&mut Self, &mut BundleValues) -> Result<R>,
    ) -> Result<R> {
        let outcome = change(self, bundle);
        self.discard(bundle);
        outcome
    }

    #[inline]
    fn change_adding(&mut self, bundle: &mut BundleValues) -> Result<Change> {
        let shared = self.shared_values_in(bundle)?;
        Change::add_given(self, &bundle.keys(), shared)
    }

    /// Runs the user's `==`, and takes the managed ones out of the bundle.
    #[inline]
    pub(crate) fn shared_values_in(
        &mut self,
        bundle: &mut BundleValues,
    ) -> Result<SmallVec<[SharedValue; 1]>> {
        let shared = bundle.parts.iter_mut().filter(|part| part.key().shape == Shape::Shared);
        let intern = |part: &mut Part| match part {
            Part::Plain(value) => self.shared_value(value.as_slice()),
            Part::Managed(key, value) => {
                self.managed_shared_value(key, value.take().expect("a bundle is used once"))
            }
        };
        shared.map(intern).collect()
    }

    /// The managed values that a row gains by going from a chunk to `archetype`, in column order.
    #[inline]
    fn take_gained(
        &self,
        bundle: &mut BundleValues,
        archetype: ArchetypeId,
        from: Option<ChunkId>,
    ) -> SmallVec<[Boxed; 4]> {
        let is_gained = |&index: &TypeIndex| {
            self.types()[index].shape == Shape::Managed
                && !from.is_some_and(|chunk| self.has(chunk, index))
        };
        let take = |index: TypeIndex| {
            let key = self.types()[index].key;
            bundle.parts.iter_mut().find(|part| part.key().is(key))?.take_managed()
        };
        self.archetype(archetype).types().filter(is_gained).filter_map(take).collect()
    }

    #[inline]
    fn overwrite_all<'a>(
        &mut self,
        entity: Entity,
        all: impl Iterator<Item = ErasedSlice<'a>>,
    ) -> Result<()> {
        all.filter(is_in_rows).try_for_each(|values| {
            let index = self.register(values.key())?;
            self.overwrite_row(entity, index, values)
        })
    }

    /// Sets a plain component, or replaces a buffer's elements.
    #[inline]
    fn overwrite_row(
        &mut self,
        entity: Entity,
        index: TypeIndex,
        values: ErasedSlice,
    ) -> Result<()> {
        match values.key().shape {
            Shape::Value => self.set_plain(entity, index, values),
            _ => self.row_for_writing(entity, values.key()).map(|mut row| row.write(values)),
        }
    }
}

#[inline]
fn is_per_chunk(values: &ErasedSlice) -> bool {
    values.key().shape == Shape::PerChunk
}

#[inline]
fn is_in_rows(values: &ErasedSlice) -> bool {
    matches!(values.key().shape, Shape::Value | Shape::Buffer { .. })
}
