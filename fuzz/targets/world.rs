//! Direct operations, rollbacks and reloads, against the naive model and the store's invariants.

#![no_main]

use std::collections::BTreeMap;

use ashlar_ecs::SnapshotRing;
use ashlar_fuzz::choices::Choices;
use ashlar_fuzz::model::engine;
use ashlar_fuzz::model::lockstep::Pair;
use ashlar_fuzz::{Checked, seeds};

/// The model copies itself at each step.
const MOST_ENTITIES: usize = 400;

libfuzzer_sys::fuzz_target!(init: seeds::sow(seeds::noises), |input: &[u8]| check(input).unwrap());

fn check(input: &[u8]) -> Checked {
    let choices = &mut Choices(&input[..input.len().min(512)]);
    let opening = choices.opening_with_game();
    let (mut pair, mut ring, mut pasts) =
        (Pair::new(&opening), SnapshotRing::new(3), BTreeMap::new());
    engine::register_all(&mut pair.world)?;
    while choices.are_left() && pair.world.entity_count() <= MOST_ENTITIES {
        let world = &mut pair.world;
        match choices.below(32) {
            0..24 => pair.take(&choices.direct_step())?,
            // Not at each step, since it dirties buffers and so could hide a write that does not.
            24..27 => pair.compare()?,
            27 | 28 => {
                let frame = world.frame();
                ring.push(world)?;
                pasts.insert(frame, (pair.model.clone(), world.state_hash()?));
                pair.update()?;
            }
            29 | 30 => {
                let Some(frame) = ring.frames().nth(choices.below(3)) else { continue };
                ring.restore(world, frame)?;
                let (model, hash) = &pasts[&frame];
                assert_eq!(world.state_hash()?, *hash, "after a rollback");
                pair.model.restore(model);
            }
            _ => {
                let hash = world.state_hash()?;
                world.load(&world.save()?)?;
                assert_eq!(world.state_hash()?, hash, "after a reload");
                pair.model.load(&pair.model.clone());
            }
        }
        pair.world.check_invariants()?;
    }
    pair.compare()
}
