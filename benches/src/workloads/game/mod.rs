//! Workloads that are shaped like games: several archetypes, branches, and data of every kind.

pub mod frame;
pub mod payloads;
pub mod reach;
pub mod spawning;
pub mod state;

/// A number that looks random and follows from `seed` alone, whatever the order of the calls.
#[inline]
pub fn scramble(seed: usize) -> u32 {
    let mixed = (seed as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ (mixed >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) as u32
}
