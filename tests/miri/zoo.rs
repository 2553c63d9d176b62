//! A small world with every kind of component, in awkward layouts.

use ashlar_ecs::*;
use ashlar_tests::*;

#[derive(Field, Clone, Copy, Debug, PartialEq)]
pub enum Mood {
    Calm,
    Cross,
}

/// It has padding, and fields that not every byte is valid for.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "zoo::Animal")]
#[repr(align(32))]
pub struct Animal {
    pub mood: Mood,
    pub is_fed: bool,
    pub weight: u32,
}

/// Its entity is not aligned.
#[derive(Component, Clone, Copy)]
#[repr(C, packed)]
pub struct Keeper(pub u8, pub Entity);

#[derive(ManagedComponent, State, Clone, Debug, PartialEq)]
pub struct Name(pub String);

pub type Everything = (Seat, Animal, Keeper, Stunned, Item, Name, Team);

pub fn animal(weight: u32) -> Animal {
    Animal { mood: Mood::Cross, is_fed: true, weight }
}

/// Five entities in two chunks. Each is its own keeper, and has as many items as its seat's number,
/// so the last two buffers are on the heap.
pub fn zoo(workers: usize) -> Result<(World, Vec<Entity>)> {
    let mut world = with_workers(workers);
    let bundles = (0..5).map(|n| (Seat(n), animal(n), Keeper(7, Entity::NULL), Stunned));
    let entities = world.create_entities(bundles)?;
    world.each(&entities).add_shared_component(Team(1))?;
    for (number, &entity) in (0..).zip(&entities) {
        world.set_component(entity, Keeper(7, entity))?;
        world.add_buffer(entity)?.extend((0..number).map(Item));
        world.add_component(entity, Name(number.to_string()))?;
    }
    Ok((world, entities))
}

/// Asserts that each entity is as [`zoo`] made it, and gives their seats in ascending order.
pub fn census(world: &mut World) -> Result<Vec<u32>> {
    world.check_invariants()?;
    let mut seats = Vec::new();
    world.for_each::<(Entity, &Seat, &Animal, &Keeper, &[Item], &Name, Shared<Team>)>(
        |(entity, &Seat(seat), &own, &Keeper(badge, keeper), items, name, &team)| {
            assert_eq!((own, badge, keeper, team), (animal(seat), 7, entity, Team(1)));
            assert!(items.iter().copied().eq((0..seat).map(Item)));
            assert_eq!(name.0, seat.to_string());
            seats.push(seat);
        },
    )?;
    seats.sort_unstable();
    Ok(seats)
}
