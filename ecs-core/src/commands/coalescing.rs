//! Coalescing a creation with the additions that follow it: the entity is created in the archetype
//! that those would move it to.
//!
//! The additions still play, and find their types there. A move is skipped only if it is sure to
//! succeed and would leave no trace in the archetype that it leaves, so no program can tell (H14).

use super::command::{Action, Operand, Target};
use super::stream::Reader;
use crate::id::Entity;
use crate::raw::{ArchetypeId, Payload, Scratch};
use crate::storage::Store;

/// Where to create the entity of `placeholder`, which was asked for in `archetype`.
#[inline(always)]
pub(super) fn final_archetype(
    store: &mut Store,
    archetype: ArchetypeId,
    placeholder: Entity,
    following: &Reader,
) -> ArchetypeId {
    if store.has_chunk_with_room(archetype) {
        return archetype;
    }
    follow_additions(store, archetype, placeholder, following.clone())
}

#[inline(never)]
fn follow_additions(
    store: &mut Store,
    mut archetype: ArchetypeId,
    placeholder: Entity,
    following: Reader,
) -> ArchetypeId {
    let target = Target::One(placeholder);
    for (command, argument) in following.take_while(|(command, _)| command.target == target) {
        let key = match (command.action, argument) {
            (Action::Set | Action::Add, Payload::Value(value)) => value.key(),
            (Action::AddZeroed, Payload::Other(Operand::Type(key))) => key,
            _ => break,
        };
        // The command could fail on a type that is not registered yet, or on a placeholder.
        let Some(index) = store.types().find(key) else { break };
        if let Payload::Value(value) = argument
            && Scratch::default().replace_in_values(value, &store.types()[index], Err).is_err()
        {
            break;
        }
        let next = match command.action {
            Action::Set => {
                (key.size > 0 && store.archetype(archetype).has(index)).then_some(archetype)
            }
            _ => store.shortcut(archetype, index),
        };
        let Some(next) = next else { break };
        archetype = next;
    }
    archetype
}
