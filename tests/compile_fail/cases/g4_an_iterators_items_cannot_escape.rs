//! An item borrows its world or its query, even once its iterator has gone.

use ashlar_ecs::*;
use ashlar_tests::*;

fn past_a_structural_change(world: &mut World) -> Result<u32> {
    let kept: Vec<_> = world.iter::<&Health>()?.collect();
    world.create_entity(Health(1))?;
    Ok(kept[0].0)
}

fn into_a_second_loop(world: &mut World) -> Result<()> {
    for outer in world.iter_mut::<&mut Health>()? {
        outer.0 += world.iter::<&Health>()?.count() as u32;
    }
    Ok(())
}

fn into_a_job(world: &mut World) -> Result<JobHandle> {
    let kept = world.iter_mut::<&mut Health>()?.next();
    Ok(Scheduler::default().job(()).schedule(move |()| drop(kept))?)
}

fn beside_a_second_get(world: &mut World, entity: Entity) -> Result<()> {
    let (first, second) = (world.get_mut::<&mut Health>(entity)?, world.get::<&Health>(entity)?);
    first.0 = second.0;
    Ok(())
}

fn out_of_its_turn(world: &mut World) -> Result<()> {
    let mut kept = None;
    world.try_for_each::<(&mut Health, Others<Health>), _>(|(_, others)| {
        kept = others.try_get(Entity::NULL);
        Ok(())
    })
}

fn main() {}
