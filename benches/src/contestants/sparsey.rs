//! sparsey, which keeps a sparse set for each type. It is shown, and is in no ratio.
//!
//! A group keeps its types' sets in one order. That speeds loops and slows structural changes, so
//! each row has only the group that its loop wants. No game could have the best of all rows.

use sparsey::component::{Component, ComponentSet, GroupDescriptor, GroupLayout};
use sparsey::{Entity, World};

use super::{Contestant, Create, IdList, Named};
use crate::checksum::{Checksum, sum_over_types};
use crate::data::*;
use crate::harness::entry::Entry;
use crate::kernels;
use crate::workloads::iterate::Iterate;
use crate::workloads::lookup::Lookup;
use crate::workloads::schedule::Parallel;
use crate::workloads::structure::Structure;

impl Named for World {
    const NAME: &str = "sparsey";
}

impl Contestant for World {
    type Id = Entity;

    /// Destroying an entity visits every type's set, so it pays for these as it would in a game.
    fn new() -> Self {
        let mut world = World::default();
        macro_rules! register {
            ($($component:ty),*) => { $(world.register::<$component>();)* };
        }
        register!(Pos, Vel, Force, Rotation, Matrix, Health, Armour, Mass, Heat, Tag);
        register!(Mood, Sprite, Luck, District, Name, Route, LocalTransform, GlobalTransform);
        world
    }

    fn create_bodies(&mut self, count: usize) -> Vec<Entity> {
        self.extend((0..count).map(body)).to_vec()
    }

    fn create_units(&mut self, count: usize) -> Vec<Entity> {
        self.extend((0..count).map(unit)).to_vec()
    }

    fn create_units_without_ids(&mut self, count: usize) {
        self.extend((0..count).map(unit));
    }

    fn checksum(&mut self) -> u64 {
        fn sum<T: Component + Checksum>(world: &World) -> u64 {
            if !world.is_registered::<T>() {
                return 0;
            }
            world.borrow::<T>().as_slice().iter().map(T::checksum).sum()
        }
        sum_over_types!(sum(self)) + self.borrow::<Tag>().len() as u64
    }
}

impl<B: ComponentSet> Create<B> for World {
    #[inline]
    fn create(&mut self, bundle: B) -> Entity {
        World::create(self, bundle)
    }
}

pub(super) fn grouped<G: GroupDescriptor>(mut world: World) -> World {
    let mut layout = GroupLayout::default();
    layout.add_group::<G>();
    world.set_layout(&layout);
    world
}

impl Iterate for World {
    fn mark<const BIT: usize>(&mut self, id: Entity) {
        self.register::<Marker<BIT>>();
        self.insert(id, (Marker::<BIT>,));
    }

    fn advance(self) -> Entry {
        Entry::repeating(grouped::<Body>(self), |world| {
            let mut query = world.query_all::<(&mut Pos, &Vel)>();
            let (pos, vel) = query.slice().unwrap();
            kernels::advance_all(pos, vel);
        })
    }

    fn advance_some(mut self, chosen: &[Entity], _others: &[Entity]) -> Entry {
        chosen.iter().for_each(|&id| self.mark::<0>(id));
        Entry::repeating(grouped::<(Pos, Vel, Marker<0>)>(self), |world| {
            let mut query = world.query_all::<(&mut Pos, &Vel)>().include::<&Marker<0>>();
            let (pos, vel) = query.slice().unwrap();
            kernels::advance_all(pos, vel);
        })
    }

    fn accelerate(self) -> Entry {
        Entry::repeating(grouped::<(Pos, Vel, Force, Mass)>(self), |world| {
            let mut query = world.query_all::<(&mut Pos, &mut Vel, &Force, &Mass)>();
            let (pos, vel, force, mass) = query.slice().unwrap();
            kernels::accelerate_all(pos, vel, force, mass);
        })
    }

    fn drive(self) -> Entry {
        Entry::repeating(grouped::<(Pos, Vel, Heat, Mass, Health, Armour)>(self), |world| {
            let mut query =
                world.query_all::<(&mut Pos, &Vel, &mut Heat, &Mass, &mut Health, &Armour)>();
            let (pos, vel, heat, mass, health, armour) = query.slice().unwrap();
            kernels::drive_all(pos, vel, heat, mass, health, armour);
        })
    }

    fn warm(self) -> Entry {
        Entry::repeating(self, |world| kernels::warm_all(world.borrow_mut().as_mut_slice()))
    }

    fn bend(self) -> Entry {
        Entry::repeating(grouped::<Bone>(self), |world| {
            let mut query = world.query_all::<(&mut Matrix, &Rotation)>();
            let (matrix, rotation) = query.slice().unwrap();
            kernels::bend_all(matrix, rotation);
        })
    }
}

struct Renters(IdList<Entity>);
struct Members(IdList<Entity>);

impl Lookup for World {
    fn read(self, ids: Vec<Entity>) -> Entry {
        Entry::reading(self, move |world| {
            let positions = world.borrow::<Pos>();
            ids.iter().filter_map(|&id| positions.get(id)).map(kernels::read).sum()
        })
    }

    fn write(self, ids: Vec<Entity>) -> Entry {
        Entry::repeating(self, move |world| {
            let mut positions = world.borrow_mut::<Pos>();
            ids.iter().for_each(|&id| kernels::nudge(&mut positions[id]));
        })
    }

    #[inline]
    fn position(&mut self, id: Entity) -> Pos {
        self.borrow()[id]
    }

    fn create_citizen(&mut self, health: Health) -> Entity {
        self.create((health,))
    }

    fn create_household(&mut self, citizens: &[Entity]) -> Entity {
        self.register::<Members>();
        self.create((Members(citizens.into()),))
    }

    fn create_building(&mut self, households: &[Entity]) {
        self.register::<Renters>();
        self.create((Renters(households.into()),));
    }

    fn walk_renters(self) -> Entry {
        Entry::reading(self, |world| {
            let (members, healths) = (world.borrow::<Members>(), world.borrow::<Health>());
            let mut sum = 0;
            for renters in world.borrow::<Renters>().as_slice() {
                for household in renters.0.iter().filter_map(|&id| members.get(id)) {
                    let citizens = household.0.iter().filter_map(|&id| healths.get(id));
                    sum += citizens.map(|health| u64::from(health.0)).sum::<u64>();
                }
            }
            sum
        })
    }
}

impl Structure for World {
    #[inline]
    fn destroy(&mut self, id: Entity) {
        World::destroy(self, id);
    }

    fn set_health(&mut self, id: Entity, health: Health) {
        self.borrow_mut()[id] = health;
    }

    #[inline]
    fn add_health(&mut self, id: Entity, health: Health) {
        self.insert(id, (health,));
    }

    #[inline]
    fn remove_health(&mut self, id: Entity) {
        self.delete::<(Health,)>(id);
    }

    #[inline]
    fn add_tag(&mut self, id: Entity) {
        self.insert(id, (Tag,));
    }

    #[inline]
    fn remove_tag(&mut self, id: Entity) {
        self.delete::<(Tag,)>(id);
    }

    fn tag_all(&mut self) {
        let ids = self.borrow::<Pos>().entities().to_vec();
        ids.into_iter().for_each(|id| self.add_tag(id));
    }
}

impl Parallel for World {
    fn ponder(self) -> Entry {
        let pool = super::rayon::pool();
        Entry::repeating(self, move |world| {
            pool.install(|| world.par_for_each::<&mut Health>(kernels::ponder));
        })
    }
}
