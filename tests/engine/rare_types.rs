//! Types that few chunks of a large world have, whose tables list those chunks apart.

use ashlar_ecs::*;
use ashlar_tests::*;

/// Each call takes up 700 chunk numbers.
fn crowd(world: &mut World) -> Result<Vec<Entity>> {
    world.create_entities(vec![Seat(0); 2800])
}

/// An entity with a type of each kind, in a chunk of its own.
fn create_rare(world: &mut World, number: u32) -> Result<Entity> {
    let entity = world.create_entity((Health(number), Shield(number), Team(number)))?;
    world.set_component_enabled::<Shield>(entity, number.is_multiple_of(2))?;
    Ok(entity)
}

fn assert_are_all(world: &World, rare: &[(Entity, u32)]) -> Result<()> {
    for &(entity, number) in rare {
        let (health, team) = world.get::<(&Health, Shared<Team>)>(entity)?;
        assert_eq!((health.0, team.0), (number, number));
        assert_eq!(world.is_component_enabled::<Shield>(entity)?, number.is_multiple_of(2));
    }
    assert_eq!(world.iter::<&Health>()?.count(), rare.len());
    assert!(world.iter::<(&Seat, Has<Health>)>()?.all(|(_, has_health)| !has_health));
    Ok(())
}

#[test]
fn a_rare_type_keeps_its_values_as_it_becomes_common_and_is_rolled_back() -> TestResult {
    let (mut world, mut rare) = (World::new(), Vec::new());
    let early = crowd(&mut world)?;
    for _ in 0..5 {
        crowd(&mut world)?;
    }
    for number in 0..3 {
        crowd(&mut world)?;
        rare.push((create_rare(&mut world, number)?, number));
    }
    assert_are_all(&world, &rare)?;
    let at_first = rare.clone();
    let (first, hash) = (world.snapshot()?, world.state_hash()?);

    world.set_component(rare[2].0, Health(99))?;
    assert_ne!(world.state_hash()?, hash);
    world.set_component(rare[2].0, Health(2))?;
    world.destroy_entity(rare.remove(1).0)?;
    assert_are_all(&world, &rare)?;

    // The next ones get lower numbers than the first.
    world.each(&early[2400..]).destroy()?;
    for number in 3..20 {
        rare.push((create_rare(&mut world, number)?, number));
        assert_are_all(&world, &rare)?;
    }
    world.restore(&first)?;
    assert_are_all(&world, &at_first)?;
    assert_eq!(world.state_hash()?, hash);
    Ok(())
}

#[test]
fn a_rare_type_takes_little_more_memory_in_a_large_world_than_in_a_small_one() -> TestResult {
    let bytes_beside = |crowds| -> Result<usize> {
        let mut world = World::new();
        (0..crowds).try_for_each(|_| crowd(&mut world).map(drop))?;
        // This grows the list of chunks, and leaves room in it.
        let spare = crowd(&mut world)?;
        world.each(&spare[2400..]).destroy()?;
        Ok(allocated_by(|| _ = create_rare(&mut world, 0).unwrap()))
    };
    let (small, large) = (bytes_beside(1)?, bytes_beside(20)?);
    assert!(large < small + 4096, "{small} bytes grew to {large}");
    Ok(())
}
