//! What must hold for any text. It is the body of the fuzz target `scene`.

use ashlar_ecs::*;

use crate::game::{self, FORMATS, Format, Health};

/// What is larger only takes longer.
const MOST_TO_WRITE_BACK: usize = 200;

/// The text is refused and nothing changes, or it loads and survives being written back. Gives how
/// many formats loaded it.
pub fn check(text: &str) -> Result<usize> {
    let mut loaded = 0;
    for format in FORMATS {
        let Ok(scene) = format.parse(text) else { continue };
        let mut world = game::world()?;
        world.create_entity(Health::default())?;
        let before = world.state_hash()?;
        match world.load_scene(&scene) {
            Ok(made) if made.entities.len() <= MOST_TO_WRITE_BACK => {
                world.state_hash()?;
                check_written(&world, format)?;
                loaded += 1;
            }
            Ok(_) => {}
            Err(Error::Scene { .. }) => assert_eq!(world.state_hash()?, before),
            Err(other) => return Err(other),
        }
        world.check_invariants()?;
    }
    Ok(loaded)
}

fn check_written(world: &World, format: Format) -> Result<()> {
    let reload = |scene: &Scene| {
        let mut world = game::world()?;
        format.load(&mut world, &format.print(scene))?;
        world.to_scene(&Default::default())
    };
    // A value that the text left out, or that only a tag can say, may be too deep to write.
    let written = match world.to_scene(&Default::default()) {
        Err(Error::Scene { problem, .. }) if problem.contains("nested") => return Ok(()),
        written => written?,
    };
    // The first load may reorder a map whose keys are entities, since they get other ids.
    let first = reload(&written)?;
    assert_eq!(format.print(&reload(&first)?), format.print(&first));
    Ok(())
}

#[test]
fn g17_mutated_scenes_are_refused_cleanly_or_round_trip() -> Result<()> {
    const PIECES: [&str; 18] = [
        "wolf", "tail", "alpha", "None", "Some", "prefab", "links", "Stop", "Mind", "Health",
        "Odd", "Notes", "ChildOf", "sheep", "0", "-1", "1e39", "256",
    ];
    let mut state = 1_u64;
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % limit
    };
    let (rounds, mut loaded) = (if ashlar_tests::is_exhaustive() { 30_000 } else { 1500 }, 0);
    for round in 0..rounds {
        let sample = FORMATS[round % FORMATS.len()].sample();
        let is_mark = |letter: char| !letter.is_alphanumeric();
        let mut tokens = Vec::from_iter(sample.split_inclusive(is_mark).map(str::to_owned));
        for _ in 0..1 + below(3) {
            let (place, other) = (below(tokens.len()), below(tokens.len()));
            let marks = tokens[place].trim_start_matches(char::is_alphanumeric).to_owned();
            tokens[place] = match below(5) {
                0 => String::new(),
                1 => tokens[other].clone(),
                _ if marks.len() == tokens[place].len() => continue,
                _ => PIECES[below(PIECES.len())].to_owned() + &marks,
            };
        }
        loaded += check(&tokens.concat())?;
    }
    assert!((rounds / 20..rounds * 19 / 20).contains(&loaded), "{loaded} of {rounds} loaded");
    Ok(())
}
