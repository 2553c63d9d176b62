//! An iterator's items exist side by side, so none may reach what another writes.

use ashlar_ecs::*;
use ashlar_tests::*;

fn writing_through_a_shared_borrow(world: &World) {
    let _ = world.iter::<(&Armor, &mut Health)>();
}

fn one_value_for_a_whole_chunk(world: &mut World) {
    let _ = world.iter_mut::<(Entity, Option<ChunkComponentMut<Radius>>)>();
}

fn other_rows(world: &mut World) {
    let _ = world.iter_mut::<(&mut Health, Others<Health>)>();
}

fn other_rows_by_id(mut query: Query<(&mut Health, Others<Health>)>, pair: [Entity; 2]) {
    let _ = query.get_disjoint_mut(pair);
}

fn writing_one_entity_through_a_shared_borrow(world: &World, entity: Entity) {
    let _ = world.get::<&mut Health>(entity);
}

fn writing_in_parallel(world: &mut World) {
    let _ = world.entity_job::<Entity>().with(ticket::<Query<&mut Health>>()).schedule_parallel(|_, _| {});
}

fn main() {}
