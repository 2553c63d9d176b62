//! hecs. Its systems are plain calls, one after another.

use std::collections::VecDeque;
use std::iter::zip;

use hecs::{
    Archetype, ColumnBatchBuilder, ColumnBatchType, CommandBuffer, Component, Entity,
    PreparedQuery, World,
};

use super::columns::{Columns, Reader, Saved, UnitColumns};
use crate::contestants::hecs::{advance_archetype, over_archetypes};
use crate::contestants::{IdList, rayon};
use crate::data::*;
use crate::harness::entry::Entry;
use crate::kernels;
use crate::workloads::game::frame::{self, Frames, for_each_system};
use crate::workloads::game::payloads::{Payloads, label, survey};
use crate::workloads::game::reach::{Forest, Reach, compose, threat};
use crate::workloads::game::spawning::{Spawning, fly};
use crate::workloads::game::state::{RING_CAPACITY, Rollback};
use crate::workloads::schedule::THREADS;

impl Frames for World {
    /// A prepared query tests no archetype again, but only slices let the compiler vectorise.
    fn frames(self) -> Entry {
        Entry::repeating(self, |world| {
            macro_rules! run {
                ($name:ident, $out:ident: $Out:ty, $($in:ident: $In:ty),+) => {
                    for each in world.archetypes().filter(|each| !each.is_empty()) {
                        $(let Some($in) = each.get::<&$In>() else { continue };)+
                        let Some(mut $out) = each.get::<&mut $Out>() else { continue };
                        frame::$name::columns(&mut $out, $(&$in),+);
                    }
                };
            }
            for_each_system!(run);
        })
    }

    fn frames_on_workers(self) -> Entry {
        fn run_frame(world: &World) {
            macro_rules! run {
                ($name:ident, $out:ident: $Out:ty, $($in:ident: $In:ty),+) => {
                    for each in world.archetypes() {
                        $(let Some($in) = each.get::<&$In>() else { continue };)+
                        let Some(mut $out) = each.get::<&mut $Out>() else { continue };
                        frame::$name::columns_on_rayon(&mut $out, $(&$in),+);
                    }
                };
            }
            for_each_system!(run);
        }
        let pool = rayon::pool();
        Entry::repeating(self, move |world| pool.install(|| run_frame(world)))
    }

    fn trudge(self) -> Entry {
        over_archetypes(self, |each| {
            let (armour, heat) = (each.get::<&Armour>(), each.get::<&Heat>());
            let (mut pos, vel) = (each.get::<&mut Pos>()?, each.get::<&Vel>()?);
            frame::trudge_all(&mut pos, &vel, armour.as_deref(), heat.as_deref());
            Some(())
        })
    }
}

/// Each pass adds up what `sum` gives for the archetypes that have its columns.
fn summing(world: World, sum: impl Fn(&Archetype) -> Option<u64> + 'static) -> Entry {
    Entry::reading(world, move |world| world.archetypes().filter_map(&sum).sum())
}

impl Payloads for World {
    #[inline]
    fn give_district(&mut self, id: Entity, district: u32) {
        self.insert_one(id, District(district)).unwrap();
    }

    fn survey_districts(self) -> Entry {
        summing(self, |each| {
            let (pos, districts) = (each.get::<&Pos>()?, each.get::<&District>()?);
            Some(zip(&*pos, &*districts).map(|(pos, district)| survey(pos, district.0)).sum())
        })
    }

    fn create_route(&mut self, stops: impl Iterator<Item = u32>) {
        self.spawn((Route(stops.collect()),));
    }

    fn sum_routes(self) -> Entry {
        summing(self, |each| Some(each.get::<&Route>()?.iter().map(Route::length).sum()))
    }

    fn read_names(self) -> Entry {
        summing(self, |each| {
            let (pos, names) = (each.get::<&Pos>()?, each.get::<&Name>()?);
            Some(zip(&*pos, &*names).map(|(pos, name)| label(pos, name)).sum())
        })
    }
}

struct Children(IdList<Entity>);

impl Reach for World {
    fn read_three(self, ids: Vec<Entity>) -> Entry {
        let mut query = PreparedQuery::<(&Pos, &Vel, &Health)>::new();
        Entry::reading(self, move |world| {
            let units = query.view_mut(world);
            let found = ids.iter().filter_map(|&id| units.get(id));
            found.map(|(pos, vel, health)| threat(pos, vel, health)).sum()
        })
    }

    fn set_children(&mut self, parent: Entity, children: &[Entity]) {
        self.insert_one(parent, Children(children.into())).unwrap();
    }

    fn propagate(self, mut forest: Forest<Entity>) -> Entry {
        let mut query = PreparedQuery::<(&LocalTransform, &mut GlobalTransform, &Children)>::new();
        Entry::repeating(self, move |world| {
            let mut nodes = query.view_mut(world);
            forest.descend(|id, parent, pending| {
                let (local, global, children) = nodes.get_mut(id).unwrap();
                *global = compose(parent, local);
                pending.extend(children.0.iter().map(|&child| (child, *global)));
            });
        })
    }
}

impl Spawning for World {
    #[inline]
    fn assemble(&mut self, (pos, vel, rotation, health): Unit) {
        let id = self.spawn(());
        self.insert_one(id, pos).unwrap();
        self.insert_one(id, vel).unwrap();
        self.insert_one(id, rotation).unwrap();
        self.insert_one(id, health).unwrap();
    }

    /// Each thread has half of the rows, and a command buffer that is used again.
    fn shoot(self) -> Entry {
        let (pool, mut buffers) = (rayon::pool(), [(); THREADS].map(|()| CommandBuffer::new()));
        Entry::repeating(self, move |world| {
            let share = world.len().div_ceil(THREADS as u32);
            let query = world.query_mut::<(Entity, &mut Pos, &Vel, &mut Luck)>();
            let shares = zip(query.into_iter_batched(share), &mut buffers);
            rayon::for_each(&pool, shares, |(bullets, commands)| {
                for (id, pos, vel, luck) in bullets {
                    if let Some(next) = fly(pos, vel, luck) {
                        commands.despawn(id);
                        commands.spawn(next);
                    }
                }
            });
            buffers.iter_mut().for_each(|commands| commands.run_on(world));
        })
    }

    fn use_small_world(count: usize) -> u64 {
        let mut world = World::new();
        world.spawn_batch((0..count).map(body));
        world.query_mut::<&Pos>().into_iter().map(kernels::read).sum()
    }
}

fn ids(world: &mut World) -> impl Iterator<Item = Entity> {
    world.query_mut::<Entity>().into_iter()
}

fn units(world: &World) -> &Archetype {
    world.archetypes().find(|each| !each.is_empty()).unwrap()
}

fn unit_batch(count: usize) -> ColumnBatchBuilder {
    let mut types = ColumnBatchType::new();
    types.add_bundle::<Unit>();
    types.into_batch(count as u32)
}

/// A batch takes its ids from the free list. `spawn_column_batch_at` would search that for each.
fn spawn_with_ids(empty: &mut World, ids: &[Entity], batch: ColumnBatchBuilder) {
    empty.set_freelist(ids);
    empty.spawn_column_batch(batch.build().unwrap());
}

impl UnitColumns for World {
    /// An archetype's own list of ids lacks their generations.
    fn with_columns<R>(&mut self, visit: impl FnOnce(Columns) -> R) -> R {
        let ids: Vec<_> = ids(self).map(|id| id.to_bits().get()).collect();
        let units = units(self);
        let (pos, vel) = (units.get::<&Pos>().unwrap(), units.get::<&Vel>().unwrap());
        let (rotation, health) =
            (units.get::<&Rotation>().unwrap(), units.get::<&Health>().unwrap());
        visit((&ids, &pos, &vel, &rotation, &health))
    }

    fn create_from(&mut self, ids: Vec<u64>, mut saved: Reader) {
        fn fill<T: Component + Saved>(batch: &ColumnBatchBuilder, saved: &mut Reader) {
            let mut column = batch.writer::<T>().unwrap();
            saved.column().for_each(|value| drop(column.push(value)));
        }
        let batch = unit_batch(ids.len());
        fill::<Pos>(&batch, &mut saved);
        fill::<Vel>(&batch, &mut saved);
        fill::<Rotation>(&batch, &mut saved);
        fill::<Health>(&batch, &mut saved);
        let ids: Vec<_> = ids.into_iter().map(|bits| Entity::from_bits(bits).unwrap()).collect();
        spawn_with_ids(self, &ids, batch);
    }
}

impl Rollback for World {
    fn advance_and_keep() -> impl FnMut(&mut Self) + 'static {
        let mut ring = VecDeque::new();
        move |world| {
            world.archetypes().for_each(|each| _ = advance_archetype(each));
            if ring.len() == RING_CAPACITY {
                ring.pop_front();
            }
            ring.push_back(clone_world(world));
        }
    }
}

/// By whole columns, and with the same ids.
fn clone_world(world: &mut World) -> World {
    fn fill<T: Component + Copy>(batch: &ColumnBatchBuilder, units: &Archetype) {
        let mut column = batch.writer::<T>().unwrap();
        units.get::<&T>().unwrap().iter().for_each(|&value| _ = column.push(value));
    }
    let ids: Vec<_> = ids(world).collect();
    let (batch, units, mut clone) = (unit_batch(ids.len()), units(world), World::new());
    fill::<Pos>(&batch, units);
    fill::<Vel>(&batch, units);
    fill::<Rotation>(&batch, units);
    fill::<Health>(&batch, units);
    spawn_with_ids(&mut clone, &ids, batch);
    clone
}
