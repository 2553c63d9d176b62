//! bevy_ecs, without change detection.

use std::iter::zip;

use bevy_ecs::prelude::*;
use bevy_ecs::query::ContiguousQueryData;
use bevy_ecs::schedule::SingleThreadedExecutor;

use super::columns::{Columns, Reader, UnitColumns, cast};
use crate::contestants::IdList;
use crate::data::*;
use crate::harness::entry::Entry;
use crate::kernels;
use crate::workloads::game::frame::{self, Frames, for_each_system};
use crate::workloads::game::payloads::{Payloads, label, survey};
use crate::workloads::game::reach::{Forest, Reach, compose, threat};
use crate::workloads::game::spawning::{Spawning, fly};

type System = Box<dyn FnMut(&mut World)>;

fn in_turn(world: World, mut systems: Vec<System>) -> Entry {
    Entry::repeating(world, move |world| systems.iter_mut().for_each(|system| system(world)))
}

/// The queries are run directly, which saves what a schedule costs.
impl Frames for World {
    fn frames(mut self) -> Entry {
        let mut systems = Vec::<System>::new();
        macro_rules! add {
            ($name:ident, $out:ident: $Out:ty, $($in:ident: $In:ty),+) => {
                let mut query = self.query::<(&mut $Out, $(&$In),+)>();
                systems.push(Box::new(move |world| {
                    for (mut $out, $($in),+) in query.contiguous_iter_mut(world).unwrap() {
                        frame::$name::columns($out.bypass_change_detection(), $($in),+);
                    }
                }));
            };
        }
        for_each_system!(add);
        in_turn(self, systems)
    }

    fn frames_on_workers(mut self) -> Entry {
        let mut systems = Vec::<System>::new();
        macro_rules! add {
            ($name:ident, $out:ident: $Out:ty, $($in:ident: $In:ty),+) => {
                let mut query = self.query::<(&mut $Out, $(&$In),+)>();
                systems.push(Box::new(move |world| {
                    query.contiguous_par_iter_mut(world).unwrap().for_each(|(mut $out, $($in),+)| {
                        frame::$name::columns($out.bypass_change_detection(), $($in),+);
                    });
                }));
            };
        }
        for_each_system!(add);
        in_turn(self, systems)
    }

    fn trudge(mut self) -> Entry {
        let mut query = self.query::<(&mut Pos, &Vel, Option<&Armour>, Option<&Heat>)>();
        Entry::repeating(self, move |world| {
            for (mut pos, vel, armour, heat) in query.contiguous_iter_mut(world).unwrap() {
                frame::trudge_all(pos.bypass_change_detection(), vel, armour, heat);
            }
        })
    }
}

/// Each pass adds up what `sum` gives for the columns of each table.
fn summing<D: ContiguousQueryData + 'static>(
    mut world: World,
    sum: impl Fn(D::Contiguous<'_, '_>) -> u64 + 'static,
) -> Entry {
    let mut query = world.query::<D>();
    Entry::reading(world, move |world| query.contiguous_iter_mut(world).unwrap().map(&sum).sum())
}

impl Payloads for World {
    #[inline]
    fn give_district(&mut self, id: Entity, district: u32) {
        self.entity_mut(id).insert(District(district));
    }

    fn survey_districts(self) -> Entry {
        summing::<(&Pos, &District)>(self, |(pos, districts)| {
            zip(pos, districts).map(|(pos, district)| survey(pos, district.0)).sum()
        })
    }

    fn create_route(&mut self, stops: impl Iterator<Item = u32>) {
        self.spawn(Route(stops.collect()));
    }

    fn sum_routes(self) -> Entry {
        summing::<&Route>(self, |routes| routes.iter().map(Route::length).sum())
    }

    fn read_names(self) -> Entry {
        summing::<(&Pos, &crate::data::Name)>(self, |(pos, names)| {
            zip(pos, names).map(|(pos, name)| label(pos, name)).sum()
        })
    }
}

/// bevy's own `Children` is a `Vec`, which is one more load away.
#[derive(Component)]
struct ChildList(IdList<Entity>);

impl Reach for World {
    fn read_three(mut self, ids: Vec<Entity>) -> Entry {
        let mut query = self.query::<(&Pos, &Vel, &Health)>();
        Entry::reading(self, move |world| {
            let found = query.iter_many(world, &ids).flatten();
            found.map(|(pos, vel, health)| threat(pos, vel, health)).sum()
        })
    }

    fn set_children(&mut self, parent: Entity, children: &[Entity]) {
        self.entity_mut(parent).insert(ChildList(children.into()));
    }

    fn propagate(mut self, mut forest: Forest<Entity>) -> Entry {
        let mut query = self.query::<(&LocalTransform, &mut GlobalTransform, &ChildList)>();
        Entry::repeating(self, move |world| {
            let mut nodes = query.query_mut(world);
            forest.descend(|id, parent, pending| {
                let (local, mut global, children) = nodes.get_mut(id).unwrap();
                *global.bypass_change_detection() = compose(parent, local);
                pending.extend(children.0.iter().map(|&child| (child, *global)));
            });
        })
    }
}

impl Spawning for World {
    #[inline]
    fn assemble(&mut self, (pos, vel, rotation, health): Unit) {
        self.spawn_empty().insert(pos).insert(vel).insert(rotation).insert(health);
    }

    fn shoot(self) -> Entry {
        fn shoot(
            mut bullets: Query<(Entity, &mut Pos, &Vel, &mut Luck)>,
            commands: ParallelCommands,
        ) {
            bullets.contiguous_par_iter_mut().unwrap().for_each(|(ids, mut pos, vel, mut luck)| {
                let (pos, luck) = (pos.bypass_change_detection(), luck.bypass_change_detection());
                commands.command_scope(|mut commands| {
                    for ((&id, pos), (vel, luck)) in zip(zip(ids, pos), zip(vel, luck)) {
                        if let Some(next) = fly(pos, vel, luck) {
                            commands.entity(id).despawn();
                            commands.spawn(next);
                        }
                    }
                });
            });
        }
        let mut schedule = Schedule::default();
        schedule.set_executor(SingleThreadedExecutor::new());
        schedule.add_systems(shoot);
        Entry::repeating(self, move |world| {
            schedule.run(world);
            world.clear_trackers();
        })
    }

    fn use_small_world(count: usize) -> u64 {
        let mut world = World::new();
        world.spawn_batch((0..count).map(body));
        world.query::<&Pos>().iter(&world).map(kernels::read).sum()
    }
}

impl UnitColumns for World {
    fn with_columns<R>(&mut self, visit: impl FnOnce(Columns) -> R) -> R {
        let mut query = self.query::<(Entity, &Pos, &Vel, &Rotation, &Health)>();
        let (ids, pos, vel, rotation, health) =
            query.contiguous_iter(self).unwrap().next().unwrap();
        // SAFETY: an id is two 32-bit numbers.
        visit((unsafe { cast(ids) }, pos, vel, rotation, health))
    }

    fn create_from(&mut self, _: Vec<u64>, saved: Reader) {
        self.spawn_batch(saved.rows());
    }
}
