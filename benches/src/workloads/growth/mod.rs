//! Cost follows the work: each family of operations at a size, and at ten times that size.
//!
//! A case does `n` things, mostly in a world that has `n` of something. So a cost that follows the
//! world, or all that came before, shows as a ratio near 10.

mod case;
mod entities;
mod jobs;
mod queries;
mod relations;
mod state;
mod systems;
mod types;

use ashlar_ecs::World;

use self::case::Meter;
pub use self::case::{Case, Cost};
use crate::harness::entry::{Entry, Work};
use crate::harness::memory::{release_freed, resident_bytes};

pub fn cases() -> impl Iterator<Item = &'static Case> {
    [entities::CASES, queries::CASES, relations::CASES, systems::CASES, jobs::CASES, state::CASES]
        .into_iter()
        .flatten()
}

pub fn at_scale(case: &'static Case, scale: usize) -> Entry {
    let size = case.size * scale;
    Entry::new(Trial { case, size }).per(if case.cost == Cost::TotalBytes { 1 } else { size })
}

struct Trial {
    case: &'static Case,
    size: usize,
}

impl Work for Trial {
    fn measure(&mut self, _passes: usize) -> f64 {
        let mut world = World::new();
        let mut meter = Meter::new(match self.case.cost {
            Cost::Time => case::nanoseconds,
            Cost::Bytes | Cost::TotalBytes => || {
                release_freed();
                resident_bytes()
            },
        });
        (self.case.run)(&mut world, self.size, &mut meter).unwrap();
        let cost = meter.finish();
        world.check_invariants().unwrap();
        cost
    }

    /// Two sizes have nothing to agree on. A case checks its own results, and the world's invariants.
    fn checksum(&mut self) -> u64 {
        0
    }
}
