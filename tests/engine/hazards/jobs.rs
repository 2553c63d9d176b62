//! H7 and H8, inside a job.

use ashlar_ecs::*;
use ashlar_tests::*;

use super::tokens::{Mint, Token, numbers};

#[test]
fn h7_an_overwrite_in_a_job_is_complete_though_the_destructor_panics() -> TestResult {
    for workers in [0, 2] {
        let mint = Mint::default();
        let ((mut world, _), in_job) = (mint.fill(with_workers(workers), 6)?, mint.clone());
        mint.fail_to_drop(2);
        let job = world.entity_job::<&mut Token>();
        job.schedule_parallel(move |token, _| *token = in_job.token(token.0 + 10))?;

        assert!(world.complete_all_jobs().is_err());
        // The rest of the first chunk was not reached.
        assert_eq!((numbers(&mut world)?, mint.alive()), (vec![3, 4, 11, 12, 15, 16], 6));
    }
    Ok(())
}

#[test]
fn h8_an_iterator_that_panics_in_a_job_leaves_only_whole_elements() -> TestResult {
    let mut world = with_workers(1);
    let entity = world.create_entity(())?;
    world.add_buffer::<Item>(entity)?;
    world.entity_job::<DynamicBuffer<Item>>().schedule(|mut items, _| {
        items.extend((0..20).map(|n| Item(if n < 3 { n } else { panic!("halfway") })));
    })?;

    assert!(world.complete_all_jobs().is_err());
    assert_eq!(world.get_buffer::<Item>(entity)?, [0, 1, 2].map(Item));
    Ok(world.check_invariants()?)
}
