//! The fuzz target's check, on seeded changes to the samples.

use ashlar_ecs::Result;

use crate::game::FORMATS;
use crate::hostile::check;

#[test]
fn g17_mutated_scenes_are_refused_cleanly_or_round_trip() -> Result<()> {
    const PIECES: [&str; 20] = [
        "wolf", "tail", "alpha", "None", "Some", "prefab", "group", "sources", "HeldBy", "Stop",
        "Mind", "Health", "Odd", "Notes", "ChildOf", "sheep", "0", "-1", "1e39", "256",
    ];
    let mut state = 1_u64;
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % limit
    };
    let (rounds, mut loaded) = (if ashlar_tests::is_exhaustive() { 6000 } else { 1500 }, 0);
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
