//! Playing commands into a world.
//!
//! The writers stored, for each action that names a type, valid values of that type and of the kind
//! that the action needs. The only change made to them here is to replace one `Entity` by another.

use std::ptr::NonNull;

use ashlar_jobs::host::RecycledVec;

use super::command::{Action, Attachment, Change, Command};
use super::folding::fold_additions;
use super::placeholder::Resolver;
use super::recording::Recording;
use super::remapper::Remapper;
use super::stream::Reader;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::manager::EntityManager;
use crate::storage::{self, Selection, Store};
use crate::types::{Boxed, Bytes, TypeKey};

/// A command that fails changes nothing, and ends the playback (ECB-14).
pub(super) fn play(
    recording: &mut Recording,
    manager: &mut EntityManager,
    created: &mut RecycledVec<Entity>,
) -> Result<()> {
    manager.store_at_sync_point()?;
    created.reserve(recording.creations());
    let mut player = Player {
        remapper: Remapper::new(Resolver::new(recording.tag, recording.in_order.creations)),
        created,
        is_repeatable: recording.is_repeatable,
        unresolved_buffers: RecycledVec::new(),
    };
    recording.try_each_run(|mut commands, attachments| {
        while let Some((command, value)) = commands.next() {
            // SAFETY: the value and the attachments are the command's own.
            unsafe { player.play(manager, &command, value, &commands, attachments) }
                .map_err(|cause| command.blame(cause))?;
            manager.store.drop_retired_values();
        }
        Ok::<(), Error>(())
    })?;
    player.resolve_buffers(&mut manager.store);
    Ok(())
}

/// Every job is completed, and stays so, since the playback holds the manager.
struct Player<'a> {
    remapper: Remapper,
    created: &'a mut RecycledVec<Entity>,
    is_repeatable: bool,
    /// The buffers that were given elements with placeholders.
    unresolved_buffers: RecycledVec<(Entity, &'static TypeKey)>,
}

impl Player<'_> {
    /// # Safety
    /// `value` and `attachments` are what was recorded with `command`.
    #[inline(always)]
    unsafe fn play(
        &mut self,
        manager: &mut EntityManager,
        command: &Command,
        value: &Bytes,
        following: &Reader,
        attachments: &mut [Attachment],
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match command.action {
                Action::ChangeEach(change, place) => {
                    self.change_each(manager, change, &attachments[place as usize], value)
                }
                Action::CreateOf(_) | Action::CreateWith(_) | Action::Instantiate(_) => {
                    let entity = self.create(&mut manager.store, command, value, following)?;
                    self.remapper.placeholders.define(command.target, entity);
                    self.created.push(entity);
                    Ok(())
                }
                _ => self.change_one(&mut manager.store, command, value, attachments),
            }
        }
    }

    /// # Safety
    /// `value` is what was recorded with `command`.
    #[inline(always)]
    unsafe fn create(
        &mut self,
        store: &mut Store,
        command: &Command,
        value: &Bytes,
        following: &Reader,
    ) -> Result<Entity> {
        match command.action {
            Action::CreateOf(archetype) => {
                let archetype = store.zeroable_archetype(archetype)?;
                let archetype = fold_additions(store, archetype, command.target, following);
                store.create_one_zeroed(archetype)
            }
            // SAFETY: the value is the bundle's, and the offsets are of its `Entity` fields. Folding
            // only adds types, and no managed one.
            Action::CreateWith(key) => unsafe {
                let plan = store.bundle_plan(key)?;
                let fields = store.entity_fields_of(plan).iter().copied();
                let bundle = self.remapper.replace(value, fields, Resolver::resolve)?;
                let archetype = store.archetype_of_plan(plan)?;
                let archetype = fold_additions(store, archetype, command.target, following);
                store.create_from_bytes(plan, bundle, archetype)
            },
            Action::Instantiate(original) => {
                store.instantiate_one(self.remapper.placeholders.resolve(original)?)
            }
            _ => unreachable!("it creates"),
        }
    }

    /// # Safety
    /// `value` is what was recorded with `change`.
    #[inline(never)]
    unsafe fn change_each(
        &mut self,
        manager: &mut EntityManager,
        change: Change,
        targets: &Attachment,
        value: &Bytes,
    ) -> Result<()> {
        let resolved: RecycledVec<Entity>;
        let selection = match targets {
            Attachment::Query(query) => query.select(manager)?,
            Attachment::Entities(entities) => {
                let placeholders = &self.remapper.placeholders;
                resolved = entities
                    .iter()
                    .map(|&entity| placeholders.resolve(entity))
                    .collect::<Result<_>>()?;
                Selection::Entities(&resolved)
            }
            _ => unreachable!("targets were attached"),
        };
        // SAFETY: the caller's promise.
        unsafe { self.apply(&mut manager.store, change, &selection, value) }
    }

    /// # Safety
    /// `value` and `attachments` are what was recorded with `command`.
    #[inline(always)]
    unsafe fn change_one(
        &mut self,
        store: &mut Store,
        command: &Command,
        value: &Bytes,
        attachments: &mut [Attachment],
    ) -> Result<()> {
        let entity = self.remapper.placeholders.resolve(command.target)?;
        if entity.is_null() {
            return Err(Error::DeadEntity { entity });
        }
        // SAFETY: by the caller's promise, each value below is of its key's type and kind.
        unsafe {
            match command.action {
                Action::Change(Change::Destroy) => store.destroy_entity(entity).map(drop),
                Action::Change(Change::AddValue(key)) => {
                    let (index, value) = self.remapper.value(store, key, value)?;
                    store.add_plain(entity, index, value).map(drop)
                }
                Action::Change(Change::AddZeroed(types)) if let Some(key) = types.only => {
                    store.add_type(entity, key).map(drop)
                }
                Action::Change(Change::Remove(types)) if let Some(key) = types.only => {
                    store.remove_type(entity, key).map(drop)
                }
                Action::Change(change) => {
                    let change = self.resolve_change(store, change, value)?;
                    store.change_entity(entity, &change).map(drop)
                }
                Action::SetValue(key) if value.is_empty() => {
                    Err(Error::TagHasNoValue { component: (key.name)() })
                }
                Action::SetValue(key) => {
                    let (index, value) = self.remapper.value(store, key, value)?;
                    store.set_plain(entity, index, value)
                }
                Action::AppendElement(key) => {
                    let (_, element) = self.remapper.value(store, key, value)?;
                    store.append_element(entity, key, element)
                }
                Action::SetComponentEnabled(key, enabled) => {
                    store.set_enabled_bit(entity, key, enabled)
                }
                Action::SetEntityEnabled(enabled) => store.set_entity_enabled(entity, enabled),
                action => self.change_with_attachment(store, action, entity, attachments),
            }
        }
    }

    /// # Safety
    /// `attachments` are what was recorded with `action`.
    #[inline(never)]
    unsafe fn change_with_attachment(
        &mut self,
        store: &mut Store,
        action: Action,
        entity: Entity,
        attachments: &mut [Attachment],
    ) -> Result<()> {
        // SAFETY: by the caller's promise, each attachment below is of its key's type and kind.
        unsafe {
            match action {
                Action::AddManaged(key, place) => {
                    let value = self.managed_value(store, key, &mut attachments[place as usize])?;
                    store.add_managed(entity, key, value).map(drop)
                }
                Action::SetManaged(key, place) => {
                    let value = self.managed_value(store, key, &mut attachments[place as usize])?;
                    store.set_managed(entity, key, value)
                }
                Action::AddBuffer(key, place) | Action::SetBuffer(key, place) => {
                    let Attachment::Elements(staged) = &attachments[place as usize] else {
                        unreachable!("elements were attached")
                    };
                    let (elements, has_placeholders) =
                        self.remapper.elements(store, key, staged.bytes())?;
                    if let Action::AddBuffer(..) = action {
                        store.add_type(entity, key)?;
                    }
                    self.unresolved_buffers.extend(has_placeholders.then_some((entity, key)));
                    store.set_elements(entity, key, elements)
                }
                _ => unreachable!("the other actions have no attachment"),
            }
        }
    }

    /// # Safety
    /// `value` is what was recorded with `change`.
    unsafe fn apply(
        &mut self,
        store: &mut Store,
        change: Change,
        selection: &Selection,
        value: &Bytes,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match change {
                Change::Destroy => store.destroy_selection(selection),
                Change::AddValue(key) => {
                    let (_, value) = self.remapper.value(store, key, value)?;
                    store.add_bytes_to_selection(selection, key, value)
                }
                _ => {
                    let change = self.resolve_change(store, change, value)?;
                    store.change_selection(selection, &change, |_| {})
                }
            }
        }
    }

    /// For a change that neither destroys nor writes a value in each row.
    ///
    /// # Safety
    /// `value` is what was recorded with `change`.
    #[inline(never)]
    unsafe fn resolve_change(
        &mut self,
        store: &mut Store,
        change: Change,
        value: &Bytes,
    ) -> Result<storage::Change> {
        // SAFETY: the caller's promise: the value is of the key's type, which is shared.
        let mut shared = |store: &mut Store, key| unsafe {
            let (_, value) = self.remapper.value(store, key, value)?;
            store.shared_value_from_bytes(key, value)
        };
        match change {
            Change::AddZeroed(types) => storage::Change::add(store, &(types.all)()),
            Change::Remove(types) => storage::Change::remove(store, &(types.all)()),
            Change::AddShared(key) => shared(store, key).map(storage::Change::add_shared),
            Change::SetShared(key) => shared(store, key).map(storage::Change::set_shared),
            Change::Destroy | Change::AddValue(_) => unreachable!("the callers handle these"),
        }
    }

    /// The attached value itself or, if the buffer can be played again, a clone.
    ///
    /// # Safety
    /// The attachment holds a value of the key's type.
    unsafe fn managed_value(
        &self,
        store: &mut Store,
        key: &TypeKey,
        attachment: &mut Attachment,
    ) -> Result<Boxed> {
        let Attachment::Managed(slot) = attachment else { unreachable!("a value was attached") };
        let Some(value) = slot.as_deref().filter(|_| self.is_repeatable) else {
            return Ok(slot.take().expect("a command plays once"));
        };
        let index = store.types.register(key)?;
        let managed = store.types[index].managed.expect("the type is managed");
        // SAFETY: the caller's promise.
        unsafe { (managed.clone)(NonNull::from(value).cast()) }
            .ok_or_else(|| Error::NotClone { component: (key.name)() })
    }

    /// ECB-5.
    fn resolve_buffers(&self, store: &mut Store) {
        let resolve = |entity| self.remapper.placeholders.resolve_set_aside(entity);
        for &(entity, key) in self.unresolved_buffers.iter() {
            store.remap_buffer(entity, key, resolve);
        }
    }
}
