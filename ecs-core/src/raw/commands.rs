//! The bytes of recorded commands, and the replacing of placeholders in their values.
//!
//! - **C1.** Each block of a [`ByteStream`] holds whole entries. An entry is the bytes of a
//!   [`Prefix`], and then those of one value of the type or bundle that its key stands for.
//! - **C2.** A stream keeps the positions of its bookmarks to itself, and only ever grows, so each
//!   position stays between two entries. A [`Bookmark`] is just an index among them.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use ashlar_jobs::host::RecycledVec;

use super::store::{PlanId, RawStore};
use super::types::{BundleKey, Bytes, Descriptor, Packing, TypeKey};
use super::values::{ErasedBundle, ErasedSlice, bytes_of};
use crate::id::Entity;

const FIRST_BLOCK: usize = 1 << 10;
const LARGEST_BLOCK: usize = 1 << 20;

type Block = RecycledVec<MaybeUninit<u8>>;

/// What an entry holds besides its header.
#[derive(Clone, Copy)]
pub(crate) enum Payload<'a, T> {
    /// Exactly one value.
    Value(ErasedSlice<'a>),
    Bundle(ErasedBundle<'a>),
    Other(T),
}

/// A payload without its bytes.
#[derive(Clone, Copy)]
enum Key<T> {
    Value(&'static TypeKey),
    Bundle(&'static BundleKey),
    Other(T),
}

type Prefix<Header, T> = (Header, Key<T>);

/// A list of entries of different sizes. It is a chain of recycled blocks, so it grows without
/// copying what it holds.
#[derive(Clone)]
pub(crate) struct ByteStream<Header, T> {
    filled: RecycledVec<Block>,
    current: Block,
    /// Each is a block's index and an offset in that block.
    bookmarks: RecycledVec<(usize, usize)>,
    _entries: PhantomData<Prefix<Header, T>>,
}

/// A point from which a stream, or a clone of it, can be read.
#[derive(Clone, Copy)]
pub(crate) struct Bookmark(usize);

impl<Header: Copy, T: Copy> ByteStream<Header, T> {
    pub(crate) fn new() -> Self {
        let (filled, current, bookmarks, _entries) = Default::default();
        Self { filled, current, bookmarks, _entries }
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, header: Header, payload: Payload<T>) {
        let (key, bytes) = match payload {
            Payload::Value(value) => {
                assert!(value.bytes().len() == value.key().size, "an entry holds one value");
                (Key::Value(value.key()), value.bytes())
            }
            Payload::Bundle(bundle) => (Key::Bundle(bundle.key), bundle.bytes),
            Payload::Other(other) => (Key::Other(other), &[][..]),
        };
        let size = size_of::<Prefix<Header, T>>() + bytes.len();
        if size > self.current.capacity() - self.current.len() {
            self.begin_block(size);
        }
        self.current.extend_from_slice(bytes_of::<Prefix<Header, T>>(&(header, key)));
        self.current.extend_from_slice(bytes);
    }

    #[cold]
    fn begin_block(&mut self, needed: usize) {
        let size = (4 * self.current.capacity()).clamp(FIRST_BLOCK, LARGEST_BLOCK).max(needed);
        let filled = std::mem::replace(&mut self.current, Block::with_capacity(size));
        if !filled.is_empty() {
            self.filled.push(filled);
        }
    }

    /// Marks the entry that is pushed next.
    #[inline]
    pub(crate) fn bookmark(&mut self) -> Bookmark {
        let end = (self.filled.len(), self.current.len());
        if self.bookmarks.last() != Some(&end) {
            self.bookmarks.push(end);
        }
        Bookmark(self.bookmarks.len() - 1)
    }

    /// The entries from `start` on, or else all of them.
    pub(crate) fn entries(&self, start: Option<Bookmark>) -> Entries<'_, Header, T> {
        let (block, offset) = start.map_or((0, 0), |Bookmark(index)| self.bookmarks[index]);
        let rest = &self.filled.get(block).unwrap_or(&self.current)[offset..];
        Entries { stream: self, block, rest }
    }
}

/// Reads a [`ByteStream`].
#[derive(Clone)]
pub(crate) struct Entries<'a, Header, T> {
    stream: &'a ByteStream<Header, T>,
    block: usize,
    /// The whole entries that are left of that block.
    rest: &'a Bytes,
}

impl<'a, Header: Copy, T: Copy> Iterator for Entries<'a, Header, T> {
    type Item = (Header, Payload<'a, T>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.rest.is_empty() && self.block < self.stream.filled.len() {
            self.block += 1;
            self.rest = self.stream.filled.get(self.block).unwrap_or(&self.stream.current);
        }
        let prefix = self.rest.split_off(..size_of::<Prefix<Header, T>>())?;
        // SAFETY: reading starts between entries (C2) and takes whole ones, so this is a prefix (C1).
        let (header, key) = unsafe { prefix.as_ptr().cast::<Prefix<Header, T>>().read_unaligned() };
        let payload = match key {
            Key::Value(key) => {
                let bytes = self.rest.split_off(..key.size)?;
                // SAFETY: one value of the key's type follows its prefix (C1).
                Payload::Value(unsafe { ErasedSlice::at(key, bytes.as_ptr().cast(), key.size) })
            }
            Key::Bundle(key) => {
                Payload::Bundle(ErasedBundle { key, bytes: self.rest.split_off(..key.size)? })
            }
            Key::Other(other) => Payload::Other(other),
        };
        Some((header, payload))
    }
}

/// Replaces the placeholders in values. A value that has any is copied here first, so the original
/// can be used again.
#[derive(Default)]
pub(crate) struct Scratch(Block);

impl Scratch {
    /// The descriptor must be that of the values' type.
    #[inline(always)]
    pub(crate) fn replace_in_values<'a, E>(
        &'a mut self,
        values: ErasedSlice<'a>,
        descriptor: &Descriptor,
        replace: impl FnMut(Entity) -> Result<Entity, E>,
    ) -> Result<ErasedSlice<'a>, E> {
        let (key, fields) = (values.key(), &descriptor.packing.entities);
        if !descriptor.packing.has_entities() {
            return Ok(values);
        }
        assert!(key.is(descriptor.key), "the descriptor is of another type");
        if descriptor.packing.has_converted_ids() {
            let whole = [(&descriptor.packing, 0..values.bytes().len())];
            // SAFETY: the bytes are valid values of the packing's type (V1), and so is the result.
            return unsafe {
                let bytes = self.replace_in_copy(values.bytes(), whole.into_iter(), replace)?;
                Ok(ErasedSlice::at(key, bytes.as_ptr().cast(), bytes.len()))
            };
        }
        let starts = (0..values.bytes().len()).step_by(key.size);
        let offsets = starts.flat_map(|start| fields.iter().map(move |at| start + at));
        // SAFETY: the offsets are those of the `Entity` fields of each value (T1, V1). The result
        // differs from the values only there, and any entity is valid in such a field.
        unsafe {
            let bytes = self.replace(values.bytes(), offsets, replace)?;
            Ok(ErasedSlice::at(key, bytes.as_ptr().cast(), bytes.len()))
        }
    }

    /// The plan must be the bundle's.
    #[inline(always)]
    pub(crate) fn replace_in_bundle<'a, E>(
        &'a mut self,
        bundle: ErasedBundle<'a>,
        store: &RawStore,
        plan: PlanId,
        replace: impl FnMut(Entity) -> Result<Entity, E>,
    ) -> Result<ErasedBundle<'a>, E> {
        let Some(offsets) = store.entity_fields_of(plan, bundle.key) else {
            // SAFETY: the store has checked that these are the parts of this bundle (V1).
            let bytes =
                unsafe { self.replace_in_copy(bundle.bytes, store.parts_of_plan(plan), replace)? };
            return Ok(ErasedBundle { bytes, ..bundle });
        };
        let offsets = offsets.iter().copied();
        // SAFETY: the store has checked that these are the `Entity` fields of this bundle (T1).
        let bytes = unsafe { self.replace(bundle.bytes, offsets, replace)? };
        Ok(ErasedBundle { bytes, ..bundle })
    }

    /// For values with entities in options or enums, which lie at no fixed offset.
    ///
    /// # Safety
    /// Each range of `bytes` holds valid values of its packing's type.
    #[cold]
    unsafe fn replace_in_copy<'p, E>(
        &mut self,
        bytes: &Bytes,
        parts: impl Iterator<Item = (&'p Packing, Range<usize>)>,
        mut replace: impl FnMut(Entity) -> Result<Entity, E>,
    ) -> Result<&Bytes, E> {
        self.0.clear();
        self.0.extend_from_slice(bytes);
        let mut outcome = Ok(());
        let mut mapping = |entity: Entity| match entity.is_placeholder() && outcome.is_ok() {
            true => replace(entity).map_err(|error| outcome = Err(error)).unwrap_or(entity),
            false => entity,
        };
        for (packing, range) in parts {
            // SAFETY: the range is a copy of the values that the caller has named.
            unsafe { packing.map_ids_in_memory(&mut self.0[range], &mut mapping) };
        }
        outcome.map(|()| &*self.0)
    }

    /// # Safety
    /// `bytes` has an `Entity` at each of the offsets.
    #[inline(always)]
    unsafe fn replace<'a, E>(
        &'a mut self,
        bytes: &'a Bytes,
        offsets: impl Iterator<Item = usize>,
        mut replace: impl FnMut(Entity) -> Result<Entity, E>,
    ) -> Result<&'a Bytes, E> {
        let mut is_copied = false;
        for field in offsets.map(|offset| offset..offset + size_of::<Entity>()) {
            // SAFETY: the caller gives the offsets of entities, which need not be aligned (V1).
            let entity = unsafe { bytes[field.clone()].as_ptr().cast::<Entity>().read_unaligned() };
            if entity.is_placeholder() {
                let replacement = replace(entity)?;
                if !std::mem::replace(&mut is_copied, true) {
                    self.0.clear();
                    self.0.extend_from_slice(bytes);
                }
                self.0[field].copy_from_slice(bytes_of(&replacement));
            }
        }
        Ok(if is_copied { &self.0 } else { bytes })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Component, World};

    #[derive(Component, Clone, Copy, Debug, PartialEq)]
    struct Count(u64);

    #[derive(Component, Clone, Copy)]
    struct Owner(Entity);

    fn counts(stream: &ByteStream<u8, ()>, start: Bookmark) -> Vec<u64> {
        let count = |(_, payload)| match payload {
            Payload::Value(value) => value.read::<Count>().0,
            _ => panic!("only values were pushed"),
        };
        stream.entries(Some(start)).map(count).collect()
    }

    /// With a bookmark before each of the counts.
    fn stream_of(len: u64) -> (ByteStream<u8, ()>, Vec<Bookmark>) {
        let (mut stream, mut bookmarks) = (ByteStream::new(), Vec::new());
        for count in 0..len {
            bookmarks.push(stream.bookmark());
            stream.push(0, Payload::Value(ErasedSlice::of(&Count(count))));
        }
        (stream, bookmarks)
    }

    #[test]
    fn a_clone_reads_from_each_bookmark_across_blocks() {
        let (stream, bookmarks) = stream_of(200);
        let clone = stream.clone();
        assert!(clone.filled.len() >= 2);
        for (first, bookmark) in (0..).zip(bookmarks) {
            assert_eq!(counts(&clone, bookmark), Vec::from_iter(first..200));
        }
    }

    #[test]
    #[should_panic = "out of bounds"]
    fn another_streams_bookmark_never_leads_into_an_entry() {
        let mut other = ByteStream::<u8, ()>::new();
        let [_, second, third] = [(); 3].map(|()| {
            let bookmark = other.bookmark();
            other.push(0, Payload::Bundle(ErasedBundle::of(&())));
            bookmark
        });
        let (stream, _) = stream_of(2);
        assert_eq!(counts(&stream, second), [1]);
        counts(&stream, third);
    }

    #[test]
    #[should_panic = "an entry holds one value"]
    fn an_entry_refuses_a_list_of_values() {
        stream_of(0).0.push(0, Payload::Value(ErasedSlice::new::<Count>(&[])));
    }

    #[test]
    #[should_panic = "the descriptor is of another type"]
    fn entities_are_not_replaced_by_another_types_fields() {
        let (value, owner) = (ErasedSlice::of(&Count(!0)), TypeKey::of::<Owner>().describe());
        _ = Scratch::default().replace_in_values(value, &owner, Ok::<_, ()>);
    }

    #[test]
    #[should_panic = "the index is of another type"]
    fn a_value_is_not_written_to_another_types_column() {
        let mut world = World::new();
        let entity = world.create_entity(Owner(Entity::NULL)).unwrap();
        let owner = world.store.register(TypeKey::of::<Owner>()).unwrap();
        _ = world.store.set_plain(entity, owner, ErasedSlice::of(&Count(!0)));
    }

    #[test]
    #[should_panic = "the plan is of another bundle"]
    fn entities_are_not_replaced_by_another_bundles_plan() {
        let store = &mut World::new().store;
        let plan = store.bundle_plan(BundleKey::of::<Owner>()).unwrap();
        let bundle = ErasedBundle::of(&Count(!0));
        _ = Scratch::default().replace_in_bundle(bundle, store, plan, Ok::<_, ()>);
    }
}
