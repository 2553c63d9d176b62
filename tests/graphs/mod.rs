//! Random graphs of jobs over component types and containers, against a naive checker.
//!
//! `ASHLAR_GRAPH_CASES` and `ASHLAR_GRAPH_SEED` make the run longer, or another one.

mod engine;
mod naive;
mod program;

use std::cell::Cell;
use std::sync::Arc;

use ashlar_ecs::{Scheduler, World};
use ashlar_tests::Script;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use engine::Places;
use program::{COMPONENT_TYPES, Outcome, PLACES, Shape, Step, Transfer};

fn runner() -> TestRunner {
    ashlar_tests::seeded_runner("ASHLAR_GRAPH", 150, 1)
}

fn schedulers(seed: u64) -> [Scheduler; 5] {
    let [none, one, three] = [0, 1, 3].map(|workers| Scheduler::with_workers(workers).unwrap());
    [none, one, three, Scheduler::with_chaos(seed), Scheduler::with_chaos_in_waits(seed)]
}

#[test]
fn job_5_a_job_is_refused_exactly_when_it_conflicts_and_the_rest_give_the_one_thread_result() {
    let (accepted, refused) = (Cell::new(0), Cell::new(0));
    let outcome = runner().run(&(vec(program::step(), 1..60), any::<u64>()), |(steps, seed)| {
        let mut naive = naive::Checker::default();
        let expected = Vec::from_iter(steps.iter().map(|step| naive.take(step)));
        for scheduler in schedulers(seed) {
            let mut world = World::with_scheduler(scheduler.clone());
            let (places, mut handles) = (Places::new(&mut world), Vec::new());
            for (number, (step, expected)) in steps.iter().zip(&expected).enumerate() {
                let found = places.take(step, &mut world, &mut handles);
                prop_assert_eq!(&found, expected, "step {} on {:?}", number, scheduler);
            }
            world.complete_all_jobs()?;
            for place in 0..PLACES {
                prop_assert_eq!(places.read(place, &world)?, naive.values[place]);
            }
        }
        for (_, outcome) in
            steps.iter().zip(&expected).filter(|(step, _)| matches!(step, Step::Job { .. }))
        {
            if *outcome == Outcome::Done { &accepted } else { &refused }.update(|jobs| jobs + 1);
        }
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    let (accepted, refused) = (accepted.get(), refused.get());
    println!("{accepted} jobs accepted and {refused} refused, on each of five schedulers");
    assert!(accepted < 5 * refused && refused < 5 * accepted, "the programs are lopsided");
}

#[test]
fn dep_2_systems_that_name_no_handle_are_never_refused_and_give_the_one_thread_result() {
    const FRAMES: usize = 3;
    let transfer = program::transfer(COMPONENT_TYPES)
        .prop_filter("in a system", |job| job.from != job.to && job.shape != Shape::Immediate);
    let outcome =
        runner().run(&(vec(vec(transfer, 0..4), 1..6), any::<u64>()), |(systems, seed)| {
            let mut naive = naive::Checker::default();
            systems.concat().repeat(FRAMES).iter().for_each(|transfer| naive.compute(transfer));
            for scheduler in schedulers(seed) {
                let mut world = World::with_scheduler(scheduler);
                let places = Arc::new(Places::new(&mut world));
                add_systems(&mut world, &places, &systems)?;
                (0..FRAMES).try_for_each(|_| world.update())?;
                for place in 0..COMPONENT_TYPES {
                    prop_assert_eq!(places.read(place, &world)?, naive.values[place]);
                }
            }
            Ok(())
        });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

fn add_systems(
    world: &mut World,
    places: &Arc<Places>,
    systems: &[Vec<Transfer>],
) -> ashlar_ecs::Result<()> {
    // A world has one system of a type, and each closure is a type.
    macro_rules! add {
        ($($number:literal)*) => {$(
            let (own_places, jobs) = (Arc::clone(places), systems.get($number).cloned());
            world.add_system(Script::new(move |state| {
                for transfer in jobs.iter().flatten() {
                    own_places.schedule(transfer, state, &Default::default())?;
                }
                Ok(())
            }))?;
        )*};
    }
    add!(0 1 2 3 4);
    Ok(())
}
