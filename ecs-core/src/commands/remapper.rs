//! Replaces the placeholders inside recorded values. The recording itself stays as it is, so that
//! it can be played again.

use std::cell::Cell;
use std::mem::MaybeUninit;

use ashlar_jobs::host::RecycledVec;

use super::placeholder::Resolver;
use crate::error::Result;
use crate::id::Entity;
use crate::raw::{Bytes, Descriptor, ErasedSlice, TypeKey, bytes_of};
use crate::storage::Store;

pub(super) struct Remapper {
    pub(super) placeholders: Resolver,
    scratch: RecycledVec<MaybeUninit<u8>>,
}

impl Remapper {
    pub(super) fn new(placeholders: Resolver) -> Self {
        Self { placeholders, scratch: RecycledVec::new() }
    }

    /// The type's index, and the value with its placeholders resolved (ECB-4).
    ///
    /// # Safety
    /// `value` is a valid value of the key's type.
    #[inline(always)]
    pub(super) unsafe fn value<'a>(
        &'a mut self,
        store: &mut Store,
        key: &'static TypeKey,
        value: &'a Bytes,
    ) -> Result<ErasedSlice<'a>> {
        let index = store.register(key)?;
        let fields = store.types()[index].packing.entities.iter().map(|field| field.in_memory);
        // SAFETY: the offsets are from the type's own table.
        Ok(unsafe {
            ErasedSlice::at(
                key,
                self.replace(value, fields, Resolver::resolve)?.as_ptr().cast(),
                value.len(),
            )
        })
    }

    /// The elements with their placeholders resolved or, if their entities are yet to be created,
    /// set aside (ECB-5). It also says whether any was set aside.
    ///
    /// # Safety
    /// `elements` are valid values of the key's type.
    pub(super) unsafe fn elements<'a>(
        &'a mut self,
        store: &mut Store,
        key: &TypeKey,
        elements: &'a Bytes,
    ) -> Result<(&'a Bytes, bool)> {
        let index = store.register(key)?;
        let fields = &store.types()[index].packing.entities;
        let starts = (0..elements.len()).step_by(key.size);
        let offsets =
            starts.flat_map(|start| fields.iter().map(move |field| start + field.in_memory));
        let has_set_aside = Cell::new(false);
        let resolve_or_set_aside = |resolver: &Resolver, placeholder| {
            resolver.resolve(placeholder).or_else(|_| {
                has_set_aside.set(true);
                resolver.set_aside(placeholder)
            })
        };
        // SAFETY: the offsets are from the type's own table.
        let replaced = unsafe { self.replace(elements, offsets, resolve_or_set_aside)? };
        Ok((replaced, has_set_aside.get()))
    }

    /// # Safety
    /// `value` has an `Entity` at each of the offsets.
    #[inline(always)]
    pub(super) unsafe fn replace<'a>(
        &'a mut self,
        value: &'a Bytes,
        entity_fields: impl Iterator<Item = usize>,
        replace: impl Fn(&Resolver, Entity) -> Result<Entity>,
    ) -> Result<&'a Bytes> {
        let mut is_copied = false;
        for offset in entity_fields {
            // SAFETY: the caller's promise.
            let entity = unsafe { entity_at(value, offset) };
            if entity.is_placeholder() {
                if !std::mem::replace(&mut is_copied, true) {
                    self.scratch.clear();
                    self.scratch.extend_from_slice(value);
                }
                self.scratch[offset..][..size_of::<Entity>()]
                    .copy_from_slice(bytes_of(&replace(&self.placeholders, entity)?));
            }
        }
        Ok(if is_copied { &self.scratch } else { value })
    }
}

/// # Safety
/// `value` is a valid value of the descriptor's type.
pub(super) unsafe fn has_placeholders(descriptor: &Descriptor, value: &Bytes) -> bool {
    // SAFETY: the offsets are from the type's own table.
    let is_placeholder = |&offset| unsafe { entity_at(value, offset) }.is_placeholder();
    descriptor.packing.entities.iter().map(|field| &field.in_memory).any(is_placeholder)
}

/// # Safety
/// `value` has an `Entity` at that offset.
#[inline]
unsafe fn entity_at(value: &Bytes, offset: usize) -> Entity {
    // SAFETY: the caller's promise. Recorded values are not aligned.
    unsafe { value[offset..][..size_of::<Entity>()].as_ptr().cast::<Entity>().read_unaligned() }
}
