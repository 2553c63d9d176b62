//! Playing a run of creations from one type of bundle at once, column by column.
//!
//! A run fills a chunk that exists, names no placeholder and is watched by nothing. So none of its
//! commands can fail, or be told from one that was played alone.

use std::ptr;

use ashlar_jobs::host::RecycledVec;

use super::command::Target;
use super::player::Player;
use super::stream::Reader;
use crate::id::Entity;
use crate::raw::{BundleKey, ErasedBundle, MAX_CAPACITY, Payload};
use crate::storage::Store;

/// The next command's new id and bundle, if it creates an entity from a bundle with this key.
#[inline(always)]
fn next_creation<'a>(
    commands: &mut Reader<'a>,
    key: &BundleKey,
) -> Option<(Entity, ErasedBundle<'a>)> {
    match commands.next().map(|(command, argument)| (command.target, argument))? {
        (Target::New(new), Payload::Bundle(bundle)) if ptr::eq(bundle.key(), key) => {
            Some((new, bundle))
        }
        _ => None,
    }
}

impl Player<'_> {
    /// A creation from a bundle with this key has just been played. Plays any run that follows it.
    #[inline(always)]
    pub(super) fn play_run(
        &mut self,
        store: &mut Store,
        key: &BundleKey,
        commands: &mut Reader,
        created: &mut RecycledVec<Entity>,
    ) {
        if let Some((first, _)) = next_creation(&mut commands.clone(), key) {
            self.play_run_from(first, store, key, commands, created);
        }
    }

    #[inline(never)]
    fn play_run_from(
        &mut self,
        first: Entity,
        store: &mut Store,
        key: &BundleKey,
        commands: &mut Reader,
        created: &mut RecycledVec<Entity>,
    ) {
        let plan = store.find_bundle_plan(key).filter(|_| !self.unresolved.has_begun());
        let Some(plan) = plan else { return };
        let (room, has_references) =
            (store.room_for_run(plan), store.archetype(plan.archetype).has_references);
        let (mut bundles, mut ahead) = (RecycledVec::<_, MAX_CAPACITY>::new(), commands.clone());
        let mut after_run = ahead.clone();
        while bundles.len() < room
            && let Some((_, bundle)) = next_creation(&mut ahead, key)
            && !(has_references
                && self.scratch.replace_in_bundle(bundle, store, plan, Err).is_err())
        {
            bundles.push(bundle);
            after_run = ahead.clone();
        }
        if !bundles.is_empty() {
            *commands = after_run;
            let placeholder = self.begin_creation(first, |ids| ids.use_next(store, bundles.len()));
            let entities = store.create_run(plan, &bundles);
            self.resolver.define_run(placeholder, entities);
            created.extend_from_slice(entities);
        }
    }
}
