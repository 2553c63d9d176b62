//! Playing commands into a world.
//!
//! The writers stored, for each action that names a type, valid values of that type and of the kind
//! that the action needs. The only change made to them here is to replace one `Entity` by another.

use ashlar_jobs::host::RecycledVec;

use super::command::{Action, Attachment, Command};
use super::folding::fold_additions;
use super::placeholder::Resolver;
use super::recording::Recording;
use super::remapper::Remapper;
use super::stream::Reader;
use super::unresolved::UnresolvedBuffers;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::manager::EntityManager;
use crate::raw::ErasedSlice;
use crate::raw::{Boxed, Bytes, TypeKey};
use crate::storage::{self, Selection, Store};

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
        unresolved: UnresolvedBuffers::default(),
    };
    let mut in_later_runs = recording.len();
    let outcome = recording.try_each_run(|mut commands, attachments| {
        in_later_runs -= commands.left();
        while let Some((command, value)) = commands.next() {
            // SAFETY: the value and the attachments are the command's own.
            let outcome = unsafe { player.play(manager, command, value, &commands, attachments) };
            if let Err(cause) = outcome {
                return Err(command.blame(cause, attachments, commands.left() + in_later_runs));
            }
            manager.store.drop_removed_values();
        }
        Ok(())
    });
    player.unresolved.resolve_all(&mut manager.store, &player.remapper.placeholders);
    manager.store.drop_removed_values();
    outcome
}

/// Every job is completed, and stays so, since the playback holds the manager.
struct Player<'a> {
    remapper: Remapper,
    created: &'a mut RecycledVec<Entity>,
    is_repeatable: bool,
    unresolved: UnresolvedBuffers,
}

impl Player<'_> {
    /// # Safety
    /// `value` and `attachments` are what was recorded with `command`.
    #[inline(always)]
    unsafe fn play(
        &mut self,
        manager: &mut EntityManager,
        Command { action, target, attachment, .. }: Command,
        value: &Bytes,
        following: &Reader,
        attachments: &mut [Attachment],
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            if action.creates() {
                let entity = match action {
                    Action::CreateListed(types) => {
                        self.create_listed(&mut manager.store, types.values_in(attachments, value))
                    }
                    _ => self.create(&mut manager.store, action, target, value, following),
                }?;
                self.remapper.placeholders.define(target, entity);
                self.created.push(entity);
                return Ok(());
            }
            if let Action::AddListed(types) | Action::RemoveListed(types) = action {
                let targets = attachments.get(attachment as usize);
                return self.change_listed(
                    manager,
                    action,
                    target,
                    types.keys_in(attachments),
                    targets,
                );
            }
            match attachments.get_mut(attachment as usize) {
                None => self.change_one(&mut manager.store, action, target, value),
                Some(targets @ (Attachment::Entities(_) | Attachment::Query(_))) => {
                    self.change_each(manager, action, targets, value)
                }
                Some(attached) => {
                    self.change_with_attachment(&mut manager.store, action, target, attached)
                }
            }
        }
    }

    /// # Safety
    /// `value` is what was recorded with `action`.
    #[inline(always)]
    unsafe fn create(
        &mut self,
        store: &mut Store,
        action: Action,
        target: Entity,
        value: &Bytes,
        following: &Reader,
    ) -> Result<Entity> {
        match action {
            Action::CreateOf(archetype) => {
                let archetype = store.zeroable_archetype(archetype)?;
                let archetype = fold_additions(store, archetype, target, following);
                store.create_one_of(archetype)
            }
            // SAFETY: the value is the bundle's, and the offsets are of its `Entity` fields. Folding
            // only adds types, and no managed one.
            Action::CreateWith(key) => unsafe {
                let plan = store.bundle_plan(key)?;
                let fields = store.entity_fields_of(plan).iter().copied();
                let bundle = self.remapper.replace(value, fields, Resolver::resolve)?;
                let archetype = plan.archetype;
                let archetype = fold_additions(store, archetype, target, following);
                store.create_one_from_erased(
                    plan,
                    crate::raw::ErasedBundle::from_bytes(key, bundle),
                    archetype,
                )
            },
            Action::Instantiate(original) => {
                let original = self.remapper.placeholders.resolve(original)?;
                // A clone would keep a placeholder for good.
                if !self.unresolved.resolve_parts(store, &self.remapper.placeholders, original) {
                    return Err(Error::UnresolvedPlaceholder);
                }
                store.instantiate_one(original)
            }
            _ => unreachable!("it creates"),
        }
    }

    /// # Safety
    /// `value` is what was recorded with `action`.
    #[inline(never)]
    unsafe fn change_each(
        &mut self,
        manager: &mut EntityManager,
        action: Action,
        targets: &Attachment,
        value: &Bytes,
    ) -> Result<()> {
        let mut resolved = RecycledVec::new();
        let selection = self.select(manager, targets, &mut resolved)?;
        // SAFETY: the caller's promise.
        unsafe { self.apply(&mut manager.store, action, &selection, value) }
    }

    fn select<'a>(
        &self,
        manager: &mut EntityManager,
        targets: &Attachment,
        resolved: &'a mut RecycledVec<Entity>,
    ) -> Result<Selection<'a>> {
        match targets {
            Attachment::Query(query) => query.select(manager),
            Attachment::Entities(entities) => {
                let resolve = |&entity| self.remapper.placeholders.resolve(entity);
                *resolved = entities.iter().map(resolve).collect::<Result<_>>()?;
                Ok(Selection::Entities(resolved))
            }
            _ => unreachable!("targets were attached"),
        }
    }

    /// # Safety
    /// Each value is a valid one of its key's type, which is plain.
    #[cold]
    unsafe fn create_listed<'v>(
        &mut self,
        store: &mut Store,
        parts: impl Iterator<Item = (&'static TypeKey, &'v Bytes)>,
    ) -> Result<Entity> {
        let (mut keys, mut values) = (Vec::new(), Vec::new());
        for (key, value) in parts {
            // SAFETY: the caller's promise.
            let value = unsafe { self.remapper.value(store, key, value)? };
            keys.push(key);
            values.push(crate::raw::ErasedVec::from(value));
        }
        let archetype = store.archetype_named(&keys)?;
        let entity = store.create_one_of(archetype)?;
        for value in values.iter().filter(|value| value.as_slice().key().size > 0) {
            store.set_plain(entity, value.as_slice())?;
        }
        Ok(entity)
    }

    #[cold]
    fn change_listed(
        &self,
        manager: &mut EntityManager,
        action: Action,
        target: Entity,
        keys: &[&TypeKey],
        targets: Option<&Attachment>,
    ) -> Result<()> {
        let change = |store: &mut Store| match action {
            Action::AddListed(_) => storage::Change::add(store, keys),
            _ => storage::Change::remove(store, keys),
        };
        // The targets come first, so that it fails as the command did before it was saved.
        let Some(targets) = targets else {
            let entity = self.remapper.placeholders.resolve_target(target)?;
            let change = change(&mut manager.store)?;
            return manager.store.change_entity(entity, &change).map(drop);
        };
        let mut resolved = RecycledVec::new();
        let selection = self.select(manager, targets, &mut resolved)?;
        let change = change(&mut manager.store)?;
        manager.store.change_selection(&selection, &change, |_| {})
    }

    /// # Safety
    /// `value` is what was recorded with `action`.
    #[inline(always)]
    unsafe fn change_one(
        &mut self,
        store: &mut Store,
        action: Action,
        target: Entity,
        value: &Bytes,
    ) -> Result<()> {
        let entity = self.remapper.placeholders.resolve_target(target)?;
        // SAFETY: by the caller's promise, each value below is of its key's type and kind.
        unsafe {
            match action {
                Action::Destroy => {
                    self.unresolved.resolve_parts(store, &self.remapper.placeholders, entity);
                    store.destroy_entity(entity).map(drop)
                }
                Action::AddValue(key) => {
                    let value = self.remapper.value(store, key, value)?;
                    store.add_plain(entity, value).map(drop)
                }
                Action::AddZeroed(types) if let Some(key) = types.only => {
                    store.add_type(entity, key).map(drop)
                }
                Action::Remove(types) if let Some(key) = types.only => {
                    store.remove_type(entity, key).map(drop)
                }
                Action::SetValue(key) if value.is_empty() => {
                    Err(Error::TagHasNoValue { component: key.name() })
                }
                Action::SetValue(key) => {
                    let value = self.remapper.value(store, key, value)?;
                    store.set_plain(entity, value)
                }
                Action::AppendElement(key) => {
                    let element = self.remapper.value(store, key, value)?;
                    store.row_for_writing(entity, key).map(|mut row| row.extend(element))
                }
                Action::EnableComponent(key) => store.set_enabled_bit(entity, key, true),
                Action::DisableComponent(key) => store.set_enabled_bit(entity, key, false),
                Action::EnableEntity | Action::DisableEntity => {
                    self.unresolved.resolve_parts(store, &self.remapper.placeholders, entity);
                    store.set_entity_enabled(entity, matches!(action, Action::EnableEntity))
                }
                _ => {
                    let change = self.resolve_change(store, action, value)?;
                    store.change_entity(entity, &change).map(drop)
                }
            }
        }
    }

    /// # Safety
    /// `attachment` is what was recorded with `action`.
    #[inline(never)]
    unsafe fn change_with_attachment(
        &mut self,
        store: &mut Store,
        action: Action,
        target: Entity,
        attachment: &mut Attachment,
    ) -> Result<()> {
        let entity = self.remapper.placeholders.resolve_target(target)?;
        // SAFETY: by the caller's promise, each attachment below is of its key's type and kind.
        unsafe {
            match action {
                Action::AddManaged(key) => {
                    let value = self.managed_value(store, attachment)?;
                    store.add_managed(entity, key, value).map(drop)
                }
                Action::SetManaged(key) => {
                    let value = self.managed_value(store, attachment)?;
                    store.set_managed(entity, key, value)
                }
                Action::AddBuffer(key) | Action::SetBuffer(key) => {
                    let Attachment::Elements(staged) = attachment else {
                        unreachable!("elements were attached")
                    };
                    let (elements, has_placeholders) =
                        self.remapper.elements(store, key, staged.bytes())?;
                    if let Action::AddBuffer(..) = action {
                        store.add_type(entity, key)?;
                    }
                    if has_placeholders {
                        self.unresolved.insert(entity, key);
                    }
                    let elements = ErasedSlice::at(key, elements.as_ptr().cast(), elements.len());
                    store.row_for_writing(entity, key).map(|mut row| row.write(elements))
                }
                _ => unreachable!("the other actions have no attachment"),
            }
        }
    }

    /// # Safety
    /// `value` is what was recorded with `action`.
    unsafe fn apply(
        &mut self,
        store: &mut Store,
        action: Action,
        selection: &Selection,
        value: &Bytes,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match action {
                Action::Destroy => {
                    self.unresolved.resolve_all(store, &self.remapper.placeholders);
                    store.destroy_selection(selection)
                }
                Action::AddValue(key) => {
                    let value = self.remapper.value(store, key, value)?;
                    store.add_to_selection(selection, value)
                }
                _ => {
                    let change = self.resolve_change(store, action, value)?;
                    store.change_selection(selection, &change, |_| {})
                }
            }
        }
    }

    /// For a change that neither destroys nor writes a value in each row.
    ///
    /// # Safety
    /// `value` is what was recorded with `action`.
    #[inline(never)]
    unsafe fn resolve_change(
        &mut self,
        store: &mut Store,
        action: Action,
        value: &Bytes,
    ) -> Result<storage::Change> {
        // SAFETY: the caller's promise: the value is of the key's type, which is shared.
        let mut shared = |store: &mut Store, key| unsafe {
            let value = self.remapper.value(store, key, value)?;
            store.shared_value(value)
        };
        match action {
            Action::AddZeroed(types) => storage::Change::add(store, &(types.all)()),
            Action::Remove(types) => storage::Change::remove(store, &(types.all)()),
            Action::AddShared(key) => shared(store, key).map(storage::Change::add_shared),
            Action::SetShared(key) => shared(store, key).map(storage::Change::set_shared),
            _ => unreachable!("the callers handle the others"),
        }
    }

    /// The attached value itself or, if the buffer can be played again, a clone. Its placeholders
    /// are resolved (MSC-17).
    fn managed_value(&self, store: &mut Store, attachment: &mut Attachment) -> Result<Boxed> {
        let Attachment::Managed(key, slot) = attachment else {
            unreachable!("a value was attached")
        };
        let index = store.register(key)?;
        let mut value = match slot.as_deref().filter(|_| self.is_repeatable) {
            Some(value) => key.clone_value(value)?,
            None => slot.take().expect("a command plays once"),
        };
        let mut outcome = Ok(());
        let mut resolve = |entity| {
            self.remapper.placeholders.resolve(entity).unwrap_or_else(|cause| {
                outcome = Err(cause);
                entity
            })
        };
        store.types()[index].map_managed_ids(&mut *value, &mut resolve, &mut Default::default())?;
        outcome.map(|()| value)
    }
}
