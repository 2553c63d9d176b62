//! One small game for each thing that differs between targets, so that a wrong hash names its cause.
//!
//! Rows are so wide that their size decides a chunk's capacity, and with it the order of entities.

use std::hint::black_box;
use std::num::NonZeroUsize;
use std::time::Duration;

use ashlar_ecs::barriers::EndSimulation;
use ashlar_ecs::reflect::{ComponentType, TypeDescription};
use ashlar_ecs::{
    BufferElement, CommandWriter, Component, DynamicBuffer, Entity, Event, EventReader,
    EventWriter, Field, IntoSystem, ManagedComponent, Own, Query, Related, Relation, Save,
    SharedComponent, State, System, SystemResult, SystemState, With, World, state_fields,
};
use glam::{DVec2, Mat2, Mat4, Quat, Vec3, Vec3A, Vec4};

use crate::Result;

pub const ENTITIES: usize = 500;

pub struct Game {
    pub name: &'static str,
    /// Registers its types and adds its system.
    set_up: fn(&mut World) -> Result,
    /// Gives the entity that has this number its components.
    equip: fn(&mut World, Entity, u32) -> Result,
}

pub const GAMES: [Game; 8] = [ORDINARY, RELATED, WIDE, MANAGED, GLAM, BUFFERS, DESCRIBED, NAN];

impl Game {
    fn empty(&self) -> Result<World> {
        let mut world = World::new();
        world.register_components::<Fuel>()?;
        world.add_system(Burn { updates: 0 })?;
        (self.set_up)(&mut world)?;
        Ok(world)
    }

    pub fn populated(&self) -> Result<World> {
        let mut world = self.empty()?;
        for number in 0..ENTITIES as u32 {
            let entity = world.create_entity(Fuel((number * 37 % 101) as f32))?;
            (self.equip)(&mut world, entity, number)?;
        }
        Ok(world)
    }

    pub fn loaded(&self, save: &Save) -> Result<World> {
        let mut world = self.empty()?;
        world.load(save)?;
        Ok(world)
    }
}

#[derive(Component, Clone, Copy)]
struct Fuel(f32);

/// In every game entities die all along, by a parallel job's commands, and so rows keep moving.
struct Burn {
    updates: usize,
}

impl System for Burn {
    state_fields!(updates);

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        self.updates += 1;
        let cost = self.updates as f32 / 16.0;
        let commands = state.create_command_buffer::<EndSimulation>()?;
        let job = state.entity_job::<(Entity, &mut Fuel)>().with(commands.parallel_writer());
        job.schedule_parallel(move |(entity, fuel), commands| {
            fuel.0 = fuel.0 * 0.99 - cost;
            if fuel.0 < 0.0 {
                commands.in_order().destroy_entity(entity);
            }
        })?;
        Ok(())
    }
}

/// Its size and its niches differ between targets.
#[derive(Field, Clone, Copy)]
enum Chore {
    Rest(Duration),
    Count { done: usize, of: NonZeroUsize, mark: (char, isize) },
    Follow(Option<Entity>, Vec3A),
}

#[derive(Component, Clone, Copy)]
struct Chores([Option<Chore>; 8]);

#[derive(SharedComponent, Clone, PartialEq)]
struct Guild(String, Vec<u32>);

const ORDINARY: Game = Game {
    name: "ordinary",
    set_up: |world| Ok(world.register_components::<(Chores, Guild)>()?),
    equip: |world, entity, number| {
        let chores = std::array::from_fn(|place| match (place + number as usize) % 4 {
            0 => Some(Chore::Rest(Duration::from_millis(number.into()))),
            1 => Some(Chore::Count { done: place, of: NonZeroUsize::MIN, mark: ('ß', -1) }),
            2 => Some(Chore::Follow(Some(entity), Vec3A::splat(number as f32))),
            _ => None,
        });
        let guild = Guild((number % 3).to_string(), [9, number % 2, 5].into());
        world.add_component(entity, (Chores(chores), guild))?;
        Ok(())
    },
};

#[derive(Relation, Clone, Copy)]
#[relation(hierarchy, no_parts)]
struct TowedBy(Entity);

#[derive(Event, Clone)]
struct Stranded {
    entity: Entity,
    depth: usize,
}

/// Relations, events and observers keep lists and queues of their own, whose order is state.
const RELATED: Game = Game {
    name: "related",
    set_up: |world| {
        world.on_remove::<TowedBy>(|world, entity, _| {
            Ok(world.write_event(Stranded { entity, depth: 0 })?)
        })?;
        world.add_system(call_for_help)?;
        // With its interval, events wait in the queue at each hash and save.
        world.add_system(rescue.with_interval(8))?;
        Ok(())
    },
    equip: |world, entity, number| {
        let (tug, ()) = world.iter::<(Entity, With<Fuel>)>()?.nth(number as usize / 3).unwrap();
        if tug != entity {
            world.add_component(entity, TowedBy(tug))?;
        }
        Ok(())
    },
};

fn call_for_help(
    tanks: Query<(Entity, &Fuel)>,
    tows: Related<TowedBy>,
    mut calls: EventWriter<Stranded>,
) {
    for (entity, _) in tanks.iter().filter(|(_, fuel)| fuel.0 < 3.0) {
        calls.write(Stranded { entity, depth: tows.ancestors(entity).count() });
    }
}

fn rescue(mut calls: EventReader<Stranded>, mut served: Own<usize>, mut commands: CommandWriter) {
    for call in calls.read() {
        *served += 1;
        commands.try_set_component(call.entity, Fuel((*served % 7 + call.depth) as f32));
    }
}

/// 16 bytes on x86-64, and 12 on i686.
#[derive(Field, Clone, Copy)]
#[repr(C)]
struct Account {
    balance: u64,
    number: u32,
}

#[derive(Field, Clone, Copy)]
struct Opaque(#[field(pod)] u64, bool);

#[derive(Component, Clone, Copy)]
struct Ledger(u8, [Account; 12], [Opaque; 4], u128, f64);

const WIDE: Game = Game {
    name: "64-bit",
    set_up: |world| {
        world.register_components::<Ledger>()?;
        world.add_system(audit)?;
        Ok(())
    },
    equip: |world, entity, number| {
        let accounts = [Account { balance: u64::MAX / u64::from(number + 1), number }; 12];
        world.add_component(entity, Ledger(1, accounts, [Opaque(7, true); 4], 0, 0.1))?;
        Ok(())
    },
};

fn audit(ledgers: Query<&mut Ledger>) {
    let mut total = 0;
    for ledger in ledgers {
        total += u128::from(ledger.1[0].balance);
        (ledger.3, ledger.4) = (total, (ledger.4 + total as f64).sqrt());
    }
}

#[derive(ManagedComponent, State, Clone)]
struct Name {
    text: String,
    renamings: usize,
}

/// It is larger than one of Unity's chunks.
#[derive(ManagedComponent, State, Clone)]
struct Chronicle {
    title: String,
    days: [u64; 2500],
}

#[derive(Component, Clone, Copy)]
struct Ballast([u32; 50]);

const MANAGED: Game = Game {
    name: "managed",
    set_up: |world| {
        world.register_components::<(Ballast, Name, Chronicle)>()?;
        world.add_system(Rename)?;
        Ok(())
    },
    equip: |world, entity, number| {
        world.add_component(entity, Ballast([number; 50]))?;
        world.add_component(entity, Name { text: number.to_string(), renamings: 0 })?;
        if number % 50 == 0 {
            let days = [number.into(); 2500];
            world.add_component(entity, Chronicle { title: format!("Of {number}"), days })?;
        }
        Ok(())
    },
};

struct Rename;

impl System for Rename {
    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let mut place = 0;
        state.for_each::<(&mut Name, &mut Ballast)>(|(name, ballast)| {
            place += 1;
            name.text += &(place % 11).to_string();
            name.renamings += 1;
            ballast.0[0] = name.text.len() as u32;
        })?;
        state.for_each::<(&mut Chronicle, &Name)>(|(chronicle, name)| {
            chronicle.days[name.renamings] += (chronicle.title.len() + name.text.len()) as u64;
        })?;
        Ok(())
    }
}

/// With `scalar-math` these are aligned to 4 bytes and not 16, so the struct has less padding.
#[derive(Component, Clone, Copy, Default)]
#[repr(C)]
struct Pose {
    position: Vec3,
    rotation: Quat,
    scale: f32,
    colour: Vec4,
    layer: u8,
    shear: Mat2,
    is_shown: bool,
    transform: Mat4,
    origin: DVec2,
}

#[derive(BufferElement, Clone, Copy)]
struct Keyframe(Quat, f32);

const GLAM: Game = Game {
    name: "glam",
    set_up: |world| {
        world.register_components::<(Pose, Keyframe)>()?;
        world.add_system(drift)?;
        Ok(())
    },
    equip: |world, entity, number| {
        world.add_component(entity, Pose { scale: number as f32, ..Pose::default() })?;
        let mut keyframes = world.add_buffer::<Keyframe>(entity)?;
        (0..number % 9).for_each(|time| keyframes.push(Keyframe(Quat::IDENTITY, time as f32)));
        Ok(())
    },
};

fn drift(poses: Query<&mut Pose>) {
    let mut previous = Vec3::ONE;
    // Lane by lane: glam sums across lanes in another order when it has no SIMD.
    for pose in poses {
        pose.position = previous * 0.7 + Vec3::splat(pose.scale);
        pose.colour += pose.position.extend(1.0) / 3.0;
        previous = pose.position;
    }
}

#[derive(BufferElement, Clone, Copy)]
struct Payment(Account);

const BUFFERS: Game = Game {
    name: "buffers",
    set_up: |world| {
        world.register_components::<Payment>()?;
        world.add_system(pay)?;
        Ok(())
    },
    equip: |world, entity, number| {
        world.add_buffer::<Payment>(entity)?.resize(number as usize % 12);
        Ok(())
    },
};

fn pay(payers: Query<DynamicBuffer<Payment>>) {
    for (mut payments, number) in payers.into_iter().zip(0..).step_by(3) {
        payments.push(Payment(Account { balance: payments.capacity() as u64, number }));
    }
}

/// The order of its fields in memory is for Rust to choose, on each target.
#[derive(Field, Clone, Copy)]
struct Reordered(u32, u64, bool);

const DESCRIBED: Game = Game {
    name: "described",
    set_up: |world| {
        let placed = TypeDescription::new("Placed")
            .field("kind", u8::field_type())
            .field("count", u64::field_type())
            .field("account", Account::field_type())
            .field("flags", u32::field_type())
            .field("others", <[Reordered; 12]>::field_type());
        world.register_described(&placed)?;
        world.register_described(&as_from_c().buffer(3))?;
        world.add_system(Count)?;
        Ok(())
    },
    equip: |world, entity, number| {
        let from_c = ComponentType::resolve(world, "FromC")?;
        let placed = ComponentType::resolve(world, "Placed")?;
        world.add_type(entity, &placed)?;
        world.add_type(entity, &from_c)?;
        let mut elements = world.component_mut(entity, &from_c)?.ok_or("it was just added")?;
        elements.push()?.set(&from_c.field::<u64>("wide")?, number.into())?;
        Ok(())
    },
};

/// With this target's offsets, size and alignment, as a C program gives them.
fn as_from_c() -> TypeDescription {
    #[repr(C)]
    struct FromC {
        first: u32,
        wide: u64,
        last: u32,
    }
    TypeDescription::new("FromC")
        .layout(size_of::<FromC>(), align_of::<FromC>())
        .field_at("first", std::mem::offset_of!(FromC, first), u32::field_type())
        .field_at("wide", std::mem::offset_of!(FromC, wide), u64::field_type())
        .field_at("last", std::mem::offset_of!(FromC, last), u32::field_type())
}

struct Count;

impl System for Count {
    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let count = ComponentType::resolve(state, "Placed")?.field::<u64>("count")?;
        let mut entities = Vec::new();
        state.for_each::<(Entity, &Fuel)>(|(entity, _)| entities.push(entity))?;
        for (entity, place) in entities.into_iter().zip(0..) {
            let sum = state.get_field(entity, &count)? + place;
            state.set_field(entity, &count, sum)?;
        }
        Ok(())
    }
}

#[derive(Component, Clone, Copy)]
struct Reading(f32, [f64; 2]);

#[derive(BufferElement, Clone, Copy)]
struct Sample(f32);

#[derive(SharedComponent, Clone, Copy, PartialEq)]
struct Threshold(f32);

/// Computed at run time, these are negative on x86-64 and positive on Arm.
fn nans() -> (f32, f64) {
    (black_box(0.0_f32) / black_box(0.0), black_box(-1.0_f64).sqrt())
}

const NAN: Game = Game {
    name: "nan",
    set_up: |world| {
        world.register_components::<(Reading, Sample, Threshold)>()?;
        world.add_system(Measure { last: 0.0 })?;
        Ok(())
    },
    equip: |world, entity, number| {
        let (computed, _) = nans();
        world.add_component(entity, Reading(0.0, [1.0; 2]))?;
        world.add_buffer::<Sample>(entity)?.push(Sample(computed));
        // The constant has the bits of the computed one on some targets, and not on others.
        let threshold = [computed, f32::NAN, 1.0][number as usize % 3];
        world.add_shared_component(entity, Threshold(threshold))?;
        Ok(())
    },
};

struct Measure {
    last: f64,
}

impl System for Measure {
    state_fields!(last);

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let (single, double) = nans();
        self.last += double;
        state.for_each::<&mut Reading>(|reading| {
            reading.0 += single;
            reading.1[1] *= double;
        })?;
        Ok(())
    }
}
