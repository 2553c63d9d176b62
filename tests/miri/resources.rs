//! Resources, on the main thread and in jobs.

use ashlar_ecs::*;
use ashlar_tests::*;

#[derive(Resource, Clone)]
struct Heights(Vec<u32>);

#[derive(Resource, Clone)]
struct Label(String);

#[test]
fn a_job_keeps_its_resource_while_the_world_moves_and_gains_others() -> TestResult {
    let mut world = with_workers(2);
    world.insert_resource(Heights(vec![1; 4]))?;
    let holder = world.create_entity(())?;
    world.add_buffer::<Item>(holder)?.resize(4);
    let heights = ResourcePerBatch::new(|heights: &mut Heights| &mut heights.0);
    let job = world.job((heights, BufferPerBatch::<Item>::new(holder)));
    let filling = job.schedule_parallel(4, 2, |(heights, items), i| {
        heights[i] += i as u32;
        items[i].0 = heights[i];
    })?;

    let mut world = Box::new(world);
    world.insert_resource(Label(String::new()))?;
    let job = world.job(ticket::<(Res<Heights>, ResMut<Label>)>()).after(&filling);
    job.schedule(|(heights, mut label)| label.0 = format!("{:?}", heights.0))?;
    let (heights, mut label) = world.borrow::<(Res<Heights>, ResMut<Label>)>()?;
    label.0 += &heights.0[3].to_string();
    assert_eq!(world.remove_resource::<Label>().ok_or("it has gone")?.0, "[1, 2, 3, 4]4");
    assert_eq!(world.get_buffer::<Item>(holder)?, [1, 2, 3, 4].map(Item));

    // Dropping the world waits for it.
    world.job(ticket::<ResMut<Heights>>()).schedule(|mut heights| heights.0.push(5))?;
    Ok(())
}
