//! legion. The queries are run directly, which saves what a schedule costs.

use std::collections::VecDeque;
use std::iter::zip;

use legion::systems::CommandBuffer;
use legion::world::Duplicate;
use legion::{Entity, EntityStore, IntoQuery, IntoSoa, Resources, World, any};

use super::columns::{Columns, Reader, UnitColumns, cast};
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

type System = Box<dyn FnMut(&mut World) + Send>;

fn systems<const ON_RAYON: bool>() -> Vec<System> {
    let mut systems = Vec::<System>::new();
    macro_rules! add {
        ($name:ident, $out:ident: $Out:ty, $($in:ident: $In:ty),+) => {
            let mut query = <(&mut $Out, $(&$In),+)>::query();
            systems.push(Box::new(move |world| {
                for chunk in query.iter_chunks_mut(world) {
                    let ($out, $($in),+) = chunk.into_components();
                    match ON_RAYON {
                        true => frame::$name::columns_on_rayon($out, $($in),+),
                        false => frame::$name::columns($out, $($in),+),
                    }
                }
            }));
        };
    }
    for_each_system!(add);
    systems
}

impl Frames for World {
    fn frames(self) -> Entry {
        let mut systems = systems::<false>();
        Entry::repeating(self, move |world| systems.iter_mut().for_each(|system| system(world)))
    }

    fn frames_on_workers(self) -> Entry {
        let (pool, mut systems) = (rayon::pool(), systems::<true>());
        Entry::repeating(self, move |world| {
            pool.install(|| systems.iter_mut().for_each(|system| system(world)));
        })
    }

    fn trudge(self) -> Entry {
        let mut query = <(&mut Pos, &Vel, Option<&Armour>, Option<&Heat>)>::query();
        Entry::repeating(self, move |world| {
            for chunk in query.iter_chunks_mut(world) {
                let (pos, vel, armour, heat) = chunk.into_components();
                frame::trudge_all(pos, vel, armour, heat);
            }
        })
    }
}

/// Each pass adds up `$sum` over the columns of each archetype.
macro_rules! summing {
    ($world:expr, $data:ty, $sum:expr) => {{
        let mut query = <$data>::query();
        Entry::reading($world, move |world| {
            query.iter_chunks(world).map(|chunk| chunk.into_components()).map($sum).sum()
        })
    }};
}

impl Payloads for World {
    #[inline]
    fn give_district(&mut self, id: Entity, district: u32) {
        self.entry(id).unwrap().add_component(District(district));
    }

    fn survey_districts(self) -> Entry {
        summing!(self, (&Pos, &District), |(pos, districts)| {
            zip(pos, districts).map(|(pos, district)| survey(pos, district.0)).sum::<u64>()
        })
    }

    fn create_route(&mut self, stops: impl Iterator<Item = u32>) {
        self.push((Route(stops.collect()),));
    }

    fn sum_routes(self) -> Entry {
        summing!(self, &Route, |routes| routes.iter().map(Route::length).sum::<u64>())
    }

    fn read_names(self) -> Entry {
        summing!(self, (&Pos, &Name), |(pos, names)| {
            zip(pos, names).map(|(pos, name)| label(pos, name)).sum::<u64>()
        })
    }
}

struct Children(IdList<Entity>);

impl Reach for World {
    fn read_three(self, ids: Vec<Entity>) -> Entry {
        Entry::reading(self, move |world| {
            let read = |&id| {
                let unit = world.entry_ref(id).ok()?;
                let (pos, vel) = (unit.get_component().ok()?, unit.get_component().ok()?);
                Some(threat(pos, vel, unit.get_component().ok()?))
            };
            ids.iter().filter_map(read).sum()
        })
    }

    fn set_children(&mut self, parent: Entity, children: &[Entity]) {
        self.entry(parent).unwrap().add_component(Children(children.into()));
    }

    fn propagate(self, mut forest: Forest<Entity>) -> Entry {
        Entry::repeating(self, move |world| {
            forest.descend(|id, parent, pending| {
                let mut node = world.entry_mut(id).unwrap();
                let global = compose(parent, node.get_component().unwrap());
                *node.get_component_mut().unwrap() = global;
                let children = node.get_component::<Children>().unwrap();
                pending.extend(children.0.iter().map(|&child| (child, global)));
            });
        })
    }
}

impl Spawning for World {
    #[inline]
    fn assemble(&mut self, (pos, vel, rotation, health): Unit) {
        let id = self.push(());
        let mut entry = self.entry(id).unwrap();
        entry.add_component(pos);
        entry.add_component(vel);
        entry.add_component(rotation);
        entry.add_component(health);
    }

    /// Each thread has half of the rows, and a command buffer that is used again.
    fn shoot(self) -> Entry {
        let mut buffers = [(); THREADS].map(|()| CommandBuffer::new(&self));
        let mut query = <(Entity, &mut Pos, &Vel, &mut Luck)>::query();
        let (pool, mut resources) = (rayon::pool(), Resources::default());
        Entry::repeating(self, move |world| {
            for chunk in query.iter_chunks_mut(world) {
                let (ids, pos, vel, luck) = chunk.into_components();
                let share = ids.len().div_ceil(THREADS);
                let read = zip(ids.chunks(share), vel.chunks(share));
                let written = zip(pos.chunks_mut(share), luck.chunks_mut(share));
                let shares = zip(zip(read, written), &mut buffers);
                rayon::for_each(&pool, shares, |(((ids, vel), (pos, luck)), commands)| {
                    for ((&id, pos), (vel, luck)) in zip(zip(ids, pos), zip(vel, luck)) {
                        if let Some(next) = fly(pos, vel, luck) {
                            commands.remove(id);
                            commands.push(next);
                        }
                    }
                });
            }
            buffers.iter_mut().for_each(|commands| commands.flush(world, &mut resources));
        })
    }

    fn use_small_world(count: usize) -> u64 {
        let mut world = World::default();
        world.extend((0..count).map(body).unzip::<_, _, Vec<_>, Vec<_>>().into_soa());
        <&Pos>::query().iter(&world).map(kernels::read).sum()
    }
}

impl UnitColumns for World {
    fn with_columns<R>(&mut self, visit: impl FnOnce(Columns) -> R) -> R {
        let mut query = <(Entity, &Pos, &Vel, &Rotation, &Health)>::query();
        let chunk = query.iter_chunks(self).next().unwrap();
        let (ids, pos, vel, rotation, health) = chunk.into_components();
        // SAFETY: an id is a 64-bit number.
        visit((unsafe { cast(ids) }, pos, vel, rotation, health))
    }

    fn create_from(&mut self, _: Vec<u64>, saved: Reader) {
        self.extend(saved.columns().into_soa());
    }
}

impl Rollback for World {
    fn advance_and_keep() -> impl FnMut(&mut Self) + 'static {
        let (mut ring, mut copier) = (VecDeque::new(), Duplicate::new());
        copier.register_copy::<Pos>();
        copier.register_copy::<Vel>();
        copier.register_copy::<Rotation>();
        copier.register_copy::<Health>();
        let mut query = <(&mut Pos, &Vel)>::query();
        move |world| {
            for (pos, vel) in query.iter_chunks_mut(world).map(|chunk| chunk.into_components()) {
                kernels::advance_all(pos, vel);
            }
            if ring.len() == RING_CAPACITY {
                ring.pop_front();
            }
            let mut clone = World::default();
            clone.clone_from(world, &any(), &mut copier);
            ring.push_back(clone);
        }
    }
}
