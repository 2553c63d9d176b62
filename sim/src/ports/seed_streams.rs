//! Where systems get their seeds.

use ashlar_ecs::{Resource, SystemState};
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use super::random::RandomSeed;

/// A stream of seeds for each system, found by the system's name.
///
/// **Ours.** The game takes every seed from one generator that the clock has seeded. With a stream
/// for each system, runs repeat, and adding a system disturbs no other.
#[derive(Resource, Clone, Debug)]
#[resource(name = "city::SeedStreams")]
pub struct SeedStreams {
    world_seed: u64,
    /// The generators' states by name, in alphabetical order. As plain data, they are hashed and saved.
    streams: Vec<(String, [u8; 32])>,
}

impl SeedStreams {
    /// The streams of a world with this seed.
    pub fn new(world_seed: u64) -> Self {
        Self { world_seed, streams: Vec::new() }
    }

    /// The seed that the streams began from.
    pub fn world_seed(&self) -> u64 {
        self.world_seed
    }

    /// The next seed of the system with this name.
    pub fn next_seed(&mut self, system: &str) -> RandomSeed {
        let place = self.find(system).unwrap_or_else(|place| {
            let first = Xoshiro256PlusPlus::seed_from_u64(self.world_seed ^ fnv1a64(system));
            self.streams.insert(place, (system.to_owned(), first.state()));
            place
        });
        self.advance(place)
    }

    fn find(&self, system: &str) -> Result<usize, usize> {
        self.streams.binary_search_by(|(name, _)| name.as_str().cmp(system))
    }

    fn advance(&mut self, place: usize) -> RandomSeed {
        let (_, state) = &mut self.streams[place];
        let mut stream = Xoshiro256PlusPlus::from_seed(*state);
        let seed = (stream.next_u64() >> 32) as u32;
        *state = stream.state();
        RandomSeed(seed)
    }
}

impl RandomSeed {
    /// The next seed of the running system.
    ///
    /// # Errors
    /// If the world has no [`SeedStreams`].
    #[doc(alias = "Next")]
    pub fn next(state: &mut SystemState) -> ashlar_ecs::Result<Self> {
        // The name borrows the state, so it is copied only for a system's first seed.
        if let Ok(place) = state.resource::<SeedStreams>()?.find(state.name()) {
            return Ok(state.resource_mut::<SeedStreams>()?.advance(place));
        }
        let system = state.name().to_owned();
        Ok(state.resource_mut::<SeedStreams>()?.next_seed(&system))
    }
}

fn fnv1a64(text: &str) -> u64 {
    let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0000_0100_0000_01b3);
    text.bytes().fold(0xcbf2_9ce4_8422_2325, mix)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_systems_stream_is_not_disturbed_by_anothers() {
        let mut streams = SeedStreams::new(42);
        let seeds = [(); 3].map(|()| {
            streams.next_seed("WeatherHazardSystem");
            streams.next_seed("HouseholdSpawnSystem").0
        });
        assert_eq!(seeds, [4_199_375_828, 67_199_604, 2_306_911_442]);
    }
}
