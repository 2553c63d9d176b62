//! Operations that go through a command buffer.

use ashlar_ecs::{
    CommandWriter, EachCommand, Entity, EntityArchetype, EntityCommandBuffer, EntityManager,
    EntityQuery,
};

use super::components::FromValue;
use super::direct::archetype;
use super::observe::{created, entity_of, refusal_of};
use super::queries::build_query;
use crate::model::language::{Change, Id, Op, Outcome, Recording, Targets};
use crate::model::types::{Kind, Set, Type};

/// Two, so that scripts meet both within a batch and across batches.
const SCRIPTS_PER_BATCH: usize = 2;

pub fn record_and_play(world: &mut EntityManager, recording: &Recording) -> Vec<Outcome> {
    let buffer = match recording.playbacks {
        1 => EntityCommandBuffer::new(),
        _ => EntityCommandBuffer::repeatable(),
    };
    record(world, &buffer, recording);
    (0..recording.playbacks)
        .map(|_| buffer.playback(world).map(|all| created(all.to_vec())).map_err(refusal_of))
        .collect()
}

pub fn record(world: &mut EntityManager, buffer: &EntityCommandBuffer, recording: &Recording) {
    let mut placeholders = 0;
    let mut prepare = |commands: Vec<(usize, Op)>| {
        let first_placeholder = placeholders;
        placeholders += commands.iter().filter(|(_, op)| op.creates()).count();
        let commands = commands.into_iter().map(|(key, op)| Command::new(world, key, op)).collect();
        Script { commands, first_placeholder }
    };
    let parallel: Vec<_> = recording.parallel.iter().cloned().map(&mut prepare).collect();
    let serial = prepare(recording.serial.iter().map(|op| (0, op.clone())).collect());

    // Recorded first, to be played last (ECB-6).
    serial.record(|_, write| write(&mut buffer.record().unwrap()));
    let job = world.job(buffer.parallel_writer());
    job.schedule_parallel(parallel.len(), SCRIPTS_PER_BATCH, move |writer, index| {
        parallel[index].record(|key, write| write(&mut writer.with_key(key)));
    })
    .unwrap()
    .complete()
    .unwrap();
}

struct Script {
    commands: Vec<Command>,
    first_placeholder: usize,
}

/// An operation, with the handles that a job could not make.
struct Command {
    key: usize,
    op: Op,
    may_miss: bool,
    archetype: EntityArchetype,
    query: EntityQuery,
}

/// Gives a staged buffer its elements, once all the placeholders that they may name exist.
type Finish = Box<dyn FnOnce(&mut CommandWriter<'_>, &dyn Fn(Id) -> Entity)>;

impl Script {
    fn record(&self, mut with_writer: impl FnMut(usize, &mut dyn FnMut(&mut CommandWriter<'_>))) {
        let (mut placeholders, mut staged) = (Vec::new(), Vec::new());
        let name = |id, placeholders: &[Entity]| match id {
            Id::Placeholder(number) => placeholders[number - self.first_placeholder],
            real => entity_of(real),
        };
        for command in &self.commands {
            with_writer(command.key, &mut |writer| {
                let placeholder = command.record(writer, |id| name(id, &placeholders), &mut staged);
                placeholders.extend(placeholder);
            });
        }
        with_writer(0, &mut |writer| {
            staged.drain(..).for_each(|finish| finish(writer, &|id| name(id, &placeholders)));
        });
    }
}

/// Calls a method of the writer, or its `try_` form.
macro_rules! call {
    ($may_miss:expr, $writer:ident.$plain:ident / $trying:ident $(::<$T:ty>)? ($($argument:expr),*)) => {
        if $may_miss { $writer.$trying$(::<$T>)?($($argument),*) } else { $writer.$plain$(::<$T>)?($($argument),*) }
    };
}

impl Command {
    fn new(world: &mut EntityManager, key: usize, op: Op) -> Self {
        let (op, may_miss) = if let Op::Try(op) = op { (*op, true) } else { (op, false) };
        let (mut archetype_handle, mut query_handle) = Default::default();
        match &op {
            Op::CreateZeroed { set, .. } => archetype_handle = archetype(world, *set),
            Op::Change(Targets::Matches(query), _) => query_handle = build_query(world, query),
            _ => {}
        }
        Self { key, op, may_miss, archetype: archetype_handle, query: query_handle }
    }

    fn record(
        &self,
        writer: &mut CommandWriter<'_>,
        name: impl Fn(Id) -> Entity,
        staged: &mut Vec<Finish>,
    ) -> Option<Entity> {
        let may_miss = self.may_miss;
        if let Op::Fill { entity, buffer, add, elements } = self.op.clone() {
            with_type!(buffer, buffer T => {
                let entity = name(entity);
                let id = if add {
                    call!(may_miss, writer.add_buffer / try_add_buffer::<T>(entity)).id()
                } else {
                    call!(may_miss, writer.set_buffer / try_set_buffer::<T>(entity)).id()
                };
                staged.push(Box::new(move |writer, name| {
                    let elements = elements.iter().map(|value| T::from_value(value.rename(name)));
                    writer.reopen_buffer(id).unwrap().extend(elements);
                }));
            });
            return None;
        }
        match self.op.rename(&name, &name) {
            Op::CreateZeroed { .. } => return Some(writer.create_entity_of(self.archetype)),
            Op::CreateWith { bundle, .. } => {
                return Some(with_bundle!(bundle, made => writer.create_entity(made)));
            }
            Op::Instantiate { original, .. } => {
                return Some(call!(may_miss, writer.instantiate / try_instantiate(original)));
            }
            Op::Change(Targets::One(entity), change) => {
                change_one(writer, entity, change, may_miss)
            }
            Op::Change(Targets::List(list), change) => {
                change_each(call!(may_miss, writer.each / try_each(&list)), change);
            }
            Op::Change(Targets::Matches(_), change) => {
                change_each(call!(may_miss, writer.each / try_each(&self.query)), change);
            }
            Op::SetEntityEnabled(entity, on) => {
                call!(may_miss, writer.set_entity_enabled / try_set_entity_enabled(entity, on));
            }
            Op::Write(entity, ty, value) => with_type!(ty, data_or_tag T => {
                call!(may_miss, writer.set_component / try_set_component(entity, T::from_value(value)));
            }),
            Op::Toggle(entity, ty, on) => with_type!(ty, enableable T => {
                call!(may_miss, writer.set_component_enabled / try_set_component_enabled::<T>(entity, on));
            }),
            Op::Push(entity, ty, value) => with_type!(ty, buffer T => {
                call!(may_miss, writer.append_to_buffer / try_append_to_buffer(entity, T::from_value(value)));
            }),
            Op::Relate(source, ty, link) => with_type!(ty, [Likes Needs] T => {
                call!(may_miss, writer.relate / try_relate(source, T::from_value(link)));
            }),
            Op::Unrelate(source, ty, target) => {
                with_type!(ty, link T => writer.unrelate::<T>(source, target));
            }
            other => unreachable!("{other:?} cannot be recorded"),
        }
        None
    }
}

fn change_one(
    writer: &mut CommandWriter<'_>,
    entity: Entity,
    change: Change<Entity>,
    may_miss: bool,
) {
    match change {
        Change::Destroy => writer.destroy_entity(entity),
        Change::AddZeroed(set) => {
            with_set!(set, S => call!(may_miss, writer.add_zeroed / try_add_zeroed::<S>(entity)));
        }
        Change::Remove(set) => with_set!(set, S => writer.remove_component::<S>(entity)),
        Change::Add(ty, value) if ty.kind() == Kind::Shared => with_type!(ty, shared T => {
            let value = T::from_value(value);
            call!(may_miss, writer.add_shared_component / try_add_shared_component(entity, value));
        }),
        Change::Add(ty, value) => with_type!(ty, data_or_tag T => {
            call!(may_miss, writer.add_component / try_add_component(entity, T::from_value(value)));
        }),
        Change::AddBundle(bundle) => with_bundle!(bundle, made => {
            call!(may_miss, writer.add_component / try_add_component(entity, made));
        }),
        Change::SetShared(ty, value) => with_type!(ty, shared T => {
            let value = T::from_value(value);
            call!(may_miss, writer.set_shared_component / try_set_shared_component(entity, value));
        }),
    }
}

fn change_each(each: EachCommand<'_, '_>, change: Change<Entity>) {
    match change {
        Change::Destroy => each.destroy(),
        Change::AddZeroed(set) => with_set!(set, S => each.add_zeroed::<S>()),
        Change::Remove(set) => with_set!(set, S => each.remove_component::<S>()),
        Change::Add(ty, value) if ty.kind() == Kind::Shared => {
            with_type!(ty, shared T => each.add_shared_component(T::from_value(value)));
        }
        Change::Add(ty, value) => {
            with_type!(ty, data_or_tag T => each.add_component(T::from_value(value)))
        }
        Change::AddBundle(bundle) => with_bundle!(bundle, made => each.add_component(made)),
        Change::SetShared(ty, value) => {
            with_type!(ty, shared T => each.set_shared_component(T::from_value(value)));
        }
    }
}
