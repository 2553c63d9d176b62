//! sparsey. A type can be in one family of groups, so only some systems of a frame get slices.

use sparsey::component::GroupLayout;
use sparsey::{Entity, World};

use super::columns::{Columns, Reader, UnitColumns, cast};
use crate::contestants::sparsey::grouped;
use crate::contestants::{IdList, rayon};
use crate::data::*;
use crate::harness::entry::Entry;
use crate::kernels;
use crate::workloads::game::frame::{self, Frames, for_each_system};
use crate::workloads::game::payloads::{Payloads, label, survey};
use crate::workloads::game::reach::{Forest, Reach, compose, threat};
use crate::workloads::game::spawning::{Spawning, fly};

fn grouped_for_frames(mut world: World) -> World {
    let mut layout = GroupLayout::default();
    layout.add_group::<(Pos, Vel)>();
    layout.add_group::<(Health, Mood)>();
    world.set_layout(&layout);
    world
}

impl Frames for World {
    fn frames(self) -> Entry {
        Entry::repeating(grouped_for_frames(self), |world| {
            macro_rules! run {
                ($name:ident, $out:ident: $Out:ty, $($in:ident: $In:ty),+) => {{
                    let mut query = world.query_all::<(&mut $Out, $(&$In),+)>();
                    match query.slice() {
                        Some(($out, $($in),+)) => frame::$name::columns($out, $($in),+),
                        None => query.for_each(|($out, $($in),+)| frame::$name::row($out, $($in),+)),
                    }
                }};
            }
            for_each_system!(run);
        })
    }

    fn frames_on_workers(self) -> Entry {
        fn run_frame(world: &World) {
            macro_rules! run {
                ($name:ident, $out:ident: $Out:ty, $($in:ident: $In:ty),+) => {{
                    let mut query = world.query_all::<(&mut $Out, $(&$In),+)>();
                    match query.slice() {
                        Some(($out, $($in),+)) => frame::$name::columns_on_rayon($out, $($in),+),
                        None => query.par_for_each(|($out, $($in),+)| frame::$name::row($out, $($in),+)),
                    }
                }};
            }
            for_each_system!(run);
        }
        let pool = rayon::pool();
        Entry::repeating(grouped_for_frames(self), move |world| pool.install(|| run_frame(world)))
    }

    fn trudge(self) -> Entry {
        Entry::repeating(grouped::<Body>(self), |world| {
            world.for_each::<(&mut Pos, &Vel, Option<&Armour>, Option<&Heat>)>(
                |(pos, vel, armour, heat)| frame::trudge(pos, vel, armour, heat),
            );
        })
    }
}

impl Payloads for World {
    #[inline]
    fn give_district(&mut self, id: Entity, district: u32) {
        self.insert(id, (District(district),));
    }

    fn survey_districts(self) -> Entry {
        Entry::reading(grouped::<(Pos, District)>(self), |world| {
            let mut query = world.query_all::<(&Pos, &District)>();
            query.iter().map(|(pos, district)| survey(pos, district.0)).sum()
        })
    }

    fn create_route(&mut self, stops: impl Iterator<Item = u32>) {
        self.create((Route(stops.collect()),));
    }

    fn sum_routes(self) -> Entry {
        Entry::reading(self, |world| {
            world.borrow::<Route>().as_slice().iter().map(Route::length).sum()
        })
    }

    fn read_names(self) -> Entry {
        Entry::reading(grouped::<(Pos, Name)>(self), |world| {
            world.query_all::<(&Pos, &Name)>().iter().map(|(pos, name)| label(pos, name)).sum()
        })
    }
}

struct Children(IdList<Entity>);

impl Reach for World {
    fn read_three(self, ids: Vec<Entity>) -> Entry {
        Entry::reading(self, move |world| {
            let (pos, vel, health) = (world.borrow(), world.borrow(), world.borrow());
            let read = |&id| Some(threat(pos.get(id)?, vel.get(id)?, health.get(id)?));
            ids.iter().filter_map(read).sum()
        })
    }

    fn set_children(&mut self, parent: Entity, children: &[Entity]) {
        self.register::<Children>();
        self.insert(parent, (Children(children.into()),));
    }

    fn propagate(self, mut forest: Forest<Entity>) -> Entry {
        Entry::repeating(self, move |world| {
            let mut nodes = world.query_one::<(&LocalTransform, &mut GlobalTransform, &Children)>();
            forest.descend(|id, parent, pending| {
                let (local, global, children) = nodes.get(id).unwrap();
                *global = compose(parent, local);
                pending.extend(children.0.iter().map(|&child| (child, *global)));
            });
        })
    }
}

impl Spawning for World {
    #[inline]
    fn assemble(&mut self, (pos, vel, rotation, health): Unit) {
        let id = self.create(());
        self.insert(id, (pos,));
        self.insert(id, (vel,));
        self.insert(id, (rotation,));
        self.insert(id, (health,));
    }

    /// It has no commands, so the hits go to a list.
    fn shoot(self) -> Entry {
        use ::rayon::iter::ParallelIterator;
        let pool = rayon::pool();
        Entry::repeating(grouped::<(Pos, Vel, Luck)>(self), move |world| {
            let hits: Vec<_> = pool.install(|| {
                let mut query = world.query_all::<(Entity, &mut Pos, &Vel, &mut Luck)>();
                let bullets = query.par_iter();
                bullets
                    .filter_map(|(id, pos, vel, luck)| Some((id, fly(pos, vel, luck)?)))
                    .collect()
            });
            for (id, next) in hits {
                world.destroy(id);
                world.create(next);
            }
        })
    }

    fn use_small_world(count: usize) -> u64 {
        let mut world = World::builder().register::<Pos>().register::<Vel>().build();
        world.extend((0..count).map(body));
        world.borrow::<Pos>().as_slice().iter().map(kernels::read).sum()
    }
}

impl UnitColumns for World {
    /// The sets are in one order, since all got their entities at once.
    fn with_columns<R>(&mut self, visit: impl FnOnce(Columns) -> R) -> R {
        let (pos, vel) = (self.borrow::<Pos>(), self.borrow());
        let (rotation, health) = (self.borrow(), self.borrow());
        // SAFETY: an id is two 32-bit numbers.
        let ids = unsafe { cast(pos.entities()) };
        visit((ids, pos.as_slice(), vel.as_slice(), rotation.as_slice(), health.as_slice()))
    }

    fn create_from(&mut self, _: Vec<u64>, saved: Reader) {
        self.extend(saved.rows());
    }
}
