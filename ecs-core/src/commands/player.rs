//! Playing one command.
//!
//! Whatever takes a whole [`Argument`] is inlined, so that the playback's loop keeps it in registers.

use ashlar_jobs::host::RecycledVec;

use super::coalescing::final_archetype;
use super::command::{Action, Argument, Attachment, Command, Operand, Part, Target, parts};
use super::placeholder::Resolver;
use super::stream::Reader;
use super::unresolved::UnresolvedBuffers;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::manager::{EntityManager, Hold};
use crate::raw::Payload::{Bundle, Other, Value};
use crate::raw::{
    Boxed, ChunkId, ErasedSlice, Location, RecycledValues, Scratch, Shape, SharedValue, TypeIndex,
    TypeKey, TypeKeys,
};
use crate::remapping::ContainerCopies;
use crate::storage::{BundlePart, BundleValues, Change, Missing, ReservedIds, Selection, Store};

#[inline(never)]
fn types_of(operand: Operand, attachments: &[Attachment]) -> TypeKeys {
    match operand {
        Operand::Type(key) => TypeKeys::from_slice(&[key]),
        Operand::Tuple(keys) => keys(),
        _ => parts(Other(operand), attachments).iter().map(Part::key).collect(),
    }
}

#[inline(always)]
fn bundle_of<'a>(
    argument: Argument,
    attachments: &'a mut [Attachment],
) -> Option<&'a mut BundleValues> {
    let Other(Operand::Attached(index)) = argument else { return None };
    if let Attachment::Bundle(bundle) = &mut attachments[index] { Some(bundle) } else { None }
}

/// The type that the command's target must have already.
#[inline(always)]
fn needed_type(
    action: Action,
    argument: Argument,
    attachments: &[Attachment],
) -> Option<&'static TypeKey> {
    match argument {
        _ if !action.needs_type() => None,
        Value(value) => Some(value.key()),
        Other(Operand::Type(key)) => Some(key),
        Other(Operand::Attached(index)) => match &attachments[index] {
            Attachment::Staged(staged) => Some(staged.as_slice().key()),
            Attachment::Bundle(bundle) => bundle.parts.first().map(BundlePart::key),
            _ => None,
        },
        _ => None,
    }
}

/// Whether a `try_` form acts on the chunk's entities (G12).
fn is_target(store: &Store, chunk: ChunkId, needed: Option<&TypeKey>) -> bool {
    let has = |key| store.types().find(key).is_some_and(|index| store.has(chunk, index));
    !store.has(chunk, TypeIndex::CLEANUP_ENTITY) && needed.is_none_or(has)
}

/// What a playback keeps from one command to the next.
pub(super) struct Player<'a> {
    pub(super) resolver: Resolver,
    pub(super) reserved: &'a mut ReservedIds,
    pub(super) scratch: Scratch,
    pub(super) unresolved: UnresolvedBuffers,
    pub(super) is_repeatable: bool,
}

impl Player<'_> {
    /// Gives the placeholder by which the resolver knows a creation. One with a real id takes its turn.
    #[inline(always)]
    pub(super) fn begin_creation(
        &mut self,
        new: Entity,
        take_turn: impl FnOnce(&mut ReservedIds) -> usize,
    ) -> Entity {
        if new.is_placeholder() {
            return new;
        }
        self.resolver.serial_placeholder(take_turn(self.reserved))
    }

    /// Whether the creation of this placeholder or real id was passed over (G12).
    #[inline]
    fn has_missed(&self, entity: Entity) -> bool {
        self.resolver.has_missed(self.as_placeholder(entity))
    }

    /// The placeholder by which the resolver knows a reserved id. Any other entity stays as it is.
    #[inline]
    fn as_placeholder(&self, entity: Entity) -> Entity {
        self.reserved.position(entity).map_or(entity, |own| self.resolver.serial_placeholder(own))
    }

    /// Once a buffer has been given a placeholder, observers wait for the playback's end, so that
    /// none can read or clone it. That must not depend on what is watched, since some watchers are local.
    #[inline(never)]
    pub(super) fn react(&self, manager: &mut EntityManager, failures: &mut Vec<Error>) {
        if self.unresolved.has_begun() && manager.reactions.hold == Hold::Nothing {
            manager.reactions.hold = Hold::Observers;
        }
        if let Err(failure) = manager.read_log() {
            failures.push(*failure);
        }
    }

    #[inline(always)]
    pub(super) fn create(
        &mut self,
        store: &mut Store,
        new: Entity,
        argument: Argument,
        attachments: &mut [Attachment],
        following: &Reader,
    ) -> Result<Entity> {
        let may_coalesce = !self.unresolved.has_links();
        let final_archetype = |store: &mut Store, archetype| match may_coalesce {
            true => final_archetype(store, archetype, new, following),
            false => archetype,
        };
        // Each arm has its own `?`, or their results would be joined in memory.
        Ok(match argument {
            Bundle(bundle) => {
                let plan = store.bundle_plan(bundle.key())?;
                let resolve = |entity| self.resolver.resolve(entity);
                let bundle = self.scratch.replace_in_bundle(bundle, store, plan, resolve)?;
                let archetype = final_archetype(store, plan.archetype);
                store.create_one_from_erased(plan, bundle, archetype)?
            }
            Other(Operand::Archetype(archetype)) => {
                let archetype = store.zeroable_archetype(archetype)?;
                let archetype = final_archetype(store, archetype);
                store.create_one_of(archetype)?
            }
            Other(Operand::Original(original)) => {
                let original = self.resolver.resolve(original)?;
                // A clone would keep a placeholder forever.
                if self.unresolved.is_in_parts_of(store, original) {
                    return Err(Error::UnresolvedPlaceholder);
                }
                store.instantiate_one(original)?
            }
            _ if let Some(bundle) = bundle_of(argument, attachments) => {
                self.with_bundle(store, bundle, Store::create_from_values)?
            }
            _ => unreachable!("no entity is created from such an argument"),
        })
    }

    /// Whether the command is to be passed over (G12). If so, its managed values are dropped.
    #[inline(always)]
    pub(super) fn passes_over(
        &mut self,
        store: &mut Store,
        command: Command,
        argument: Argument,
        attachments: &mut [Attachment],
    ) -> bool {
        std::hint::cold_path();
        let ((Target::One(target), _) | (_, Other(Operand::Original(target)))) =
            (command.target, argument)
        else {
            return false;
        };
        let has_gone = |entity| {
            let needed = needed_type(command.action, argument, attachments);
            !store.location_of(entity).is_some_and(|row| is_target(store, row.chunk(), needed))
        };
        // A placeholder that cannot be resolved is an error, which the command itself reports.
        let misses = self.has_missed(target)
            || command.may_miss && self.resolver.resolve(target).is_ok_and(has_gone);
        if misses
            && let Some(bundle) = bundle_of(argument, attachments).filter(|_| !self.is_repeatable)
        {
            store.discard(bundle);
        }
        misses
    }

    #[inline(always)]
    pub(super) fn change_one(
        &mut self,
        store: &mut Store,
        action: Action,
        target: Entity,
        argument: Argument,
        attachments: &mut [Attachment],
    ) -> Result<()> {
        let entity = self.resolver.resolve_target(target)?;
        match (action, argument) {
            (Action::Set, Value(value)) if value.key().size == 0 => {
                Err(Error::TagHasNoValue { component: value.key().name() })
            }
            (Action::Set, Value(value)) => {
                let (index, value) = self.resolve(store, value)?;
                store.set_plain(entity, index, value)
            }
            (Action::Add, Value(value)) => {
                let (_, value) = self.resolve(store, value)?;
                store.add_plain(entity, value).map(drop)
            }
            (Action::Append, Value(element)) => {
                let (_, element) = self.resolve(store, element)?;
                store.row_for_writing(entity, element.key()).map(|mut row| row.extend(element))
            }
            (Action::Relate | Action::Unrelate, Value(link)) => {
                let (_, link) = self.resolve(store, link)?;
                store.play_link(entity, link)
            }
            (Action::AddZeroed, Other(Operand::Type(key))) => store.add_type(entity, key).map(drop),
            (Action::Remove, Other(Operand::Type(key))) => store.remove_type(entity, key).map(drop),
            (Action::Enable | Action::Disable, Other(Operand::Type(key))) => {
                store.set_enabled_bit(entity, key, action == Action::Enable)
            }
            (Action::AddShared | Action::SetShared, _) => {
                let value = self.shared_value(store, argument, attachments)?;
                let missing =
                    if action.needs_type() { Missing::IsRefused } else { Missing::IsAdded };
                store.share_interned(entity, value, missing).map(drop)
            }
            (Action::Destroy, _) => store.destroy_entity(entity).map(drop),
            (Action::EnableEntity | Action::DisableEntity, _) => {
                store.set_entity_enabled(entity, action == Action::EnableEntity)
            }
            (Action::Add | Action::Set, _)
                if let Some(bundle) = bundle_of(argument, attachments)
                    && let [BundlePart::Managed(key, recorded)] = &mut *bundle.parts
                    && key.shape == Shape::Managed =>
            {
                let value = self.managed_value(store, key, recorded)?;
                match action {
                    Action::Add => store.add_managed(entity, key, value).map(drop),
                    _ => store.set_managed(entity, key, value),
                }
            }
            (Action::Add, _) if let Some(bundle) = bundle_of(argument, attachments) => self
                .with_bundle(store, bundle, |store, own| store.add_bundle(entity, own).map(drop)),
            (Action::AddBuffer | Action::SetBuffer, Other(Operand::Attached(index))) => {
                self.fill_buffer(store, action, entity, &attachments[index])
            }
            _ => {
                let change = self.change_for(store, action, argument, attachments)?;
                store.change_entity(entity, &change).map(drop)
            }
        }
    }

    #[inline(always)]
    pub(super) fn change_many(
        &mut self,
        manager: &mut EntityManager,
        Command { action, may_miss, .. }: Command,
        targets: u32,
        argument: Argument,
        attachments: &mut [Attachment],
    ) -> Result<()> {
        let mut resolved = RecycledVec::<Entity>::new();
        let needed = needed_type(action, argument, attachments);
        let is_kept = |store: &Store, chunk| is_target(store, chunk, needed);
        let selection = match &attachments[targets as usize] {
            Attachment::Query(query) => {
                let mut selection = query.select(manager)?;
                if may_miss && let Selection::Chunks(chunks) = &mut selection {
                    chunks.retain(|&(chunk, _)| is_kept(&manager.store, chunk));
                }
                selection
            }
            Attachment::Entities(entities) => {
                let store = &manager.store;
                for &listed in entities.iter().filter(|&&own| !self.has_missed(own)) {
                    let entity = self.resolver.resolve(listed)?;
                    let is_kept = |row: Location| is_kept(store, row.chunk());
                    if !may_miss || store.location_of(entity).is_some_and(is_kept) {
                        resolved.push(entity);
                    }
                }
                Selection::Entities(&resolved)
            }
            _ => unreachable!("the targets are a list or a query"),
        };
        let store = &mut manager.store;
        let add = |store: &mut Store, own: &mut _| store.add_bundle_to_selection(&selection, own);
        match (action, argument) {
            (Action::Destroy, _) => store.destroy_selection(&selection),
            (Action::Add, Value(value)) => {
                let mut bundle = BundleValues::default();
                bundle.push_plain(value);
                self.with_bundle(store, &mut bundle, add)
            }
            (Action::Add, _) if let Some(bundle) = bundle_of(argument, attachments) => {
                self.with_bundle(store, bundle, add)
            }
            _ => {
                let change = self.change_for(store, action, argument, attachments)?;
                store.change_selection(&selection, &change, |_| {})
            }
        }
    }

    /// For a command that changes types or a shared value, and writes nothing in rows.
    #[inline(always)]
    fn change_for(
        &mut self,
        store: &mut Store,
        action: Action,
        argument: Argument,
        attachments: &mut [Attachment],
    ) -> Result<Change> {
        match (action, argument) {
            (Action::AddZeroed, Other(types)) => Change::add(store, &types_of(types, attachments)),
            (Action::Remove, Other(types)) => Change::remove(store, &types_of(types, attachments)),
            (Action::AddShared, _) => {
                self.shared_value(store, argument, attachments).map(Change::add_shared)
            }
            (Action::SetShared, _) => {
                self.shared_value(store, argument, attachments).map(Change::set_shared)
            }
            _ => unreachable!("the action takes no such target or argument"),
        }
    }

    #[inline(always)]
    fn shared_value(
        &mut self,
        store: &mut Store,
        argument: Argument,
        attachments: &mut [Attachment],
    ) -> Result<SharedValue> {
        if let Value(value) = argument {
            return self.plain_shared_value(store, value);
        }
        let bundle = bundle_of(argument, attachments).expect("a managed value is attached");
        self.with_bundle(store, bundle, |store, own| Ok(store.shared_values_in(own)?.remove(0)))
    }

    #[inline(never)]
    fn plain_shared_value(&mut self, store: &mut Store, value: ErasedSlice) -> Result<SharedValue> {
        let (_, value) = self.resolve(store, value)?;
        store.shared_value(value)
    }

    /// Elements may name entities that are created later. Those stay pending until then (ECB-5).
    #[inline(never)]
    fn fill_buffer(
        &mut self,
        store: &mut Store,
        action: Action,
        entity: Entity,
        elements: &Attachment,
    ) -> Result<()> {
        let elements = match elements {
            Attachment::Staged(staged) => staged.as_slice(),
            Attachment::Bundle(own) if let [BundlePart::Plain(all)] = &*own.parts => all.as_slice(),
            _ => unreachable!("a buffer is filled with elements"),
        };
        let (key, mut has_pending) = (elements.key(), false);
        let index = store.register(key)?;
        // A link to a reserved id waits too, or it would count as one to a dead entity.
        let links = key.relation.is_some().then(|| {
            let mut links = RecycledValues::new(elements);
            links.map_ids(&store.types()[index], &mut |target| self.as_placeholder(target));
            links
        });
        let elements = links.as_ref().map_or(elements, RecycledValues::as_slice);
        let elements =
            self.scratch.replace_in_values(elements, &store.types()[index], |entity| {
                self.resolver.resolve(entity).or_else(|_| {
                    has_pending = true;
                    self.resolver.to_pending(entity)
                })
            })?;
        if action == Action::AddBuffer {
            store.add_type(entity, key)?;
        }
        if has_pending {
            self.unresolved.insert(store, entity, index, elements);
        }
        store.row_for_writing(entity, key).map(|mut row| row.write(elements))
    }

    /// The index of the value's type, and the value with its placeholders resolved (ECB-4).
    #[inline(always)]
    fn resolve<'a>(
        &'a mut self,
        store: &mut Store,
        value: ErasedSlice<'a>,
    ) -> Result<(TypeIndex, ErasedSlice<'a>)> {
        let index = store.register(value.key())?;
        let resolve = |entity| self.resolver.resolve(entity);
        Ok((index, self.scratch.replace_in_values(value, &store.types()[index], resolve)?))
    }

    /// Gives `play` the recorded bundle or, if the buffer can be played again, a clone. Its
    /// placeholders are resolved (ECB-4, MSC-17).
    #[inline(never)]
    fn with_bundle<R>(
        &self,
        store: &mut Store,
        recorded: &mut BundleValues,
        play: impl FnOnce(&mut Store, &mut BundleValues) -> Result<R>,
    ) -> Result<R> {
        let mut clone = self.is_repeatable.then(|| recorded.try_clone()).transpose()?;
        let bundle = clone.as_mut().unwrap_or(recorded);
        let outcome = self.resolve_bundle(store, bundle).and_then(|()| play(store, bundle));
        store.discard(bundle);
        outcome
    }

    /// The same for a bundle of one managed component, which is the commonest.
    #[inline(never)]
    fn managed_value(
        &self,
        store: &mut Store,
        key: &TypeKey,
        recorded: &mut Option<Boxed>,
    ) -> Result<Boxed> {
        let index = store.register(key)?;
        let mut value = match recorded.as_deref().filter(|_| self.is_repeatable) {
            Some(value) => key.clone_value(value)?,
            None => recorded.take().expect("a command plays once"),
        };
        let mut outcome = Ok(());
        store.types()[index].map_managed_ids(
            &mut *value,
            &mut self.resolving(&mut outcome),
            &mut Default::default(),
        )?;
        outcome.map(|()| value)
    }

    /// Resolves placeholders where that cannot fail, and notes a failure in `outcome`.
    fn resolving(&self, outcome: &mut Result<()>) -> impl FnMut(Entity) -> Entity {
        |entity| {
            self.resolver.resolve(entity).unwrap_or_else(|cause| {
                *outcome = Err(cause);
                entity
            })
        }
    }

    fn resolve_bundle(&self, store: &mut Store, bundle: &mut BundleValues) -> Result<()> {
        let mut outcome = Ok(());
        let mut copies = ContainerCopies::default();
        for part in bundle.parts.iter_mut() {
            let index = store.register(part.key())?;
            let descriptor = &store.types()[index];
            match part {
                BundlePart::Plain(values) => {
                    values.map_ids(descriptor, &mut self.resolving(&mut outcome))
                }
                BundlePart::Managed(_, value) => {
                    let value = value.as_deref_mut().expect("a command plays once");
                    descriptor.map_managed_ids(
                        value,
                        &mut self.resolving(&mut outcome),
                        &mut copies,
                    )?;
                }
            }
        }
        outcome
    }
}
