//! Creating, destroying and reshaping entities of four components.

use ashlar_ecs::World;

use crate::data::{Health, Pos, Rotation, Unit, Vel, shuffled, unit};
use crate::harness::{Contest, Entry};

const MANY: usize = 100_000;
const FEW: usize = 10_000;

pub fn create_in_one_call() -> Contest {
    contest(
        MANY,
        (World::new, |world| drop(world.create_entities((0..MANY).map(unit)).unwrap())),
        (hecs::World::new, |world| drop(world.spawn_column_batch(hecs_columns()))),
        (Vec::new, |units| units.extend((0..MANY).map(unit))),
    )
}

/// hecs's fastest way to create many entities.
fn hecs_columns() -> hecs::ColumnBatch {
    fn fill<T: hecs::Component>(batch: &hecs::ColumnBatchBuilder, part: impl Fn(Unit) -> T) {
        let mut column = batch.writer().unwrap();
        (0..MANY).for_each(|index| drop(column.push(part(unit(index)))));
    }
    let mut types = hecs::ColumnBatchType::new();
    types.add::<Pos>().add::<Vel>().add::<Rotation>().add::<Health>();
    let batch = types.into_batch(MANY as u32);
    fill(&batch, |unit| unit.0);
    fill(&batch, |unit| unit.1);
    fill(&batch, |unit| unit.2);
    fill(&batch, |unit| unit.3);
    batch.build().unwrap()
}

pub fn create_one_by_one() -> Contest {
    contest(
        MANY,
        (World::new, |world| {
            (0..MANY).for_each(|index| _ = world.create_entity(unit(index)).unwrap())
        }),
        (hecs::World::new, |world| (0..MANY).for_each(|index| _ = world.spawn(unit(index)))),
        (Vec::new, |units| (0..MANY).for_each(|index| units.push(unit(index)))),
    )
}

pub fn destroy_shuffled() -> Contest {
    contest(
        MANY,
        (
            || ashlar_units(MANY, shuffled),
            |(world, ids)| ids.iter().for_each(|&id| assert!(world.destroy_entity(id).unwrap())),
        ),
        (
            || hecs_units(MANY, shuffled),
            |(world, ids)| ids.iter().for_each(|&id| world.despawn(id).unwrap()),
        ),
        (
            || vec_units(MANY, shuffled),
            |(units, ids)| ids.iter().for_each(|&id| _ = units.swap_remove(id % units.len())),
        ),
    )
}

/// The time is for one removal or one addition.
pub fn remove_and_add() -> Contest {
    const SICK: Health = Health(1);
    contest(
        2 * FEW,
        (
            || ashlar_units(FEW, |ids| ids),
            |(world, ids)| {
                ids.iter().for_each(|&id| assert!(world.remove_component::<Health>(id).unwrap()));
                ids.iter().for_each(|&id| assert!(world.add_component(id, SICK).unwrap()));
            },
        ),
        (
            || hecs_units(FEW, |ids| ids),
            |(world, ids)| {
                ids.iter().for_each(|&id| _ = world.remove_one::<Health>(id).unwrap());
                ids.iter().for_each(|&id| world.insert_one(id, SICK).unwrap());
            },
        ),
        (
            || vec_units(FEW, |ids| ids),
            |(units, _)| {
                let without: Vec<_> =
                    units.drain(..).map(|(pos, vel, rotation, _)| (pos, vel, rotation)).collect();
                units.extend(
                    without.into_iter().map(|(pos, vel, rotation)| (pos, vel, rotation, SICK)),
                );
            },
        ),
    )
}

type Order<Id> = fn(Vec<Id>) -> Vec<Id>;

fn ashlar_units(
    count: usize,
    order: Order<ashlar_ecs::Entity>,
) -> (World, Vec<ashlar_ecs::Entity>) {
    let mut world = World::new();
    let ids = order(world.create_entities((0..count).map(unit)).unwrap());
    (world, ids)
}

fn hecs_units(count: usize, order: Order<hecs::Entity>) -> (hecs::World, Vec<hecs::Entity>) {
    let mut world = hecs::World::new();
    let ids = order(world.spawn_batch((0..count).map(unit)).collect());
    (world, ids)
}

fn vec_units(count: usize, order: Order<usize>) -> (Vec<Unit>, Vec<usize>) {
    ((0..count).map(unit).collect(), order((0..count).collect()))
}

/// How a contestant makes a fresh world, and what it then does to it.
type Steps<S> = (fn() -> S, fn(&mut S));

fn contest<A: Units, H: Units, V: Units>(
    entities_per_pass: usize,
    ashlar: Steps<A>,
    hecs: Steps<H>,
    vec: Steps<V>,
) -> Contest {
    fn entry<S: Units>(steps: Steps<S>) -> Box<dyn Entry> {
        Box::new(Fresh { state: steps.0(), steps })
    }
    Contest {
        entities_per_pass,
        passes_per_turn: 1,
        entries: [entry(ashlar), entry(hecs), entry(vec)],
    }
}

struct Fresh<S> {
    state: S,
    steps: Steps<S>,
}

impl<S: Units> Entry for Fresh<S> {
    fn reset(&mut self) {
        self.state = self.steps.0();
    }

    fn pass(&mut self) {
        self.steps.1(&mut self.state);
    }

    fn checksum(&mut self) -> u64 {
        let mut sum = 0;
        self.state.each_unit(|pos, rotation, health| {
            sum += pos.checksum() + rotation.0[3] as u64 + u64::from(health.0)
        });
        sum
    }
}

trait Units: 'static {
    fn each_unit(&mut self, visit: impl FnMut(&Pos, &Rotation, &Health));
}

impl Units for World {
    fn each_unit(&mut self, mut visit: impl FnMut(&Pos, &Rotation, &Health)) {
        self.for_each::<(&Pos, &Rotation, &Health)>(|(pos, rotation, health)| {
            visit(pos, rotation, health)
        })
        .unwrap();
    }
}

impl Units for hecs::World {
    fn each_unit(&mut self, mut visit: impl FnMut(&Pos, &Rotation, &Health)) {
        self.query_mut::<(&Pos, &Rotation, &Health)>()
            .into_iter()
            .for_each(|(pos, rotation, health)| visit(pos, rotation, health));
    }
}

impl Units for Vec<Unit> {
    fn each_unit(&mut self, mut visit: impl FnMut(&Pos, &Rotation, &Health)) {
        self.iter().for_each(|(pos, _, rotation, health)| visit(pos, rotation, health));
    }
}

impl<S: Units, Id: 'static> Units for (S, Vec<Id>) {
    fn each_unit(&mut self, visit: impl FnMut(&Pos, &Rotation, &Health)) {
        self.0.each_unit(visit);
    }
}
