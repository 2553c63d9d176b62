//! Views borrow their world mutably, and a view that writes lends one thing at a time.

use ashlar_ecs::*;
use ashlar_tests::*;

fn beside_the_world(world: &mut World) -> Result<()> {
    let query = world.borrow::<Query<&mut Health>>()?;
    world.iter::<&Health>()?.zip(query).for_each(drop);
    Ok(())
}

fn get_inside_its_own_loop(mut query: Query<(&mut Health, &Target)>) {
    for (health, target) in &mut query {
        health.0 = query.get(target.0).unwrap().0.0;
    }
}

fn two_writing_iterators(mut query: Query<&mut Health>) {
    query.iter_mut().zip(query.iter_mut()).for_each(drop);
}

fn a_read_that_outlives_a_write(mut query: Query<&mut Health>, entity: Entity) -> Result<u32> {
    let kept = query.get(entity)?;
    query.get_mut(entity)?.0 += 1;
    Ok(kept.0)
}

fn a_copy_of_a_lookup_that_writes(mut lookup: ComponentLookupMut<Health>, entity: Entity) -> u32 {
    let copy = lookup.as_read_only();
    lookup[entity].0 += 1;
    copy[entity].0
}

fn out_of_its_job(world: &mut World) -> Result<()> {
    let mut kept = None;
    world.job(ticket::<Query<&Health>>()).run(|query| kept = query.into_iter().next())
}

fn main() {}
