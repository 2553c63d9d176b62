//! Creating an entity at once in the archetype that the next commands would move it to.
//!
//! Those commands still play, and find their types there. Only steps that are sure to succeed, and
//! to leave no trace in the archetypes that they pass, are skipped, so nothing shows (H14).

use super::command::Action;
use super::remapper::has_placeholders;
use super::stream::Reader;
use crate::id::Entity;
use crate::raw::ArchetypeId;
use crate::storage::Store;

/// Where to create the entity of `placeholder`, which was asked for in `archetype`.
#[inline(always)]
pub(super) fn fold_additions(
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
    for (command, value) in following.take_while(|(command, _)| command.target == placeholder) {
        let key = match command.action {
            Action::SetValue(key) | Action::AddValue(key) => key,
            Action::AddZeroed(types) if let Some(key) = types.only => key,
            _ => break,
        };
        // A type that the world has yet to meet could be refused, and so could a placeholder.
        let Some(index) = store.types().find(key) else { break };
        // SAFETY: a value that is not empty was recorded as one of the key's type.
        if !value.is_empty() && unsafe { has_placeholders(&store.types()[index], value) } {
            break;
        }
        let next = match command.action {
            Action::SetValue(_) => {
                let is_settable = !value.is_empty() && store.archetype(archetype).has(index);
                is_settable.then_some(archetype)
            }
            _ => store.shortcut(archetype, index),
        };
        let Some(next) = next else { break };
        archetype = next;
    }
    archetype
}
