//! hecs. It has no systems, and borrows its threads from rayon.

use hecs::{
    Archetype, BuiltEntityClone, ChangeTracker, ColumnBatch, ColumnBatchBuilder, ColumnBatchType,
    CommandBuffer, Component, DynamicBundle, Entity, EntityBuilderClone, PreparedQuery, World,
};
use rayon::prelude::*;

use super::{Contestant, Create, IdList, Named};
use crate::checksum::{Checksum, sum_over_types};
use crate::data::*;
use crate::harness::entry::Entry;
use crate::kernels;
use crate::workloads::changes::{FindChanges, Finder};
use crate::workloads::commands::Defer;
use crate::workloads::iterate::Iterate;
use crate::workloads::lookup::Lookup;
use crate::workloads::schedule::Parallel;
use crate::workloads::structure::{Instantiate, Structure};

impl Named for World {
    const NAME: &str = "hecs";
}

impl Contestant for World {
    type Id = Entity;

    fn new() -> Self {
        World::new()
    }

    fn create_bodies(&mut self, count: usize) -> Vec<Entity> {
        self.spawn_batch((0..count).map(body)).collect()
    }

    fn create_units(&mut self, count: usize) -> Vec<Entity> {
        self.spawn_column_batch(unit_batch(count)).collect()
    }

    fn create_units_without_ids(&mut self, count: usize) {
        self.spawn_column_batch(unit_batch(count));
    }

    fn checksum(&mut self) -> u64 {
        fn sum<T: Component + Checksum>(world: &mut World) -> u64 {
            world.query_mut::<&T>().into_iter().map(T::checksum).sum()
        }
        sum_over_types!(sum(self)) + self.query_mut::<&Tag>().into_iter().len() as u64
    }
}

fn unit_batch(count: usize) -> ColumnBatch {
    fn fill<T: Component>(batch: &ColumnBatchBuilder, count: usize, part: impl Fn(Unit) -> T) {
        let mut column = batch.writer().unwrap();
        (0..count).for_each(|index| drop(column.push(part(unit(index)))));
    }
    let mut types = ColumnBatchType::new();
    types.add_bundle::<Unit>();
    let batch = types.into_batch(count as u32);
    fill(&batch, count, |unit| unit.0);
    fill(&batch, count, |unit| unit.1);
    fill(&batch, count, |unit| unit.2);
    fill(&batch, count, |unit| unit.3);
    batch.build().unwrap()
}

impl<B: DynamicBundle> Create<B> for World {
    #[inline]
    fn create(&mut self, bundle: B) -> Entity {
        self.spawn(bundle)
    }
}

/// `visit` borrows an archetype's columns as slices, and gives up if one is missing.
pub(super) fn over_archetypes(
    world: World,
    visit: impl Fn(&Archetype) -> Option<()> + 'static,
) -> Entry {
    Entry::repeating(world, move |world| world.archetypes().for_each(|each| _ = visit(each)))
}

pub(super) fn advance_archetype(archetype: &Archetype) -> Option<()> {
    kernels::advance_all(&mut archetype.get::<&mut Pos>()?, &archetype.get::<&Vel>()?);
    Some(())
}

impl Iterate for World {
    fn mark<const BIT: usize>(&mut self, id: Entity) {
        self.insert_one(id, Marker::<BIT>).unwrap();
    }

    fn advance(self) -> Entry {
        over_archetypes(self, advance_archetype)
    }

    /// Borrowing slices costs more than a few rows gain from them.
    fn advance_small_archetypes(self) -> Entry {
        let mut query = PreparedQuery::<(&mut Pos, &Vel)>::new();
        Entry::repeating(self, move |world| {
            query.query_mut(world).for_each(|(pos, vel)| kernels::advance(pos, vel));
        })
    }

    fn advance_some(mut self, chosen: &[Entity], _others: &[Entity]) -> Entry {
        chosen.iter().for_each(|&id| self.mark::<0>(id));
        over_archetypes(self, |each| each.has::<Marker<0>>().then(|| advance_archetype(each))?)
    }

    fn accelerate(self) -> Entry {
        over_archetypes(self, |archetype| {
            kernels::accelerate_all(
                &mut archetype.get::<&mut Pos>()?,
                &mut archetype.get::<&mut Vel>()?,
                &archetype.get::<&Force>()?,
                &archetype.get::<&Mass>()?,
            );
            Some(())
        })
    }

    fn drive(self) -> Entry {
        over_archetypes(self, |archetype| {
            kernels::drive_all(
                &mut archetype.get::<&mut Pos>()?,
                &archetype.get::<&Vel>()?,
                &mut archetype.get::<&mut Heat>()?,
                &archetype.get::<&Mass>()?,
                &mut archetype.get::<&mut Health>()?,
                &archetype.get::<&Armour>()?,
            );
            Some(())
        })
    }

    fn warm(self) -> Entry {
        over_archetypes(self, |archetype| {
            kernels::warm_all(&mut archetype.get::<&mut Heat>()?);
            Some(())
        })
    }

    fn bend(self) -> Entry {
        over_archetypes(self, |archetype| {
            kernels::bend_all(&mut archetype.get::<&mut Matrix>()?, &archetype.get::<&Rotation>()?);
            Some(())
        })
    }
}

struct Renters(IdList<Entity>);
struct Members(IdList<Entity>);

impl Lookup for World {
    fn read(self, ids: Vec<Entity>) -> Entry {
        let mut query = PreparedQuery::<&Pos>::new();
        Entry::reading(self, move |world| {
            let positions = query.view_mut(world);
            ids.iter().filter_map(|&id| positions.get(id)).map(kernels::read).sum()
        })
    }

    fn write(self, ids: Vec<Entity>) -> Entry {
        let mut query = PreparedQuery::<&mut Pos>::new();
        Entry::repeating(self, move |world| {
            let mut positions = query.view_mut(world);
            ids.iter().for_each(|&id| kernels::nudge(positions.get_mut(id).unwrap()));
        })
    }

    /// Unlike `World::get`, this takes no atomic borrow.
    #[inline]
    fn position(&mut self, id: Entity) -> Pos {
        *self.query_one_mut::<&Pos>(id).unwrap()
    }

    fn create_citizen(&mut self, health: Health) -> Entity {
        self.spawn((health,))
    }

    fn create_household(&mut self, citizens: &[Entity]) -> Entity {
        self.spawn((Members(citizens.into()),))
    }

    fn create_building(&mut self, households: &[Entity]) {
        self.spawn((Renters(households.into()),));
    }

    fn walk_renters(self) -> Entry {
        Entry::reading(self, |world| {
            let (members, healths) = (world.view::<&Members>(), world.view::<&Health>());
            let mut sum = 0;
            for renters in &mut world.query::<&Renters>() {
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
        self.despawn(id).unwrap();
    }

    fn set_health(&mut self, id: Entity, health: Health) {
        *self.query_one_mut::<&mut Health>(id).unwrap() = health;
    }

    #[inline]
    fn add_health(&mut self, id: Entity, health: Health) {
        self.insert_one(id, health).unwrap();
    }

    #[inline]
    fn remove_health(&mut self, id: Entity) {
        self.remove_one::<Health>(id).unwrap();
    }

    #[inline]
    fn add_tag(&mut self, id: Entity) {
        self.insert_one(id, Tag).unwrap();
    }

    #[inline]
    fn remove_tag(&mut self, id: Entity) {
        self.remove_one::<Tag>(id).unwrap();
    }

    /// From the last row, which leaves no gap to fill.
    fn tag_all(&mut self) {
        let ids: Vec<_> = self.query_mut::<Entity>().with::<&Pos>().into_iter().collect();
        ids.into_iter().rev().for_each(|id| self.add_tag(id));
    }
}

impl Instantiate for World {
    type Prefab = BuiltEntityClone;

    fn create_prefab(&mut self, (pos, vel, rotation, health): Unit) -> BuiltEntityClone {
        let mut builder = EntityBuilderClone::new();
        builder.add(pos).add(vel).add(rotation).add(health);
        builder.build()
    }

    #[inline]
    fn create_instance(&mut self, prefab: &BuiltEntityClone) {
        self.spawn(prefab);
    }
}

impl Defer for World {
    fn defer_creations(&mut self, count: usize) {
        let mut commands = CommandBuffer::new();
        (0..count).for_each(|index| commands.spawn(body(index)));
        commands.run_on(self);
    }

    fn defer_destructions(&mut self, ids: &[Entity]) {
        let mut commands = CommandBuffer::new();
        ids.iter().for_each(|&id| commands.despawn(id));
        commands.run_on(self);
    }

    fn defer_additions(&mut self, ids: &[Entity], health: Health) {
        let mut commands = CommandBuffer::new();
        ids.iter().for_each(|&id| commands.insert_one(id, health));
        commands.run_on(self);
    }
}

impl FindChanges for World {
    fn change_finder(&mut self) -> Finder<Self> {
        let mut tracker = ChangeTracker::<Health>::new();
        Box::new(move |world, wanted| {
            tracker.track(world).changed().filter(|(_, _, new)| **new == wanted).count() as u64
        })
    }
}

impl Parallel for World {
    fn ponder(self) -> Entry {
        let pool = super::rayon::pool();
        Entry::repeating(self, move |world| {
            for mut column in world.archetypes().filter_map(Archetype::get::<&mut Health>) {
                let column = &mut *column;
                pool.install(|| column.par_iter_mut().for_each(kernels::ponder));
            }
        })
    }
}
