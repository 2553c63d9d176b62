//! Playing commands into a world.
//!
//! The writers stored, for each action that names a type, valid values of that type and of the kind
//! that the action needs. The only change made to them here is to replace one `Entity` by another.

use std::ptr::NonNull;

use super::command::{Action, Attachment, Change, Command};
use super::placeholder::Resolver;
use super::recording::Recording;
use super::remapper::Remapper;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::manager::EntityManager;
use crate::storage::{self, Selection, Store};
use crate::types::{Boxed, Bytes, TypeKey};

/// A command that fails changes nothing, and ends the playback (ECB-14).
pub(super) fn play(
    recording: &mut Recording,
    manager: &mut EntityManager,
    created: &mut Vec<Entity>,
) -> Result<()> {
    let mut player = Player {
        manager,
        remapper: Remapper::new(Resolver::new(recording.tag)),
        created,
        is_repeatable: recording.is_repeatable,
        unresolved_buffers: Vec::new(),
    };
    for run in recording.runs_in_playing_order() {
        let (commands, mut values, attachments) = recording.open_run(&run);
        for command in commands {
            let value = values.split_off(..command.action.value_size()).expect("it was recorded");
            // SAFETY: values lie in the order of their commands, so this is the command's own.
            unsafe { player.play(command, value, attachments) }.map_err(|cause| {
                Error::Command {
                    command: command.action.name(),
                    recorded_at: command.recorded_at,
                    cause: Box::new(cause),
                }
            })?;
        }
    }
    player.resolve_buffers()
}

struct Player<'a> {
    manager: &'a mut EntityManager,
    remapper: Remapper,
    created: &'a mut Vec<Entity>,
    is_repeatable: bool,
    /// The buffers that were given elements with placeholders.
    unresolved_buffers: Vec<(Entity, &'static TypeKey)>,
}

impl Player<'_> {
    /// # Safety
    /// `value` and `attachments` are what was recorded with `command`.
    #[inline]
    unsafe fn play(
        &mut self,
        command: &Command,
        value: &Bytes,
        attachments: &mut [Attachment],
    ) -> Result<()> {
        let Self { manager, remapper, .. } = self;
        let entity = match command.action {
            Action::CreateOf(archetype) => manager.create_entity_of(archetype)?,
            Action::Instantiate(original) => {
                manager.instantiate(remapper.placeholders.resolve(original)?)?
            }
            // SAFETY: the value is the bundle's, and the offsets are of its `Entity` fields.
            Action::CreateWith(key) => manager.change_structure(|store| unsafe {
                let bundle =
                    remapper.replace(value, store.entity_fields_of(key)?, Resolver::resolve)?;
                store.create_from_bytes(key, bundle)
            })?,
            Action::ChangeEach(change, place) => {
                // SAFETY: the caller's promise.
                return unsafe { self.change_each(change, &attachments[place as usize], value) };
            }
            action => {
                // SAFETY: the caller's promise.
                return unsafe { self.change_one(action, command.target, value, attachments) };
            }
        };
        remapper.placeholders.define(command.target, entity);
        self.created.push(entity);
        Ok(())
    }

    /// # Safety
    /// `value` is what was recorded with `change`.
    unsafe fn change_each(
        &mut self,
        change: Change,
        targets: &Attachment,
        value: &Bytes,
    ) -> Result<()> {
        let Attachment::Targets(targets) = targets else { unreachable!("targets were attached") };
        let mut selection = targets.select(self.manager)?;
        if let Selection::Entities(entities) = &mut selection {
            let resolved =
                entities.iter().map(|&entity| self.remapper.placeholders.resolve(entity));
            *entities = resolved.collect::<Result<_>>()?;
        }
        // SAFETY: the caller's promise.
        self.manager.change_structure(|store| unsafe {
            apply(change, &selection, value, store, &mut self.remapper)
        })
    }

    /// # Safety
    /// `value` and `attachments` are what was recorded with `action`.
    #[inline]
    unsafe fn change_one(
        &mut self,
        action: Action,
        target: Entity,
        value: &Bytes,
        attachments: &mut [Attachment],
    ) -> Result<()> {
        let Self { manager, remapper, is_repeatable, unresolved_buffers, .. } = self;
        let entity = remapper.placeholders.resolve(target)?;
        if entity.is_null() {
            return Err(Error::DeadEntity { entity });
        }
        // SAFETY: by the caller's promise, each value below is of its key's type and kind.
        manager.change_structure(|store| unsafe {
            match action {
                Action::Change(change) => apply(
                    change,
                    &Selection::Entities([entity].as_slice().into()),
                    value,
                    store,
                    remapper,
                ),
                Action::SetValue(key) if value.is_empty() => {
                    Err(Error::TagHasNoValue { component: (key.name)() })
                }
                Action::SetValue(key) => {
                    let value = remapper.value(store, key, value)?;
                    store.set_plain(entity, key, value)
                }
                Action::AddManaged(key, place) => {
                    let value = managed_value(
                        &mut attachments[place as usize],
                        store,
                        key,
                        *is_repeatable,
                    )?;
                    store.add_managed(entity, key, value).map(drop)
                }
                Action::SetManaged(key, place) => {
                    let value = managed_value(
                        &mut attachments[place as usize],
                        store,
                        key,
                        *is_repeatable,
                    )?;
                    store.set_managed(entity, key, value)
                }
                Action::AddBuffer(key, place) | Action::SetBuffer(key, place) => {
                    let Attachment::Elements(staged) = &attachments[place as usize] else {
                        unreachable!("elements were attached")
                    };
                    let (elements, has_placeholders) =
                        remapper.elements(store, key, staged.bytes())?;
                    if let Action::AddBuffer(..) = action {
                        let change = storage::Change::add(store, &[key])?;
                        store.change_entity(entity, &change)?;
                    }
                    unresolved_buffers.extend(has_placeholders.then_some((entity, key)));
                    store.set_elements(entity, key, elements)
                }
                Action::AppendElement(key) => {
                    let element = remapper.value(store, key, value)?;
                    store.append_element(entity, key, element)
                }
                Action::SetComponentEnabled(key, enabled) => {
                    store.set_enabled_bit(entity, key, enabled)
                }
                Action::SetEntityEnabled(enabled) => store.set_entity_enabled(entity, enabled),
                Action::CreateOf(_)
                | Action::CreateWith(_)
                | Action::Instantiate(_)
                | Action::ChangeEach(..) => {
                    unreachable!("`play` handles these")
                }
            }
        })
    }

    /// ECB-5.
    fn resolve_buffers(self) -> Result<()> {
        let resolve = |entity| self.remapper.placeholders.resolve_set_aside(entity);
        self.manager.change_structure(|store| {
            self.unresolved_buffers
                .iter()
                .for_each(|&(entity, key)| store.remap_buffer(entity, key, resolve));
            Ok(())
        })
    }
}

/// # Safety
/// `value` is what was recorded with `change`.
#[inline]
unsafe fn apply(
    change: Change,
    selection: &Selection,
    value: &Bytes,
    store: &mut Store,
    remapper: &mut Remapper,
) -> Result<()> {
    // SAFETY: the caller's promise: the value is of the key's type and kind.
    let change = unsafe {
        let value =
            change.value_type().map_or(Ok(value), |key| remapper.value(store, key, value))?;
        match change {
            Change::Destroy => return store.destroy_selection(selection),
            Change::AddValue(key) => return store.add_bytes_to_selection(selection, key, value),
            Change::AddZeroed(types) => storage::Change::add(store, &types())?,
            Change::Remove(types) => storage::Change::remove(store, &types())?,
            Change::AddShared(key) => {
                storage::Change::add_shared(store.shared_value_from_bytes(key, value)?)
            }
            Change::SetShared(key) => {
                storage::Change::set_shared(store.shared_value_from_bytes(key, value)?)
            }
        }
    };
    store.change_selection(selection, &change, |_| {})
}

/// The attached value itself or, if the buffer can be played again, a clone.
///
/// # Safety
/// The attachment holds a value of the key's type.
unsafe fn managed_value(
    attachment: &mut Attachment,
    store: &mut Store,
    key: &TypeKey,
    is_repeatable: bool,
) -> Result<Boxed> {
    let Attachment::Managed(slot) = attachment else { unreachable!("a value was attached") };
    let Some(value) = slot.as_deref().filter(|_| is_repeatable) else {
        return Ok(slot.take().expect("a command plays once"));
    };
    let index = store.types.register(key)?;
    let managed = store.types[index].managed.expect("the type is managed");
    // SAFETY: the caller's promise.
    unsafe { (managed.clone)(NonNull::from(value).cast()) }
        .ok_or_else(|| Error::NotClone { component: (key.name)() })
}
