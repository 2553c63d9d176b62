//! Playing commands into a store.
//!
//! `writer` stored, for each action that names a value, a valid value of the action's type. The
//! only change made to those bytes here is to replace one `Entity` field by another.

use std::mem::MaybeUninit;

use super::command::{Action, Command};
use super::placeholder::Resolver;
use super::recording::Recording;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::storage::Store;
use crate::types::{Bytes, TypeKey, bytes_of};

pub(super) fn play(
    recording: &Recording,
    store: &mut Store,
    created: &mut Vec<Entity>,
) -> Result<()> {
    let remapper = Remapper { placeholders: Resolver::new(recording.tag), scratch: Vec::new() };
    let mut player = Player { store, remapper, created };
    for run in recording.runs_in_playing_order() {
        let mut values = run.values;
        for command in run.commands {
            let value = values.split_off(..command.action.value_size()).expect("it was recorded");
            // SAFETY: values lie in the order of their commands, so this is the command's own.
            unsafe { player.play(command, value) }.map_err(|cause| Error::Command {
                command: command.action.name(),
                recorded_at: command.recorded_at,
                cause: Box::new(cause),
            })?;
        }
    }
    Ok(())
}

struct Player<'a> {
    store: &'a mut Store,
    remapper: Remapper,
    created: &'a mut Vec<Entity>,
}

impl Player<'_> {
    /// A command that fails changes nothing.
    ///
    /// # Safety
    /// `value` is what was recorded with `command`.
    #[inline]
    unsafe fn play(&mut self, command: &Command, value: &Bytes) -> Result<()> {
        let Self { store, remapper, created } = self;
        let entity = match command.action {
            Action::CreateOf(archetype) => store.create_one_zeroed(archetype)?,
            // SAFETY: the value is the bundle's, and the offsets are of its `Entity` fields.
            Action::CreateWith(key) => unsafe {
                let bundle = remapper.remap(value, store.entity_fields_of(key)?)?;
                store.create_from_bytes(key, bundle)?
            },
            // SAFETY: the caller's promise.
            action => return unsafe { self.change(action, command.target, value) },
        };
        remapper.placeholders.define(command.target, entity);
        created.push(entity);
        Ok(())
    }

    /// # Safety
    /// `value` is what was recorded with `action`.
    #[inline]
    unsafe fn change(&mut self, action: Action, target: Entity, value: &Bytes) -> Result<()> {
        let Self { store, remapper, .. } = self;
        let entity = remapper.placeholders.resolve(target)?;
        if entity.is_null() {
            return Err(Error::DeadEntity { entity });
        }
        match action {
            Action::CreateOf(_) | Action::CreateWith(_) => unreachable!("`play` handles creations"),
            Action::Destroy => _ = store.destroy(entity),
            Action::AddZeroed(key) => _ = store.add_type(entity, key)?,
            Action::AddValue(key) if value.is_empty() => _ = store.add_type(entity, key)?,
            Action::SetValue(key) if value.is_empty() => {
                return Err(Error::TagHasNoValue { component: (key.name)() });
            }
            // SAFETY: the value is one of this plain component.
            Action::AddValue(key) => unsafe {
                let value = remapper.remap_value(store, key, value)?;
                store.add_type(entity, key)?;
                store.set_bytes(entity, key, value)?;
            },
            // SAFETY: the value is one of this plain component.
            Action::SetValue(key) => unsafe {
                let value = remapper.remap_value(store, key, value)?;
                store.set_bytes(entity, key, value)?;
            },
            // SAFETY: the value is one of this buffer element.
            Action::AppendElement(key) => unsafe {
                let element = remapper.remap_value(store, key, value)?;
                store.append_bytes(entity, key, element)?;
            },
            Action::Remove(key) => _ = store.remove_type(entity, key)?,
            Action::Enable(key) => store.set_enabled_bit(entity, key, true)?,
            Action::Disable(key) => store.set_enabled_bit(entity, key, false)?,
        }
        Ok(())
    }
}

/// Replaces the placeholders inside values (ECB-4). The recording itself stays as it is.
struct Remapper {
    placeholders: Resolver,
    scratch: Vec<MaybeUninit<u8>>,
}

impl Remapper {
    /// # Safety
    /// `value` is a valid value of the key's type.
    #[inline]
    unsafe fn remap_value<'a>(
        &'a mut self,
        store: &mut Store,
        key: &TypeKey,
        value: &'a Bytes,
    ) -> Result<&'a Bytes> {
        let index = store.types.register(key)?;
        // SAFETY: the offsets are from the type's own table.
        unsafe { self.remap(value, store.types[index].fields.entities.iter().copied()) }
    }

    /// # Safety
    /// `value` has an `Entity` at each of the offsets.
    #[inline]
    unsafe fn remap<'a>(
        &'a mut self,
        value: &'a Bytes,
        entity_fields: impl Iterator<Item = usize>,
    ) -> Result<&'a Bytes> {
        self.scratch.clear();
        for offset in entity_fields {
            let field = offset..offset + size_of::<Entity>();
            // SAFETY: the caller's promise. Recorded values are not aligned.
            let entity = unsafe { value[field.clone()].as_ptr().cast::<Entity>().read_unaligned() };
            if entity.is_placeholder() {
                if self.scratch.is_empty() {
                    self.scratch.extend_from_slice(value);
                }
                self.scratch[field].copy_from_slice(bytes_of(&self.placeholders.resolve(entity)?));
            }
        }
        Ok(if self.scratch.is_empty() { value } else { &self.scratch })
    }
}
