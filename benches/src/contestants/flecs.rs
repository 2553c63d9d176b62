//! flecs. Where its C functions beat the Rust wrapper, they are called directly.

use std::any::TypeId;

use flecs_ecs::prelude::*;
use flecs_ecs::sys;

use super::{Contestant, Create, IdList, Named};
use crate::checksum::{Checksum, sum_over_types};
use crate::data::*;
use crate::harness::entry::Entry;
use crate::kernels;
use crate::workloads::commands::Defer;
use crate::workloads::iterate::Iterate;
use crate::workloads::lookup::Lookup;
use crate::workloads::schedule::{Parallel, Placement, Systems, THREADS};
use crate::workloads::structure::{Instantiate, Structure};

pub struct Flecs {
    pub(super) world: World,
    /// The table for the bundle that was last created, so that the next goes straight there.
    last_table: Option<(TypeId, *mut sys::ecs_table_t)>,
    /// Any entity can serve as a tag. These stand for `Marker<BIT>`.
    markers: Vec<Entity>,
}

impl Flecs {
    #[inline]
    pub(super) fn entity(&self, id: Entity) -> EntityView<'_> {
        EntityView::new_from(&self.world, id)
    }

    /// Gives a function that finds the `T` of a living entity.
    #[inline]
    pub(super) fn finder<'a, T: ComponentId>(&'a self) -> impl Fn(Entity) -> Option<&'a T> {
        let (world, component) = (self.world.ptr_mut(), *self.world.component_id::<T>());
        // SAFETY: the pointer is null or to a `T`, and no caller changes the world while it has one.
        move |id| unsafe { sys::ecs_get_id(world, *id, component).cast::<T>().as_ref() }
    }

    /// Where a living entity's `T` lies, or null.
    #[inline]
    pub(super) fn address<T: ComponentId>(&self, id: Entity, component: Entity) -> *mut T {
        // SAFETY: the world is alive.
        unsafe { sys::ecs_get_mut_id(self.world.ptr_mut(), *id, *component).cast() }
    }

    /// Each pass runs `visit` on every table of a cached query.
    pub(super) fn over_tables<Q: QueryTuple + 'static>(
        self,
        query: Query<Q>,
        visit: impl Fn(&TableIter) + 'static,
    ) -> Entry {
        Entry::repeating(self, move |_| {
            query.run(|mut tables| {
                while tables.next() {
                    visit(&tables);
                }
            });
        })
    }
}

impl Named for Flecs {
    const NAME: &str = "flecs";
}

impl Contestant for Flecs {
    type Id = Entity;

    fn new() -> Self {
        let world = World::new();
        // A type cannot be registered while commands are deferred.
        world.component::<Pos>();
        world.component::<Vel>();
        world.component::<Health>();
        Self { world, last_table: None, markers: Vec::new() }
    }

    fn create_bodies(&mut self, count: usize) -> Vec<Entity> {
        let (pos, vel): (Vec<_>, Vec<_>) = (0..count).map(body).unzip();
        self.world.entity_bulk(count as u32).set(&pos).set(&vel).build()
    }

    fn create_units(&mut self, count: usize) -> Vec<Entity> {
        let (pos, vel, rotation, health) = unit_columns(count);
        self.world.entity_bulk(count as u32).set(&pos).set(&vel).set(&rotation).set(&health).build()
    }

    fn checksum(&mut self) -> u64 {
        fn sum<T: ComponentId<UnderlyingType = T> + Checksum>(world: &World) -> u64 {
            let mut sum = 0;
            world.new_query::<&T>().each(|value| sum += value.checksum());
            sum
        }
        fn sum_wrapped<T: Checksum + Send + Sync + 'static>(world: &World) -> u64 {
            let mut sum = 0;
            world.new_query::<&Wrapped<T>>().each(|value| sum += value.0.checksum());
            sum
        }
        sum_over_types!(sum(&self.world), sum_wrapped) + self.world.count(Tag::id()) as u64
    }
}

/// `entity().set(..).set(..)` would move the entity through a table for each component.
macro_rules! create_in_table {
    ($($value:ident: $component:ty),*) => {
        impl Create<($($component),*)> for Flecs {
            #[inline]
            fn create(&mut self, ($($value),*): ($($component),*)) -> Entity {
                let (world, bundle) = (self.world.ptr_mut(), TypeId::of::<($($component),*)>());
                let Some((_, table)) = self.last_table.filter(|last| last.0 == bundle) else {
                    let id = self.world.entity()$(.set($value))*.id();
                    // SAFETY: the entity was just made.
                    self.last_table = Some((bundle, unsafe { sys::ecs_get_table(world, *id) }));
                    return id;
                };
                // SAFETY: the table is this world's, and has a column for each of the values.
                unsafe {
                    let id = Entity(sys::ecs_new_w_table(world, table));
                    $(self
                        .address::<$component>(id, self.world.component_id::<$component>())
                        .write($value);)*
                    id
                }
            }
        }
    };
}

create_in_table!(pos: Pos, vel: Vel);
create_in_table!(pos: Pos, vel: Vel, rotation: Rotation, health: Health);
create_in_table!(matrix: Matrix, rotation: Rotation);
create_in_table!(
    pos: Pos, vel: Vel, rotation: Rotation, health: Health,
    force: Force, mass: Mass, heat: Heat, armour: Armour
);
create_in_table!(pos: Pos, sprite: Sprite);
create_in_table!(pos: Pos, vel: Vel, heat: Heat);
create_in_table!(pos: Pos, vel: Vel, health: Health, mood: Mood);
create_in_table!(pos: Pos, health: Health, armour: Armour, heat: Heat, sprite: Sprite);
create_in_table!(pos: Pos, vel: Vel, health: Health, armour: Armour, mood: Mood, sprite: Sprite);
create_in_table!(
    pos: Pos, vel: Vel, health: Health, armour: Armour, heat: Heat, mood: Mood, sprite: Sprite
);
create_in_table!(pos: Pos, vel: Vel, luck: Luck);
// The name that this overwrites is the default, which owns no memory.
create_in_table!(pos: Pos, vel: Vel, name: Name);
create_in_table!(local: LocalTransform, global: GlobalTransform);

fn advance_table(table: &TableIter) {
    kernels::advance_all(
        table.field_mut::<Pos>(0).as_mut_slice(),
        table.field::<Vel>(1).as_slice(),
    );
}

impl Iterate for Flecs {
    fn mark<const BIT: usize>(&mut self, id: Entity) {
        while self.markers.len() <= BIT {
            self.markers.push(self.world.entity().id());
        }
        self.entity(id).add(self.markers[BIT]);
    }

    fn advance(self) -> Entry {
        let query = self.world.query::<(&mut Pos, &Vel)>().set_cached().build();
        self.over_tables(query, advance_table)
    }

    fn advance_some(mut self, chosen: &[Entity], _others: &[Entity]) -> Entry {
        chosen.iter().for_each(|&id| self.mark::<0>(id));
        let query =
            self.world.query::<(&mut Pos, &Vel)>().with(self.markers[0]).set_cached().build();
        self.over_tables(query, advance_table)
    }

    fn accelerate(self) -> Entry {
        let query = self.world.query::<(&mut Pos, &mut Vel, &Force, &Mass)>().set_cached().build();
        self.over_tables(query, |table| {
            kernels::accelerate_all(
                table.field_mut::<Pos>(0).as_mut_slice(),
                table.field_mut::<Vel>(1).as_mut_slice(),
                table.field::<Force>(2).as_slice(),
                table.field::<Mass>(3).as_slice(),
            );
        })
    }

    fn drive(self) -> Entry {
        let query =
            (self.world.query::<(&mut Pos, &Vel, &mut Heat, &Mass, &mut Health, &Armour)>())
                .set_cached()
                .build();
        self.over_tables(query, |table| {
            kernels::drive_all(
                table.field_mut::<Pos>(0).as_mut_slice(),
                table.field::<Vel>(1).as_slice(),
                table.field_mut::<Heat>(2).as_mut_slice(),
                table.field::<Mass>(3).as_slice(),
                table.field_mut::<Health>(4).as_mut_slice(),
                table.field::<Armour>(5).as_slice(),
            );
        })
    }

    fn warm(self) -> Entry {
        let query = self.world.query::<&mut Heat>().set_cached().build();
        self.over_tables(query, |table| {
            kernels::warm_all(table.field_mut::<Heat>(0).as_mut_slice())
        })
    }

    fn bend(self) -> Entry {
        let query = self.world.query::<(&mut Matrix, &Rotation)>().set_cached().build();
        self.over_tables(query, |table| {
            let (mut matrix, rotation) = (table.field_mut::<Matrix>(0), table.field::<Rotation>(1));
            kernels::bend_all(matrix.as_mut_slice(), rotation.as_slice());
        })
    }
}

#[derive(Component, Default)]
struct Renters(IdList<Entity>);

#[derive(Component, Default)]
struct Members(IdList<Entity>);

impl Lookup for Flecs {
    fn read(self, ids: Vec<Entity>) -> Entry {
        Entry::reading(self, move |flecs| {
            ids.iter().copied().filter_map(flecs.finder()).map(kernels::read).sum()
        })
    }

    fn write(self, ids: Vec<Entity>) -> Entry {
        let component = self.world.component_id::<Pos>();
        Entry::repeating(self, move |flecs| {
            for &id in &ids {
                // SAFETY: it is null or points to a `Pos`, which nothing else borrows.
                kernels::nudge(unsafe { flecs.address::<Pos>(id, component).as_mut() }.unwrap());
            }
        })
    }

    #[inline]
    fn position(&mut self, id: Entity) -> Pos {
        *self.finder()(id).unwrap()
    }

    fn create_citizen(&mut self, health: Health) -> Entity {
        self.world.entity().set(health).id()
    }

    fn create_household(&mut self, citizens: &[Entity]) -> Entity {
        self.world.entity().set(Members(citizens.into())).id()
    }

    fn create_building(&mut self, households: &[Entity]) {
        self.world.entity().set(Renters(households.into()));
    }

    fn walk_renters(self) -> Entry {
        let buildings = self.world.query::<&Renters>().set_cached().build();
        Entry::reading(self, move |flecs| {
            let (members, healths) = (flecs.finder::<Members>(), flecs.finder::<Health>());
            let mut sum = 0;
            buildings.each(|renters| {
                for household in renters.0.iter().filter_map(|&id| members(id)) {
                    let citizens = household.0.iter().filter_map(|&id| healths(id));
                    sum += citizens.map(|health| u64::from(health.0)).sum::<u64>();
                }
            });
            sum
        })
    }
}

impl Structure for Flecs {
    #[inline]
    fn destroy(&mut self, id: Entity) {
        self.entity(id).destruct();
    }

    fn set_health(&mut self, id: Entity, health: Health) {
        self.entity(id).set(health);
    }

    #[inline]
    fn add_health(&mut self, id: Entity, health: Health) {
        self.entity(id).set(health);
    }

    #[inline]
    fn remove_health(&mut self, id: Entity) {
        self.entity(id).remove(Health::id());
    }

    #[inline]
    fn add_tag(&mut self, id: Entity) {
        self.entity(id).add(Tag::id());
    }

    #[inline]
    fn remove_tag(&mut self, id: Entity) {
        self.entity(id).remove(Tag::id());
    }

    /// From the last row, which leaves no gap to fill.
    fn tag_all(&mut self) {
        let mut ids = Vec::new();
        self.world.new_query::<&Pos>().run(|mut tables| {
            while tables.next() {
                ids.extend_from_slice(tables.entities());
            }
        });
        ids.into_iter().rev().for_each(|id| self.add_tag(id));
    }
}

impl Instantiate for Flecs {
    type Prefab = Entity;

    fn create_prefab(&mut self, (pos, vel, rotation, health): Unit) -> Entity {
        self.world.prefab().set(pos).set(vel).set(rotation).set(health).id()
    }

    #[inline]
    fn create_instance(&mut self, prefab: &Entity) {
        // SAFETY: the world and the prefab are alive.
        unsafe { sys::ecs_new_w_id(self.world.ptr_mut(), is_a(*prefab)) };
    }

    fn create_instances(&mut self, prefab: &Entity, count: usize) {
        // SAFETY: as above.
        unsafe { sys::ecs_bulk_new_w_id(self.world.ptr_mut(), is_a(*prefab), count as i32) };
    }
}

#[inline]
fn is_a(prefab: Entity) -> u64 {
    ecs_pair(flecs::IsA::ID, *prefab)
}

impl Defer for Flecs {
    fn defer_creations(&mut self, count: usize) {
        self.world.defer(|| {
            (0..count).map(body).for_each(|(pos, vel)| _ = self.world.entity().set(pos).set(vel));
        });
    }

    fn defer_destructions(&mut self, ids: &[Entity]) {
        self.world.defer(|| ids.iter().for_each(|&id| self.entity(id).destruct()));
    }

    fn defer_additions(&mut self, ids: &[Entity], health: Health) {
        self.world.defer(|| ids.iter().for_each(|&id| _ = self.entity(id).set(health)));
    }
}

/// flecs takes types that differ only in a constant for one component, but not these.
#[derive(Component)]
struct Wrapped<T: Send + Sync + 'static>(T);

/// flecs has no jobs. On workers, every thread runs every system over its own share of the rows.
impl Systems for Flecs {
    type Schedule = Placement;

    fn with_schedule(placement: Placement) -> (Self, Placement) {
        match placement {
            Placement::MainThread | Placement::Functions => (Self::new(), placement),
            Placement::Workers => (Self::with_workers(), placement),
        }
    }

    fn create_counter<const CHAIN: usize>(&mut self, value: u32) {
        self.world.entity().set(Wrapped(Counter::<CHAIN>(value)));
    }

    fn add_link<const CHAIN: usize>(&mut self, placement: &mut Placement, link: u32) {
        let mut system = self.world.system::<&mut Wrapped<Counter<CHAIN>>>();
        match placement {
            Placement::MainThread | Placement::Functions => {
                system.each(move |counter| kernels::count(&mut counter.0, link))
            }
            Placement::Workers => {
                system.par_each(move |counter| kernels::count(&mut counter.0, link))
            }
        };
    }

    fn run_frames(self, _: Placement) -> Entry {
        // Given a time step, it does not read the clock.
        Entry::repeating(self, |flecs| _ = flecs.world.progress_time(1.0))
    }
}

impl Parallel for Flecs {
    /// The calling thread counts as one.
    fn with_workers() -> Self {
        let flecs = Self::new();
        flecs.world.set_threads(THREADS as i32);
        flecs
    }

    fn ponder(self) -> Entry {
        self.world.system::<&mut Health>().par_each(kernels::ponder);
        self.run_frames(Placement::Workers)
    }
}
