//! Scenes in JSON, TOML and RON. Each is refused and changes nothing, or survives being written back.

#![no_main]

#[path = "../../tests/scenes/game.rs"]
mod game;
#[path = "../../tests/scenes/hostile.rs"]
mod hostile;

use ashlar_fuzz::{Checked, mutate, seeds};

libfuzzer_sys::fuzz_target!(init: seeds::sow(seeds), |input: &[u8]| {
    if let Ok(text) = str::from_utf8(input) {
        hostile::check(text).unwrap();
    }
});

libfuzzer_sys::fuzz_mutator!(|room: &mut [u8], len: usize, most: usize, seed: u32| {
    mutate::mostly_numerals(room, len, most, seed)
});

fn seeds() -> Checked<Vec<Vec<u8>>> {
    Ok(game::FORMATS.map(|format| format.sample().into()).into())
}
