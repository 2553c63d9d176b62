//! Operations that take effect at once.

use ashlar_ecs::{Each, Entity, EntityArchetype, EntityManager, RelatedMut, Result, With, Without};

use super::components::{ChildOf, Children, Disabled, Flag, FromValue, Items, Plain, Switch};
use super::game::Signal;
use super::observe::{created, entity_of, id_of, refusal_of};
use super::queries::build_query;
use crate::model::language::{Change, Edit, Loop, Op, Outcome, Reply, Targets};
use crate::model::types::{Kind, Set, Type};

pub fn apply(world: &mut EntityManager, op: &Op) -> Outcome {
    attempt(world, op.rename(entity_of, entity_of)).map_err(refusal_of)
}

pub(super) fn archetype(world: &mut EntityManager, set: Set) -> EntityArchetype {
    with_set!(set, S => world.create_archetype::<S>()).expect("generated archetypes are valid")
}

fn attempt(world: &mut EntityManager, op: Op<Entity>) -> Result<Reply> {
    match op {
        Op::CreateArchetype(set) => _ = archetype(world, set),
        Op::CreateZeroed { set, count } => {
            let archetype = archetype(world, set);
            return match count {
                1 => world.create_entity_of(archetype).map(|entity| created([entity])),
                _ => world.create_entities_of(archetype, count).map(created),
            };
        }
        Op::CreateWith { bundle, count } => {
            return with_bundle!(bundle, made => match count {
                1 => world.create_entity(made).map(|entity| created([entity])),
                _ => world.create_entities(vec![made; count]).map(created),
            });
        }
        Op::Instantiate { original, count } => {
            return world.instantiate_many(original, count).map(created);
        }
        Op::Copy { originals, keep_prefab: true } => {
            return world.copy_entities(&originals).map(created);
        }
        Op::Copy { originals, .. } => return world.instantiate_set(&originals).map(created),
        Op::Change(Targets::One(entity), change) => {
            return change_one(world, entity, change).map(Reply::Changed);
        }
        Op::Change(Targets::List(list), change) => change_each(world.each(&list), change)?,
        Op::Change(Targets::Matches(query), change) => {
            let query = build_query(world, &query);
            change_each(world.each(&query), change)?;
        }
        Op::SetArchetype(entity, set) => {
            let archetype = archetype(world, set);
            world.set_archetype(entity, archetype)?;
        }
        Op::SetEntityEnabled(entity, enabled) => world.set_entity_enabled(entity, enabled)?,
        Op::Write(entity, ty, value) if ty.kind() == Kind::PerChunk => {
            with_type!(ty, held_by_chunk T => world.set_chunk_component(entity, T::from_value(value)))?;
        }
        Op::Write(entity, ty, value) => {
            with_type!(ty, data_or_tag T => world.set_component(entity, T::from_value(value)))?;
        }
        Op::Toggle(entity, ty, enabled) => {
            with_type!(ty, enableable T => world.set_component_enabled::<T>(entity, enabled))?;
        }
        Op::ToggleMatches(query, ty, enabled) => {
            let query = build_query(world, &query);
            with_type!(ty, enableable T => query.set_component_enabled::<T>(world, enabled))?;
        }
        Op::Push(entity, ty, value) => {
            with_type!(ty, buffer T => world.get_buffer_mut(entity)?.push(T::from_value(value)));
        }
        Op::Edit(entity, ty, edit) => with_type!(ty, buffer T => {
            let mut buffer = world.get_buffer_mut::<T>(entity)?;
            match edit {
                Edit::Resize(len) => buffer.resize(len),
                Edit::RemoveSwapBack(index) => _ = buffer.remove_at_swap_back(index)?,
                Edit::TrimExcess => buffer.trim_excess(),
            }
        }),
        Op::Fill { entity, buffer, add, elements } => with_type!(buffer, buffer T => {
            let mut buffer = if add { world.add_buffer(entity) } else { world.get_buffer_mut(entity) }?;
            buffer.clear();
            buffer.extend_from_slice(&Vec::from_iter(elements.into_iter().map(T::from_value)));
        }),
        Op::Relate(source, ty, link) => {
            return with_type!(ty, [Likes Needs] T => world.relate(source, T::from_value(link)))
                .map(Reply::Changed);
        }
        Op::Unrelate(source, ty, target) => {
            return with_type!(ty, link T => world.unrelate::<T>(source, target))
                .map(Reply::Changed);
        }
        Op::Reweigh(source, ty, weight) => with_type!(ty, [Aims Likes] T => {
            world.borrow::<RelatedMut<T>>()?.edit(source, |link| link.1 = weight)?;
        }),
        Op::Count(over, limit) => return count(world, over, limit),
        Op::Signal(signals) => {
            for (about, value) in signals {
                world.write_event(Signal::new(about, value))?;
            }
        }
        Op::Try(_) => unreachable!("only a command can miss"),
    }
    Ok(Reply::Done)
}

/// With a limit the iterator is stepped, and without one it is consumed whole, which is another path.
fn count(world: &mut EntityManager, over: Loop, limit: Option<usize>) -> Result<Reply> {
    let mut visited = Vec::new();
    macro_rules! over {
        ($written:ty, $($filter:ty),*) => {{
            let mut items = world.iter_mut::<(Entity, &mut $written, $($filter),*)>()?;
            let mut visit = |entity, number: &mut u32| {
                visited.push(id_of(entity));
                *number = number.wrapping_add(1);
            };
            match limit {
                None => items.for_each(|(entity, it, ..)| visit(entity, &mut it.0)),
                Some(limit) => {
                    for (entity, it, ..) in (0..limit).map_while(|_| items.next()) {
                        visit(entity, &mut it.0);
                    }
                }
            }
        }};
    }
    match over {
        Loop::Unflagged => over!(Plain, Without<Flag>),
        Loop::Stocked => over!(Switch, With<Items>),
        Loop::Leaves => over!(Plain, With<ChildOf>, Without<Children>),
        Loop::Dormant => over!(Plain, With<Disabled>),
    }
    Ok(Reply::Visited(visited))
}

fn change_one(world: &mut EntityManager, entity: Entity, change: Change<Entity>) -> Result<bool> {
    match change {
        Change::Destroy => world.destroy_entity(entity),
        Change::AddZeroed(set) => with_set!(set, S => world.add_zeroed::<S>(entity)),
        Change::Remove(set) => with_set!(set, S => world.remove_component::<S>(entity)),
        Change::Add(ty, value) if ty.kind() == Kind::Shared => {
            with_type!(ty, shared T => world.add_shared_component(entity, T::from_value(value)))
        }
        Change::Add(ty, value) => {
            with_type!(ty, data_or_tag T => world.add_component(entity, T::from_value(value)))
        }
        Change::AddBundle(bundle) => {
            with_bundle!(bundle, made => world.add_component(entity, made))
        }
        Change::SetShared(ty, value) => {
            with_type!(ty, shared T => world.set_shared_component(entity, T::from_value(value)))
                .map(|()| false)
        }
    }
}

fn change_each(each: Each<'_>, change: Change<Entity>) -> Result<()> {
    match change {
        Change::Destroy => each.destroy(),
        Change::AddZeroed(set) => with_set!(set, S => each.add_zeroed::<S>()),
        Change::Remove(set) => with_set!(set, S => each.remove_component::<S>()),
        Change::Add(ty, value) => match ty.kind() {
            Kind::Shared => {
                with_type!(ty, shared T => each.add_shared_component(T::from_value(value)))
            }
            Kind::PerChunk => {
                with_type!(ty, held_by_chunk T => each.add_chunk_component(T::from_value(value)))
            }
            _ => with_type!(ty, data_or_tag T => each.add_component(T::from_value(value))),
        },
        Change::AddBundle(bundle) => with_bundle!(bundle, made => each.add_component(made)),
        Change::SetShared(ty, value) => {
            with_type!(ty, shared T => each.set_shared_component(T::from_value(value)))
        }
    }
}
