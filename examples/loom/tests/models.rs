//! Run with `RUSTFLAGS="--cfg loom" cargo test`.

#![cfg(loom)]

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use ashlar_ecs::{Scheduler, World};
use ashlar_loom_example::{Chest, Purse, loot};

/// Every way in which a race of two players for one coin can end.
fn outcomes(take: fn(&Chest) -> bool) -> Vec<Vec<u32>> {
    // The standard library's types, since these outlive each run of the model.
    let outcomes = Arc::new(Mutex::new(BTreeSet::new()));
    let seen = Arc::clone(&outcomes);
    let race = move || {
        // Everything of Ashlar's is made inside the model.
        let mut world = World::with_scheduler(Scheduler::with_workers(1).unwrap());
        world.create_entities([Purse(0); 2]).unwrap();
        let purses = loot(&mut world, Arc::new(Chest::new(1)), take).unwrap();
        seen.lock().unwrap().insert(purses);
        // How the worker shuts down is not the game's concern.
        loom::skip_branch();
    };

    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(2);
    model.max_branches = 100_000;
    model.check(move || {
        // The stack of loom's first thread is too small for a world.
        let game = loom::thread::Builder::new().stack_size(1 << 18).spawn(race.clone());
        game.unwrap().join().unwrap();
    });
    outcomes.lock().unwrap().iter().cloned().collect()
}

#[test]
fn either_player_may_get_the_last_coin() {
    assert_eq!(outcomes(Chest::take), [[0, 1], [1, 0]]);
}

#[test]
fn a_careless_chest_pays_it_twice() {
    assert!(outcomes(Chest::take_carelessly).contains(&vec![1, 1]));
}
