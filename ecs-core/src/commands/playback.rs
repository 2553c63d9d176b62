//! Playing a recording into a world, one command after another.

use std::iter::Skip;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use ashlar_jobs::host::RecycledVec;

use super::command::{Attachment, Target, parts};
use super::placeholder::Resolver;
use super::player::Player;
use super::recording::Recording;
use super::stream::Reader;
use super::unresolved::UnresolvedBuffers;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::manager::{EntityManager, Hold};
use crate::raw::{Payload, Scratch};
use crate::storage::ReservedIds;

/// A command that fails changes nothing, and ends the playback (ECB-14). Every job must have been
/// completed.
pub(super) fn play(
    recording: &mut Recording,
    manager: &mut EntityManager,
    created: &mut RecycledVec<Entity>,
) -> Result<()> {
    let mut failures = Vec::new();
    // Observers that have had to wait run when this ends.
    let played = manager.holding(Hold::Nothing, |manager| {
        let mut reserved = ReservedIds::new(&mut manager.store, recording.serial.real_ids());
        let play = || play_commands(recording, manager, &mut reserved, created, &mut failures);
        let played = catch_unwind(AssertUnwindSafe(play));
        reserved.release(&mut manager.store);
        played.unwrap_or_else(|payload| resume_unwind(payload))
    });
    manager.store.drop_removed_values();
    if failures.is_empty() {
        return played;
    }
    failures.extend(played.err());
    Error::gather(failures)
}

/// An observer's failure is added to `failures`, and the playback goes on.
fn play_commands(
    recording: &mut Recording,
    manager: &mut EntityManager,
    reserved: &mut ReservedIds,
    created: &mut RecycledVec<Entity>,
    failures: &mut Vec<Error>,
) -> Result<()> {
    created.reserve(recording.streams().map(|stream| stream.creations).sum());
    let mut player = Player {
        resolver: Resolver::new(recording.tag, recording.serial.creations),
        reserved,
        scratch: Scratch::default(),
        unresolved: UnresolvedBuffers::default(),
        is_repeatable: recording.is_repeatable,
    };
    let (mut has_missed_creation, prefetches) = (false, manager.store.is_worth_prefetching());
    let mut in_later_segments = recording.len();
    recording.try_for_each_segment(|mut commands, len, attachments, moved| {
        in_later_segments -= len;
        let segment = commands.clone();
        while let Some((command, argument)) = commands.next() {
            let (store, action) = (&mut manager.store, command.action);
            if prefetches && command.moved_entity().is_some() {
                store.prefetch_rows(moved);
                moved.split_off_first();
            }
            let outcome = match command.target {
                target
                    if (command.may_miss | has_missed_creation)
                        && player.passes_over(store, command, argument, attachments) =>
                {
                    if let Target::New(new) = target {
                        let placeholder = player.begin_creation(new, ReservedIds::skip_next);
                        player.resolver.define_as_missed(placeholder);
                        player.unresolved.resolve(store, &player.resolver, placeholder);
                        created.push(Entity::NULL);
                        has_missed_creation = true;
                    }
                    Ok(())
                }
                Target::New(new) => {
                    let placeholder = player.begin_creation(new, |ids| ids.use_next(store, 1));
                    player.create(store, new, argument, attachments, &commands).map(|entity| {
                        player.resolver.define(placeholder, entity);
                        player.unresolved.resolve(store, &player.resolver, placeholder);
                        created.push(entity);
                    })
                }
                Target::One(target) => {
                    player.change_one(store, action, target, argument, attachments)
                }
                Target::Many(targets) => {
                    player.change_many(manager, command, targets, argument, attachments)
                }
            };
            if let Err(cause) = outcome {
                let left = commands.count();
                let failed = segment.skip(len - left - 1);
                return Err(failure(failed, attachments, left + in_later_segments, cause));
            }
            if manager.store.log.has_unread() {
                player.react(manager, failures);
            }
            if manager.store.has_removed_values() {
                manager.store.drop_removed_values();
            }
            if let Payload::Bundle(bundle) = argument {
                player.play_run(&mut manager.store, bundle.key(), &mut commands, created);
            }
        }
        Ok(())
    })
}

/// The error for the first of `commands`.
#[cold]
fn failure(
    mut commands: Skip<Reader>,
    attachments: &[Attachment],
    not_played: usize,
    cause: Error,
) -> Error {
    let (command, argument) = commands.next().expect("a command has failed");
    let names = Vec::from_iter(parts(argument, attachments).iter().map(|part| part.key().name()));
    Error::Command {
        command: command.method(),
        components: (!names.is_empty()).then(|| names.join(", ").into()),
        recorded_at: command.recorded_at,
        not_played,
        cause: Box::new(cause),
    }
}
