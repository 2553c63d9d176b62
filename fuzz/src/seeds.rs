//! Each target makes its own first inputs, so that they follow the formats.

use std::path::Path;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Checked;

/// Writes them to the folder that `ASHLAR_FUZZ_SEEDS` names, if it is set.
pub fn sow(seeds: fn() -> Checked<Vec<Vec<u8>>>) {
    let Some(folder) = std::env::var_os("ASHLAR_FUZZ_SEEDS") else { return };
    for (number, seed) in seeds().expect("the seeds can be made").into_iter().enumerate() {
        let path = Path::new(&folder).join(format!("seed-{number}"));
        std::fs::write(path, seed).expect("the folder can be written");
    }
}

/// Bytes that look random, and are always the same.
pub fn noise(seed: u64, len: usize) -> Vec<u8> {
    (0..len as u64).map(|place| xxh3_64_with_seed(&place.to_le_bytes(), seed) as u8).collect()
}

/// For targets that take any bytes as choices.
pub fn noises() -> Checked<Vec<Vec<u8>>> {
    Ok((1..=32).map(|seed| noise(seed, 12 * seed as usize)).collect())
}
