//! Ashlar. Its saves are checksummed and its loads validated, which no peer's are.

use ashlar_ecs::barriers::EndSimulation;
use ashlar_ecs::{
    BufferElement, ComponentLookup, ComponentLookupMut, Entity, Query, Related, Relation, Save,
    Shared, SharedComponent, SnapshotRing, SystemResult, SystemState, World,
};

use crate::data::*;
use crate::harness::entry::Entry;
use crate::kernels;
use crate::workloads::game::frame::{self, Frames, for_each_system};
use crate::workloads::game::payloads::{Payloads, label, survey};
use crate::workloads::game::reach::{Forest, Reach, compose, threat};
use crate::workloads::game::spawning::{Spawning, fly};
use crate::workloads::game::state::{Persist, RING_CAPACITY, Rollback};

fn updates(world: World) -> Entry {
    Entry::repeating(world, |world| {
        world.update().unwrap();
        world.complete_all_jobs().unwrap();
    })
}

impl Frames for World {
    fn frames(mut self) -> Entry {
        macro_rules! add {
            ($name:ident, $out:ident: $Out:ty, $($in:ident: $In:ty),+) => {
                self.add_system(|mut query: Query<(&mut $Out, $(&$In),+)>| {
                    query.for_each(|($out, $($in),+)| frame::$name::row($out, $($in),+));
                })
                .unwrap()
            };
        }
        for_each_system!(add);
        updates(self)
    }

    fn frames_on_workers(mut self) -> Entry {
        macro_rules! add {
            ($name:ident, $out:ident: $Out:ty, $($in:ident: $In:ty),+) => {
                self.add_system(|state: &mut SystemState| -> SystemResult {
                    let job = state.entity_job::<(&mut $Out, $(&$In),+)>();
                    job.schedule_parallel(|($out, $($in),+), _| frame::$name::row($out, $($in),+))?;
                    Ok(())
                })
                .unwrap()
            };
        }
        for_each_system!(add);
        updates(self)
    }

    fn trudge(self) -> Entry {
        Entry::repeating(self, |world| {
            world
                .for_each::<(&mut Pos, &Vel, Option<&Armour>, Option<&Heat>)>(
                    |(pos, vel, armour, heat)| frame::trudge(pos, vel, armour, heat),
                )
                .unwrap();
        })
    }
}

#[derive(SharedComponent, Clone, Copy, PartialEq)]
struct District(u32);

#[derive(BufferElement, Clone, Copy)]
#[component(internal_capacity = 8)]
struct Stop(u32);

impl Payloads for World {
    #[inline]
    fn give_district(&mut self, id: Entity, district: u32) {
        self.add_shared_component(id, District(district)).unwrap();
    }

    fn survey_districts(self) -> Entry {
        Entry::reading(self, |world| {
            let rows = world.iter::<(&Pos, Shared<District>)>().unwrap();
            rows.map(|(pos, district)| survey(pos, district.0)).sum()
        })
    }

    fn create_route(&mut self, stops: impl Iterator<Item = u32>) {
        let id = self.create_entity(()).unwrap();
        self.add_buffer(id).unwrap().extend(stops.map(Stop));
    }

    fn sum_routes(self) -> Entry {
        Entry::reading(self, |world| {
            let length = |route: &[Stop]| route.iter().map(|stop| stop.0).sum::<u32>();
            world.iter::<&[Stop]>().unwrap().map(|route| u64::from(length(route))).sum()
        })
    }

    fn read_names(self) -> Entry {
        Entry::reading(self, |world| {
            world.iter::<(&Pos, &Name)>().unwrap().map(|(pos, name)| label(pos, name)).sum()
        })
    }
}

#[derive(Relation, Clone, Copy)]
#[relation(hierarchy)]
struct ChildOf(Entity);

impl Reach for World {
    fn read_three(self, ids: Vec<Entity>) -> Entry {
        Entry::reading(self, move |world| {
            let units = world.borrow::<Query<(&Pos, &Vel, &Health)>>().unwrap();
            units.iter_many(&ids).map(|(pos, vel, health)| threat(pos, vel, health)).sum()
        })
    }

    fn set_children(&mut self, parent: Entity, children: &[Entity]) {
        children.iter().for_each(|&child| _ = self.add_component(child, ChildOf(parent)).unwrap());
    }

    fn propagate(self, mut forest: Forest<Entity>) -> Entry {
        Entry::repeating(self, move |world| {
            let (family, locals, mut globals) = world
                .borrow::<(
                    Related<ChildOf>,
                    ComponentLookup<LocalTransform>,
                    ComponentLookupMut<GlobalTransform>,
                )>()
                .unwrap();
            forest.descend(|id, parent, pending| {
                let children = family.sources(id);
                locals.prefetch(children.clone());
                globals.as_read_only().prefetch(children.clone());
                let global = compose(parent, &locals[id]);
                globals[id] = global;
                pending.extend(children.map(|child| (child, global)));
            });
        })
    }
}

impl Spawning for World {
    #[inline]
    fn assemble(&mut self, (pos, vel, rotation, health): Unit) {
        let id = self.create_entity(()).unwrap();
        self.add_component(id, pos).unwrap();
        self.add_component(id, vel).unwrap();
        self.add_component(id, rotation).unwrap();
        self.add_component(id, health).unwrap();
    }

    fn shoot(mut self) -> Entry {
        fn shoot(state: &mut SystemState) -> SystemResult {
            let commands = state.create_command_buffer::<EndSimulation>()?;
            state
                .entity_job::<(Entity, &mut Pos, &Vel, &mut Luck)>()
                .with(commands.parallel_writer())
                .schedule_parallel(|(id, pos, vel, luck), commands| {
                    if let Some(next) = fly(pos, vel, luck) {
                        let mut commands = commands.in_order();
                        commands.destroy_entity(id);
                        commands.create_entity(next);
                    }
                })?;
            Ok(())
        }
        self.add_system(shoot).unwrap();
        updates(self)
    }

    fn use_small_world(count: usize) -> u64 {
        let mut world = World::new();
        world.create_entities((0..count).map(body)).unwrap();
        world.iter::<&Pos>().unwrap().map(kernels::read).sum()
    }
}

impl Persist for World {
    fn save_bytes(&mut self) -> Vec<u8> {
        self.save().unwrap().into_bytes()
    }

    fn prepare_to_load(&mut self) {
        self.register_components::<Unit>().unwrap();
    }

    fn load_bytes(&mut self, bytes: Vec<u8>) {
        self.load(&Save::from_bytes(bytes).unwrap()).unwrap();
    }

    fn digest(&mut self) -> u128 {
        u128::from_str_radix(&self.state_hash().unwrap().to_string(), 16).unwrap()
    }
}

impl Rollback for World {
    fn advance_and_keep() -> impl FnMut(&mut Self) + 'static {
        let mut ring = SnapshotRing::new(RING_CAPACITY);
        move |world| {
            world.for_each::<(&mut Pos, &Vel)>(|(pos, vel)| kernels::advance(pos, vel)).unwrap();
            world.update().unwrap();
            ring.push(world).unwrap();
        }
    }
}
