//! flecs.

use std::iter::zip;
use std::sync::{Arc, Mutex};

use flecs_ecs::prelude::*;

use super::columns::{Columns, Reader, UnitColumns, cast};
use crate::contestants::{Contestant, Create, Flecs, IdList};
use crate::data::*;
use crate::harness::entry::Entry;
use crate::kernels;
use crate::workloads::game::frame::{self, Frames, for_each_system};
use crate::workloads::game::payloads::{Payloads, label, survey};
use crate::workloads::game::reach::{Forest, Reach, compose, threat};
use crate::workloads::game::spawning::{Spawning, fly};
use crate::workloads::schedule::{Placement, Systems};

/// Runs a system's kernel on every table.
macro_rules! over_tables {
    ($name:ident, $out:ident: $Out:ty, $($in:ident: $In:ty),+) => {
        |mut table| {
            while table.next() {
                let mut fields = 1..;
                $(let $in = table.field::<$In>(fields.next().unwrap());)+
                let mut $out = table.field_mut::<$Out>(0);
                frame::$name::columns($out.as_mut_slice(), $($in.as_slice()),+);
            }
        }
    };
}

impl Frames for Flecs {
    /// The queries are run directly, which saves what a pipeline costs.
    fn frames(self) -> Entry {
        let mut systems = Vec::<Box<dyn Fn()>>::new();
        macro_rules! add {
            ($name:ident, $out:ident: $Out:ty, $($in:ident: $In:ty),+) => {
                let query = self.world.query::<(&mut $Out, $(&$In),+)>().set_cached().build();
                systems.push(Box::new(move || query.run(over_tables!($name, $out: $Out, $($in: $In),+))));
            };
        }
        for_each_system!(add);
        Entry::repeating(self, move |_| systems.iter().for_each(|system| system()))
    }

    /// A thread has the same rows in every system, so none waits for another until the frame ends.
    fn frames_on_workers(self) -> Entry {
        macro_rules! add {
            ($name:ident, $out:ident: $Out:ty, $($in:ident: $In:ty),+) => {
                let mut system = self.world.system::<(&mut $Out, $(&$In),+)>();
                system.par_run(over_tables!($name, $out: $Out, $($in: $In),+));
            };
        }
        for_each_system!(add);
        self.run_frames(Placement::Workers)
    }

    fn trudge(self) -> Entry {
        let mut query = self.world.query::<(&mut Pos, &Vel, Option<&Armour>, Option<&Heat>)>();
        let query = query.set_cached().build();
        self.over_tables(query, |table| {
            let (armour, heat) = (table.get_field::<Armour>(2), table.get_field::<Heat>(3));
            frame::trudge_all(
                table.field_mut::<Pos>(0).as_mut_slice(),
                table.field::<Vel>(1).as_slice(),
                armour.as_ref().map(|column| column.as_slice()),
                heat.as_ref().map(|column| column.as_slice()),
            );
        })
    }
}

/// Each pass adds up what `sum` gives for each table.
fn summing<Q: QueryTuple + 'static>(
    flecs: Flecs,
    sum: impl Fn(&TableIter) -> u64 + 'static,
) -> Entry {
    let query = flecs.world.query::<Q>().set_cached().build();
    Entry::reading(flecs, move |_| {
        let mut total = 0;
        query.run(|mut tables| {
            while tables.next() {
                total += sum(&tables);
            }
        });
        total
    })
}

impl Payloads for Flecs {
    #[inline]
    fn give_district(&mut self, id: Entity, district: u32) {
        self.entity(id).set(District(district));
    }

    fn survey_districts(self) -> Entry {
        summing::<(&Pos, &District)>(self, |table| {
            let (pos, districts) = (table.field::<Pos>(0), table.field::<District>(1));
            let rows = zip(pos.as_slice(), districts.as_slice());
            rows.map(|(pos, district)| survey(pos, district.0)).sum()
        })
    }

    fn create_route(&mut self, stops: impl Iterator<Item = u32>) {
        self.world.entity().set(Route(stops.collect()));
    }

    fn sum_routes(self) -> Entry {
        summing::<&Route>(self, |table| {
            table.field::<Route>(0).as_slice().iter().map(Route::length).sum()
        })
    }

    fn read_names(self) -> Entry {
        summing::<(&Pos, &Name)>(self, |table| {
            let (pos, names) = (table.field::<Pos>(0), table.field::<Name>(1));
            zip(pos.as_slice(), names.as_slice()).map(|(pos, name)| label(pos, name)).sum()
        })
    }
}

/// flecs's own `ChildOf` makes a table for each parent, which suits only large families.
#[derive(Component, Default)]
struct Children(IdList<Entity>);

impl Reach for Flecs {
    fn read_three(self, ids: Vec<Entity>) -> Entry {
        Entry::reading(self, move |flecs| {
            let (pos, vel, health) = (flecs.finder(), flecs.finder(), flecs.finder());
            ids.iter().filter_map(|&id| Some(threat(pos(id)?, vel(id)?, health(id)?))).sum()
        })
    }

    fn set_children(&mut self, parent: Entity, children: &[Entity]) {
        self.entity(parent).set(Children(children.into()));
    }

    fn propagate(self, mut forest: Forest<Entity>) -> Entry {
        let component = self.world.component_id::<GlobalTransform>();
        Entry::repeating(self, move |flecs| {
            let (local, children) = (flecs.finder(), flecs.finder::<Children>());
            forest.descend(|id, parent, pending| {
                let global = compose(parent, local(id).unwrap());
                // SAFETY: it is null or points to a `GlobalTransform`, which nothing else borrows.
                *unsafe { flecs.address::<GlobalTransform>(id, component).as_mut() }.unwrap() =
                    global;
                pending.extend(children(id).unwrap().0.iter().map(|&child| (child, global)));
            });
        })
    }
}

impl Spawning for Flecs {
    #[inline]
    fn assemble(&mut self, (pos, vel, rotation, health): Unit) {
        self.world.entity().set(pos).set(vel).set(rotation).set(health);
    }

    /// A worker cannot make ids, so the new bullets wait in a list.
    fn shoot(self) -> Entry {
        let waiting = Arc::new(Mutex::new(Vec::new()));
        let list = Arc::clone(&waiting);
        self.world.system::<(&mut Pos, &Vel, &mut Luck)>().par_run(move |mut table| {
            let mut fired = Vec::new();
            while table.next() {
                let (mut pos, mut luck) = (table.field_mut::<Pos>(0), table.field_mut::<Luck>(2));
                let vel = table.field::<Vel>(1);
                let rows = zip(zip(pos.as_mut_slice(), vel.as_slice()), luck.as_mut_slice());
                for (row, ((pos, vel), luck)) in rows.enumerate() {
                    if let Some(next) = fly(pos, vel, luck) {
                        // This thread's stage, which defers it. `table.entity` would give the world.
                        EntityView::new_from(table.world(), table.entity_id(row)).destruct();
                        fired.push(next);
                    }
                }
            }
            list.lock().unwrap().append(&mut fired);
        });
        Entry::repeating(self, move |flecs| {
            flecs.world.progress_time(1.0);
            waiting.lock().unwrap().drain(..).for_each(|next| _ = flecs.create(next));
        })
    }

    fn use_small_world(count: usize) -> u64 {
        let (mut flecs, mut sum) = (Flecs::new(), 0);
        flecs.create_bodies(count);
        flecs.world.new_query::<&Pos>().each(|pos| sum += kernels::read(pos));
        sum
    }
}

impl UnitColumns for Flecs {
    fn with_columns<R>(&mut self, visit: impl FnOnce(Columns) -> R) -> R {
        let (mut visit, mut result) = (Some(visit), None);
        self.world.new_query::<(&Pos, &Vel, &Rotation, &Health)>().run(|mut table| {
            while table.next() {
                result = Some(visit.take().expect("there is one table")((
                    // SAFETY: an id is a 64-bit number.
                    unsafe { cast(table.entities()) },
                    table.field::<Pos>(0).as_slice(),
                    table.field::<Vel>(1).as_slice(),
                    table.field::<Rotation>(2).as_slice(),
                    table.field::<Health>(3).as_slice(),
                )));
            }
        });
        result.unwrap()
    }

    fn create_from(&mut self, ids: Vec<u64>, saved: Reader) {
        let (pos, vel, rotation, health) = saved.columns();
        let count = ids.len() as u32;
        self.world.entity_bulk(count).set(&pos).set(&vel).set(&rotation).set(&health).build();
    }
}
