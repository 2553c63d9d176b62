//! Unity.Mathematics' generator, and the game's seeds for it.

use std::num::NonZeroU32;

/// 32 bits of xorshift state. A copy goes on by itself, as a copy of the C# struct does.
///
/// ```
/// use std::num::NonZeroU32;
/// use ashlar_sim::ports::Random;
///
/// let mut random = Random::new(NonZeroU32::MIN);
/// assert_eq!([random.draw(), random.draw()], [270_369, 67_634_689]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Random {
    state: u32,
}

impl Random {
    /// Stores the seed and discards one draw.
    pub fn new(seed: NonZeroU32) -> Self {
        let mut random = Self { state: seed.get() };
        random.draw();
        random
    }

    /// Returns the state, and then advances it.
    #[doc(alias = "NextState")]
    pub fn draw(&mut self) -> u32 {
        let drawn = self.state;
        self.state ^= self.state << 13;
        self.state ^= self.state >> 17;
        self.state ^= self.state << 5;
        drawn
    }

    /// The lowest bit of a draw.
    #[doc(alias = "NextBool")]
    pub fn next_bool(&mut self) -> bool {
        self.draw() & 1 == 1
    }

    /// From 0 up to `max`, which is not negative. A `max` of 0 gives 0, and still draws.
    #[doc(alias = "NextInt")]
    pub fn next_int(&mut self, max: i32) -> i32 {
        ((i64::from(self.draw()) * i64::from(max)) >> 32) as i32
    }

    /// From 0 up to 1, from the upper 23 bits of a draw.
    #[doc(alias = "NextFloat")]
    pub fn next_float(&mut self) -> f32 {
        (self.draw() >> 9) as f32 / (1 << 23) as f32
    }

    /// [`next_float`](Self::next_float) times `max`.
    pub fn next_float_below(&mut self, max: f32) -> f32 {
        self.next_float() * max
    }
}

/// One update's seed, from which each frame or chunk gets its own generator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RandomSeed(pub u32);

impl RandomSeed {
    /// The generator for `index`.
    #[doc(alias = "GetRandom")]
    pub fn get_random(self, index: u32) -> Random {
        const IN_PLACE_OF_ZERO: NonZeroU32 = NonZeroU32::new(1_851_936_439).unwrap();
        let seed = self.0 ^ index.wrapping_mul(370_248_451);
        Random::new(NonZeroU32::new(seed).unwrap_or(IN_PLACE_OF_ZERO))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seed_one_draws_the_known_sequence() {
        let mut random = Random::new(NonZeroU32::MIN);
        assert_eq!([(); 3].map(|()| random.draw()), [270_369, 67_634_689, 2_647_435_461]);
    }

    #[test]
    fn next_int_of_zero_gives_zero_and_still_draws() {
        let mut random = Random::new(NonZeroU32::MIN);
        assert_eq!(random.next_int(0), 0);
        assert_eq!(random.draw(), 67_634_689);
    }

    #[test]
    fn a_seed_that_cancels_to_zero_is_replaced() {
        assert_eq!(RandomSeed(370_248_451).get_random(1), RandomSeed(1_851_936_439).get_random(0));
    }
}
